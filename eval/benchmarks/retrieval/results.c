/* A result file: {query: {video: score}}, read one query at a time. */
#include "eval/benchmarks/retrieval/files.h"

#include <string.h>

typedef struct {
    const kino_retrieval_truth *truth;
    kino_retrieval_scorer *scorer;
    kino_result *result;
    kino_ints videos; /* of the last query */
    kino_numbers scores;
    kino_ints last_seen_by; /* [videos] the count of queries read when each last had a score */
    int queries_read;
    kino_arena *arena;
} reader;

/* Most files list the videos in the same order for every query, which spares the search. */
static int video_of(const reader *r, const char *id, size_t listed_before)
{
    const size_t place = r->videos.count;
    if (place < listed_before && strcmp(id, r->truth->videos.items[r->videos.items[place]].id) == 0)
        return r->videos.items[place];
    return kino_admit_video(r->scorer, id);
}

static bool read_matches(reader *r, const kino_json *member, kino_error *err)
{
    const cJSON *matches = member->root;
    const bool empty_list = cJSON_IsArray(matches) && !matches->child;
    if (!empty_list && !kino_json_object(member, matches, NULL, &matches, err))
        return false;
    const size_t listed_before = r->videos.count;
    r->videos.count = r->scores.count = 0;
    r->queries_read++;
    for (const cJSON *item = matches->child; item; item = item->next) {
        double score;
        if (!kino_json_number(member, item, NULL, &score, err))
            return false;
        const int video = video_of(r, item->string, listed_before);
        if (video < 0)
            continue;
        while (r->last_seen_by.count <= (size_t)video)
            KINO_PUSH(r->arena, &r->last_seen_by, 0);
        if (r->last_seen_by.items[video] == r->queries_read)
            return kino_json_fail(member, item, err, "this video has a score already");
        r->last_seen_by.items[video] = r->queries_read;
        KINO_PUSH(r->arena, &r->videos, video);
        KINO_PUSH(r->arena, &r->scores, score);
    }
    return true;
}

static bool read_query(const kino_json *member, void *context, kino_error *err)
{
    reader *r = context;
    const int video = kino_find_entry(r->truth, member->root->string);
    const int query = video < 0 ? -1 : r->truth->videos.items[video].query;
    if (query < 0) {
        kino_tally_add(r->result, &r->result->coverage.unknown, member->root->string);
        return true;
    }
    return read_matches(r, member, err) &&
           (kino_add_matches(r->scorer, query,
                             &(kino_matches){(int)r->videos.count, r->videos.items, r->scores.items}) ||
            kino_json_fail(member, member->root, err, "this query has results already"));
}

bool kino_score_result_file(const char *path, const kino_retrieval_truth *truth, kino_retrieval_scorer *scorer,
                            kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    reader r = {truth, scorer, result, .arena = &scratch};
    return kino_json_walk(path, NULL, read_query, &r, err);
}
