/* Numbers as a spreadsheet saves them: with grouped digits, or a decimal comma. */
#pragma once

#include "decimal.h"
#include "text.h"

/* What the file has shown of its habits. Start it zeroed but for the separator. */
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
