#include "id_map.h"

#include "check.h"
#include "text.h"

enum { KEY_COUNT = 5000 };

static IdKey key_of(int n) {
    return (IdKey){{n % 3, INT64_MIN + n / 3, -1}};
}

static void numbers_integer_keys(void) {
    IdMap map = {0};
    EXPECT_EQUAL(id_map_find(&map, key_of(0)), -1);
    for (int n = 0; n < KEY_COUNT; n++) {
        EXPECT_EQUAL(id_map_add(&map, key_of(n)), n);
        EXPECT_EQUAL(id_map_add(&map, key_of(n >> 1)), n >> 1);
    }
    for (int n = 0; n < KEY_COUNT; n++) {
        EXPECT_EQUAL(id_map_find(&map, key_of(n)), n);
        EXPECT(map.keys[n].parts[1] == key_of(n).parts[1]);
    }
    EXPECT_EQUAL(id_map_find(&map, key_of(KEY_COUNT)), -1);
    id_map_free(&map);
    EXPECT_EQUAL(id_map_add(&map, key_of(7)), 0);
    id_map_free(&map);
}

static void interns_strings(void) {
    IdMap map = {0};
    EXPECT_EQUAL(id_map_find_string(&map, ""), -1);
    const char *empty = id_map_intern(&map, "");
    for (int n = 1; n < KEY_COUNT; n++)
        EXPECT_EQUAL(id_map_add_string(&map, text("%*d", n % 40, n).s), n);
    for (int n = 1; n < KEY_COUNT; n++) {
        EXPECT_EQUAL(id_map_find_string(&map, text("%*d", n % 40, n).s), n);
        EXPECT_TEXT(map.strings[n], text("%*d", n % 40, n).s);
    }
    EXPECT(id_map_intern(&map, "") == empty);
    EXPECT_EQUAL(id_map_find_string(&map, "0"), -1);
    EXPECT_EQUAL(map.count, KEY_COUNT);
    id_map_free(&map);
}

static void keeps_indices(void) {
    IdMap map = {0};
    EXPECT_EQUAL(id_map_get(&map, key_of(0)), -1);
    for (int n = 0; n < 2 * KEY_COUNT; n++)
        EXPECT(id_map_put(&map, key_of(n % KEY_COUNT), n));
    for (int n = 0; n < KEY_COUNT; n++)
        EXPECT_EQUAL(id_map_get(&map, key_of(n)), KEY_COUNT + n);
    id_map_free(&map);
}

int main(void) {
    keeps_indices();
    numbers_integer_keys();
    interns_strings();
    return 0;
}
