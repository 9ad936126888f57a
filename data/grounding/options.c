#include "data/grounding/steps.h"

#include <stdlib.h>
#include <string.h>

#define OPTION(field, ...) KINO_OPTION(kino_grounding_config, field, __VA_ARGS__)
const kino_option kino_grounding_options[] = {
    OPTION(benchmark, .preset = "moments",
           .choices = "moments|qvhighlights|charades|tacos|nlq|tvsum-highlights|youtube-highlights|qfvs",
           .help = "how predictions are written and scored; moments is for your own data"),
    OPTION(train, .preset = "[]", .help = "annotations to train on, a file for each corpus"),
    OPTION(validation, .preset = "", .help = "annotations that are held out"),
    OPTION(test, .preset = "", .help = "annotations to score"),
    OPTION(splits, .preset = "", .help = "each domain's train and val videos, if data.train is one object of videos"),
    OPTION(manifest, .preset = "", .help = "your own queries with their splits, in place of those four"),
    OPTION(checkout, .preset = "", .help = "UniVTG's repository, for the splits and QFVS's tags that its data lacks"),
    OPTION(folds, .preset = "[]", .help = "the domains that each get a model; for QFVS, the videos tested in turn"),
    OPTION(fold, .preset = "", .help = "one of those alone"),
    OPTION(streams, .preset = "[slowfast:2304, clip:512]", .fixes_weights = true, .binds_init = true,
           .help = "name:width of each kind of video features, in the order of their joining"),
    OPTION(video, .preset = "vid_{stream}", .help = "folder or HDF5 file of a stream; for all corpora, or for each"),
    OPTION(text, .preset = "txt_clip", .help = "the same for the queries' tokens"),
    OPTION(text_width, .preset = "512", .range = "[1, 65536]", .fixes_weights = true, .help = "values in a token"),
    OPTION(text_prefix, .preset = "", .help = "what stands before a query's id in the name of its features"),
    OPTION(max_clips, .preset = "0", .range = "[0, inf)", .help = "a dataset's videos are cut to this; 0 for no cut"),
    OPTION(max_words, .preset = "0", .range = "[0, inf)", .help = "the same for a query's tokens"),
    OPTION(normalize_video, .preset = "true", .fixes_weights = true, .help = "give each stream's clips unit length"),
    OPTION(zero_video, .preset = "false", .help = "replace the video's features by zeros, to measure the prior alone"),
    OPTION(clip_seconds, .preset = "2", .range = "(0, inf)",
           .help = "length of a clip; for all corpora, or for each; [] is 2, if the data bear that out"),
    OPTION(min_seconds, .preset = "0", .range = "[0, inf)", .help = "shorter training windows are widened; likewise"),
    OPTION(kinds, .preset = "interval", .help = "point, interval or curve, for train.labels=native; likewise"),
    OPTION(one_clip_length, .preset = "false", .published = "true",
           .help = "the first clip_seconds serves all corpora"),
    OPTION(shifted_anchor, .preset = "false", .published = "true", .learned = true,
           .help = "anchor clip i at i + clip_seconds / 2, not at its centre"),
    OPTION(concept_queries, .preset = "false", .help = "QFVS: also train on each concept alone, against its tags"),
    OPTION(loses_first_shot, .preset = "false", .published = "true", .help = "those lack their concept's first shot"),
    {0},
};

enum { MOST_WIDTH = 1 << 20 };

static bool parse_stream(const char *text, kino_arena *arena, kino_named_stream *stream, kino_error *err)
{
    const char *colon = strchr(text, ':');
    char *end = NULL;
    const long width = colon ? strtol(colon + 1, &end, 10) : 0;
    if (width < 1 || width > MOST_WIDTH || *end || colon == text)
        return kino_fail(err, "data.streams: '%s' is not a name and a width, such as clip:512", text);
    *stream = (kino_named_stream){kino_copy_text(arena, text, colon - text), (int)width};
    return true;
}

bool kino_grounding_formats(const kino_grounding_config *config, kino_arena *arena, kino_feature_config *video,
                            kino_feature_config *text, kino_error *err)
{
    *video = *text = kino_data_features(&config->common, (kino_strings){0}, 0);
    for (size_t i = 0; i < config->streams.count; i++) {
        kino_named_stream stream;
        if (!parse_stream(config->streams.items[i], arena, &stream, err))
            return false;
        KINO_PUSH(arena, &video->named, stream);
        video->width += stream.width;
    }
    video->unit_rows = config->normalize_video;
    KINO_PUSH(arena, &text->named, (kino_named_stream){"text", config->text_width});
    text->width = config->text_width;
    text->key = "last_hidden_state|features";
    text->unit_rows = text->of_queries = true;
    return video->width || kino_fail(err, "data.streams names no stream");
}

static bool check_counts(const kino_grounding_config *config, kino_error *err)
{
    const struct {
        const char *key;
        size_t count;
    } lists[] = {{"video", config->video.count},
                 {"text", config->text.count},
                 {"kinds", config->kinds.count},
                 {"clip_seconds", KINO_MAX(config->clip_seconds.count, 1)},
                 {"min_seconds", config->min_seconds.count}};
    for (size_t i = 0; i < KINO_COUNT(lists); i++)
        if (lists[i].count != 1 && lists[i].count != config->train.count + 1)
            return kino_fail(err,
                             "data.%s has %zu values; give one, or one for each of the %zu files of data.train "
                             "and a last for data.test",
                             lists[i].key, lists[i].count, config->train.count);
    for (size_t i = 0; config->streams.count > 1 && i < config->video.count; i++)
        if (!strstr(config->video.items[i], "{stream}"))
            return kino_fail(err, "data.video: '%s' needs a {stream} to tell the %zu streams apart",
                             config->video.items[i], config->streams.count);
    return true;
}

double kino_clip_seconds(const kino_grounding_config *config, size_t corpus)
{
    return config->clip_seconds.count ? KINO_OF_CORPUS(config->clip_seconds, corpus) : 2;
}

const kino_corpus *kino_grounding_corpora(const kino_grounding_config *config, kino_arena *arena, kino_error *err)
{
    static const char *const kinds[] = {"point", "interval", "curve"};
    if (!check_counts(config, err))
        return NULL;
    kino_corpus *corpora = KINO_NEW(arena, kino_corpus, config->train.count + 1);
    for (size_t i = 0; i <= config->train.count; i++) {
        const char *kind = KINO_OF_CORPUS(config->kinds, i);
        corpora[i] = (kino_corpus){.clip_seconds = kino_clip_seconds(config, config->one_clip_length ? 0 : i),
                                   .min_seconds = KINO_OF_CORPUS(config->min_seconds, i),
                                   .shifted_anchor = config->shifted_anchor,
                                   .max_clips = config->max_clips};
        while (strcmp(kinds[corpora[i].kind], kind) != 0)
            if (++corpora[i].kind == KINO_COUNT(kinds)) {
                kino_set_error(err, KINO_STATUS_FAILED, "data.kinds: '%s' is not point, interval or curve", kind);
                return NULL;
            }
    }
    return corpora;
}

const char *kino_fill_pattern(const char *pattern, const char *gap, const char *word, kino_arena *arena)
{
    const char *at = strstr(pattern, gap);
    return at ? kino_format(arena, "%.*s%s%s", (int)(at - pattern), pattern, word, at + strlen(gap)) : pattern;
}
