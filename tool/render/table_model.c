#include "table_model.h"

#include "html.h"
#include "words.h"

#include <stdlib.h>
#include <string.h>

enum { MIN_COLUMN_WIDTH = 12 };

static TableText copy_text(TableModel *model, TableStyle style, const char *words,
                           const char *note) {
    TableText copy = {style, id_map_intern(&model->strings, plain_text(words).s),
                      note ? id_map_intern(&model->strings, note) : NULL};
    model->out_of_memory |= !copy.text || (note && !copy.note);
    return copy;
}

void table_add(TableModel *model, TableItemKind kind, TableStyle style, const char *words,
               const char *note) {
    model->rank = kind == TABLE_SECTION ? 0 : model->rank;
    TableItem item = {kind, copy_text(model, style, words, note), .rank = model->rank};
    model->out_of_memory |= !RESERVE(model->items, model->capacity, model->count + 1);
    if (model->out_of_memory)
        return;
    size_t at = model->count++;
    for (; kind != TABLE_SECTION && model->items[at - 1].rank > item.rank; at--)
        model->items[at] = model->items[at - 1];
    model->items[at] = item;
    model->newest = at;
    if (kind == TABLE_ROW)
        table_add_cell(model, words);
}

void table_add_noted_cell(TableModel *model, const char *words, TableStyle style,
                          const char *note) {
    TableItem *row = model->out_of_memory ? NULL : &model->items[model->newest];
    if (row && row->cell_count < MAX_TABLE_CELLS)
        row->cells[row->cell_count++] = copy_text(model, style, words, note);
}

void table_add_cell(TableModel *model, const char *words) {
    table_add_noted_cell(model, words, STYLE_PLAIN, NULL);
}

void table_model_free(TableModel *model) {
    free(model->items);
    id_map_free(&model->strings);
}

static const TableItem *end_of(const TableModel *model, const TableItem *section) {
    const TableItem *end = section + 1;
    while (end < model->items + model->count && end->kind != TABLE_SECTION)
        end++;
    return end;
}

static const char *note_of(const TableItem *section, const TableItem *end) {
    return section->own.note || end > section + 1 ? section->own.note : "none";
}

/* The first cell is flush left, and the others flush right. */
static void write_text_row(FILE *file, const TableItem *row, const int *widths) {
    for (int column = 0; column < row->cell_count; column++) {
        const TableText *cell = &row->cells[column];
        int padding = widths[column] - letter_count(cell->text);
        if (column == 0)
            fprintf(file, "  %s%*s", cell->text, MAX(padding - 2, 0), "");
        else
            fprintf(file, "%*s%s", padding, "", cell->text);
        fputs(cell->note ? cell->note : "", file);
    }
    fputc('\n', file);
}

static void write_text_section(FILE *file, const TableItem *section, const TableItem *end) {
    int widths[MAX_TABLE_CELLS] = {0};
    for (const TableItem *row = section; row < end; row++)
        for (int c = 0; c < row->cell_count; c++)
            if (row->cells[c].text[0])
                widths[c] =
                    MAX(MAX(widths[c], MIN_COLUMN_WIDTH), letter_count(row->cells[c].text) + 2);
    const char *note = note_of(section, end);
    if (section->own.text[0])
        fprintf(file, "%s%s%s\n", section->own.text, note ? ": " : "", note ? note : "");
    for (const TableItem *item = section + 1; item < end; item++) {
        int depth = (section->own.text[0] ? 2 : 0) + (item->own.style == STYLE_DETAIL ? 4 : 0);
        if (item->kind == TABLE_ROW && item->own.style == STYLE_SUBHEADING)
            fprintf(file, " %s:\n", item->own.text);
        else if (item->kind == TABLE_ROW)
            write_text_row(file, item, widths);
        else
            write_wrapped(file, text("%*s", depth, "").s, depth + 2, item->own.text);
    }
}

void table_write_text(FILE *file, const TableModel *model) {
    int written = 0;
    for (const TableItem *s = model->items; s < model->items + model->count; s = end_of(model, s)) {
        if (!s->own.text[0] && end_of(model, s) == s + 1)
            continue;
        fputs(written++ > 0 ? "\n" : "", file);
        write_text_section(file, s, end_of(model, s));
    }
}

/* A phone has no room for the last column of a table of numbers. */
static const char page_style[] =
    "p.strong{font-size:1.2em;font-weight:600;margin:12px 0 4px}p.plain{margin:10px 0 2px}"
    ".notice{margin:12px 0 4px;font-weight:600}.notice+.notice{margin-top:-4px;padding-top:0}"
    "p.detail{margin:2px 0 2px 32px;color:#444}p,h1{overflow-wrap:anywhere}"
    ".tally::first-letter{text-transform:uppercase}details{margin-top:12px}"
    ".wide{overflow-x:auto}.wide table{font-size:.9em}.header th,.strong th{font-weight:600;"
    "color:#1b1b1b}.numbers td,.numbers th+th{text-align:right}.numbers td{white-space:nowrap}"
    ".numbers td.detail{text-align:left;white-space:normal;border:0;padding:0 0 5px 24px}"
    ".numbers th:first-child{min-width:13em}"
    ".group th{font-size:1.1em;font-weight:700;color:#1b1b1b;border:0;padding-top:16px}"
    "@media(max-width:740px){p.detail{margin-left:14px}.wide table{font-size:.8em}"
    ".numbers th:first-child{min-width:7em}.numbers td,.numbers .verdict{white-space:normal}"
    ".numbers td,.numbers th{padding-right:6px}.numbers "
    "tr>:last-child:not(:first-child){display:none}.numbers .verdict{display:inline-block}}";

