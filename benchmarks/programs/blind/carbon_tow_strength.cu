// Pulls bundles of carbon fibres to failure at a range of gauge lengths: Weibull strengths
// (cuRAND), sorted into the order in which they break (Thrust), the survivors sharing the load.
// implicit-sync: keep the strengths and the sort's scratch memory from one specimen to the next.
#include "../program.cuh"

#include <curand.h>
#include <exception>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#include <vector>

constexpr int FIBRES = 1 << 21, SPECIMENS = 120, THREADS = 256, BLOCKS = 512;
constexpr float MODULUS = 5.5F, SCALE_GPA = 4.9F, REFERENCE_MM = 25;

// Hands Thrust the same block for every sort.
class Scratch {
    thrust::device_vector<char> block;

  public:
    using value_type = char;

    char *allocate(std::ptrdiff_t bytes) {
        if (block.size() < (size_t)bytes)
            block.resize(bytes);
        return thrust::raw_pointer_cast(block.data());
    }
    void deallocate(char *, size_t) {}
};

__global__ void weibull(float *strength, float scale) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    strength[i] = scale * powf(fabsf(logf(strength[i])), 1 / MODULUS);
}

// As fibre i breaks, it and all the stronger ones carry its stress.
__global__ void peak_stress(float *peak, const float *sorted) {
    float best = 0;
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < FIBRES; i += BLOCKS * THREADS)
        best = fmaxf(best, sorted[i] * (float)(FIBRES - i) / FIBRES);
    for (int lanes = 16; lanes > 0; lanes /= 2)
        best = fmaxf(best, __shfl_down_sync(~0U, best, lanes));
    if (threadIdx.x % 32 == 0) // Positive floats are ordered like their bits.
        atomicMax((int *)peak, __float_as_int(best));
}

class TensileRig {
  public:
    explicit TensileRig(bool reuse) : reuse(reuse), kept(reuse ? FIBRES : 0) {
        CHECK(curandCreateGenerator(&flaws, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    }

    void pull(float gauge_mm, float *peak) {
        if (reuse) {
            float *strength = thrust::raw_pointer_cast(kept.data());
            draw(strength, gauge_mm);
            thrust::sort(thrust::cuda::par_nosync(scratch), strength, strength + FIBRES);
            peak_stress<<<BLOCKS, THREADS>>>(peak, strength);
            return;
        }
        float *strength;
        CHECK(cudaMalloc(&strength, FIBRES * sizeof *strength)); // slow: implicit-sync pull
        draw(strength, gauge_mm);
        thrust::sort(thrust::device, strength, strength + FIBRES); // slow: implicit-sync pull
        peak_stress<<<BLOCKS, THREADS>>>(peak, strength);
        CHECK(cudaFree(strength)); // slow: implicit-sync pull
    }

  private:
    void draw(float *strength, float gauge_mm) {
        float scale = SCALE_GPA * powf(REFERENCE_MM / gauge_mm, 1 / MODULUS);
        CHECK(curandGenerateUniform(flaws, strength, FIBRES));
        weibull<<<FIBRES / THREADS, THREADS>>>(strength, scale);
    }

    bool reuse;
    thrust::device_vector<float> kept;
    Scratch scratch;
    curandGenerator_t flaws = nullptr;
};

int main(int argc, char **argv) try {
    read_cures(argc, argv);
    TensileRig rig(cured("implicit-sync"));
    float *peaks;
    CHECK(cudaMalloc(&peaks, SPECIMENS * sizeof *peaks));
    rig.pull(REFERENCE_MM, peaks);
    CHECK(cudaMemset(peaks, 0, SPECIMENS * sizeof *peaks));

    double start = synced_ms();
    for (int s = 0; s < SPECIMENS; s++)
        rig.pull(10 + 2 * (float)s, peaks + s); // slow: implicit-sync
    double elapsed = synced_ms() - start;

    std::vector<float> strengths(SPECIMENS);
    CHECK(cudaMemcpy(strengths.data(), peaks, SPECIMENS * sizeof *peaks, cudaMemcpyDeviceToHost));
    double sum = 0;
    for (float strength : strengths)
        sum += strength;
    print_result("mean_bundle_strength_gpa", sum / SPECIMENS, elapsed);
    return 0;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
