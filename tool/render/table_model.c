#include "table_model.h"

#include "html.h"
#include "json.h"
#include "words.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TEXT_COLUMNS = 16, MIN_COLUMN_WIDTH = 12, JSON_DIGITS = 6 };

TableNode *table_model_start(TableModel *model) {
    *model = (TableModel){.root.model = model};
    return &model->root;
}

void table_model_free(TableModel *model) {
    while (model->newest) {
        TableNode *older = model->newest->older;
        free(model->newest);
        model->newest = older;
    }
}

static void link_node(TableNode *parent, TableNode *node) {
    if (node->kind <= TABLE_CELL) {
        TableNode **link = node->kind == TABLE_CELL ? &parent->cells : &parent->parts;
        while (*link && (*link)->rank <= node->rank)
            link = &(*link)->next;
        node->next = *link;
        *link = node;
    }
    bool shown = node->kind >= TABLE_LINE && node->kind <= TABLE_CELL;
    if (!shown) {
        *(parent->values ? &parent->last_value->next_value : &parent->values) = node;
        parent->last_value = node;
    }
    for (TableNode *above = parent; above; above = above->parent) {
        above->shown |= shown;
        above->has_values |= node->kind >= TABLE_ARRAY;
    }
}

/* A node's strings follow it in one allocation. */
TableNode *table_add(TableNode *parent, TableNode node) {
    if (!parent)
        return NULL;
    size_t text_size = node.text ? strlen(node.text) + 1 : 0;
    size_t note_size = node.note ? strlen(node.note) + 1 : 0;
    TableNode *added = malloc(sizeof node + text_size + note_size);
    parent->model->out_of_memory |= !added;
    if (!added)
        return NULL;
    char *strings = (char *)(added + 1);
    *added = node;
    added->text = node.text ? memcpy(strings, node.text, text_size) : NULL;
    added->note = node.note ? memcpy(strings + text_size, node.note, note_size) : NULL;
    added->parent = parent;
    added->model = parent->model;
    added->older = parent->model->newest;
    parent->model->newest = added;
    link_node(parent, added);
    return added;
}

TableNode *table_add_row(TableNode *table, TableStyle style, int rank) {
    return table_add(table, (TableNode){.kind = TABLE_ROW, .style = style, .rank = rank});
}

TableNode *table_add_array(TableNode *parent, const char *key) {
    return table_add(parent, (TableNode){.kind = TABLE_ARRAY, .key = key});
}

TableNode *table_add_object(TableNode *parent, const char *key) {
    return table_add(parent, (TableNode){.kind = TABLE_OBJECT, .key = key});
}

void table_add_string(TableNode *parent, const char *key, const char *value) {
    table_add(parent, (TableNode){.kind = TABLE_STRING, .key = key, .text = value});
}

void table_add_number(TableNode *parent, const char *key, double value) {
    table_add(parent, (TableNode){.kind = TABLE_NUMBER, .key = key, .number = value});
}

void table_add_flag(TableNode *parent, const char *key, bool value) {
    table_add(parent, (TableNode){.kind = TABLE_FLAG, .key = key, .number = value});
}

void table_add_cell(TableNode *row, const char *words) {
    table_add(row, (TableNode){.kind = TABLE_CELL, .text = words});
}

void table_add_noted_cell(TableNode *row, const char *words, TableStyle style, const char *note) {
    table_add(row, (TableNode){TABLE_CELL, style, .text = words, .note = note});
}

void table_add_line(TableNode *parent, TableStyle style, const char *sentence) {
    table_add(parent, (TableNode){.kind = TABLE_LINE, .style = style, .text = sentence});
}

static const char *note_of(const TableNode *table) {
    return table->note || table->shown ? table->note : "none";
}

static void write_text_line(FILE *file, const TableNode *line, int indent) {
    int depth = indent + (line->style == STYLE_DETAIL ? 4 : 0);
    write_wrapped(file, text("%*s", depth, "").s, depth + 2, line->text);
}

