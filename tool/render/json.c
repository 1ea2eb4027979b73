#include "json.h"

#include "words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    JSON_KEY,
    JSON_STRING,
    JSON_LITERAL, /* a number, true, false or null */
    JSON_BEGIN_OBJECT,
    JSON_BEGIN_ARRAY,
    JSON_END_OBJECT,
    JSON_END_ARRAY,
} JsonToken;

#ifdef HAVE_YAJL
#include <yajl/yajl_gen.h>

/* yajl hands over a few bytes at a time, and with fwrite --perfetto takes nearly twice as long. */
static void print_piece(void *context, const char *piece, size_t size) {
    const JsonWriter *json = context;
    FILE *file = json->file;
    if (json->starts_line && piece[0] == '{')
        putc_unlocked('\n', file);
    for (size_t i = 0; i < size; i++)
        putc_unlocked(piece[i], file);
}

static bool start(JsonWriter *json) {
    json->generator = yajl_gen_alloc(NULL);
    return json->generator &&
           yajl_gen_config(json->generator, yajl_gen_print_callback, print_piece, json) &&
           yajl_gen_config(json->generator, yajl_gen_indent_string, "  ") &&
           yajl_gen_config(json->generator, yajl_gen_beautify, json->layout == JSON_INDENTED);
}

static void emit(JsonWriter *json, JsonToken token, const char *letters) {
    static yajl_gen_status (*const brackets[])(yajl_gen) = {
        [JSON_BEGIN_OBJECT] = yajl_gen_map_open,
        [JSON_BEGIN_ARRAY] = yajl_gen_array_open,
        [JSON_END_OBJECT] = yajl_gen_map_close,
        [JSON_END_ARRAY] = yajl_gen_array_close};
    if (token < JSON_LITERAL)
        yajl_gen_string(json->generator, (const unsigned char *)letters, strlen(letters));
    else if (token == JSON_LITERAL)
        yajl_gen_number(json->generator, letters, strlen(letters));
    else
        brackets[token](json->generator);
}

static void finish(JsonWriter *json) {
    yajl_gen_free(json->generator);
    if (json->layout == JSON_COMPACT)
        fputc('\n', json->file);
}
#else
/* Machines that measure are often offline and lack yajl. */
static bool start(JsonWriter *json) {
    json->after_key = true; /* nothing precedes the outermost object */
    return true;
}

static void emit(JsonWriter *json, JsonToken token, const char *letters) {
    static const char *const brackets[] = {[JSON_BEGIN_OBJECT] = "{",
                                           [JSON_BEGIN_ARRAY] = "[",
                                           [JSON_END_OBJECT] = "}",
                                           [JSON_END_ARRAY] = "]"};
    bool indented = json->layout == JSON_INDENTED;
    if (json->after_value && token < JSON_END_OBJECT)
        fputc(',', json->file);
    if (indented ? !json->after_key : json->starts_line)
        fprintf(json->file, "\n%*s", indented ? 2 * json->depth : 0, "");
    json->after_key = token == JSON_KEY;
    json->after_value = token == JSON_STRING || token == JSON_LITERAL || token >= JSON_END_OBJECT;
    if (token >= JSON_LITERAL) {
        fputs(token == JSON_LITERAL ? letters : brackets[token], json->file);
        return;
    }
    fputc('"', json->file);
    for (; *letters; letters++) { /* safe_text has left no control characters */
        if (*letters == '"' || *letters == '\\')
            fputc('\\', json->file);
        fputc(*letters, json->file);
    }
    fputs(token == JSON_STRING ? "\"" : indented ? "\": " : "\":", json->file);
}

static void finish(JsonWriter *json) {
    fputc('\n', json->file);
}
#endif

static void put(JsonWriter *json, const char *key, JsonToken token, const char *letters) {
    if (key)
        emit(json, JSON_KEY, key);
    emit(json, token, letters);
}

bool json_open(JsonWriter *json, FILE *file, JsonLayout layout, Error *error) {
    *json = (JsonWriter){.file = file, .layout = layout};
    if (!start(json))
        return OUT_OF_MEMORY(error);
    json_begin_object(json, NULL);
    return true;
}

void json_close(JsonWriter *json) {
    json_end(json);
    finish(json);
}

void json_begin_object(JsonWriter *json, const char *key) {
    json->starts_line = json->layout == JSON_COMPACT && json->depth == 2 && !key;
    put(json, key, JSON_BEGIN_OBJECT, "");
    json->starts_line = false;
    json->arrays &= ~(UINT64_C(1) << json->depth++);
}

void json_begin_array(JsonWriter *json, const char *key) {
    put(json, key, JSON_BEGIN_ARRAY, "");
    json->arrays |= UINT64_C(1) << json->depth++;
}

void json_end(JsonWriter *json) {
    json->depth--;
    emit(json, json->arrays >> json->depth & 1 ? JSON_END_ARRAY : JSON_END_OBJECT, "");
}

void json_put_null(JsonWriter *json, const char *key) {
    put(json, key, JSON_LITERAL, "null");
}

void json_put_bool(JsonWriter *json, const char *key, bool value) {
    put(json, key, JSON_LITERAL, value ? "true" : "false");
}

void json_put_string(JsonWriter *json, const char *key, const char *value) {
    if (value)
        put(json, key, JSON_STRING, safe_text(value).s);
    else
        json_put_null(json, key);
}

void json_put_integer(JsonWriter *json, const char *key, int64_t value) {
    if (value == UNKNOWN)
        json_put_null(json, key);
    else
        json_put_scaled(json, key, value, 0);
}

void json_put_number(JsonWriter *json, const char *key, double value, int digits) {
    put(json, key, JSON_LITERAL, isfinite(value) ? text("%.*g", digits, value).s : "null");
}

void json_put_fixed(JsonWriter *json, const char *key, double value, int decimals) {
    put(json, key, JSON_LITERAL, isfinite(value) ? text("%.*f", decimals, value).s : "null");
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
    put(json, key, JSON_LITERAL, first);
}
