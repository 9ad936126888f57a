/* Goes through an extraction's sources: skips those that are stored, extracts the rest, and tallies failures. */
#include "app/extract/job.h"

#include "app/extract/labels.h"
#include "app/extract/store.h"
#include "base/interrupt.h"

#include <inttypes.h>
#include <string.h>

enum { QUERIES_IN_A_PART = 256 };

typedef struct {
    const kino_extraction *job;
    kino_arena *arena;
    kino_extraction_tally *tally;
    kino_extractor *extractor;
    kino_store *store;
    kino_annotations labels; /* empty unless the recipe joins some */
} worker;

static void note_failure(const worker *work, const kino_source *source, const char *message)
{
    kino_note("kino: %s", message);
    KINO_PUSH(work->arena, &work->tally->failures,
              (kino_extraction_failure){source->id, source->path, kino_format(work->arena, "%s", message)});
}

static const kino_summary_detail *labels_of(const worker *work, const kino_source *source)
{
    return work->labels.videos.count ? kino_find_summary_video(&work->labels, source->id)->detail : NULL;
}

/* Sets `*fingerprint` to NULL if the source is stored already. */
static bool examine(const worker *work, const kino_source *source, kino_arena *arena, const char **fingerprint,
                    kino_error *err)
{
    uint64_t hash;
    if (source->fault)
        return kino_fail(err, "%s", source->fault);
    if (!kino_reserve_id(work->store, source->id, err))
        return kino_fail_at(err, "%s", source->path);
    if (!kino_fingerprint_source(source, &hash, err))
        return false;
    const kino_summary_detail *labels = labels_of(work, source);
    *fingerprint = kino_format(arena, "%016" PRIx64, labels ? kino_hash_labels(hash, &labels->truth) : hash);
    const char *stored = kino_stored_source(work->store, source->id, arena);
    if (stored && strcmp(stored, *fingerprint) == 0)
        *fingerprint = NULL;
    else if (stored && !work->job->replace)
        return kino_fail(err, "%s: %s has the id %s from %s; --replace extracts it anew", source->path,
                         work->job->output, source->id,
                         source->text ? "another sentence"
                         : labels     ? "another video or other labels"
                                      : "another video, or from this one before it changed");
    return true;
}

/* The source's fingerprint if it is to be extracted. Otherwise it joins the tally. */
static const char *wanted(const worker *work, const kino_source *source, kino_arena *arena)
{
    const char *fingerprint = NULL;
    kino_error fault;
    if (examine(work, source, arena, &fingerprint, &fault)) {
        if (!fingerprint)
            work->tally->known++;
        return fingerprint;
    }
    note_failure(work, source, fault.message);
    return NULL;
}

/* Each of these two fails only if the job cannot go on. */
static bool add_video(const worker *work, const kino_source *source, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *fingerprint = wanted(work, source, &scratch);
    if (!fingerprint)
        return true;
    const kino_summary_detail *labels = labels_of(work, source);
    kino_spooled_video video;
    if (!kino_spool_video(work->extractor, source->path, kino_store_folder(work->store), &scratch, &video, err) ||
        (labels && !kino_join_labels(&work->labels, kino_find_summary_video(&work->labels, source->id), source->path,
                                     &video, err))) {
        if (video.unwritable || !kino_not_interrupted(err))
            return false;
        note_failure(work, source, err->message);
        return true;
    }
    kino_h5_writer *part = kino_begin_part(work->store, &scratch, err);
    work->tally->added++;
    return part && kino_put_video(part, source->id, fingerprint, &video, labels ? &labels->truth : NULL, err) &&
           (!labels || !labels->alias ||
            kino_h5_put_text(part, kino_join_path(&scratch, source->id, "video_name"), labels->alias, err)) &&
           kino_commit_part(work->store, part, err);
}

