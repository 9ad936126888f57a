/* The inputs of UniVTG's losses, and how a batch's labels are packed into them. */
#include "models/univtg/univtg.h"

#include <string.h>

kino_univtg_labels kino_univtg_label_inputs(kino_grounding_batch in)
{
    kino_graph *graph = kino_graph_of(in.anchor);
    kino_arena *arena = kino_graph_arena(graph);
    const kino_grounding_room *room = in.room;
    const kino_shape clips = kino_shape_of(in.anchor), rows = kino_shape_of(in.position);
    const kino_shape near =
        kino_packed(graph, kino_grounding_name(room, "near_starts", arena), rows.items, rows.rows, rows.longest, 1);
    kino_univtg_labels labels;
    labels.foreground = kino_input(graph, kino_grounding_name(room, "foreground", arena), clips);
    labels.window = kino_input(graph, kino_grounding_name(room, "window", arena), kino_with_width(clips, 2));
    labels.classified = kino_input(graph, kino_grounding_name(room, "classified", arena), clips);
    labels.regressed = kino_input(graph, kino_grounding_name(room, "regressed", arena), clips);
    labels.positive = kino_input(graph, kino_grounding_name(room, "positive", arena), clips);
    labels.rival = kino_input(graph, kino_grounding_name(room, "rival", arena), clips);
    labels.same_place =
        kino_input(graph, kino_grounding_name(room, "same_place", arena), kino_with_width(clips, room->samples));
    labels.near_rows = kino_integer_input(graph, kino_grounding_name(room, "near_rows", arena), near);
    labels.place_near = kino_integer_input(graph, kino_grounding_name(room, "place_near", arena), clips);
    return labels;
}

typedef struct {
    const kino_grounding_room *room;
    const kino_univtg_target *targets;
    int count;
    const int *starts; /* of each sample's clips */
    kino_batch *batch;
    kino_arena *scratch;
} packing;

static float *cleared(const packing *p, const char *name, int width)
{
    float *values = kino_batch_floats(p->batch, kino_grounding_name(p->room, name, p->scratch));
    return memset(values, 0, sizeof *values * p->starts[p->count] * width);
}

static int *integers(const packing *p, const char *name)
{
    return kino_batch_integers(p->batch, kino_grounding_name(p->room, name, p->scratch));
}

static int clips_of(const packing *p, int sample) { return p->starts[sample + 1] - p->starts[sample]; }

static bool is_regressed(const kino_univtg_target *target, int clip)
{
    return target->window && target->foreground[clip];
}

static void fill_clips(const packing *p)
{
    float *foreground = cleared(p, "foreground", 1), *window = cleared(p, "window", 2);
    float *classified = cleared(p, "classified", 1), *regressed = cleared(p, "regressed", 1);
    for (int i = 0; i < p->count; i++) {
        const kino_univtg_target *target = &p->targets[i];
        for (int clip = 0; clip < clips_of(p, i); clip++) {
            *foreground++ = target->foreground[clip];
            *classified++ = !target->no_foreground_loss;
            *regressed++ = is_regressed(target, clip);
        }
        if (target->window)
            memcpy(window + 2 * (size_t)p->starts[i], target->window, sizeof *window * 2 * clips_of(p, i));
    }
}

/* A batch whose grades are all 0 has nothing to contrast. */
static bool has_grades(const packing *p)
{
    for (int i = 0; i < p->count; i++)
        for (int clip = 0; p->targets[i].grade && clip < clips_of(p, i); clip++)
            if (p->targets[i].grade[clip])
                return true;
    return false;
}

static void fill_contrasts(const packing *p)
{
    float *positive = cleared(p, "positive", 1), *rival = cleared(p, "rival", 1);
    float *same_place = cleared(p, "same_place", p->room->samples);
    if (!has_grades(p))
        return;
    for (int i = 0; i < p->count; i++) {
        const float *grade = p->targets[i].grade;
        const int chosen = p->targets[i].positive;
        if (!grade)
            continue;
        positive[p->starts[i] + chosen] = 1;
        for (int clip = 0; clip < clips_of(p, i); clip++)
            rival[p->starts[i] + clip] = clip == chosen || grade[clip] < grade[chosen];
        for (int other = 0; other < p->count; other++)
            if (chosen < clips_of(p, other))
                same_place[(size_t)(p->starts[other] + chosen) * p->room->samples + i] = 1;
    }
}

static bool is_near(const kino_univtg_target *target, int clips, int row)
{
    for (int clip = KINO_MAX(row - KINO_UNIVTG_REACH, 0); clip <= KINO_MIN(row + KINO_UNIVTG_REACH, clips - 1); clip++)
        if (is_regressed(target, clip))
            return true;
    return false;
}

/* A sample's runs of near rows follow each other without a gap: what a seam spoils is out of every clip's reach. */
static void fill_near(const packing *p)
{
    const int *row_starts = kino_grounding_starts(p->room, true, p->batch);
    int *starts = integers(p, "near_starts"), *rows = integers(p, "near_rows"), *place = integers(p, "place_near");
    int taken = 0;
    for (int i = 0; i < p->room->samples; i++) {
        for (int row = 0; row < row_starts[i + 1] - row_starts[i]; row++) {
            const bool near = is_near(&p->targets[i], clips_of(p, i), row);
            if (row < clips_of(p, i))
                place[p->starts[i] + row] = near ? taken : -1;
            if (near)
                rows[taken++] = row_starts[i] + row;
        }
        starts[i + 1] = taken;
    }
}

void kino_fill_univtg(const kino_grounding_room *room, const kino_univtg_target *targets, int count, kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    const packing p = {room, targets, count, kino_grounding_starts(room, false, batch), batch, &scratch};
    fill_clips(&p);
    fill_contrasts(&p);
    fill_near(&p);
}
