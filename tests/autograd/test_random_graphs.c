/* Random graphs over ragged batches against plain doubles: every value and every gradient, on each instruction set
 * that this machine runs, with 1 to 3 threads. KINO_GRAPHS sets how many; KINO_GRAPH=SEED runs one and lists its ops.
 */
#include "support/cuda.h"
#include "support/graphs.h"

#include "autograd/node.h"
#include "kino/base.h"
#include "support/twins.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_GRAPHS = 1500, MOST_ITEMS = 5 };
/* Of a tensor's largest magnitude, or of 1: values are kept near that size. */
static const double TOLERANCE = 2e-5;
/* A ReLU this near its corner may take the other side in floats, so that graph's gradients are not compared. */
static const double CORNER = 3e-6;

typedef KINO_LIST(twin) twins;

static struct {
    kino_random random;
    kino_graph *graph;
    bool large, has_huge, near_corner;
    twins leaves, made;
} now;

static int below(int limit) { return (int)kino_random_below(&now.random, limit); }
static bool one_in(int count) { return below(count) == 0; }
static float noise(void) { return (float)(2 * kino_random_uniform(&now.random) - 1); }

/* Near the multiples at which vectors and tiles end; and once in some graphs, past a block of the cache. */
static int any_size(void)
{
    static const int edges[] = {4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128};
    if (one_in(8))
        return 1;
    if (now.large && !now.has_huge && one_in(12)) {
        now.has_huge = true;
        return 255 + below(300);
    }
    return edges[now.large ? 4 + below(7) : below(6)] + below(3) - 1;
}

static int any_divisor(int size)
{
    int divisor = 1 + below(4);
    while (size % divisor)
        divisor--;
    return divisor;
}

/* Fills a twin's cells, and gives their values as floats for its whole capacity. */
static float *fill(twin x, float size)
{
    const kino_shape shape = kino_shape_of(x.tensor);
    float *values = KINO_NEW(arena, float, shape.rows *shape.width);
    for (long i = 0; i < shape.rows * shape.width; i++)
        values[i] = size * noise();
    for (int i = 0; i < x.rows * x.width; i++)
        x.cells[i].value = values[i];
    return values;
}

static kino_tensor *placeholder(kino_shape shape) { return kino_full(now.graph, shape, 0); }

/* Makes a twin of a placeholder a parameter. */
static twin learn(twin x, float size)
{
    const kino_shape shape = kino_shape_of(x.tensor);
    x.tensor = kino_parameter(now.graph, kino_format(arena, "p%zu", now.leaves.count),
                              .dims = {(int)shape.rows, shape.width}, .init.values = fill(x, size));
    if (!kino_same_shape(kino_shape_of(x.tensor), shape) || shape.grid)
        x.tensor = kino_view_as(x.tensor, shape);
    KINO_PUSH(arena, &now.leaves, x);
    return x;
}

static twin weights(int rows, int width, int fan_in)
{
    return learn(twin_matrix(placeholder(kino_matrix(rows, width))), sqrtf(3.0F / (float)fan_in));
}

static twin learned_like(twin x, int width)
{
    return learn(twin_of(placeholder(kino_with_width(kino_shape_of(x.tensor), width)), x), 1);
}

/* An earlier tensor with x's rows, and its width if that matters; or a new one. */
static twin partner_of(twin x, bool same_width)
{
    for (size_t i = now.made.count; i-- > 0;) {
        const twin other = now.made.items[i];
        if (kino_same_rows(kino_shape_of(x.tensor), kino_shape_of(other.tensor)) &&
            kino_shape_of(x.tensor).grid == kino_shape_of(other.tensor).grid &&
            (!same_width || other.width == x.width) && one_in(2))
            return other;
    }
    return learned_like(x, same_width ? x.width : any_size());
}

static twin activate(twin x)
{
    const twin_function *const others[] = {&twin_elu, &twin_gelu, &twin_sigmoid, &twin_tanh, &twin_sin, &twin_cos};
    if (one_in(2))
        return twin_apply(*others[below(KINO_COUNT(others))], x);
    for (int i = 0; i < x.rows * x.width; i++)
        now.near_corner |= x.cells[i].value && fabs(x.cells[i].value) < CORNER;
    return one_in(5) ? twin_prelu(x, weights(1, one_in(2) ? 1 : x.width, 3)) : twin_apply(twin_relu, x);
}

