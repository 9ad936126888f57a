#include "judge.h"

#include "base/files.h"
#include "base/progress.h"

#include <string.h>

#define OPTION(field, ...) KINO_OPTION(kino_retrieval_config, field, __VA_ARGS__)
const kino_option kino_retrieval_options[] = {
    OPTION(manifest, .preset = "", .help = "your own videos and their groups, in place of `train` and `test`"),
    OPTION(train, .preset = "", .help = "any of VCDB's annotation folder, vcdb.pickle and ViSiL's triplets.pk"),
    OPTION(features, .help = "an HDF5 file, a folder with a file for each video, or a glob of them"),
    OPTION(benchmark, .preset = "fivr", .choices = "fivr|cc-web-video|evve", .help = "the one that `test` is of"),
    OPTION(test, .preset = "", .help = "its annotations, as `kino score` takes them after --truth"),
    OPTION(subset, .preset = "", .help = "FIVR's 5k or 200k"),
    OPTION(test_features, .preset = "", .help = "the features of the test videos, if they are not among `features`"),
    OPTION(skip_missing, .preset = "false", .help = "leave out the videos that have no features, and count them"),
    {0},
};

/* The stages of opening share this. */
typedef struct {
    const kino_data_config *data;
    const kino_retrieval_config *config;
    const kino_request *request;
    kino_arena *arena;
    kino_feature_config training_layout, test_layout;
    kino_roster roster; /* of videos: it skips them, and keeps training and test apart */
    kino_copies copies; /* of the training and the held-out videos */
} opening;

static kino_feature_config layout_for(const kino_data_config *data, kino_strings streams, kino_feature_config layout)
{
    kino_feature_config found = kino_data_features(data, streams, layout.width);
    found.key = layout.key;
    found.white = layout.white;
    return found;
}

static bool skip_missing(opening *o, const kino_feature_config *layout, kino_strings videos, kino_error *err)
{
    kino_strings missing = {0};
    if (o->config->skip_missing && !kino_features_missing(layout, videos, o->arena, &missing, err))
        return false;
    for (size_t i = 0; i < missing.count; i++)
        kino_names_add(o->arena, &o->roster.skip, missing.items[i]);
    return true;
}

static kino_retrieval_judge *new_judge(const opening *o, const char *benchmark, kino_error *err)
{
    kino_retrieval_judge *judge = KINO_NEW(o->arena, kino_retrieval_judge, 1);
    judge->job = kino_new_scoring(kino_find_benchmark(benchmark, err), o->request->published, o->arena);
    return judge;
}

static kino_retrieval_judge *read_test(const opening *o, kino_error *err)
{
    static const char *const benchmarks[] = {"fivr", "cc-web-video", "evve"};
    const kino_retrieval_config *config = o->config;
    kino_retrieval_judge *judge = new_judge(o, *config->manifest ? "retrieval" : benchmarks[config->benchmark], err);
    const kino_strings files =
        *config->manifest ? (kino_strings){(const char **)&config->manifest, 1, 1} : config->test;
    for (size_t i = 0; i < files.count; i++)
        KINO_PUSH(o->arena, &judge->job.truth, kino_data_file(o->data, files.items[i], o->arena));
    judge->job.subset = *config->subset && !*config->manifest ? config->subset : NULL;
    if (!files.count)
        kino_set_error(err, KINO_STATUS_FAILED, "data.test or data.manifest must name the test annotations");
    else if (!kino_read_retrieval_truth(&judge->job, &judge->truth, err))
        return NULL;
    else if (judge->truth.open)
        kino_set_error(err, KINO_STATUS_FAILED, "data.test: no file lists the database; add youtube_ids.txt");
    else
        return judge;
    return NULL;
}

