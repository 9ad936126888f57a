/* Loads queries from one corpus or several. The annotations are read twice, for the videos' roles and then for the
 * wanted queries, and JSON lines a row at a time. So a corpus of millions of rows costs its labels and little else. */
#include "base/files.h"
#include "data/check.h"
#include "data/features/features.h"
#include "train/inference.h"
#include "train/roster.h"
#include "train/tasks/grounding/grounding.h"

#include <string.h>
#include <strings.h>

#define SPLITS_SOURCE "main/config_hl.py"

/* The videos whose features lie in one place, with their queries. Corpora may share it. */
typedef struct {
    kino_annotations *annotations;
    size_t corpus; /* the first that does */
} video_source;

/* The same for the queries' features. */
typedef struct {
    kino_names ids;
    kino_rows *tokens; /* by id */
    struct first_row {
        uint64_t sentence; /* a hash, or 0 without one */
        uint64_t labels;   /* a hash of its file, its video and its windows, or 0 without any */
    } * first_rows;        /* by id */
} text_source;

typedef struct loader {
    const grounding_task *task;
    const kino_request *request;
    kino_dataset *dataset;
    kino_annotations *truth; /* by role */
    kino_arena *scratch;

    /* The pass, and the file in hand. */
    bool (*visit)(struct loader *in, const kino_video *video, const kino_query *query, kino_error *err);
    const char *path;
    size_t corpus;
    kino_role split;

    size_t rows; /* that may still come. A new list has room for them all, so nothing moves or is left behind. */
    video_source *videos; /* ends with {0} */
    kino_names text_places;
    text_source *texts; /* by place */

    kino_annotations sample; /* for kino_settle_grounding, with: */
    const char *text_id;
} loader;

/* Passes over the queries of other folds. */
static bool visit_query(loader *in, const kino_video *video, const kino_query *query, kino_error *err)
{
    const char *fold = in->task->fold;
    if (*fold && !video->group)
        return kino_fail(err, "%s has no domain, which data.fold needs", video->id);
    return (*fold && strcasecmp(video->group, fold) != 0) || in->visit(in, video, query, err);
}

static bool visit_row(const kino_json *row, void *in, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_video video;
    kino_query query;
    return kino_read_query_row(row, &scratch, &video, &query, err) &&
           (visit_query(in, &video, &query, err) || kino_fail_at_row(row, err));
}

static bool visit_lines(loader *in, const char *file, size_t corpus, kino_role split, kino_error *err)
{
    in->path = kino_data_file(&in->task->common, file, in->request->arena);
    in->corpus = corpus;
    in->split = split;
    return !*file || kino_walk_query_rows(in->path, visit_row, in, err);
}

static bool visit_manifest(loader *in, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const grounding_task *task = in->task;
    if (task->train.count || *task->validation || *task->test || *task->splits)
        return kino_fail(err, "data.manifest takes the place of data.train, validation, test and splits; "
                              "empty them, or it with `data.manifest=`");
    kino_annotations all;
    in->path = kino_data_file(&task->common, task->manifest, in->request->arena);
    if (!kino_read_manifest(in->path, KINO_QUERY_MANIFEST, &task->common.manifest, &scratch, &all, err) ||
        !kino_draw_split(in->dataset->roster, &all, err))
        return false;
    for (const kino_query *query = all.queries.items; query < all.queries.items + all.queries.count; query++) {
        in->split = all.videos.items[query->video].split;
        if (in->split != KINO_NO_ROLE && !visit_query(in, &all.videos.items[query->video], query, err))
            return kino_fail_at(err, "%s", in->path);
    }
    return true;
}

