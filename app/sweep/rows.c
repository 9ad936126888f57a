/* The rows of a table file: what each is like, its grid, and the figures that it cites. */
#include "app/sweep/design.h"

#include "app/sweep/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *key;
    const kino_yaml *values;
    bool of_table;
} axis;

/* A row as it is written. */
typedef struct {
    const kino_yaml *node;
    const char *name;
    kino_config_entries entries;
    KINO_LIST(axis) axes;
    size_t points;
} written_row;

static bool read_figure(const kino_design *design, const kino_yaml *node, double *figure, kino_error *err)
{
    if (node->kind == KINO_YAML_NULL)
        return true;
    return kino_option_set(&(kino_option){.type = KINO_OPTION_REAL}, node->text, figure, design->arena, err) ||
           kino_fail_node(design, node, err, "expected a number or ~, not \"%s\"", node->text);
}

/* Into the cells of the columns from `first` to before `end`. A key is a heading, or a benchmark with its figures. */
static bool read_figures(const kino_design *design, const kino_yaml *node, size_t first, size_t end,
                         kino_sweep_cell *cells, kino_error *err)
{
    const kino_sweep_column *columns = design->table.columns.items;
    if (node->kind == KINO_YAML_NULL || (node->kind == KINO_YAML_TEXT && end - first == 1))
        return read_figure(design, node, &cells[first].published, err);
    if (node->kind != KINO_YAML_MAP && node->children.count != end - first)
        return kino_fail_node(design, node, err, "expected a list of %zu figures, one for each column; ~ is none",
                              end - first);
    for (size_t i = 0; i < node->children.count; i++) {
        const kino_yaml *child = &node->children.items[i];
        size_t from = first + i, matches = !child->key;
        const bool benchmark = child->key && kino_find_scope(&design->benchmarks, child->key);
        for (size_t c = first; child->key && c < end; c++)
            if (strcasecmp(benchmark ? columns[c].benchmark : columns[c].name, child->key) == 0 && !matches++)
                from = c;
        if (!matches || (matches > 1 && !benchmark))
            return kino_fail_node(design, child, err,
                                  matches ? "%s: several benchmarks have that column; put it under one's name"
                                          : "%s: is no column or benchmark of this table",
                                  child->key);
        if (benchmark ? !read_figures(design, child, from, from + matches, cells, err)
                      : !read_figure(design, child, &cells[from].published, err))
            return false;
    }
    return true;
}

/* An axis replaces an earlier one of its key. */
static bool add_axes(const kino_design *design, const char *key, const kino_yaml *node, bool of_table, written_row *row,
                     kino_error *err)
{
    if (node->kind == KINO_YAML_MAP || (!key && node->kind == KINO_YAML_NULL)) {
        for (size_t i = 0; i < node->children.count; i++) {
            const kino_yaml *child = &node->children.items[i];
            if (!add_axes(design, key ? kino_format(design->arena, "%s.%s", key, child->key) : child->key, child,
                          of_table, row, err))
                return false;
        }
        return true;
    }
    if (!key || !node->children.count)
        return kino_fail_node(design, node, err, "grid: expected `key: [value, ...]`");
    size_t place = 0;
    while (place < row->axes.count && strcasecmp(row->axes.items[place].key, key) != 0)
        place++;
    if (place < row->axes.count) {
        row->points /= row->axes.items[place].values->children.count;
        row->axes.items[place].values = node;
    } else {
        KINO_PUSH(design->arena, &row->axes, (axis){key, node, of_table});
    }
    row->points *= node->children.count;
    return (row->points <= KINO_MAX_ROWS && row->axes.count <= KINO_MAX_COLUMNS) ||
           kino_fail_node(design, node, err, "grid: more than %d rows", KINO_MAX_ROWS);
}

static const char *joined(kino_arena *arena, const char *first, const char *second)
{
    return kino_format(arena, "%s%s%s", first, first[0] && second[0] ? ", " : "", second);
}

/* "lr=0.1" for train.lr; the whole key where a part would not tell it from another axis. */
static const char *axis_label(const kino_design *design, const written_row *row, const axis *along,
                              const kino_yaml *value)
{
    const char *dot = strrchr(along->key, '.'), *name = dot ? dot + 1 : along->key;
    for (const axis *other = row->axes.items; dot && other < row->axes.items + row->axes.count; other++)
        if (other != along && strrchr(other->key, '.') && strcasecmp(strrchr(other->key, '.'), dot) == 0)
            name = along->key;
    kino_text items;
    fputs(value->text, kino_text_open(&items));
    for (size_t i = 0; i < value->children.count; i++)
        fprintf(items.stream, "%s%s", i ? "+" : "", value->children.items[i].text);
    const char *text = kino_text_close(&items, design->arena);
    return kino_format(design->arena, "%s=%s", name, text[0] ? text : "none");
}

