/* What a command has to say to people, as a list of items that is written as text or as an HTML
 * page. Strings are copied, and the writers make them safe. Start from a zeroed TableModel, which
 * owns all of it until table_model_free. When memory runs out, the model is marked. */
#pragma once

#include "id_map.h"

#include <stdio.h>

enum { MAX_TABLE_CELLS = 16 };

/* A section holds the items up to the next one. */
typedef enum { TABLE_SECTION, TABLE_ROW, TABLE_LINE, TABLE_PICTURE } TableItemKind;

typedef enum {
    STYLE_PLAIN,
    STYLE_QUIET,      /* a line, or a cell's note */
    STYLE_ALARM,      /* likewise */
    STYLE_GOOD,       /* a cell's note */
    STYLE_UNSURE,     /* likewise */
    STYLE_STRONG,     /* a line, or a row */
    STYLE_DETAIL,     /* a line that belongs to the line or row above */
    STYLE_SUBHEADING, /* a line, or a row of one cell */
    STYLE_HEADER,     /* a row */
    STYLE_NUMBERS,    /* a section */
    STYLE_FOLDED,     /* a section, or a picture */
} TableStyle;

typedef struct {
    TableStyle style;
    const char *text; /* of a section: its heading, or "" for none. Of a row, its first cell */
    const char *note; /* follows a heading or a cell's text. Of a picture, its SVG */
} TableText;

typedef struct {
    TableItemKind kind;
    TableText own, cells[MAX_TABLE_CELLS];
    int cell_count, rank;
} TableItem;

typedef struct {
    TableItem *items;
    size_t count, capacity, newest;
    int rank; /* of the next items, which go above those of a higher one in their section */
    IdMap strings;
    bool out_of_memory;
} TableModel;

void table_add(TableModel *model, TableItemKind kind, TableStyle style, const char *words,
               const char *note);
void table_add_cell(TableModel *model, const char *words); /* to the row that was just added */
void table_add_noted_cell(TableModel *model, const char *words, TableStyle style, const char *note);
void table_model_free(TableModel *model);

/* Write errors are left in the FILE. The page names its `generator` as html_begin does. */
void table_write_text(FILE *file, const TableModel *model);
void table_write_html(FILE *file, const TableModel *model, const char *generator,
                      const char *title);