/* The first cell is flush left, and the others flush right. */
static void write_text_cells(FILE *file, const TableNode *cell, const int *widths) {
    for (int column = 0; cell && column < MAX_TEXT_COLUMNS; cell = cell->next, column++) {
        Text words = safe_text(cell->text);
        int padding = widths[column] - letter_count(words.s);
        if (column == 0)
            fprintf(file, "  %s%*s", words.s, MAX(padding - 2, 0), "");
        else
            fprintf(file, "%*s%s", padding, "", words.s);
        fprintf(file, "%s%s", cell->note ? cell->note : "", cell->next ? "" : "\n");
    }
}

static void write_text_table(FILE *file, const TableNode *table) {
    int widths[MAX_TEXT_COLUMNS] = {0};
    for (const TableNode *row = table->parts; row; row = row->next) {
        const TableNode *cell = row->cells;
        for (int column = 0; cell && column < MAX_TEXT_COLUMNS; cell = cell->next, column++)
            if (cell->text[0])
                widths[column] = MAX(MAX(widths[column], MIN_COLUMN_WIDTH),
                                     letter_count(safe_text(cell->text).s) + 2);
    }
    const char *note = note_of(table);
    int indent = table->text[0] ? 2 : 0;
    if (table->text[0])
        fprintf(file, "%s%s%s\n", table->text, note ? ": " : "", note ? note : "");
    for (const TableNode *part = table->parts; part; part = part->next) {
        if (part->kind == TABLE_LINE)
            write_text_line(file, part, indent);
        write_text_cells(file, part->cells, widths);
        for (const TableNode *line = part->parts; line; line = line->next)
            write_text_line(file, line, indent);
    }
}

