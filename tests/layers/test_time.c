/* Resizing, sinusoids and GroupNorm on packed items, against their definitions in double. */
#include "kino/layers.h"
#include "support/graphs.h"

#include <math.h>

enum { ITEMS = 5, WIDTH = 6 };
static const int FROM[ITEMS + 1] = {0, 7, 8, 8, 31, 35}, TO[ITEMS + 1] = {0, 16, 19, 21, 26, 26};

static kino_shape packed(kino_graph *graph, const int *starts)
{
    kino_tensor *offsets = kino_integer_constant(graph, kino_matrix(ITEMS + 1, 1), starts);
    return (kino_shape){ITEMS, .rows = starts[ITEMS], .longest = 23, .width = WIDTH, .offsets = offsets};
}

/* An item without rows is resized to zeros. */
TEST(resizing_takes_the_steps_under_each_new_centre)
{
    kino_graph *graph = new_graph(kino_widest_isa());
    kino_tensor *x = constant_of(graph, packed(graph, FROM), "x");
    const result *r =
        compute(false, (kino_tensor *[]){x, kino_resize_time(x, packed(graph, TO), KINO_LINEAR),
                                         kino_resize_time(x, packed(graph, TO), KINO_NEAREST_STEP), NULL});
    const size_t count = (size_t)TO[ITEMS] * WIDTH;
    double *linear = KINO_NEW(arena, double, count), *nearest = KINO_NEW(arena, double, count);
    for (int item = 0; item < ITEMS; item++) {
        const int old = FROM[item + 1] - FROM[item], new = TO[item + 1] - TO[item];
        const float *own = r[0].values + (ptrdiff_t)FROM[item] * WIDTH;
        for (int i = 0; old && i < new *WIDTH; i++) {
            const int step = i / WIDTH, column = i % WIDTH;
            const double centre = fmin(fmax((step + 0.5) * old / new - 0.5, 0), old - 1);
            for (int source = 0; source < old; source++)
                linear[TO[item] * WIDTH + i] += fmax(1 - fabs(source - centre), 0) * own[source * WIDTH + column];
            nearest[TO[item] * WIDTH + i] = own[step * old / new *WIDTH + column];
        }
    }
    assert_values(r[1], linear, count, 5e-6);
    assert_values(r[2], nearest, count, 0);
}

TEST(sinusoids_start_again_in_each_item)
{
    kino_graph *graph = new_graph(kino_widest_isa());
    const result got = value_of(kino_sinusoids(kino_row_places(graph, packed(graph, FROM)), WIDTH));
    for (int item = 0; item < ITEMS; item++)
        for (int row = FROM[item]; row < FROM[item + 1]; row++)
            for (int column = 0; column < WIDTH; column += 2) {
                const double angle = (row - FROM[item]) / pow(10000, (double)column / WIDTH);
                assert_near(got.values[row * WIDTH + column], sin(angle), 3e-7);
                assert_near(got.values[row * WIDTH + column + 1], cos(angle), 3e-7);
            }
}

static void check_group_norm(int groups)
{
    kino_graph *graph = new_graph(kino_widest_isa());
    kino_tensor *x = kino_plus(constant_of(graph, packed(graph, FROM), "x"), 2);
    const result *r = compute(false, (kino_tensor *[]){x, kino_group_norm(x, "norm", groups), NULL});
    const int channels = WIDTH / groups;
    for (int item = 0; item < ITEMS; item++)
        for (int i = FROM[item] * WIDTH; i < FROM[item + 1] * WIDTH; i++) {
            double count = 0, sum = 0, squares = 0;
            for (int j = FROM[item] * WIDTH; j < FROM[item + 1] * WIDTH; j++)
                if (j % WIDTH / channels == i % WIDTH / channels) {
                    count++;
                    sum += r[0].values[j];
                    squares += pow(r[0].values[j], 2);
                }
            const double mean = sum / count;
            assert_near(r[1].values[i], (r[0].values[i] - mean) / sqrt(squares / count - mean * mean + 1e-5), 1e-5);
        }
}

TEST(group_norm_spans_the_rows_of_one_item)
{
    check_group_norm(1);
    check_group_norm(2);
    check_group_norm(WIDTH);

    kino_graph *graph = new_graph(KINO_BASELINE);
    kino_group_norm(constant_of(graph, packed(graph, FROM), "x"), "norm", 4);
    assert_fails(kino_compile(graph, &err), "norm cannot split 6 channels into 4 groups");
}

RUN_TESTS(CASE(resizing_takes_the_steps_under_each_new_centre), CASE(sinusoids_start_again_in_each_item),
          CASE(group_norm_spans_the_rows_of_one_item))
