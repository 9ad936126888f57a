/* The annotations are read twice, for the videos' roles and then for the wanted queries, and a row at a time. So a
 * corpus of millions of rows costs its labels and little else. */
#include "base/progress.h"
#include "data/grounding/steps.h"

#include <math.h>
#include <string.h>

enum { TIMED_QUERIES = 64 };

/* The videos, or the texts, that lie in one place. Corpora may share it. */
typedef struct {
    kino_names names;
    KINO_LIST(kino_grounding_video *) entries; /* a text has a name and rows, like a video */
    KINO_LIST(uint64_t) sentences;             /* of texts: a hash of the first that came with each id, or 0 */
} shelf;

typedef struct {
    kino_names places;
    shelf *shelves; /* numbered as the places */
} library;

typedef struct {
    const kino_grounding_opening *opening;
    library videos, texts;
    bool warned_of_ids;
    kino_arena *scratch;
} loader;

static bool read_video(kino_grounding_row row, kino_arena *arena, const char **video, kino_error *err)
{
    return kino_json_id(row.json, row.json->root, "vid", arena, video, err);
}

static bool enter_video(kino_grounding_row row, void *roster, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *video;
    return read_video(row, &scratch, &video, err) &&
           (kino_roster_add(roster, video, row.listed == KINO_UNLABELLED ? NULL : "", row.listed, err) ||
            kino_json_fail(row.json, row.json->root, err, "%s", kino_format(&scratch, "%s", err->message)));
}

static shelf *shelf_at(const loader *in, library *from, const char *place)
{
    return &from->shelves[kino_names_add(in->scratch, &from->places, place)];
}

/* The entry's number, new or not. */
static size_t shelve(const loader *in, shelf *own, const char *name)
{
    const size_t number = (size_t)kino_names_add(in->scratch, &own->names, name);
    if (number == own->entries.count)
        KINO_PUSH(in->scratch, &own->entries, KINO_NEW(in->opening->arena, kino_grounding_video, 1));
    return number;
}

static const kino_grounding_video *shelve_video(loader *in, size_t corpus, const char *name)
{
    shelf *own = shelf_at(in, &in->videos, KINO_OF_CORPUS(in->opening->set->config->video, corpus));
    const size_t number = shelve(in, own, name);
    kino_grounding_video *video = own->entries.items[number];
    if (!video->name)
        video->name = kino_format(in->opening->arena, "%s", name);
    return video;
}

/* Queries may share an id, and so their tokens. Files that each count from 0 would do that by mistake. */
static const kino_grounding_rows *shelve_text(loader *in, kino_grounding_row row, const char *id)
{
    shelf *own = shelf_at(in, &in->texts, KINO_OF_CORPUS(in->opening->set->config->text, row.corpus));
    const size_t number = shelve(in, own, id);
    const char *sentence = cJSON_GetStringValue(kino_json_find(row.json->root, "query"));
    const uint64_t hash = sentence && *sentence ? kino_hash(0, sentence, strlen(sentence)) : 0;
    if (number == own->sentences.count)
        KINO_PUSH(in->scratch, &own->sentences, hash);
    const uint64_t first = own->sentences.items[number];
    if (hash && first && hash != first && !in->warned_of_ids) {
        kino_warn("%s: the query %s had another sentence before, but both get the same features", row.json->path, id);
        in->warned_of_ids = true;
    }
    return &own->entries.items[number]->clips;
}

static bool read_query(const kino_json *row, kino_role role, kino_arena *arena, kino_grounding_query *query,
                       kino_error *err)
{
    if (kino_json_find(row->root, "duration")) {
        if (!kino_json_number(row, row->root, "duration", &query->duration, err))
            return false;
        if (query->duration <= 0)
            return kino_json_fail(row, row->root, err, "the duration is %g, but must be above 0", query->duration);
    }
    if (role == KINO_UNLABELLED)
        return true;
    if (role != KINO_TEST && !kino_row_has_truth(row))
        return kino_json_fail(row, row->root, err, "the query has neither a window nor a curve");
    if (role != KINO_LABELLED) {
        const cJSON *sentence = kino_json_find(row->root, "query");
        query->sentence = kino_format(arena, "%s", cJSON_IsString(sentence) ? sentence->valuestring : "");
        query->id = kino_json_text(kino_json_find(row->root, "qid"), false, arena);
    }
    return kino_read_query_truth(row, arena, &query->truth, err);
}

