/* The one JSON generator. It needs no library, since machines that measure often lack yajl. It
 * writes one object to a FILE, in which write errors are left. A NULL writer writes nothing.
 *
 * `key` names a member of the innermost open object, and is NULL for an item of an array. Keys are
 * the program's own words. Values may be anybody's, and are written as plain_text gives them. */
#pragma once

#include "base.h"

#include <stdio.h>

/* Compact has no spaces, and a line per object in a member's array. */
typedef enum { JSON_INDENTED, JSON_COMPACT } JsonLayout;

typedef struct {
    FILE *file;
    JsonLayout layout;
    int depth;
    char closers[16]; /* by depth, of what is open */
    bool after_value;
} JsonWriter;

JsonWriter json_open(FILE *file, JsonLayout layout); /* begins the outermost object */
void json_begin_object(JsonWriter *json, const char *key);
void json_begin_array(JsonWriter *json, const char *key);
void json_end(JsonWriter *json); /* of the innermost object or array */

void json_put_bool(JsonWriter *json, const char *key, bool value);
void json_put_string(JsonWriter *json, const char *key, const char *value); /* null for NULL */
void json_put_integer(JsonWriter *json, const char *key, int64_t value);    /* null for UNKNOWN */

/* With six significant digits, or six decimals. NaN and infinity are null. */
void json_put_number(JsonWriter *json, const char *key, double value);
void json_put_fixed(JsonWriter *json, const char *key, double value);

/* `value` divided by 10 to the power of `decimals`, which is under 19, exactly. */
void json_put_scaled(JsonWriter *json, const char *key, int64_t value, int decimals);
