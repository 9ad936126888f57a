/* QFVS: each of data.folds is a video, and a query is a pair of concepts whose curve is its oracle summary. */
#include "base/files.h"
#include "base/text.h"
#include "data/formats/h5.h"
#include "data/formats/pickle.h"
#include "data/grounding/steps.h"
#include "data/qfvs_files.h"

#include <math.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const kino_grounding_opening *opening;
    const char *annotations;
    kino_json tokens; /* by concept */

    /* Of the video in hand. */
    kino_grounding_video *video;
    kino_names concepts;
    kino_shot_tags tags;
} loader;

static bool read_lengths(kino_h5 *file, const kino_array *features, kino_arena *arena, kino_grounding_video *video,
                         kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_array lengths;
    if (!kino_h5_read(file, "seg_len", KINO_AS_DOUBLE, &scratch, &lengths, err))
        return false;
    const size_t count = kino_array_size(&lengths), longest = KINO_MIN(features->shape[1], (size_t)KINO_QFVS_SPAN);
    int *segments = KINO_NEW(arena, int, count + 1);
    video->segments = segments;
    for (size_t i = 0; i < count; i++) {
        const double length = lengths.doubles[i];
        if (i >= features->shape[0] || !(length >= 0 && length <= (double)longest) || (length && i && !segments[i - 1]))
            return kino_fail(err, "%s: seg_len: segment %zu cannot have %g shots in features of %s", kino_h5_path(file),
                             i, length, kino_array_shape_text(features, &scratch));
        video->clips.rows += segments[i] = (int)length;
    }
    return video->clips.rows || kino_fail(err, "%s: seg_len: there are no shots", kino_h5_path(file));
}

/* `features` is [segments, span, width], padded with zeros. */
static bool read_shots(const loader *in, const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_grounding_set *set = in->opening->set;
    kino_grounding_video *video = in->video;
    const size_t width = set->video_width;
    kino_h5 *file = kino_h5_open(path, &scratch, err);
    kino_array features;
    if (!file || !kino_h5_read(file, "features", KINO_AS_FLOAT, &scratch, &features, err))
        return false;
    if (features.rank != 3 || features.shape[2] != width)
        return kino_fail(err, "%s: features: the shape is %s, not [segments, shots, %zu]", path,
                         kino_array_shape_text(&features, &scratch), width);
    if (!read_lengths(file, &features, in->opening->arena, video, err))
        return false;
    float *values = kino_alloc(in->opening->arena, video->clips.rows * width, sizeof *values), *next = values;
    for (size_t i = 0; video->segments[i]; next += video->segments[i++] * width)
        memcpy(next, features.floats + i * features.shape[1] * width, video->segments[i] * width * sizeof *values);
    for (const float *value = values; value < next; value++)
        if (!isfinite(*value))
            return kino_fail(err, "%s: features: shot %zu is not finite", path, (value - values) / width);
    if (set->config->normalize_video)
        kino_unit_features(values, video->clips.rows, width);
    video->clips.values = values;
    set->fingerprint = kino_hash(set->fingerprint, values, (next - values) * sizeof *values);
    return true;
}

/* The concepts' tokens, one after the other. The second may be NULL. */
static const kino_grounding_rows *read_tokens(const loader *in, const char *first, const char *second, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t width = in->opening->text.width;
    const cJSON *lists[2] = {0};
    if (!kino_json_list(&in->tokens, in->tokens.root, first, &lists[0], err) ||
        (second && !kino_json_list(&in->tokens, in->tokens.root, second, &lists[1], err)))
        return NULL;
    const int rows = cJSON_GetArraySize(lists[0]) + cJSON_GetArraySize(lists[1]);
    float *values = kino_alloc(in->opening->arena, rows * width, sizeof *values), *next = values;
    double *token = KINO_NEW(&scratch, double, width);
    for (int i = 0; i < 2 && lists[i]; i++)
        for (const cJSON *row = lists[i]->child; row; row = row->next) {
            if (!kino_json_tuple(&in->tokens, row, NULL, (int)width, token, err))
                return NULL;
            for (size_t at = 0; at < width; at++)
                *next++ = (float)token[at];
        }
    if (!rows) {
        kino_json_set_error(&in->tokens, lists[0], err, "has no tokens");
        return NULL;
    }
    kino_unit_features(values, rows, width);
    kino_grounding_set *set = in->opening->set;
    set->fingerprint = kino_hash(set->fingerprint, values, rows * width * sizeof *values);
    return kino_copy(in->opening->arena, &(kino_grounding_rows){.values = values, .rows = rows}, 1,
                     sizeof(kino_grounding_rows));
}

/* `*curve` is left to fill. */
static kino_grounding_query *new_query(const loader *in, const kino_grounding_rows *tokens, float **curve)
{
    kino_grounding_query *query = KINO_NEW(in->opening->arena, kino_grounding_query, 1);
    *curve = KINO_NEW(in->opening->arena, float, in->tags.count);
    *query = (kino_grounding_query){.corpus = in->opening->corpora,
                                    .video = in->video,
                                    .tokens = tokens,
                                    .truth = {.curve = *curve, .curve_clips = (int)in->tags.count}};
    return query;
}

