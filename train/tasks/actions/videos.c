/* Which videos a run has: those of a manifest, or the subsets of two annotation files, and further unlabelled ones. */
#include "base/files.h"
#include "base/text.h"
#include "data/spelling.h"
#include "data/video_names.h"
#include "train/auto.h"
#include "train/tasks/actions/actions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How video_info_new_0.9.csv and its like mark a training video whose labels are withheld. */
static const char withheld_subset[] = "training_unlabel";

/* A video with its split, and the file whose classes its labels are numbers of. */
typedef struct {
    kino_video video;
    const kino_annotations *file;
} listed_video;
typedef KINO_LIST(listed_video) listed_videos;

static bool read_file(const kino_action_config *config, const char *name, int needs, kino_arena *arena,
                      kino_annotations *out, kino_error *err)
{
    const char *path = kino_data_file(&config->common, name, arena);
    return kino_read_action_file(path, !kino_has_extension(path, ".json"), needs, arena, out, err);
}

/* One file, or the manifest, with what the files of data.video_info add to it. */
static bool read_annotations(const kino_action_config *config, const char *name, kino_arena *arena,
                             kino_annotations *out, kino_error *err)
{
    const char *path = kino_data_file(&config->common, name, arena);
    if (*config->manifest ? !kino_read_manifest(path, KINO_ACTION_MANIFEST, &config->common.manifest, arena, out, err)
                          : !read_file(config, name, KINO_NEEDS_LABELS | KINO_NEEDS_SECONDS, arena, out, err))
        return false;
    for (size_t i = 0; i < config->video_info.count; i++) {
        kino_annotations info;
        if (!read_file(config, config->video_info.items[i], 0, arena, &info, err))
            return false;
        kino_add_video_info(out, &info);
    }
    return true;
}

/* THUMOS'14 trains on what it calls validation; ActivityNet tests on it. */
static const char *usual_subset(const kino_action_config *config, const kino_annotations *file, kino_role split)
{
    static const char *const names[][2][4] = {
        [KINO_LAYOUT_ACTIVITYNET] = {{"training", "train"}, {"validation", "val"}},
        [KINO_LAYOUT_THUMOS] = {{"training", "train", "validation"}, {"test", "testing"}},
    };
    const char *const *usual = names[config->layout][split == KINO_TEST];
    for (const char *const *name = usual; *name; name++)
        if (kino_has_subset(file, *name))
            return *name;
    return usual[0];
}

/* A file that names no subsets is taken whole. `key` is the option that gave the subset. */
static bool list_subset(const kino_action_config *config, const kino_annotations *file, kino_role split,
                        const char *subset, const char *key, listed_videos *listed, kino_error *err)
{
    kino_names known = {0};
    kino_add_subsets(file, file->arena, &known);
    const kino_strings subsets = {known.list.items, .count = KINO_MIN(known.list.count, 10)};
    if (!*subset && subsets.count)
        subset = usual_subset(config, file, split);
    if (*subset && !kino_has_subset(file, subset))
        return kino_fail(err, "%s: no video is in the subset \"%s\" (data.%s); the subsets are: %s", file->path, subset,
                         key, subsets.count ? kino_join(subsets, ", ", file->arena) : "none");
    for (size_t v = 0; v < file->videos.count; v++) {
        kino_video video = file->videos.items[v];
        const bool withheld = split == KINO_LABELLED && kino_is_in_subset(&video, withheld_subset);
        if (*subset && !kino_is_in_subset(&video, subset) && !withheld)
            continue;
        if (withheld && video.labels.segments.count && config->common.labelled_fraction < 1)
            return kino_fail(err, "data.labelled_fraction must be 1, since the subset %s already withholds labels",
                             withheld_subset);
        if (split == KINO_UNLABELLED)
            video = (kino_video){.id = video.id};
        video.split = withheld ? KINO_UNLABELLED : split;
        KINO_PUSH(file->arena, listed, (listed_video){video, file});
    }
    return true;
}

