// Runs four designs of pump rotor up through their critical speed, each in its own stream, with
// random unbalance (cuRAND), and totals how deeply they rub their seals at each speed (cuBLAS).
// default-stream: bind each design's cuBLAS handle to that design's stream.
#include "program.cuh"

#include <cublas_v2.h>
#include <curand.h>

enum { DESIGNS = 4, ROTORS = 4096, SPEEDS = 64, STEPS_PER_TURN = 256, TURNS = 16, THREADS = 128 };

struct Seal {
    float clearance, stiffness, friction, damping;
};

struct Design {
    Seal seal;
    cudaStream_t stream;
    cublasHandle_t blas;
    float4 *state; // x and y, then their velocities
    float *unbalance, *depth, *total_depth;
};

// A Jeffcott rotor, in units in which its natural frequency is 1, by symplectic Euler steps.
__global__ void whirl(float4 *state, float *depth, const float *unbalance, Seal seal, float speed) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    const float dt = 6.2831853F / STEPS_PER_TURN / speed, force = unbalance[i] * speed * speed;
    float4 s = state[i];
    float deepest = 0;
    for (int step = 0; step < TURNS * STEPS_PER_TURN; step++) {
        float sine, cosine, squared = s.x * s.x + s.y * s.y + 1e-12F, inverse = rsqrtf(squared);
        sincospif(2.0F * (float)step / STEPS_PER_TURN, &sine, &cosine);
        float overlap = fmaxf(squared * inverse - seal.clearance, 0);
        float push = seal.stiffness * overlap * inverse;
        s.z +=
            dt * (force * cosine - seal.damping * s.z - s.x - push * (s.x - seal.friction * s.y));
        s.w += dt * (force * sine - seal.damping * s.w - s.y - push * (s.y + seal.friction * s.x));
        s.x += dt * s.z;
        s.y += dt * s.w;
        deepest = fmaxf(deepest, overlap);
    }
    state[i] = s;
    depth[i] = deepest;
}

static Design create_design(Seal seal, curandGenerator_t generator) {
    Design d = {};
    d.seal = seal;
    CHECK(cudaStreamCreate(&d.stream));
    CHECK(cublasCreate(&d.blas));
    CHECK(cublasSetPointerMode(d.blas, CUBLAS_POINTER_MODE_DEVICE));
    if (cured("default-stream"))
        CHECK(cublasSetStream(d.blas, d.stream));
    CHECK(cudaMalloc(&d.state, ROTORS * sizeof *d.state));
    CHECK(cudaMemset(d.state, 0, ROTORS * sizeof *d.state));
    CHECK(cudaMalloc(&d.unbalance, ROTORS * sizeof *d.unbalance));
    CHECK(cudaMalloc(&d.depth, ROTORS * sizeof *d.depth));
    CHECK(cudaMalloc(&d.total_depth, (SPEEDS + 1) * sizeof *d.total_depth));
    CHECK(curandGenerateLogNormal(generator, d.unbalance, ROTORS, -1.2F, 0.3F));
    return d;
}

static void run_at(const Design *d, int stage) {
    float speed = 0.5F + 1.5F * (float)stage / SPEEDS, *total = d->total_depth + stage;
    whirl<<<ROTORS / THREADS, THREADS, 0, d->stream>>>(d->state, d->depth, d->unbalance, d->seal,
                                                       speed);
    CHECK(cublasSasum(d->blas, ROTORS, d->depth, 1, total)); // slow: default-stream run_at
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    const Seal seals[DESIGNS] = {{1.0F, 4, 0.04F, 0.16F},
                                 {1.2F, 4, 0.04F, 0.14F},
                                 {1.0F, 8, 0.02F, 0.2F},
                                 {0.8F, 2, 0.05F, 0.2F}};
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    Design designs[DESIGNS];
    for (int k = 0; k < DESIGNS; k++) {
        designs[k] = create_design(seals[k], generator);
        run_at(&designs[k], 0);
    }

    double start = synced_ms();
    for (int stage = 1; stage <= SPEEDS; stage++)
        for (int k = 0; k < DESIGNS; k++)
            run_at(&designs[k], stage); // slow: default-stream
    double elapsed = synced_ms() - start;

    double sum = 0;
    for (int k = 0; k < DESIGNS; k++) {
        float totals[SPEEDS + 1];
        CHECK(cudaMemcpy(totals, designs[k].total_depth, sizeof totals, cudaMemcpyDeviceToHost));
        for (int stage = 1; stage <= SPEEDS; stage++)
            sum += totals[stage];
    }
    print_result("mean_rub_depth", sum / (DESIGNS * SPEEDS * ROTORS), elapsed);
    return 0;
}
