#include "base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void error_set(Error *error, const char *format, ...) {
    Error fresh; /* an argument may be the old message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
}

bool array_reserve(void *items_variable, size_t *capacity, size_t count, size_t item_size) {
    void *items = NULL;
    memcpy((void *)&items, items_variable, sizeof items);
    if (items && count <= *capacity)
        return true;
    size_t wanted = MAX(count + count / 2, 16);
    items = count <= SIZE_MAX / 4 / item_size ? realloc(items, wanted * item_size) : NULL;
    if (!items)
        return false;
    memcpy(items_variable, (void *)&items, sizeof items);
    *capacity = wanted;
    return true;
}

void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *)) {
    const char *bytes = items;
    for (size_t i = 1; i < count; i++) {
        if (compare(bytes + (i - 1) * item_size, bytes + i * item_size) > 0) {
            qsort(items, count, item_size, compare);
            return;
        }
    }
}
