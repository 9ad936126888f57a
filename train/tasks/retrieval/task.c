/* Video-to-video retrieval. Models draw their own batches from the training videos and their pairs of copies, and give
 * a retriever, which ranks the database of a split for each of its queries. */
#include "kino/task.h"

#include "base/progress.h"
#include "eval/benchmarks/retrieval/copies.h"
#include "eval/benchmarks/retrieval/retrieval.h"
#include "eval/coverage.h"
#include "eval/retrieve.h"
#include "models/retrieval_data.h"
#include "train/roster.h"
#include "train/scaling.h"
#include "train/tasks/retrieval/neighbours.h"
#include "train/validation.h"

#include <stdlib.h>
#include <string.h>

/* The videos of a split that are there to be ranked, in the order of their ids. */
typedef struct {
    const kino_features *features;
    kino_strings ids;
    kino_score_table table;    /* without scores */
    kino_ints queries, videos; /* the table's, as numbers in `features` */
} ranked_videos;

typedef struct {
    kino_data_config data;
    const char *manifest, *subset;
    kino_strings train, features, test, test_features;
    unsigned benchmark;
    bool skip_missing;

    kino_retrieval_data shared;
    ranked_videos ranked[KINO_ROLE_COUNT];
    kino_strings hidden_groups;
} retrieval_task;

#define OPTION(field, ...) KINO_OPTION(retrieval_task, field, __VA_ARGS__)
static const kino_option options[] = {
    OPTION(manifest, .preset = "", .help = "Your own videos and their groups, in place of data.train and data.test."),
    OPTION(train, .preset = "",
           .help = "The training annotations: any of VCDB's annotation folder, vcdb.pickle and ViSiL's triplets.pk."),
    OPTION(features, .help = "The features: an HDF5 file, a folder with a file for each video, or a glob of them."),
    OPTION(benchmark, .preset = "fivr", .choices = "fivr|cc-web-video|evve",
           .help = "The benchmark that data.test belongs to."),
    OPTION(test, .preset = "", .help = "The test annotations, as `kino score` takes them after --truth."),
    OPTION(subset, .preset = "", .help = "The subset of FIVR to score: 5k or 200k."),
    OPTION(test_features, .preset = "",
           .help = "The features of the test videos, if they are not among data.features."),
    OPTION(skip_missing, .preset = "false", .help = "Leave out the videos that have no features, and count them."),
    {0},
};

static const kino_section sections[] = {
    {"data", kino_data_options, offsetof(retrieval_task, data)}, {"data", options, 0}, {0}};

static kino_feature_config layout_of(const retrieval_task *task, kino_role role, int width)
{
    const bool apart = role == KINO_TEST && task->test_features.count;
    kino_feature_config layout = kino_data_features(&task->data, apart ? task->test_features : task->features, width);
    layout.key = task->shared.key;
    layout.white = task->shared.white;
    if (role != KINO_LABELLED || task->shared.reads_once)
        layout.cache_bytes = 0;
    return layout;
}

static bool skip_missing(const retrieval_task *task, kino_role role, kino_strings videos, kino_roster *roster,
                         kino_error *err)
{
    const kino_feature_config layout = layout_of(task, role, 0);
    kino_strings missing = {0};
    if (task->skip_missing && !kino_features_missing(&layout, videos, roster->arena, &missing, err))
        return false;
    for (size_t i = 0; i < missing.count; i++)
        kino_names_add(roster->arena, &roster->skip, missing.items[i]);
    return true;
}

static bool read_benchmark(const retrieval_task *task, const kino_request *request, kino_evaluator *test,
                           kino_error *err)
{
    static const char *const benchmarks[] = {"fivr", "cc-web-video", "evve"};
    kino_arena *arena = request->arena;
    if (!task->test.count)
        return kino_fail(err, "data.test or data.manifest must name the test annotations");
    kino_annotations *truth = KINO_NEW(arena, kino_annotations, 1);
    const kino_benchmark *benchmark = kino_find_benchmark(benchmarks[task->benchmark], err);
    *test = (kino_evaluator){kino_new_scoring(benchmark, request->published, arena), .truth = truth};
    for (size_t i = 0; i < task->test.count; i++)
        KINO_PUSH(arena, &test->job.truth, kino_data_file(&task->data, task->test.items[i], arena));
    test->job.subset = *task->subset ? task->subset : NULL;
    if (!kino_read_truth(&test->job, arena, truth, err))
        return false;
    return !kino_database_of(truth)->open ||
           kino_fail(err, "data.test: no file lists the database; add youtube_ids.txt");
}