static twin drop(twin x) { return twin_dropout(x, 0.25F); }

/* What models put after a product, and so what a planner fuses. */
static twin finish(twin y)
{
    if (!one_in(3))
        y = twin_combine(y, '+', weights(1, y.width, 3), one_in(4));
    if (one_in(3))
        y = twin_combine(y, '+', partner_of(y, true), one_in(2));
    if (one_in(2))
        y = activate(y);
    return one_in(6) ? drop(y) : y;
}

static twin project(twin x, int width)
{
    const bool transposed = one_in(2);
    return twin_matmul(x, transposed ? weights(width, x.width, x.width) : weights(x.width, width, x.width), transposed);
}

static twin linear(twin x) { return finish(project(x, one_in(2) ? x.width : any_size())); }

static twin convolve(twin x)
{
    const bool depthwise = one_in(3);
    kino_convolve_args args = {.size = 1 + 2 * below(now.large ? 2 : 3)};
    args.groups = depthwise ? x.width : any_divisor(x.width);
    args.stride = one_in(3) ? 2 + below(2) : 1;
    args.dilation = one_in(4) ? 2 + below(3) : 1;
    const int depth = args.size * (kino_shape_of(x.tensor).grid ? args.size : 1) * x.width / args.groups;
    const int outputs = depthwise ? x.width : (any_size() + args.groups - 1) / args.groups * args.groups;
    return finish(twin_convolve(x, weights(depth, outputs, depth), args));
}

static twin pool(twin x)
{
    const kino_shape shape = kino_shape_of(x.tensor);
    const int side = shape.grid ? KINO_MIN(shape.grid->height, shape.grid->width) : shape.longest;
    kino_max_pool_args args = {.size = 1 + below(4)};
    args.stride = 1 + below(3);
    args.padding = below(args.size);
    args.round_up = one_in(3);
    if (args.size > side + 2 * args.padding)
        args.padding = args.size / 2;
    double least_gap = INFINITY;
    const twin y = twin_pool(x, args, one_in(2), &least_gap);
    now.near_corner |= least_gap < CORNER;
    return y;
}

static twin move_time(twin x)
{
    const char move = "<>o"[below(3)];
    return twin_move_time(x, move, below(21) - 10);
}

/* Two levels of a pyramid through one layer. */
static twin share_head(twin x)
{
    double unused = 0;
    const twin coarse =
        one_in(4) ? learned_like(x, x.width) : twin_pool(x, (kino_max_pool_args){3, 2, .padding = 1}, true, &unused);
    const twin both = linear(twin_join_items(x, coarse));
    return one_in(2) ? both : twin_items_like(both, kino_shape_of(x.tensor).items, coarse);
}

static twin combine(twin x)
{
    const int width = one_in(3) ? 1 : x.width, kind = below(4);
    const twin other = kind == 0 ? weights(1, width, 3)
                       : kind == 1
                           ? learn(twin_per_item(placeholder(kino_with_width(kino_per_item(x.tensor), width)), x), 1)
                       : kind == 2 ? learned_like(x, width)
                                   : partner_of(x, true);
    const char operation = "+-*/"[below(4)];
    return twin_combine(x, operation, operation == '/' ? twin_scale(twin_apply(twin_tanh, other), 0.5F, 1) : other,
                        kind > 1 && one_in(2));
}

static twin scale(twin x) { return twin_scale(x, noise() + 0.25F, one_in(2) ? noise() : 0); }
static twin softmax(twin x) { return twin_softmax(x, any_divisor(x.width), one_in(2) ? 1 : 0.7F); }

static twin layer_norm(twin x)
{
    const twin normal = twin_normalize(x, 0.1F);
    if (one_in(3))
        return normal;
    const twin gained = twin_combine(normal, '*', weights(1, x.width, 3), false);
    return twin_combine(gained, '+', weights(1, x.width, 3), false);
}

static twin center(twin x) { return twin_combine(x, '-', twin_item_means(x), false); }

static twin columns(twin x)
{
    const int first = below(x.width);
    return twin_columns(x, first, 1 + below(x.width - first));
}

static twin join_columns(twin x) { return twin_join_columns(x, partner_of(x, false)); }
static twin join_rows(twin x) { return twin_join_rows(x, one_in(2) ? twin_item_means(x) : partner_of(x, true)); }

