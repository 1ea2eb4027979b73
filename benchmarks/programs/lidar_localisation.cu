// Finds a warehouse robot by scoring pose hypotheses (cuRAND) against its lidar scans, each beam
// weighted by how far it is trusted (cuBLAS). launch-rate: cast all the beams of a scan in one
// kernel and sum them with one matrix-vector product.
#include "program.cuh"

#include <cublas_v2.h>
#include <curand.h>
#include <math.h>

enum { POSES = 32768, BEAMS = 184, SCANS = 17, THREADS = 256, BLOCKS = POSES / THREADS };

static const float STRIDE = 0.25F, TURN = 0.04F, ONE = 1;
static cublasHandle_t blas;
static float4 *poses;
static float trust[BEAMS], *device_trust, *ranges, *misfit, *cost;

// The distance to the walls of a 40 m by 24 m hall. A pose is x, y and heading.
__host__ __device__ static float beam_range(float4 pose, int beam) {
    float angle = pose.z + 3.14159265F * ((float)beam / BEAMS - 0.5F);
    float dx = cosf(angle), dy = sinf(angle);
    return fminf(fabsf((copysignf(20, dx) - pose.x) / dx),
                 fabsf((copysignf(12, dy) - pose.y) / dy));
}

__host__ __device__ static float4 drive(float4 pose) {
    return make_float4(pose.x + STRIDE * cosf(pose.z), pose.y + STRIDE * sinf(pose.z),
                       pose.z + TURN, 0);
}

__global__ void apply_odometry(float4 *poses) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    poses[i] = drive(poses[i]);
}

// A Cauchy loss, which forgives beams that hit people or pallets.
__global__ void cast_beams(float *misfit, const float4 *poses, const float *scan, int first) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    int beam = first + (int)blockIdx.y;
    float error = (beam_range(poses[i], beam) - scan[beam]) / 0.2F;
    misfit[blockIdx.y * POSES + i] = log1pf(error * error);
}

static void record_scans(void) {
    static float measured[SCANS][BEAMS];
    float4 robot = {0.4F, -0.3F, 0.2F, 0};
    for (int scan = 0; scan < SCANS; scan++) {
        robot = drive(robot);
        for (int beam = 0; beam < BEAMS; beam++)
            measured[scan][beam] = (beam + 3 * scan) % 29 == 0 ? 2.5F : beam_range(robot, beam);
    }
    for (int beam = 0; beam < BEAMS; beam++)
        trust[beam] = 0.5F + 0.4F * sinf(3.14159265F * (float)beam / BEAMS);
    CHECK(cudaMalloc(&ranges, sizeof measured));
    CHECK(cudaMalloc(&device_trust, sizeof trust));
    CHECK(cudaMemcpy(ranges, measured, sizeof measured, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(device_trust, trust, sizeof trust, cudaMemcpyHostToDevice));
}

static void score_scan(const float *scan) {
    if (cured("launch-rate")) {
        cast_beams<<<dim3(BLOCKS, BEAMS), THREADS>>>(misfit, poses, scan, 0);
        CHECK(cublasSgemv(blas, CUBLAS_OP_N, POSES, BEAMS, &ONE, misfit, POSES, device_trust, 1,
                          &ONE, cost, 1));
        return;
    }
    for (int b = 0; b < BEAMS; b++) {                            // slow: launch-rate score_scan
        cast_beams<<<BLOCKS, THREADS>>>(misfit, poses, scan, b); // slow: launch-rate cast_beams
        CHECK(cublasSaxpy(blas, POSES, &trust[b], misfit, 1, cost, 1)); // slow: launch-rate
    }
}

static void track(int first, int end) {
    for (int scan = first; scan < end; scan++) {
        apply_odometry<<<BLOCKS, THREADS>>>(poses);
        score_scan(ranges + scan * BEAMS); // slow: launch-rate
    }
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    curandGenerator_t generator;
    CHECK(cublasCreate(&blas));
    CHECK(cudaMalloc(&poses, POSES * sizeof *poses));
    CHECK(cudaMalloc(&misfit, sizeof *misfit * POSES * BEAMS));
    CHECK(cudaMalloc(&cost, POSES * sizeof *cost));
    CHECK(cudaMemset(cost, 0, POSES * sizeof *cost));
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandGenerateNormal(generator, (float *)poses, 4 * POSES, 0, 0.5F));
    record_scans();
    track(0, 1);

    double start = synced_ms();
    track(1, SCANS);
    double elapsed = synced_ms() - start;

    int best;
    float4 pose;
    CHECK(cublasIsamin(blas, POSES, cost, 1, &best));
    CHECK(cudaMemcpy(&pose, poses + best - 1, sizeof pose, cudaMemcpyDeviceToHost));
    print_result("robot_x", pose.x, elapsed);
    return 0;
}
