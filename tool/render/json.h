/* The one JSON generator: yajl's, or a minimal stand-in where the build has no yajl. It writes one
 * object to a FILE, in which write errors are left. A JsonWriter stays in place until json_close.
 *
 * `key` names a member of the innermost open object, and is NULL for an item of an array. Keys are
 * the program's own words. Values may be anybody's, and are written as safe_text gives them. */
#pragma once

#include "base.h"

#include <stdio.h>

/* Compact has no spaces, and a line per object in a member's array. */
typedef enum { JSON_INDENTED, JSON_COMPACT } JsonLayout;

typedef struct {
    FILE *file;
    JsonLayout layout;
    int depth;
    uint64_t arrays; /* bit n: what is open at depth n is an array */
    bool starts_line;
    struct yajl_gen_t *generator;
    bool after_key, after_value; /* without yajl */
} JsonWriter;

/* They begin and end the outermost object. After a failure there is nothing to close. */
bool json_open(JsonWriter *json, FILE *file, JsonLayout layout, Error *error);
void json_close(JsonWriter *json);

void json_begin_object(JsonWriter *json, const char *key);
void json_begin_array(JsonWriter *json, const char *key);
void json_end(JsonWriter *json); /* of the innermost object or array */

void json_put_null(JsonWriter *json, const char *key);
void json_put_bool(JsonWriter *json, const char *key, bool value);
void json_put_string(JsonWriter *json, const char *key, const char *value); /* null for NULL */
void json_put_integer(JsonWriter *json, const char *key, int64_t value);    /* null for UNKNOWN */

/* With so many significant digits, or so many decimals. NaN and infinity are null. */
void json_put_number(JsonWriter *json, const char *key, double value, int digits);
void json_put_fixed(JsonWriter *json, const char *key, double value, int decimals);

/* `value` divided by 10 to the power of `decimals`, which is under 19, exactly. */
void json_put_scaled(JsonWriter *json, const char *key, int64_t value, int decimals);