/* Gives the test its truth, and the other videos their pairs. */
static bool read_manifest(const retrieval_task *task, const kino_request *request, kino_dataset *dataset,
                          kino_annotations *copies, kino_error *err)
{
    kino_arena *arena = request->arena;
    const char *path = kino_data_file(&task->data, task->manifest, arena);
    kino_annotations manifest;
    if (!kino_read_manifest(path, KINO_GROUP_MANIFEST, &task->data.manifest, arena, &manifest, err) ||
        !kino_draw_split(dataset->roster, &manifest, err))
        return false;
    kino_annotations *truth = kino_copy(arena, &(kino_annotations){arena, .path = path}, 1, sizeof *truth);
    kino_truth_of_manifest(&manifest, KINO_TEST, truth);
    if (truth->ids.list.count && !truth->queries.count)
        return kino_fail(err, "%s: has no test query: that takes two videos of one group there", path);
    kino_evaluator *test = &dataset->evaluators[KINO_TEST];
    *test = (kino_evaluator){kino_new_scoring(kino_find_benchmark("retrieval", err), request->published, arena),
                             .truth = truth};
    KINO_PUSH(arena, &test->job.truth, path);
    kino_pair_groups(&manifest, copies);
    return true;
}

/* data.skip may name a video as the benchmark spells it, or as its features do. */
static bool enter_test(const retrieval_task *task, kino_evaluator *test, kino_roster *roster, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_strings names = {0};
    for (int v = 0; v < (int)test->truth->ids.list.count; v++) {
        const char *id = kino_database_of(test->truth)->entries.items[v].id;
        if (kino_takes_part(test->truth, v))
            KINO_PUSH(&scratch, &names, kino_roster_skips(roster, id) ? id : test->truth->ids.list.items[v]);
    }
    if (!skip_missing(task, KINO_TEST, names, roster, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!kino_roster_add(roster, names.items[i], "", KINO_TEST, err))
            return false;
    test->job.skip = &roster->skipped_test;
    return kino_roster_has_test(roster, err);
}

static bool read_copies(const retrieval_task *task, kino_annotations *copies, kino_error *err)
{
    kino_arena *arena = copies->arena;
    copies->path = "data.train";
    for (size_t i = 0; i < task->train.count; i++)
        if (!kino_read_copies(kino_data_file(&task->data, task->train.items[i], arena), copies, err))
            return false;
    kino_describe_copies(copies);
    return kino_check_annotations(copies, err);
}

/* Copies stay together: a whole family is held out, or loses its labels. */
static bool assign_roles(const retrieval_task *task, bool published, kino_dataset *dataset, kino_annotations *copies,
                         kino_error *err)
{
    kino_roster *roster = dataset->roster;
    kino_video *const first = copies->videos.items, *const end = first + copies->videos.count;
    if (!skip_missing(task, KINO_LABELLED, copies->ids.list, roster, err))
        return false;
    /* A skipped video is counted first, since it must join no families. */
    for (kino_video *video = first; video < end; video++)
        if (video->split != KINO_NO_ROLE && kino_roster_skips(roster, video->id) &&
            kino_roster_add(roster, video->id, NULL, video->split, err))
            video->split = KINO_NO_ROLE;
    kino_group_copies(copies);

    /* One of VCDB's distractors is in EVVE. It has no label to lose, so it is left out rather than refused. */
    for (kino_video *video = first; video < end; video++)
        if (video->split == KINO_UNLABELLED && kino_names_find(&roster->test, video->id) >= 0) {
            kino_note("the distractor %s is a test video too, and %s", video->id,
                      published ? "trains, as published" : "does not train");
            video->split = published ? KINO_UNLABELLED : KINO_NO_ROLE;
        }
    roster->allow_unlabelled_overlap = published;
    roster->allow_overlap = task->shared.allow_overlap;
    return kino_assign_roles(dataset, copies, err);
}

static bool gather_held_out(const kino_request *request, const kino_annotations *copies, kino_evaluator *held_out,
                            kino_error *err)
{
    kino_annotations *truth = KINO_NEW(request->arena, kino_annotations, 1);
    truth->arena = request->arena;
    kino_truth_of_groups(copies, KINO_HELD_OUT, truth);
    held_out->job = kino_new_scoring(kino_find_benchmark("retrieval", err), request->published, request->arena);
    held_out->job.subset = KINO_HELD_OUT_SUBSET;
    held_out->truth = truth;
    return truth->queries.count ||
           kino_fail(err, "data.held_out: no copies are held out, but eval.split or train.keep asks for those");
}

static uint64_t hash_videos(uint64_t hash, kino_strings ids, const kino_features *features)
{
    for (size_t i = 0; i < ids.count; i++)
        hash = kino_hash(hash, ids.items[i], strlen(ids.items[i]) + 1);
    return kino_hash(hash, &(uint64_t){kino_features_fingerprint(features)}, sizeof hash);
}

static bool open_training(retrieval_task *task, const kino_request *request, kino_annotations *copies,
                          kino_dataset *dataset, kino_error *err)
{
    task->hidden_groups = kino_hidden_groups(copies);
    kino_keep_training_copies(copies);
    if (!copies->videos.count)
        return kino_fail(err, "data.train or data.manifest leaves no video to train on");
    const kino_feature_config layout = layout_of(task, KINO_LABELLED, 0);
    const kino_features *features = kino_features_open(&layout, copies->ids.list, request->arena, err);
    if (!features)
        return false;
    for (int v = 0; v < (int)copies->videos.count; v++) {
        kino_video *video = &copies->videos.items[v];
        video->features = kino_rows_of(features, v);
        kino_roster_watch(dataset->roster, (kino_watched_video){video->id, video->features, .role = video->role});
    }
    request->model->training = copies;
    request->model->width = kino_features_width(features);
    dataset->fingerprint = hash_videos(kino_copies_fingerprint(copies), copies->ids.list, features);
    dataset->remark = kino_format(request->arena, "; %zu pairs of copies", copies->queries.count);
    return true;
}

static bool open_training_side(retrieval_task *task, const kino_request *request, kino_annotations *copies,
                               kino_dataset *dataset, kino_error *err)
{
    if (!*task->manifest && !read_copies(task, copies, err))
        return false;
    if (!assign_roles(task, request->published, dataset, copies, err))
        return false;
    if (request->wanted[KINO_HELD_OUT] && !gather_held_out(request, copies, &dataset->evaluators[KINO_HELD_OUT], err))
        return false;
    return !request->wanted[KINO_LABELLED] || open_training(task, request, copies, dataset, err);
}

static int by_id(const void *a, const void *b, void *entries)
{
    const kino_database_entry *all = entries;
    return strcmp(all[*(const int *)a].id, all[*(const int *)b].id);
}

/* Opens the features of the truth's queries and database, less those that the job skips. */
static bool open_ranked(const kino_evaluator *evaluator, kino_feature_config layout, ranked_videos *out,
                        kino_error *err)
{
    kino_arena *arena = evaluator->job.arena;
    const kino_annotations *truth = evaluator->truth;
    kino_database_entry *entries = kino_database_of(truth)->entries.items;
    kino_ints order = {0};
    for (int v = 0; v < (int)truth->ids.list.count; v++)
        if (kino_takes_part(truth, v) && !kino_is_skipped(&evaluator->job, entries[v].id, truth->ids.list.items[v]))
            KINO_PUSH(arena, &order, v);
    if (!order.count)
        return kino_fail(err, "no video is left to be ranked");
    if (!kino_check_table_size(truth->queries.count, order.count, "a manifest's column `query` picks fewer", err))
        return false;
    qsort_r(order.items, order.count, sizeof(int), by_id, entries);

    kino_strings keys = {0};
    *out = (ranked_videos){0};
    for (int place = 0; place < (int)order.count; place++) {
        const kino_database_entry *entry = &entries[order.items[place]];
        KINO_PUSH(arena, &keys, truth->ids.list.items[order.items[place]]);
        KINO_PUSH(arena, &out->ids, entry->id);
        if (entry->query >= 0) {
            KINO_PUSH(arena, &out->table.queries, entry->id);
            KINO_PUSH(arena, &out->queries, place);
        }
        if (entry->in_database) {
            KINO_PUSH(arena, &out->table.videos, entry->id);
            KINO_PUSH(arena, &out->videos, place);
        }
    }
    out->features = kino_features_open(&layout, keys, arena, err);
    return out->features;
}

static bool open_task(void *self, const kino_request *request, kino_dataset *dataset, kino_error *err)
{
    retrieval_task *task = self;
    kino_evaluator *test = &dataset->evaluators[KINO_TEST];
    task->shared.root = task->data.root;
    dataset->roster->groups_are_copies = true;
    kino_annotations *copies = KINO_NEW(request->arena, kino_annotations, 1);
    *copies = kino_no_copies(request->arena);
    if (!(*task->manifest ? read_manifest(task, request, dataset, copies, err)
                          : read_benchmark(task, request, test, err)))
        return false;
    if (!enter_test(task, test, dataset->roster, err))
        return false;
    const bool needs_copies = request->wanted[KINO_LABELLED] || request->wanted[KINO_HELD_OUT];
    if (needs_copies && !open_training_side(task, request, copies, dataset, err))
        return false;
    for (kino_role split = KINO_TEST; split >= KINO_HELD_OUT; split--) {
        ranked_videos *ranked = &task->ranked[split];
        if (!request->wanted[split])
            continue;
        if (!open_ranked(&dataset->evaluators[split], layout_of(task, split, request->model->width), ranked, err))
            return false;
        dataset->fingerprint = hash_videos(dataset->fingerprint, ranked->ids, ranked->features);
        for (int v = 0; v < (int)ranked->ids.count; v++)
            kino_roster_watch(dataset->roster, (kino_watched_video){ranked->ids.items[v],
                                                                    kino_rows_of(ranked->features, v), .role = split});
    }
    return true;
}

typedef struct {
    const ranked_videos *ranked;
    kino_retriever retriever;
    kino_embedding *kept; /* by video, if query expansion will ask for each again */
    kino_arena *arena;
} embedder;

static bool embed(void *self, bool is_query, int number, kino_arena *arena, kino_embedding *out, kino_error *err)
{
    const embedder *e = self;
    const ranked_videos *ranked = e->ranked;
    const int video = (is_query ? ranked->queries : ranked->videos).items[number];
    kino_embedding *own = e->kept ? &e->kept[video] : &(kino_embedding){0};
    if (!own->parts && !kino_embed_video(&e->retriever, ranked->features, video, ranked->ids.items[video],
                                         e->kept ? e->arena : arena, own, err))
        return false;
    *out = *own;
    return true;
}

static bool evaluate(void *self, kino_setup *run, kino_weights *weights, kino_role split, const char *folder,
                     kino_arena *arena, kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const retrieval_task *task = self;
    embedder e = {&task->ranked[split], .arena = &scratch};
    if (!kino_admit_store(run, e.ranked->features, 0, (int)e.ranked->ids.count, "the ranked videos", err) ||
        !kino_open_retriever(run, weights, &scratch, &e.retriever, err))
        return false;
    if (e.retriever.expansion)
        e.kept = KINO_NEW(&scratch, kino_embedding, e.ranked->ids.count);
    kino_score_table table = e.ranked->table;
    if (!kino_retrieve(&e.retriever, &(kino_embedding_source){&e, .embed = embed}, &table, &scratch, err))
        return false;

    kino_annotations predictions = {0};
    kino_stream_table(&table, &predictions);
    kino_evaluator evaluator = run->dataset.evaluators[split];
    evaluator.job.arena = arena;
    if (!kino_run_evaluator(&evaluator, &predictions, folder, result, err))
        return false;
    if (task->shared.allow_overlap)
        kino_add_note(result, "Test videos and their labels were allowed to train (data.allow_overlap).");
    return true;
}

static bool add_pseudo_labels(void *self, kino_setup *run, kino_weights *teacher, kino_pseudo_summary *summary,
                              kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const retrieval_task *task = self;
    kino_annotations *copies = (kino_annotations *)run->context.training; /* which are the task's own */
    kino_retriever retriever = {0};
    if (kino_copies_detail_of(copies)->listed.count)
        return kino_fail(err, "train.self_training: listed triplets leave no place for new pairs; take triplets.pk out "
                              "of data.train");
    return kino_open_retriever(run, teacher, &scratch, &retriever, err) &&
           kino_pair_mutual_neighbours(&retriever, &run->pseudo, task->hidden_groups, copies, summary, err);
}

static bool open_to_predict(void *self, const kino_request *request __attribute__((unused)), kino_input_format *format,
                            kino_error *err __attribute__((unused)))
{
    const retrieval_task *task = self;
    format->video = (kino_feature_config){.key = task->shared.key, .white = task->shared.white};
    return true;
}

const kino_task kino_retrieval_task = {
    .name = "retrieval",
    .summary = "video-to-video retrieval",
    .size = sizeof(retrieval_task),
    .sections = sections,
    .needs_retriever = true,
    .shared = offsetof(retrieval_task, shared),
    .open = open_task,
    .evaluate = evaluate,
    .add_pseudo_labels = add_pseudo_labels,
    .open_to_predict = open_to_predict,
};
