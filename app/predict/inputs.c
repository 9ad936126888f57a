#include "app/predict/inputs.h"

#include "base/files.h"
#include "base/text.h"

#include <string.h>

bool kino_list_input(const char *input, kino_feature_config format, kino_arena *arena, kino_input_videos *out,
                     kino_error *err)
{
    const kino_strings streams = kino_split_text(input, kino_exists(input) ? "" : ",", arena);
    /* Each stream is scaled on its own, so a file in which they are joined already would give other values. */
    if (format.unit_rows && format.streams.count > 1 && streams.count != format.streams.count)
        return kino_fail(err, "%s: the model takes %zu streams, like %s and %s; join their paths with commas", input,
                         format.streams.count, format.streams.items[0], format.streams.items[1]);
    format.root = "";
    format.streams = streams;
    format.lazy = true;
    *out = (kino_input_videos){.format = format};
    return kino_features_list(&format, arena, &out->names, err);
}

bool kino_open_input(kino_input_videos *input, kino_arena *arena, kino_error *err)
{
    input->features = kino_features_open(&input->format, input->names, arena, err);
    return input->features;
}
