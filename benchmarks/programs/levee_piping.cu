// Checks each section of a river levee for backward erosion (piping) by Sellmeijer's rule: draws
// two million soils (cuRAND), sorts their safety factors (Thrust) and keeps three percentiles.
// implicit-sync: give the sort a workspace that is allocated once, and do not wait for it.
// host-sync: collect the percentiles on the device and fetch them all after the last section.
#include "program.cuh"

#include <curand.h>
#include <exception>
#include <math.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

constexpr int SECTIONS = 160, SOILS = 1 << 21, THREADS = 256;

struct Section {
    float seepage_length, aquifer_depth, head; // metres
};

struct Percentiles {
    float first, fifth, median;
};

// Thrust's radix sort asks for one block at a time, so one block that only grows is enough.
class Workspace {
    char *block = nullptr;
    ptrdiff_t capacity = 0;

  public:
    using value_type = char;

    char *allocate(ptrdiff_t bytes) {
        if (bytes > capacity) {
            CHECK(cudaFree(block));
            CHECK(cudaMalloc(&block, bytes));
            capacity = bytes;
        }
        return block;
    }
    void deallocate(char *, size_t) {}
};

// The normal deviates are for permeability, grain size, seepage length and model error.
__global__ void safety_factors(float *safety, const float4 *deviates, Section section) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 z = deviates[i];
    float permeability = 2e-11F * expf(0.5F * z.x), grain = 2.1e-4F * expf(0.12F * z.y);
    float length = section.seepage_length * expf(0.1F * z.z);
    float aspect = fminf(section.aquifer_depth / length, 0.95F);
    float scale = 2.08e-4F / cbrtf(permeability * length) * powf(grain / 2.08e-4F, 0.4F);
    float geometry = 0.91F * powf(aspect, 0.28F / (powf(aspect, 2.8F) - 1) + 0.04F);
    safety[i] = expf(0.12F * z.w) * 0.311F * scale * geometry * length / section.head;
}

__global__ void pick_percentiles(Percentiles *out, const float *sorted) {
    *out = {sorted[SOILS / 100], sorted[SOILS / 20], sorted[SOILS / 2]};
}

static float value_at(const float *sorted, int rank) {
    float x = 0;
    const float *source = sorted + rank;
    CHECK(cudaMemcpy(&x, source, sizeof x, cudaMemcpyDeviceToHost)); // slow: host-sync value_at
    return x;
}

static void rank_soils(float *safety, Workspace &workspace) {
    if (cured("implicit-sync"))
        thrust::sort(thrust::cuda::par_nosync(workspace), safety, safety + SOILS);
    else
        thrust::sort(thrust::device, safety, safety + SOILS); // slow: implicit-sync rank_soils
}

int main(int argc, char **argv) try {
    read_cures(argc, argv);
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandSetPseudoRandomGeneratorSeed(generator, 1953));
    float4 *deviates;
    float *safety;
    Percentiles table[SECTIONS] = {}, *device_table;
    CHECK(cudaMalloc(&deviates, SOILS * sizeof *deviates));
    CHECK(cudaMalloc(&safety, SOILS * sizeof *safety));
    CHECK(cudaMalloc(&device_table, sizeof table));
    Workspace workspace;

    auto assess = [&](int s) {
        float km = 0.25F * (float)s;
        Section section = {60 + 15 * sinf(0.4F * km), 18 + 6 * cosf(0.9F * km), 3.6F - 0.02F * km};
        CHECK(curandGenerateNormal(generator, (float *)deviates, (size_t)4 * SOILS, 0, 1));
        safety_factors<<<SOILS / THREADS, THREADS>>>(safety, deviates, section);
        rank_soils(safety, workspace); // slow: implicit-sync
        if (cured("host-sync")) {
            pick_percentiles<<<1, 1>>>(device_table + s, safety);
        } else {
            table[s].first = value_at(safety, SOILS / 100); // slow: host-sync
            table[s].fifth = value_at(safety, SOILS / 20);  // slow: host-sync
            table[s].median = value_at(safety, SOILS / 2);  // slow: host-sync
        }
    };
    assess(0);

    double start = synced_ms();
    for (int s = 0; s < SECTIONS; s++)
        assess(s);
    if (cured("host-sync"))
        CHECK(cudaMemcpy(table, device_table, sizeof table, cudaMemcpyDeviceToHost));
    double elapsed = synced_ms() - start;

    Percentiles weakest = table[0];
    for (const Percentiles &p : table)
        if (p.fifth < weakest.fifth)
            weakest = p;
    print_result("weakest_weighted_safety",
                 (weakest.first + 2 * weakest.fifth + weakest.median) / 4, elapsed);
    return 0;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
