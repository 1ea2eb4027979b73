#include "scenario.h"

#include "files.h"
#include "limits_of_use.h"

#include <stdlib.h>
#include <string.h>

/* Windows editors save as UTF-16, or in a code page that has these two where Unicode has. */
enum { NO_BREAK_SPACE = 0xA0, MICRO = 0xB5 };

typedef enum { BYTES_AS_THEY_ARE, UTF16_LITTLE, UTF16_BIG } Encoding;

static unsigned code_at(const char *at, Encoding encoding) {
    unsigned first = (unsigned char)at[0];
    if (encoding == BYTES_AS_THEY_ARE)
        return first;
    unsigned second = (unsigned char)at[1];
    return encoding == UTF16_LITTLE ? second << 8 | first : first << 8 | second;
}

/* 0xFF stands for what is not text: only a comment accepts it. */
static void put_code(FILE *out, unsigned code, Encoding encoding) {
    bool known = encoding == BYTES_AS_THEY_ARE
                     ? code < 0x80 || code == MICRO || code == NO_BREAK_SPACE
                     : code < 0xD800 || code > 0xDFFF;
    if (code < 0x80 || !known)
        putc_unlocked(known && code > 0 ? (int)code : 0xFF, out);
    else if (code < 0x800)
        fprintf(out, "%c%c", 0xC0 | code >> 6, 0x80 | (code & 0x3F));
    else
        fprintf(out, "%c%c%c", 0xE0 | code >> 12, 0x80 | (code >> 6 & 0x3F), 0x80 | (code & 0x3F));
}

static char *as_utf8(const char *content, size_t size) {
    Encoding encoding = BYTES_AS_THEY_ARE;
    if (size >= 2 && memcmp(content, "\xFF\xFE", 2) == 0)
        encoding = UTF16_LITTLE;
    if (size >= 2 && memcmp(content, "\xFE\xFF", 2) == 0)
        encoding = UTF16_BIG;
    size_t width = encoding == BYTES_AS_THEY_ARE ? 1 : 2;
    char *converted = NULL;
    size_t converted_size = 0;
    FILE *out = open_memstream(&converted, &converted_size);
    if (!out)
        return NULL;
    for (size_t i = width == 2 ? 2 : 0; i + width <= size;) {
        size_t length = width == 1 ? utf8_length(content + i) : 0;
        if (length > 1)
            fwrite(content + i, 1, length, out);
        else
            put_code(out, code_at(content + i, encoding), encoding);
        i += MAX(length, width);
    }
    bool whole = !ferror(out);
    if (fclose(out) == 0 && whole)
        return converted;
    free(converted);
    return NULL;
}

static bool is_ascii(const char *content, size_t size) {
    unsigned char bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= (unsigned char)content[i];
    return bits < 0x80 && strlen(content) == size;
}

bool scenario_load(const char *file_name, char **source, Error *error) {
    char *content = NULL;
    size_t size = 0;
    if (!read_file_up_to(file_name, LARGEST_FILE, &content, &size, error))
        return false;
    if (is_ascii(content, size)) {
        *source = content;
        return true;
    }
    *source = as_utf8(content, size);
    free(content);
    return *source || OUT_OF_MEMORY(error);
}

void scenario_free(Scenario *scenario) {
    free(scenario->name);
    pairs_free(&scenario->env);
    free(scenario->steps.items);
    Names *lists[] = {&scenario->streams, &scenario->events, &scenario->buffers, &scenario->labels,
                      &scenario->threads};
    for (int i = 0; i < COUNT_OF(lists); i++)
        names_free(lists[i]);
    memset(scenario, 0, sizeof *scenario);
}

bool step_is_work(const Step *step) {
    return step->kind == OP_KERNEL || step->kind == OP_COPY || step->kind == OP_MEMSET;
}

bool step_is_subject(const Step *step, Subject subject, Claim claim) {
    bool on_host = claim == EXPECT_BLOCKS || claim == EXPECT_RETURNS;
    return (on_host ? !step->in_graph : step_is_work(step)) &&
           (subject.label == NONE || step->label == subject.label) &&
           (subject.stream == NONE || step->stream == subject.stream);
}
