/* What a command has to say, as tables that are written as text, as JSON or as an HTML page.
 *
 * A model holds tables, and a table rows, lines and pictures. A row has cells and lines for people,
 * and values for JSON. Strings are copied, and the writers make them safe. The model owns its nodes
 * until table_model_free. When memory runs out a function returns NULL, which all accept as a
 * parent, and the model is marked. */
#pragma once

#include "base.h"

#include <stdio.h>

typedef enum {
    TABLE_SECTION, /* a table, which in JSON is an array */
    TABLE_ROW,     /* in JSON an object */
    TABLE_LINE,
    TABLE_PICTURE,
    TABLE_CELL,
    TABLE_ARRAY, /* this kind and those below are for JSON alone */
    TABLE_OBJECT,
    TABLE_STRING,
    TABLE_NUMBER,
    TABLE_FLAG,
} TableNodeKind;

typedef enum {
    STYLE_PLAIN,
    STYLE_QUIET,      /* a line, or a cell's note */
    STYLE_ALARM,      /* likewise */
    STYLE_GOOD,       /* a cell's note */
    STYLE_UNSURE,     /* likewise */
    STYLE_STRONG,     /* a line, or a row */
    STYLE_DETAIL,     /* a line that belongs to the one above */
    STYLE_SUBHEADING, /* a line */
    STYLE_HEADER,     /* a row */
    STYLE_NUMBERS,    /* a table */
    STYLE_FOLDED,     /* likewise */
} TableStyle;

typedef struct TableNode {
    TableNodeKind kind;
    TableStyle style;
    int rank;         /* people see nodes by rank, and JSON has them as they were added */
    const char *key;  /* in JSON, and not copied. A table without one is left out there */
    const char *text; /* of a table: its heading, or "" for none, or NULL to hide it from people */
    const char *note; /* follows a heading or a cell's text. Of a picture, its SVG file */
    double number;

    bool shown, has_values; /* it holds something for people; for JSON. The rest is private */
    struct TableModel *model;
    struct TableNode *parent, *older;
    struct TableNode *cells, *parts, *next; /* for people */
    struct TableNode *values, *last_value, *next_value;
} TableNode;

typedef struct TableModel {
    TableNode root; /* the parent of the tables, and of values outside them */
    TableNode *newest;
    bool out_of_memory;
} TableModel;

TableNode *table_model_start(TableModel *model); /* returns its root */
void table_model_free(TableModel *model);

TableNode *table_add(TableNode *parent, TableNode node);
TableNode *table_add_row(TableNode *table, TableStyle style, int rank);
TableNode *table_add_array(TableNode *parent, const char *key);
TableNode *table_add_object(TableNode *parent, const char *key);
void table_add_string(TableNode *parent, const char *key, const char *value); /* null for NULL */
void table_add_number(TableNode *parent, const char *key, double value);
void table_add_flag(TableNode *parent, const char *key, bool value);
void table_add_cell(TableNode *row, const char *words);
void table_add_noted_cell(TableNode *row, const char *words, TableStyle style, const char *note);
void table_add_line(TableNode *parent, TableStyle style, const char *sentence);

/* Write errors are left in the FILE. The page names its `generator` as html_begin does. */
void table_write_text(FILE *file, const TableModel *model);
bool table_write_json(FILE *file, const TableModel *model, Error *error);
bool table_write_html(FILE *file, const TableModel *model, const char *generator, const char *title,
                      Error *error);
