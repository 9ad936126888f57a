/* The annotations as the datasets' authors published them. */
#include "base/files.h"
#include "data/formats/mat.h"
#include "data/formats/table.h"
#include "eval/benchmarks/summarization/files.h"

#include <string.h>

enum { SUMME_VIDEOS = 25, LOWEST_RATING = 1, HIGHEST_RATING = 5 };

/* The video that is called video_k, where k is `index` + 1. */
static kino_summary_detail *numbered_video(kino_annotations *truth, const char *path, size_t index, const char *name,
                                           kino_error *err)
{
    const char *id = kino_format(truth->arena, "video_%zu", index + 1);
    return kino_meet_video(truth, path, id, name ? kino_format(truth->arena, "%s", name) : NULL, err);
}

bool kino_number_summe_videos(kino_annotations *truth, kino_error *err)
{
    kino_summary_set *set = truth->detail;
    const char *names[SUMME_VIDEOS];
    if (!set->unnumbered)
        return true;
    set->unnumbered = false;
    for (size_t i = 0; i < SUMME_VIDEOS; i++)
        names[i] = truth->videos.items[i].id;
    kino_sort_names(&(kino_strings){names, SUMME_VIDEOS, SUMME_VIDEOS});
    for (size_t i = 0; i < SUMME_VIDEOS; i++)
        if (!numbered_video(truth, NULL, i, names[i], err))
            return kino_fail_at(err, "%s.mat", names[i]);
    return true;
}

static bool take_summe_video(kino_annotations *truth, const char *path, const kino_mat *marks, kino_error *err)
{
    if (!marks->array.doubles)
        return kino_fail(err, "expected a matrix");
    kino_summary_detail *video = kino_meet_video(truth, path, NULL, kino_file_stem(path, truth->arena), err);
    ((kino_summary_set *)truth->detail)->unnumbered = truth->videos.count == SUMME_VIDEOS;
    return video && kino_set_summaries(video, &marks->array, truth->arena, err) &&
           kino_set_frames(video, video->truth.annotated_frames, err);
}

/* The ratings [raters, frames] of the video at `index` in any of TVSum's files, for the caller to fill; or NULL. */
static uint8_t *new_ratings(kino_annotations *truth, const char *path, size_t index, const char *name, size_t raters,
                            size_t frames, kino_error *err)
{
    kino_summary_detail *video = numbered_video(truth, path, index, name, err);
    if (!video || !kino_set_frames(video, (double)frames, err))
        return NULL;
    if (raters < 1 || raters > KINO_MOST_ANNOTATORS) {
        kino_set_error(err, KINO_STATUS_FAILED, "%zu raters, but a video has 1 to %d", raters, KINO_MOST_ANNOTATORS);
        return NULL;
    }
    uint8_t *ratings = KINO_NEW(truth->arena, uint8_t, raters * frames);
    video->truth.raters = (int)raters;
    video->truth.ratings = ratings;
    return ratings;
}

static bool bad_rating(size_t frame, kino_error *err)
{
    return kino_fail(err, "the rating of frame %zu is not one of %d to %d", frame, LOWEST_RATING, HIGHEST_RATING);
}

static bool take_rating_matrix(kino_annotations *truth, const char *path, size_t index, const char *name,
                               const kino_array *matrix, kino_error *err)
{
    if (!name || !matrix->doubles || matrix->rank != 2)
        return kino_fail(err, "expected a text in `video` and a matrix in `user_anno`");
    const size_t count = kino_array_size(matrix);
    uint8_t *ratings = new_ratings(truth, path, index, name, matrix->shape[0], matrix->shape[1], err);
    if (!ratings)
        return false;
    for (size_t i = 0; i < count; i++) {
        const double rating = matrix->doubles[i];
        if (!(rating >= LOWEST_RATING && rating <= HIGHEST_RATING) || rating != (int)rating)
            return bad_rating(i % matrix->shape[1], err);
        ratings[i] = (uint8_t)rating;
    }
    return true;
}

static bool take_tvsum_struct(kino_annotations *truth, const char *path, const kino_mat *tvsum, kino_error *err)
{
    const kino_mat *names = kino_mat_find(tvsum, "video"), *ratings = kino_mat_find(tvsum, "user_anno");
    if (!names || !ratings || names->count != ratings->count)
        return kino_fail(err, "expected a struct with the fields video and user_anno");
    for (size_t i = 0; i < names->count; i++)
        if (!take_rating_matrix(truth, path, i, names->items[i].text, &ratings->items[i].array, err))
            return kino_fail_at(err, "element %zu", i + 1);
    return true;
}

