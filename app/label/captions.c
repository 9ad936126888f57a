/* Interval labels from timed captions: a manifest, or a SubRip or WebVTT file for each video. */
#include "app/label/rows.h"

#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "data/formats/decimal.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

static const kino_option options[] = {FEATURES_OPTION, CLIP_SECONDS_OPTION, {0}};

static bool is_subtitles(const char *path) { return kino_has_any_extension(path, ".srt .vtt"); }

/* "talk.srt", "talk.en.vtt" and "talk.pt-BR.vtt.gz" all belong to "talk". */
static const char *video_of(const char *path, kino_arena *arena)
{
    static const char *const endings[] = {".[gG][zZ]", ".???", ".[a-z][a-z]-*", ".[a-z][a-z]"};
    char *name = kino_format(arena, "%s", basename(path));
    for (size_t i = 0; i < KINO_COUNT(endings); i++) {
        char *dot = strrchr(name, '.');
        if (dot && fnmatch(endings[i], dot, 0) == 0)
            *dot = '\0';
    }
    return name;
}

static bool parse_clock(const char *text, double *seconds)
{
    const char *end = kino_parse_clock(text + strspn(text, " \t"), seconds);
    return end && strchr(" \t-", *end);
}

/* The length of the markup that `text` starts with, such as <i>, <00:01.000> or {\an8}; or 0. */
static size_t markup_length(const char *text)
{
    const bool tag = text[0] == '<' && (isalnum((unsigned char)text[1]) || text[1] == '/');
    if (!tag && strncmp(text, "{\\", 2) != 0)
        return 0;
    const size_t inside = strcspn(text + 1, tag ? "<>" : "{}");
    return text[inside + 1] == (tag ? '>' : '}') ? inside + 2 : 0;
}

/* The character that *text starts with, perhaps as an entity, and moves past it. */
static char take_character(const char **text)
{
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&nbsp;", "&quot;", "&#39;"};
    static const char meanings[] = "&<> \"'";
    for (size_t i = 0; i < KINO_COUNT(entities); i++)
        if (kino_starts_with(*text, entities[i])) {
            *text += strlen(entities[i]);
            return meanings[i];
        }
    return *(*text)++;
}

typedef KINO_LIST(char) characters;

static void add_words(characters *words, const char *line, kino_arena *arena)
{
    for (bool gap = true; *line;) {
        const size_t markup = markup_length(line);
        line += markup;
        if (markup)
            continue;
        const char next = take_character(&line);
        const bool space = isspace((unsigned char)next);
        if (!space && gap && words->count)
            KINO_PUSH(arena, words, ' ');
        if (!space)
            KINO_PUSH(arena, words, next);
        gap = space;
    }
}

/* A cue is a line with an arrow and the text up to the next empty line. All else is numbers, notes and styles. */
static bool read_subtitles(const char *path, kino_transcripts *all, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes bytes;
    if (!kino_read_text(path, &scratch, &bytes, err))
        return false;
    const size_t before = all->texts.count;
    const char *video = video_of(path, &scratch);
    char *rest = bytes.data;
    if (rest[strspn(rest, " \t\r\n")] && !strstr(rest, "-->") && !kino_starts_with(rest, "WEBVTT"))
        return kino_fail(err, "%s: has text, but no times such as 00:01:02,500 --> 00:01:04,000", path);
    for (int number = 1; *rest; number++) {
        const char *line = kino_next_line(&rest), *arrow = strstr(line, "-->");
        kino_timed_text cue = {.qid = ""};
        if (!arrow)
            continue;
        if (!parse_clock(line, &cue.window.start) || !parse_clock(arrow + strlen("-->"), &cue.window.end))
            return kino_fail(err, "%s: line %d: expected times such as 00:01:02,500 --> 00:01:04,000", path, number);
        if (cue.window.end < cue.window.start)
            return kino_fail(err, "%s: line %d: the caption ends before it starts", path, number);
        characters words = {0};
        for (; !strchr("\r\n", *rest) && !memmem(rest, strcspn(rest, "\r\n"), "-->", 3); number++)
            add_words(&words, kino_next_line(&rest), &scratch);
        if (!words.count)
            continue;
        cue.video = kino_transcript_of(all, video);
        cue.text = kino_copy_text(all->arena, words.items, words.count);
        KINO_PUSH(all->arena, &all->texts, cue);
    }
    if (all->texts.count == before)
        kino_warn("%s: it has no captions", path);
    return true;
}

static bool read_input(const char *path, kino_transcripts *all, kino_error *err)
{
    if (!kino_is_folder(path))
        return is_subtitles(path) ? read_subtitles(path, all, err) : kino_read_timed_texts(path, false, all, err);
    kino_strings names;
    if (!kino_list_folder(path, all->arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (is_subtitles(names.items[i]) && !read_subtitles(kino_join_path(all->arena, path, names.items[i]), all, err))
            return false;
    return true;
}

static bool produce(FILE *file, void *labelling, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    kino_labelling *job = labelling;
    kino_transcripts all = {.arena = &arena};
    for (size_t i = 0; i < job->inputs.count; i++)
        if (!read_input(job->inputs.items[i], &all, err))
            return false;
    if (!all.texts.count)
        return kino_fail(err, "%s: no captions were found in .srt or .vtt files", job->inputs.items[0]);
    return kino_put_timed_texts(file, &all, job, err);
}

const kino_label_kind kino_caption_labels = {
    .name = "captions",
    .summary = "interval labels: each timed caption is a query",
    .inputs = ".srt or .vtt files named after their videos, folders of them, or CSV or JSON lines with video, start, "
              "end, text, and perhaps duration and qid",
    .dropped = "they have no length or lie outside their video",
    .options = options,
    .produce = produce,
};
