#include "summarization.h"

#include "base/files.h"
#include "base/progress.h"
#include "eval/coverage.h"

/* The shots come from the features, and each row of the manifest is one annotator's summary. */
static bool add_own_truth(summarization_task *task, const kino_summaries_video *video, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_arena *arena = task->truth.arena;
    kino_summary_video own = {video->id, .path = task->set.path};
    float *features = KINO_NEW(&scratch, float, (size_t)video->steps * task->data.width);
    if (!kino_summaries_read(video, features, err) ||
        !kino_summarization_cut(task, features, video->steps, &own, arena, err))
        return false;
    const int frames = own.truth.annotated_frames = own.truth.timeline.frames;
    kino_summary *summaries = KINO_NEW(arena, kino_summary, own.truth.annotators = (int)video->kept.count);
    for (size_t u = 0; u < video->kept.count; u++) {
        double *marks = KINO_NEW(&scratch, double, frames);
        kino_mark_kept(video->kept.items[u], video->rate * KINO_FRAMES_PER_STEP, frames, marks);
        summaries[u] = kino_summary_of_marks(marks, frames, arena);
    }
    own.truth.summaries = summaries;
    KINO_PUSH(arena, &task->truth.videos, own);
    return true;
}

static bool prepare_video(summarization_task *task, const kino_summaries_video *video, int *place, kino_error *err)
{
    const bool own = task->set.from_manifest;
    *place = own ? (int)task->truth.videos.count : kino_find_summary_video(&task->truth, video->id);
    if (own && !add_own_truth(task, video, err))
        return false;
    if (*place < 0)
        return kino_fail(err, "%s: %s: has no annotations", task->set.path, video->id);
    kino_summary_video *truth = &task->truth.videos.items[*place];
    const kino_kts_choice shots = own ? (kino_kts_choice){0} : kino_kts_choice_of(&task->scoring);
    return kino_complete_summary_video(&task->truth, truth, &shots, err) &&
           (truth->truth.timeline.steps == video->steps ||
            kino_fail(err, "%s: %s: the features have %d steps, but the annotations have %d", task->set.path, video->id,
                      video->steps, truth->truth.timeline.steps));
}

static bool read_truth(summarization_task *task, kino_error *err)
{
    kino_arena *arena = task->request.data_arena;
    kino_strings files = {0};
    KINO_PUSH(arena, &files, task->set.path);
    const char *ratings = kino_data_file(&task->data.common, task->data.ratings, arena);
    if (task->data.ratings[0] && kino_exists(ratings))
        KINO_PUSH(arena, &files, ratings);
    else if (task->data.ratings[0])
        kino_warn("%s is not there, so tau and rho compare the scores with gtscore", ratings);
    if (kino_names_other_dataset(task->data.benchmark, task->data.splits))
        kino_warn("data.splits: by its name, %s belongs to another dataset", task->data.splits);
    task->truth = (kino_summary_set){.dataset = task->data.benchmark, .arena = arena};
    return task->set.from_manifest || kino_read_summary_set(task->data.benchmark, &files, arena, &task->truth, err);
}

bool kino_summarization_open_judge(summarization_task *task, kino_error *err)
{
    const kino_summaries *set = &task->set;
    const kino_benchmark *benchmark = kino_find_benchmark(task->data.benchmark == KINO_SUMME ? "summe" : "tvsum", err);
    task->job = kino_new_scoring(benchmark, task->request.published, task->request.arena);
    task->truth_of = KINO_NEW(task->request.arena, int, set->videos.count);
    if (!read_truth(task, err))
        return false;
    bool rated = true;
    for (size_t v = 0; v < set->videos.count; v++) {
        const kino_summaries_video *video = &set->videos.items[v];
        if (video->role != KINO_HELD_OUT && !(video->tested_in_some_fold && video->steps))
            continue;
        if (!prepare_video(task, video, &task->truth_of[v], err))
            return false;
        rated &= task->truth.videos.items[task->truth_of[v]].truth.raters > 0;
    }
    const kino_summary_settings *rules = task->job.settings;
    task->scoring.reduction = rules->reduction;
    task->scoring.correlation = rated ? rules->correlation : KINO_AGAINST_IMPORTANCE;
    task->job.settings = &task->scoring;
    return true;
}

static summarization_videos videos_of(const summarization_task *task, kino_split split)
{
    return task->videos[kino_role_of(split)];
}

static kino_summary_video *truth_of(const summarization_task *task, const kino_summaries_video *video)
{
    return &task->truth.videos.items[task->truth_of[video - task->set.videos.items]];
}

bool kino_summarization_validate(void *self, kino_weights *weights, kino_split split, kino_criterion *criterion,
                                 kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const summarization_task *task = self;
    const summarization_videos videos = videos_of(task, split);
    const kino_summary_protocol protocol = {task->scoring.knapsack, task->scoring.budget, task->scoring.reduction};
    const float **scores = kino_summarization_scores(task, weights, videos, &scratch, err);
    *criterion = (kino_criterion){.name = "F", .higher_is_better = true};
    for (size_t i = 0; scores && i < videos.count; i++)
        criterion->value += 100 * kino_scores_f_score(&truth_of(task, videos.items[i])->truth, scores[i], &protocol).f /
                            (double)videos.count;
    return scores != NULL;
}

static bool write_scores(summarization_videos videos, const float **scores, const char *folder, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    cJSON *all = kino_json_new(&scratch);
    for (size_t i = 0; i < videos.count; i++)
        cJSON_AddItemToObject(all, videos.items[i]->id, cJSON_CreateFloatArray(scores[i], videos.items[i]->steps));
    return kino_write_text(kino_join_path(&scratch, folder, "predictions.json"), kino_json_text(all, false, &scratch),
                           err);
}

/* A manifest's truth in the eccv16 layout, so that `kino score` can score anyone's predictions on the same shots. */
static bool write_truth(const summarization_task *task, summarization_videos videos, const char *folder,
                        kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_summary_video *truths = KINO_NEW(&scratch, kino_summary_video, videos.count);
    for (size_t i = 0; i < videos.count; i++)
        truths[i] = *truth_of(task, videos.items[i]);
    return kino_write_summary_h5(kino_join_path(&scratch, folder, "predictions.truth.h5"), truths, NULL, videos.count,
                                 err);
}

bool kino_summarization_evaluate(void *self, kino_weights *weights, kino_split split, const char *folder,
                                 kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const summarization_task *task = self;
    const summarization_videos videos = videos_of(task, split);
    const float **scores = kino_summarization_scores(task, weights, videos, &scratch, err);
    if (!scores || (folder && !write_scores(videos, scores, folder, err)) ||
        (folder && task->set.from_manifest && !write_truth(task, videos, folder, err)))
        return false;

    const float **by_truth = KINO_NEW(&scratch, const float *, task->truth.videos.count);
    for (size_t i = 0; i < videos.count; i++)
        by_truth[truth_of(task, videos.items[i]) - task->truth.videos.items] = scores[i];
    if (!kino_score_summaries(&task->job, &task->truth, by_truth, result, err))
        return false;
    if (task->set.from_manifest)
        result->benchmark = "own videos";
    const kino_roster *roster = &task->set.roster;
    for (size_t i = 0; split == KINO_SPLIT_TEST && i < roster->skipped_test.list.count; i++)
        kino_count_presence(result, roster->skipped_test.list.items[i], KINO_SKIPPED);
    return true;
}
