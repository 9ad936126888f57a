#include "autograd/weights.h"
#include "kino/layers.h"
#include "models/univtg/univtg.h"
#include "support/graphs.h"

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
    kino_univtg_config cfg;
    kino_grounding_room room;
    kino_grounding_sample samples[SAMPLES];
    kino_univtg_target targets[SAMPLES];
    int count;
    kino_weights *weights;
} scene;

static scene *new_scene(void)
{
    static const float early[LONG] = {0, 1, 1}, twice[LONG] = {1, [10] = 1};
    scene *s = KINO_NEW(arena, scene, 1);
    kino_options_preset(kino_univtg_options, false, &s->cfg, arena);
    s->cfg.trunk = (kino_grounding_trunk){.width = 8, .heads = 2, .ffn = 6, .layers = 2};
    s->cfg.drop_path = 0;
    s->room = (kino_grounding_room){"", SAMPLES, LONG, WORDS, WIDTH, WIDTH, .position_width = 8};
    float *anchor = KINO_NEW(arena, float, LONG), *window = KINO_NEW(arena, float, 2 * (size_t)LONG);
    for (size_t i = 0; i < LONG; i++) {
        anchor[i] = ((float)i + 0.5F) / LONG;
        window[2 * i] = anchor[i] - 0.1F;
        window[2 * i + 1] = anchor[i] + 0.9F;
    }
    const float *video = random_floats("video", (size_t)CLIPS * WIDTH), *text = random_floats("text", 99);
    for (int i = 0; i < SAMPLES; i++) {
        const float *foreground = i == 1 ? twice : early;
        s->samples[i] = (kino_grounding_sample){i < 2 ? video : video + 7, anchor, text + 20 * (size_t)i,
                                                i < 2 ? LONG : SHORT, .words = WORDS - i};
        s->targets[i] = (kino_univtg_target){foreground, window, foreground, .positive = i == 1 ? 0 : 2};
    }
    s->count = SAMPLES;
    s->weights = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 1);
    return s;
}

typedef kino_tensor *recorder(const kino_univtg_config *cfg, kino_grounding_batch in);

static kino_tensor *predictions(const kino_univtg_config *cfg, kino_grounding_batch in)
{
    const kino_grounding_prediction p = kino_univtg(cfg, in);
    return kino_join_columns(kino_join_columns(p.logit, p.saliency), p.window);
}

static kino_plan *run_graph(const scene *s, kino_graph *graph)
{
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    kino_batch *batch = kino_batch_new(graph, arena);
    kino_fill_grounding(&s->room, s->samples, s->count, batch);
    if (kino_batch_floats(batch, "foreground"))
        kino_fill_univtg(&s->room, s->targets, s->count, batch);
    kino_run(plan, batch, 0);
    return plan;
}

static const float *output_of(const scene *s, recorder *record)
{
    kino_graph *graph = kino_graph_new(arena, s->weights, KINO_TRAINING);
    kino_tensor *y = kino_output(record(&s->cfg, kino_grounding_inputs(&s->room, graph)), "y");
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
    for (int padding = 0; padding <= KINO_UNIVTG_REACH; padding += KINO_UNIVTG_REACH) {
        scene *s = new_scene();
        s->room.padding = padding;
        const float *plain = output_of(s, predictions);
        s->room.shares_videos = true;
        s->room.samples += 2;
        assert_near(largest_gap(output_of(s, predictions), plain, 4 * CLIPS), 0, 1e-5);
    }
}

TEST(only_padding_makes_a_prediction_depend_on_its_batch)
{
    for (int padding = 0; padding <= KINO_UNIVTG_REACH; padding += KINO_UNIVTG_REACH) {
        scene *s = new_scene();
        s->room.padding = padding;
        const float *together = output_of(s, predictions) + (size_t)4 * 2 * LONG;
        s->samples[0] = s->samples[2];
        s->count = 1;
        assert_int_equal(largest_gap(output_of(s, predictions), together, 4 * SHORT) > 1e-5, padding > 0);
    }
}

