/* Reads tables of timed texts, and writes grounding labels as JSON lines. */
#include "app/label/rows.h"

#include "data/features/features.h"
#include "data/formats/json.h"
#include "data/formats/records.h"

#include <math.h>

/* To the microsecond, so that 3 x 0.1 is written as 0.3. */
static kino_digits seconds(double time) { return kino_json_digits(rint(time * 1e6) / 1e6); }

static void put_curve(FILE *file, kino_ints levels)
{
    fputs(", \"relevant_clip_ids\": [", file);
    for (size_t clip = 0; clip < levels.count; clip++)
        fprintf(file, "%s%zu", clip ? ", " : "", clip);
    fputs("], \"saliency_scores\": [", file);
    for (size_t clip = 0; clip < levels.count; clip++)
        fprintf(file, "%s[%d]", clip ? ", " : "", levels.items[clip]);
    fputc(']', file);
}

void kino_put_label(FILE *file, const kino_label_row *row, kino_labelling *job)
{
    if (!row->windows.count) {
        job->dropped++;
        return;
    }
    KINO_SCOPED_ARENA(scratch);
    fprintf(file, "{\"qid\": %s, \"query\": %s, \"vid\": %s, \"duration\": %s, \"relevant_windows\": [", row->qid,
            kino_json_quote(row->query, &scratch), kino_json_quote(row->video, &scratch), seconds(row->duration).text);
    for (size_t i = 0; i < row->windows.count; i++)
        fprintf(file, "%s[%s, %s]", i ? ", " : "", seconds(row->windows.items[i].start).text,
                seconds(row->windows.items[i].end).text);
    fputc(']', file);
    if (row->levels.count)
        put_curve(file, row->levels);
    fputs("}\n", file);
    job->rows++;
}

int kino_transcript_of(kino_transcripts *all, const char *video)
{
    const int number = kino_names_add(all->arena, &all->videos, video);
    if ((size_t)number == all->durations.count)
        KINO_PUSH(all->arena, &all->durations, 0);
    return number;
}

enum { VIDEO, TEXT, START, END, DURATION, QID };

static bool read_row(const kino_table *table, size_t row, kino_transcripts *all, kino_error *err)
{
    kino_timed_text text = {.qid = kino_table_text(table, row, QID)};
    const char *video;
    double duration = 0;
    if (!kino_table_name(table, row, VIDEO, &video, err) || !kino_table_name(table, row, TEXT, &text.text, err) ||
        !kino_table_seconds(table, row, START, &text.window.start, err) ||
        !kino_table_seconds(table, row, END, &text.window.end, err) ||
        !kino_table_positive(table, row, DURATION, &duration, err))
        return false;
    if (text.window.end < text.window.start)
        return kino_table_fail(table, row, err, "the caption ends before it starts");
    text.video = kino_transcript_of(all, video);
    double *known = &all->durations.items[text.video];
    if (duration > 0 && *known > 0 && duration != *known)
        return kino_table_fail(table, row, err, "%s lasts %g s here, but %g s in an earlier row", video, duration,
                               *known);
    *known = fmax(*known, duration);
    KINO_PUSH(all->arena, &all->texts, text);
    return true;
}

bool kino_read_timed_texts(const char *path, bool points, kino_transcripts *all, kino_error *err)
{
    static const char time[] = "time|timestamp|timestamp-sec";
    const kino_column columns[] = {
        [VIDEO] = KINO_VIDEO_COLUMN,
        [TEXT] = {.names = "text|query|caption|narration|narration-text"},
        [START] = {.names = points ? time : "start"},
        [END] = {.names = points ? time : "end"},
        [DURATION] = {"duration", .optional = true},
        [QID] = {"qid", .optional = true},
        {0},
    };
    kino_table table;
    if (!kino_records_read(path, columns, all->arena, &table, err))
        return false;
    for (size_t row = 0; row < table.rows; row++)
        if (!read_row(&table, row, all, err))
            return false;
    return true;
}

static bool find_durations(kino_transcripts *all, const kino_label_config *config, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_strings unknown = {0}, streams = {0};
    for (size_t video = 0; video < all->durations.count; video++)
        if (all->durations.items[video] == 0)
            KINO_PUSH(&scratch, &unknown, all->videos.list.items[video]);
    if (!unknown.count)
        return true;
    if (!*config->features)
        return kino_fail(err, "%s: the video's duration is unknown; give it in a column `duration`, or set features=",
                         unknown.items[0]);
    KINO_PUSH(&scratch, &streams, config->features);
    const kino_features *features =
        kino_features_open(&(kino_feature_config){.root = "", .streams = streams}, unknown, &scratch, err);
    for (size_t i = 0; features && i < unknown.count; i++)
        all->durations.items[kino_names_find(&all->videos, unknown.items[i])] =
            kino_features_steps(features, (int)i) * config->clip_seconds;
    return features;
}

bool kino_put_timed_texts(FILE *file, kino_transcripts *all, kino_labelling *job, kino_error *err)
{
    if (!find_durations(all, &job->config, err))
        return false;
    job->videos = (long)all->durations.count;
    int *seen = KINO_NEW(all->arena, int, all->durations.count);
    for (size_t i = 0; i < all->texts.count; i++) {
        KINO_SCOPED_ARENA(scratch);
        const kino_timed_text *text = &all->texts.items[i];
        kino_label_row row = {.query = text->text,
                              .video = all->videos.list.items[text->video],
                              .duration = all->durations.items[text->video]};
        const char *numbered = kino_format(&scratch, "%s_%d", row.video, seen[text->video]++);
        row.qid = kino_json_quote(*text->qid ? text->qid : numbered, &scratch);
        const kino_segment window = {fmax(text->window.start, 0), .end = fmin(text->window.end, row.duration)};
        if (window.start < window.end)
            KINO_PUSH(&scratch, &row.windows, window);
        kino_put_label(file, &row, job);
    }
    return job->rows || kino_fail(err, "no text lies inside its video; times must be in seconds");
}
