/* Two threads that fill one stream in long turns wait for each other, as PyTorch's main thread does
 * for the one that runs the backward pass. They count as one, or the calls of each would pass for
 * host work of the other. */
#include "analysis.h"

#include <stdlib.h>

typedef struct {
    int32_t rows[2]; /* a launch of each thread */
    int64_t handovers;
} ThreadPair;

typedef struct {
    IdMap launches; /* how many, by thread */
    IdMap latest;   /* launch, by stream */
    IdMap numbers;  /* of the pairs */
    ThreadPair *pairs;
    size_t pair_count, pair_capacity;
} Handovers;

static bool count_launch(const Analysis *a, Handovers *seen, int32_t row) {
    const Op *op = &a->ops[row];
    IdKey stream = {{op->process, op->device, op->stream}};
    int32_t before = id_map_get(&seen->latest, stream);
    if (!id_map_put(&seen->latest, stream, row) ||
        !id_map_put(&seen->launches, thread_of(op),
                    MAX(id_map_get(&seen->launches, thread_of(op)), 0) + 1))
        return false;
    if (before == NO_ROW || a->ops[before].thread == op->thread)
        return true;
    int64_t other = a->ops[before].thread;
    int32_t p = id_map_add(&seen->numbers,
                           (IdKey){{op->process, MIN(other, op->thread), MAX(other, op->thread)}});
    if (p < 0 || ((size_t)p == seen->pair_count &&
                  !APPEND(seen->pairs, seen->pair_count, seen->pair_capacity,
                          (ThreadPair){{before, row}, 0})))
        return false;
    seen->pairs[p].handovers++;
    return true;
}

bool join_threads(Analysis *a) {
    Handovers seen = {0};
    bool ok = true;
    for (size_t i = 0; ok && a->by_profiler && i < a->calls.count; i++)
        ok = !op_is_work(&a->ops[a->calls.rows[i]]) || count_launch(a, &seen, a->calls.rows[i]);
    for (size_t p = 0; ok && p < seen.pair_count; p++) {
        const ThreadPair *pair = &seen.pairs[p];
        IdKey first = thread_of(&a->ops[pair->rows[0]]);
        IdKey second = thread_of(&a->ops[pair->rows[1]]);
        int32_t launches =
            MIN(id_map_get(&seen.launches, first), id_map_get(&seen.launches, second));
        if (2 * (int64_t)launches >= HANDOVER_LAUNCHES * pair->handovers &&
            id_map_find(&a->joined_threads, first) < 0 &&
            id_map_find(&a->joined_threads, second) < 0)
            ok = id_map_put(&a->joined_threads, first, pair->rows[0]) &&
                 id_map_put(&a->joined_threads, second, pair->rows[0]) &&
                 id_map_put(&a->partner_threads, first, pair->rows[1]) &&
                 id_map_put(&a->partner_threads, second, pair->rows[0]);
    }
    id_map_free(&seen.launches);
    id_map_free(&seen.latest);
    id_map_free(&seen.numbers);
    free(seen.pairs);
    return ok;
}
