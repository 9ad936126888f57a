/* What the tests of extraction share. */
#pragma once

#include "base/text.h"
#include "data/formats/h5.h"
#include "support/backbones.h"
#include "support/report.h"
#include "support/videos.h"

#include <string.h>

/* Runs in the scratch folder. */
#define kino(...) run("cd %s && HF_HUB_OFFLINE=1 kino %s", scratch_path(""), kino_format(arena, __VA_ARGS__))
#define shell(...) assert_int_equal(run("cd %s && %s", scratch_path(""), kino_format(arena, __VA_ARGS__)).status, 0)

static inline void assert_misused(outcome done, const char *cause)
{
    assert_int_equal(done.status, KINO_STATUS_USAGE);
    assert_contains(done.err, cause);
}

/* Shots of two seconds at 10 frames a second, each one of FFmpeg's patterns: "testsrc smptebars". */
static inline const char *clip(const char *name, const char *patterns)
{
    const kino_strings sources = kino_split_words(patterns, " ", arena);
    const char *graph = "", *labels = "";
    for (size_t i = 0; i < sources.count; i++) {
        graph = kino_format(arena, "%s%s=s=96x64:r=10:d=2,format=yuv420p,setsar=1[s%zu];", graph, sources.items[i], i);
        labels = kino_format(arena, "%s[s%zu]", labels, i);
    }
    return scratch_video(name, "-filter_complex '%s%sconcat=n=%zu' -c:v mpeg4 -q:v 2", graph, labels, sources.count);
}

static inline kino_array stored(const char *file, const char *key)
{
    KINO_SCOPED_ARENA(opened);
    kino_h5 *h5 = kino_h5_open(scratch_path(file), &opened, &err);
    kino_array array;
    assert_ok(h5 && kino_h5_read(h5, key, KINO_AS_FLOAT, arena, &array, &err));
    return array;
}

#define assert_shape(array, text) assert_string_equal(kino_array_shape_text((kino_array[]){array}, arena), text)
#define assert_stored(file, key, ...)                                    \
    do {                                                                 \
        const double expected[] = {__VA_ARGS__};                         \
        const kino_array found = stored(file, key);                      \
        assert_int_equal(kino_array_size(&found), KINO_COUNT(expected)); \
        for (size_t i = 0; i < KINO_COUNT(expected); i++)                \
            assert_near(found.floats[i], expected[i], 1e-5);             \
    } while (0)

/* CLIP, with a tokenizer beside it whose only word is "the". */
static inline const char *tiny_clip_with_merges(void)
{
    shell("{ printf '#version: 0.2\\nt h\\nth e</w>\\n'; seq -f '~ %%g' 48892; } >merges.txt");
    return tiny_clip();
}

/* Puts these files, or one file of weights, into the Hub's cache that a page's commands use. */
static inline void cache_model(const char *owner, const char *name, const char *files)
{
    static const char revision[] = "0123456789012345678901234567890123456789";
    const char *cache = kino_format(arena, "hub/hub/models--%s--%s", owner, name);
    scratch_file(kino_format(arena, "%s/refs/main", cache), revision);
    scratch_file(kino_format(arena, "%s/.no_exist/%s/config.json", cache, revision), "");
    shell("to=%s/snapshots/%s && mkdir -p $to && cp %s $to && cd $to && { test -f model.safetensors || mv "
          "*.safetensors model.safetensors; }",
          cache, revision, files);
}
