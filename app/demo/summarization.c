/* The four files of the eccv16 layout. A shot has a look of its own, which moves along one common direction as the shot
 * matters more; annotators see its importance through noise. */
#include "eval/benchmarks/summarization/summarization.h"
#include "base/files.h"
#include "demo.h"

#include <math.h>
#include <string.h>

enum { TVSUM_VIDEOS = 30, ANNOTATORS = 5, SHOTS = 24, SHORTEST_SHOT = 3, SHOT_LENGTHS = 5 };
static const double strength = 2, flicker = 0.3, disagreement = 0.1; /* against looks of 1 */

static kino_summary_timeline draw_timeline(kino_random *random, kino_arena *arena)
{
    int *bounds = KINO_NEW(arena, int, SHOTS + 1);
    for (int s = 0; s < SHOTS; s++)
        bounds[s + 1] =
            bounds[s] + KINO_FRAMES_PER_STEP * (SHORTEST_SHOT + (int)kino_random_below(random, SHOT_LENGTHS));
    kino_summary_timeline timeline = {bounds[SHOTS], .shots = SHOTS, .bounds = bounds};
    kino_pick_regular_steps(&timeline, arena);
    return timeline;
}

static void draw_shot(double importance, int steps, kino_random *random, float (*features)[WIDTH])
{
    kino_random common = kino_random_stream(0, "importance", 0);
    for (int c = 0; c < WIDTH; c++) {
        const double look = kino_random_normal(random) + strength * (importance - 0.5) * kino_random_normal(&common);
        for (int t = 0; t < steps; t++)
            features[t][c] = (float)((look + flicker * kino_random_normal(random)) / sqrt(WIDTH));
    }
}

static void draw_video(kino_random *random, kino_arena *arena, kino_summary_truth *truth, kino_rows *features)
{
    const kino_summary_timeline timeline = draw_timeline(random, arena);
    float(*rows)[WIDTH] = kino_alloc(arena, timeline.steps, sizeof *rows);
    float *gtscore = KINO_NEW(arena, float, timeline.steps);
    double seen[ANNOTATORS][SHOTS];
    for (int s = 0; s < SHOTS; s++) {
        const int first = timeline.bounds[s] / KINO_FRAMES_PER_STEP,
                  end = timeline.bounds[s + 1] / KINO_FRAMES_PER_STEP;
        const double importance = pow(kino_random_uniform(random), 2);
        draw_shot(importance, end - first, random, rows + first);
        for (int u = 0; u < ANNOTATORS; u++) {
            seen[u][s] = fabs(importance + disagreement * kino_random_normal(random));
            for (int t = first; t < end; t++)
                gtscore[t] += (float)(seen[u][s] / ANNOTATORS);
        }
    }
    kino_summary *summaries = KINO_NEW(arena, kino_summary, ANNOTATORS);
    for (int u = 0; u < ANNOTATORS; u++)
        summaries[u] = kino_choose_shots(&timeline, seen[u], KINO_KNAPSACK_FLOAT, 0.15, arena);
    *truth = (kino_summary_truth){timeline, ANNOTATORS, .annotated_frames = timeline.frames, summaries,
                                  .importance = gtscore};
    *features = (kino_rows){*rows, .count = timeline.steps, .width = WIDTH};
}

/* TVSum's raw file. Each rater sees a step's importance through noise, and marks its frames from 1 to 5. */
static void put_ratings(FILE *file, const void *content)
{
    const kino_video *videos = content;
    for (const kino_video *video = videos; video < videos + TVSUM_VIDEOS; video++)
        for (int u = 0; u < ANNOTATORS; u++) {
            const kino_summary_truth *truth = &((const kino_summary_detail *)video->detail)->truth;
            kino_random random = kino_random_stream(0, video->id, u);
            fprintf(file, "id_of_%s\tGA", video->id);
            for (int t = 0; t < truth->timeline.steps; t++) {
                const double seen = truth->importance[t] + disagreement * kino_random_normal(&random);
                for (int frame = 0; frame < KINO_FRAMES_PER_STEP; frame++)
                    fprintf(file, "%c%.0f", t || frame ? ',' : '\t', 1 + 4 * fmin(fabs(seen), 1));
            }
            fputc('\n', file);
        }
}

/* The sets that only train have neither shots nor summaries. */
static bool write_set(const char *folder, const char *name, int count, bool tested, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    kino_annotations set = {.arena = &arena};
    for (int v = 0; v < count; v++) {
        kino_random random = kino_random_stream(0, name, v);
        kino_video *video = kino_add_video(&set, kino_format(&arena, "video_%d", v + 1));
        kino_summary_detail *detail = video->detail = KINO_NEW(&arena, kino_summary_detail, 1);
        draw_video(&random, &arena, &detail->truth, &video->features);
        if (!tested)
            detail->truth.annotators = detail->truth.timeline.shots = 0;
    }
    const char *file = kino_format(&arena, "eccv16_dataset_%s_google_pool5.h5", name);
    return kino_write_summary_h5(kino_join_path(&arena, folder, file), &set, true, err) &&
           (strcmp(name, "tvsum") != 0 || kino_write_file(kino_join_path(&arena, folder, "ydata-tvsum50-anno.tsv"),
                                                          put_ratings, set.videos.items, err));
}

bool write_summarization(const char *folder, kino_error *err)
{
    return write_set(folder, "tvsum", TVSUM_VIDEOS, true, err) && write_set(folder, "summe", 15, true, err) &&
           write_set(folder, "ovp", 6, false, err) && write_set(folder, "youtube", 4, false, err);
}
