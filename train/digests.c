/* Writes a run's digests.txt, and holds the videos that are to be scored against those of earlier runs. Each line of
 * the file is a kind, a digest and an id, as in "trained 8c1f0a27d3b9e645 match_01". */
#include "train/digests.h"

#include "base/files.h"
#include "base/text.h"
#include "data/video_names.h"
#include "train/batches.h"
#include "train/entries.h"
#include "train/leaks.h"

#include <inttypes.h>
#include <string.h>

#define TRAINED "trained "
#define SCORED "scored "
#define QUERY "query "
enum { DIGITS = 16 };
static const char NO_DIGEST[] = "0000000000000000"; /* of a placeholder, or of a video that is known by name alone */

/* "DIGEST ID". */
static const char *entry_of(const char *id, const kino_rows *features, kino_arena *arena)
{
    return kino_format(arena, "%016" PRIx64 " %.*s", kino_rows_sketch(features), (int)strcspn(id, "\r\n"), id);
}

static const char *id_in(const char *entry) { return entry + DIGITS + 1; }

typedef struct {
    kino_strings videos, queries;
} entries;

static void add_entries(const kino_dataset *dataset, kino_role role, kino_arena *arena, entries *out)
{
    kino_video_walk walk = {dataset, .role = role};
    for (kino_watched_video video; kino_next_video(&walk, &video);)
        KINO_PUSH(arena, &out->videos, entry_of(video.id, &video.features, arena));
    const kino_examples *examples = &dataset->examples[role];
    for (size_t e = 0; role >= KINO_HELD_OUT && e < examples->count; e++) {
        const kino_query *query = examples->items[e].query;
        if (query && query->id && query->tokens)
            KINO_PUSH(arena, &out->queries, entry_of(query->id, query->tokens, arena));
    }
}

/* What an earlier run has left. One of Kino 0.1 has only the names of its labelled videos. */
typedef struct {
    const char *folder;
    bool has_digests;
    kino_strings trained;
    entries scored;
} earlier_run;

static void add_if_of_kind(const char *line, const char *kind, kino_strings *list, kino_arena *arena)
{
    const char *entry = kino_after(line, kind);
    if (entry && strlen(entry) > DIGITS)
        KINO_PUSH(arena, list, entry);
}

/* `source` is a run or a file of weights, which may lie in one. */
static bool read_earlier_run(const char *source, kino_arena *arena, earlier_run *out, kino_error *err)
{
    const char *folder = kino_is_folder(source) ? source : kino_folder_of(arena, source);
    const char *path = kino_join_path(arena, folder, KINO_DIGESTS_FILE);
    *out = (earlier_run){folder, .has_digests = kino_exists(path)};
    if (!out->has_digests) {
        const cJSON *id;
        cJSON_ArrayForEach(id, kino_json_find(kino_record_of(folder, arena), "labelled_ids"))
            if (cJSON_IsString(id))
                KINO_PUSH(arena, &out->trained, kino_format(arena, "%s %s", NO_DIGEST, id->valuestring));
        return true;
    }
    kino_bytes file;
    if (!kino_read_text(path, arena, &file, err))
        return false;
    for (const char *line; (line = kino_next_line(&file.data));) {
        add_if_of_kind(line, TRAINED, &out->trained, arena);
        add_if_of_kind(line, SCORED, &out->scored.videos, arena);
        add_if_of_kind(line, QUERY, &out->scored.queries, arena);
    }
    return true;
}

static void print_once_each(const char *kind, kino_strings list, FILE *out)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names printed = {0};
    for (size_t i = 0; i < list.count; i++) {
        const size_t before = printed.list.count;
        if ((size_t)kino_names_add(&scratch, &printed, list.items[i]) == before)
            fprintf(out, "%s%s\n", kind, list.items[i]);
    }
}

