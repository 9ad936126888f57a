/* An HTML page as it is built. Every `const char *` here is plain text, which is escaped on its way in. */
#pragma once /* private to app/report */

#include "app/sweep/table.h"

/* The widths of drawings that take a third, a half or all of a line. */
enum { KINO_THIRD = 360, KINO_HALF = 550, KINO_WHOLE = 1110 };

/* The inside of an <svg>. */
typedef struct {
    const char *title, *markup;
    int width, height;
    const char *pgfplots; /* the same for LaTeX, or NULL */
} kino_drawing;

/* The start of a file of those, until someone edits it. */
#define KINO_PGFPLOTS_START "% Kino writes this file again with each report; edit a copy.\n"

typedef struct {
    kino_arena *arena;
    const char *path, *title;
    kino_text body;
    const char *section; /* a heading that is yet to be printed */
    KINO_LIST(kino_drawing) drawings;
    bool without_plot_files;
} kino_page;

extern const char kino_page_style[];

/* For HTML and XML, between tags or in double quotes. Bytes that neither allows become U+FFFD. */
const char *kino_escape(const char *text, kino_arena *arena);

kino_page *kino_new_page(const char *path, const char *kind, const char *title, kino_arena *arena);
/* Writes the page and its plots. */
bool kino_save_page(kino_page *page, kino_error *err);

/* The heading appears once something is put under it. */
void kino_begin_section(kino_page *page, const char *heading);
/* <tag class="style">text</tag> */
void kino_put_text(kino_page *page, const char *tag, const char *style, const char *text);
void kino_put_notes(kino_page *page, kino_strings notes);
void kino_put_drawing(kino_page *page, kino_drawing drawing);
/* Plain text if the address is NULL. */
void kino_put_link(kino_page *page, const char *address, const char *text);

/* A picture over two lines of text, of which the first is the link. The picture and the address may be NULL. */
typedef struct {
    const char *picture, *title, *detail, *address;
} kino_card;
void kino_put_cards(kino_page *page, const kino_card *cards, int count);
/* Behind a summary that opens it. */
void kino_put_folded(kino_page *page, const char *summary, const char *text);

/* The address of a folder's report from this page, or NULL if it has none. */
const char *kino_link_to(const kino_page *page, const char *folder);

/* `links` is NULL, or has an address or NULL for each cell. `style` is "figures" for numbers, or "words". */
void kino_put_sheet(kino_page *page, const kino_sheet *sheet, const char *const *links, const char *style);
