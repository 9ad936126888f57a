/* UniVTG's shortcuts against their plain forms, and its losses. */
#include "autograd/weights.h"
#include "kino/layers.h"
#include "models/univtg/univtg.h"
#include "support/graphs.h"
#include "support/queries.h"

#include <math.h>
#include <string.h>

TEST(the_peers_steps_are_replayed)
{
    assert_int_equal(run("replay tests/cases/univtg.safetensors").status, 0);
    assert_int_equal(run("replay tests/cases/univtg.tiny_corrected.safetensors").status, 0);
}

enum { SAMPLES = 3, LONG = 12, SHORT = 5, CLIPS = 2 * LONG + SHORT, WORDS = 3, WIDTH = 5 };

/* Two queries of a long video and one of a short one. */
typedef struct {
    kino_model_context context;
    kino_univtg_config *cfg;
    kino_grounding_data *data;
    kino_item items[SAMPLES];
    kino_univtg_target targets[SAMPLES];
    int count;
    kino_weights *weights;
} scene;

static scene *new_scene(void)
{
    static float early[LONG] = {0, 1, 1}, twice[LONG] = {1, [10] = 1};
    scene *s = KINO_NEW(arena, scene, 1);
    s->context =
        grounding_context(&kino_univtg_model, WIDTH, (kino_capacity){"", SAMPLES, .steps = LONG, .words = WORDS});
    s->cfg = s->context.self;
    s->data = s->context.task;
    s->cfg->common.width = 8;
    s->cfg->common.heads = s->cfg->common.layers = 2;
    s->cfg->common.ffn = 6;
    s->cfg->drop_path = s->cfg->common.input_dropout = 0;
    float *window = KINO_NEW(arena, float, 2 * (size_t)LONG);
    for (size_t i = 0; i < LONG; i++) {
        const float anchor = ((float)i + 0.5F) / LONG;
        window[2 * i] = anchor - 0.1F;
        window[2 * i + 1] = anchor + 0.9F;
    }
    const float *video = random_floats("video", (size_t)CLIPS * WIDTH), *text = random_floats("text", 99);
    for (int i = 0; i < SAMPLES; i++) {
        float *foreground = i == 1 ? twice : early;
        s->items[i] =
            item_of_features(i < 2 ? video : video + 7, i < 2 ? LONG : SHORT, text + 20 * (size_t)i, WORDS - i, 0);
        s->targets[i] = (kino_univtg_target){foreground, window, foreground, .positive = i == 1 ? 0 : 2};
    }
    s->count = SAMPLES;
    s->weights = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 1);
    return s;
}

typedef kino_tensor *recorder(const kino_model_context *model, kino_graph *graph);

static kino_tensor *predictions(const kino_model_context *model, kino_graph *graph)
{
    const kino_model_outputs p = kino_univtg_model.forward(model, graph);
    return kino_join_columns(kino_join_columns(p.at[KINO_LOGIT], p.at[KINO_SALIENCY]), p.at[KINO_WINDOW]);
}

static kino_plan *run_graph(const scene *s, kino_graph *graph)
{
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    kino_batch *batch = kino_batch_new(graph, arena);
    kino_univtg_model.inputs(&s->context, s->items, s->count, batch);
    if (kino_batch_floats(batch, "foreground"))
        kino_fill_univtg(&s->context, s->targets, s->count, batch);
    kino_run(plan, batch, 0);
    return plan;
}

static const float *output_of(const scene *s, recorder *record)
{
    kino_graph *graph = kino_graph_new(arena, s->weights, KINO_TRAINING);
    kino_tensor *y = kino_output(record(&s->context, graph), "y");
    return kino_read(run_graph(s, graph), y, NULL);
}

static double largest_gap(const float *a, const float *b, int count)
{
    double gap = 0;
    for (int i = 0; i < count; i++)
        gap = fmax(gap, isnan(a[i] - b[i]) ? INFINITY : fabsf(a[i] - b[i]));
    return gap;
}

TEST(a_video_held_once_gives_the_same_predictions)
{
    for (int padded = 0; padded <= 1; padded++) {
        scene *s = new_scene();
        s->cfg->mask_padding = !padded;
        const float *plain = output_of(s, predictions);
        s->context.batch.predicts = true;
        s->context.batch.items += 2;
        assert_near(largest_gap(output_of(s, predictions), plain, 4 * CLIPS), 0, 1e-5);
    }
}