static const char *const classes[] = {
    [STYLE_PLAIN] = "plain",   [STYLE_QUIET] = "quiet",     [STYLE_ALARM] = "notice",
    [STYLE_STRONG] = "strong", [STYLE_DETAIL] = "detail",   [STYLE_HEADER] = "header",
    [STYLE_FOLDED] = "plain",  [STYLE_NUMBERS] = "numbers", [STYLE_SUBHEADING] = "group",
};

/* In the colours of the report's verdicts. */
static const char *const note_classes[] = {
    [STYLE_PLAIN] = "verdict v4", [STYLE_QUIET] = "quiet",       [STYLE_ALARM] = "verdict v1",
    [STYLE_GOOD] = "verdict v0",  [STYLE_UNSURE] = "verdict v2",
};

static void write_html_row(FILE *file, const TableItem *row) {
    html(file, "<tr class=\"%s\">", classes[row->own.style]);
    for (const TableText *cell = row->cells; cell < row->cells + row->cell_count; cell++) {
        const char *tag = cell == row->cells || row->own.style == STYLE_HEADER ? "th" : "td";
        html(file, "<%s>%s", tag, cell->text);
        fputs(cell->text[0] && cell->note ? "<br>" : "", file);
        if (cell->note)
            html(file, "<span class=\"%s\">%s</span>", note_classes[cell->style],
                 cell->note + strspn(cell->note, " "));
        html(file, "</%s>", tag);
    }
    html(file, "</tr>\n");
}

static void write_html_picture(FILE *file, const TableText *picture) {
    if (picture->style == STYLE_FOLDED)
        html(file, "<details><summary>%s</summary>", picture->text);
    html(file, "<figure>");
    html_picture(file, picture->text, picture->note);
    fputs(picture->style == STYLE_FOLDED ? "</figure></details>\n" : "</figure>\n", file);
}

static void write_html_section(FILE *file, const TableItem *section, const TableItem *end) {
    const TableItem *item = section + 1;
    if (section->own.text[0] && note_of(section, end))
        html(file, "<p class=\"tally\">%s.</p>\n", note_of(section, end));
    if (item < end && item->kind == TABLE_ROW) {
        Text columns = text("%d", item->cell_count);
        html(file, "<div class=\"wide\"><table class=\"%s\">\n", classes[section->own.style]);
        for (; item < end && (item->kind == TABLE_ROW || item->own.style == STYLE_DETAIL); item++)
            if (item->kind == TABLE_ROW)
                write_html_row(file, item);
            else
                html(file, "<tr><td class=\"detail\" colspan=\"%s\">%s</td></tr>\n", columns.s,
                     item->own.text);
        html(file, "</table></div>\n");
    }
    for (; item < end; item++) {
        if (item->kind == TABLE_PICTURE) {
            write_html_picture(file, &item->own);
        } else if (item->own.style == STYLE_SUBHEADING) {
            html(file, "<h3>%s</h3>\n", item->own.text);
        } else {
            html(file, "<p class=\"%s\">%s</p>\n", classes[item->own.style], item->own.text);
        }
    }
}

static bool has_heading(const TableItem *item) {
    return item->kind == TABLE_SECTION && item->own.text[0] && item->own.style != STYLE_FOLDED;
}

/* They stand above the first heading. */
static void write_html_links(FILE *file, const TableModel *model) {
    int links = 0;
    html(file, "<nav><p>");
    for (const TableItem *item = model->items; item < model->items + model->count; item++)
        if (has_heading(item))
            html(file, "<a href=\"#%s\">%s</a> ", text("part%d", ++links).s, item->own.text);
    html(file, "</p></nav>\n");
}

void table_write_html(FILE *file, const TableModel *model, const char *generator,
                      const char *title) {
    int headings = 0;
    html_begin(file, generator, title, page_style);
    html(file, "<h1>%s</h1>\n", title);
    for (const TableItem *s = model->items; s < model->items + model->count; s = end_of(model, s)) {
        if (has_heading(s) && headings == 0)
            write_html_links(file, model);
        if (has_heading(s))
            html(file, "<h2 id=\"%s\">%s</h2>\n", text("part%d", ++headings).s, s->own.text);
        if (s->own.style == STYLE_FOLDED)
            html(file, "<details><summary>%s</summary>\n", s->own.text);
        write_html_section(file, s, end_of(model, s));
        fputs(s->own.style == STYLE_FOLDED ? "</details>\n" : "", file);
    }
    html(file, "<p class=\"quiet\">Written by %s, version %s.</p>\n</body>\n</html>\n", generator,
         STREAMSCOPE_VERSION);
}
