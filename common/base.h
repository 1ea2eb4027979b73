/* What every module shares: the version, exit statuses, units and the way errors are returned. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define STREAMSCOPE_VERSION "0.1.0"

enum { STATUS_DONE = 0, STATUS_FAILED = 1, STATUS_USAGE = 2, STATUS_NO_GPU = 77 };

/* Times are integer nanoseconds and sizes are bytes. */
#define US INT64_C(1000)
#define MS INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define KIB INT64_C(1024)
#define MIB INT64_C(1048576)

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b))) /* for qsort */
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* A function that can fail returns false and leaves its reason in the caller's Error. */
typedef struct {
    char message[2048];
} Error;

void error_set(Error *error, const char *format, ...) PRINTF_LIKE(2);
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)
#define OUT_OF_MEMORY(error) FAIL(error, "out of memory")

/* Makes room for `count` items in the malloc'ed array that a variable holds. Each is false when
 * memory runs out, and the array then stays. APPEND adds its last argument, and counts it. */
bool array_reserve(void *items_variable, size_t *capacity, size_t count, size_t item_size);
#define RESERVE(items, capacity, count)                                                            \
    array_reserve((void *)&(items), &(capacity), (size_t)(count), sizeof *(items))
// NOLINTBEGIN(bugprone-assignment-in-if-condition,bugprone-inc-dec-in-conditions): as a call would
#define APPEND(items, count, capacity, ...)                                                        \
    (((size_t)(count) < (capacity) || RESERVE(items, capacity, (count) + 1)) &&                    \
     ((items)[count] = (__VA_ARGS__), ++(count) > 0))
// NOLINTEND(bugprone-assignment-in-if-condition,bugprone-inc-dec-in-conditions)

/* As qsort, but safe for an empty array, and quick for one that is in order already, as a
 * profiler's calls mostly are. */
void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *));
