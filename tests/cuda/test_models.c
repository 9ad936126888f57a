/* The gradient of every model's first step with device=cuda, against the CPU's in fp32. On a GPU the models have their
 * papers' sizes, but for the narrow generated features, and so reach the kernels that real runs do. The stand-in gets
 * small ones. */
#include "support/cuda.h"
#include "support/support.h"

#include "base/text.h"
#include "data/formats/safetensors.h"
#include "kino/run.h"
#include "kino/task.h"
#include "tensor/device.h"
#include "train/layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* By the gradient's norm, on which zeros are off by 1. Rounded factors move some ReLUs, maxima and matches to the other
 * side, so the error goes with the root of the rounding. */
static const double LIMITS[] = {[KINO_FP32] = 5e-3, [KINO_TF32] = 0.15, [KINO_BF16] = 0.4};

typedef struct {
    const char *config, *data;
    const char *small, *as_published; /* options */
} model;

/* The run's state has Adam's first moments, which after one step are a tenth of the gradient. */
static kino_safetensors first_step(const model *m, const char *sizes, const char *device, kino_precision precision)
{
    const char *folder = scratch_path(kino_format(arena, "%s-%s", device, kino_precision_name(precision)));
    char *rest = kino_format(arena, "data.root=%s device=%s precision=%s train.max_steps=1 train.weight_decay=0 %s",
                             scratch_path(m->data), device, kino_precision_name(precision), sizes);
    kino_strings overrides = {0};
    for (char *word; (word = strtok_r(rest, " ", &rest));)
        KINO_PUSH(arena, &overrides, word);
    KINO_SCOPED_ARENA(of_run);
    kino_setup *setup =
        kino_load_setup(kino_format(arena, "configs/%s.yaml", m->config), overrides, kino_tasks, &of_run, &err);
    assert_ok(setup && kino_train(setup, folder, NULL, &err));
    kino_safetensors state;
    assert_ok(kino_safetensors_read(kino_join_path(arena, folder, KINO_STATE_FILE), arena, &state, &err));
    return state;
}

static double error_of(const kino_safetensors *got, const kino_safetensors *right)
{
    double gap = 0, size = 0;
    for (const kino_named_array *own = right->arrays.items; own < right->arrays.items + right->arrays.count; own++) {
        const kino_array *other = kino_safetensors_find(got, own->name);
        assert_non_null(other);
        for (size_t i = 0; kino_starts_with(own->name, "optimizer.mean.") && i < kino_array_size(other); i++) {
            gap += pow((double)other->floats[i] - own->array.floats[i], 2);
            size += pow(own->array.floats[i], 2);
        }
    }
    return sqrt(gap / size);
}

static void check(model m)
{
    const char *sizes = strstr(open_gpu(KINO_FP32)->name, "stand-in") ? m.small : m.as_published;
    assert_int_equal(run("demo-data %s %.*s", scratch_path("."), (int)strcspn(m.data, "/"), m.data).status, 0);
    const kino_safetensors right = first_step(&m, sizes, "cpu", KINO_FP32);
    for (kino_precision precision = KINO_FP32; precision <= KINO_BF16; precision++) {
        const kino_safetensors got = first_step(&m, sizes, "cuda", precision);
        const double error = error_of(&got, &right);
        print_message("%s in %s is off by %.1e\n", m.config, kino_precision_name(precision), error);
        assert_true(error <= LIMITS[precision]);
    }
}

#define MODEL_TEST(name, ...) \
    TEST(name) { check((model){__VA_ARGS__}); }

#define SMALL_MAPS                                                                                            \
    "model.length=32 model.durations=16 model.bins=2 model.hidden_1d=16 model.hidden_3d=8 model.hidden_2d=8 " \
    "train.batch=2 train.unlabelled_batch=2"
#define PUBLISHED_MAPS                                                                                                \
    "model.length=100 model.durations=100 model.bins=32 model.hidden_1d=256 model.hidden_3d=512 model.hidden_2d=128 " \
    "train.batch=8 train.unlabelled_batch=8"
#define PUBLISHED_DETR                                                                                       \
    "model.width=256 model.heads=8 model.ffn=1024 model.layers=2 model.moment_queries=10 model.dropout=0.1 " \
    "train.batch=32"

MODEL_TEST(univtg, "grounding/demo", "grounding/qvhighlights", "train.batch=4",
           "model.width=1024 model.heads=8 model.ffn=1024 model.layers=4 train.batch=32")
MODEL_TEST(sstap, "proposals/demo", "thumos14", SMALL_MAPS, PUBLISHED_MAPS)
MODEL_TEST(actionformer, "detection/demo", "thumos14", "model.width=8 train.batch=2 augment.crop=48",
           "model.width=512 model.stem=2 model.windows=19 model.ranges=0,4,4,8,8,16,16,32,32,64,64,10000 train.batch=8")
MODEL_TEST(vasnet, "summarization/demo", "summarization", "data.fold=0", "data.fold=0 model.hidden=1024 train.batch=8")
MODEL_TEST(vrag, "retrieval/demo-vrag", "regions", "train.batch=2 model.layers=1 model.margin=2",
           "model.hidden=512 model.keys=512 model.layers=3 model.embedding=4096 train.clip_frames=64 model.margin=2")
MODEL_TEST(multi_embed, "retrieval/demo-multi-embed", "keyframes", "train.stage=low",
           "train.stage=high model.high=64 model.stem_1=32 model.stem_2=64 model.hidden=64 autoencoder.frames=16")
MODEL_TEST(qd_detr, "grounding/demo-qd-detr", "grounding/qvhighlights", "train.batch=3",
           PUBLISHED_DETR " model.cross_layers=2")
MODEL_TEST(moment_detr, "grounding/demo-moment-detr", "grounding/qvhighlights", "train.batch=3", PUBLISHED_DETR)
MODEL_TEST(pgl_sum, "summarization/demo-pgl-sum", "summarization", "data.fold=0",
           "data.fold=0 model.hidden=1024 model.parts=4 train.batch=8")
MODEL_TEST(gtad, "proposals/demo-gtad", "thumos14", SMALL_MAPS, PUBLISHED_MAPS " model.paths=32 model.context_bins=4")

RUN_TESTS(CASE(univtg), CASE(sstap), CASE(actionformer), CASE(vasnet), CASE(vrag), CASE(multi_embed), CASE(qd_detr),
          CASE(moment_detr), CASE(pgl_sum), CASE(gtad))
