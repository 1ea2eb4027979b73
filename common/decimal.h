/* Decimal text straight to integers, since a double holds today's time only to 0.25 µs. Also the
 * numbers that a spreadsheet saves, with grouped digits or a decimal comma. */
#pragma once

#include "base.h"

typedef struct {
    int64_t value; /* rounded to the nearest, and under 2^62 in size, so that two can be added */
    int place;     /* the power of ten, in the value's unit, of the text's last digit */
} Decimal;

/* A number as JSON writes it, times 10 to the power of `shift`. Takes all the text or nothing. */
bool decimal_read(const char *letters, size_t length, int shift, Decimal *decimal);

/* What the file has shown of its locale. Start it zeroed but for the separator. */
typedef struct {
    char separator; /* between cells */
    char grouping;  /* between groups of digits, once a cell has left no doubt */
} NumberLocale;

/* The number as JSON would write it, as far as it is one. False if it could mean two things.
 * `is_whole` says that its column has no fractions. */
bool sheet_number(NumberLocale *locale, const char *cell, bool is_whole, char plain[64]);

/* The number times 10 to the power of `shift`. With a shift of 0 it must be whole. Returns NULL, or
 * what is wrong with it, to follow "which". */
const char *sheet_decimal(NumberLocale *locale, const char *cell, int shift, Decimal *number);
