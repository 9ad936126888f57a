/* Attention in a sliding window. Every row meets other keys, so the products are too small to pack. A few neighbouring
 * rows go together instead, sharing each load from their windows, which stay in the cache: each input is read from
 * memory once. The vectors run along a head's channels. */
#include "tensor/cpu/kernels/sliding.h"

#include "tensor/cpu/kernels/vector.h"

/* A tile of scores, ROWS by KEYS, fills one vector. A tile of a mix is ROWS by up to MOST_VECTORS vectors. */
enum { KEYS = 4, ROWS = LANES / KEYS, MOST_VECTORS = 4, TASK_ROWS = 64 };

/* Up to ROWS rows of the output, and the rows of in[1] that any of their windows holds. Both are places in an item. */
typedef struct {
    int item, top, rows, first, end;
} strip;

static float *row_at(const kino_view *view, int item, int place)
{
    return row_of(view, kino_item_start(view, item) + place);
}

/* Lane i of the result is the sum of the lanes of sums[i]. Each round interleaves and adds two halves of them. */
INLINE vector sums_of_lanes(vector sums[LANES])
{
    UNROLLED_FOR(round, __builtin_ctz(LANES)) {
        const int half = LANES / 2 >> round;
        UNROLLED_FOR(i, half)
            sums[i] = __builtin_shufflevector(sums[i], sums[i + half], ZIP(0)) +
                      __builtin_shufflevector(sums[i], sums[i + half], ZIP(LANES / 2));
    }
    return sums[0];
}

/* Lane i KEYS + j is the dot product of query i and key j over the channels [channel, end). It asks for the same
 * channels of the rows `ahead`, since the processor does not foresee reads that jump from row to row. */
INLINE vector score_tile(const float *const queries[ROWS], const float *const keys[KEYS], const float *const ahead[2],
                         int channel, int end)
{
    vector sums[LANES] = {0};
    for (; channel + LANES <= end; channel += LANES) {
        __builtin_prefetch(ahead[0] + channel, 0, 2);
        __builtin_prefetch(ahead[1] + channel, 0, 2);
        UNROLLED_FOR(i, LANES)
            sums[i] += load(queries[i / KEYS] + channel) * load(keys[i % KEYS] + channel);
    }
    if (channel < end)
        UNROLLED_FOR(i, LANES)
            sums[i] += load_some(queries[i / KEYS] + channel, end - channel) *
                       load_some(keys[i % KEYS] + channel, end - channel);
    return sums_of_lanes(sums);
}

/* Rows and keys past a strip's end repeat its last. */
static void pair_strip(const kino_call *call, strip at)
{
    const kino_view *q = &call->in[0], *k = &call->in[1];
    const int heads = call->settings.pairs.heads, reach = call->settings.pairs.reach;
    const ptrdiff_t width = call->out.width, span = 2 * reach + 1, depth = k->width / heads;
    float *scores = row_at(&call->out, at.item, at.top);
    if (at.end - at.first < at.rows + 2 * reach)
        for (ptrdiff_t i = 0; i < at.rows * width; i++)
            scores[i] = call->settings.pairs.fill;

    const float *queries[ROWS], *keys[KEYS];
    UNROLLED_FOR(i, ROWS)
        queries[i] = row_at(q, at.item, at.top + KINO_MIN(i, at.rows - 1));
    for (int first = at.first; first < at.end; first += KEYS) {
        UNROLLED_FOR(j, KEYS)
            keys[j] = row_at(k, at.item, KINO_MIN(first + j, at.end - 1));
        /* Each tile asks for another row of the next strip's queries, and of its new keys. */
        const int next = KINO_MIN((first - at.first) / KEYS, ROWS - 1);
        const float *ahead[] = {row_at(q, at.item, at.top + ROWS + next), row_at(k, at.item, at.end + next)};
        /* Where in a head's scores each lane of the tile belongs, or -1. */
        ptrdiff_t places[LANES];
        UNROLLED_FOR(i, LANES) {
            const ptrdiff_t row = i / KEYS, key = first + i % KEYS, column = key - (at.top + row - reach);
            places[i] = row < at.rows && key < at.end && column >= 0 && column < span ? row * width + column : -1;
        }
        for (int head = 0; head < heads; head++) {
            const vector tile = score_tile(queries, keys, ahead, head * depth, (head + 1) * depth);
            UNROLLED_FOR(i, LANES)
                if (places[i] >= 0)
                    scores[head * span + places[i]] = tile[i];
        }
    }
}

