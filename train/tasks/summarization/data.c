/* Opens the features, the importance to learn and the truth to score against. Training checks those of every fold, so
 * that no fault waits for a later one; an evaluation needs only its own videos. */
#include "base/files.h"
#include "base/progress.h"
#include "models/importance/importance.h"
#include "summarization.h"
#include "train/auto.h"

#include <string.h>

/* Attention holds a few matrices of this many steps squared. */
enum { MOST_STEPS = 10000 };

typedef struct {
    summarization_config *config;
    const kino_model_context *model;
    kino_dataset *dataset;
    kino_annotations all;
    bool training;
    int folds;
    size_t cached; /* the bytes of the one cache that earlier files took */
} loader;

static bool is_needed(const loader *in, const kino_video *video)
{
    return in->training ? video->split != KINO_NO_ROLE : video->role == KINO_TEST || video->role == KINO_HELD_OUT;
}

/* Of the name, the role, what each annotator keeps, and the target. */
static uint64_t hash_video(uint64_t so_far, const kino_video *video)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_segments *kept = &video->labels.segments;
    so_far = kino_hash(kino_hash(so_far, video->id, strlen(video->id)), &video->role, sizeof video->role);
    for (int annotator = 0; kept->count && annotator < video->labels.curve.annotators; annotator++) {
        kino_numbers times = {0};
        for (const kino_segment *part = kept->items; part < kept->items + kept->count; part++)
            if (part->label == annotator) {
                KINO_PUSH(&scratch, &times, part->start);
                KINO_PUSH(&scratch, &times, part->end);
            }
        so_far = kino_hash(so_far, times.items, times.count * sizeof *times.items);
    }
    if (video->role != KINO_LABELLED)
        return so_far;
    float *target = KINO_NEW(&scratch, float, video->features.count);
    kino_importance_target(video->labels.curve, target);
    return kino_hash(so_far, target, video->features.count * sizeof *target);
}

/* `file` has the video's gtscore in `group`. It is NULL for a manifest. */
static bool load_video(loader *in, kino_h5 *file, const char *group, kino_video *video, kino_error *err)
{
    const int steps = video->features.count;
    if (steps > MOST_STEPS)
        return kino_fail(err, "%s: %s has %d steps, over the limit of %d", video->group, group, steps, MOST_STEPS);
    kino_step_rate rate = kino_summary_rate(in->config);
    rate.outranks_duration = true;
    if (!kino_time_video(video, rate, err))
        return kino_fail_at(err, "%s", video->group);
    if (!file && video->annotated)
        video->labels.curve = kino_kept_shares(&video->labels, video->timeline.fps, steps, in->all.arena);
    if (file && !kino_read_gtscore(file, group, video, in->all.arena, err))
        return false;
    const bool may_train = in->training && (video->role == KINO_LABELLED || in->folds > 1);
    if (file && may_train && !video->labels.curve.values)
        return kino_fail(err, "%s: %s: has no gtscore to learn from", kino_h5_path(file), group);
    in->dataset->fingerprint = hash_video(in->dataset->fingerprint, video);
    return true;
}

static bool load_file(loader *in, const char *const *name, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const bool is_other = name != &in->config->dataset;
    const size_t prefix = is_other ? strlen(kino_file_stem(*name, &scratch)) + 1 : 0;
    KINO_LIST(kino_video *) videos = {0};
    kino_strings ids = {0};
    for (kino_video *video = in->all.videos.items; video < in->all.videos.items + in->all.videos.count; video++)
        if (video->group == *name && is_needed(in, video)) {
            KINO_PUSH(&scratch, &videos, video);
            KINO_PUSH(in->all.arena, &ids, video->id + prefix);
        }
    if (!ids.count)
        return true;

    kino_feature_config config = kino_summary_features(in->config, name);
    config.cache_bytes -= KINO_MIN(in->cached, config.cache_bytes);
    if (kino_is_auto(in->model, "data.width"))
        config.width = 0;
    const kino_features *store = kino_features_open(&config, ids, in->all.arena, err);
    if (!store)
        return false;
    kino_settle(in->model, "data.width", kino_features_width(store), "as the features have it");
    in->cached += kino_features_cached_bytes(store);
    const uint64_t of_features = kino_features_fingerprint(store);
    in->dataset->fingerprint = kino_hash(in->dataset->fingerprint, &of_features, sizeof of_features);

    const char *path = kino_data_file(&in->config->common, *name, &scratch);
    kino_h5 *file = NULL;
    if ((is_other || in->all.official) && !(file = kino_h5_open(path, &scratch, err)))
        return false;
    for (size_t i = 0; i < videos.count; i++) {
        videos.items[i]->features = kino_rows_of(store, (int)i);
        if (!load_video(in, file, ids.items[i], videos.items[i], err))
            return false;
    }
    return true;
}

/* A manifest is its own truth. The benchmark adds to the videos, so it gets copies. */
static bool read_truth(const loader *in, kino_annotations *truth, kino_error *err)
{
    const summarization_config *config = in->config;
    kino_arena *arena = in->all.arena;
    if (!in->all.official) {
        *truth = in->all;
        truth->videos.items = kino_copy(arena, truth->videos.items, truth->videos.count, sizeof(kino_video));
        truth->detail =
            kino_copy(arena, &(kino_summary_set){.dataset = config->benchmark}, 1, sizeof(kino_summary_set));
        return true;
    }
    const char *files[] = {in->all.path, kino_data_file(&config->common, config->ratings, arena)};
    const bool has_ratings = config->ratings[0] && kino_exists(files[1]);
    if (config->ratings[0] && !has_ratings)
        kino_note("%s is not there, so tau_gtscore and rho_gtscore take the place of tau and rho", files[1]);
    return kino_read_summary_set(config->benchmark, &(kino_strings){files, .count = 1 + has_ratings}, arena, truth,
                                 err);
}