/* The lists and `train`, which is the manifest if there is one, belong to the arena. */
static bool list_videos(const kino_action_config *config, kino_roster *roster, kino_arena *arena,
                        kino_annotations *train, listed_videos *listed, kino_error *err)
{
    if (*config->manifest ? *config->train || *config->test : !*config->train || !*config->test)
        return kino_fail(err, "set either data.manifest, or both data.train and data.test");
    if (!read_annotations(config, *config->manifest ? config->manifest : config->train, arena, train, err))
        return false;
    kino_annotations *more = KINO_NEW(arena, kino_annotations, 1);
    *more = (kino_annotations){arena, .path = kino_data_file(&config->common, config->unlabelled_list, arena)};
    if (*config->unlabelled_list &&
        !kino_data_read_list(&config->common, config->unlabelled_list, arena, &more->ids, err))
        return false;
    for (size_t v = 0; v < more->ids.list.count; v++)
        KINO_PUSH(arena, listed, (listed_video){{more->ids.list.items[v], .split = KINO_UNLABELLED}, more});

    if (*config->manifest) {
        if (!kino_draw_split(roster, train, err))
            return false;
        for (kino_video *video = train->videos.items; video < train->videos.items + train->videos.count; video++) {
            if (video->split == KINO_LABELLED && !video->labels.segments.count &&
                config->empty_videos == KINO_EMPTY_IS_UNLABELLED)
                video->split = KINO_UNLABELLED;
            KINO_PUSH(arena, listed, (listed_video){*video, train});
        }
        return true;
    }
    kino_annotations *test = strcmp(config->test, config->train) == 0 ? train : KINO_NEW(arena, kino_annotations, 1);
    if (test != train && !read_annotations(config, config->test, arena, test, err))
        return false;
    return list_subset(config, train, KINO_LABELLED, config->train_subset, "train_subset", listed, err) &&
           list_subset(config, test, KINO_TEST, config->test_subset, "test_subset", listed, err) &&
           (!*config->unlabelled_subset ||
            list_subset(config, train, KINO_UNLABELLED, config->unlabelled_subset, "unlabelled_subset", listed, err));
}

static const char *class_of(const listed_video *listed, size_t segment)
{
    return listed->file->classes.list.items[listed->video.labels.segments.items[segment].label];
}

/* By name, so that their numbers do not depend on the order of the files. */
static bool number_classes(const listed_videos *listed, kino_annotations *all, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names met = {0};
    for (const listed_video *one = listed->items; one < listed->items + listed->count; one++)
        for (size_t i = 0; i < one->video.labels.segments.count; i++)
            if (!kino_is_ambiguous(class_of(one, i)))
                kino_names_add(&scratch, &met, class_of(one, i));
    kino_sort_names(&met.list);
    for (size_t i = 0; i < met.list.count; i++)
        kino_names_add(all->arena, &all->classes, met.list.items[i]);
    return kino_check_spellings(all, err);
}

/* In the order of the file's label_id, which others' checkpoints have. A number without actions keeps its place. */
static bool number_classes_by_id(const kino_annotations *file, int count, kino_annotations *all, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_ints *ids = file->detail;
    const char **names = KINO_NEW(&scratch, const char *, count);
    for (size_t i = 0; i < file->classes.list.count; i++) {
        const char *name = file->classes.list.items[i];
        const int id = ids && i < ids->count ? ids->items[i] : -1;
        if (kino_is_ambiguous(name))
            continue;
        if (id < 0 || id >= count || names[id])
            return kino_fail(err,
                             "%s: the class '%s' needs a label_id of its own below data.classes, which is %d; "
                             "data.classes=0 orders the classes by name",
                             file->path, name, count);
        names[id] = name;
    }
    for (int id = 0; id < count; id++)
        kino_names_add(all->arena, &all->classes, names[id] ? names[id] : kino_format(&scratch, "(label_id %d)", id));
    return true;
}

/* The frame rate at which the latest action ends at its frame, or 0. Frame numbers are whole, so a usual rate that
 * explains it beats the bare quotient. */
static double fps_from_actions(const kino_video *video)
{
    const kino_segments *frames = &kino_action_detail_of(video)->frames;
    double second = 0, frame = 0;
    for (size_t i = 0; i < frames->count; i++)
        if (video->labels.segments.items[i].end > second && frames->items[i].end > 0) {
            second = video->labels.segments.items[i].end;
            frame = frames->items[i].end;
        }
    if (second == 0)
        return 0;
    const double quotient = frame / second, whole = round(quotient), usual[] = {whole, whole * 1000 / 1001};
    for (size_t i = 0; i < KINO_COUNT(usual); i++)
        if (fabs(usual[i] * second - frame) < 1.001)
            return usual[i];
    return quotient;
}

