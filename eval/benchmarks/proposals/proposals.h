/* The four benchmarks of temporal proposals and detection, for predictions in memory:
 *
 *     kino_scoring job = kino_new_scoring(kino_find_benchmark("thumos-proposals", err), published, arena);
 *     job.skip = ...;  and to read the truth from files, job.truth and job.subset
 *     kino_read_segment_truth(&job, &truth, err);  or kino_add_segments(&truth, ...) for each video
 *     kino_add_segments(&predictions, "video_test_0000004", &proposals, arena);
 *     kino_score_segments(&job, &truth, &predictions, &result, err);
 *
 * Times are seconds, except that thumos-proposals takes frames. */
#pragma once

#include "eval/metrics/segments.h"
#include "kino/score.h"

/* The instances or the predictions of many videos. Zeroed, it is empty. */
typedef struct {
    kino_names videos;
    kino_names labels; /* the rows' labels are numbers of these; empty where there are no classes */
    kino_segments rows;
    const char *subset; /* that of a truth read from files which name their subsets; else NULL */
} kino_segment_set;

/* Adds a video, even one without rows. */
void kino_add_segments(kino_segment_set *set, const char *video, const kino_segments *segments, kino_arena *arena);

/* The job's subset of its truth files. */
bool kino_read_segment_truth(const kino_scoring *job, kino_segment_set *truth, kino_error *err);

/* Videos and labels are matched by name; a leading "v_" may be present on either side.
 * A video of the truth without instances takes no part. The result needs nothing of the two sets afterwards. */
bool kino_score_segments(const kino_scoring *job, const kino_segment_set *truth, const kino_segment_set *predictions,
                         kino_result *result, kino_error *err);

/* ".csv" for thumos-proposals, else ".json". */
const char *kino_segments_extension(const kino_benchmark *benchmark);
/* Writes predictions in the benchmark's official format, with every digit. */
bool kino_write_segments(const kino_benchmark *benchmark, const kino_segment_set *predictions, const char *path,
                         kino_error *err);
