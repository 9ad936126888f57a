/* A summary with no model: KTS cuts the video into shots, and those are kept that best stand for all the others.
 * A shot stands for another by the cosine of their mean features; each choice is the one that adds the most. */
#include "app/predict/builtin/tasks.h"
#include "base/blas.h"
#include "data/features/features.h"
#include "eval/benchmarks/summarization/summarization.h"
#include "train/tasks/answers.h"

typedef struct {
    int longest;
} summary_task;

#define OPTION(field, ...) KINO_OPTION(summary_task, field, __VA_ARGS__)
static const kino_option options[] = {
    OPTION(longest, .preset = "8", .range = "[1, inf)",
           .help = "A shot has at most so many steps, and at most a third of the summary."),
    {0},
};
static const kino_section sections[] = {{"eval", options, 0}, {0}};

static bool open_to_predict(void *self __attribute__((unused)), const kino_request *request __attribute__((unused)),
                            kino_input_format *format, kino_error *err __attribute__((unused)))
{
    *format = (kino_input_format){.video = {.key = "features|rmac-features", .unit_rows = true}};
    return true;
}

typedef struct {
    int first, steps;
    double *likeness; /* [shots] */
    double covered;   /* the likeness of the nearest kept shot */
    int nearest;
    bool kept;
} shot;

static shot *compare_shots(const kino_rows *features, int first, kino_ints ends, kino_arena *arena)
{
    const size_t width = features->width, count = ends.count;
    shot *shots = KINO_NEW(arena, shot, count);
    float *means = KINO_NEW(arena, float, count *width);
    for (size_t s = 0; s < count; first = ends.items[s++]) {
        shots[s] = (shot){first, ends.items[s] - first, KINO_NEW(arena, double, count), .covered = -1};
        for (size_t i = first * width; i < ends.items[s] * width; i++)
            means[s * width + i % width] += features->values[i];
        kino_unit_features(means + s * width, 1, width);
        for (size_t other = 0; other <= s; other++)
            shots[s].likeness[other] = shots[other].likeness[s] =
                kino_precise_dot(means + s * width, means + other * width, (int)width);
    }
    return shots;
}

/* Of those that fit, or -1. */
static int most_telling(const shot *shots, int count, int room)
{
    int best = -1;
    double best_gain = -1;
    for (int s = 0; s < count; s++) {
        if (shots[s].kept || shots[s].steps > room)
            continue;
        double gain = 0;
        for (int other = 0; other < count; other++)
            gain += shots[other].steps * KINO_MAX(shots[s].likeness[other] - shots[other].covered, 0);
        if (gain > best_gain) {
            best = s;
            best_gain = gain;
        }
    }
    return best;
}

/* Returns the room that is left. */
static int keep_shots(shot *shots, int count, int room)
{
    for (int s; (s = most_telling(shots, count, room)) >= 0; room -= shots[s].steps) {
        shots[s].kept = true;
        for (int other = 0; other < count; other++)
            if (other == s || (!shots[other].kept && shots[s].likeness[other] > shots[other].covered)) {
                shots[other].covered = shots[s].likeness[other];
                shots[other].nearest = s;
            }
    }
    return room;
}

/* A kept shot's score is the share of the video that it stands for. */
static void add_kept(const shot *shots, int count, int steps, double duration, kino_arena *arena,
                     kino_segments *summary)
{
    for (int s = 0; s < count; s++) {
        if (!shots[s].kept)
            continue;
        double share = 0;
        for (int other = 0; other < count; other++)
            share += shots[other].nearest == s ? (double)shots[other].steps / steps : 0;
        KINO_PUSH(arena, summary,
                  kino_span_of_steps(shots[s].first, shots[s].first + shots[s].steps, steps, duration, share));
    }
}

/* Half as many shots again as their length calls for. An automatic count would cut restless footage at every step. */
static kino_kts_settings shots_for(const summary_task *task, int steps, int room)
{
    const int longest = KINO_MIN(KINO_MAX(room / 3, 1), task->longest);
    return (kino_kts_settings){.fixed = true, .count = 3 * (steps - 1) / (2 * longest), .max_length = longest};
}

/* Each window of a long video gets its share of the summary, and what the windows before it left over. */
static bool summarize(const void *self, const kino_new_video *input, kino_labels found __attribute__((unused)),
                      kino_arena *arena, kino_answer *answer, kino_error *err)
{
    const kino_video *video = input->video;
    const int steps = video->features.count;
    const double budget = input->budget ? input->budget : KINO_USUAL_BUDGET;
    const int *window = kino_even_parts(steps, input->window ? input->window : KINO_KTS_WINDOW, arena);
    kino_segments summary = {0};
    for (int first = 0, kept = 0; *window; first += *window++) {
        KINO_SCOPED_ARENA(part);
        const int so_far = kino_summary_room(first + *window, budget);
        kino_ints ends = {0};
        if (!kino_add_shot_ends(video, first, *window, shots_for(self, *window, so_far - kept), &part, &ends, err))
            return false;
        shot *shots = compare_shots(&video->features, first, ends, &part);
        kept = so_far - keep_shots(shots, (int)ends.count, so_far - kept);
        add_kept(shots, (int)ends.count, steps, video->timeline.duration, arena, &summary);
        answer->shots += (int)ends.count;
    }
    kino_add_list(answer, "summary", summary, arena);
    return true;
}

const kino_task kino_summary_builtin = {
    .name = "summary",
    .summary = "the shots, by KTS on frozen features, that are most like all the others",
    .recipe = "resnet50",
    .takes_any_recipe = true,
    .size = sizeof(summary_task),
    .sections = sections,
    .open_to_predict = open_to_predict,
    .answer = summarize,
};