/* One file has the videos of every domain, and another their splits. */
static bool visit_domains(loader *in, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const grounding_task *task = in->task;
    if (task->train.count != 1 || *task->test || task->traits->has_windows)
        return kino_fail(
            err, "data.splits divides the highlights of the one file of data.train, and goes with no data.test");
    const char *given = kino_data_file(&task->common, task->splits, &scratch);
    const char *splits = kino_exists(given) ? given : kino_checkout_file(task, SPLITS_SOURCE, &scratch);
    if (!splits)
        return kino_fail(err,
                         "%s: there is no such file, and data.checkout has no " SPLITS_SOURCE "; set data.checkout to "
                         "showlab's repository, or data.splits to that file of it",
                         given);
    kino_scoring job = kino_new_scoring(task->scorer, false, &scratch);
    in->path = kino_data_file(&task->common, task->train.items[0], in->request->arena);
    job.truth = (kino_strings){(const char *[]){in->path, splits}, 2, 2};
    kino_annotations all;
    if (!kino_read_truth(&job, &scratch, &all, err))
        return false;
    const kino_query_index *index = all.detail;
    for (size_t i = 0; i < index->listed.count; i++) {
        const kino_query *query = kino_find_query(&all, index->listed.items[i].id);
        in->split = index->listed.items[i].split;
        in->corpus = in->split == KINO_TEST;
        if (query && !visit_query(in, &all.videos.items[query->video], query, err))
            return kino_fail_at(err, "%s", splits);
    }
    return true;
}

/* Without `training`, files that hold no test rows are left unread. */
static bool visit_all(loader *in, bool training, kino_error *err)
{
    const grounding_task *task = in->task;
    const size_t scored = task->train.count;
    if (*task->manifest)
        return visit_manifest(in, err);
    if (*task->splits)
        return visit_domains(in, err);
    for (size_t i = 0; training && i < task->train.count; i++)
        if (!visit_lines(in, task->train.items[i], i, KINO_LABELLED, err))
            return false;
    return (!training || visit_lines(in, task->validation, scored, KINO_HELD_OUT, err)) &&
           visit_lines(in, task->test, scored, KINO_TEST, err);
}

/* Files of curves alone give a number of clips as a duration. */
static void add_to_sample(loader *in, const kino_video *given, const kino_query *query)
{
    enum { MOST_VIDEOS = 512 };
    kino_annotations *sample = &in->sample;
    if (sample->videos.count == MOST_VIDEOS && kino_names_find(&sample->ids, given->id) < 0)
        return;
    if (!in->text_id) {
        in->text_id = kino_format(in->scratch, "%s%s", in->task->text_prefix, query->id);
        sample->path = in->path;
    }
    kino_video *video = kino_add_video(sample, given->id);
    video->role = in->split;
    video->labels.curve.steps = KINO_MAX(video->labels.curve.steps, query->labels.curve.steps);
    video->fps = given->fps;
    if (query->labels.segments.count)
        video->duration = given->duration;
    for (size_t i = 0; in->split == KINO_LABELLED && i < query->labels.segments.count; i++)
        kino_add_segment(sample, &video->labels, query->labels.segments.items[i], NULL);
}

static bool enter_video(loader *in, const kino_video *video, const kino_query *query, kino_error *err)
{
    in->rows++;
    kino_roster *roster = in->dataset->roster;
    if (in->corpus == 0 && !kino_roster_skips(roster, video->id))
        add_to_sample(in, video, query);
    if (!kino_roster_add(roster, video->id, in->split == KINO_UNLABELLED ? NULL : "", in->split, err))
        return false;
    if (roster->drawn_test) /* elsewhere a group is a domain */
        kino_roster_group(roster, video->id, video->group);
    return true;
}

static bool share_videos(const grounding_task *task, size_t a, size_t b)
{
    return strcmp(GROUNDING_OF_CORPUS(task->video, a), GROUNDING_OF_CORPUS(task->video, b)) == 0 &&
           kino_clip_seconds(task, a) == kino_clip_seconds(task, b);
}

/* Those that the file in hand adds to. Their `path` names each of their files, for messages. */
static kino_annotations *annotations_of(loader *in)
{
    const grounding_task *task = in->task;
    kino_arena *arena = in->request->arena;
    video_source *source = in->videos;
    while (source->annotations && !share_videos(task, source->corpus, in->corpus))
        source++;
    if (!source->annotations) {
        *source = (video_source){KINO_NEW(arena, kino_annotations, 1), in->corpus};
        *source->annotations = (kino_annotations){arena, in->path, .official = in->dataset->roster->official};
        kino_reserve_queries(source->annotations, in->rows, in->rows);
    }
    if (!strstr(source->annotations->path, in->path))
        source->annotations->path = kino_format(arena, "%s, %s", source->annotations->path, in->path);
    return source->annotations;
}