static bool take_tvsum_shots(kino_annotations *truth, const char *path, const kino_mat *cells, kino_error *err)
{
    for (size_t i = 0; i < cells->count; i++) {
        const double *bounds = cells->items[i].array.doubles;
        const size_t count = bounds ? kino_array_size(&cells->items[i].array) : 0;
        if (!count)
            return kino_fail(err, "cell %zu: expected a row of frame numbers", i + 1);
        kino_summary_detail *video = numbered_video(truth, path, i, NULL, err);
        if (!video || !kino_set_frames(video, bounds[count - 1], err) ||
            !kino_set_shots(video, bounds, count - 1, truth->arena, err))
            return kino_fail_at(err, "cell %zu", i + 1);
    }
    return true;
}

/* A file of the other dataset is passed over, so that one folder may hold both. */
static bool read_mat(kino_annotations *truth, const char *path, kino_error *err)
{
    static const char *const names[] = {"user_score", "tvsum50", "shot_boundaries", NULL};
    KINO_SCOPED_ARENA(scratch);
    kino_mat value;
    if (!kino_mat_read(path, names, &scratch, &value, err))
        return false;
    const bool summe = strcmp(value.name, names[0]) == 0, rated = strcmp(value.name, names[1]) == 0;
    if (summe != (((const kino_summary_set *)truth->detail)->dataset == KINO_SUMME))
        return true;
    return (summe   ? take_summe_video
            : rated ? take_tvsum_struct
                    : take_tvsum_shots)(truth, path, &value, err) ||
           kino_fail_at(err, "%s: %s", path, value.name);
}

enum { VIDEO, CATEGORY, RATINGS };

/* From a text such as "3,3,4". */
static bool parse_ratings(const char *text, uint8_t *ratings, size_t *count, kino_error *err)
{
    for (*count = 0;; text++) {
        while (*text == ' ')
            text++;
        const int rating = *text++ - '0';
        if (rating < LOWEST_RATING || rating > HIGHEST_RATING || (*text && *text != ','))
            return bad_rating(*count, err);
        ratings[(*count)++] = (uint8_t)rating;
        if (!*text)
            return true;
    }
}

static bool take_rating_rows(kino_annotations *truth, const char *path, const kino_table *table, size_t index,
                             const kino_ints *rows, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    uint8_t *ratings = NULL;
    for (size_t u = 0, frames = 0, count; u < rows->count; u++) {
        const int row = rows->items[u];
        const char *text = kino_table_text(table, row, RATINGS), *name = kino_table_text(table, row, VIDEO);
        uint8_t *parsed = KINO_NEW(&scratch, uint8_t, strlen(text) / 2 + 1);
        if (!parse_ratings(text, parsed, &count, err) ||
            (!ratings && !(ratings = new_ratings(truth, path, index, name, rows->count, frames = count, err))))
            return kino_table_fail_at(table, row, err);
        if (count != frames)
            return kino_table_fail(table, row, err, "%zu frames, but the first row of %s has %zu", count, name, frames);
        memcpy(ratings + u * frames, parsed, frames);
    }
    return true;
}

/* A row for each rater of each video. */
static bool read_rating_table(kino_annotations *truth, const char *path, kino_error *err)
{
    static const kino_column columns[] = {[VIDEO] = {.names = "video_id|video|id"},
                                          [CATEGORY] = {.names = "category", .optional = true},
                                          [RATINGS] = {.names = "annotations|annotation|anno|ratings|scores"},
                                          {0}};
    KINO_SCOPED_ARENA(scratch);
    kino_table table;
    if (!kino_table_read(path, columns, KINO_HEADER_OPTIONAL, &scratch, &table, err))
        return false;
    kino_names videos = {0};
    kino_ints *rows = KINO_NEW(&scratch, kino_ints, table.rows);
    for (size_t row = 0; row < table.rows; row++) {
        const char *name;
        if (!kino_table_name(&table, row, VIDEO, &name, err))
            return false;
        if (!strchr(kino_table_text(&table, row, RATINGS), ','))
            return kino_table_fail(&table, row, err, "expected an id, a category and a list of ratings, between tabs");
        kino_ints *own = &rows[kino_names_add(&scratch, &videos, name)];
        KINO_PUSH(&scratch, own, (int)row);
    }
    for (size_t i = 0; i < videos.list.count; i++) {
        if (rows[i].count != rows[0].count)
            return kino_table_fail(&table, rows[i].items[0], err, "%s has %zu rows, but %s has %zu",
                                   videos.list.items[i], rows[i].count, videos.list.items[0], rows[0].count);
        if (!take_rating_rows(truth, path, &table, i, &rows[i], err))
            return false;
    }
    return table.rows || kino_fail(err, "%s: has no ratings", path);
}

bool kino_read_raw_summaries(kino_annotations *truth, const char *path, kino_error *err)
{
    if (kino_has_extension(path, "info.tsv")) /* titles and links, beside the ratings in TVSum's download */
        return true;
    return (kino_has_extension(path, ".mat") ? read_mat : read_rating_table)(truth, path, err);
}
