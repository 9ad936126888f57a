/* KTS on a window of a new video. */
#include "train/tasks/shot_ends.h"

bool kino_add_shot_ends(const kino_video *input, int first, int steps, kino_kts_settings kts, kino_arena *arena,
                        kino_ints *ends, kino_error *err)
{
    if (kts.max_length == 1 || steps == 1) {
        for (int step = 1; step <= steps; step++)
            KINO_PUSH(arena, ends, first + step);
        return true;
    }
    KINO_SCOPED_ARENA(scratch);
    const size_t width = input->features.width;
    kino_summary_detail video = {.truth.timeline.frames = KINO_FRAMES_PER_STEP * steps};
    const kino_summary_timeline *timeline = &video.truth.timeline;
    kino_pick_regular_steps(&video.truth.timeline, &scratch);
    if (!kino_cut_into_shots(&video, input->features.values + first * width, (int)width, kts, input->id, &scratch, err))
        return false;
    for (int shot = 1; shot <= timeline->shots; shot++)
        KINO_PUSH(arena, ends, first + timeline->bounds[shot] / KINO_FRAMES_PER_STEP);
    return true;
}