bool kino_write_digests(const kino_run_folder *run, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_setup *setup = run->setup;
    const char *path = kino_path_in(run, KINO_DIGESTS_FILE);
    if (!setup->dataset.roster || (setup->has_begun && kino_exists(path))) /* a run resumes only on the same data */
        return true;
    entries trained = {0}, scored = {0};
    add_entries(&setup->dataset, KINO_LABELLED, &scratch, &trained);
    if (kino_learns_from_unlabelled(setup) || setup->model->own_batches)
        add_entries(&setup->dataset, KINO_UNLABELLED, &scratch, &trained);
    add_entries(&setup->dataset, KINO_HELD_OUT, &scratch, &scored);
    add_entries(&setup->dataset, KINO_TEST, &scratch, &scored);
    for (size_t i = 0; i < setup->loop.init.count; i++) {
        earlier_run source;
        if (!read_earlier_run(setup->loop.init.items[i], &scratch, &source, err))
            return false;
        for (size_t v = 0; v < source.trained.count; v++)
            KINO_PUSH(&scratch, &trained.videos, source.trained.items[v]);
    }
    kino_text text;
    FILE *out = kino_text_open(&text);
    print_once_each(TRAINED, trained.videos, out);
    print_once_each(SCORED, scored.videos, out);
    print_once_each(QUERY, scored.queries, out);
    return kino_write_text(path, kino_text_close(&text, &scratch), err);
}

/* The scored videos that an earlier run was trained on: by their features, or else by their names. */
typedef struct {
    size_t copies;
    const char *copy, *original; /* the ids of the first, here and there */
    const char *namesake;        /* whose features differ, or are not known there */
    bool namesake_is_unknown;
    bool is_settled; /* the run was trained or begun in spite of it, and must stay usable */
} overlap;

static overlap find_overlap(kino_strings scored, kino_strings trained)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names ids = {0}, digests = {0};
    kino_strings owners = {0}; /* the first id of each digest, until it is counted */
    for (size_t v = 0; v < scored.count; v++) {
        kino_names_add(&scratch, &ids, id_in(scored.items[v]));
        if ((size_t)kino_names_add(&scratch, &digests, kino_copy_text(&scratch, scored.items[v], DIGITS)) ==
            owners.count)
            KINO_PUSH(&scratch, &owners, id_in(scored.items[v]));
    }
    overlap found = {0};
    for (size_t v = 0; owners.count && v < trained.count; v++) {
        char digest[DIGITS + 1] = "";
        memcpy(digest, trained.items[v], DIGITS);
        const char *id = id_in(trained.items[v]);
        const bool is_unknown = strcmp(digest, NO_DIGEST) == 0;
        const int copy = is_unknown ? -1 : kino_names_find(&digests, digest);
        if (copy >= 0 && owners.items[copy]) {
            if (found.copies++ == 0) {
                found.copy = owners.items[copy];
                found.original = id;
            }
            owners.items[copy] = NULL;
        } else if (copy < 0 && !found.namesake && kino_find_id(&ids, id) >= 0) {
            found.namesake = id;
            found.namesake_is_unknown = is_unknown;
        }
    }
    return found;
}

#define add_note(setup, ...) KINO_PUSH((setup)->arena, &(setup)->info.notes, kino_format((setup)->arena, __VA_ARGS__))

/* `names_decide` where a namesake must be taken for the same video. */
static bool check_overlap(kino_setup *setup, const char *folder, overlap found, bool names_decide, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_roster *roster = setup->dataset.roster;
    const bool is_allowed = setup->run.protocol == KINO_PROTOCOL_PUBLISHED || roster->allow_overlap || found.is_settled;
    if (!is_allowed && found.copy && !kino_may_have_copies(roster, found.copies)) {
        const bool is_renamed = strcmp(found.copy, found.original) != 0;
        return kino_fail(err, "%s: was trained on %s, which these options would score%s%s", folder, found.original,
                         is_renamed ? kino_format(&scratch, " as %s", found.copy) : "",
                         found.copies > 1 ? kino_format(&scratch, " (%zu such videos in all)", found.copies) : "");
    }
    if (!is_allowed && found.namesake && names_decide)
        return kino_fail(err, "%s: was trained on %s, which these options would score", folder, found.namesake);
    if (found.copies)
        add_note(setup, "Scored videos that the weights were trained on: %zu, such as %s.", found.copies, found.copy);
    else if (found.namesake)
        add_note(setup, "Scored videos have the names of training videos, such as %s%s.", found.namesake,
                 found.namesake_is_unknown ? "" : ", but other features");
    return true;
}

static bool names_no_data(const kino_bound_option *bound)
{
    return !kino_starts_with(bound->key, "data.") || !kino_takes_text(bound->option) ||
           strcmp(bound->key, "data.skip") == 0;
}

static bool read_same_files(const kino_setup *ours, const kino_setup *theirs)
{
    KINO_SCOPED_ARENA(scratch);
    for (const kino_bound_option *own = ours->options.items; own < ours->options.items + ours->options.count; own++) {
        if (names_no_data(own))
            continue;
        const kino_bound_option *other = theirs ? kino_find_option(theirs, own->key) : NULL;
        if (!other || strcmp(kino_show_option(own, &scratch), kino_show_option(other, &scratch)) != 0)
            return false;
    }
    return true;
}

