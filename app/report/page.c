/* Builds an HTML page from escaped text, tables and drawings, and saves it with its plots as SVG files. */
#include "app/report/page.h"

#include "base/files.h"
#include "base/text.h"
#include "train/layout.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SVG_START "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"kino\" "
enum { LONGEST_FILE_STEM = 80 };

/* Some bytes of a file's name or of an id may be no UTF-8, and one of them would make an SVG file unreadable. */
const char *kino_escape(const char *text, kino_arena *arena)
{
    kino_text escaped;
    FILE *out = kino_text_open(&escaped);
    for (const char *at = kino_printable_lines(text, arena); *at; at++)
        fprintf(out, strchr("&<>\"", *at) ? "&#%d;" : "%c", *at);
    return kino_text_close(&escaped, arena);
}

kino_page *kino_new_page(const char *path, const char *kind, const char *title, kino_arena *arena)
{
    kino_page *page = KINO_NEW(arena, kino_page, 1);
    *page = (kino_page){arena, path, .title = kino_escape(title, arena)};
    fprintf(kino_text_open(&page->body), "<p class=\"kind\">Kino · %s</p>\n<h1>%s</h1>\n<section>\n", kind,
            page->title);
    return page;
}

void kino_begin_section(kino_page *page, const char *heading) { page->section = heading; }

static FILE *stream_of(kino_page *page)
{
    if (page->section)
        fprintf(page->body.stream, "</section>\n<section>\n<h2>%s</h2>\n", kino_escape(page->section, page->arena));
    page->section = NULL;
    return page->body.stream;
}

void kino_put_text(kino_page *page, const char *tag, const char *style, const char *text)
{
    fprintf(stream_of(page), "<%s class=\"%s\">%s</%s>\n", tag, style, kino_escape(text, page->arena), tag);
}

void kino_put_notes(kino_page *page, kino_strings notes)
{
    for (size_t i = 0; i < notes.count; i++)
        kino_put_text(page, "p", "note", notes.items[i]);
}

static const char *linked(const char *address, const char *text, kino_arena *arena)
{
    text = kino_escape(text, arena);
    return address ? kino_format(arena, "<a href=\"%s\">%s</a>", kino_escape(address, arena), text) : text;
}

void kino_put_link(kino_page *page, const char *address, const char *text)
{
    fprintf(stream_of(page), "<p>%s</p>\n", linked(address, text, page->arena));
}

void kino_put_cards(kino_page *page, const kino_card *cards, int count)
{
    FILE *out = stream_of(page);
    fputs("<div class=\"cards\">\n", out);
    for (const kino_card *card = cards; card < cards + count; card++) {
        fputs("<figure>", out);
        if (card->picture)
            fprintf(out, "<img alt=\"\" src=\"%s\">", kino_escape(card->picture, page->arena));
        fprintf(out, "<figcaption>%s<div class=\"note\">%s</div></figcaption></figure>\n",
                linked(card->address, card->title, page->arena), kino_escape(card->detail, page->arena));
    }
    fputs("</div>\n", out);
}

void kino_put_folded(kino_page *page, const char *summary, const char *text)
{
    fprintf(stream_of(page), "<details><summary>%s</summary><pre>%s</pre></details>\n",
            kino_escape(summary, page->arena), kino_escape(text, page->arena));
}

static const char *svg_of(const kino_drawing *drawing, const char *backdrop, kino_arena *arena)
{
    return kino_format(arena,
                       SVG_START "width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\" "
                                 "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\" fill=\"currentColor\">"
                                 "\n%s%s</svg>\n",
                       drawing->width, drawing->height, drawing->width, drawing->height,
                       kino_escape(drawing->title, arena), backdrop, drawing->markup);
}

void kino_put_drawing(kino_page *page, kino_drawing drawing)
{
    static const char *const sizes[] = {"third", "half", "wide"};
    fprintf(stream_of(page), "<figure class=\"%s\">%s</figure>\n",
            sizes[(drawing.width > KINO_THIRD) + (drawing.width > KINO_HALF)], svg_of(&drawing, "", page->arena));
    KINO_PUSH(page->arena, &page->drawings, drawing);
}

/* With a final '/'. */
static const char *real_folder(const char *folder, kino_arena *arena)
{
    char *real = realpath(folder, NULL);
    kino_defer(arena, free, real);
    return kino_format(arena, "%s/", real && real[1] ? real : "");
}

const char *kino_link_to(const kino_page *page, const char *folder)
{
    if (!kino_exists(kino_join_path(page->arena, folder, KINO_REPORT_FILE)))
        return NULL;
    const char *from = real_folder(kino_folder_of(page->arena, page->path), page->arena),
               *to = real_folder(folder, page->arena);
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    kino_text address;
    FILE *out = kino_text_open(&address);
    for (const char *at = from + shared; *at; at++)
        fputs(*at == '/' ? "../" : "", out);
    for (const unsigned char *at = (const unsigned char *)to + shared; *at; at++)
        fprintf(out, isalnum(*at) || strchr("/-_.", *at) ? "%c" : "%%%02X", *at);
    fputs(KINO_REPORT_FILE, out);
    return kino_text_close(&address, page->arena);
}

