/* Numbers to text and back. A Text is returned by value, so nothing needs freeing:
 * printf("%s", time_text(ns).s). No program here calls setlocale, so the decimal mark is a point.
 */
#pragma once

#include "base.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct {
    char s[512];
} Text;

Text text(const char *format, ...) PRINTF_LIKE(1);
Text text_from_list(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* Formats the "..." of the calling function into `result`. */
#define TEXT_FROM_ARGUMENTS(result, format)                                                        \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        (result) = text_from_list(format, arguments);                                              \
        va_end(arguments);                                                                         \
    } while (0)

Text time_text(double ns);      /* "1.25 ms" */
Text size_text(double bytes);   /* "64 KiB" */
Text number_text(double value); /* for CSV: whole numbers exactly, empty for NaN */

/* Each accepts the whole string or nothing. */
bool parse_integer(const char *string, int64_t *value);
bool parse_number(const char *string, double *value);
bool parse_time(const char *string, int64_t *ns);    /* "500us", "500 µs", "1.5ms" */
bool parse_size(const char *string, int64_t *bytes); /* "64KiB", "4MB" */

bool starts_with(const char *string, const char *start);
bool ends_with(const char *string, const char *end);
Text lower_case(const char *string);
void replace_letter(char *string, char from, char to);
uint32_t text_hash(const char *string); /* FNV-1a */
Text word_of(const char *words, int n); /* from 0, and "" past the last */

/* The length of the UTF-8 character that `string` starts with, or 0 if it is not valid. */
size_t utf8_length(const char *string);

bool has_utf16_bom(const char *content);
size_t bom_length(const char *string); /* of the byte order mark that it starts with, or 0 */

/* Stands for a NUL, or for bytes that are no character. It is never part of UTF-8. */
#define NOT_TEXT '\xFF'

/* The file is UTF-16 if its byte order mark says so, and else UTF-8, in which any byte that is not
 * valid is taken for Windows-1252. *content is from malloc and has a NUL after its *size bytes. It
 * may be replaced, and is the caller's to free even after a failure. */
bool decode_to_utf8(char **content, size_t *size, Error *error);

/* For text from a file or another program. Each has '?' for whatever could steer a terminal,
 * reorder a line, or make JSON or SVG invalid. A Text that is cut ends in an ellipsis. */
Text plain_text(const char *string);
Text plain_cut(const char *string, int max_letters);
void print_plain(FILE *file, const char *string);
void print_line(FILE *file, const char *format, ...) PRINTF_LIKE(2); /* adds the line's end */
