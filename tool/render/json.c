#include "json.h"

#include "words.h"

void json_write(FILE *file, const char *before, const char *string) {
    Text safe = safe_text(string);
    fputs(before, file);
    putc_unlocked('"', file);
    for (const char *at = safe.s; *at; at++) {
        if (*at == '"' || *at == '\\')
            putc_unlocked('\\', file);
        putc_unlocked(*at, file);
    }
    putc_unlocked('"', file);
}

void json_string(const char *before, const char *string) {
    json_write(stdout, before, string);
}

void json_member(const char *before, const char *key, const char *value) {
    json_string(before, key);
    json_string(": ", value);
}
