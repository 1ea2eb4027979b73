// Follows the pressure surge in a penstock after its valve closes, by the method of
// characteristics, and logs the head and the flow at a gauge (cuBLAS).
// launch-rate: fuse the time loop into one kernel of one block.
#include "program.cuh"

#include <cublas_v2.h>

enum { NODES = 384, LAST = NODES - 1, GAUGE = 300, STEPS = 1180, CLOSING = 250, THREADS = 128 };

static constexpr float RESERVOIR = 150, FLOW = 2, IMPEDANCE = 60, FRICTION = 0.004F;

// A node holds its head in x and its flow in y.
__device__ float from_upstream(float2 n) {
    return n.x + n.y * (IMPEDANCE - FRICTION * fabsf(n.y));
}

__device__ float from_downstream(float2 n) {
    return n.x - n.y * (IMPEDANCE - FRICTION * fabsf(n.y));
}

__device__ float2 interior_node(const float2 *pipe, int i) {
    float plus = from_upstream(pipe[i - 1]), minus = from_downstream(pipe[i + 1]);
    return make_float2((plus + minus) / 2, (plus - minus) / (2 * IMPEDANCE));
}

__device__ float2 end_node(const float2 *pipe, int i, int step) {
    if (i == 0)
        return make_float2(RESERVOIR, (RESERVOIR - from_downstream(pipe[1])) / IMPEDANCE);
    float flow = FLOW * fmaxf(0, 1 - (float)step / CLOSING);
    return make_float2(from_upstream(pipe[LAST - 1]) - IMPEDANCE * flow, flow);
}

__global__ void steady_flow(float2 *pipe, float *envelope) {
    unsigned i = threadIdx.x;
    pipe[i] = make_float2(RESERVOIR - FRICTION * FLOW * FLOW * (float)i, FLOW);
    envelope[i] = pipe[i].x;
}

__global__ void interior(float2 *next, const float2 *now) {
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (i > 0 && i < LAST)
        next[i] = interior_node(now, i);
}

__global__ void ends(float2 *next, const float2 *now, int step) {
    int i = threadIdx.x == 0 ? 0 : LAST;
    next[i] = end_node(now, i, step);
}

__global__ void highest(float *envelope, const float2 *pipe) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    envelope[i] = fmaxf(envelope[i], pipe[i].x);
}

__global__ void whole_surge(float2 *pipe, float *envelope, float *heads, float *flows, int steps) {
    int i = (int)threadIdx.x;
    for (int step = 0; step < steps; step++) {
        float2 node = i > 0 && i < LAST ? interior_node(pipe, i) : end_node(pipe, i, step);
        __syncthreads();
        pipe[i] = node;
        envelope[i] = fmaxf(envelope[i], node.x);
        if (i == GAUGE) {
            heads[step] = node.x;
            flows[step] = node.y;
        }
        __syncthreads();
    }
}

static cublasHandle_t blas;
static float2 *pipes;
static float *envelope, *heads, *flows;

static void close_valve(int steps) {
    steady_flow<<<1, NODES>>>(pipes, envelope);
    if (cured("launch-rate")) {
        whole_surge<<<1, NODES>>>(pipes, envelope, heads, flows, steps);
        return;
    }
    for (int step = 0; step < steps; step++) {
        float2 *now = pipes + step % 2 * NODES, *next = pipes + (1 - step % 2) * NODES;
        interior<<<NODES / THREADS, THREADS>>>(next, now);     // slow: launch-rate interior
        ends<<<1, 2>>>(next, now, step);                       // slow: launch-rate ends
        highest<<<NODES / THREADS, THREADS>>>(envelope, next); // slow: launch-rate highest
        CHECK(cublasScopy(blas, 1, &next[GAUGE].x, 1, heads + step, 1)); // slow: launch-rate
        CHECK(cublasScopy(blas, 1, &next[GAUGE].y, 1, flows + step, 1)); // slow: launch-rate
    }
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    CHECK(cublasCreate(&blas));
    CHECK(cudaMalloc(&pipes, 2 * NODES * sizeof *pipes));
    CHECK(cudaMalloc(&envelope, NODES * sizeof *envelope));
    CHECK(cudaMalloc(&heads, STEPS * sizeof *heads));
    CHECK(cudaMalloc(&flows, STEPS * sizeof *flows));
    close_valve(4);

    double start = synced_ms();
    close_valve(STEPS);
    double elapsed = synced_ms() - start;

    float total;
    CHECK(cublasSasum(blas, NODES, envelope, 1, &total));
    print_result("mean_peak_head", total / NODES, elapsed);
    return 0;
}
