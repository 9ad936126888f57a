/* VRAG's retriever, against the model on whole clips. */
#include "data/features/features.h"
#include "eval/metrics/similarity.h"
#include "eval/retrieve.h"
#include "models/vrag/vrag.h"
#include "support/features.h"
#include "support/graphs.h"
#include "train/setup.h"

#include <math.h>
#include <string.h>

enum { REGIONS = 3, CHANNELS = 8, STEP = REGIONS * CHANNELS, WIDTH = 6 };

typedef struct {
    kino_weights *weights;
    kino_retriever retriever;
    kino_vrag_config cfg;
} subject;

/* The same options go to the task and, where they are the model's, to a config of our own. */
static subject open_subject(const char *options)
{
    subject s = {.weights = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 3)};
    kino_options_preset(kino_vrag_options, false, &s.cfg, arena);
    kino_strings overrides = {0};
    char *rest = kino_format(arena, "data.root=. model.hidden=5 model.keys=4 model.embedding=%d %s", WIDTH, options);
    for (char *word; (word = strtok_r(rest, " ", &rest));) {
        KINO_PUSH(arena, &overrides, word);
        for (const kino_option *option = kino_vrag_options; option->name; option++)
            if (strstr(word, kino_format(arena, "model.%s=", option->name)))
                assert_ok(kino_option_set(option, strchr(word, '=') + 1, &s.cfg, arena, &err));
    }
    kino_setup *setup = kino_load_setup("configs/retrieval/vrag-own-data.yaml", overrides,
                                        (const kino_task *[]){&kino_retrieval_task, NULL}, arena, &err);
    assert_ok(setup && kino_vrag_model.retriever(&setup->context, s.weights, arena, &s.retriever, &err));
    return s;
}

static kino_embedding embed(const subject *s, const float *values, size_t frames)
{
    const kino_array video = {3, {frames, REGIONS, CHANNELS}, (float *)values, NULL};
    kino_embedding got;
    assert_ok(kino_embed_video(&s->retriever, features_of_array(&video, arena), 0, "video", arena, &got, &err));
    return got;
}

static void assert_is_whole_clip(const subject *s, const float *vector, const float *values, int frames)
{
    kino_graph *graph = kino_graph_new(arena, s->weights, KINO_INFERENCE);
    kino_tensor *x = kino_constant(graph, kino_sequences(1, frames * REGIONS, CHANNELS), values);
    float *whole = (float *)value_of(kino_vrag(&s->cfg, x, REGIONS)).values;
    kino_unit_vectors(whole, 1, WIDTH);
    for (int i = 0; i < WIDTH; i++)
        assert_near(vector[i], whole[i], 1e-5);
}

/* Large and drifting, so that the pieces differ and a few nodes take most of the weight. */
static float *drifting(size_t frames)
{
    float *values = random_floats("video", frames * STEP);
    for (size_t i = 0; i < frames * STEP; i++)
        values[i] = 20 * values[i] + 30 * sinf((float)(i % CHANNELS + 1) * (float)i / (float)(frames * STEP));
    return values;
}

TEST(a_two_hour_video_in_pieces_is_the_whole_video)
{
    const subject s = open_subject("");
    const float *values = drifting(7200);
    assert_is_whole_clip(&s, embed(&s, values, 7200).vectors, values, 7200);
}

TEST(every_variant_passes_in_pieces_of_any_size)
{
    const char *variants[] = {"", "model.pooling=max", "model.pooling=mean model.mixing=max",
                              "model.mixing=mean model.layers=6 model.parts=last",
                              "model.normalize_inputs=true model.stages=3,5"};
    for (size_t i = 0; i < KINO_COUNT(variants); i++) {
        const subject s = open_subject(kino_format(arena, "eval.frames_at_once=4 %s", variants[i]));
        for (int frames = 1; frames <= 21; frames += frames < 5 ? 1 : 8) {
            const float *values = drifting(frames);
            assert_is_whole_clip(&s, embed(&s, values, frames).vectors, values, frames);
        }
    }
}

static double dot(const float *a, const float *b, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

TEST(a_share_of_the_similarity_is_that_of_the_mean_regions)
{
    enum { FRAMES = 11, WIDER = CHANNELS + 1 };
    const float *videos[] = {drifting(FRAMES), random_floats("other", (size_t)FRAMES * STEP)};
    float means[2][CHANNELS] = {0};
    for (int v = 0; v < 2; v++)
        for (int i = 0; i < FRAMES * STEP; i++)
            means[v][i % CHANNELS] += videos[v][i];
    kino_unit_vectors(*means, 2, CHANNELS);
    const subject plain = open_subject("model.embedding=9");
    const double learned =
        dot(embed(&plain, videos[0], FRAMES).vectors, embed(&plain, videos[1], FRAMES).vectors, WIDER);
    for (int at_once = 4; at_once <= 16; at_once += 12) {
        const subject s =
            open_subject(kino_format(arena, "model.embedding=9 eval.input_share=0.3 eval.frames_at_once=%d", at_once));
        assert_near(dot(embed(&s, videos[0], FRAMES).vectors, embed(&s, videos[1], FRAMES).vectors, 2 * WIDER),
                    0.7 * learned + 0.3 * dot(means[0], means[1], CHANNELS), 1e-5);
    }
}

TEST(each_shot_is_a_clip_of_its_own)
{
    enum { SHOTS = 150 };
    int starts[SHOTS + 1] = {0};
    for (int shot = 0; shot < SHOTS; shot++)
        starts[shot + 1] = starts[shot] + (shot % 50 == 7 ? 130 : shot < 100 ? 1 : 1 + shot % 9);
    float *values = random_floats("video", (size_t)starts[SHOTS] * STEP);
    for (int shot = 0; shot < SHOTS; shot++)
        for (int i = starts[shot] * STEP; i < starts[shot + 1] * STEP; i++)
            values[i] += i % 3 == shot % 3 ? 5 : 0;
    const subject s = open_subject("eval.level=shot eval.frames_at_once=100");
    const kino_embedding got = embed(&s, values, starts[SHOTS]);
    assert_int_equal(got.parts, SHOTS);
    for (size_t shot = 0; shot < SHOTS; shot++)
        assert_is_whole_clip(&s, got.vectors + shot * WIDTH, values + (size_t)starts[shot] * STEP,
                             starts[shot + 1] - starts[shot]);
}

TEST(the_published_protocol_doubles_two_frames)
{
    const float *two = drifting(2);
    for (int shots = 0; shots < 2; shots++) {
        const subject s =
            open_subject(shots ? "protocol=published eval.level=shot eval.shot_threshold=-1" : "protocol=published");
        float four[4][STEP];
        for (size_t t = 0; t < 4; t++)
            memcpy(four[t], two + (shots ? t % 2 : t / 2) * STEP, sizeof four[t]);
        assert_is_whole_clip(&s, embed(&s, two, 2).vectors, four[0], 4);
    }
}

RUN_TESTS(CASE(a_two_hour_video_in_pieces_is_the_whole_video), CASE(every_variant_passes_in_pieces_of_any_size),
          CASE(a_share_of_the_similarity_is_that_of_the_mean_regions), CASE(each_shot_is_a_clip_of_its_own),
          CASE(the_published_protocol_doubles_two_frames))
