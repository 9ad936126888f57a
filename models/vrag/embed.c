/* A video, or each of its shots, as one vector. At most eval.frames_at_once frames are in memory: clips that fit are
 * packed into one run of the model, and a longer one passes in pieces, twice, with the same result. */
#include "models/vrag/model.h"

#include <math.h>
#include <string.h>

enum { SHOTS_AT_ONCE = 64 };

typedef struct {
    const vrag_model *vrag;
    kino_weights *weights;
    kino_arena *arena;
    int regions, channels; /* those of the first video */
    size_t step;           /* their product */

    kino_function whole, piece, head;             /* each is compiled when it is first needed */
    kino_tensor *means, *top, *mass, *mean_input; /* of a piece, beside its pooled nodes */

    /* The video in hand, and those of its frames that were read last. */
    const kino_rows *video;
    float *window;
    int window_first, window_end;
} embedder;

/* A piece has a margin at each end, of the frames that its own nodes depend on. */
static int window_frames(const embedder *e) { return e->vrag->frames_at_once + 2 * e->vrag->net.layers; }

static const float *frames_of(embedder *e, int first, int count, kino_error *err)
{
    if (first < e->window_first || first + count > e->window_end) {
        e->window_first = first;
        e->window_end = KINO_MIN(first + window_frames(e), e->video->count);
        if (!kino_copy_rows(e->video, first, e->window_end - first, e->window, err))
            return NULL;
    }
    return e->window + (first - e->window_first) * e->step;
}

static kino_tensor *clips_input(const embedder *e, kino_graph *graph, int clips, int frames)
{
    const kino_shape shape =
        kino_packed(graph, "offsets", clips, frames * e->regions, frames * e->regions, e->channels);
    return kino_input(graph, "features", clips > 1 ? kino_counted(graph, "clips", shape) : shape);
}

static bool compile(const embedder *e, kino_tensor *result, kino_function *out, kino_error *err)
{
    if (!kino_compile_function(result, out, err))
        return kino_fail_at(err, "features with %d channels", e->channels);
    return !kino_vrag_lacks_whitening(e->vrag, e->weights, e->channels) ||
           kino_fail(err, "model.whitening: it is fitted before the first step, which this run has not taken");
}

static int vector_width(const vrag_model *vrag) { return (vrag->input_share > 0 ? 2 : 1) * vrag->net.embedding; }

static kino_tensor *vectors_of(const embedder *e, kino_tensor *embeddings, kino_tensor *mean_input)
{
    const double share = e->vrag->input_share;
    return share > 0 ? kino_vrag_blend(&e->vrag->net, embeddings, mean_input, share) : embeddings;
}

static int most_clips(const embedder *e) { return e->vrag->level == VRAG_SHOT_LEVEL ? SHOTS_AT_ONCE : 1; }

static bool compile_whole(embedder *e, kino_error *err)
{
    kino_graph *graph = kino_graph_new(e->arena, e->weights, KINO_INFERENCE);
    kino_tensor *x = clips_input(e, graph, most_clips(e), e->vrag->frames_at_once);
    const kino_vrag_nodes nodes = kino_vrag_graph(&e->vrag->net, x, e->regions);
    kino_tensor *embeddings = kino_vrag_embeddings(&e->vrag->net, &nodes);
    return compile(e, vectors_of(e, embeddings, kino_vrag_mean_input(&nodes)), &e->whole, err);
}

/* A piece is pooled by the softmax over its own nodes. `top` and `mass` give that softmax's share of the clip's. */
static bool compile_pieces(embedder *e, kino_error *err)
{
    const kino_vrag_config *cfg = &e->vrag->net;
    const int most_rows = e->vrag->frames_at_once * e->regions;
    kino_graph *graph = kino_graph_new(e->arena, e->weights, KINO_INFERENCE);
    kino_vrag_nodes nodes = kino_vrag_graph(cfg, clips_input(e, graph, 1, window_frames(e)), e->regions);
    kino_tensor *own = kino_integer_input(graph, "own", kino_packed(graph, "own_offsets", 1, most_rows, most_rows, 1));
    nodes.x = kino_gather(nodes.x, own);
    for (int n = 0; n <= cfg->layers; n++)
        nodes.h[n] = kino_gather(nodes.h[n], own);
    for (int n = 0; n < cfg->layers && nodes.u[n]; n++)
        nodes.u[n] = kino_gather(nodes.u[n], own);
    e->means = kino_output(kino_vrag_means(cfg, &nodes), "means");
    kino_tensor *logits = kino_vrag_logits(cfg, &nodes, kino_input(graph, "clip_means", kino_shape_of(e->means)));
    e->top = kino_output(kino_max_to(logits, kino_per_item(logits)), "top");
    e->mass = kino_output(kino_sum(kino_exp(kino_subtract(logits, e->top))), "mass");
    kino_tensor *pooled = kino_vrag_pool(cfg, &nodes, kino_item_softmax(logits));
    e->mean_input = kino_output(kino_vrag_mean_input(&nodes), "mean_input");

    kino_graph *head = kino_graph_new(e->arena, e->weights, KINO_INFERENCE);
    kino_tensor *embedding = kino_vrag_head(cfg, kino_input(head, "pooled", kino_shape_of(pooled)));
    kino_tensor *vector = vectors_of(e, embedding, kino_input(head, "mean_input", kino_shape_of(e->mean_input)));
    return compile(e, pooled, &e->piece, err) && compile(e, vector, &e->head, err);
}

