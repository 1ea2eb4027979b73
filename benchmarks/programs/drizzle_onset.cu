// Grows cloud droplets into drizzle by the super-droplet method: each step shuffles the droplets
// (cuRAND, Thrust) and lets neighbours coalesce under Golovin's kernel.
// implicit-sync: keep the random numbers' buffer and the sort's scratch space from step to step.
#include "program.cuh"

#include <curand.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>

enum { DROPLETS = 1 << 21, PAIRS = DROPLETS / 2, DRAWS = DROPLETS + PAIRS };
enum { STEPS = 120, THREADS = 256 };

// Scratch space for Thrust. The sort asks for one block, of about the size of its input.
struct Scratch {
    typedef char value_type;
    static const size_t BYTES = 64 << 20;
    static inline char *block;
    char *allocate(ptrdiff_t bytes) {
        CHECK((size_t)bytes > BYTES);
        return block;
    }
    void deallocate(char *, size_t) {}
};

// A super-droplet stands for x real droplets, each of volume y.
struct SecondMoment {
    __host__ __device__ double operator()(float2 d) const { return (double)d.x * d.y * d.y; }
};

static curandGenerator_t generator;
static Scratch scratch;
static unsigned *kept_draws;

__global__ void exponential_spectrum(float2 *droplets) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    droplets[i] = make_float2(1, -logf(((float)i + 0.5F) / DROPLETS));
}

__global__ void coalesce(float2 *droplets, const unsigned *draws) {
    unsigned pair = blockIdx.x * blockDim.x + threadIdx.x;
    float2 a = droplets[2 * pair], b = droplets[2 * pair + 1];
    float2 many = a.x >= b.x ? a : b, few = a.x >= b.x ? b : a;
    if ((float)draws[pair] * 0x1p-32F >= 0.01F * many.x * (many.y + few.y))
        return;
    few.y += many.y;
    many.x -= few.x;
    if (many.x == 0) {
        few.x /= 2;
        many = few;
    }
    droplets[2 * pair] = many;
    droplets[2 * pair + 1] = few;
}

static void shuffle(float2 *values, unsigned *keys) {
    unsigned *end = keys + DROPLETS;
    if (cured("implicit-sync"))
        thrust::sort_by_key(thrust::cuda::par_nosync(scratch), keys, end, values);
    else
        thrust::sort_by_key(thrust::device, keys, end, values); // slow: implicit-sync shuffle
}

static void collision_step(float2 *droplets) {
    unsigned *draws = kept_draws;
    if (!cured("implicit-sync"))
        CHECK(cudaMalloc(&draws, DRAWS * sizeof *draws)); // slow: implicit-sync
    CHECK(curandGenerate(generator, draws, DRAWS));
    shuffle(droplets, draws); // slow: implicit-sync
    coalesce<<<PAIRS / THREADS, THREADS>>>(droplets, draws + DROPLETS);
    if (!cured("implicit-sync"))
        CHECK(cudaFree(draws)); // slow: implicit-sync
}

int main(int argc, char **argv) try {
    read_cures(argc, argv);
    float2 *droplets;
    CHECK(cudaMalloc(&droplets, DROPLETS * sizeof *droplets));
    if (cured("implicit-sync")) {
        CHECK(cudaMalloc(&kept_draws, DRAWS * sizeof *kept_draws));
        CHECK(cudaMalloc(&scratch.block, Scratch::BYTES));
    }
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandSetPseudoRandomGeneratorSeed(generator, 2009));
    exponential_spectrum<<<DROPLETS / THREADS, THREADS>>>(droplets);
    collision_step(droplets);

    double start = synced_ms();
    for (int step = 1; step < STEPS; step++)
        collision_step(droplets);
    double elapsed = synced_ms() - start;

    double moment = thrust::transform_reduce(thrust::device, droplets, droplets + DROPLETS,
                                             SecondMoment(), 0.0, cuda::std::plus<double>());
    print_result("reflectivity", moment / DROPLETS, elapsed);
    return 0;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
