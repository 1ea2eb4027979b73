#include "decimal.h"

#include "text.h"

#include <string.h>

#define MAX_VALUE ((INT64_C(1) << 62) - 2)

/* Appends them to *sum, which wraps if they are too many. Returns where they end. */
static const char *take_digits(const char *at, const char *end, uint64_t *sum) {
    for (; at < end && *at >= '0' && *at <= '9'; at++)
        *sum = *sum * 10 + (uint64_t)(*at - '0');
    return at;
}

static bool read_exponent(const char *at, const char *end, int *exponent) {
    if (*at != 'e' && *at != 'E')
        return false;
    at++;
    bool negative = at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    uint64_t size = 0;
    bool ok = at < end && end - at <= 3 && take_digits(at, end, &size) == end;
    *exponent = negative ? -(int)size : (int)size;
    return ok;
}

/* `wanted` digits lie before the point, and the next one rounds. Those past the end are zeros.
 * -1 if the sum is too large. */
static int64_t sum_digits(const char *at, const char *end, int wanted) {
    int64_t value = 0;
    for (; wanted > 0 && value < MAX_VALUE / 10; wanted--) {
        at += at < end && *at == '.';
        value = value * 10 + (at < end ? *at++ - '0' : 0);
    }
    at += at < end && *at == '.';
    return wanted > 0 ? -1 : value + (wanted == 0 && at < end && *at >= '5');
}

bool decimal_read(const char *letters, size_t length, int shift, Decimal *decimal) {
    const char *end = letters + length;
    bool negative = length > 0 && letters[0] == '-';
    const char *first = letters + negative;
    uint64_t sum = 0;
    const char *point = take_digits(first, end, &sum);
    const char *last = point < end && *point == '.' ? take_digits(point + 1, end, &sum) : point;
    int decimals = last > point ? (int)(last - point - 1) : 0;
    int exponent = 0;
    if (length > 400 || (point == first && decimals == 0) ||
        (last < end && !read_exponent(last, end, &exponent)))
        return false;
    int place = shift + exponent - decimals;
    int64_t value = place == 0 && last - first <= 18 /* as nearly all of a profiler's numbers */
                        ? (int64_t)sum
                        : sum_digits(first, last, (int)(point - first) + shift + exponent);
    *decimal = (Decimal){negative ? -value : value, place};
    return value >= 0;
}

/* ---- As a spreadsheet saves them ---- */

static const char digits[] = "0123456789";

/* Spaces of any width, and apostrophes, only ever group digits. */
static void copy_without_spaces(const char *cell, char plain[64]) {
    static const char *const spaces[] = {" ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"};
    size_t length = 0;
    while (*cell && length < 63) {
        size_t skipped = 0;
        for (int s = 0; length > 0 && !strchr(digits, *cell) && s < COUNT_OF(spaces); s++)
            if (starts_with(cell, spaces[s]) && strspn(cell + strlen(spaces[s]), digits) == 3)
                skipped = strlen(spaces[s]);
        cell += skipped;
        plain[length++] = *cell++;
    }
    plain[*cell ? 0 : length] = '\0';
}

/* Up to `end`, as in 1,234,567. */
static bool is_grouped(const char *at, const char *end, char mark) {
    at += *at == '-';
    size_t first = strspn(at, digits);
    if (first < 1 || first > 3 || *at == '0')
        return false;
    for (at += first; at < end; at += 4)
        if (*at != mark || strspn(at + 1, digits) != 3)
            return false;
    return at == end;
}

static void remove_marks(char *plain, char mark) {
    char *out = plain;
    for (const char *at = plain; *at; at++)
        if (*at != mark)
            *out++ = *at;
    *out = '\0';
}

/* As in 1.234 or 1,234, where one mark may either group or start the decimals. */
static bool settle_mark(const NumberLocale *locale, char *plain, char *mark, bool is_whole) {
    bool is_native = *mark == '.' ? locale->separator != ';' : locale->separator == ';';
    if (!is_whole) {
        bool is_decimal = *mark != locale->grouping && (*mark == '.' || is_native);
        *mark = '.';
        return is_decimal;
    }
    /* Between commas the decimal mark is a point. Elsewhere a whole number's decimals would be
     * zeros. */
    bool groups = *mark == locale->grouping ||
                  (locale->separator == ',' ? *mark == ',' : strcmp(mark + 1, "000") != 0);
    remove_marks(plain, *mark);
    return groups;
}

bool sheet_number(NumberLocale *locale, const char *cell, bool is_whole, char plain[64]) {
    copy_without_spaces(cell, plain);
    char *first = strpbrk(plain, ".,");
    if (!first)
        return true;
    char mark = *first;
    char *other = strchr(plain, mark == '.' ? ',' : '.');
    bool grouped = is_grouped(plain, other ? other : plain + strlen(plain), mark);
    if (!other && first == strrchr(plain, mark)) {
        if (grouped)
            return settle_mark(locale, plain, first, is_whole);
        *first = '.';
        return true;
    }
    /* Where the comma is the decimal mark, a spreadsheet turns 1525.628206 into 1.525.628.206. */
    if (!grouped || (!other && !is_whole && mark == '.'))
        return false;
    locale->grouping = mark;
    remove_marks(plain, mark);
    char *comma = strchr(plain, ',');
    if (comma)
        *comma = '.';
    return true;
}

const char *sheet_decimal(NumberLocale *locale, const char *cell, int shift, Decimal *number) {
    char plain[64];
    if (!sheet_number(locale, cell, shift == 0, plain))
        return "has a mark that may group digits or start decimals: save the numbers in plain "
               "digits";
    if (!decimal_read(plain, strlen(plain), shift, number))
        return "is not a number, or is too large";
    if (number->place > 0 && strpbrk(plain, "eE"))
        return "has lost its last digits: save the numbers in plain digits";
    /* Of the digits that stand for less than 1, all must be zeros. */
    size_t end = strcspn(plain, "eE");
    for (int place = number->place; shift == 0 && place < 0 && end > 0; place += plain[end] != '.')
        if (!strchr("0.-", plain[--end]))
            return "is not a whole number";
    return NULL;
}