static int by_time(const void *left, const void *right)
{
    const kino_segment *a = left, *b = right;
    if ((a->label < 0) != (b->label < 0))
        return a->label < 0 ? 1 : -1;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->end != b->end ? (a->end < b->end ? -1 : 1) : a->label - b->label;
}

static void add_video(kino_action_task *task, const listed_video *listed)
{
    kino_annotations *all = &task->annotations;
    const kino_video *from = &listed->video;
    const kino_action_detail *told = kino_action_detail_of(from);
    kino_action_detail *detail = kino_copy(all->arena, told, 1, sizeof *detail);
    detail->frames = (kino_segments){0};
    kino_video *video = kino_add_video(all, from->id);
    *video =
        (kino_video){video->id,        .split = from->split,         .role = KINO_NO_ROLE, .duration = from->duration,
                     .fps = from->fps, .annotated = from->annotated, .detail = detail};

    if (from->group)
        video->group = kino_format(all->arena, "%s", from->group);

    /* Seconds are what was annotated. THUMOS'14's tables count the frames of one 25 fps video at 30. */
    const double implied = task->data.layout == KINO_LAYOUT_THUMOS ? fps_from_actions(from) : 0;
    if (video->fps == 0)
        video->fps = implied;
    if (video->fps == 0 && task->data.fps == 0 && task->data.layout == KINO_LAYOUT_THUMOS)
        video->fps = told->counted_fps;
    const bool frames_are_wrong = implied > 0 && fabs(implied - video->fps) > video->fps / 100;

    /* Until they are sorted, a segment's `video` is its place in the file. */
    kino_segments *segments = &video->labels.segments;
    for (size_t i = 0; i < from->labels.segments.count; i++) {
        const kino_segment *seconds = &from->labels.segments.items[i];
        const int label = kino_names_find(&all->classes, class_of(listed, i));
        if (label >= 0 || task->rules.trains_on_ambiguous)
            kino_add_segment(all, &video->labels, (kino_segment){seconds->start, seconds->end, .video = (int)i, label},
                             NULL);
    }
    if (segments->count)
        qsort(segments->items, segments->count, sizeof *segments->items, by_time);
    if (told->frames.count && (!frames_are_wrong || task->rules.trusts_frames))
        for (size_t i = 0; i < segments->count; i++)
            KINO_PUSH(all->arena, &detail->frames, told->frames.items[segments->items[i].video]);
}

/* Of two with one id, a test video comes first. */
static int by_id(const void *left, const void *right)
{
    const kino_video *a = &((const listed_video *)left)->video, *b = &((const listed_video *)right)->video;
    const int order = strcmp(a->id, b->id);
    return order ? order : b->split - a->split;
}

static bool add_videos(kino_action_task *task, listed_videos *listed, const kino_roster *roster, kino_error *err)
{
    if (listed->count)
        qsort(listed->items, listed->count, sizeof *listed->items, by_id);
    for (const listed_video *one = listed->items; one < listed->items + listed->count; one++) {
        const kino_video *video = &one->video, *twin = kino_find_video(&task->annotations, video->id);
        const bool skipped = kino_roster_skips(roster, video->id);
        if (twin && !skipped)
            return kino_fail(err, "%s: %s is %s", one->file->path, video->id,
                             twin->split == KINO_TEST ? "in both the training and the test data"
                                                      : "among the videos already");
        if (video->split == KINO_LABELLED && !video->annotated && !skipped)
            return kino_fail(err, "%s: the training video %s has no annotations", one->file->path, video->id);
        if (!twin)
            add_video(task, one);
    }
    return true;
}

/* Hides the labels of the videos that have a 0 in data.labelled_list. */
static bool follow_labelled_list(kino_action_task *task, kino_roster *roster, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    enum { VIDEO, LABELLED };
    const kino_column columns[] = {
        [VIDEO] = {.names = "video|video-name|video-id"},
        [LABELLED] = {.names = kino_format(&scratch, "labelled_%g", 100 * task->data.common.labelled_fraction)},
        {0},
    };
    kino_table table;
    const char *path = kino_data_file(&task->data.common, task->data.labelled_list, &scratch);
    if (!kino_table_read(path, columns, KINO_HEADER_REQUIRED, &scratch, &table, err))
        return false;
    kino_names rows = {0};
    for (size_t row = 0; row < table.rows; row++)
        if ((size_t)kino_names_add(&scratch, &rows, kino_table_text(&table, row, VIDEO)) != row)
            return kino_table_fail(&table, row, err, "%s is listed twice", kino_table_text(&table, row, VIDEO));
    for (size_t v = 0; v < task->annotations.videos.count; v++) {
        kino_video *video = &task->annotations.videos.items[v];
        if (video->role != KINO_LABELLED)
            continue;
        const int row = kino_find_id(&rows, video->id);
        int labelled;
        if (row < 0)
            return kino_fail(err, "%s: the training video %s is not listed", path, video->id);
        if (!kino_table_int(&table, (size_t)row, LABELLED, &labelled, err))
            return false;
        if (labelled != 0 && labelled != 1)
            return kino_table_fail(&table, (size_t)row, err, "%s must be 0 or 1", columns[LABELLED].names);
        if (!labelled)
            kino_roster_hide_labels(roster, video);
    }
    return true;
}

