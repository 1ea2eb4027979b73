/* Several replays at once, on a large trace in several threads. */
#include "analysis.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MAX_USED_THREADS = 3, ROWS_FOR_THREADS = 50000 };

typedef struct {
    const Analysis *a;
    const uint32_t *withouts;
    int64_t *spans_ns;
    int count;
    atomic_int next;
} Job;

static void *work(void *argument) {
    Job *job = argument;
    Replayed *scratch = array_new(job->a->trace->op_count, sizeof *scratch);
    for (int i = 0; scratch && (i = job->next++) < job->count;)
        job->spans_ns[i] = replay(job->a, job->withouts[i], scratch);
    free(scratch);
    return NULL;
}

bool replay_each(const Analysis *a, const uint32_t *withouts, int64_t *spans_ns, int count,
                 Error *error) {
    Job job = {a, withouts, spans_ns, count, 0};
    pthread_t helpers[MAX_USED_THREADS];
    int wanted =
        a->trace->op_count < ROWS_FOR_THREADS ? 1 : MIN(MIN(count, host_cores()), MAX_USED_THREADS);
    int started = 0;
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, work, &job) == 0)
        started++;
    work(&job);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    return job.next >= count || OUT_OF_MEMORY(error);
}
