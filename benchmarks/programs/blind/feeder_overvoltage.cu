// Finds how often rooftop solar lifts the voltage of a radial feeder over its limit, for every
// quarter hour of a day: random clouds (cuRAND) through a linearised load flow (cuBLAS).
// host-sync: log the metered buses' counts on the device, and read the log once at the end.
#include "../program.cuh"

#include <cublas_v2.h>
#include <curand.h>
#include <math.h>

enum { BUSES = 1024, SCENARIOS = 4096, CASES = BUSES * SCENARIOS };
enum { QUARTERS = 96, METERS = 40, THREADS = 256 };

// Bus b hangs from bus (b - 1) / 2. Two buses are coupled by the line that their paths share.
__global__ void shared_resistance(float *resistance) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, a = row_of(i, BUSES), b = i % BUSES;
    while (a != b) {
        if (a > b)
            a = (a - 1) / 2;
        else
            b = (b - 1) / 2;
    }
    float sum = 2e-5F;
    for (; a > 0; a = (a - 1) / 2)
        sum += 2e-5F * sqrtf((float)a);
    resistance[i] = sum;
}

// Turns a uniform draw of the sky's clearness into the net power that a house feeds in.
__global__ void net_injection(float *power, float sun, float demand) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, bus = row_of(i, SCENARIOS);
    float panels = 0.5F * (float)(bus % 7);
    power[i] = panels * sun * sqrtf(power[i]) - demand;
}

__global__ void count_violations(int *violations, const float *rise, float limit) {
    const float *bus = rise + (size_t)blockIdx.x * SCENARIOS;
    int count = 0;
    for (unsigned s = threadIdx.x; s < SCENARIOS; s += THREADS)
        count += __syncthreads_count(bus[s] > limit);
    if (threadIdx.x == 0)
        violations[blockIdx.x] = count;
}

__host__ __device__ static int metered_bus(int meter) {
    return BUSES - 1 - 13 * meter;
}

__global__ void log_meters(int *row, const int *violations) {
    row[threadIdx.x] = violations[metered_bus((int)threadIdx.x)];
}

static cublasHandle_t blas;
static curandGenerator_t clouds;
static float *resistance, *power, *rise;
static int *violations, *device_log, report[QUARTERS][METERS];

static void load_flow(int quarter) {
    const float one = 1, zero = 0, hour = 0.25F * (float)quarter;
    float sun = fmaxf(sinf((hour - 5) * 0.2244F), 0);
    float demand = 0.35F + 0.4F * expf(-0.2F * (hour - 19) * (hour - 19));
    CHECK(curandGenerateUniform(clouds, power, CASES));
    net_injection<<<CASES / THREADS, THREADS>>>(power, sun, demand);
    CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, SCENARIOS, BUSES, BUSES, &one, power,
                      SCENARIOS, resistance, BUSES, &zero, rise, SCENARIOS));
    count_violations<<<BUSES, THREADS>>>(violations, rise, 0.03F);
}

static int read_bus(int bus) {
    const int *count = violations + bus;
    int n;
    CHECK(cudaMemcpy(&n, count, sizeof n, cudaMemcpyDefault)); // slow: host-sync read_bus
    return n;
}

static void study(int quarters) {
    const bool on_device = cured("host-sync");
    for (int q = 0; q < quarters; q++) {
        load_flow(q);
        if (on_device)
            log_meters<<<1, METERS>>>(device_log + (size_t)q * METERS, violations);
        else
            for (int m = 0; m < METERS; m++)
                report[q][m] = read_bus(metered_bus(m)); // slow: host-sync
    }
    if (on_device)
        CHECK(cudaMemcpy(report, device_log, quarters * sizeof *report, cudaMemcpyDeviceToHost));
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    CHECK(cublasCreate(&blas));
    CHECK(curandCreateGenerator(&clouds, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(cudaMalloc(&resistance, sizeof(float) * BUSES * BUSES));
    CHECK(cudaMalloc(&power, sizeof(float) * CASES));
    CHECK(cudaMalloc(&rise, sizeof(float) * CASES));
    CHECK(cudaMalloc(&violations, sizeof(int) * BUSES));
    CHECK(cudaMalloc(&device_log, sizeof report));
    shared_resistance<<<BUSES * BUSES / THREADS, THREADS>>>(resistance);
    study(2);

    double start = synced_ms();
    study(QUARTERS);
    double elapsed = synced_ms() - start;

    double total = 0;
    for (int q = 0; q < QUARTERS; q++)
        for (int m = 0; m < METERS; m++)
            total += report[q][m];
    print_result("overvoltage_hours_per_day", 0.25 * total / (METERS * SCENARIOS), elapsed);
    return 0;
}