static struct first_row summary_of(const loader *in, const kino_video *video, const kino_query *query)
{
    const kino_segments *windows = &query->labels.segments;
    struct first_row row = {0};
    if (query->text && *query->text)
        row.sentence = kino_hash(0, query->text, strlen(query->text));
    for (const kino_segment *window = windows->items; window < windows->items + windows->count; window++)
        row.labels = kino_hash(row.labels, (double[]){window->start, window->end}, sizeof(double[2]));
    if (row.labels)
        row.labels = kino_hash(row.labels + in->corpus, video->id, strlen(video->id));
    return row;
}

/* Queries may share an id, and so their tokens. Files that each count from 0 would do that by mistake. */
static const kino_rows *tokens_of(loader *in, const kino_video *video, const kino_query *query, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *place = GROUNDING_OF_CORPUS(in->task->text, in->corpus);
    const char *id = kino_format(&scratch, "%s%s", in->task->text_prefix, query->id);
    text_source *source = &in->texts[kino_names_add(in->scratch, &in->text_places, place)];
    if (!source->tokens)
        *source = (text_source){.tokens = KINO_NEW(in->request->arena, kino_rows, in->rows),
                                .first_rows = KINO_NEW(in->scratch, struct first_row, in->rows)};
    const int number = kino_names_add(in->scratch, &source->ids, id);
    const struct first_row row = summary_of(in, video, query);
    struct first_row *first = &source->first_rows[number];
    if (row.sentence && first->sentence && row.sentence != first->sentence) {
        kino_set_error(err, KINO_STATUS_FAILED,
                       "the query %s is \"%.80s\" here, but another sentence in an earlier row or file, and both would "
                       "read its one entry in %s; give each sentence an id of its own, or each file its own data.text",
                       id, query->text, place);
        return NULL;
    }
    if (row.labels && row.labels == first->labels && !in->dataset->roster->official) {
        kino_set_error(err, KINO_STATUS_FAILED, "an earlier row has the same windows for the query %s in %s", id,
                       video->id);
        return NULL;
    }
    first->sentence = first->sentence ? first->sentence : row.sentence;
    first->labels = first->labels ? first->labels : row.labels;
    in->dataset->fingerprint = kino_hash(in->dataset->fingerprint, id, strlen(id));
    return &source->tokens[number];
}

static double mean_mark(const kino_curve *marks, size_t clip)
{
    double sum = 0;
    for (int i = 0; i < marks->annotators; i++)
        sum += marks->values[clip * marks->annotators + i];
    return sum / marks->annotators;
}

/* Beside windows, a clip's grade is its mean mark. In a curve alone, several annotators' marks count against the
 * video's mean (TVSum), and a single one's says whether the clip is a highlight (YouTube). */
static void grade_clips(const kino_labels *labels, kino_arena *arena, kino_query_detail *detail)
{
    const kino_curve *marks = &labels->curve;
    double sum = 0;
    for (int clip = 0; !labels->segments.count && clip < marks->steps; clip++)
        sum += mean_mark(marks, clip);
    const bool is_flag = !labels->segments.count && marks->annotators == 1;
    float *grades = KINO_NEW(arena, float, marks->steps);
    for (int clip = 0; clip < marks->steps; clip++)
        grades[clip] = (float)(is_flag ? marks->values[clip] > 0 : mean_mark(marks, clip) - sum / marks->steps);
    detail->grades = grades;
    detail->neutral_mark = is_flag ? 0 : (float)(sum / marks->steps);
}

