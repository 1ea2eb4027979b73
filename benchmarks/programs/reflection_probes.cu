// Bakes the reflection probes of an outdoor level: paints a sky dome, then blurs each probe's view
// of it with the GGX lobe of each roughness (cuRAND, Thrust).
// single-stream: spread the probes, which are independent, over a pool of streams.
// host-work: paint the sky with a kernel.
#include "program.cuh"

#include <curand.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

enum { SKY_W = 512, SKY_H = 256, SKY = SKY_W * SKY_H, MAP_W = 128, MAP_H = 64 };
enum { MAP = MAP_W * MAP_H, PROBES = 32, LEVELS = 6, SAMPLES = 1024, POOL = 16, THREADS = 256 };
#define PI 3.14159265F

static cudaStream_t pool[POOL];
static float *host_sky, *sky, *maps;
static float2 *samples;

// The luminance of the CIE clear sky, mirrored dimly in the ground.
__host__ __device__ static float luminance(int texel, float sun) {
    float polar = PI * ((float)row_of(texel, SKY_W) + 0.5F) / SKY_H;
    float azimuth = 2 * PI * ((float)(texel % SKY_W) + 0.5F) / SKY_W, up = cosf(polar);
    float c = fminf(up * cosf(sun) + sinf(polar) * sinf(sun) * cosf(azimuth), 1);
    float scatter = 0.91F + 10 * expf(-3 * acosf(fmaxf(c, -1))) + 0.45F * c * c;
    return (up > 0 ? 1 : 0.2F) * scatter * (1 - expf(-0.32F / (fabsf(up) + 0.01F)));
}

__global__ void paint_dome(float *sky, float sun) {
    int texel = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    sky[texel] = luminance(texel, sun);
}

// The probe stands at `at` on the ground, inside a dome of radius 1.
__global__ void prefilter(float *map, const float *sky, const float2 *samples, float2 at, float a) {
    int texel = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    float sp, cp, sa, ca, sum = 0, weight = 0;
    sincospif(((float)row_of(texel, MAP_W) + 0.5F) / MAP_H, &sp, &cp);
    sincospif(2 * ((float)(texel % MAP_W) + 0.5F) / MAP_W, &sa, &ca);
    for (int i = 0; i < SAMPLES; i++) {
        float2 u = samples[i];
        float n = 2 * (1 - u.x) / (1 - u.x + a * a * u.x) - 1, s, c;
        sincospif(2 * u.y, &s, &c);
        float side = sqrtf(fmaxf(1 - n * n, 0)), out = n * sp + side * c * cp;
        float x = out * ca - side * s * sa, y = out * sa + side * s * ca;
        float b = at.x * x + at.y * y, t = sqrtf(b * b + 1 - at.x * at.x - at.y * at.y) - b;
        float z = fminf(fmaxf(t * (n * cp - side * c * sp), -1), 1);
        int row = min((int)(acosf(z) / PI * SKY_H), SKY_H - 1);
        int column = (int)((atan2f(at.y + t * y, at.x + t * x) / (2 * PI) + 1) * SKY_W) % SKY_W;
        sum += fmaxf(n, 0) * sky[row * SKY_W + column];
        weight += fmaxf(n, 0);
    }
    map[texel] = sum / weight;
}

static void paint_sky(float sun) {
    if (cured("host-work")) {
        paint_dome<<<SKY / THREADS, THREADS>>>(sky, sun);
        return;
    }
    for (int texel = 0; texel < SKY; texel++)    // slow: host-work paint_sky
        host_sky[texel] = luminance(texel, sun); // slow: host-work luminance
    CHECK(cudaMemcpy(sky, host_sky, SKY * sizeof *sky, cudaMemcpyHostToDevice)); // slow: host-work
}

static void bake_map(int probe, int level) {
    cudaStream_t s = pool[cured("single-stream") ? probe % POOL : 0];
    float2 at = make_float2(0.1F * (float)(probe % 8) - 0.35F, 0.2F * (float)(probe >> 3) - 0.3F);
    float roughness = ((float)level + 1.0F) / LEVELS, a = roughness * roughness;
    float *map = maps + (probe * LEVELS + level) * MAP;
    const int blocks = MAP / THREADS;
    prefilter<<<blocks, THREADS, 0, s>>>(map, sky, samples, at, a); // slow: single-stream prefilter
}

static void bake_level(float sun, int levels) {
    paint_sky(sun); // slow: host-work paint_sky
    for (int level = 0; level < levels; level++)
        for (int probe = 0; probe < PROBES; probe++)
            bake_map(probe, level); // slow: single-stream bake_map
}

int main(int argc, char **argv) try {
    read_cures(argc, argv);
    for (cudaStream_t &stream : pool)
        CHECK(cudaStreamCreate(&stream));
    CHECK(cudaMallocHost(&host_sky, SKY * sizeof *host_sky));
    CHECK(cudaMalloc(&sky, SKY * sizeof *sky));
    CHECK(cudaMalloc(&maps, PROBES * LEVELS * MAP * sizeof *maps));
    CHECK(cudaMalloc(&samples, SAMPLES * sizeof *samples));
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandGenerateUniform(generator, (float *)samples, 2 * SAMPLES));
    bake_level(0.3F, 1);

    double start = synced_ms();
    bake_level(0.9F, LEVELS);
    double elapsed = synced_ms() - start;

    const int texels = PROBES * LEVELS * MAP;
    double total = thrust::reduce(thrust::device, maps, maps + texels, 0.0);
    print_result("mean_luminance", total / texels, elapsed);
    return 0;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