/* to[key x ROWS + row] is the weight of one of the strip's keys for one of its rows, or zero outside that row's window.
 * Transposed, the strip's rows are keys, and each of the queries that meet one has its weight one column further left.
 */
static void gather_weights(const kino_call *call, strip at, ptrdiff_t head, float *to)
{
    const kino_view *p = &call->in[0];
    const int reach = call->settings.pairs.reach;
    const bool transposed = call->settings.pairs.transposed;
    const float *centres = row_at(p, at.item, 0) + head * (2 * reach + 1) + reach;
    const ptrdiff_t width = p->width, step = transposed ? width - 1 : 1;
    memset(to, 0, sizeof(float) * ROWS * (at.end - at.first));
    for (int row = 0; row < at.rows; row++) {
        const int own = at.top + row, end = KINO_MIN(own + reach + 1, at.end);
        for (int key = KINO_MAX(own - reach, at.first); key < end; key++)
            to[(key - at.first) * ROWS + row] = centres[own * width + (key - own) * step];
    }
}

/* `channels` of the strip's rows, from `channel` on. */
INLINE void mix_tile(const kino_call *call, strip at, const float *weights, int channel, int channels,
                     const int vectors)
{
    const ptrdiff_t width = call->out.width;
    const float *values = row_at(&call->in[1], at.item, at.first) + channel;
    float *out = row_at(&call->out, at.item, at.top) + channel;
    /* The same channels of the next strip's new values, and of its output. */
    UNROLLED_FOR(i, ROWS)
        UNROLLED_FOR(v, vectors) {
            __builtin_prefetch(values + (at.end - at.first + i) * width + v * LANES, 0, 2);
            __builtin_prefetch(out + (ROWS + i) * width + v * LANES, 1, 2);
        }
    vector sums[ROWS][MOST_VECTORS] = {0};
    for (ptrdiff_t key = 0; key < at.end - at.first; key++)
        UNROLLED_FOR(v, vectors) {
            const vector value = load_some(values + key * width + v * LANES, channels - v * LANES);
            UNROLLED_FOR(i, ROWS)
                sums[i][v] += weights[key * ROWS + i] * value;
        }
    UNROLLED_FOR(i, ROWS)
        if (i < at.rows)
            UNROLLED_FOR(v, vectors)
                store_some(out + i * width + v * LANES, sums[i][v], channels - v * LANES);
}

static void mix_strip(const kino_call *call, strip at)
{
    const int heads = call->settings.pairs.heads, depth = call->out.width / heads;
    float *weights = kino_cpu_workspace(KINO_OWN, (size_t)ROWS * (at.end - at.first));
    for (int head = 0; head < heads; head++) {
        gather_weights(call, at, head, weights);
        const int end = (head + 1) * depth;
        int channel = head * depth;
        for (; channel + MOST_VECTORS * LANES <= end; channel += MOST_VECTORS * LANES)
            mix_tile(call, at, weights, channel, MOST_VECTORS * LANES, MOST_VECTORS);
        for (; channel < end; channel += LANES)
            mix_tile(call, at, weights, channel, end - channel, 1);
    }
}

static strip strip_at(const kino_call *call, int item, int top, int rows)
{
    const int reach = call->settings.pairs.reach, keys = kino_item_length(&call->in[1], item);
    return (strip){item, top, rows, KINO_MIN(KINO_MAX(top - reach, 0), keys), KINO_MIN(top + rows + reach, keys)};
}

static void for_each_strip(const kino_call *call, void (*compute)(const kino_call *, strip))
{
    const kino_view *out = &call->out;
    const int items = kino_used_items(out);
#pragma omp parallel for collapse(2) schedule(dynamic) \
    num_threads(team_for((size_t)kino_used_rows(out) * call->in[1].width * 4))
    for (int item = 0; item < items; item++)
        for (int first = 0; first < out->longest; first += TASK_ROWS) {
            const int end = KINO_MIN(first + TASK_ROWS, kino_item_length(out, item));
            for (int top = first; top < end; top += ROWS)
                compute(call, strip_at(call, item, top, KINO_MIN(ROWS, end - top)));
        }
}

void sliding_pair(const kino_call *call) { for_each_strip(call, pair_strip); }
void sliding_mix(const kino_call *call) { for_each_strip(call, mix_strip); }
