/* table.md, table.csv and table.tex. Whatever a name holds, it stays text in each. */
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

void kino_print_markdown(const kino_sweep_table *table, FILE *out)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_sheet sheet = kino_lay_out_table(table, &scratch);
    int *widths = KINO_NEW(&scratch, int, sheet.columns);
    for (size_t i = 0; i < sheet.rows * sheet.columns; i++) {
        if (i < sheet.columns && sheet.groups[i][0])
            sheet.cells[i] = kino_format(&scratch, "%s %s", sheet.groups[i], sheet.cells[i]);
        sheet.cells[i] = markdown_text(sheet.cells[i], &scratch);
        widths[i % sheet.columns] = KINO_MAX(widths[i % sheet.columns], characters_in(sheet.cells[i]));
    }
    if (table->title[0])
        fprintf(out, "## %s\n\n", markdown_text(table->title, &scratch));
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

/* pdfLaTeX reads accented letters, but not these signs. */
static const struct {
    const char *text, *tex;
} tex_signs[] = {
    {"\\", "\\textbackslash{}"},
    {"~", "\\textasciitilde{}"},
    {"^", "\\textasciicircum{}"},
    {"<", "$<$"},
    {">", "$>$"},
    {"|", "$|$"},
    {"*", "{*}"},
    {"[", "{[}"},
    {"±", "$\\pm$"},
    {"−", "$-$"},
    {"≤", "$\\leq$"},
    {"≥", "$\\geq$"},
    {"≈", "$\\approx$"},
    {"∞", "$\\infty$"},
    {"✗", "$\\times$"},
    {"\"", "\\texttt{\"}"},
    {"✓", "$\\surd$"},
    {"Δ", "$\\Delta$"},
    {"α", "$\\alpha$"},
    {"β", "$\\beta$"},
    {"γ", "$\\gamma$"},
    {"δ", "$\\delta$"},
    {"ε", "$\\epsilon$"},
    {"η", "$\\eta$"},
    {"θ", "$\\theta$"},
    {"κ", "$\\kappa$"},
    {"λ", "$\\lambda$"},
    {"μ", "$\\mu$"},
    {"π", "$\\pi$"},
    {"ρ", "$\\rho$"},
    {"σ", "$\\sigma$"},
    {"τ", "$\\tau$"},
    {"φ", "$\\phi$"},
    {"ω", "$\\omega$"},
};

static void put_tex_text(FILE *file, const char *text)
{
    for (const char *at = text; *at;) {
        size_t sign = 0;
        while (sign < KINO_COUNT(tex_signs) && !kino_starts_with(at, tex_signs[sign].text))
            sign++;
        if (sign < KINO_COUNT(tex_signs))
            fputs(tex_signs[sign].tex, file);
        else if (*at == '-' && (at == text || strchr(" [", at[-1])) && isdigit((unsigned char)at[1]))
            fputs("$-$", file);
        else
            fprintf(file, "%s%c", strchr("#$%&_{}", *at) ? "\\" : "", iscntrl((unsigned char)*at) ? ' ' : *at);
        at += sign < KINO_COUNT(tex_signs) ? strlen(tex_signs[sign].text) : 1;
    }
}

static void put_tex_groups(const kino_sheet *sheet, FILE *file)
{
    KINO_SCOPED_ARENA(scratch);
    const char *rules = "";
    for (size_t c = 1, first = 1; c < sheet->columns; c++) {
        if (c + 1 < sheet->columns && strcmp(sheet->groups[c + 1], sheet->groups[c]) == 0)
            continue;
        fprintf(file, " & \\multicolumn{%zu}{c}{", c + 1 - first);
        put_tex_text(file, sheet->groups[c]);
        fputc('}', file);
        if (sheet->groups[c][0])
            rules = kino_format(&scratch, "%s\\cmidrule(lr){%zu-%zu}", rules, first + 1, c + 1);
        first = c + 1;
    }
    fprintf(file, " \\\\\n%s\n", rules);
}

static void put_tex(FILE *file, const void *content)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_sweep_table *table = content;
    const kino_sheet sheet = kino_lay_out_table(table, &scratch);
    fputs("% Needs \\usepackage{booktabs}. With graphicx too, a wide table shrinks to the line.\n"
          "\\begin{table}\n"
          "\\expandafter\\def\\csname UTFviii@undefined@err\\endcsname#1{?} % for a character without a font\n"
          "\\centering\\small\n\\caption{",
          file);
    put_tex_text(file, table->title);
    fputs("}\n\\sbox0{\\begin{tabular}{l", file);
    for (size_t c = 1; c < sheet.columns; c++)
        fputc('r', file);
    fputs("}\n\\toprule\n", file);
    if (sheet.columns > 1 && sheet.groups[1][0])
        put_tex_groups(&sheet, file);
    for (size_t row = 0; row < sheet.rows; row++) {
        for (size_t c = 0; c < sheet.columns; c++) {
            fputs(c ? " & " : "", file);
            put_tex_text(file, sheet.cells[row * sheet.columns + c]);
        }
        fputs(row ? " \\\\\n" : " \\\\\n\\midrule\n", file);
    }
    fputs("\\bottomrule\n\\end{tabular}}\n"
          "\\ifdefined\\resizebox\\ifdim\\wd0>\\linewidth\\sbox0{\\resizebox{\\linewidth}{!}{\\usebox0}}"
          "\\fi\\fi\\usebox0\n"
          "\\par\\smallskip\\raggedright\\footnotesize\n",
          file);
    for (size_t i = 0; i < sheet.notes.count; i++) {
        put_tex_text(file, sheet.notes.items[i]);
        fputs("\\par\n", file);
    }
    fputs("\\end{table}\n", file);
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
} formats[] = {{".json", put_json}, {".md", put_markdown}, {".csv", put_csv}, {".tex", put_tex}};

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