TEST(only_padding_makes_a_prediction_depend_on_its_batch)
{
    for (int padded = 0; padded <= 1; padded++) {
        scene *s = new_scene();
        s->cfg->mask_padding = !padded;
        const float *together = output_of(s, predictions) + (size_t)4 * 2 * LONG;
        s->items[0] = s->items[2];
        s->count = 1;
        assert_int_equal(largest_gap(output_of(s, predictions), together, 4 * SHORT) > 1e-5, padded);
    }
}

TEST(an_overlong_video_is_refused)
{
    scene *s = new_scene();
    s->context.batch.steps = 100000;
    kino_graph *graph = kino_graph_new(arena, s->weights, KINO_TRAINING);
    kino_univtg_model.objective(&s->context, graph);
    assert_fails(kino_compile(graph, &err), "a video of 100000 clips");
}

TEST(spare_places_in_a_batch_add_nothing)
{
    scene *s = new_scene();
    const float full = *output_of(s, kino_univtg_model.objective);
    s->context.batch.items += 2;
    assert_near(*output_of(s, kino_univtg_model.objective), full, 1e-5);
}

TEST(a_sample_without_a_kind_of_label_stays_out_of_its_terms)
{
    scene *s = new_scene();
    s->count = 2;
    const float without = *output_of(s, kino_univtg_model.objective);
    s->count = SAMPLES;
    s->targets[2] = (kino_univtg_target){s->targets[2].foreground, .no_foreground_loss = true};
    assert_near(*output_of(s, kino_univtg_model.objective), without, 1e-5);
}

TEST(a_batch_without_grades_has_no_contrast)
{
    scene *s = new_scene();
    s->cfg->common.boundary_weight = s->cfg->common.giou_weight = s->cfg->common.foreground_weight = 0;
    for (int i = 0; i < SAMPLES; i++)
        s->targets[i].grade = KINO_NEW(arena, float, LONG);
    assert_near(*output_of(s, kino_univtg_model.objective), 0, 0);
}

TEST(the_summary_loss_is_over_the_whole_video)
{
    scene *s = new_scene();
    const float *p = output_of(s, predictions);
    s->data->summarizes = true;
    double chosen = 0, entropy = 0, odds = 0, own = 0;
    for (int i = 0; i < SAMPLES; i++)
        for (int clip = 0; clip < s->items[i].timeline.steps; clip++, p += 4) {
            const double y = s->targets[i].foreground[clip];
            chosen += y;
            entropy += log1p(exp((1 - 2 * y) * p[0]));
            odds += exp(p[1] / 0.07);
            own += y * p[1] / 0.07;
        }
    assert_near(*output_of(s, kino_univtg_model.objective), 10 * entropy / chosen + 0.1 * (log(odds) - own / chosen),
                1e-4);
}

static double loss_after(const scene *s, recorder *record, kino_weight gradient, double step)
{
    const size_t size = kino_weight_size(gradient.dims);
    const float *own = kino_weights_get(s->weights, gradient.name, arena);
    float *moved = KINO_NEW(arena, float, size);
    for (size_t i = 0; i < size; i++)
        moved[i] = (float)(own[i] + step * gradient.values[i]);
    kino_weights_set(s->weights, gradient.name, moved);
    const double loss = *output_of(s, record);
    kino_weights_set(s->weights, gradient.name, own);
    return loss;
}

/* Along each parameter's gradient, the loss must rise at that gradient's length. Returns how many there are. */
static size_t check_slopes(const scene *s, recorder *record)
{
    kino_graph *graph = kino_graph_new(arena, s->weights, KINO_TRAINING);
    kino_tensor *loss = kino_output(record(&s->context, graph), "loss");
    const kino_tensors parameters = kino_backward(loss);
    for (size_t i = 0; i < parameters.count; i++)
        kino_output(kino_gradient(parameters.items[i]), "gradient");
    kino_plan *plan = run_graph(s, graph);
    const double h = 2e-4, rounding = 3e-7 * *kino_read(plan, loss, NULL) / h;
    for (size_t i = 0; i < parameters.count; i++) {
        const kino_weight gradient =
            kino_as_weight(parameters.items[i], kino_read(plan, kino_gradient(parameters.items[i]), NULL), arena);
        double length = 0;
        for (size_t at = 0; at < kino_weight_size(gradient.dims); at++)
            length = hypot(length, gradient.values[at]);
        const double rise = loss_after(s, record, gradient, h / length) - loss_after(s, record, gradient, -h / length);
        assert_near(rise / (2 * h), length, 0.01 * length + rounding);
    }
    return parameters.count;
}

enum { TRAINED = 54, WINDOW_HEAD = 6 };

