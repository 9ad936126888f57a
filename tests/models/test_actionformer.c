/* ActionFormer's shortcuts and its decoding. tests/cases holds its network, labels and loss to those of PyTorch's peer,
 * which pads every video and runs the heads level by level. */
#include "support/graphs.h"

#include "models/actionformer/actionformer.h"
#include "tensor/device.h"
#include "train/dataset.h"

#include "base/text.h"

#include <math.h>

enum { WIDTH = 5, CLASSES = 3, VIDEOS = 4, STEPS = 70 };

static kino_setup *setup_with(const char *overrides)
{
    const char *words = kino_format(arena, "data.root=. data.features=none data.width=%d %s", WIDTH, overrides);
    kino_setup *setup = kino_default_setup(&kino_detection_task, kino_split_words(words, " ", arena), arena, &err);
    assert_ok(setup && kino_open_model(setup, &err));
    setup->context.classes = CLASSES;
    return setup;
}

static const char *const forms[] = {"model.mask_padding=true", "model.mask_padding=false model.positions=true",
                                    "model.mask_padding=false model.blocks=conv model.norms=false"};

static kino_setup *small_setup(const char *form)
{
    return setup_with(
        kino_format(arena,
                    "model.width=8 model.stem=1 model.ranges=0,4,2,8,4,100 model.windows=5 model.length=32 "
                    "model.first_offset=1 model.first_gain=0.5 model.first_normalizer=1 model.drop_path=0 %s",
                    form));
}

static void add_values(kino_plan *plan, const kino_tensor *x, kino_numbers *all)
{
    int rows;
    const float *values = kino_read(plan, x, &rows);
    for (int v = 0; v < rows * kino_width(x); v++)
        KINO_PUSH(arena, all, values[v]);
}

static void assert_alike(kino_numbers quick, kino_numbers plain)
{
    assert_true(plain.count > 0);
    assert_int_equal(quick.count, plain.count);
    for (size_t i = 0; i < KINO_MIN(quick.count, plain.count); i++)
        assert_near(quick.items[i], plain.items[i], 2e-5 * fmax(fabs(plain.items[i]), 1));
}

/* The loss, and then every parameter's gradient. */
static kino_numbers loss_and_gradients(const kino_setup *setup, const kino_item *items, int count, bool plain)
{
    const kino_model *model = setup->model;
    kino_model_context context = setup->context;
    context.batch = (kino_capacity){"", VIDEOS, .labelled = VIDEOS, .steps = STEPS, .may_be_short = true};
    kino_graph *graph = new_graph(kino_widest_isa());
    kino_tensor *loss =
        plain ? model->loss(&context, model->forward(&context, graph)) : model->objective(&context, graph);
    const kino_tensors parameters = kino_backward(kino_output(loss, "loss"));
    for (size_t i = 0; i < parameters.count; i++)
        kino_output(kino_gradient(parameters.items[i]), "gradient");
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    kino_batch *batch = kino_batch_new(graph, arena);
    model->inputs(&context, items, count, batch);
    model->targets(&context, items, count, (kino_progress){0}, batch);
    kino_run(plan, batch, 0);

    kino_numbers all = {0};
    add_values(plan, loss, &all);
    for (size_t i = 0; i < parameters.count; i++)
        add_values(plan, kino_gradient(parameters.items[i]), &all);
    return all;
}

static kino_item video_of(int steps, kino_segment *segments, size_t count)
{
    const kino_labels labels = {.segments = {segments, count, count}};
    return (kino_item){.labels = kino_copy(arena, &labels, 1, sizeof labels),
                       .timeline = {steps, .frames_per_step = 1, .fps = 1},
                       .features = random_floats(kino_format(arena, "%d", steps), (size_t)steps * WIDTH)};
}

/* Actions lie at both ends of a video, and near enough to each other that their stretches join or just do not. The
 * first video alone is a batch without any positive point. */
TEST(the_regression_near_positives_gives_the_plain_loss_and_gradients)
{
    kino_segment many[] = {
        {-0.5, .end = 2.5}, {6.5, 9.5, .label = 1}, {14.5, .end = 17.5}, {20, 45, .label = 2}, {66.5, .end = 70.5}};
    kino_segment one[] = {{15.5, 21.4, .label = 1}};
    const kino_item items[] = {video_of(9, NULL, 0), video_of(STEPS, many, 5), video_of(21, one, 1)};
    for (size_t form = 0; form < KINO_COUNT(forms); form++)
        for (int count = 1; count <= 3; count += 2) {
            const kino_setup *setup = small_setup(forms[form]);
            const kino_numbers plain = loss_and_gradients(setup, items, count, true);
            assert_true(plain.count && plain.items[0] > 0);
            assert_alike(loss_and_gradients(setup, items, count, false), plain);
        }
}

