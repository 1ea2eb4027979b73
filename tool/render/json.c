#include "json.h"

#include "words.h"

#include <math.h>
#include <stdlib.h>

/* With fputs, --perfetto takes nearly twice as long. */
static void print(const JsonWriter *json, const char *letters, bool escaped) {
    for (; *letters; letters++) {
        if (escaped && (*letters == '"' || *letters == '\\'))
            putc_unlocked('\\', json->file);
        putc_unlocked(*letters, json->file);
    }
}

/* Writes all that precedes a value, and then `start`. */
static void put(JsonWriter *json, const char *key, const char *start) {
    if (!json)
        return;
    bool indented = json->layout == JSON_INDENTED;
    print(json, json->after_value ? "," : "", false);
    if (indented)
        fprintf(json->file, "%s%*s", json->after_value ? "\n" : "", 2 * json->depth, "");
    else if (json->depth == 2 && !key && start[0] == '{')
        print(json, "\n", false);
    if (key) {
        print(json, "\"", false);
        print(json, key, false);
        print(json, indented ? "\": " : "\":", false);
    }
    print(json, start, false);
    json->after_value = true;
}

static void begin(JsonWriter *json, const char *key, const char *brackets) {
    if (!json)
        return;
    put(json, key, (const char[]){brackets[0], json->layout == JSON_INDENTED ? '\n' : '\0', '\0'});
    json->closers[json->depth++] = brackets[1];
    json->after_value = false;
}

JsonWriter json_open(FILE *file, JsonLayout layout) {
    JsonWriter json = {.file = file, .layout = layout};
    json_begin_object(&json, NULL);
    return json;
}

void json_begin_object(JsonWriter *json, const char *key) {
    begin(json, key, "{}");
}

void json_begin_array(JsonWriter *json, const char *key) {
    begin(json, key, "[]");
}

void json_end(JsonWriter *json) {
    if (!json)
        return;
    json->depth--;
    if (json->layout == JSON_INDENTED)
        fprintf(json->file, "\n%*s", 2 * json->depth, "");
    putc_unlocked(json->closers[json->depth], json->file);
    print(json, json->depth == 0 ? "\n" : "", false);
    json->after_value = true;
}

void json_put_bool(JsonWriter *json, const char *key, bool value) {
    put(json, key, value ? "true" : "false");
}

void json_put_string(JsonWriter *json, const char *key, const char *value) {
    put(json, key, value ? "\"" : "null");
    if (json && value) {
        print(json, plain_text(value).s, true); /* which has no control characters */
        print(json, "\"", false);
    }
}

void json_put_integer(JsonWriter *json, const char *key, int64_t value) {
    if (value == UNKNOWN)
        put(json, key, "null");
    else
        json_put_scaled(json, key, value, 0);
}

void json_put_number(JsonWriter *json, const char *key, double value) {
    put(json, key, isfinite(value) ? text("%g", value).s : "null");
}

void json_put_fixed(JsonWriter *json, const char *key, double value) {
    put(json, key, isfinite(value) ? text("%f", value).s : "null");
}

void json_put_scaled(JsonWriter *json, const char *key, int64_t value, int decimals) {
    char digits[24] = "";
    char *first = digits + sizeof digits - 1;
    int count = 0;
    for (int64_t rest = value; count <= decimals || rest != 0; rest /= 10) {
        *--first = (char)('0' + llabs(rest % 10));
        if (++count == decimals)
            *--first = '.';
    }
    if (value < 0)
        *--first = '-';
    put(json, key, first);
}