TEST(an_overlong_video_is_refused)
{
    scene *s = new_scene();
    s->room.clips = 100000;
    kino_graph *graph = kino_graph_new(arena, s->weights, KINO_TRAINING);
    kino_univtg_loss(&s->cfg, kino_grounding_inputs(&s->room, graph));
    assert_fails(kino_compile(graph, &err), "a video of 100000 clips");
}

TEST(spare_places_in_a_batch_add_nothing)
{
    scene *s = new_scene();
    const float full = *output_of(s, kino_univtg_loss);
    s->room.samples += 2;
    assert_near(*output_of(s, kino_univtg_loss), full, 1e-5);
}

TEST(a_sample_without_a_kind_of_label_stays_out_of_its_terms)
{
    scene *s = new_scene();
    s->count = 2;
    const float without = *output_of(s, kino_univtg_loss);
    s->count = SAMPLES;
    s->targets[2] = (kino_univtg_target){s->targets[2].foreground, .no_foreground_loss = true};
    assert_near(*output_of(s, kino_univtg_loss), without, 1e-5);
}

TEST(a_batch_without_grades_has_no_contrast)
{
    scene *s = new_scene();
    s->cfg.boundary_weight = s->cfg.giou_weight = s->cfg.foreground_weight = 0;
    for (int i = 0; i < SAMPLES; i++)
        s->targets[i].grade = KINO_NEW(arena, float, LONG);
    assert_near(*output_of(s, kino_univtg_loss), 0, 0);
}

TEST(the_summary_loss_is_over_the_whole_video)
{
    scene *s = new_scene();
    const float *p = output_of(s, predictions);
    double chosen = 0, entropy = 0, odds = 0, own = 0;
    for (int i = 0; i < SAMPLES; i++)
        for (int clip = 0; clip < s->samples[i].clips; clip++, p += 4) {
            const double y = s->targets[i].foreground[clip];
            chosen += y;
            entropy += log1p(exp((1 - 2 * y) * p[0]));
            odds += exp(p[1] / 0.07);
            own += y * p[1] / 0.07;
        }
    assert_near(*output_of(s, kino_univtg_summary_loss), 10 * entropy / chosen + 0.1 * (log(odds) - own / chosen),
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
    kino_tensor *loss = kino_output(record(&s->cfg, kino_grounding_inputs(&s->room, graph)), "loss");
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
    s->cfg.drop_path = s->cfg.trunk.input_dropout = 0.2;
    s->targets[0].window = s->targets[1].grade = NULL;
    assert_int_equal(check_slopes(s, kino_univtg_loss), TRAINED);
    assert_int_equal(check_slopes(s, kino_univtg_consistency), TRAINED);
    s->room.padding = KINO_UNIVTG_REACH;
    for (int i = 0; i < SAMPLES; i++)
        s->samples[i].span = LONG + 1;
    assert_int_equal(check_slopes(s, kino_univtg_summary_loss), TRAINED - WINDOW_HEAD);
    s->cfg.boundary_weight = s->cfg.giou_weight = 0;
    assert_int_equal(check_slopes(s, kino_univtg_loss), TRAINED - WINDOW_HEAD);
}

TEST(a_teacher_equal_to_its_student_teaches_nothing)
{
    scene *s = new_scene();
    output_of(s, predictions);
    const kino_weight_list student = kino_weights_export(s->weights, arena);
    assert_true(*output_of(s, kino_univtg_consistency) > 1e-3);
    for (size_t i = 0; i < student.count; i++)
        kino_weights_set(s->weights, kino_format(arena, KINO_TEACHER "%s", student.items[i].name),
                         student.items[i].values);
    assert_near(*output_of(s, kino_univtg_consistency), 0, 0);
}

static kino_tensor *reaches(const kino_univtg_config *cfg, kino_grounding_batch in)
{
    return kino_univtg(cfg, in).reach;
}

TEST(seven_padded_rows_give_the_windows_of_any_number)
{
    enum { CUT = 2, KEPT = KINO_UNIVTG_DISTINCT_PADDING, PADDING = LONG - CUT };
    scene *s = new_scene();
    s->samples[2].clips = CUT;
    s->room.padding = PADDING;
    const size_t first = (size_t)2 * (2 * LONG + CUT);
    const float *all = output_of(s, reaches) + first;
    s->room.padding = KEPT;
    const float *few = output_of(s, reaches) + first;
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
