// Sends a pressure pulse through a plain duct and two expansion-chamber mufflers by finite
// differences in time, and compares the spectra at their outlets (cuFFT) for the insertion loss.
// launch-rate: run the whole time loop in one kernel, with a block for each duct.
#include "program.cuh"

#include <cufft.h>
#include <math.h>

// With 5 mm cells a step is 7.3 microseconds, and a frequency bin is 33 Hz.
enum { DUCTS = 3, NX = 160, NY = 32, CELLS = NX * NY, STEPS = 4096, BINS = STEPS / 2 + 1 };
enum { PIPE = 6, SOURCE_X = 24, MICROPHONE_X = NX - 24, SPONGE = 20, THREADS = 256 };
constexpr float COURANT = 0.5F;

struct Duct {
    float pressure[CELLS], u[CELLS], v[CELLS]; // u and v lie on the east and north faces
    bool air[CELLS];
};

__device__ float damping(int x) {
    float depth = (float)max(max(SPONGE - x, x - (NX - 1 - SPONGE)), 0) / SPONGE;
    return 1 - 0.25F * depth * depth;
}

__device__ void update_velocity(Duct *d, int i) {
    int x = i % NX;
    if (d->air[i] && x + 1 < NX && d->air[i + 1])
        d->u[i] = damping(x) * (d->u[i] - COURANT * (d->pressure[i + 1] - d->pressure[i]));
    if (d->air[i] && i + NX < CELLS && d->air[i + NX])
        d->v[i] = damping(x) * (d->v[i] - COURANT * (d->pressure[i + NX] - d->pressure[i]));
}

__device__ void update_pressure(Duct *d, int i) {
    float west = i % NX > 0 ? d->u[i - 1] : 0, south = i >= NX ? d->v[i - NX] : 0;
    float outflow = d->u[i] - west + d->v[i] - south;
    d->pressure[i] = damping(i % NX) * (d->pressure[i] - COURANT * outflow);
}

__device__ void update_ports(Duct *d, float *trace, int step, int row) {
    float t = (float)(step - 60) / 15;
    d->pressure[row * NX + SOURCE_X] += expf(-t * t);
    if (row == 0)
        trace[step] = d->pressure[MICROPHONE_X];
}

__global__ void velocity(Duct *d) {
    update_velocity(d, (int)(blockIdx.x * THREADS + threadIdx.x));
}
__global__ void pressure(Duct *d) {
    update_pressure(d, (int)(blockIdx.x * THREADS + threadIdx.x));
}
__global__ void ports(Duct *d, float *trace, int step) {
    update_ports(d, trace, step, (int)threadIdx.x);
}

__global__ void __launch_bounds__(1024) all_steps(Duct *ducts, float *traces, int steps) {
    Duct *d = ducts + blockIdx.x;
    const int thread = (int)threadIdx.x;
    for (int step = 0; step < steps; step++) {
        for (int i = thread; i < CELLS; i += 1024)
            update_velocity(d, i);
        __syncthreads();
        for (int i = thread; i < CELLS; i += 1024)
            update_pressure(d, i);
        __syncthreads();
        if (thread < PIPE)
            update_ports(d, traces + (size_t)blockIdx.x * STEPS, step, thread);
        __syncthreads();
    }
}

static void simulate(Duct *ducts, float *traces, int steps) {
    if (cured("launch-rate")) {
        all_steps<<<DUCTS, 1024>>>(ducts, traces, steps);
        return;
    }
    for (size_t k = 0; k < DUCTS; k++) {
        Duct *d = ducts + k;
        for (int step = 0; step < steps; step++) {
            velocity<<<CELLS / THREADS, THREADS>>>(d);       // slow: launch-rate simulate velocity
            pressure<<<CELLS / THREADS, THREADS>>>(d);       // slow: launch-rate simulate pressure
            ports<<<1, PIPE>>>(d, traces + k * STEPS, step); // slow: launch-rate simulate ports
        }
    }
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    // Half of each duct, from its axis: no chamber, one chamber, and one split by a baffle.
    static Duct silent[DUCTS];
    for (int k = 0; k < DUCTS; k++)
        for (int i = 0; i < CELLS; i++) {
            int x = i % NX;
            bool chamber = k > 0 && x >= 45 && x < 115, baffle = k == 2 && x >= 70 && x < 72;
            silent[k].air[i] = i < PIPE * NX || (chamber && !baffle);
        }
    static cufftComplex heard[DUCTS][BINS];
    Duct *ducts;
    float *traces;
    cufftComplex *spectra;
    cufftHandle plan;
    CHECK(cudaMalloc(&ducts, sizeof silent));
    CHECK(cudaMalloc(&traces, sizeof *traces * DUCTS * STEPS));
    CHECK(cudaMalloc(&spectra, sizeof heard));
    CHECK(cufftPlan1d(&plan, STEPS, CUFFT_R2C, DUCTS));
    CHECK(cudaMemcpy(ducts, silent, sizeof silent, cudaMemcpyHostToDevice));
    simulate(ducts, traces, 8);
    CHECK(cudaMemcpy(ducts, silent, sizeof silent, cudaMemcpyHostToDevice));

    double start = synced_ms();
    simulate(ducts, traces, STEPS); // slow: launch-rate
    double elapsed = synced_ms() - start;

    CHECK(cufftExecR2C(plan, traces, spectra));
    CHECK(cudaMemcpy(heard, spectra, sizeof heard, cudaMemcpyDeviceToHost));
    double power[DUCTS] = {};
    for (int k = 0; k < DUCTS; k++)
        for (int bin = 3; bin <= 60; bin++) // 100 Hz to 2 kHz
            power[k] += heard[k][bin].x * heard[k][bin].x + heard[k][bin].y * heard[k][bin].y;
    print_result("best_insertion_loss_db", 10 * log10(power[0] / fmin(power[1], power[2])),
                 elapsed);
    return 0;
}
