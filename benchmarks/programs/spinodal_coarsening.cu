// Separates a quenched binary alloy into two phases by the Cahn-Hilliard equation (semi-implicit,
// cuFFT) and logs the variance of its composition (cuBLAS). implicit-sync: allocate the scratch
// arrays once. host-sync: leave the log on the device until the end.
#include "program.cuh"

#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>

enum { N = 2048, CELLS = N * N, COLUMNS = N / 2 + 1, MODES = N * COLUMNS };
enum { WARM_UP = 2, STEPS = 110, THREADS = 256 };

struct Scratch {
    float *potential;
    cufftComplex *modes;
};

struct Alloy {
    float *composition;
    cufftComplex *modes;
    cufftHandle forward, backward;
    Scratch kept;
};

__global__ void bulk_potential(float *potential, const float *composition) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float c = composition[i];
    potential[i] = c * c * c - c;
}

// `work` holds the potential's modes, and is left with the input of the inverse transform.
__global__ void relax_modes(cufftComplex *modes, cufftComplex *work, float dt) {
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x), row = i / COLUMNS;
    const float unit = 6.2831853F / N;
    float kx = unit * (float)(i % COLUMNS), ky = unit * (float)(row <= N / 2 ? row : row - N);
    float k2 = kx * kx + ky * ky, damping = 1 / (1 + dt * k2 * k2);
    cufftComplex next = {(modes[i].x - dt * k2 * work[i].x) * damping,
                         (modes[i].y - dt * k2 * work[i].y) * damping};
    modes[i] = next;
    work[i] = make_cuComplex(next.x / CELLS, next.y / CELLS);
}

static Scratch new_scratch(void) {
    Scratch s;
    CHECK(cudaMalloc(&s.potential, CELLS * sizeof(float))); // slow: implicit-sync new_scratch
    CHECK(cudaMalloc(&s.modes, MODES * sizeof *s.modes));   // slow: implicit-sync new_scratch
    return s;
}

static void free_scratch(Scratch s) {
    CHECK(cudaFree(s.potential)); // slow: implicit-sync free_scratch
    CHECK(cudaFree(s.modes));     // slow: implicit-sync free_scratch
}

static void age(Alloy *alloy, float dt) {
    Scratch scratch = cured("implicit-sync") ? alloy->kept : new_scratch(); // slow: implicit-sync
    bulk_potential<<<CELLS / THREADS, THREADS>>>(scratch.potential, alloy->composition);
    CHECK(cufftExecR2C(alloy->forward, scratch.potential, scratch.modes));
    relax_modes<<<MODES / THREADS, THREADS>>>(alloy->modes, scratch.modes, dt);
    CHECK(cufftExecC2R(alloy->backward, scratch.modes, alloy->composition));
    if (!cured("implicit-sync"))
        free_scratch(scratch); // slow: implicit-sync
}

static Alloy quench(void) {
    Alloy alloy = {};
    curandGenerator_t generator;
    CHECK(cudaMalloc(&alloy.composition, CELLS * sizeof *alloy.composition));
    CHECK(cudaMalloc(&alloy.modes, MODES * sizeof *alloy.modes));
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandGenerateNormal(generator, alloy.composition, CELLS, 0, 0.05F));
    CHECK(cufftPlan2d(&alloy.forward, N, N, CUFFT_R2C));
    CHECK(cufftPlan2d(&alloy.backward, N, N, CUFFT_C2R));
    CHECK(cufftExecR2C(alloy.forward, alloy.composition, alloy.modes));
    if (cured("implicit-sync"))
        alloy.kept = new_scratch();
    return alloy;
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    Alloy alloy = quench();
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    float host_squares[WARM_UP + STEPS], *squares = host_squares;
    if (cured("host-sync")) {
        CHECK(cudaMalloc(&squares, sizeof host_squares));
        CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    }

    double start = 0;
    for (int step = 0; step < WARM_UP + STEPS; step++) {
        if (step == WARM_UP)
            start = synced_ms();
        age(&alloy, 0.5F);
        const float *c = alloy.composition;
        CHECK(cublasSdot(blas, CELLS, c, 1, c, 1, squares + step)); // slow: host-sync
    }
    double elapsed = synced_ms() - start;

    if (cured("host-sync"))
        CHECK(cudaMemcpy(host_squares, squares, sizeof host_squares, cudaMemcpyDeviceToHost));
    print_result("variance", host_squares[WARM_UP + STEPS - 1] / CELLS, elapsed);
    return 0;
}