TEST(the_variants_have_the_gradients_of_finite_differences)
{
    scene *s = new_scene();
    s->cfg->drop_path = s->cfg->common.input_dropout = 0.2;
    s->targets[0].window = s->targets[1].grade = NULL;
    assert_int_equal(check_slopes(s, kino_univtg_model.objective), TRAINED);
    assert_int_equal(check_slopes(s, kino_univtg_model.consistency), TRAINED);
    s->cfg->mask_padding = false;
    for (int i = 0; i < SAMPLES; i++)
        s->items[i].detail = item_of_features(NULL, 0, NULL, 0, LONG + 1).detail;
    s->data->summarizes = true;
    assert_int_equal(check_slopes(s, kino_univtg_model.objective), TRAINED - WINDOW_HEAD);
    s->data->summarizes = false;
    s->cfg->common.boundary_weight = s->cfg->common.giou_weight = 0;
    assert_int_equal(check_slopes(s, kino_univtg_model.objective), TRAINED - WINDOW_HEAD);
}

TEST(a_teacher_equal_to_its_student_teaches_nothing)
{
    scene *s = new_scene();
    output_of(s, predictions);
    const kino_weight_list student = kino_weights_export(s->weights, arena);
    assert_true(*output_of(s, kino_univtg_model.consistency) > 1e-3);
    for (size_t i = 0; i < student.count; i++)
        kino_weights_set(s->weights, kino_format(arena, KINO_TEACHER "%s", student.items[i].name),
                         student.items[i].values);
    assert_near(*output_of(s, kino_univtg_model.consistency), 0, 0);
}

static kino_tensor *reaches(const kino_model_context *model, kino_graph *graph)
{
    return kino_univtg_model.forward(model, graph).at[KINO_USUAL_OUTPUTS];
}

/* The plain form has all the padding, which only the network's own pieces can be given. */
static kino_tensor *head_of(kino_tensor *x)
{
    x = kino_relu(kino_conv(x, "span_embed.layers.0", .out = kino_width(x), .size = 3));
    x = kino_relu(kino_conv(x, "span_embed.layers.1", .out = kino_width(x), .size = 3));
    return kino_sigmoid(kino_conv(x, "span_embed.layers.2", .out = 2, .size = 3));
}

/* The encoder's output for the last item, whose padded rows are all alike, with its last row repeated to LONG. */
static const float *reaches_with_all_padding(const scene *s, size_t first, int rows)
{
    kino_graph *graph = kino_graph_new(arena, s->weights, KINO_TRAINING);
    reaches(&s->context, graph);
    kino_tensor *fused = kino_named(graph, "encoded_clips");
    int *picks = KINO_NEW(arena, int, LONG);
    for (int row = 0; row < LONG; row++)
        picks[row] = (int)first + KINO_MIN(row, rows - 1);
    kino_tensor *all = kino_gather(fused, kino_integer_constant(graph, kino_sequences(1, LONG, 1), picks));
    all = kino_output(head_of(all), "all");
    return kino_read(run_graph(s, graph), all, NULL);
}

TEST(seven_padded_rows_give_the_windows_of_any_number)
{
    enum { CUT = 2, KEPT = 2 * KINO_UNIVTG_REACH + 1, PADDING = LONG - CUT };
    scene *s = new_scene();
    s->items[2].timeline.steps = CUT;
    s->cfg->mask_padding = false;
    s->cfg->padded_windows = s->context.batch.predicts = true;
    const float *all = reaches_with_all_padding(s, (size_t)2 * LONG, CUT + KEPT) + (size_t)2 * CUT;
    const float *few = output_of(s, reaches) + (size_t)2 * (2 * LONG + CUT);
    for (size_t row = 0; row < PADDING; row++) {
        const size_t twin =
            row + KINO_UNIVTG_REACH < PADDING ? KINO_MIN(row, (size_t)KINO_UNIVTG_REACH) : row + KEPT - PADDING;
        assert_near(largest_gap(all + 2 * row, few + 2 * twin, 2), 0, 1e-6);
    }
}

RUN_TESTS(CASE(the_peers_steps_are_replayed), CASE(a_video_held_once_gives_the_same_predictions),
          CASE(only_padding_makes_a_prediction_depend_on_its_batch), CASE(an_overlong_video_is_refused),
          CASE(spare_places_in_a_batch_add_nothing), CASE(a_sample_without_a_kind_of_label_stays_out_of_its_terms),
          CASE(a_batch_without_grades_has_no_contrast), CASE(the_summary_loss_is_over_the_whole_video),
          CASE(the_variants_have_the_gradients_of_finite_differences),
          CASE(a_teacher_equal_to_its_student_teaches_nothing), CASE(seven_padded_rows_give_the_windows_of_any_number))
