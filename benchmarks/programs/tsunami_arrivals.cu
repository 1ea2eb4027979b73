// Spreads a tsunami from a sea-floor uplift with the linear shallow-water equations, records the
// sea level at six buoys, and reports when the crest reaches them (Thrust vectors).
// host-sync: record the buoys on the device and fetch the whole record once, after the last step.
#include "program.cuh"

#include <algorithm>
#include <exception>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <vector>

constexpr int NX = 2048, NY = 1024, CELLS = NX * NY, BUOYS = 6, STEPS = 900;
constexpr float DX = 2000, DT = 5, GRAVITY = 9.81F; // metres and seconds

using Field = thrust::device_vector<float>;

template <typename T> static T *raw(thrust::device_vector<T> &vector) {
    return thrust::raw_pointer_cast(vector.data());
}

// A shelf in the west, a seamount, and an uplift along a north-south fault.
__global__ void shape_basin(float *depth, float *level) {
    int x = (int)(blockIdx.x * blockDim.x + threadIdx.x), y = (int)blockIdx.y;
    float east = (float)x - 700, north = (float)y - 512;
    float seamount = expf(-((east - 150) * (east - 150) + (north - 60) * (north - 60)) / 2500);
    depth[y * NX + x] = 2100 + 1900 * tanhf((east + 250) / 80) - 2500 * seamount;
    level[y * NX + x] = 2 * expf(-east * east / 200 - north * north / 5000);
}

// The fluxes lie on each cell's east and north faces; the basin's edges are walls.
__global__ void advance_flux(float2 *flux, const float *level, const float *depth) {
    int x = (int)(blockIdx.x * blockDim.x + threadIdx.x), y = (int)blockIdx.y, i = y * NX + x;
    const float rate = 0.5F * GRAVITY * DT / DX;
    float2 q = flux[i];
    if (x + 1 < NX)
        q.x -= rate * (depth[i] + depth[i + 1]) * (level[i + 1] - level[i]);
    if (y + 1 < NY)
        q.y -= rate * (depth[i] + depth[i + NX]) * (level[i + NX] - level[i]);
    flux[i] = q;
}

__global__ void advance_level(float *level, const float2 *flux) {
    int x = (int)(blockIdx.x * blockDim.x + threadIdx.x), y = (int)blockIdx.y, i = y * NX + x;
    float west = x > 0 ? flux[i - 1].x : 0, south = y > 0 ? flux[i - NX].y : 0;
    level[i] -= DT / DX * (flux[i].x - west + flux[i].y - south);
}

__global__ void sample_buoys(float *samples, const float *level, const int *cells) {
    samples[threadIdx.x] = level[cells[threadIdx.x]];
}

static float read_buoy(const float *cell) {
    float h = 0;
    CHECK(cudaMemcpy(&h, cell, sizeof h, cudaMemcpyDeviceToHost)); // slow: host-sync read_buoy
    return h;
}

struct Ocean {
    Field depth = Field(CELLS), level = Field(CELLS);
    thrust::device_vector<float2> flux = thrust::device_vector<float2>(CELLS, float2{0, 0});
};

// Returns the sea level by step, then by buoy.
static thrust::host_vector<float> propagate(Ocean &ocean, const std::vector<int> &buoys,
                                            int steps) {
    const dim3 grid(NX / 256, NY);
    const bool on_device = cured("host-sync");
    thrust::host_vector<float> record((size_t)steps * BUOYS);
    thrust::device_vector<int> cells(buoys.begin(), buoys.end());
    Field samples(record.size());
    for (int step = 0; step < steps; step++) {
        advance_flux<<<grid, 256>>>(raw(ocean.flux), raw(ocean.level), raw(ocean.depth));
        advance_level<<<grid, 256>>>(raw(ocean.level), raw(ocean.flux));
        size_t row = (size_t)step * BUOYS;
        if (on_device)
            sample_buoys<<<1, BUOYS>>>(raw(samples) + row, raw(ocean.level), raw(cells));
        else
            for (int b = 0; b < BUOYS; b++)
                record[row + b] = read_buoy(raw(ocean.level) + buoys[b]); // slow: host-sync
    }
    if (on_device)
        record = samples;
    return record;
}

int main(int argc, char **argv) try {
    read_cures(argc, argv);
    const std::vector<int> buoys = {512 * NX + 480, 640 * NX + 540, 380 * NX + 560,
                                    512 * NX + 980, 620 * NX + 950, 330 * NX + 880};
    Ocean ocean;
    shape_basin<<<dim3(NX / 256, NY), 256>>>(raw(ocean.depth), raw(ocean.level));
    const int first_steps = 4;
    propagate(ocean, buoys, first_steps);

    double start = synced_ms();
    thrust::host_vector<float> record = propagate(ocean, buoys, STEPS);
    double elapsed = synced_ms() - start;

    double minutes = 0;
    for (int b = 0; b < BUOYS; b++) {
        std::vector<float> levels(STEPS);
        for (int step = 0; step < STEPS; step++)
            levels[step] = record[step * BUOYS + b];
        auto crest = std::max_element(levels.begin(), levels.end()) - levels.begin();
        minutes += (double)(first_steps + crest + 1) * DT / 60;
    }
    print_result("mean_crest_minutes", minutes / BUOYS, elapsed);
    return 0;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