static bool add_query(loader *in, kino_grounding_row row, const char *video, kino_role role, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_arena *arena = in->opening->arena;
    kino_grounding_set *set = in->opening->set;
    kino_grounding_query *query = KINO_NEW(arena, kino_grounding_query, 1);
    const char *id;
    if (!kino_json_id(row.json, row.json->root, "qid", &scratch, &id, err) ||
        !read_query(row.json, role, arena, query, err))
        return false;
    id = kino_format(&scratch, "%s%s", set->config->text_prefix, id);
    query->video = shelve_video(in, row.corpus, video);
    query->tokens = shelve_text(in, row, id);
    query->corpus = &in->opening->corpora[row.corpus];
    set->fingerprint = kino_hash(set->fingerprint, id, strlen(id));
    KINO_PUSH(arena, &set->queries[role], query);
    return true;
}

/* A skipped test video stays in the truth, where the scorer counts it. */
static bool load_row(kino_grounding_row row, void *context, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    loader *in = context;
    kino_grounding_set *set = in->opening->set;
    const char *video;
    if (!read_video(row, &scratch, &video, err))
        return false;
    const kino_role role = kino_roster_role(&set->roster, video, row.listed);
    const kino_role split = row.listed == KINO_TEST ? KINO_TEST : role;
    set->queries_with_every_label += row.listed == KINO_LABELLED && (role == KINO_LABELLED || role == KINO_UNLABELLED);
    if (split == KINO_NO_ROLE || !in->opening->wanted[split])
        return true;
    if (split >= KINO_HELD_OUT && kino_row_has_truth(row.json))
        KINO_PUSH(in->opening->arena, &set->truth[split], kino_json_text(row.json->root, false, in->opening->arena));
    return role == KINO_NO_ROLE || add_query(in, row, video, role, err);
}

/* `*cache` is what the stores before have left of it. */
static bool open_library(const loader *in, const library *from, kino_feature_config format, size_t *cache,
                         kino_error *err)
{
    kino_arena *arena = in->opening->arena;
    for (size_t place = 0; place < from->places.list.count; place++) {
        const shelf *own = &from->shelves[place];
        format.cache_bytes = *cache;
        format.streams = (kino_strings){0};
        for (size_t i = 0; i < format.named.count; i++)
            KINO_PUSH(arena, &format.streams,
                      kino_fill_pattern(from->places.list.items[place], "{stream}", format.named.items[i].name, arena));
        const kino_features *store = kino_features_open(&format, own->names.list, arena, err);
        if (!store)
            return false;
        for (int i = 0; i < (int)own->entries.count; i++)
            own->entries.items[i]->clips =
                (kino_grounding_rows){store, kino_features_cached(store, i), i, kino_features_steps(store, i)};
        const uint64_t fingerprint = kino_features_fingerprint(store);
        in->opening->set->fingerprint = kino_hash(in->opening->set->fingerprint, &fingerprint, sizeof fingerprint);
        *cache -= kino_features_cached_bytes(store);
    }
    return true;
}

/* Without a duration, the end of its first window says how long the video is at least. */
static bool fits_clips(const kino_grounding_query *query, double clip_seconds)
{
    const double covered = query->video->clips.rows * clip_seconds;
    const double stated = query->duration ? query->duration : fmax(query->truth.windows->end, covered);
    return fabs(covered - stated) <= stated / 4 + 2 * clip_seconds;
}

/* With a wrong clip length, or times in frames, every window would be misplaced, and nothing else would show it. */
static bool check_clip_length(const kino_grounding_opening *opening, size_t corpus, kino_error *err)
{
    const double seconds = kino_clip_seconds(opening->set->config, corpus);
    const kino_grounding_query *odd = NULL;
    size_t timed = 0, odd_count = 0;
    for (int role = 0; role < KINO_ROLE_COUNT; role++)
        for (size_t i = 0; i < opening->set->queries[role].count; i++) {
            const kino_grounding_query *query = opening->set->queries[role].items[i];
            if (query->corpus != &opening->corpora[corpus] || !query->truth.window_count)
                continue;
            timed++;
            if (!fits_clips(query, seconds)) {
                odd = query;
                odd_count++;
            }
        }
    return !odd || 2 * odd_count <= timed ||
           kino_fail(err, "data.clip_seconds is %g, but most videos do not fit that: %s has %d clips and %s %g s",
                     seconds, odd->video->name, odd->video->clips.rows,
                     odd->duration ? "lasts" : "a window that ends at",
                     odd->duration ? odd->duration : odd->truth.windows->end);
}

