/* A scenario's host times and copies are fitted to some machine, and `pace` says to which, so that
 * it takes the trace's time on any other. */
#include "draft.h"

#include "model/model.h"
#include "scenario/pace.h"

#include <math.h>

#define MAX_RATE_FACTOR 8 /* by which a trace's rate may be less than the profile's */

/* To three digits, as it is written. */
static int64_t rounded(double value) {
    double unit = pow(10, fmax(floor(log10(value)) - 2, 0));
    return llround(round(value / unit) * unit);
}

static bool crosses_bus(const Op *op) {
    return op->kind == OP_COPY && (op->direction == COPY_H2D || op->direction == COPY_D2H) &&
           op->host_memory != MEMORY_MANAGED;
}

Pace find_pace(const Overview *overview, const Profile *profile) {
    const Program *program = overview->program;
    RateTally tallies[COPY_PATH_COUNT] = {{0, 0}};
    Pace pace = {{0}, {0}};
    for (const ProgramCall *call = program->calls; call < program->calls + program->call_count;
         call++) {
        const Op *op = &overview->trace->ops[call->row];
        bool has_call = op->call_start_ns != UNKNOWN;
        if (has_call && paced_call_words[op->kind] && pace.call_ns[op->kind] == 0)
            pace.call_ns[op->kind] =
                rounded((double)MAX(model_host_ns(profile, &(Step){.kind = op->kind}, false), 1));
        if (!call->runs || call->is_node || !crosses_bus(op))
            continue;
        bool pageable = op->host_memory == MEMORY_PAGEABLE;
        CopyPath path = copy_path((CopyDirection)op->direction, pageable);
        tally_copy(&tallies[path], path, op->bytes,
                   pageable && has_call ? call->own_ns : op->end_ns - op->start_ns);
    }
    Profile copy = *profile;
    for (int path = 0; path < COPY_PATH_COUNT; path++) {
        double usual = (double)*copy_rate_in(&copy, (CopyPath)path);
        double rate = bytes_per_s_of(&tallies[path]);
        if (rate > 0)
            pace.bytes_per_s[path] =
                rounded(fmin(fmax(rate, usual / MAX_RATE_FACTOR), usual * MAX_RATE_FACTOR));
    }
    return pace;
}

int write_pace(const Pace *pace, FILE *file) {
    Text calls = text("%s", "");
    Text copies = calls;
    for (int kind = 0; kind < OP_KIND_COUNT; kind++)
        if (pace->call_ns[kind] > 0)
            calls = text("%s %s=%s", calls.s, paced_call_words[kind],
                         time_word((double)pace->call_ns[kind]).s);
    for (int path = 0; path < COPY_PATH_COUNT; path++)
        if (pace->bytes_per_s[path] > 0)
            copies = text("%s %s=%gGB/s", copies.s, copy_path_words[path],
                          (double)pace->bytes_per_s[path] / 1e9);
    if (calls.s[0])
        fprintf(file, "pace%s  # the host times come on top of these\n", calls.s);
    if (copies.s[0])
        fprintf(file, "pace%s  # as in the trace. Without this line, as on your machine\n",
                copies.s);
    return (calls.s[0] != '\0') + (copies.s[0] != '\0');
}