void table_write_text(FILE *file, const TableModel *model) {
    int written = 0;
    for (const TableNode *table = model->root.parts; table; table = table->next) {
        if (!table->text || (!table->text[0] && !table->shown))
            continue;
        fputs(written++ > 0 ? "\n" : "", file);
        write_text_table(file, table);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): only as deep as the program nests its values
static void write_json_values(JsonWriter *json, const TableNode *parent) {
    for (const TableNode *node = parent->values; node; node = node->next_value) {
        bool array = node->kind == TABLE_SECTION || node->kind == TABLE_ARRAY;
        if (node->kind == TABLE_STRING) {
            json_put_string(json, node->key, node->text);
        } else if (node->kind == TABLE_NUMBER) {
            json_put_number(json, node->key, node->number, JSON_DIGITS);
        } else if (node->kind == TABLE_FLAG) {
            json_put_bool(json, node->key, node->number != 0);
        } else if (array ? node->key != NULL : node->has_values) {
            (array ? json_begin_array : json_begin_object)(json, node->key);
            write_json_values(json, node);
            json_end(json);
        }
    }
}

bool table_write_json(FILE *file, const TableModel *model, Error *error) {
    JsonWriter json;
    if (!json_open(&json, file, JSON_INDENTED, error))
        return false;
    write_json_values(&json, &model->root);
    json_close(&json);
    return true;
}

static const char page_style[] =
    "p.strong{font-size:1.2em;font-weight:600;margin:12px 0 4px}p.plain{margin:10px 0 2px}"
    ".notice{margin:12px 0 4px;font-weight:600}.notice+.notice{margin-top:-4px;padding-top:0}"
    "p.detail{margin:2px 0 2px 32px;color:#444}p,h1{overflow-wrap:anywhere}"
    ".tally::first-letter{text-transform:uppercase}details{margin-top:12px}"
    ".wide{overflow-x:auto}.wide table{font-size:.9em}.header th,.strong th{font-weight:600;"
    "color:#1b1b1b}.numbers td,.numbers th+th{text-align:right}.numbers td{white-space:nowrap}"
    ".numbers td.detail{text-align:left;white-space:normal;border:0;padding:0 0 5px 24px}"
    ".numbers th:first-child{min-width:13em}";

static const char *const classes[] = {
    [STYLE_PLAIN] = "plain",   [STYLE_QUIET] = "quiet",     [STYLE_ALARM] = "notice",
    [STYLE_STRONG] = "strong", [STYLE_DETAIL] = "detail",   [STYLE_HEADER] = "header",
    [STYLE_FOLDED] = "plain",  [STYLE_NUMBERS] = "numbers",
};

/* In the colours of the report's verdicts. */
static const char *const note_classes[] = {
    [STYLE_PLAIN] = "verdict v4", [STYLE_QUIET] = "quiet",       [STYLE_ALARM] = "verdict v1",
    [STYLE_GOOD] = "verdict v0",  [STYLE_UNSURE] = "verdict v2",
};

static void write_html_row(FILE *file, const TableNode *row) {
    int columns = 0;
    html(file, "<tr class=\"%s\">", classes[row->style]);
    for (const TableNode *cell = row->cells; cell; cell = cell->next) {
        const char *tag = columns++ == 0 || row->style == STYLE_HEADER ? "th" : "td";
        html(file, "<%s>%s", tag, safe_text(cell->text).s);
        fputs(cell->text[0] && cell->note ? "<br>" : "", file);
        if (cell->note)
            html(file, "<span class=\"%s\">%s</span>", note_classes[cell->style],
                 cell->note + strspn(cell->note, " "));
        html(file, "</%s>", tag);
    }
    html(file, "</tr>\n");
    for (const TableNode *line = row->parts; line; line = line->next)
        html(file, "<tr><td class=\"detail\" colspan=\"%s\">%s</td></tr>\n", text("%d", columns).s,
             safe_text(line->text).s);
}

static void write_html_line(FILE *file, const TableNode *line) {
    if (line->style == STYLE_SUBHEADING)
        html(file, "<h3>%s</h3>\n", safe_text(line->text).s);
    else
        html(file, "<p class=\"%s\">%s</p>\n", classes[line->style], safe_text(line->text).s);
}

static bool write_html_table(FILE *file, const TableNode *table, Error *error) {
    const TableNode *part = table->parts;
    if (table->text[0] && note_of(table))
        html(file, "<p class=\"tally\">%s.</p>\n", note_of(table));
    if (part && part->cells) {
        html(file, "<div class=\"wide\"><table class=\"%s\">\n", classes[table->style]);
        for (; part && part->cells; part = part->next)
            write_html_row(file, part);
        html(file, "</table></div>\n");
    }
    for (; part; part = part->next) {
        if (part->kind == TABLE_LINE)
            write_html_line(file, part);
        for (const TableNode *line = part->parts; line; line = line->next)
            write_html_line(file, line);
        if (part->kind != TABLE_PICTURE)
            continue;
        html(file, "<figure><img alt=\"%s\" src=\"data:image/svg+xml;base64,", part->text);
        if (!html_embed(file, part->note, error))
            return false;
        html(file, "\"></figure>\n");
    }
    return true;
}

static bool has_heading(const TableNode *table) {
    return table->text && table->text[0] && table->style != STYLE_FOLDED;
}

/* Links to all headings stand above the first. */
static void write_html_heading(FILE *file, const TableNode *table, int number) {
    int links = 0;
    fputs(number == 1 ? "<nav><p>" : "", file);
    for (const TableNode *linked = table; number == 1 && linked; linked = linked->next)
        if (has_heading(linked))
            html(file, "<a href=\"#%s\">%s</a> ", text("part%d", ++links).s, linked->text);
    fputs(number == 1 ? "</p></nav>\n" : "", file);
    html(file, "<h2 id=\"%s\">%s</h2>\n", text("part%d", number).s, table->text);
}

bool table_write_html(FILE *file, const TableModel *model, const char *generator, const char *title,
                      Error *error) {
    int headings = 0;
    html_begin(file, generator, title, page_style);
    html(file, "<h1>%s</h1>\n", title);
    for (const TableNode *table = model->root.parts; table; table = table->next) {
        if (!table->text)
            continue;
        if (has_heading(table))
            write_html_heading(file, table, ++headings);
        if (table->style == STYLE_FOLDED)
            html(file, "<details><summary>%s</summary>\n", table->text);
        if (!write_html_table(file, table, error))
            return false;
        fputs(table->style == STYLE_FOLDED ? "</details>\n" : "", file);
    }
    html(file, "<p class=\"quiet\">Written by %s, version %s.</p>\n</body>\n</html>\n", generator,
         STREAMSCOPE_VERSION);
    return true;
}