static bool enter_test(opening *o, kino_retrieval_judge *judge, kino_error *err)
{
    const kino_retrieval_truth *truth = &judge->truth;
    kino_strings names = {0};
    for (size_t v = 0; v < truth->videos.count; v++)
        if (takes_part(&truth->videos.items[v])) {
            const char *id = truth->videos.items[v].id;
            KINO_PUSH(o->arena, &names, kino_roster_skips(&o->roster, id) ? id : truth->keys.list.items[v]);
        }
    if (!skip_missing(o, &o->test_layout, names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!kino_roster_add(&o->roster, names.items[i], "", KINO_TEST, err))
            return false;
    judge->job.skip = kino_copy(o->arena, &o->roster.skipped_test, 1, sizeof(kino_names));
    return true;
}

static bool read_training(opening *o, kino_error *err)
{
    const kino_retrieval_config *config = o->config;
    if (*config->manifest) {
        kino_grouped_videos videos;
        if (!kino_read_groups(kino_data_file(o->data, config->manifest, o->arena), o->arena, &videos, err))
            return false;
        kino_add_groups(&videos, o->arena, &o->copies);
    }
    for (size_t i = 0; !*config->manifest && i < config->train.count; i++)
        if (!kino_read_copies(kino_data_file(o->data, config->train.items[i], o->arena), o->arena, &o->copies, err))
            return false;
    return o->copies.videos.list.count || kino_fail(err, "data.train or data.manifest must name videos to train on");
}

static bool *paired_videos(const kino_copies *copies, kino_arena *arena)
{
    bool *paired = KINO_NEW(arena, bool, copies->videos.list.count);
    for (size_t i = 0; i < copies->pairs.count; i++)
        paired[copies->pairs.items[i].videos[0]] = paired[copies->pairs.items[i].videos[1]] = true;
    return paired;
}

/* One of VCDB's distractors is in EVVE. Such a video has no label to lose, so it is left out rather than refused. */
static bool enter_training(opening *o, kino_error *err)
{
    const kino_strings names = o->copies.videos.list;
    const bool *paired = paired_videos(&o->copies, o->arena);
    bool *kept = KINO_NEW(o->arena, bool, names.count);
    if (!skip_missing(o, &o->training_layout, names, err))
        return false;
    for (size_t v = 0; v < names.count; v++) {
        const bool shared = !paired[v] && kino_names_find(&o->roster.test, names.items[v]) >= 0;
        kept[v] = (!shared || o->request->published) && !kino_roster_skips(&o->roster, names.items[v]);
        if (shared)
            kino_warn("the distractor %s is a test video too, and %s", names.items[v],
                      kept[v] ? "trains, as published" : "does not train");
        else if (!kino_roster_add(&o->roster, names.items[v], "", KINO_LABELLED, err))
            return kino_fail_at(err, "data.train");
    }
    const kino_names held_out = o->copies.held_out;
    o->copies = kino_some_copies(&o->copies, kept, kept, o->arena);
    o->copies.held_out = held_out;
    return kino_roster_draw(&o->roster, err);
}

/* Copies stay together: a whole family is held out, or loses its labels. It draws under its least name. */
static bool draw_families(const opening *o, kino_grouped_videos *videos, kino_error *err)
{
    const kino_strings names = o->copies.videos.list;
    const int *family = kino_families(&o->copies, o->arena);
    const bool *paired = paired_videos(&o->copies, o->arena);
    const char **least = kino_copy(o->arena, (const void *)names.items, names.count, sizeof *least);
    for (size_t v = 0; v < names.count; v++)
        if (strcmp(names.items[v], least[family[v]]) < 0)
            least[family[v]] = names.items[v];
    kino_roster families = {.config = *o->data, .arena = o->arena};
    for (size_t v = 0; v < names.count; v++)
        if (!kino_roster_add(&families, least[family[v]], paired[v] ? "copies" : "distractor",
                             kino_names_find(&o->copies.held_out, names.items[v]) < 0 ? KINO_LABELLED : KINO_HELD_OUT,
                             err))
            return false;
    if (!kino_roster_draw(&families, err))
        return false;
    for (size_t v = 0; v < names.count; v++)
        KINO_PUSH(o->arena, videos,
                  (kino_grouped_video){names.items[v], paired[v] ? least[family[v]] : "",
                                       kino_roster_role(&families, least[family[v]], KINO_LABELLED), paired[v]});
    return true;
}

static bool open_held_out(const opening *o, const kino_grouped_videos *videos, kino_retrieval_set *set, kino_error *err)
{
    kino_retrieval_judge *judge = set->judges[KINO_SPLIT_HELD_OUT] = new_judge(o, "retrieval", err);
    judge->job.subset = "held out";
    judge->truth = kino_truth_of_groups(videos, KINO_HELD_OUT, o->arena);
    if (!judge->truth.queries.count)
        return kino_fail(err, "data.held_out: no copies are held out, but eval.split or train.keep asks for those");
    return kino_open_judged_videos(judge, o->training_layout, err);
}

static bool open_training(const opening *o, const kino_grouped_videos *videos, kino_retrieval_set *set,
                          kino_findings *findings, kino_error *err)
{
    bool *trains = KINO_NEW(o->arena, bool, videos->count), *labelled = KINO_NEW(o->arena, bool, videos->count);
    for (size_t v = 0; v < videos->count; v++) {
        trains[v] = videos->items[v].listed != KINO_HELD_OUT;
        labelled[v] = videos->items[v].listed == KINO_LABELLED && *videos->items[v].group;
        if (labelled[v])
            KINO_PUSH(o->arena, &findings->labelled, videos->items[v].name);
    }
    set->copies = kino_some_copies(&o->copies, trains, labelled, o->arena);
    set->families = kino_families(&set->copies, o->arena);
    if (!set->copies.videos.list.count)
        return kino_fail(err, "no video is left to train on");
    set->features = kino_features_open(&o->training_layout, set->copies.videos.list, o->arena, err);
    return set->features;
}

static bool open_training_side(opening *o, kino_retrieval_set *set, kino_findings *findings, kino_error *err)
{
    kino_grouped_videos videos = {0};
    if (!read_training(o, err) || !enter_training(o, err) || !draw_families(o, &videos, err))
        return false;
    findings->skipped = (long)o->roster.skipped_training.list.count;
    return (!o->request->splits[KINO_SPLIT_HELD_OUT] || open_held_out(o, &videos, set, err)) &&
           (!o->request->training || open_training(o, &videos, set, findings, err));
}

static uint64_t hash_videos(uint64_t hash, kino_strings names, const kino_features *features)
{
    for (size_t i = 0; i < names.count; i++)
        hash = kino_hash(hash, names.items[i], strlen(names.items[i]) + 1);
    return kino_hash(hash, &(uint64_t){kino_features_fingerprint(features)}, sizeof hash);
}

static void describe(const kino_retrieval_set *set, kino_arena *arena, kino_findings *findings)
{
    findings->summary = "videos:";
    if (set->features) {
        findings->fingerprint =
            hash_videos(kino_copies_fingerprint(&set->copies), set->copies.videos.list, set->features);
        findings->summary =
            kino_format(arena, "videos: %zu to train on, %zu of them in %zu pairs;", set->copies.videos.list.count,
                        findings->labelled.count, set->copies.pairs.count);
    }
    size_t count[2] = {0};
    for (kino_split split = KINO_SPLIT_TEST; split <= KINO_SPLIT_HELD_OUT; split++)
        if (set->judges[split]) {
            findings->fingerprint =
                hash_videos(findings->fingerprint, set->judges[split]->ids, set->judges[split]->features);
            count[split] = set->judges[split]->ids.count;
        }
    findings->summary = kino_format(arena, "%s %zu held out, %zu test", findings->summary, count[KINO_SPLIT_HELD_OUT],
                                    count[KINO_SPLIT_TEST]);
}

bool kino_retrieval_open(const kino_data_config *data, const kino_retrieval_config *config, kino_feature_config layout,
                         kino_retriever_maker *retriever, const kino_request *request, kino_retrieval_set *set,
                         kino_findings *findings, kino_error *err)
{
    opening o = {data,
                 config,
                 request,
                 request->arena,
                 layout_for(data, config->features, layout),
                 .test_layout =
                     layout_for(data, config->test_features.count ? config->test_features : config->features, layout)};
    *set = (kino_retrieval_set){retriever, .allow_overlap = config->allow_overlap};
    /* The draw among videos only checks data.skip. */
    if (!kino_roster_open(&(kino_data_config){data->root, data->skip, .labelled_fraction = 1}, o.arena, &o.roster, err))
        return false;
    o.roster.allow_overlap = config->allow_overlap;
    kino_retrieval_judge *test = read_test(&o, err);
    if (!test || !enter_test(&o, test, err) ||
        ((request->training || request->splits[KINO_SPLIT_HELD_OUT]) && !open_training_side(&o, set, findings, err)))
        return false;
    if (request->splits[KINO_SPLIT_TEST]) {
        if (set->features)
            o.test_layout.width = kino_features_width(set->features);
        if (!kino_open_judged_videos(test, o.test_layout, err))
            return false;
        set->judges[KINO_SPLIT_TEST] = test;
    }
    describe(set, o.arena, findings);
    findings->generated = kino_data_is_generated(data);
    return true;
}
