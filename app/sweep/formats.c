/* A table's files: Markdown, CSV, LaTeX and JSON. Whatever a name holds, it stays text in each. */
#include "app/sweep/table.h"
#include "base/files.h"
#include "base/text.h"
#include "data/formats/table.h"
#include "train/layout.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* Brackets make a link only before "(", and an underscore inside a word makes no emphasis. */
static const char *markdown_text(const char *text, kino_arena *arena)
{
    kino_text escaped;
    FILE *out = kino_text_open(&escaped);
    for (const char *at = text; *at; at++) {
        const bool in_word = at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
        if (strchr("\\`*<>|&~$#", *at) || (*at == '_' && !in_word) || (*at == ']' && (at[1] == '(' || at[1] == ':')))
            fputc('\\', out);
        fputc(iscntrl((unsigned char)*at) ? ' ' : *at, out);
    }
    return kino_printable(kino_text_close(&escaped, arena), arena);
}

/* At the start of a line, "+ giou" or "1. try" would begin a list. */
static void put_markdown_note(const char *note, FILE *out, kino_arena *arena)
{
    const char *text = markdown_text(note + strspn(note, " "), arena);
    const int digits = (int)strspn(text, "0123456789");
    const bool marks = text[digits] && strchr(digits ? ".)" : "+-", text[digits]);
    fprintf(out, "- %.*s%s%s\n", digits, text, marks ? "\\" : "", text + digits);
}

static int characters_in(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

static void put_markdown_row(const kino_sheet *sheet, size_t row, const int *widths, FILE *out)
{
    for (size_t c = 0; c < sheet->columns; c++) {
        const char *text = sheet->cells[row * sheet->columns + c];
        const int gap = widths[c] - characters_in(text);
        fprintf(out, "| %*s%s%*s ", c ? gap : 0, "", text, c ? 0 : gap, "");
    }
    fputs("|\n", out);
}

/* The sheet's cells are used up. */
static void put_markdown_sheet(kino_sheet sheet, const char *title, FILE *out)
{
    KINO_SCOPED_ARENA(scratch);
    int *widths = KINO_NEW(&scratch, int, sheet.columns);
    for (size_t i = 0; i < sheet.rows * sheet.columns; i++) {
        if (i < sheet.columns && sheet.groups[i][0])
            sheet.cells[i] = kino_format(&scratch, "%s %s", sheet.groups[i], sheet.cells[i]);
        sheet.cells[i] = markdown_text(sheet.cells[i], &scratch);
        if (sheet.bold && sheet.bold[i])
            sheet.cells[i] = kino_format(&scratch, "**%s**", sheet.cells[i]);
        widths[i % sheet.columns] = KINO_MAX(widths[i % sheet.columns], characters_in(sheet.cells[i]));
    }
    if (title[0])
        fprintf(out, "## %s\n\n", markdown_text(title, &scratch));
    put_markdown_row(&sheet, 0, widths, out);
    for (size_t c = 0; c < sheet.columns; c++) {
        fputc('|', out);
        for (int i = 0; i <= widths[c]; i++)
            fputc('-', out);
        fputc(c ? ':' : '-', out);
    }
    fputs("|\n", out);
    for (size_t row = 1; row < sheet.rows; row++)
        put_markdown_row(&sheet, row, widths, out);
    fputc('\n', out);
    for (size_t i = 0; i < sheet.notes.count; i++)
        put_markdown_note(sheet.notes.items[i], out, &scratch);
}

void kino_print_markdown(const kino_sweep_table *table, FILE *out)
{
    KINO_SCOPED_ARENA(scratch);
    put_markdown_sheet(kino_lay_out_table(table, &scratch), table->title, out);
}

static void put_markdown(FILE *file, const void *table) { kino_print_markdown(table, file); }

static void put_csv_text(FILE *file, const char *text)
{
    kino_table_put_text(file, text);
    fputc(',', file);
}

static void put_csv(FILE *file, const void *content)
{
    const kino_sweep_table *table = content;
    fputs("row,benchmark,column,baseline,x,mean,deviation,n,failed,pending,difference,difference_low,difference_high,"
          "paired,published,scored,total,labelled,held_out,split\n",
          file);
    for (const kino_sweep_row *row = table->rows.items; row < table->rows.items + table->rows.count; row++)
        for (size_t c = 0; c < table->columns.count; c++) {
            const kino_sweep_cell *cell = &row->cells[c];
            put_csv_text(file, row->name);
            put_csv_text(file, table->columns.items[c].benchmark);
            put_csv_text(file, table->columns.items[c].name);
            put_csv_text(file, row->baseline < 0 ? "" : table->rows.items[row->baseline].name);
            const double numbers[] = {row->x,
                                      cell->mean.value,
                                      cell->deviation,
                                      (double)cell->values.count,
                                      cell->failed,
                                      cell->pending,
                                      cell->difference.value,
                                      cell->difference.low,
                                      cell->difference.high,
                                      cell->paired,
                                      cell->published,
                                      cell->scored,
                                      cell->total,
                                      cell->labelled,
                                      cell->held_out};
            for (size_t i = 0; i < KINO_COUNT(numbers); i++)
                fprintf(file, "%s,", isnan(numbers[i]) ? "" : kino_json_digits(numbers[i]).text);
            kino_table_put_text(file, cell->split ? cell->split : "");
            fputc('\n', file);
        }
}

static const char *caption_of(const kino_sweep_table *table)
{
    return table->caption[0] ? table->caption : table->title;
}

static void put_tex(FILE *file, const void *content)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_sweep_table *table = content;
    const kino_sheet sheet = kino_lay_out_table(table, &scratch);
    kino_print_latex(&sheet, caption_of(table), table->label[0] ? kino_format(&scratch, "%s-full", table->label) : "",
                     file);
}

