/* A sheet as a LaTeX table. Text stays text, but for what a row gives as its `latex`. */
#include "app/sweep/table.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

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
    {"†", "$^\\dagger$"},
    {"‡", "$^\\ddagger$"},
    {"§", "$^\\S$"},
    {"–", "--"},
    {"·", "$\\cdot$"},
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

static void put_tex_text(FILE *out, const char *text)
{
    for (const char *at = text; *at;) {
        size_t sign = 0;
        while (sign < KINO_COUNT(tex_signs) && !kino_starts_with(at, tex_signs[sign].text))
            sign++;
        if (sign < KINO_COUNT(tex_signs))
            fputs(tex_signs[sign].tex, out);
        else if (*at == '-' && (at == text || strchr(" [", at[-1])) && isdigit((unsigned char)at[1]))
            fputs("$-$", out);
        else
            fprintf(out, "%s%c", strchr("#$%&_{}", *at) ? "\\" : "", iscntrl((unsigned char)*at) ? ' ' : *at);
        at += sign < KINO_COUNT(tex_signs) ? strlen(tex_signs[sign].text) : 1;
    }
}

const char *kino_latex_text(const char *text, kino_arena *arena)
{
    kino_text escaped;
    put_tex_text(kino_text_open(&escaped), text);
    return kino_text_close(&escaped, arena);
}

const char *kino_latex_name(const kino_sweep_row *row, const char *name, kino_arena *arena)
{
    if (!row->latex || !row->latex[0])
        return kino_latex_text(name, arena);
    const char *rest = kino_starts_with(name, row->plain) ? name + strlen(row->plain) : "";
    return kino_format(arena, "{%s}%s", row->latex, kino_latex_text(rest, arena));
}

static void put_tex_row(const kino_sheet *sheet, size_t row, FILE *out)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t first = row * sheet->columns;
    fputs(sheet->latex[row] ? sheet->latex[row] : kino_latex_text(sheet->cells[first], &scratch), out);
    for (size_t i = first + 1; i < first + sheet->columns; i++)
        fprintf(out, sheet->bold && sheet->bold[i] ? " & \\textbf{%s}" : " & %s",
                kino_latex_text(sheet->cells[i], &scratch));
    fputs(" \\\\\n", out);
}

static void put_tex_groups(const kino_sheet *sheet, FILE *out)
{
    KINO_SCOPED_ARENA(scratch);
    const char *rules = "";
    for (size_t c = 1, first = 1; c < sheet->columns; c++) {
        if (c + 1 < sheet->columns && strcmp(sheet->groups[c + 1], sheet->groups[c]) == 0)
            continue;
        fprintf(out, " & \\multicolumn{%zu}{c}{", c + 1 - first);
        put_tex_text(out, sheet->groups[c]);
        fputc('}', out);
        if (sheet->groups[c][0])
            rules = kino_format(&scratch, "%s\\cmidrule(lr){%zu-%zu}", rules, first + 1, c + 1);
        first = c + 1;
    }
    fprintf(out, " \\\\\n%s\n", rules);
}

void kino_print_latex(const kino_sheet *sheet, const char *caption, const char *label, FILE *out)
{
    fputs("% Needs \\usepackage{booktabs}. With graphicx too, a wide table shrinks to the line.\n"
          "\\begin{table}\n"
          "\\expandafter\\def\\csname UTFviii@undefined@err\\endcsname#1{?} % for a character without a font\n"
          "\\centering\\small\n\\caption{",
          out);
    put_tex_text(out, caption);
    if (label[0])
        fprintf(out, "}\n\\label{%s", label);
    fputs("}\n\\smallskip\n\\sbox0{\\begin{tabular}{l", out);
    for (size_t c = 1; c < sheet->columns; c++)
        fputc('r', out);
    fputs("}\n\\toprule\n", out);
    if (sheet->columns > 1 && sheet->groups[1][0])
        put_tex_groups(sheet, out);
    for (size_t row = 0; row < sheet->rows; row++) {
        if (row == 1 || (sheet->has_footer && row + 1 == sheet->rows))
            fputs("\\midrule\n", out);
        put_tex_row(sheet, row, out);
    }
    fputs("\\bottomrule\n\\end{tabular}}\n"
          "\\ifdefined\\resizebox\\ifdim\\wd0>\\linewidth\\sbox0{\\resizebox{\\linewidth}{!}{\\usebox0}}"
          "\\fi\\fi\\usebox0\n"
          "\\par\\smallskip\\raggedright\\footnotesize\n",
          out);
    for (size_t i = 0; i < sheet->notes.count; i++) {
        put_tex_text(out, sheet->notes.items[i]);
        fputs("\\par\n", out);
    }
    fputs("\\end{table}\n", out);
}
