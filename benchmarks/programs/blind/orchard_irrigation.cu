// Follows the soil water under every tree of an orchard through a year, hour by hour, on random
// soils (cuRAND), and counts the trees whose drippers open each night.
// launch-rate: run a whole day's hours in one kernel.
// host-sync: read the nightly counts once, at the end of the year.
#include "../program.cuh"

#include <curand.h>

enum { TREES = 32768, DAYS = 365, HOURS = 24, THREADS = 256, BLOCKS = TREES / THREADS };

// The saturation of a tree's topsoil (x) and root zone (y); these are their pore spaces, in mm.
constexpr float TOP_MM = 90, ROOT_MM = 350;

__device__ float2 rain_on(float2 s, int day, int hour) {
    float season = 0.6F + 0.4F * cospif(2 * (float)day / DAYS);
    float rain = day * 7 % 11 < 2 && hour >= 14 && hour < 19 ? 2.2F * season : 0;
    s.x = fminf(s.x + rain * (1 - powf(s.x, 6)) / TOP_MM, 1);
    return s;
}

// Gravity drainage, with the conductivity of Brooks and Corey.
__device__ float2 drain(float2 s, float conductivity) {
    float down = fminf(conductivity * powf(s.x, 9), 0.2F * TOP_MM * s.x);
    float lost = fminf(0.4F * conductivity * powf(s.y, 11), 0.2F * ROOT_MM * s.y);
    return make_float2(s.x - down / TOP_MM, fminf(s.y + (down - lost) / ROOT_MM, 1));
}

__device__ float2 dry(float2 s, int day, int hour) {
    float sun = fmaxf(sinpif((float)(hour - 6) / 12), 0);
    float demand = sun * (0.5F - 0.35F * cospif(2 * (float)day / DAYS));
    float stomata = 1 / (1 + powf(0.3F / s.y, 5));
    return make_float2(s.x - 0.3F * demand * s.x * s.x / TOP_MM, s.y - demand * stomata / ROOT_MM);
}

__device__ unsigned tree() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void plant(float2 *soil) {
    soil[tree()] = make_float2(0.5F, 0.6F);
}

__global__ void infiltrate(float2 *soil, int day, int hour) {
    soil[tree()] = rain_on(soil[tree()], day, hour);
}

__global__ void percolate(float2 *soil, const float *conductivity) {
    soil[tree()] = drain(soil[tree()], conductivity[tree()]);
}

__global__ void transpire(float2 *soil, int day, int hour) {
    soil[tree()] = dry(soil[tree()], day, hour);
}

__global__ void whole_day(float2 *soil, const float *conductivity, int day) {
    float2 s = soil[tree()];
    float k = conductivity[tree()];
    for (int hour = 0; hour < HOURS; hour++)
        s = dry(drain(rain_on(s, day, hour), k), day, hour);
    soil[tree()] = s;
}

__global__ void irrigate(float2 *soil, int *opened) {
    bool thirsty = soil[tree()].y < 0.45F;
    if (thirsty)
        soil[tree()].y += 15 / ROOT_MM;
    int count = __syncthreads_count(thirsty);
    if (threadIdx.x == 0)
        atomicAdd(opened, count);
}

static void balance(float2 *soil, const float *conductivity, int day) {
    for (int hour = 0; hour < HOURS; hour++) {
        infiltrate<<<BLOCKS, THREADS>>>(soil, day, hour);   // slow: launch-rate balance infiltrate
        percolate<<<BLOCKS, THREADS>>>(soil, conductivity); // slow: launch-rate balance percolate
        transpire<<<BLOCKS, THREADS>>>(soil, day, hour);    // slow: launch-rate balance transpire
    }
}

static int fetch(const int *count) {
    int n;
    CHECK(cudaMemcpy(&n, count, sizeof n, cudaMemcpyDeviceToHost)); // slow: host-sync fetch
    return n;
}

static void simulate(int days, float2 *soil, const float *conductivity, int *opened, int *diary) {
    const bool fused = cured("launch-rate"), deferred = cured("host-sync");
    plant<<<BLOCKS, THREADS>>>(soil);
    CHECK(cudaMemsetAsync(opened, 0, days * sizeof *opened));
    for (int d = 0; d < days; d++) {
        if (fused)
            whole_day<<<BLOCKS, THREADS>>>(soil, conductivity, d);
        else
            balance(soil, conductivity, d); // slow: launch-rate
        irrigate<<<BLOCKS, THREADS>>>(soil, opened + d);
        if (!deferred)
            diary[d] = fetch(opened + d); // slow: host-sync
    }
    if (deferred)
        CHECK(cudaMemcpy(diary, opened, days * sizeof *opened, cudaMemcpyDeviceToHost));
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    float2 *soil;
    float *conductivity;
    int *opened, diary[DAYS];
    CHECK(cudaMalloc(&soil, TREES * sizeof *soil));
    CHECK(cudaMalloc(&conductivity, TREES * sizeof *conductivity));
    CHECK(cudaMalloc(&opened, sizeof diary));
    curandGenerator_t survey;
    CHECK(curandCreateGenerator(&survey, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandGenerateLogNormal(survey, conductivity, TREES, 2.5F, 0.7F));
    simulate(2, soil, conductivity, opened, diary);

    double start = synced_ms();
    simulate(DAYS, soil, conductivity, opened, diary);
    double elapsed = synced_ms() - start;

    double waterings = 0;
    for (int count : diary)
        waterings += count;
    print_result("waterings_per_tree", waterings / TREES, elapsed);
    return 0;
}
