// Carries heat and humidity along a meandering jet (semi-Lagrangian, on a periodic grid) and counts
// each hour the sites whose wet-bulb temperature calls for a heat warning.
// host-callback: count the warnings in a kernel, not in a host function in the model's stream.
#include "program.cuh"

#include <math.h>

enum { NX = 2048, NY = 1024, SPACING = 8, SITES_X = NX / SPACING, SITES_Y = NY / SPACING };
enum { SITES = SITES_X * SITES_Y, HOURS = 48, STEPS_PER_HOUR = 24, THREADS = 256 };

static cudaStream_t model;
static float2 *air[2], *sites, *host_sites; // Celsius and percent relative humidity
static int warnings[HOURS + 1], *device_warnings;

// Stull's fit for the wet-bulb temperature.
__host__ __device__ static bool dangerous(float2 site) {
    float t = site.x, h = site.y;
    float wet = t * atanf(0.151977F * sqrtf(h + 8.313659F));   // slow: host-callback dangerous
    wet += atanf(t + h) - atanf(h - 1.676331F) - 4.686035F;    // slow: host-callback
    wet += 0.00391838F * powf(h, 1.5F) * atanf(0.023101F * h); // slow: host-callback
    return wet > 28;
}

__global__ void analyse(float2 *air) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = (float)(i % NX) / NX, y = (float)row_of(i, NX) / NY;
    air[i] = make_float2(27 - 9 * cospif(2 * y), 62 + 28 * sinpif(6 * x) * sinpif(2 * y));
}

__device__ static float2 blend(float2 a, float2 b, float weight) {
    return make_float2(a.x + weight * (b.x - a.x), a.y + weight * (b.y - a.y));
}

__global__ void advect(float2 *next, const float2 *air, float hour) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = (float)(i % NX), y = (float)row_of(i, NX);
    float from_x = x + NX - 0.9F - 0.6F * cospif(2 * y / NY);
    float from_y = y + NY - 0.4F * sinpif(8 * x / NX - hour / 12);
    unsigned west = (unsigned)from_x % NX, east = (west + 1) % NX;
    unsigned south = (unsigned)from_y % NY, north = (south + 1) % NY;
    float along = from_x - floorf(from_x), up = from_y - floorf(from_y);
    next[i] = blend(blend(air[south * NX + west], air[south * NX + east], along),
                    blend(air[north * NX + west], air[north * NX + east], along), up);
}

__global__ void sample_sites(float2 *sites, const float2 *air) {
    sites[blockIdx.x * SITES_X + threadIdx.x] = air[(blockIdx.x * NX + threadIdx.x) * SPACING];
}

__global__ void count_on_device(int *count, const float2 *sites) {
    int in_row = __syncthreads_count(dangerous(sites[blockIdx.x * SITES_X + threadIdx.x]));
    if (threadIdx.x == 0)
        atomicAdd(count, in_row);
}

static void CUDART_CB count_warnings(void *count) {
    for (int site = 0; site < SITES; site++)          // slow: host-callback count_warnings
        *(int *)count += dangerous(host_sites[site]); // slow: host-callback
}

static void issue_bulletin(int hour) {
    sample_sites<<<SITES_Y, SITES_X, 0, model>>>(sites, air[STEPS_PER_HOUR % 2]);
    if (cured("host-callback")) {
        count_on_device<<<SITES_Y, SITES_X, 0, model>>>(device_warnings + hour, sites);
        return;
    }
    CHECK(cudaMemcpyAsync(host_sites, sites, SITES * sizeof *sites, cudaMemcpyDeviceToHost, model));
    int *count = warnings + hour;
    CHECK(cudaLaunchHostFunc(model, count_warnings, count)); // slow: host-callback issue_bulletin
}

static void forecast_hour(int hour) {
    for (int step = 0; step < STEPS_PER_HOUR; step++) {
        float time = (float)hour + (float)step / STEPS_PER_HOUR;
        advect<<<NX * NY / THREADS, THREADS, 0, model>>>(air[1 - step % 2], air[step % 2], time);
    }
    issue_bulletin(hour); // slow: host-callback
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    CHECK(cudaStreamCreate(&model));
    for (int i = 0; i < 2; i++)
        CHECK(cudaMalloc(&air[i], sizeof(float2) * NX * NY));
    CHECK(cudaMalloc(&sites, SITES * sizeof *sites));
    CHECK(cudaMallocHost(&host_sites, SITES * sizeof *host_sites));
    CHECK(cudaMalloc(&device_warnings, sizeof warnings));
    CHECK(cudaMemsetAsync(device_warnings, 0, sizeof warnings, model));
    analyse<<<NX * NY / THREADS, THREADS, 0, model>>>(air[0]);
    forecast_hour(0);

    double start = synced_ms();
    for (int hour = 1; hour <= HOURS; hour++)
        forecast_hour(hour);
    double elapsed = synced_ms() - start;

    if (cured("host-callback"))
        CHECK(cudaMemcpy(warnings, device_warnings, sizeof warnings, cudaMemcpyDeviceToHost));
    double total = 0;
    for (int hour = 1; hour <= HOURS; hour++)
        total += warnings[hour];
    print_result("mean_sites_warned", total / HOURS, elapsed);
    return 0;
}