/* To itself, in a band, or to other rows. */
static twin attend(twin x)
{
    const int kind = below(3), width = any_size();
    kino_pairing pairs = {.heads = any_divisor(width)};
    if (kind == 1) {
        pairs.block = one_in(2) ? 1 : 2 + below(8);
        pairs.reach = below(pairs.block == 1 ? 12 : 3);
    }
    const twin memory = kind == 2 ? twin_join_rows(twin_item_means(x), x) : x;
    const twin q = project(x, width), k = project(memory, width);
    return twin_attention(q, k, project(memory, one_in(2) ? width : pairs.heads * (1 + below(20))), pairs);
}

/* Works on some of the items, or on none. */
static twin skip_items(twin x)
{
    twin condition = twin_per_item(placeholder(kino_per_item(x.tensor)), x);
    float *chosen = KINO_NEW(arena, float, kino_shape_of(x.tensor).items);
    const bool none = one_in(3);
    for (int item = 0; item < x.items; item++)
        condition.cells[item].value = chosen[item] = (float)(!none && !one_in(3));
    kino_tensor *numbers = kino_select(kino_constant(now.graph, kino_per_item(x.tensor), chosen));
    const twin part = linear(twin_take(x, condition, numbers));
    return one_in(3) ? part : twin_put(part, condition, numbers, x);
}

static twin grow(twin x)
{
#define MOVE(name)  \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        twin (*apply)(twin);
    } moves[] = {MOVE(linear),   MOVE(linear),       MOVE(linear),    MOVE(convolve),   MOVE(convolve),
                 MOVE(attend),   MOVE(attend),       MOVE(activate),  MOVE(combine),    MOVE(combine),
                 MOVE(scale),    MOVE(drop),         MOVE(softmax),   MOVE(layer_norm), MOVE(center),
                 MOVE(columns),  MOVE(join_columns), MOVE(join_rows), MOVE(skip_items), MOVE(skip_items),
                 MOVE(convolve), MOVE(pool),         MOVE(move_time), MOVE(share_head)};
    const int move = below(KINO_COUNT(moves));
    const twin y = moves[move].apply(x);
    if (getenv("KINO_GRAPH"))
        print_message("%-12s %s to %s, %d rows in use\n", moves[move].name, kino_describe(x.tensor),
                      kino_describe(y.tensor), y.rows);
    KINO_PUSH(arena, &now.made, y);
    return y;
}

/* Items of one length, on a grid, or packed; all of them in use, or some. `full` is a batch that uses all the room. */
static twin first_tensor(int *starts, int *full)
{
    const int room = 1 + below(MOST_ITEMS), longest = any_size() / (now.large ? 2 : 1), kind = below(4);
    const int items = one_in(2) ? room : below(room + 1), width = any_size();
    kino_shape shape = kino_sequences(room, longest + !longest, width);
    if (kind == 0)
        shape = kino_with_grid(shape, kino_grid_whole(arena, 1 + below(6), 1 + below(7)), width);
    if (kind > 1)
        shape = kino_packed(now.graph, "offsets", room, (int)shape.rows, shape.longest, width);
    for (int item = 0; item < room; item++) {
        starts[item + 1] = starts[item] + (kind < 2 || one_in(3) ? shape.longest : below(shape.longest + 1));
        full[item + 1] = full[item] + shape.longest;
    }
    if (items < room || one_in(3))
        shape = kino_counted(now.graph, "count", shape);
    const twin x = learn(twin_of(placeholder(shape), (twin){.items = items, .starts = starts}), 1);
    KINO_PUSH(arena, &now.made, x);
    return x;
}

/* Adds the sum of y under random weights to both losses. */
static kino_tensor *add_to_loss(kino_tensor *loss, plain *plain_loss, twin y)
{
    const twin probe = twin_of(y.tensor, y);
    kino_tensor *term =
        kino_sum(kino_multiply(y.tensor, kino_constant(now.graph, kino_shape_of(y.tensor), fill(probe, 1))));
    plain_add_dot(plain_loss, (plain_run){y.cells, 1}, (plain_run){probe.cells, 1}, y.rows * y.width);
    return loss ? kino_add(loss, term) : term;
}

static void run_on(kino_plan *plan, int items, const int *starts, int room)
{
    kino_batch *batch = kino_batch_new(now.graph, arena);
    if (kino_batch_integers(batch, "count"))
        *kino_batch_integers(batch, "count") = items;
    if (kino_batch_integers(batch, "offsets"))
        memcpy(kino_batch_integers(batch, "offsets"), starts, (room + 1) * sizeof *starts);
    kino_run(plan, batch, 0);
}

