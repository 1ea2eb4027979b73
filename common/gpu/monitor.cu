#include "monitor.h"

#include "clock.h"
#include "probe.cuh"

static int64_t *gpu_lost_ns, *gpu_lost_ns_on_gpu;

static __global__ void count_lost_time(int64_t ns, int64_t *lost_ns) {
    uint64_t start = gpu_now();
    uint64_t last = start;
    int64_t lost = 0;
    for (int64_t reads = 0; (int64_t)(last - start) < ns && reads < ns; reads++) {
        uint64_t now = gpu_now();
        if ((int64_t)(now - last) > MIN_JUMP_NS)
            lost += (int64_t)(now - last);
        last = now;
    }
    *lost_ns = lost;
}

static int64_t count_lost_host_time(int64_t ns) {
    int64_t start = host_now_ns();
    int64_t lost = 0;
    for (int64_t last = start; last - start < ns;) {
        int64_t now = host_now_ns();
        if (now - last > MIN_JUMP_NS)
            lost += now - last;
        last = now;
    }
    return lost;
}

static bool take_sample(int64_t length_ns, MonitorSample *sample, Error *error) {
    TRY(cudaDeviceSynchronize());
    int64_t launched_ns = host_now_ns();
    count_lost_time<<<1, 1>>>(length_ns, gpu_lost_ns_on_gpu);
    TRY(cudaGetLastError());
    cudaError_t state = cudaStreamQuery(0); /* sends the launch, where a driver batches them */
    TRY(state == cudaErrorNotReady ? cudaSuccess : state);
    int64_t host_lost_ns = count_lost_host_time(launched_ns + length_ns - host_now_ns());
    TRY(cudaDeviceSynchronize());
    *sample = MonitorSample{length_ns, *gpu_lost_ns, host_lost_ns,
                            host_now_ns() - launched_ns - length_ns};
    return true;
}

bool monitor_open(Error *error) {
    TRY(cudaHostAlloc((void **)&gpu_lost_ns, sizeof *gpu_lost_ns, cudaHostAllocMapped));
    TRY(cudaHostGetDevicePointer((void **)&gpu_lost_ns_on_gpu, gpu_lost_ns, 0));
    clock_take_slowest_bracket_ns(); /* first launches are late, since they load their kernels */
    MonitorSample loading = {};
    return take_sample(0, &loading, error);
}

static bool add_sample(InterferenceMonitor *monitor, int64_t length_ns, Error *error) {
    MonitorSample sample = {};
    if (!take_sample(length_ns, &sample, error))
        return false;
    monitor_add(monitor, &sample, host_now_ns());
    return true;
}

static bool check(InterferenceMonitor *monitor, bool thorough, Error *error) {
    if (monitor_disturbance(monitor).s[0])
        return true;
    if ((thorough || monitor_is_due(monitor, host_now_ns())) &&
        !add_sample(monitor, monitor_short_sample_ns(monitor), error))
        return false;
    /* Another process that is seldom busy slips between the short samples. But it gets the GPU as
     * soon as a timeline's work has ended, and so holds up the aligning of the clocks. */
    monitor->suspect |= clock_take_slowest_bracket_ns() > 1300 * US;
    bool affordable = thorough || monitor_can_afford_long_sample(monitor, host_now_ns());
    return !monitor->suspect || !affordable || add_sample(monitor, LONG_SAMPLE_NS, error);
}

bool monitor_check_now(InterferenceMonitor *monitor, Error *error) {
    return check(monitor, true, error);
}

bool monitor_check_if_due(InterferenceMonitor *monitor, Error *error) {
    return check(monitor, false, error);
}
