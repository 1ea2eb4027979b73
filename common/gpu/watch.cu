#include "watch.h"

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

static bool take_look(int64_t length_ns, Look *look, Error *error) {
    TRY(cudaDeviceSynchronize());
    int64_t launched_ns = host_now_ns();
    count_lost_time<<<1, 1>>>(length_ns, gpu_lost_ns_on_gpu);
    TRY(cudaGetLastError());
    cudaError_t state = cudaStreamQuery(0); /* sends the launch, where a driver batches them */
    TRY(state == cudaErrorNotReady ? cudaSuccess : state);
    int64_t host_lost_ns = count_lost_host_time(launched_ns + length_ns - host_now_ns());
    TRY(cudaDeviceSynchronize());
    *look = Look{length_ns, *gpu_lost_ns, host_lost_ns, host_now_ns() - launched_ns - length_ns};
    return true;
}

bool watch_open(Error *error) {
    TRY(cudaHostAlloc((void **)&gpu_lost_ns, sizeof *gpu_lost_ns, cudaHostAllocMapped));
    TRY(cudaHostGetDevicePointer((void **)&gpu_lost_ns_on_gpu, gpu_lost_ns, 0));
    clock_take_slowest_bracket_ns(); /* first launches are late, since they load their kernels */
    Look loading = {};
    return take_look(0, &loading, error);
}

static bool add_look(Watch *watch, int64_t length_ns, Error *error) {
    Look look = {};
    if (!take_look(length_ns, &look, error))
        return false;
    watch_add(watch, &look, host_now_ns());
    return true;
}

static bool check(Watch *watch, bool thorough, Error *error) {
    if (watch_disturbance(watch).s[0])
        return true;
    if ((thorough || watch_is_due(watch, host_now_ns())) &&
        !add_look(watch, watch_glance_ns(watch), error))
        return false;
    /* A rival that is seldom busy slips between the glances. But it gets the GPU as soon as a
     * timeline's work has ended, and so holds up the aligning of the clocks. */
    watch->suspect |= clock_take_slowest_bracket_ns() > 1300 * US;
    bool affordable = thorough || watch_can_afford_long_look(watch, host_now_ns());
    return !watch->suspect || !affordable || add_look(watch, LONG_LOOK_NS, error);
}

bool watch_now(Watch *watch, Error *error) {
    return check(watch, true, error);
}

bool watch_if_due(Watch *watch, Error *error) {
    return check(watch, false, error);
}
