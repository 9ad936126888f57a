/* Finds a dataset's rows of features, measures those that train, and holds all others to them. */
#include "train/scaling.h"

#include "base/quantile.h"
#include "data/features/features.h"

/* A scale alone needs fewer videos than the statistics of each channel do. */
enum { VIDEOS_FOR_A_SCALE = 32, VIDEOS_FOR_STATISTICS = 1024 };
/* Channels whose deviations differ by more than this factor are taken to be in different units. */
static const double OTHER_UNITS = 30;

/* Appends each video once. Examples are the tasks' own, and the trainer alone changes their rows. */
static void add_videos(const kino_examples *examples, kino_arena *arena, kino_rows_list *videos)
{
    static const float met = 0;
    const size_t first = videos->count;
    for (size_t e = 0; e < examples->count; e++) {
        kino_rows *rows = (kino_rows *)&examples->items[e].video->features;
        if (!rows->count || rows->standard == &met)
            continue;
        KINO_PUSH(arena, videos, rows);
        rows->standard = &met;
    }
    for (size_t v = first; v < videos->count; v++)
        videos->items[v]->standard = NULL;
}

static kino_rows_list training_videos(const kino_setup *setup, kino_arena *arena)
{
    kino_rows_list videos = {0};
    const kino_annotations *own = setup->model->own_batches ? setup->context.training : NULL;
    for (size_t v = 0; own && v < own->videos.count; v++)
        if (own->videos.items[v].features.count)
            KINO_PUSH(arena, &videos, &own->videos.items[v].features);
    if (!own)
        add_videos(&setup->dataset.examples[KINO_LABELLED], arena, &videos);
    return videos;
}

static void settle_standardizing(const kino_setup *setup, const kino_feature_statistics *found)
{
    const double spread = found->largest_deviation / found->median_deviation;
    kino_settle_text(&setup->context, "data.standardize", spread > OTHER_UNITS ? "channels" : "global",
                     "the median channel deviates by %.3g, and none by over %.3g", found->median_deviation,
                     found->largest_deviation);
}

/* The range is that of all the run's videos, so that `kino predict` takes each of them as the run did. Without a
 * longest video the features were resized, and their rate means nothing. */
static struct kino_step_seconds measure_steps(const kino_dataset *dataset)
{
    KINO_SCOPED_ARENA(scratch);
    kino_numbers seconds = {0};
    for (const kino_examples *own = dataset->examples; own < dataset->examples + KINO_ROLE_COUNT; own++)
        for (size_t e = 0; dataset->longest_seen && e < own->count; e++) {
            const kino_timeline *line = &own->items[e].video->timeline;
            if (line->fps > 0 && !line->is_nominal && (!e || own->items[e].video != own->items[e - 1].video))
                KINO_PUSH(&scratch, &seconds, line->frames_per_step / line->fps);
        }
    return (struct kino_step_seconds){kino_quantile(seconds, 0), kino_quantile(seconds, 0.5),
                                      kino_quantile(seconds, 1)};
}

/* Only the labelled videos count, so a semi-supervised run and its control see the same inputs. Pixels have a known
 * range, within which a dark video is no fault. */
static bool measure(kino_setup *setup, kino_rows_list videos, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_scaling_config *cfg = &setup->scaling;
    if (setup->loop.init.count)
        kino_settle_text(&setup->context, "data.standardize", "none", "the weights of train.init record nothing else");
    const bool standardizes = cfg->standardize || kino_is_auto(&setup->context, "data.standardize");
    setup->scale = (kino_feature_scale){0};
    if (!videos.count || kino_holds_pixels(videos.items[0]->store))
        return !standardizes || kino_fail(err, "data.standardize: this model does not train on features");
    kino_feature_statistics found;
    if (!kino_measure_features(videos, standardizes ? VIDEOS_FOR_STATISTICS : VIDEOS_FOR_A_SCALE,
                               standardizes ? cfg->video_mean : 0, &scratch, &found, err))
        return setup->data ? kino_fail_at(err, "%s", setup->data->root) : false;
    settle_standardizing(setup, &found);
    setup->scale = kino_scale_from(&found, cfg->standardize, setup->arena);
    setup->scale.step = measure_steps(&setup->dataset);
    return true;
}

static bool admit(const kino_setup *setup, kino_rows_list videos, const char *name, kino_error *err)
{
    return setup->recipes.any || setup->has_begun || kino_check_scale(&setup->scale, videos, err) ||
           kino_fail_at(err, "%s", name);
}

bool kino_admit_store(const kino_setup *setup, const kino_features *store, int first, int count, const char *name,
                      kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_rows_list videos = {0};
    for (int v = first; setup->scale.most > 0 && v < first + count; v += KINO_MAX(count / VIDEOS_FOR_A_SCALE, 1)) {
        kino_rows rows;
        if (!kino_measured_rows(store, v, &rows, err))
            return false;
        KINO_PUSH(&scratch, &videos, kino_copy(&scratch, &rows, 1, sizeof rows));
    }
    return admit(setup, videos, name, err);
}

bool kino_scale_dataset(kino_setup *setup, bool training, kino_arena *arena, kino_error *err)
{
    static const char *const names[] = {[KINO_UNLABELLED] = "the unlabelled videos",
                                        [KINO_HELD_OUT] = "the held-out videos",
                                        [KINO_TEST] = "the test videos"};
    KINO_SCOPED_ARENA(scratch);
    if (!setup->data)
        return true;
    kino_rows_list videos = training ? training_videos(setup, &scratch) : (kino_rows_list){0};
    if (training && !measure(setup, videos, err))
        return false;
    for (kino_role role = KINO_UNLABELLED; role <= KINO_TEST; role++) {
        const size_t first = videos.count;
        add_videos(&setup->dataset.examples[role], &scratch, &videos);
        if (videos.count > first &&
            !admit(setup, (kino_rows_list){videos.items + first, .count = videos.count - first}, names[role], err))
            return false;
    }
    for (size_t i = 0; i < setup->dataset.companions.count; i++)
        add_videos(&setup->dataset.companions.items[i], &scratch, &videos);
    for (size_t v = 0; v < videos.count; v++)
        if (!kino_apply_scale(&setup->scale, videos.items[v], arena, err))
            return false;
    return true;
}

bool kino_scale_windows(const kino_setup *setup, const kino_examples *windows, kino_arena *arena, kino_error *err)
{
    if (!windows->count)
        return true;
    kino_video *video = kino_copy(arena, windows->items->video, 1, sizeof *video);
    for (size_t i = 0; i < windows->count; i++)
        windows->items[i].video = video;
    return kino_apply_scale(&setup->scale, &video->features, arena, err);
}

bool kino_open_retriever(kino_setup *setup, kino_weights *weights, kino_arena *arena, kino_retriever *out,
                         kino_error *err)
{
    const bool opened = setup->model->retriever(&setup->context, weights, arena, out, err);
    out->scale = &setup->scale;
    return opened;
}
