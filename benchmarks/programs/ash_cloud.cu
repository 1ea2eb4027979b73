// Forecasts a volcano's ash cloud in six wind scenarios, each in its own stream: parcels of random
// grain size (cuRAND) drift, mix and settle, and each map cell keeps its worst hourly ash load.
// default-stream: clear each scenario's hourly map in that scenario's stream.
#include "program.cuh"

#include <curand_kernel.h>
#include <vector>

constexpr int SCENARIOS = 6, PARCELS = 4096, HOURS = 36, STEPS_PER_HOUR = 1200, THREADS = 128;
constexpr int SIDE = 256, CELLS = SIDE * SIDE;
constexpr float CELL_KM = 25, DT = 1.0F / STEPS_PER_HOUR; // kilometres and hours throughout

struct Wind {
    float jet_speed, jet_height, meander;
};

struct Parcel {
    float x, y, height, fall_speed;
    curandStatePhilox4_32_10_t random;
};

__global__ void erupt(Parcel *parcels, int seed) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    Parcel p = {};
    curand_init(seed, i, 0, &p.random);
    float microns = curand_log_normal(&p.random, 2.7F, 0.6F);
    p.fall_speed = 2.7e-4F * microns * microns; // Stokes' law
    p.height = 6 + 8 * curand_uniform(&p.random);
    parcels[i] = p;
}

// An hour's random walk in a meandering jet; parcels still aloft are counted into the map.
__global__ void drift(Parcel *parcels, int *load, Wind wind, int hour) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    Parcel p = parcels[i];
    const float across = sqrtf(2 * 18 * DT), upward = sqrtf(2 * 0.004F * DT);
    for (int step = 0; step < STEPS_PER_HOUR && p.height > 0; step++) {
        float4 kick = curand_normal4(&p.random);
        float time = (float)hour + (float)step * DT, off_axis = (p.height - wind.jet_height) / 4;
        float speed = 15 + wind.jet_speed * expf(-off_axis * off_axis);
        p.y += DT * speed * wind.meander * cospif(p.x / 900 - time / 30) + across * kick.y;
        p.x += DT * speed + across * kick.x;
        p.height += upward * kick.z - DT * p.fall_speed;
    }
    parcels[i] = p;
    int column = (int)floorf(p.x / CELL_KM) + 8, row = (int)floorf(p.y / CELL_KM) + SIDE / 2;
    if (p.height > 0 && column >= 0 && column < SIDE && row >= 0 && row < SIDE)
        atomicAdd(&load[row * SIDE + column], 1);
}

__global__ void keep_worst(int *worst, const int *load) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    worst[i] = max(worst[i], load[i]);
}

class Scenario {
  public:
    Scenario(Wind wind, int seed) : wind(wind) {
        CHECK(cudaStreamCreate(&stream));
        CHECK(cudaMalloc(&parcels, PARCELS * sizeof *parcels));
        CHECK(cudaMalloc(&load, MAP_BYTES));
        CHECK(cudaMalloc(&worst, MAP_BYTES));
        CHECK(cudaMemsetAsync(worst, 0, MAP_BYTES, stream));
        erupt<<<PARCELS / THREADS, THREADS, 0, stream>>>(parcels, seed);
    }

    void advance(int hour) {
        if (cured("default-stream"))
            CHECK(cudaMemsetAsync(load, 0, MAP_BYTES, stream));
        else
            CHECK(cudaMemsetAsync(load, 0, MAP_BYTES)); // slow: default-stream advance
        drift<<<PARCELS / THREADS, THREADS, 0, stream>>>(parcels, load, wind, hour);
        keep_worst<<<CELLS / THREADS, THREADS, 0, stream>>>(worst, load);
    }

    double closed_km2() const {
        std::vector<int> map(CELLS);
        CHECK(cudaMemcpy(map.data(), worst, MAP_BYTES, cudaMemcpyDeviceToHost));
        double area = 0;
        for (int count : map)
            area += count >= 8 ? CELL_KM * CELL_KM : 0;
        return area;
    }

  private:
    static constexpr size_t MAP_BYTES = CELLS * sizeof(int);
    Wind wind;
    cudaStream_t stream = nullptr;
    Parcel *parcels = nullptr;
    int *load = nullptr, *worst = nullptr;
};

int main(int argc, char **argv) {
    read_cures(argc, argv);
    std::vector<Scenario> ensemble;
    ensemble.reserve(SCENARIOS);
    for (int k = 0; k < SCENARIOS; k++) {
        float spread = (float)k / (SCENARIOS - 1);
        ensemble.emplace_back(Wind{70 + 60 * spread, 11 - 2 * spread, 0.3F + 0.4F * spread}, k);
        ensemble.back().advance(0);
    }

    double start = synced_ms();
    for (int hour = 1; hour <= HOURS; hour++)
        for (Scenario &scenario : ensemble)
            scenario.advance(hour); // slow: default-stream
    double elapsed = synced_ms() - start;

    double area = 0;
    for (const Scenario &scenario : ensemble)
        area += scenario.closed_km2();
    print_result("mean_closed_airspace_km2", area / SCENARIOS, elapsed);
    return 0;
}
