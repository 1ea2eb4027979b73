#include "record/log.h"

#include "check.h"
#include "commands/process.h"
#include "files.h"
#include "overlap.h"

#include <unistd.h>

static Error error;

static void put(FILE *file, LogEntry entry, const char *words) {
    entry.extra_bytes = (uint32_t)strlen(words);
    EXPECT(fwrite(&entry, sizeof entry, 1, file) == 1 && fputs(words, file) >= 0);
}

/* Three kernels of 10 µs on one device. Each process counts its correlations from 1. */
static FILE *start_log(const char *name, uint32_t process, uint32_t device) {
    FILE *file = fopen(name, "wb");
    EXPECT(file);
    put(file, (LogEntry){.kind = LOG_NAME}, "");
    put(file, (LogEntry){.kind = LOG_NAME}, "cudaLaunchKernel_v7000");
    put(file, (LogEntry){.kind = LOG_NAME}, "work");
    for (uint32_t k = 1; k <= 3; k++) {
        LogEntry entry = {.kind = LOG_CALL,
                          .process = process,
                          .thread = 4000000000U,
                          .correlation = k,
                          .name = 1,
                          .start_ns = k * MS,
                          .end_ns = k * MS + 4 * US};
        put(file, entry, "");
        entry = (LogEntry){.kind = LOG_WORK,
                           .work = OP_KERNEL,
                           .process = process,
                           .device = device,
                           .correlation = k,
                           .name = 2,
                           .start_ns = k * MS + 7 * US,
                           .end_ns = k * MS + 17 * US};
        put(file, entry, "");
    }
    return file;
}

static bool warns(const Trace *trace, const char *words) {
    for (int n = 0; trace_warning(trace, n); n++)
        if (strstr(trace_warning(trace, n), words))
            return true;
    return false;
}

/* Only the last call has an attribute, and the context's record comes last. */
static void kernels_get_their_attributes_and_their_contexts_sms(void) {
    EXPECT_OK(make_folders("green", &error));
    FILE *file = start_log("green/only", 100, 0);
    LogEntry entry = {.kind = LOG_WORK, .work = OP_KERNEL, .process = 100, .context = 2};
    entry.correlation = 4;
    entry.name = 2;
    entry.start_ns = 4 * MS + 7 * US;
    entry.end_ns = 5 * MS;
    put(file, entry, "");
    entry.kind = LOG_CALL;
    entry.name = 1;
    entry.detail = LAUNCH_DEPENDENT;
    entry.start_ns = 4 * MS;
    entry.end_ns = 4 * MS + 4 * US;
    put(file, entry, "");
    put(file, (LogEntry){.kind = LOG_GREEN_CONTEXT, .process = 100, .context = 2, .count = 16}, "");
    EXPECT(fclose(file) == 0);

    Trace trace = {0};
    int processes = 0;
    EXPECT_OK(read_logs("green", process_output, &trace, &processes, &error));
    EXPECT(!trace_work(&trace, 2)->launch && trace_work(&trace, 2)->context_sms == 0);
    EXPECT_EQUAL(trace_work(&trace, 3)->launch, LAUNCH_DEPENDENT);
    EXPECT_EQUAL(trace_work(&trace, 3)->context_sms, 16);
    trace_free(&trace);
}

int main(void) {
    kernels_get_their_attributes_and_their_contexts_sms();
    EXPECT_OK(make_folders("logs", &error));
    FILE *file = start_log("logs/first", 100, 0);
    put(file, (LogEntry){.kind = LOG_DROPPED, .count = 5}, "");
    put(file, (LogEntry){.kind = LOG_WORK, .work = OP_KERNEL, .name = 2},
        ""); /* it had not ended */
    put(file, (LogEntry){.kind = LOG_CALL, .name = 3, .start_ns = 1, .end_ns = 2},
        ""); /* no such name */
    put(file, (LogEntry){.kind = LOG_END}, "");
    EXPECT(fclose(file) == 0);
    file = start_log("logs/second", 200, 1);
    EXPECT(fflush(file) == 0 && ftruncate(fileno(file), ftell(file) - 1) == 0 && fclose(file) == 0);

    Trace trace = {0};
    int processes = 0;
    OverlapMetrics metrics[2];
    EXPECT_OK(read_logs("logs", process_output, &trace, &processes, &error) &&
              overlap_exact(&trace, 0, &metrics[0], &error) &&
              overlap_exact(&trace, 1, &metrics[1], &error));
    EXPECT_EQUAL(processes, 2);
    EXPECT_EQUAL(metrics[0].busy_ns, 30 * US);
    EXPECT_EQUAL(metrics[1].busy_ns, 20 * US);
    for (int n = 0; n < 5; n++) {
        const Op *op = trace_work(&trace, n);
        EXPECT(op->start_ns - op->call_start_ns == 7 * US && op->process == 100 + 100 * op->device);
        EXPECT_TEXT(op->name, "work");
        EXPECT_WITHIN(op->thread, 1, 2);
    }
    EXPECT(warns(&trace, "dropped 5 records") && warns(&trace, "left out (2)") &&
           warns(&trace, "1 of 2 processes"));
    trace_free(&trace);
    EXPECT_FAILS(read_logs("gone", process_output, &trace, &processes, &error), "is gone");
    trace_free(&trace);
    return 0;
}
