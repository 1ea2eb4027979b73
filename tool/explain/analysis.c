/* The questions that all parts of the explainer ask of a row. */
#include "analysis.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t key;
    int32_t row;
} Keyed;

/* A merge sort, since rows come nearly in order and qsort makes no use of that. It is stable. */
static void merge(Keyed *keyed, size_t middle, size_t count, Keyed *scratch) {
    size_t first = middle;
    while (first > 0 && keyed[first - 1].key > keyed[middle].key)
        first--;
    size_t moved = middle - first;
    memcpy(scratch, keyed + first, moved * sizeof *keyed);
    for (size_t left = 0, right = middle; left < moved;)
        keyed[first++] = right < count && keyed[right].key < scratch[left].key ? keyed[right++]
                                                                               : scratch[left++];
}

static bool sort_keyed(Keyed *keyed, size_t count) {
    Keyed *scratch = array_new(count + 1, sizeof *scratch);
    for (size_t width = 1; scratch && width < count; width *= 2)
        for (size_t i = 0; i + width < count; i += 2 * width)
            merge(keyed + i, width, MIN(2 * width, count - i), scratch);
    bool ok = scratch != NULL;
    free(scratch);
    return ok;
}

bool sorted_rows(const Analysis *a, SortKey key, Rows *rows, Error *error) {
    Keyed *keyed = array_new(a->trace->op_count + 1, sizeof *keyed);
    if (!keyed)
        return OUT_OF_MEMORY(error);
    size_t count = 0;
    for (int32_t row = 0; (size_t)row < a->trace->op_count; row++) {
        keyed[count] = (Keyed){key(a, row), row};
        count += keyed[count].key != UNKNOWN;
    }
    rows->rows = sort_keyed(keyed, count) ? array_new(count + 1, sizeof *rows->rows) : NULL;
    rows->count = rows->rows ? count : 0;
    for (size_t i = 0; i < rows->count; i++)
        rows->rows[i] = keyed[i].row;
    free(keyed);
    return rows->rows || OUT_OF_MEMORY(error);
}

static Release release_by(const Analysis *a, int32_t row, int edge) {
    if (edge < a->nodes[row].edge_count) {
        const Op *from = &a->ops[edges_of(a, row)[edge].row];
        return (Release){from->end_ns, from->end_ns + handoff_ns(from, &a->ops[row]),
                         edges_of(a, row) + edge};
    }
    int64_t issued = issued_ns(a, row);
    return issued == UNKNOWN ? (Release){a->first_ns, a->first_ns, NULL}
                             : (Release){issued, issued + ARRIVAL_NS, NULL};
}

void find_releases(Analysis *a) {
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        Node *node = &a->nodes[row];
        node->last_edge = node->edge_count;
        int64_t due_ns = release_by(a, row, node->last_edge).due_ns;
        for (uint8_t e = 0; e < node->edge_count; e++) {
            int64_t ns = release_by(a, row, e).due_ns;
            node->last_edge = ns > due_ns ? e : node->last_edge;
            due_ns = MAX(due_ns, ns);
        }
        node->overdue = a->ops[row].start_ns > due_ns + a->tolerance_ns + HANDOFF_NS;
    }
}

Release release_of(const Analysis *a, int32_t row) {
    return release_by(a, row, a->nodes[row].last_edge);
}

/* A wait for an event that the trace does not name would look the same. */
bool may_share_queues(const Analysis *a) {
    return a->stream_count >= (size_t)a->connections && !a->lacks_events;
}

void blame(Analysis *a, int32_t row, Cause cause, int32_t blocker, bool proved) {
    Node *node = &a->nodes[row];
    node->late = (uint8_t)cause;
    node->blocker = blocker;
    node->doubtful = false;
    node->late_proved =
        proved &&
        node->call == row; /* or it may have waited for a call or an edge that the trace lacks */
}
