/* Which waits for events are healthy. Those of a fork let branches run side by side, and a join
 * only waits for its branches. Any other makes one stream idle while another works. */
#include "analysis.h"

#include <stdlib.h>

/* A branch is a stream's work from one wait for an event to the next. */
struct Branch {
    int64_t so_far_ns, to_come_ns; /* of its branch. Both include the operation itself */
    int64_t waiters_ns[2];         /* the two longest branches that waited for it last */
    int32_t next;                  /* in its stream, or 0 */
    int32_t root;                  /* what its branch began by waiting for, or NO_ROW */
    bool rejoined;                 /* branches that part here meet again */
};

static Branch *branch_of(const Analysis *a, int32_t row) {
    return &a->branches[a->states[row].place];
}

/* Of the work that it waits for through events, that which ends last. */
static int32_t last_event(const Analysis *a, int32_t row) {
    int32_t last = NO_ROW;
    for (const Dependency *dep = deps_of(a, row); dep < deps_end(a, row); dep++)
        if (dep->cause == CAUSE_EVENT_WAIT)
            last = later_of(a, last, dep->row);
    return last;
}

static int32_t own_previous(const Analysis *a, int32_t row) {
    for (int e = 0; e < a->states[row].dep_count; e++)
        if (deps_of(a, row)[e].own)
            return deps_of(a, row)[e].row;
    return NO_ROW;
}

static void measure_branches(const Analysis *a) {
    for (size_t i = 0; i < a->running.count; i++) {
        int32_t row = nth_with_deps(a, i);
        int32_t previous = own_previous(a, row);
        Branch *own = branch_of(a, row);
        own->root = last_event(a, row);
        own->so_far_ns = own->to_come_ns = duration_of(&a->ops[row]);
        if (previous != NO_ROW)
            branch_of(a, previous)->next = row;
        if (previous != NO_ROW && own->root == NO_ROW) {
            own->so_far_ns += branch_of(a, previous)->so_far_ns;
            own->root = branch_of(a, previous)->root;
        }
    }
    for (size_t i = a->running.count; i-- > 0;) {
        prefetch_row(a, a->running.rows[i - MIN(i, PREFETCH_DISTANCE)]);
        Branch *own = branch_of(a, a->running.rows[i]);
        int32_t root = last_event(a, a->running.rows[i]);
        if (own->next > 0 && last_event(a, own->next) == NO_ROW)
            own->to_come_ns += branch_of(a, own->next)->to_come_ns;
        if (root == NO_ROW)
            continue;
        int64_t *longest = branch_of(a, root)->waiters_ns;
        longest[1] = MAX(longest[1], MIN(longest[0], own->to_come_ns));
        longest[0] = MAX(longest[0], own->to_come_ns);
    }
}

/* Work that waits for a branch, and for another from the same root or for the root's own stream. */
static void find_rejoining(const Analysis *a, int32_t row) {
    const Dependency *deps = deps_of(a, row);
    const Dependency *end = deps_end(a, row);
    for (const Dependency *branch = deps; branch < end; branch++) {
        int32_t root = branch->cause == CAUSE_EVENT_WAIT ? branch_of(a, branch->row)->root : NO_ROW;
        for (const Dependency *other = deps; root != NO_ROW && other < end; other++) {
            bool goes_on = a->states[other->row].stream == a->states[root].stream &&
                           a->ops[other->row].start_ns > a->ops[root].start_ns;
            branch_of(a, root)->rejoined |=
                other != branch && (goes_on || branch_of(a, other->row)->root == root);
        }
    }
}

/* The branches meet again, or another is not far shorter: that of a second stream that waits, or
 * the rest of the root's own. That makes each stage of a pipeline a fork. */
static bool is_fork(const Analysis *a, int32_t root, int32_t row) {
    int32_t next = branch_of(a, root)->next;
    if (branch_of(a, root)->rejoined ||
        branch_of(a, root)->waiters_ns[1] >= branch_of(a, row)->to_come_ns / SIBLING_BRANCH_PART)
        return true;
    if (next <= 0)
        return false;
    if (last_event(a, next) == NO_ROW)
        return branch_of(a, next)->to_come_ns >= branch_of(a, row)->to_come_ns / ROOT_BRANCH_PART;
    return a->ops[next].start_ns < a->ops[row].end_ns;
}

/* The branch returns to where it was forked, or it ran beside another that ends here. If that is
 * the waiting stream's own, it must be more than a token beside the branch or what follows. */
static bool is_join(const Analysis *a, int32_t branch, int32_t row) {
    int32_t origin = a->states[branch].origin;
    bool returns = origin != NO_ROW && a->states[origin].stream == a->states[row].stream;
    int64_t began_ns = a->ops[branch].end_ns - branch_of(a, branch)->so_far_ns;
    int64_t token_ns = MIN(branch_of(a, branch)->so_far_ns / TOKEN_BESIDE_PART,
                           branch_of(a, row)->to_come_ns / TOKEN_AFTER_PART);
    for (const Dependency *other = deps_of(a, row); other < deps_end(a, row); other++)
        if (other->row != branch &&
            a->ops[other->row].end_ns > began_ns + (other->own && !returns ? token_ns : 0))
            return true;
    return returns && a->states[origin].runs;
}

/* A pipeline's last piece has nothing to run beside, and is as healthy as the one before.
 * So is the first piece after a fork at an event that stood for no work. */
static bool is_next_piece(const Analysis *a, int32_t earlier, int32_t piece) {
    return earlier != NO_ROW && a->states[earlier].stream == a->states[piece].stream &&
           (!a->states[earlier].runs || a->ops[piece].end_ns - a->ops[earlier].end_ns <=
                                            NEXT_PIECE_FACTOR * branch_of(a, earlier)->so_far_ns);
}

static void judge_deps(const Analysis *a, int32_t row) {
    RowState *state = &a->states[row];
    int32_t previous = own_previous(a, row);
    int32_t earlier_origin = previous == NO_ROW ? NO_ROW : a->states[previous].origin;
    if (state->origin == NO_ROW && last_event(a, row) == NO_ROW)
        state->origin = earlier_origin;
    Dependency *deps = a->deps + state->first_dep;
    for (Dependency *dep = deps; dep < deps + state->dep_count; dep++) {
        if (dep->cause != CAUSE_EVENT_WAIT)
            continue;
        bool forks = is_next_piece(a, earlier_origin, dep->row) || is_fork(a, dep->row, row);
        state->origin = forks ? dep->row : state->origin;
        if (forks || is_join(a, dep->row, row))
            dep->cause = CAUSE_NONE;
    }
}

bool find_forks(Analysis *a) {
    bool any = false;
    for (size_t e = 0; e < a->dep_count; e++)
        any |= a->deps[e].cause == CAUSE_EVENT_WAIT;
    if (!any)
        return true;
    a->branches = calloc(a->rows.count, sizeof(Branch));
    if (!a->branches)
        return false;
    measure_branches(a);
    for (size_t i = 0; i < a->running.count; i++)
        find_rejoining(a, nth_with_deps(a, i));
    for (size_t i = 0; i < a->running.count; i++)
        judge_deps(a, nth_with_deps(a, i));
    free(a->branches);
    return true;
}