/* Gives the truth's videos their roles, and says whether all that are scored have ratings. */
static bool match_truth(const loader *in, kino_annotations *truth, bool *rated, kino_error *err)
{
    *rated = true;
    for (const kino_video *video = in->all.videos.items; video < in->all.videos.items + in->all.videos.count; video++) {
        if (video->role != KINO_HELD_OUT && !(video->split == KINO_TEST && is_needed(in, video)))
            continue;
        kino_video *match = kino_find_summary_video(truth, video->id);
        if (!match)
            return kino_fail(err, "%s: %s: has no annotations", truth->path, video->id);
        if (!kino_complete_summary_video(truth, match, &in->config->scoring, err))
            return false;
        const kino_summary_truth *labels = &((const kino_summary_detail *)match->detail)->truth;
        if (labels->timeline.steps != video->features.count)
            return kino_fail(err, "%s: %s: the features have %d steps, but the annotations have %d", truth->path,
                             video->id, video->features.count, labels->timeline.steps);
        match->id = video->id;
        match->role = video->role;
        *rated &= labels->raters > 0;
    }
    return true;
}

static bool open_evaluators(const loader *in, bool published, kino_error *err)
{
    kino_arena *arena = in->all.arena;
    kino_summary_settings *scoring = &in->config->scoring;
    kino_annotations truth;
    bool rated;
    if (!read_truth(in, &truth, err) || !match_truth(in, &truth, &rated, err))
        return false;
    const char *name = in->config->benchmark == KINO_SUMME ? "summe" : "tvsum";
    kino_scoring job = kino_new_scoring(kino_find_benchmark(name, err), published, arena);
    const kino_summary_settings *rules = job.settings;
    scoring->reduction = rules->reduction;
    scoring->correlation = rated ? rules->correlation : KINO_AGAINST_IMPORTANCE;
    scoring->gtscore_stands_in = !rated && in->all.official && in->config->ratings[0];
    job.settings = scoring;
    job.skip = &in->dataset->roster->skipped_test;
    for (kino_role role = KINO_HELD_OUT; role <= KINO_TEST; role++) {
        kino_annotations *split = KINO_NEW(arena, kino_annotations, 1);
        *split = kino_summary_split(&truth, role);
        for (size_t i = 0; role == KINO_TEST && i < job.skip->list.count; i++) /* which the coverage counts */
            kino_add_video(split, job.skip->list.items[i]);
        in->dataset->evaluators[role] = (kino_evaluator){job, .truth = split};
    }
    return true;
}

/* A target runs from the least important step to the most, so a level curve would teach that all is worthless. */
static bool check_target(const kino_video *video, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_curve curve = video->labels.curve;
    return !curve.values || curve.steps == 1 || kino_importance_target(curve, KINO_NEW(&scratch, float, curve.steps)) ||
           kino_fail(err,
                     "%s: %s: all its %d steps are equally important, so it has nothing to teach; leave it out with "
                     "data.skip",
                     video->group, video->id, curve.steps);
}

/* The checks are of the videos of all folds, where the examples are those of one. */
static bool check_videos(const loader *in, kino_error *err)
{
    if (!kino_check_annotations(&in->all, err))
        return false;
    for (const kino_video *video = in->all.videos.items; video < in->all.videos.items + in->all.videos.count; video++) {
        if (!is_needed(in, video))
            continue;
        const bool in_turn = in->training && in->folds > 1 && video->split == KINO_TEST;
        const bool teaches = in->training && (video->role == KINO_LABELLED || in_turn);
        if (teaches && !in->dataset->roster->has_begun && !check_target(video, err))
            return false;
        const kino_role role = video->role == KINO_NO_ROLE ? video->split : video->role;
        kino_roster_watch(in->dataset->roster, (kino_watched_video){video->id, video->features, role, in_turn});
    }
    return true;
}

bool kino_open_summaries(void *self, const kino_request *request, kino_dataset *dataset, kino_error *err)
{
    loader in = {self, request->model, dataset, .training = request->wanted[KINO_LABELLED]};
    const summarization_config *config = self;
    if (!kino_list_summary_videos(config, in.training, dataset->roster, &in.all, &in.folds, err))
        return false;
    for (size_t i = 0; i <= config->others.count; i++)
        if (!load_file(&in, i ? &config->others.items[i - 1] : &config->dataset, err))
            return false;
    request->model->width = config->width;
    const kino_data_sizes sizes = kino_measure_labels(&in.all);
    if (!check_videos(&in, err) || !kino_fit_model(request, &sizes, err))
        return false;

    for (const kino_video *video = in.all.videos.items; video < in.all.videos.items + in.all.videos.count; video++) {
        if (video->role == KINO_NO_ROLE || !is_needed(&in, video))
            continue;
        KINO_PUSH(request->arena, &dataset->examples[video->role],
                  (kino_example){video, .steps = video->features.count});
        const bool has_hidden_labels = video->role == KINO_UNLABELLED && video->split != KINO_UNLABELLED;
        dataset->with_every_label += video->role == KINO_LABELLED || has_hidden_labels;
        dataset->longest_seen = KINO_MAX(dataset->longest_seen, video->features.count);
    }
    return open_evaluators(&in, request->published, err);
}