/* The logits and the distances of all the items' points. */
static void add_outputs(const kino_setup *setup, const kino_item *items, int count, kino_numbers all[2])
{
    kino_model_context context = setup->context;
    context.batch = (kino_capacity){"", count, .predicts = true};
    for (int i = 0; i < count; i++)
        context.batch.steps = KINO_MAX(context.batch.steps, items[i].timeline.steps);
    kino_graph *graph = new_graph(kino_widest_isa());
    const kino_model_outputs outputs = setup->model->forward(&context, graph);
    kino_output(outputs.at[KINO_LOGITS], "logits");
    kino_output(outputs.at[KINO_DISTANCES], "distances");
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    kino_batch *batch = kino_batch_new(graph, arena);
    setup->model->inputs(&context, items, count, batch);
    kino_run(plan, batch, 0);
    for (int output = KINO_LOGITS; output <= KINO_DISTANCES; output++)
        add_values(plan, outputs.at[output], &all[output]);
}

/* One video is longer than model.length, one fills it, and one has a single step. */
TEST(a_packed_video_gives_what_it_does_alone)
{
    const kino_item items[] = {video_of(9, NULL, 0), video_of(STEPS, NULL, 0), video_of(1, NULL, 0),
                               video_of(32, NULL, 0)};
    for (size_t form = 0; form < KINO_COUNT(forms); form++) {
        const kino_setup *setup = small_setup(forms[form]);
        kino_numbers packed[2] = {0}, alone[2] = {0};
        add_outputs(setup, items, VIDEOS, packed);
        for (int v = 0; v < VIDEOS; v++)
            add_outputs(setup, &items[v], 1, alone);
        assert_alike(packed[KINO_LOGITS], alone[KINO_LOGITS]);
        assert_alike(packed[KINO_DISTANCES], alone[KINO_DISTANCES]);
    }
}

TEST(a_long_video_is_padded_to_whole_blocks_of_attention)
{
    const kino_actionformer *published = setup_with("protocol=published")->context.self;
    assert_int_equal(kino_padded_steps(published, 700), 2304);
    assert_int_equal(kino_padded_steps(published, 2305), 2880);
    assert_true(kino_is_padded(published, 2303, 0));
    assert_false(kino_is_padded(published, 2303, 1));
    assert_false(kino_is_padded(setup_with("")->context.self, 700, 0));
}

static float logit(double p) { return (float)log(p / (1 - p)); }

/* A video of 4 steps of 2 s, from 1 s on, and two levels. */
static kino_segments decoded(const char *overrides)
{
    const kino_setup *setup = setup_with(kino_format(arena, "model.ranges=0,4,4,100 %s", overrides));
    const float no = logit(1e-4);
    const float logits[6][CLASSES] = {{no, no, no},         {logit(0.9), logit(0.6), no},
                                      {logit(0.8), no, no}, {no, no, logit(0.7)},
                                      {no, no, no},         {no, no, logit(0.5)}};
    const float distances[6][2] = {{1, 1}, {1, 1}, {2, 0.5F}, {0, 0.01F}, {1, 1}, {0.25F, 0.5F}};
    const kino_values outputs[] = {{logits[0], 6, CLASSES}, {distances[0], 6, 2}};
    const kino_video video = {.timeline = {4, .first_frame = 10, .frames_per_step = 20, .fps = 10}};
    const kino_item item = {&video, .timeline = video.timeline};
    return setup->model->decode_windows(&setup->context, &item, (const kino_values *[]){outputs}, 1, arena).segments;
}

static void assert_detection(kino_segment found, double start, double end, double score, int label)
{
    assert_near(found.start, start, 1e-6);
    assert_near(found.end, end, 1e-6);
    assert_near(found.score, score, 1e-6);
    assert_int_equal(found.label, label);
}

TEST(decoding_decays_and_votes_within_a_class)
{
    const kino_segments found = decoded("");
    assert_int_equal(found.count, 4);
    assert_detection(found.items[0], 1, 5, 0.9, 0);
    assert_detection(found.items[1], 1, 5, 0.6, 1);
    assert_detection(found.items[2], 4, 7, 0.5, 2);
    assert_detection(found.items[3], 1, 6, 0.8 * exp(-0.8 * 0.8 / 0.5), 0);

    const kino_segments voted = decoded("eval.voting=0.75");
    assert_detection(voted.items[0], 1, (0.9 * 5 + 0.8 * 0.8 * 6) / (0.9 + 0.8 * 0.8), 0.9, 0);
    assert_detection(voted.items[1], 1, 5, 0.6, 1);
}

TEST(a_long_video_may_keep_more)
{
    assert_int_equal(decoded("eval.detections=1").count, 1);
    assert_int_equal(decoded("eval.detections=1 eval.limits_per=2").count, 2);
    assert_int_equal(decoded("eval.candidates=1").count, 2);
    assert_int_equal(decoded("eval.min_score=0.3").count, 3);
}

RUN_TESTS(CASE(the_regression_near_positives_gives_the_plain_loss_and_gradients),
          CASE(a_packed_video_gives_what_it_does_alone), CASE(a_long_video_is_padded_to_whole_blocks_of_attention),
          CASE(decoding_decays_and_votes_within_a_class), CASE(a_long_video_may_keep_more))
