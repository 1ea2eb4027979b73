// Estimates source depths in the tiles of an aeromagnetic survey: continues the field upward
// (cuFFT) and finds the height at which the scaled field peaks. pageable-copy: pin the survey and
// the depth maps. default-stream: clear a tile's peaks in the stream of its lane.
#include "program.cuh"

#include <cufft.h>
#include <math.h>

enum { SIDE = 2048, CELLS = SIDE * SIDE, HALF = SIDE / 2 + 1, MODES = SIDE * HALF };
enum { TILES = 14, HEIGHTS = 14, LANES = 3, THREADS = 256 };

static const size_t TILE_BYTES = sizeof(float) * CELLS;

struct Lane {
    cudaStream_t stream;
    cufftHandle forward, inverse;
    float *field, *peak, *depth;
    cufftComplex *spectrum, *continued;
};

__global__ void continue_upward(cufftComplex *out, const cufftComplex *in, float height) {
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x), row = i / HALF;
    float k = 6.2831853F / SIDE * hypotf((float)(i % HALF), (float)min(row, SIDE - row));
    float gain = expf(-k * height) / CELLS;
    out[i] = make_float2(gain * in[i].x, gain * in[i].y);
}

__global__ void track_peak(float *peak, float *depth, const float *field, float height) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float scaled = height * fabsf(field[i]);
    if (scaled >= peak[i]) {
        peak[i] = scaled;
        depth[i] = height;
    }
}

static float *allocate_tiles(void) {
    float *tiles;
    if (cured("pageable-copy"))
        CHECK(cudaMallocHost(&tiles, TILES * TILE_BYTES));
    else
        tiles = (float *)malloc(TILES * TILE_BYTES); // slow: pageable-copy
    CHECK(tiles == NULL);
    memset(tiles, 0xff, TILES * TILE_BYTES); // NaN stands for no data.
    return tiles;
}

// The anomaly of a swarm of dykes that strike north-east.
static void load_tile(float *tile, int number) {
    float profile[2 * SIDE], depth = (float)(6 + number);
    for (int i = 0; i < 2 * SIDE; i++) {
        float x = (float)(i % 256 - 128);
        profile[i] = 900 * (depth + 0.4F * x) / (x * x + depth * depth) - 11;
    }
    for (int row = 0; row < SIDE; row++)
        memcpy(tile + row * SIDE, profile + row, SIDE * sizeof *tile);
}

static void open_lane(Lane *lane) {
    CHECK(cudaStreamCreate(&lane->stream));
    CHECK(cufftPlan2d(&lane->forward, SIDE, SIDE, CUFFT_R2C));
    CHECK(cufftPlan2d(&lane->inverse, SIDE, SIDE, CUFFT_C2R));
    CHECK(cufftSetStream(lane->forward, lane->stream));
    CHECK(cufftSetStream(lane->inverse, lane->stream));
    CHECK(cudaMalloc(&lane->field, TILE_BYTES));
    CHECK(cudaMalloc(&lane->peak, TILE_BYTES));
    CHECK(cudaMalloc(&lane->depth, TILE_BYTES));
    CHECK(cudaMalloc(&lane->spectrum, MODES * sizeof(cufftComplex)));
    CHECK(cudaMalloc(&lane->continued, MODES * sizeof(cufftComplex)));
}

static void map_depths(const Lane *l, const float *in, float *out) {
    const cudaMemcpyKind up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost;
    cudaStream_t s = l->stream;
    if (cured("default-stream"))
        CHECK(cudaMemsetAsync(l->peak, 0, TILE_BYTES, s));
    else
        CHECK(cudaMemset(l->peak, 0, TILE_BYTES));           // slow: default-stream
    CHECK(cudaMemcpyAsync(l->field, in, TILE_BYTES, up, s)); // slow: pageable-copy
    CHECK(cufftExecR2C(l->forward, l->field, l->spectrum));
    for (int level = 1; level <= HEIGHTS; level++) {
        float height = 4 * (float)level;
        continue_upward<<<MODES / THREADS, THREADS, 0, s>>>(l->continued, l->spectrum, height);
        CHECK(cufftExecC2R(l->inverse, l->continued, l->field));
        track_peak<<<CELLS / THREADS, THREADS, 0, s>>>(l->peak, l->depth, l->field, height);
    }
    CHECK(cudaMemcpyAsync(out, l->depth, TILE_BYTES, down, s)); // slow: pageable-copy
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    float *survey = allocate_tiles(), *depths = allocate_tiles();
    for (int tile = 0; tile < TILES; tile++)
        load_tile(survey + tile * CELLS, tile);
    Lane lanes[LANES];
    for (int i = 0; i < LANES; i++) {
        open_lane(&lanes[i]);
        map_depths(&lanes[i], survey + i * CELLS, depths + i * CELLS);
    }

    double start = synced_ms();
    for (int tile = 0; tile < TILES; tile++)
        map_depths(&lanes[tile % LANES], survey + tile * CELLS, depths + tile * CELLS);
    double elapsed = synced_ms() - start;

    double sum = 0;
    int samples = 0;
    for (int i = 0; i < TILES * CELLS; i += 101, samples++)
        sum += depths[i];
    print_result("mean_depth", sum / samples, elapsed);
    return 0;
}
