/* Another process on the GPU, for the tests of what a sweep does beside one. It prints "ready" once
 * it is in the way, and ends by itself. */
#include "gpu/device.h"
#include "gpu/kernels.cuh"

#include <signal.h>
#include <unistd.h>

static int percent = 100;
static int64_t length_ns = 120 * SECOND, leave_bytes = -1;
static volatile sig_atomic_t stopped;

static void on_stop(int) {
    stopped = 1;
}

static bool hold_memory(const Gpu *gpu, Error *error) {
    void *held = NULL;
    if (leave_bytes >= 0 && gpu->free_bytes > leave_bytes)
        TRY(cudaMalloc(&held, (size_t)(gpu->free_bytes - leave_bytes)));
    return true;
}

static bool keep_busy(Error *error) {
    const int64_t period_ns = 20 * MS;
    int64_t end_ns = host_now_ns() + length_ns;
    puts("ready");
    fflush(stdout);
    while (!stopped && host_now_ns() < end_ns) {
        if (percent > 0)
            spin<<<1, 1>>>(Probe{}, period_ns * percent / 100);
        TRY(cudaGetLastError());
        TRY(cudaDeviceSynchronize());
        usleep((useconds_t)(period_ns * (100 - percent) / 100 / US));
    }
    return true;
}

int main(int argc, char **argv) {
    const Option options[] = {
        {"busy", OPTION_COUNT, &percent, 0, 100, "percent of the time with a kernel running"},
        {"leave", OPTION_SIZE, &leave_bytes, 0, 65536 * MIB, "take all the memory but this"},
        {"for", OPTION_TIME, &length_ns, MS, 600 * SECOND, "when to end at the latest"},
    };
    const Command command = {"other_process", "Gets in the way on GPU 0.", NULL, options,
                             COUNT_OF(options)};
    int status = STATUS_DONE;
    if (!options_parse(&command, argc, argv, NULL, &status))
        return status;
    signal(SIGTERM, on_stop);
    Gpu gpu = {};
    Error error;
    if (device_open(0, &gpu, &error) == STATUS_DONE && hold_memory(&gpu, &error) &&
        keep_busy(&error))
        return STATUS_DONE;
    fprintf(stderr, "other_process: %s\n", error.message);
    return STATUS_FAILED;
}