static void put_groups(const kino_sheet *sheet, FILE *out, kino_arena *arena)
{
    bool any = false;
    for (size_t c = 0; sheet->groups && c < sheet->columns; c++)
        any |= *sheet->groups[c] != '\0';
    for (size_t first = 0, end = 0; any && first < sheet->columns; first = end) {
        while (end < sheet->columns && strcmp(sheet->groups[end], sheet->groups[first]) == 0)
            end++;
        fprintf(out, "%s<th colspan=\"%zu\">%s</th>%s", first ? "" : "<tr class=\"groups\">", end - first,
                kino_escape(sheet->groups[first], arena), end == sheet->columns ? "</tr>\n" : "");
    }
}

void kino_put_sheet(kino_page *page, const kino_sheet *sheet, const char *const *links, const char *style)
{
    FILE *out = stream_of(page);
    fprintf(out, "<div class=\"sheet\"><table class=\"%s\"><thead>\n", style);
    put_groups(sheet, out, page->arena);
    for (size_t r = 0; r < sheet->rows; r++) {
        fputs("<tr>", out);
        for (size_t c = 0, i = r * sheet->columns; c < sheet->columns; c++, i++) {
            const char *tag = r && c ? "td" : "th";
            const char *text = linked(links ? links[i] : NULL, sheet->cells[i], page->arena);
            fprintf(out, sheet->bold && sheet->bold[i] ? "<%s><b>%s</b></%s>" : "<%s>%s</%s>", tag, text, tag);
        }
        fputs(r ? "</tr>\n" : "</tr></thead><tbody>\n", out);
    }
    fputs("</tbody></table></div>\n", out);
    kino_put_notes(page, sheet->notes);
}

/* Whether the file starts as a plot of ours does. */
static bool is_kinos(const char *path, kino_arena *arena)
{
    kino_bytes file;
    return kino_read_file(path, arena, &file, &(kino_error){0}) &&
           (kino_starts_with(file.data, SVG_START) || kino_starts_with(file.data, KINO_PGFPLOTS_START));
}

static bool save_plot(const char *path, const char *text, kino_arena *arena, kino_error *err)
{
    return (kino_exists(path) && !is_kinos(path, arena)) || kino_update_file(path, text, err);
}

/* The title's words between hyphens, and a number if that is taken. */
static const char *name_plot(const char *title, kino_names *taken, kino_arena *arena)
{
    char stem[LONGEST_FILE_STEM + 2] = "";
    size_t length = 0;
    for (const unsigned char *at = (const unsigned char *)title; *at && length < LONGEST_FILE_STEM; at++) {
        if (isalnum(*at) && length && !isalnum(at[-1]))
            stem[length++] = '-';
        if (isalnum(*at))
            stem[length++] = (char)tolower(*at);
    }
    const char *name = kino_format(arena, "%s", stem);
    if (!length || kino_names_find(taken, name) >= 0)
        name = kino_format(arena, "%s_%zu", stem, taken->list.count + 1);
    kino_names_add(arena, taken, name);
    return name;
}

/* Plots of an earlier report go; files that someone else has made or edited start otherwise, and stay. */
static bool save_plots(const kino_page *page, kino_error *err)
{
    kino_arena *arena = page->arena;
    const char *folder = kino_join_path(arena, kino_folder_of(arena, page->path),
                                        kino_format(arena, "%s_plots", kino_file_stem(page->path, arena)));
    kino_names taken = {0};
    kino_strings old;
    if (!kino_make_folder(folder, err) || !kino_list_folder(folder, arena, &old, err))
        return false;
    for (size_t i = 0; i < page->drawings.count; i++) {
        const kino_drawing *drawing = &page->drawings.items[i];
        const char *path = kino_format(arena, "%s/%s", folder, name_plot(drawing->title, &taken, arena));
        const char *svg = svg_of(drawing, "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n", arena);
        if (!save_plot(kino_format(arena, "%s.svg", path), svg, arena, err) ||
            (drawing->pgfplots && !save_plot(kino_format(arena, "%s.tex", path), drawing->pgfplots, arena, err)))
            return false;
    }
    for (size_t i = 0; i < old.count; i++) {
        const char *path = kino_join_path(arena, folder, old.items[i]);
        if (kino_names_find(&taken, kino_file_stem(path, arena)) < 0 && is_kinos(path, arena))
            unlink(path);
    }
    return true;
}

bool kino_save_page(kino_page *page, kino_error *err)
{
    const char *html = kino_format(
        page->arena,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
        "img-src data:\">\n"
        "<title>%s</title>\n<style>\n%s</style>\n</head>\n<body>\n%s</section>\n</body>\n</html>\n",
        page->title, kino_page_style, kino_text_close(&page->body, page->arena));
    return (page->without_plot_files || save_plots(page, err)) && kino_update_file(page->path, html, err);
}