static bool read_class_scores(kino_action_task *task, const kino_annotations *train, kino_error *err)
{
    const kino_annotations *all = &task->annotations;
    const char *path = kino_data_file(&task->data.common, task->data.class_scores, all->arena);
    if (!kino_exists(path))
        return kino_fail(err, "%s: no such file of class scores; data.class_scores= scores the proposals alone", path);
    for (size_t v = 0; v < all->videos.count; v++)
        if (all->videos.items[v].role == KINO_TEST)
            kino_add_video(&task->class_scores, all->videos.items[v].id);
    return kino_read_class_scores(path, train, task->data.top_classes, &task->class_scores, err);
}

static bool read_videos(kino_action_task *task, const kino_request *request, kino_dataset *dataset, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_action_config *config = &task->data;
    kino_annotations train, *all = &task->annotations;
    listed_videos listed = {0};
    if (!list_videos(config, dataset->roster, &scratch, &train, &listed, err))
        return false;
    *all =
        (kino_annotations){request->arena, kino_format(request->arena, "%s", train.path), .official = train.official};
    task->class_scores = (kino_annotations){.arena = request->arena};
    if ((config->classes && !number_classes_by_id(&train, config->classes, all, err)) ||
        !number_classes(&listed, all, err) || !add_videos(task, &listed, dataset->roster, err))
        return false;

    if (task->model->classifies && !kino_check_classes_named(all, err))
        return false;

    const bool follows_list = config->common.labelled_fraction < 1 && *config->labelled_list;
    if (follows_list)
        dataset->roster->config.labelled_fraction = 1;
    if (!kino_assign_roles(dataset, all, err) || (follows_list && !follow_labelled_list(task, dataset->roster, err)))
        return false;
    const bool takes_classes = *config->class_scores && request->wanted[KINO_TEST] && !request->model->classifies;
    return !takes_classes || read_class_scores(task, &train, err);
}

/* ActivityNet's features are resized, so that only their video's duration times them. */
kino_step_rate kino_action_rate(const kino_action_config *config)
{
    if (config->layout == KINO_LAYOUT_ACTIVITYNET && !*config->manifest)
        return (kino_step_rate){.is_resampled = true, .key = "its duration in data.video_info"};
    return (kino_step_rate){config->frame_offset,
                            config->frames_per_step,
                            config->fps,
                            .is_fallback = *config->manifest && !config->fixed_fps,
                            .is_resampled = config->fixed_fps,
                            .key = "data.frames_per_step, data.row_step and data.fps"};
}

/* A run resumes only on data with the fingerprint that it stored, so what enters it must not change. */
static uint64_t add_to_fingerprint(uint64_t hash, const kino_action_task *task, const kino_video *video)
{
    const kino_action_detail *detail = kino_action_detail_of(video);
    const bool own = *task->data.manifest, counts_frames = own || task->data.layout == KINO_LAYOUT_THUMOS;
    const bool is_timed = own ? !video->timeline.is_nominal : video->annotated || video->split != KINO_UNLABELLED;
    const double facts[] = {video->role, own && is_timed ? video->timeline.duration : video->duration,
                            counts_frames && is_timed ? video->timeline.fps : video->fps, detail->frame_count,
                            detail->feature_frames};
    hash = kino_hash(kino_hash(hash, video->id, strlen(video->id)), facts, sizeof facts);
    const kino_segments *actions = &video->labels.segments;
    for (size_t i = 0; i < actions->count && actions->items[i].label >= 0; i++) {
        kino_segment frames = detail->frames.count ? detail->frames.items[i] : (kino_segment){NAN, .end = NAN};
        if (counts_frames)
            frames = kino_segment_in_frames(video, i);
        const double times[] = {actions->items[i].start, actions->items[i].end, frames.start, frames.end};
        const char *class_name = task->annotations.classes.list.items[actions->items[i].label];
        hash = kino_hash(kino_hash(hash, class_name, strlen(class_name)), times, sizeof times);
    }
    return hash;
}