/* The frames [first, end) of the video. */
typedef struct {
    int first, end;
} stretch;

static stretch piece_at(const embedder *e, stretch clip, int first)
{
    return (stretch){first, KINO_MIN(first + e->vrag->frames_at_once, clip.end)};
}

static bool run_piece(embedder *e, stretch clip, stretch own, kino_error *err)
{
    const int first = KINO_MAX(own.first - e->vrag->net.layers, clip.first);
    const int count = KINO_MIN(own.end + e->vrag->net.layers, clip.end) - first;
    const float *frames = frames_of(e, first, count, err);
    if (!frames)
        return false;
    kino_batch *batch = e->piece.batch;
    memcpy(kino_batch_floats(batch, "features"), frames, count * e->step * sizeof *frames);
    kino_batch_integers(batch, "offsets")[1] = count * e->regions;
    const int rows = kino_batch_integers(batch, "own_offsets")[1] = (own.end - own.first) * e->regions;
    int *own_rows = kino_batch_integers(batch, "own");
    for (int row = 0; row < rows; row++)
        own_rows[row] = (own.first - first) * e->regions + row;
    kino_call_function(&e->piece);
    return true;
}

/* Brings `mean`, of the clip's frames before the piece that has just run, up to date with one of that piece's means. */
static void extend_mean(const embedder *e, stretch clip, stretch own, kino_tensor *of_piece, float *mean)
{
    const float *values = kino_read(e->piece.plan, of_piece, NULL);
    const double share = (double)(own.end - own.first) / (own.end - clip.first);
    for (int i = 0; i < kino_width(of_piece); i++)
        mean[i] = (float)(share * values[i] + (1 - share) * (own.first > clip.first ? mean[i] : 0));
}

/* The first pass, since a node's weight depends on the mean node of the whole clip. */
static bool find_means(embedder *e, stretch clip, kino_error *err)
{
    for (stretch own = piece_at(e, clip, clip.first); own.first < clip.end; own = piece_at(e, clip, own.end)) {
        if (!run_piece(e, clip, own, err))
            return false;
        extend_mean(e, clip, own, e->means, kino_batch_floats(e->piece.batch, "clip_means"));
    }
    return true;
}

static bool pool_pieces(embedder *e, stretch clip, float *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const int width = kino_width(e->piece.result);
    const bool by_max = e->vrag->net.pooling == KINO_VRAG_MAX;
    double *pooled = KINO_NEW(&scratch, double, width), top = -INFINITY, mass = 0;
    for (stretch own = piece_at(e, clip, clip.first); own.first < clip.end; own = piece_at(e, clip, own.end)) {
        if (!run_piece(e, clip, own, err))
            return false;
        extend_mean(e, clip, own, e->mean_input, kino_batch_floats(e->head.batch, "mean_input"));
        const double own_top = *kino_read(e->piece.plan, e->top, NULL), new_top = fmax(top, own_top);
        const double own_mass = *kino_read(e->piece.plan, e->mass, NULL) * exp(own_top - new_top);
        mass = mass * exp(top - new_top) + own_mass;
        top = new_top;
        const float *part = kino_read(e->piece.plan, e->piece.result, NULL);
        for (int i = 0; i < width; i++)
            pooled[i] = by_max && own.first > clip.first ? fmax(pooled[i], part[i])
                                                         : pooled[i] + (part[i] - pooled[i]) * own_mass / mass;
    }
    for (int i = 0; i < width; i++)
        out[i] = (float)pooled[i];
    return true;
}

static bool embed_in_pieces(embedder *e, stretch clip, float *out, kino_error *err)
{
    if ((!e->head.plan && !compile_pieces(e, err)) ||
        (e->vrag->net.pooling == KINO_VRAG_ATTENTION && !find_means(e, clip, err)) ||
        !pool_pieces(e, clip, kino_batch_floats(e->head.batch, "pooled"), err))
        return false;
    memcpy(out, kino_call_function(&e->head), vector_width(e->vrag) * sizeof *out);
    return true;
}