static bool add_queries(const worker *work, const kino_source *sources, size_t count, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    KINO_LIST(kino_encoded_text) texts = {0};
    kino_strings ids = {0}, fingerprints = {0};
    for (const kino_source *source = sources; source < sources + count; source++) {
        const char *fingerprint = wanted(work, source, &scratch);
        kino_encoded_text text;
        if (fingerprint && !kino_prepare_text(work->extractor, source->text, &scratch, &text, err)) {
            note_failure(work, source, kino_format(&scratch, "%s: %s", source->path, err->message));
        } else if (fingerprint) {
            KINO_PUSH(&scratch, &texts, text);
            KINO_PUSH(&scratch, &ids, source->id);
            KINO_PUSH(&scratch, &fingerprints, fingerprint);
        }
    }
    if (!texts.count)
        return true;
    kino_h5_writer *part = kino_begin_part(work->store, &scratch, err);
    if (!part || !kino_encode_texts(work->extractor->texts, texts.items, texts.count, err))
        return false;
    for (size_t i = 0; i < texts.count; i++)
        if (!kino_put_query(part, ids.items[i], fingerprints.items[i], work->extractor->texts, &texts.items[i], err))
            return false;
    work->tally->added += (long)texts.count;
    return kino_commit_part(work->store, part, err);
}

static bool add_all(const worker *work, kino_sources sources, kino_error *err)
{
    kino_extractor *extractor = work->extractor;
    const size_t at_once = extractor->texts ? QUERIES_IN_A_PART : 1;
    kino_progress_bar progress = kino_progress_start(extractor->texts ? "queries" : "videos", 0, (long)sources.count);
    size_t done = 0;
    kino_report_under(extractor, &progress, &done);
    bool added = true;
    for (; added && done < sources.count; done += at_once) {
        const kino_source *next = &sources.items[done];
        kino_progress_show(&progress, (long)done, "");
        if (!work->tally->added) /* those that are passed over must not count towards the pace */
            progress = kino_progress_start(progress.label, (long)done, progress.total);
        added = kino_not_interrupted(err) &&
                (extractor->texts ? add_queries(work, next, KINO_MIN(at_once, sources.count - done), err)
                                  : add_video(work, next, err));
    }
    kino_report_under(extractor, NULL, NULL);
    kino_progress_clear();
    return added;
}

static bool read_labels(worker *work, kino_sources *sources, kino_error *err)
{
    const kino_recipe_config *recipe = &work->job->recipe;
    if (!recipe->kind->recorded_as)
        return true;
    if (!recipe->labels.count)
        return kino_fail_usage(err, "the recipe %s needs labels=PATH; see `kino extract %s --help`", recipe->kind->name,
                               recipe->kind->name);
    if (!kino_read_summary_set(recipe->kind->labelled_as, &recipe->labels, work->arena, &work->labels, err))
        return false;
    kino_find_labels(&work->labels, sources, work->arena);
    return true;
}

bool kino_extract(const kino_extraction *job, kino_arena *arena, kino_extraction_tally *tally, kino_error *err)
{
    KINO_SCOPED_ARENA(held);
    worker work = {job, arena, .tally = tally};
    kino_sources sources = {0};
    *tally = (kino_extraction_tally){0};
    if (!kino_list_sources(job->inputs, job->recipe.kind->input == KINO_FROM_TEXT, arena, &sources, err) ||
        !read_labels(&work, &sources, err))
        return false;
    work.store = kino_store_open(job->output, &held, err);
    if (!work.store)
        return false;
    work.extractor = kino_extractor_for(&job->recipe, job->given ? job->given : "", job->device, &held, err);
    if (!work.extractor || !kino_store_load(work.store, work.extractor->recipe, err))
        return false;
    tally->recipe = kino_format(arena, "%s", work.extractor->recipe.text);
    kino_catch_interrupts(&held);
    if (add_all(&work, sources, err) && kino_store_assemble(work.store, err))
        return true;
    kino_set_error(err, err->status, "%s; what is done is kept, and the same command resumes",
                   kino_format(&held, "%s", err->message));
    return false;
}