/* A gradient that the engine does not have must be zero. */
static void compare(kino_plan *plan, const kino_tensor *got, twin expected, bool slopes, const char *what)
{
    int rows = expected.rows;
    const int count = rows * expected.width;
    const float *values = got ? kino_read(plan, got, &rows) : KINO_NEW(arena, float, count);
    if (rows != expected.rows)
        fail_at(__FILE__, __LINE__, "%s has %d rows, not %d", what, rows, expected.rows);
    double size = 1;
    for (int i = 0; i < count; i++)
        size = fmax(size, fabs(slopes ? expected.cells[i].slope : expected.cells[i].value));
    for (int i = 0; i < count; i++) {
        const double right = slopes ? expected.cells[i].slope : expected.cells[i].value;
        if (!(fabs(values[i] - right) <= TOLERANCE * size))
            fail_at(__FILE__, __LINE__, "%s %s: row %d, column %d is %.9g, not %.9g", what,
                    kino_describe(expected.tensor), i / expected.width, i % expected.width, values[i], right);
    }
}

/* Returns whether the gradients were compared too. */
static bool check_graph(int seed)
{
    const kino_device *device =
        getenv("KINO_GRAPHS_ON_GPU") ? open_gpu(KINO_FP32) : kino_cpu(seed % (kino_widest_isa() + 1));
    now = (__typeof__(now)){kino_random_stream(seed, "graph", 0),
                            .graph = kino_graph_new(arena, kino_weights_new(arena, device, 1), KINO_TRAINING)};
    now.large = one_in(5);
    kino_set_threads(1 + below(3));
    plain_begin();
    int starts[MOST_ITEMS + 1] = {0}, full[MOST_ITEMS + 1] = {0};
    const twin x = first_tensor(starts, full);
    twin y = x;
    for (int moves = 1 + below(now.large ? 3 : 7); moves > 0; moves--)
        y = grow(one_in(6) ? now.made.items[below((int)now.made.count)] : y);

    plain plain_loss = {0};
    kino_tensor *loss = add_to_loss(NULL, &plain_loss, y);
    if (one_in(2))
        loss = add_to_loss(loss, &plain_loss, now.made.items[below((int)now.made.count)]);
    kino_backward(loss);
    plain_backward(&plain_loss);
    kino_tensor *output = kino_output(y.tensor, "y"), **slopes = KINO_NEW(arena, kino_tensor *, now.leaves.count);
    for (size_t i = 0; i < now.leaves.count; i++)
        if (kino_gradient(now.leaves.items[i].tensor))
            slopes[i] = kino_output(kino_gradient(now.leaves.items[i].tensor), "slope");
    kino_plan *plan = kino_compile(now.graph, &err, .plain = one_in(8), .frugal = one_in(2));
    if (!plan)
        fail_at(__FILE__, __LINE__, "KINO_GRAPH=%d: %s", seed, err.message);

    /* A fuller batch goes first, so that whatever is not written afresh shows. */
    const int room = kino_shape_of(x.tensor).items;
    run_on(plan, room, full, room);
    run_on(plan, x.items, starts, room);
    const char *place = kino_format(arena, "KINO_GRAPH=%d, %s, %d threads", seed, device->name, kino_threads());
    compare(plan, output, y, false, kino_format(arena, "%s: the result", place));
    for (size_t i = 0; !now.near_corner && i < now.leaves.count; i++)
        compare(plan, slopes[i], now.leaves.items[i], true, kino_format(arena, "%s: the gradient of p%zu", place, i));
    return !now.near_corner;
}

TEST(random_graphs_match_plain_doubles)
{
    const char *only = getenv("KINO_GRAPH"), *many = getenv("KINO_GRAPHS");
    const int first = only ? (int)strtol(only, NULL, 10) : 0;
    const int count = only ? 1 : many ? (int)strtol(many, NULL, 10) : USUAL_GRAPHS;
    int whole = 0;
    for (int seed = first; seed < first + count; seed++) {
        whole += check_graph(seed);
        kino_arena_free(arena);
    }
    print_message("%d graphs, %d with their gradients\n", count, whole);
    assert_true(whole >= count * 9 / 10);
}

RUN_TESTS(CASE(random_graphs_match_plain_doubles))
