/* Videos with actions: noise, plus a pattern inside each action and others at its start and its end. */
#include "demo.h"

#include "base/files.h"
#include "data/formats/json.h"
#include "data/formats/npy.h"

#include <math.h>
#include <string.h>

const char *const class_names[CLASS_COUNT] = {"Climb", "Dive", "Jump", "Throw"};

enum { INSIDE, AT_START, AT_END, PATTERN_COUNT };
static const double strength = 0.7; /* of a pattern in each channel, against noise of 1 */

static double between(kino_random *random, double low, double high)
{
    return low + (high - low) * kino_random_uniform(random);
}

/* Classes share a part of each pattern, so that few labels teach something and more teach more. */
static double pattern_value(int class, int pattern, int channel)
{
    const uint64_t place = (uint64_t)pattern * WIDTH + (uint64_t)channel;
    kino_random common = kino_random_stream(0, "pattern", place),
                own = kino_random_stream(0, class_names[class], place);
    return strength * (0.8 * kino_random_normal(&common) + 0.6 * kino_random_normal(&own));
}

static double bump(double distance) { return exp(-distance * distance / 2); }

static void draw_features(demo_video *video, kino_random *random)
{
    double patterns[WIDTH][PATTERN_COUNT];
    for (int c = 0; c < WIDTH; c++)
        for (int pattern = 0; pattern < PATTERN_COUNT; pattern++)
            patterns[c][pattern] = pattern_value(video->class, pattern, c);
    for (int t = 0; t < video->steps; t++) {
        double inside = 0, at_start = 0, at_end = 0;
        for (int i = 0; i < video->action_count; i++) {
            const double start = video->actions[i][0], end = video->actions[i][1];
            inside += fmax(fmin(end, t + 1) - fmax(start, t), 0);
            at_start += bump(t + 0.5 - start);
            at_end += bump(t + 0.5 - end);
        }
        for (int c = 0; c < WIDTH; c++)
            video->features[t * WIDTH + c] = (float)(kino_random_normal(random) + inside * patterns[c][INSIDE] +
                                                     at_start * patterns[c][AT_START] + at_end * patterns[c][AT_END]);
    }
}

static void draw_class_scores(demo_video *video, kino_random *random)
{
    double sum = 0;
    for (int class = 0; class < CLASS_COUNT; class ++) {
        video->class_scores[class] = exp(kino_random_normal(random) + (class == video->class ? 3 : 0));
        sum += video->class_scores[class];
    }
    for (int class = 0; class < CLASS_COUNT; class ++)
        video->class_scores[class] /= sum;
}

void plant_actions(demo_video *video, demo_lengths lengths, kino_random *random, kino_arena *arena)
{
    for (double end = 0; video->action_count < MAX_ACTIONS; video->action_count++) {
        const double start = end + between(random, lengths.shortest, lengths.longest);
        end = start + between(random, lengths.shortest, lengths.longest);
        if (end > video->steps - 2)
            break;
        video->actions[video->action_count][0] = start;
        video->actions[video->action_count][1] = end;
    }
    video->features = kino_alloc(arena, (size_t)video->steps * WIDTH, sizeof(float));
    draw_features(video, random);
    draw_class_scores(video, random);
}

kino_array resample(const demo_video *video, demo_sampling sampling, kino_arena *arena)
{
    const size_t rows = (size_t)lround((video->steps - sampling.first) / sampling.stride), width = sampling.channels;
    float *values = kino_alloc(arena, rows * width, sizeof *values);
    for (size_t row = 0; row < rows; row++) {
        const size_t step = (size_t)fmin(sampling.first + (double)row * sampling.stride, video->steps - 1);
        memcpy(values + row * width, video->features + step * WIDTH + sampling.first_channel, width * sizeof *values);
    }
    return (kino_array){2, {rows, width}, values, NULL};
}

bool write_resampled(const char *folder, const demo_video *videos, int count, demo_sampling sampling, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    bool written = kino_make_folder(folder, err);
    for (int i = 0; written && i < count; i++) {
        const kino_array rows = resample(&videos[i], sampling, &arena);
        written = kino_npy_write(kino_format(&arena, "%s/%s.npy", folder, videos[i].name), &rows, err);
    }
    return written;
}

double action_seconds(const demo_video *video, int action, int side, double seconds_per_step)
{
    return round(10 * video->actions[action][side] * seconds_per_step) / 10;
}

void add_annotations(cJSON *entry, const demo_video *video, double seconds_per_step)
{
    cJSON *annotations = cJSON_AddArrayToObject(entry, "annotations");
    for (int i = 0; i < video->action_count; i++) {
        const double segment[] = {action_seconds(video, i, 0, seconds_per_step),
                                  action_seconds(video, i, 1, seconds_per_step)};
        cJSON *annotation = kino_json_append(annotations);
        kino_json_add_numbers(annotation, "segment", segment, 2);
        cJSON_AddStringToObject(annotation, "label", class_names[video->class]);
    }
}
