// Range safety: breaks a rocket up at each moment of its ascent, flies the fragments (cuRAND) to
// the ground and weighs their footprint by the population (cuBLAS), four moments at a time.
// default-stream: clear each footprint in the stream that fills it.
#include "../program.cuh"

#include <cublas_v2.h>
#include <curand.h>

enum { MOMENTS = 160, FRAGMENTS = 2048, WORKERS = 4, THREADS = 128, MAX_STEPS = 4000 };
enum { LENGTH = 256, WIDTH = 64, CELLS = LENGTH * WIDTH, CELL_METRES = 500 };

struct Worker {
    cudaStream_t stream;
    cublasHandle_t blas;
    float *hits;
};

// People in each cell: scattered farms, and a town beside the ground track.
__global__ void settle(float *people) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = (float)(i % LENGTH) - 60, y = (float)row_of(i, LENGTH) - 40;
    people[i] = 2 + 600 * expf(-(x * x + y * y) / 50);
}

// Each fragment has four normal draws: its kick in three directions and its ballistic coefficient.
__global__ void fall(float *hits, const float4 *draws, float seconds) {
    const float dt = 0.15F;
    float4 draw = draws[blockIdx.x * blockDim.x + threadIdx.x];
    float ballistic = 250 * expf(0.5F * draw.w);
    float x = 0.02F * seconds * seconds * seconds, y = 0, z = 4 * seconds * seconds;
    float u = 0.06F * seconds * seconds + 60 * draw.x, v = 60 * draw.y;
    float w = 8 * seconds + 60 * draw.z;
    for (int step = 0; step < MAX_STEPS && z > 0; step++) {
        float jet = (z - 11000) / 5000, wind = 5 + 35 * expf(-jet * jet);
        float airspeed = sqrtf(u * u + (v - wind) * (v - wind) + w * w);
        float keep = 1 / (1 + dt * 0.6125F * expf(-z / 8500) * airspeed / ballistic);
        u *= keep;
        v = wind + (v - wind) * keep;
        w = (w - 9.81F * dt) * keep;
        x += dt * u;
        y += dt * v;
        z += dt * w;
    }
    int column = (int)floorf(x / CELL_METRES), row = (int)floorf(y / CELL_METRES) + WIDTH / 2;
    if (z <= 0 && column >= 0 && column < LENGTH && row >= 0 && row < WIDTH)
        atomicAdd(&hits[row * LENGTH + column], 1.0F);
}

static void clear_map(const Worker &w) {
    const size_t bytes = CELLS * sizeof *w.hits;
    if (cured("default-stream"))
        CHECK(cudaMemsetAsync(w.hits, 0, bytes, w.stream));
    else
        CHECK(cudaMemsetAsync(w.hits, 0, bytes)); // slow: default-stream clear_map
}

static void assess(const Worker *workers, int moments, const float4 *draws, const float *people,
                   float *exposure) {
    for (int m = 0; m < moments; m++) {
        const Worker &w = workers[m % WORKERS];
        clear_map(w); // slow: default-stream
        fall<<<FRAGMENTS / THREADS, THREADS, 0, w.stream>>>(w.hits, draws + (size_t)m * FRAGMENTS,
                                                            50 + 0.25F * (float)m);
        CHECK(cublasSdot(w.blas, CELLS, w.hits, 1, people, 1, exposure + m));
    }
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    float4 *draws;
    float *people, *exposure, exposed[MOMENTS];
    CHECK(cudaMalloc(&draws, sizeof *draws * MOMENTS * FRAGMENTS));
    CHECK(cudaMalloc(&people, sizeof *people * CELLS));
    CHECK(cudaMalloc(&exposure, sizeof exposed));
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandGenerateNormal(generator, (float *)draws, (size_t)4 * MOMENTS * FRAGMENTS, 0, 1));
    settle<<<CELLS / THREADS, THREADS>>>(people);
    Worker workers[WORKERS];
    for (Worker &w : workers) {
        CHECK(cudaStreamCreate(&w.stream));
        CHECK(cublasCreate(&w.blas));
        CHECK(cublasSetStream(w.blas, w.stream));
        CHECK(cublasSetPointerMode(w.blas, CUBLAS_POINTER_MODE_DEVICE));
        CHECK(cudaMalloc(&w.hits, CELLS * sizeof *w.hits));
    }
    assess(workers, WORKERS, draws, people, exposure);

    double start = synced_ms();
    assess(workers, MOMENTS, draws, people, exposure);
    double elapsed = synced_ms() - start;

    const double lethal_square_metres = 3;
    CHECK(cudaMemcpy(exposed, exposure, sizeof exposed, cudaMemcpyDeviceToHost));
    double casualties = 0;
    for (float count : exposed)
        casualties += count * lethal_square_metres / (CELL_METRES * CELL_METRES);
    print_result("casualties_per_breakup", casualties / MOMENTS, elapsed);
    return 0;
}
