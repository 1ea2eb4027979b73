/* Numbers in other programs' files. */
#include "check.h"

#include "decimal.h"
#include "import/readers.h"

static int64_t scaled(const char *letters, int shift) {
    Decimal decimal;
    return decimal_read(letters, strlen(letters), shift, &decimal) ? decimal.value : UNKNOWN;
}

static void test_decimals(void) {
    EXPECT(scaled("1712867402348289.001", 3) == INT64_C(1712867402348289001));
    EXPECT(scaled("1.712867402348289001E+15", 3) == INT64_C(1712867402348289001));
    EXPECT(scaled("-2.5", 3) == -2500);
    EXPECT(scaled("2.2399999", 3) == 2240);
    EXPECT(scaled("5e-4", 3) == 1);
    EXPECT(scaled("9e-5", 3) == 0);
    const char *const wrong[] = {
        "", "-", ".", "1e", "1.2.3", "0x10", "nan", "1e999", "5000000000000000"};
    for (int w = 0; w < COUNT_OF(wrong); w++)
        EXPECT(scaled(wrong[w], 3) == UNKNOWN);
    EXPECT(shape_product((int64_t[]){INT64_MAX, 2, 1}) == UNKNOWN);
}

static void test_spreadsheets(void) {
    static const struct {
        const char *cell, *plain;
        char separator;
        bool is_whole;
    } cases[] = {
        {"1.234", "in doubt", ',', true},     {"1,000", "1000", ',', true},
        {"1.234", "1234", ';', true},         {"1 234\u00A0567", "1234567", ';', true},
        {"1'234.5", "1234.5", ';', false},    {"1.234,5", "1234.5", ';', false},
        {"4,194", "4.194", ';', false},       {"4.194", "4.194", ',', false},
        {"0,001", "0.001", '\t', false},      {"1.000", "in doubt", ';', true},
        {"4,194", "in doubt", '\t', false},   {"1.525.628", "in doubt", ';', false},
        {"12,34,567", "in doubt", ',', true},
    };
    for (int c = 0; c < COUNT_OF(cases); c++) {
        char plain[64];
        NumberLocale locale = {.separator = cases[c].separator};
        bool is_clear = sheet_number(&locale, cases[c].cell, cases[c].is_whole, plain);
        EXPECT_TEXT(is_clear ? plain : "in doubt", cases[c].plain);
    }
}

int main(void) {
    test_decimals();
    test_spreadsheets();
    return 0;
}
