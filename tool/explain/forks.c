/* Which waits for events are healthy. Those of a fork let branches run side by side, and a join
 * only waits for its branches. Any other makes one stream idle while another works. */
#include "analysis.h"

#include <stdlib.h>

/* A branch is a stream's work from one wait for an event to the next. */
typedef struct {
    int64_t so_far_ns, to_come_ns; /* of its branch. Both include the operation itself */
    int64_t waiters_ns[2];         /* the two longest branches that waited for it last */
    int32_t next;                  /* in its stream, or 0 */
    int32_t root;                  /* what its branch began by waiting for, or NO_ROW */
    bool rejoined;                 /* branches that part here meet again */
} Place;

/* Of the work that it waits for through events, that which ends last. */
static int32_t last_event(const Analysis *a, int32_t row) {
    int32_t last = NO_ROW;
    const Edge *edges = edges_of(a, row);
    for (const Edge *edge = edges; edge < edges + a->nodes[row].edge_count; edge++)
        if (edge->cause == CAUSE_EVENT_WAIT &&
            (last == NO_ROW || a->ops[edge->row].end_ns > a->ops[last].end_ns))
            last = edge->row;
    return last;
}

static int32_t own_previous(const Analysis *a, int32_t row) {
    for (int e = 0; e < a->nodes[row].edge_count; e++)
        if (edges_of(a, row)[e].own)
            return edges_of(a, row)[e].row;
    return NO_ROW;
}

static void measure_branches(const Analysis *a, Place *places) {
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_running(a, i);
        int32_t previous = own_previous(a, row);
        Place *place = &places[row];
        place->root = last_event(a, row);
        place->so_far_ns = place->to_come_ns = length_of(&a->ops[row]);
        if (previous != NO_ROW)
            places[previous].next = row;
        if (previous != NO_ROW && place->root == NO_ROW) {
            place->so_far_ns += places[previous].so_far_ns;
            place->root = places[previous].root;
        }
    }
    for (size_t i = a->running.count; i-- > 0;) {
        Place *place = &places[a->running.rows[i]];
        int32_t root = last_event(a, a->running.rows[i]);
        if (place->next > 0 && last_event(a, place->next) == NO_ROW)
            place->to_come_ns += places[place->next].to_come_ns;
        if (root == NO_ROW)
            continue;
        int64_t *longest = places[root].waiters_ns;
        longest[1] = MAX(longest[1], MIN(longest[0], place->to_come_ns));
        longest[0] = MAX(longest[0], place->to_come_ns);
    }
}

/* Work that waits for a branch, and for another from the same root or for the root's own stream. */
static void find_rejoining(const Analysis *a, Place *places, int32_t row) {
    const Edge *edges = edges_of(a, row);
    const Edge *end = edges + a->nodes[row].edge_count;
    for (const Edge *branch = edges; branch < end; branch++) {
        int32_t root = branch->cause == CAUSE_EVENT_WAIT ? places[branch->row].root : NO_ROW;
        for (const Edge *other = edges; root != NO_ROW && other < end; other++) {
            bool goes_on = a->nodes[other->row].stream == a->nodes[root].stream &&
                           a->ops[other->row].start_ns > a->ops[root].start_ns;
            places[root].rejoined |=
                other != branch && (goes_on || places[other->row].root == root);
        }
    }
}

/* The branches meet again, or another is not far shorter: that of a second stream that waits, or
 * the rest of the root's own. That makes each stage of a pipeline a fork. */
static bool is_fork(const Analysis *a, const Place *places, int32_t root, int32_t row) {
    int32_t next = places[root].next;
    if (places[root].rejoined || places[root].waiters_ns[1] >= places[row].to_come_ns / 4)
        return true;
    if (next <= 0)
        return false;
    if (last_event(a, next) == NO_ROW)
        return places[next].to_come_ns >= places[row].to_come_ns / 2;
    return a->ops[next].start_ns < a->ops[row].end_ns;
}

/* The branch returns to where it was forked, or it ran beside another that ends here. If that is
 * the waiting stream's own, it must be more than a token beside the branch or what follows. */
static bool is_join(const Analysis *a, const Place *places, int32_t branch, int32_t row) {
    int32_t origin = a->nodes[branch].origin;
    bool returns = origin != NO_ROW && a->nodes[origin].stream == a->nodes[row].stream;
    int64_t began_ns = a->ops[branch].end_ns - places[branch].so_far_ns;
    int64_t token_ns = MIN(places[branch].so_far_ns / 3, places[row].to_come_ns / 2);
    const Edge *edges = edges_of(a, row);
    for (const Edge *other = edges; other < edges + a->nodes[row].edge_count; other++)
        if (other->row != branch &&
            a->ops[other->row].end_ns > began_ns + (other->own && !returns ? token_ns : 0))
            return true;
    return returns && a->nodes[origin].runs;
}

/* A pipeline's last piece has nothing to run beside, and is as healthy as the one before. */
static bool is_next_piece(const Analysis *a, const Place *places, int32_t earlier, int32_t piece) {
    return earlier != NO_ROW && a->nodes[earlier].stream == a->nodes[piece].stream &&
           a->ops[piece].end_ns - a->ops[earlier].end_ns <= 2 * places[earlier].so_far_ns;
}

static void judge_edges(Analysis *a, const Place *places, int32_t row) {
    Node *node = &a->nodes[row];
    int32_t previous = own_previous(a, row);
    int32_t earlier_origin = previous == NO_ROW ? NO_ROW : a->nodes[previous].origin;
    if (node->origin == NO_ROW && last_event(a, row) == NO_ROW)
        node->origin = earlier_origin;
    Edge *edges = a->edges + node->first_edge;
    for (Edge *edge = edges; edge < edges + node->edge_count; edge++) {
        if (edge->cause != CAUSE_EVENT_WAIT)
            continue;
        bool forks = is_next_piece(a, places, earlier_origin, edge->row) ||
                     is_fork(a, places, edge->row, row);
        node->origin = forks ? edge->row : node->origin;
        if (forks || is_join(a, places, edge->row, row))
            edge->cause = CAUSE_NONE;
    }
}

bool find_forks(Analysis *a, Error *error) {
    bool any = false;
    for (size_t e = 0; e < a->edge_count; e++)
        any |= a->edges[e].cause == CAUSE_EVENT_WAIT;
    if (!any)
        return true;
    Place *places = array_new(a->trace->op_count, sizeof *places);
    if (!places)
        return OUT_OF_MEMORY(error);
    measure_branches(a, places);
    for (size_t i = 0; i < a->running.count; i++)
        find_rejoining(a, places, a->running.rows[i]);
    for (size_t i = 0; i < a->running.count; i++)
        judge_edges(a, places, a->running.rows[i]);
    free(places);
    return true;
}