/* The row's settings and names at one point of its grid. */
static bool spell_out(const kino_design *design, const written_row *row, size_t point, kino_row_design *own,
                      kino_sweep_row *shown, kino_error *err)
{
    kino_arena *arena = design->arena;
    const char *series = kino_member(row->node, "series")->text;
    *own = (kino_row_design){kino_format(arena, "%s: line %d", design->path, row->node->line), row->name, .point = "",
                             .table_point = ""};
    *shown = (kino_sweep_row){.series = series[0] ? series : row->name,
                              .x = NAN,
                              .baseline = -1,
                              .latex = kino_member(row->node, "latex")->text,
                              .plain = row->name};
    kino_append_entries(&own->entries, row->entries, arena);
    size_t stride = row->points;
    for (const axis *along = row->axes.items; along < row->axes.items + row->axes.count; along++) {
        stride /= along->values->children.count;
        const kino_yaml *value = &along->values->children.items[point / stride % along->values->children.count];
        const char *label = axis_label(design, row, along, value);
        if (!kino_add_entries(design->path, along->key, value, arena, &own->entries, err))
            return false;
        own->point = joined(arena, own->point, label);
        own->table_point = joined(arena, own->table_point, along->of_table ? label : "");
        if (strcasecmp(along->key, design->table.x_name) != 0 && !series[0])
            shown->series = joined(arena, shown->series, label);
    }
    shown->name = joined(arena, row->name, own->point);
    if (!shown->name[0])
        return kino_fail_node(design, row->node, err, "a row needs a name");
    for (size_t i = 0; i < design->table.rows.count; i++)
        if (strcmp(design->table.rows.items[i].name, shown->name) == 0)
            return kino_fail_node(design, row->node, err, "a second row is named \"%s\"", shown->name);
    return read_figure(design, kino_member(row->node, "x"), &shown->x, err);
}

static bool add_point(kino_design *design, const written_row *row, size_t point, kino_error *err)
{
    kino_row_design own;
    kino_sweep_row shown;
    if (design->rows.count == KINO_MAX_ROWS)
        return kino_fail_node(design, row->node, err, "more than %d rows", KINO_MAX_ROWS);
    if (!spell_out(design, row, point, &own, &shown, err))
        return false;
    own.quoted = kino_member(row->node, "quoted")->key != NULL;
    const kino_yaml *figures = kino_member(row->node, own.quoted ? "quoted" : "published");
    if (row->axes.count && figures->kind != KINO_YAML_NULL) {
        if (figures->kind != KINO_YAML_LIST || figures->children.count != row->points)
            return kino_fail_node(design, figures, err,
                                  "%s: expected a list with an entry for each of the grid's %zu rows", figures->key,
                                  row->points);
        figures = &figures->children.items[point];
    }
    shown.cells = KINO_NEW(design->arena, kino_sweep_cell, design->table.columns.count);
    for (size_t c = 0; c < design->table.columns.count; c++)
        shown.cells[c].published = NAN;
    KINO_PUSH(design->arena, &design->rows, own);
    KINO_PUSH(design->arena, &design->table.rows, shown);
    return read_figures(design, figures, 0, design->table.columns.count, shown.cells, err);
}

static bool read_row(const kino_design *design, const kino_yaml *grid, const written_row *earlier, written_row *row,
                     kino_error *err)
{
    const kino_yaml *like = kino_member(row->node, "like");
    row->name = kino_member(row->node, "name")->text;
    row->points = 1;
    if (like->key) {
        while (earlier < row && strcmp(earlier->name, like->text) != 0)
            earlier++;
        if (earlier == row)
            return kino_fail_node(design, like, err, "like: no earlier row is named \"%s\"", like->text);
        kino_append_entries(&row->entries, earlier->entries, design->arena);
    }
    if (!kino_add_members(design, row->node, "name|latex|like|grid|published|quoted|series|x", &row->entries, err))
        return false;
    const bool trains = !kino_member(row->node, "quoted")->key && !kino_setting_of(&row->entries, "predictions");
    return (!trains || add_axes(design, NULL, grid, true, row, err)) &&
           add_axes(design, NULL, kino_member(row->node, "grid"), false, row, err);
}

bool kino_read_design_rows(kino_design *design, const kino_yaml *rows, const kino_yaml *grid, kino_error *err)
{
    if (rows->kind != KINO_YAML_LIST || !rows->children.count)
        return kino_fail(err, "%s: needs `rows`, a list such as `- {name: small, model.width: 64}`", design->path);
    written_row *written = KINO_NEW(design->arena, written_row, rows->children.count);
    for (size_t i = 0; i < rows->children.count; i++) {
        written[i].node = &rows->children.items[i];
        if (!read_row(design, grid, written, &written[i], err))
            return false;
        for (size_t point = 0; point < written[i].points; point++)
            if (!add_point(design, &written[i], point, err))
                return false;
    }
    return true;
}