/* Embeds as many of the clips [cuts[i], cuts[i + 1]) as fit, and returns how many; 0 after a failure. */
static int embed_whole(embedder *e, const int *cuts, int clips, float *out, kino_error *err)
{
    if (!e->whole.plan && !compile_whole(e, err))
        return 0;
    float *to = kino_batch_floats(e->whole.batch, "features");
    int *offsets = kino_batch_integers(e->whole.batch, "offsets"), taken = 0;
    for (int used = 0; taken < KINO_MIN(clips, most_clips(e)); offsets[++taken] = used * e->regions) {
        const int count = cuts[taken + 1] - cuts[taken], times = vrag_doubles(e->vrag, count) ? 2 : 1;
        if (used + count * times > e->vrag->frames_at_once)
            break;
        const float *frames = frames_of(e, cuts[taken], count, err);
        if (!frames)
            return 0;
        /* A doubled video is a a b b, and a doubled shot a b a b. */
        for (int i = 0; i < count * times; i++) {
            const int frame = e->vrag->level == VRAG_SHOT_LEVEL ? i % count : i / times;
            memcpy(to + used++ * e->step, frames + frame * e->step, e->step * sizeof *to);
        }
    }
    if (most_clips(e) > 1)
        *kino_batch_integers(e->whole.batch, "clips") = taken;
    memcpy(out, kino_call_function(&e->whole), (size_t)taken * vector_width(e->vrag) * sizeof *out);
    return taken;
}

static double cosine(const float *a, const float *b, size_t count)
{
    double ab = 0, aa = 0, bb = 0;
#pragma omp simd reduction(+ : ab, aa, bb)
    for (size_t i = 0; i < count; i++) {
        ab += (double)a[i] * b[i];
        aa += (double)a[i] * a[i];
        bb += (double)b[i] * b[i];
    }
    return ab / fmax(sqrt(aa * bb), 1e-24);
}

/* Where each clip starts, and where the last ends. */
static bool find_cuts(embedder *e, kino_arena *arena, kino_ints *cuts, kino_error *err)
{
    KINO_PUSH(arena, cuts, 0);
    for (int t = 1; e->vrag->level == VRAG_SHOT_LEVEL && t < e->video->count; t++) {
        const float *two = frames_of(e, t - 1, 2, err);
        if (!two)
            return false;
        if (cosine(two, two + e->step, e->step) < e->vrag->shot_threshold)
            KINO_PUSH(arena, cuts, t);
    }
    KINO_PUSH(arena, cuts, e->video->count);
    return true;
}

static bool take_video(embedder *e, const kino_rows *video, kino_error *err)
{
    const int channels = vrag_channels(video), regions = video->width / channels;
    if (!e->window) {
        if (!kino_vrag_check_capacity(window_frames(e), video->width, "eval.frames_at_once", err))
            return false;
        e->regions = regions;
        e->channels = channels;
        e->step = (size_t)regions * channels;
        e->window = kino_alloc(e->arena, window_frames(e) * e->step, sizeof(float));
    }
    if (regions != e->regions || channels != e->channels)
        return kino_fail(err, "some videos have %d regions of %d channels, and others %d of %d", e->regions,
                         e->channels, regions, channels);
    e->video = video;
    e->window_end = 0;
    return true;
}

static bool embed(void *model, const kino_rows *video, kino_arena *arena, kino_embedding *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    embedder *e = model;
    kino_ints cuts = {0};
    if (!take_video(e, video, err) || !find_cuts(e, &scratch, &cuts, err))
        return false;
    const int clips = (int)cuts.count - 1;
    const size_t width = vector_width(e->vrag);
    float *vectors = kino_alloc(arena, clips * width, sizeof *vectors);
    for (int done = 0, taken; done < clips; done += taken) {
        const stretch clip = {cuts.items[done], cuts.items[done + 1]};
        taken = clip.end - clip.first > e->vrag->frames_at_once
                    ? embed_in_pieces(e, clip, vectors + done * width, err)
                    : embed_whole(e, cuts.items + done, clips - done, vectors + done * width, err);
        if (!taken)
            return false;
    }
    *out = (kino_embedding){clips, vectors, kino_copy(arena, cuts.items, cuts.count, sizeof(int))};
    return true;
}

bool kino_vrag_retriever(kino_model_context *model, kino_weights *weights, kino_arena *arena, kino_retriever *out,
                         kino_error *err __attribute__((unused)))
{
    const vrag_model *vrag = model->self;
    const char *settings = "eval.level=video";
    if (vrag->level == VRAG_SHOT_LEVEL)
        settings =
            kino_format(arena, "eval.level=shot eval.shot_threshold=%s", kino_json_digits(vrag->shot_threshold).text);
    if (vrag->input_share > 0)
        settings = kino_format(arena, "%s eval.input_share=%s", settings, kino_json_digits(vrag->input_share).text);
    *out = (kino_retriever){
        .model = kino_copy(arena, &(embedder){vrag, weights, .arena = arena}, 1, sizeof(embedder)),
        .width = vector_width(vrag),
        .embed = embed,
        .symmetric = vrag->similarity == VRAG_SYMMETRIC,
        .expansion = vrag->expansion,
        .settings = kino_format(arena, "%s data.double_short=%s", settings, vrag->double_short ? "true" : "false"),
    };
    return true;
}