/* Features that record their times allow no such doubt. The first videos speak for a corpus. */
static bool check_recorded_times(const kino_grounding_opening *opening, size_t corpus, kino_error *err)
{
    const double seconds = kino_clip_seconds(opening->set->config, corpus);
    for (int role = 0; role < KINO_ROLE_COUNT; role++) {
        const kino_grounding_queries *queries = &opening->set->queries[role];
        for (size_t i = 0, checked = 0; i < queries->count && checked < TIMED_QUERIES; i++) {
            KINO_SCOPED_ARENA(scratch);
            const kino_grounding_video *video = queries->items[i]->video;
            kino_row_times times;
            if (queries->items[i]->corpus != &opening->corpora[corpus])
                continue;
            checked++;
            if (!kino_features_times(video->clips.store, video->clips.number, &scratch, &times, err))
                return false;
            if (!times.rows && !queries->items[i]->duration && queries->items[i]->truth.window_count &&
                !opening->set->config->clip_seconds.count)
                return kino_fail(err, "%s has no duration or times to show how long a clip is; give data.clip_seconds",
                                 video->name);
            if (fabs(times.rows * seconds - times.duration) > seconds + times.duration / 50 && times.rows)
                return kino_fail(err, "data.clip_seconds is %g, but %s has %d clips in %g s", seconds, video->name,
                                 times.rows, times.duration);
        }
    }
    return true;
}

/* A few are slips, which train as they are. More mean that the numbers are not a start and an end. */
static bool check_reversed_windows(const kino_grounding_queries *queries, kino_error *err)
{
    const char *video = NULL;
    size_t reversed = 0;
    for (size_t i = 0; i < queries->count; i++) {
        const kino_query_truth *truth = &queries->items[i]->truth;
        for (int w = 0; w < truth->window_count; w++)
            if (truth->windows[w].end < truth->windows[w].start && !reversed++)
                video = queries->items[i]->video->name;
    }
    if (!reversed)
        return true;
    kino_set_error(err, KINO_STATUS_FAILED, "data.train: windows that end before they start: %zu, such as one of %s",
                   reversed, video);
    if (100 * reversed > queries->count)
        return false;
    kino_warn("%s", err->message);
    return true;
}

static bool draw_roles(kino_grounding_set *set, bool training, kino_error *err)
{
    kino_roster *roster = &set->roster;
    if (!training) { /* data.skip may name videos of the files that stay unread */
        roster->config.held_out = 0;
        roster->skipped_training = roster->skip;
    }
    return kino_visit_grounding_rows(set->config, training, enter_video, roster, err) && kino_roster_draw(roster, err);
}

bool kino_load_corpora(const kino_grounding_opening *opening, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_grounding_config *config = opening->set->config;
    const size_t corpora = config->train.count + 1;
    const bool training = opening->wanted[KINO_LABELLED] || opening->wanted[KINO_HELD_OUT];
    loader in = {opening, .videos.shelves = KINO_NEW(&scratch, shelf, corpora),
                 .texts.shelves = KINO_NEW(&scratch, shelf, corpora), .scratch = &scratch};
    size_t cache = opening->video.cache_bytes;
    if (!draw_roles(opening->set, training, err) || !kino_visit_grounding_rows(config, training, load_row, &in, err) ||
        !open_library(&in, &in.videos, opening->video, &cache, err) ||
        !open_library(&in, &in.texts, opening->text, &cache, err))
        return false;
    for (size_t corpus = 0; corpus < corpora; corpus++)
        if (!check_recorded_times(opening, corpus, err) || !check_clip_length(opening, corpus, err))
            return false;
    return check_reversed_windows(&opening->set->queries[KINO_LABELLED], err);
}