/* Only a query that is scored keeps its id and its text. */
static bool add_example(loader *in, const kino_video *given, const kino_query *row, kino_role role, kino_error *err)
{
    kino_annotations *annotations = annotations_of(in);
    const bool scored = role == KINO_HELD_OUT || role == KINO_TEST;
    kino_query *query = kino_add_query(annotations, given->id, scored ? row->id : NULL, scored ? row->text : NULL);
    kino_video *video = &annotations->videos.items[query->video];
    kino_query_detail *detail = query->detail = KINO_NEW(annotations->arena, kino_query_detail, 1);
    *detail = (kino_query_detail){&in->task->corpora[in->corpus], .duration = given->duration};
    query->tokens = tokens_of(in, given, row, err);
    if (!query->tokens)
        return false;
    query->numeric_id = row->numeric_id;
    query->annotated = row->annotated && role != KINO_UNLABELLED;
    video->split = in->split;
    video->role = role;
    KINO_PUSH(annotations->arena, &in->dataset->examples[role], (kino_example){video, .query = query});
    if (role == KINO_UNLABELLED)
        KINO_PUSH(annotations->arena, &in->dataset->hidden_labels, kino_copy_labels(row->labels, annotations->arena));
    if (!query->annotated)
        return true;

    for (size_t i = 0; i < row->labels.segments.count; i++)
        kino_add_segment(annotations, &query->labels, row->labels.segments.items[i], NULL);
    KINO_SCOPED_ARENA(scratch);
    const kino_curve marks =
        kino_marks_of_steps(in->task->traits, &row->labels, kino_clip_seconds(in->task, in->corpus), &scratch);
    if (marks.steps && in->task->row_step > 1 && in->task->traits->mark_seconds == 0)
        return kino_fail(err, "the query %s has a mark for each row, so data.row_step must be 1", row->id);
    detail->clips = marks.steps;
    if (marks.steps)
        grade_clips(&(kino_labels){row->labels.segments, marks}, annotations->arena, detail);
    if (row->labels.segments.count && video->duration == 0) /* files of curves alone give a number of clips as one */
        video->duration = given->duration;
    return true;
}

/* A skipped test video stays in the truth, where the scorer counts it. */
static bool load_query(loader *in, const kino_video *video, const kino_query *query, kino_error *err)
{
    const kino_role role = kino_roster_role(in->dataset->roster, video->id, in->split);
    const kino_role split = in->split == KINO_TEST ? KINO_TEST : role;
    if (in->split == KINO_LABELLED && (role == KINO_LABELLED || role == KINO_UNLABELLED))
        in->dataset->with_every_label++;
    if (split == KINO_NO_ROLE || !in->request->wanted[split])
        return true;
    if (!query->annotated && (split == KINO_LABELLED || split == KINO_HELD_OUT))
        return kino_fail(err, "the query %s has neither a window nor a curve", query->id);
    if (query->annotated && (split == KINO_HELD_OUT || split == KINO_TEST)) {
        in->truth[split].path = in->path;
        if (!kino_keep_query(&in->truth[split], video, query, err))
            return false;
    }
    if (role == KINO_NO_ROLE)
        return true;
    if (!in->rows)
        return kino_fail(err, "the file has grown while it was read");
    if (!add_example(in, video, query, role, err))
        return false;
    in->rows--;
    return true;
}

static kino_feature_config features_at(kino_feature_config format, const char *place, size_t cache, kino_arena *arena)
{
    format.cache_bytes = cache;
    for (size_t i = 0; i < format.named.count; i++)
        KINO_PUSH(arena, &format.streams, kino_fill_pattern(place, "{stream}", format.named.items[i].name, arena));
    return format;
}

/* `*cache` is what the stores have left of it. */
static void count_store(const loader *in, const kino_features *store, size_t *cache)
{
    const uint64_t fingerprint = kino_features_fingerprint(store);
    in->dataset->fingerprint = kino_hash(in->dataset->fingerprint, &fingerprint, sizeof fingerprint);
    *cache -= kino_features_cached_bytes(store);
}

/* With an empty data.clip_seconds, a video with windows must have times of its own, to bear out the usual length. */
static bool has_own_times(const kino_annotations *annotations, const char *key, kino_error *err)
{
    for (size_t q = 0; q < annotations->queries.count; q++) {
        const kino_query *query = &annotations->queries.items[q];
        kino_video video = annotations->videos.items[query->video];
        if (query->labels.segments.count && video.duration == 0 &&
            !kino_time_video(&video, (kino_step_rate){.key = key}, err))
            return false;
    }
    return true;
}