static bool check_source(kino_setup *setup, const char *source, kino_strings scored, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    earlier_run earlier;
    if (!read_earlier_run(source, &scratch, &earlier, err))
        return false;
    if (!earlier.trained.count)
        add_note(setup, "The run started from %s, and Kino cannot tell which videos trained that.",
                 kino_base_name(source));
    const cJSON *checkpoint = kino_json_find(kino_record_of(earlier.folder, &scratch), "checkpoint");
    if (strcmp(kino_json_text_at(checkpoint, "chosen_by"), "test") == 0)
        add_note(setup, "The run started from a checkpoint that test videos chose.");

    /* Without digests the names must do; but benchmarks reuse each other's, as SumMe and TVSum do video_1. */
    overlap found = find_overlap(scored, earlier.trained);
    found.is_settled = setup->has_begun;
    bool names_decide = found.namesake_is_unknown;
    if (names_decide && setup->dataset.roster->official)
        names_decide =
            read_same_files(setup, kino_stored_setup(earlier.folder, (const kino_task *[]){setup->task, NULL}, &scratch,
                                                     &(kino_error){0}));
    if (check_overlap(setup, earlier.folder, found, names_decide, err))
        return true;
    if (found.copies)
        return false;
    return kino_fail(err, "%s; if that is another video of the same name, start from a `kino export` of the run",
                     kino_format(&scratch, "%s", err->message));
}

bool kino_check_init_is_unseen(kino_setup *setup, const bool scored[KINO_ROLE_COUNT], kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    if (!setup->dataset.roster || !setup->loop.init.count)
        return true;
    entries own = {0};
    for (kino_role split = KINO_HELD_OUT; split <= KINO_TEST; split++)
        if (scored[split])
            add_entries(&setup->dataset, split, &scratch, &own);
    for (size_t i = 0; own.videos.count && i < setup->loop.init.count; i++)
        if (!check_source(setup, setup->loop.init.items[i], own.videos, err))
            return kino_fail_at(err, "train.init");
    return true;
}

static void add_to_sets(kino_strings list, kino_arena *arena, kino_names *whole, kino_names *ids)
{
    for (size_t i = 0; i < list.count; i++) {
        kino_names_add(arena, whole, list.items[i]);
        kino_names_add(arena, ids, id_in(list.items[i]));
    }
}

static void note_replaced(kino_setup *setup, const char *what, kino_strings now, kino_strings before)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names ids = {0}, whole = {0}, replaced = {0};
    add_to_sets(before, &scratch, &whole, &ids);
    for (size_t i = 0; i < now.count; i++)
        if (kino_names_find(&ids, id_in(now.items[i])) >= 0 && kino_names_find(&whole, now.items[i]) < 0)
            kino_names_add(&scratch, &replaced, id_in(now.items[i]));
    if (replaced.list.count)
        add_note(setup, "%s whose features have changed since the run was trained: %zu, such as %s.", what,
                 replaced.list.count, replaced.list.items[0]);
}

bool kino_check_run_is_unseen(const kino_run_folder *run, const kino_setup *as_trained, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_setup *setup = run->setup;
    earlier_run earlier;
    entries own = {0};
    if (!setup->dataset.roster)
        return true;
    if (!read_earlier_run(run->folder, &scratch, &earlier, err))
        return false;
    add_entries(&setup->dataset, kino_scored_split(setup), &scratch, &own);
    note_replaced(setup, "Scored videos", own.videos, earlier.scored.videos);
    note_replaced(setup, "Queries", own.queries, earlier.scored.queries);

    /* What training has let pass among these very videos does not stop them from being scored again. */
    kino_names judged = {0}, judged_ids = {0};
    add_to_sets(earlier.scored.videos, &scratch, &judged, &judged_ids);
    bool is_settled = setup->eval.split == as_trained->eval.split;
    for (size_t v = 0; v < own.videos.count; v++)
        is_settled &= kino_names_find(&judged, own.videos.items[v]) >= 0;
    overlap found = find_overlap(own.videos, earlier.trained);
    found.is_settled = is_settled;
    const bool is_newly_scored = found.namesake && kino_find_id(&judged_ids, found.namesake) < 0;
    return check_overlap(setup, run->folder, found, is_newly_scored && read_same_files(setup, as_trained), err);
}