/* A concept alone, against the shots that are tagged with it. */
static kino_grounding_query *concept_query(const loader *in, const char *concept, bool loses_first, kino_error *err)
{
    const char *spoken = kino_concept_name(concept, KINO_SPOKEN_NAME);
    const kino_grounding_rows *tokens = read_tokens(in, spoken, NULL, err);
    if (!tokens)
        return NULL;
    float *curve;
    kino_grounding_query *query = new_query(in, tokens, &curve);
    query->sentence = spoken;
    query->concepts[0] = query->concepts[1] = query;
    const int bit = kino_names_find(&in->concepts, concept);
    for (size_t shot = 0, met = 0; bit >= 0 && shot < in->tags.count; shot++)
        if (in->tags.items[shot] >> bit & 1)
            curve[shot] = met++ || !loses_first;
    return query;
}

/* Book_Street_oracle.txt */
static bool add_oracle(const loader *in, const char *path, kino_grounding_queries *queries, kino_error *err)
{
    kino_arena *arena = in->opening->arena;
    const kino_strings words = kino_split_text(basename(path), "_", arena);
    const char *first = words.items[0], *second = words.items[1];
    kino_ints shots = {0};
    const kino_grounding_query *a = concept_query(in, first, false, err);
    const kino_grounding_query *b = a ? concept_query(in, second, false, err) : NULL;
    const kino_grounding_rows *tokens = b ? read_tokens(in, a->sentence, b->sentence, err) : NULL;
    if (!tokens || !kino_read_oracle_shots(path, in->tags.count, arena, &shots, err))
        return false;
    float *curve;
    kino_grounding_query *query = new_query(in, tokens, &curve);
    query->concepts[0] = a;
    query->concepts[1] = b;
    for (size_t i = 0; i < shots.count; i++)
        curve[shots.items[i]] = 1;
    KINO_PUSH(arena, queries, query);
    return true;
}

/* A concept with no shot left would teach nothing. */
static bool add_concepts(const loader *in, kino_grounding_queries *queries, kino_error *err)
{
    for (size_t i = 0; i < in->concepts.list.count; i++) {
        kino_grounding_query *query =
            concept_query(in, in->concepts.list.items[i], in->opening->set->config->loses_first_shot, err);
        if (!query)
            return false;
        size_t shot = 0;
        while (shot < in->tags.count && !query->truth.curve[shot])
            shot++;
        if (shot < in->tags.count)
            KINO_PUSH(in->opening->arena, queries, query);
    }
    return true;
}

static bool load_video(loader in, const char *name, kino_role role, kino_error *err)
{
    kino_arena *arena = in.opening->arena;
    kino_grounding_set *set = in.opening->set;
    const kino_grounding_config *config = set->config;
    const char *tags = kino_format(arena, "%s/origin_data/Dense_per_shot_tags/%s/%s.txt", in.annotations, name, name);
    const char *oracles =
        kino_format(arena, "%s/origin_data/Query-Focused_Summaries/Oracle_Summaries/%s", in.annotations, name);
    const char *features = kino_fill_pattern(config->video.items[0], "{video}", name, arena);
    in.video = kino_copy(arena, &(kino_grounding_video){.name = name}, 1, sizeof *in.video);
    kino_strings files;
    if (!read_shots(&in, kino_data_file(&config->common, features, arena), err) ||
        !kino_read_shot_tags(tags, arena, &in.concepts, &in.tags, err) ||
        !kino_list_folder(oracles, arena, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (kino_has_extension(files.items[i], KINO_ORACLE_ENDING) &&
            !add_oracle(&in, kino_join_path(arena, oracles, files.items[i]), &set->queries[role], err))
            return false;
    return role != KINO_LABELLED || !config->concept_queries || add_concepts(&in, &set->queries[role], err);
}

static kino_role listed_role(const kino_grounding_config *config, const char *video)
{
    return strcasecmp(video, config->fold) == 0 ? KINO_TEST : KINO_LABELLED;
}

bool kino_load_qfvs(const kino_grounding_opening *opening, kino_error *err)
{
    kino_arena *arena = opening->arena;
    kino_grounding_set *set = opening->set;
    const kino_grounding_config *config = set->config;
    const kino_strings videos = config->folds;
    if (config->train.count != 1 || config->streams.count != 1 || !strstr(config->video.items[0], "{video}"))
        return kino_fail(err, "QFVS takes one folder as data.train, one of data.streams, and a {video} in data.video");
    for (size_t i = 0; i < videos.count; i++)
        if (!kino_roster_add(&set->roster, videos.items[i], "", listed_role(config, videos.items[i]), err))
            return false;
    KINO_SCOPED_ARENA(scratch);
    loader in = {opening, .annotations = kino_data_file(&config->common, config->train.items[0], arena)};
    if (!kino_roster_draw(&set->roster, err) ||
        !kino_pickle_or_json_read(kino_data_file(&config->common, config->text.items[0], arena), &scratch, &in.tokens,
                                  err))
        return false;
    for (size_t i = 0; i < videos.count; i++) {
        const kino_role role = kino_roster_role(&set->roster, videos.items[i], listed_role(config, videos.items[i]));
        if (role != KINO_NO_ROLE && opening->wanted[role] && !load_video(in, videos.items[i], role, err))
            return false;
    }
    const size_t *count = set->roster.count; /* the videos have as many queries each */
    set->queries_with_every_label = set->queries[KINO_LABELLED].count *
                                    (count[KINO_LABELLED] + count[KINO_UNLABELLED]) /
                                    KINO_MAX(count[KINO_LABELLED], (size_t)1);
    return true;
}