static bool has_action(const kino_examples *examples)
{
    for (size_t i = 0; i < examples->count; i++)
        if (examples->items[i].video->labels.segments.count)
            return true;
    return false;
}

/* Also settles the options that follow from them. */
static const kino_features *open_features(kino_action_task *task, const kino_request *request, kino_error *err)
{
    if (!kino_settle_action_steps(task, err))
        return NULL;
    kino_feature_config config = kino_data_features(&task->data.common, task->data.features, task->data.width);
    config.row_step = task->data.row_step;
    config.average_rows = task->data.average_rows;
    const kino_features *features =
        kino_attach_features(&task->annotations, &config, kino_action_rate(&task->data), err);
    if (!features)
        return NULL;
    kino_settle(task->model, "data.width", kino_features_width(features), "as the features have it");
    const kino_data_sizes sizes = kino_measure_labels(&task->annotations);
    return kino_fit_model(request, &sizes, err) ? features : NULL;
}

static void name_remedies(const kino_action_task *task, kino_dataset *dataset)
{
    const bool rescales = kino_rescales_videos(task);
    dataset->remedies.if_too_long = rescales ? "let the model's segments be as long as its window"
                                             : "raise data.row_step, or the model's window and longest segment";
    dataset->remedies.if_too_short =
        rescales
            ? "data.layout=thumos cuts videos into windows, and does not rescale them"
            : "times must be seconds and durations true; or else lower data.row_step, or extract more rows a second";
}

/* The video's examples are the latest unlabelled ones. */
static void hide_labels(kino_video *video, kino_arena *arena, kino_dataset *dataset)
{
    while (dataset->hidden_labels.count < dataset->examples[KINO_UNLABELLED].count)
        KINO_PUSH(arena, &dataset->hidden_labels, video->labels);
    video->labels = (kino_labels){0};
    if (video->detail)
        ((kino_action_detail *)video->detail)->frames = (kino_segments){0};
}

bool kino_open_action_videos(kino_action_task *task, const kino_request *request, kino_dataset *dataset,
                             kino_error *err)
{
    if (!read_videos(task, request, dataset, err))
        return false;
    kino_annotations *all = &task->annotations;
    dataset->classes = &all->classes;
    request->model->classes = (int)all->classes.list.count;
    if (!request->wanted[KINO_LABELLED] && !request->wanted[KINO_HELD_OUT] && !request->wanted[KINO_TEST])
        return true;
    kino_video *const first = all->videos.items, *const end = first + all->videos.count;
    for (kino_video *video = first; !request->wanted[KINO_LABELLED] && video < end; video++)
        if (video->role == KINO_LABELLED || video->role == KINO_UNLABELLED) /* whose features are then not needed */
            video->role = KINO_NO_ROLE;
    const kino_features *features = open_features(task, request, err);
    if (!features)
        return false;

    bool were_resized = true; /* to the model's window, so that they do not tell how long the videos are */
    dataset->fingerprint = kino_features_fingerprint(features);
    for (kino_video *video = first; video < end; video++) {
        if (video->role == KINO_NO_ROLE)
            continue;
        const size_t labelled = dataset->examples[KINO_LABELLED].count;
        kino_add_action_examples(task, video, request->arena, dataset);
        if (video->role == KINO_LABELLED && dataset->examples[KINO_LABELLED].count == labelled)
            KINO_PUSH(request->arena, &dataset->unused, (kino_example){video, .steps = video->timeline.steps});
        if (video->role == KINO_UNLABELLED)
            hide_labels(video, request->arena, dataset);
        dataset->fingerprint = add_to_fingerprint(dataset->fingerprint, task, video);
        dataset->longest_seen = KINO_MAX(dataset->longest_seen, video->timeline.steps);
        were_resized &= video->timeline.steps == request->model->window;
    }
    if (were_resized)
        dataset->longest_seen = 0;
    name_remedies(task, dataset);
    return !request->wanted[KINO_LABELLED] || has_action(&dataset->examples[KINO_LABELLED]) ||
           has_action(&dataset->unused) || kino_fail(err, "%s: no labelled video has an action", all->path);
}