static bool open_features(const loader *in, kino_error *err)
{
    const grounding_task *task = in->task;
    kino_arena *arena = in->request->arena;
    size_t cache = task->shared.video.cache_bytes;
    for (const video_source *source = in->videos; source->annotations; source++) {
        const kino_feature_config format =
            features_at(task->shared.video, GROUNDING_OF_CORPUS(task->video, source->corpus), cache, arena);
        const kino_step_rate rate = {.frames_per_step = kino_clip_seconds(task, source->corpus),
                                     .fps = 1,
                                     .is_exact = true,
                                     .key = "data.clip_seconds"};
        const kino_features *store = kino_attach_features(source->annotations, &format, rate, err);
        if (!store || (!task->clip_seconds.count && !has_own_times(source->annotations, rate.key, err)))
            return false;
        count_store(in, store, &cache);
    }
    for (size_t place = 0; place < in->text_places.list.count; place++) {
        const text_source *source = &in->texts[place];
        const kino_feature_config format = features_at(task->tokens, in->text_places.list.items[place], cache, arena);
        const kino_features *store = kino_features_open(&format, source->ids.list, arena, err);
        if (!store)
            return false;
        for (int i = 0; i < (int)source->ids.list.count; i++)
            source->tokens[i] = kino_rows_of(store, i);
        count_store(in, store, &cache);
    }
    return true;
}

/* A curve alone comes without times, so its clips are held against the steps. Official files may have a few misfits. */
static bool check_curves(const kino_dataset *dataset, kino_error *err)
{
    enum { OFFICIAL_ONE_IN = 20 };
    size_t curves = 0, misfits = 0;
    for (const kino_examples *own = dataset->examples; own < dataset->examples + KINO_ROLE_COUNT; own++)
        for (const kino_example *example = own->items; example < own->items + own->count; example++) {
            const kino_query_detail *detail = example->query->detail;
            if (!detail->clips || example->query->labels.segments.count)
                continue;
            curves++;
            if (kino_falls_short(example->video->features.count, detail->clips) && misfits++ == 0)
                kino_set_error(err, KINO_STATUS_FAILED,
                               "%s has labels for %d clips, but only %d steps of features; they are cut short, or of "
                               "another rate",
                               example->video->id, detail->clips, example->video->features.count);
        }
    return misfits <= (dataset->roster->official ? curves / OFFICIAL_ONE_IN : 0);
}

/* A query with a curve alone sees no more clips than the curve has. */
static void measure_examples(const grounding_task *task, kino_dataset *dataset)
{
    for (const kino_examples *own = dataset->examples; own < dataset->examples + KINO_ROLE_COUNT; own++)
        for (kino_example *example = own->items; example < own->items + own->count; example++) {
            const kino_query_detail *detail = example->query->detail;
            example->steps = example->video->features.count;
            if (detail->clips && !example->query->labels.segments.count)
                example->steps = KINO_MIN(example->steps, detail->clips);
            if (task->max_clips)
                example->steps = KINO_MIN(example->steps, task->max_clips);
            dataset->longest_seen = KINO_MAX(dataset->longest_seen, example->steps);
        }
}

bool kino_load_corpora(const grounding_task *task, const kino_request *request, kino_dataset *dataset, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const bool training = request->wanted[KINO_LABELLED] || request->wanted[KINO_HELD_OUT];
    loader in = {task,
                 request,
                 dataset,
                 KINO_NEW(request->arena, kino_annotations, KINO_ROLE_COUNT),
                 &scratch,
                 enter_video,
                 .videos = KINO_NEW(&scratch, video_source, task->train.count + 2),
                 .texts = KINO_NEW(&scratch, text_source, task->train.count + 1),
                 .sample.arena = &scratch};
    for (kino_role split = KINO_HELD_OUT; split <= KINO_TEST; split++) {
        in.truth[split].arena = request->arena;
        dataset->evaluators[split].truth = &in.truth[split];
    }
    dataset->roster->official = task->traits->official && !*task->manifest;
    if (!training) { /* data.skip may name videos of the files that stay unread */
        dataset->roster->config.held_out = 0;
        dataset->roster->skipped_training = dataset->roster->skip;
    }
    if (!visit_all(&in, training, err) || !kino_roster_draw(dataset->roster, err) ||
        !kino_settle_grounding(task, request, &in.sample, in.text_id, err))
        return false;

    in.visit = load_query;
    dataset->examples[KINO_LABELLED] =
        (kino_examples){KINO_NEW(request->arena, kino_example, in.rows), .capacity = in.rows};
    if (!visit_all(&in, training, err) || !open_features(&in, err))
        return false;
    measure_examples(task, dataset);
    return dataset->roster->has_begun || check_curves(dataset, err);
}