static void put_paper_tex(FILE *file, const void *content)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_sweep_table *table = content;
    const kino_sheet sheet = kino_lay_out_for_paper(table, &scratch);
    kino_print_latex(&sheet, caption_of(table), table->label, file);
}

static void put_paper_markdown(FILE *file, const void *table)
{
    KINO_SCOPED_ARENA(scratch);
    put_markdown_sheet(kino_lay_out_for_paper(table, &scratch), caption_of(table), file);
}

static void put_json(FILE *file, const void *table)
{
    KINO_SCOPED_ARENA(scratch);
    cJSON *object = kino_json_new(&scratch);
    kino_table_to_json(table, object);
    fprintf(file, "%s\n", kino_json_text(object, true, &scratch));
}

/* The JSON is written first, so where one of the others is Kino's, it is there too. */
static const struct {
    const char *ending;
    void (*put)(FILE *file, const void *table);
} formats[] = {{".json", put_json},
               {".md", put_markdown},
               {".csv", put_csv},
               {".tex", put_tex},
               {"-paper.md", put_paper_markdown},
               {"-paper.tex", put_paper_tex}};

static const char *path_of(const char *folder, const char *stem, size_t format, kino_arena *arena)
{
    return kino_join_path(arena, folder, kino_format(arena, "%s%s", stem, formats[format].ending));
}

bool kino_check_table_folder(const char *folder, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *found = kino_join_path(&scratch, folder, KINO_REPORT_FILE);
    for (size_t i = KINO_COUNT(formats); !kino_exists(found) && i-- > 0;)
        found = path_of(folder, "table", i, &scratch);
    kino_sweep_table table;
    return !kino_exists(found) || kino_read_sweep(folder, &scratch, &table, err) ||
           kino_fail_at(err, "%s: a sweep would replace its %s; choose another folder with -o", folder,
                        kino_base_name(found));
}

bool kino_update_file(const char *path, const char *text, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes old;
    const bool same = kino_read_file(path, &scratch, &old, &(kino_error){0}) && strcmp(old.data, text) == 0;
    return same || kino_write_text(path, text, err);
}

bool kino_write_tables(const kino_sweep_table *table, const char *folder, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    for (size_t i = 0; i < KINO_COUNT(formats); i++) {
        const char *aside = path_of(folder, KINO_SET_ASIDE, i, &scratch);
        kino_text text;
        formats[i].put(kino_text_open(&text), table);
        if (!kino_update_file(table->set_aside ? aside : path_of(folder, "table", i, &scratch),
                              kino_text_close(&text, &scratch), err))
            return false;
        if (!table->set_aside)
            unlink(aside);
    }
    return true;
}
