// Compares eight seven-joint arms for a gluing cell. From random mounting points and postures
// (cuRAND), each follows the bead around a windscreen by inverse kinematics; the arm that misses
// the waypoints by least on average (cuBLAS) wins.
// single-stream: give each arm its own stream, since one arm's grid fills an eighth of the GPU.
#include "../program.cuh"

#include <cublas_v2.h>
#include <curand.h>

enum { ARMS = 8, JOINTS = 7, TRIALS = 2048, WAYPOINTS = 28, ITERATIONS = 320, THREADS = 128 };

struct Geometry {
    float link[JOINTS], limit;
};

struct Arm {
    Geometry geometry;
    float *angles, *mounts, *missed;
    cudaStream_t stream;
};

__device__ float3 mix(float a, float3 u, float b, float3 v) {
    return make_float3(a * u.x + b * v.x, a * u.y + b * v.y, a * u.z + b * v.z);
}

__device__ float triple_product(float3 u, float3 v, float3 w) {
    return (u.y * v.z - u.z * v.y) * w.x + (u.z * v.x - u.x * v.z) * w.y +
           (u.x * v.y - u.y * v.x) * w.z;
}

// Jacobian-transpose steps from the last posture. Neighbouring joints are at right angles.
__global__ void reach(float *angles, float *missed, const float *mounts, Geometry g, float3 goal) {
    int trial = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    const float3 base = make_float3(mounts[trial], mounts[TRIALS + trial], 0);
    float q[JOINTS];
    for (int j = 0; j < JOINTS; j++)
        q[j] = angles[j * TRIALS + trial];
    float3 error = {};
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        float3 x = {1, 0, 0}, y = {0, 1, 0}, z = {0, 0, 1}, tip = base;
        float3 axis[JOINTS], pivot[JOINTS];
#pragma unroll
        for (int j = 0; j < JOINTS; j++) {
            float sine, cosine, twist = j % 2 == 0 ? -1.0F : 1.0F;
            sincosf(q[j], &sine, &cosine);
            axis[j] = z;
            pivot[j] = tip;
            tip = mix(1, tip, g.link[j], z);
            z = mix(twist * sine, x, -twist * cosine, y);
            x = mix(cosine, x, sine, y);
            y = make_float3(twist * axis[j].x, twist * axis[j].y, twist * axis[j].z);
        }
        error = mix(1, goal, -1, tip);
#pragma unroll
        for (int j = 0; j < JOINTS; j++) {
            float torque = triple_product(axis[j], mix(1, tip, -1, pivot[j]), error);
            q[j] = fminf(fmaxf(q[j] + 0.4F * torque, -g.limit), g.limit);
        }
    }
    for (int j = 0; j < JOINTS; j++)
        angles[j * TRIALS + trial] = q[j];
    missed[trial] += norm3df(error.x, error.y, error.z);
}

static void follow_bead(const Arm *arm, int waypoints) {
    const int blocks = TRIALS / THREADS;
    for (int w = 0; w < waypoints; w++) {
        float turn = 6.2831853F * (float)w / WAYPOINTS;
        float3 goal = {0.6F + 0.25F * cosf(turn), 0.6F * sinf(turn), 0.5F + 0.2F * cosf(turn)};
        reach<<<blocks, THREADS, 0, arm->stream>>>( // slow: single-stream reach follow_bead
            arm->angles, arm->missed, arm->mounts, arm->geometry, goal);
    }
}

int main(int argc, char **argv) {
    read_cures(argc, argv);
    curandGenerator_t generator;
    cublasHandle_t blas;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(cublasCreate(&blas));
    Arm arms[ARMS];
    for (int k = 0; k < ARMS; k++) {
        Arm *arm = &arms[k];
        float length = 0.3F + 0.02F * (float)k;
        arm->geometry = {{0.34F, 0, length, 0, length, 0, 0.126F}, 2.4F - 0.08F * (float)k};
        if (k == 0 || cured("single-stream"))
            CHECK(cudaStreamCreate(&arm->stream));
        else
            arm->stream = arms[0].stream;
        CHECK(cudaMalloc(&arm->angles, sizeof(float) * JOINTS * TRIALS));
        CHECK(cudaMalloc(&arm->mounts, sizeof(float) * 2 * TRIALS));
        CHECK(cudaMalloc(&arm->missed, sizeof(float) * TRIALS));
        CHECK(curandGenerateNormal(generator, arm->angles, (size_t)JOINTS * TRIALS, 0, 0.6F));
        CHECK(curandGenerateNormal(generator, arm->mounts, (size_t)2 * TRIALS, 0, 0.15F));
        follow_bead(arm, 1); // the approach to the first waypoint is not scored
        CHECK(cudaMemsetAsync(arm->missed, 0, sizeof(float) * TRIALS, arm->stream));
    }

    double start = synced_ms();
    for (int k = 0; k < ARMS; k++)
        follow_bead(&arms[k], WAYPOINTS); // slow: single-stream
    double elapsed = synced_ms() - start;

    float least = INFINITY;
    for (int k = 0; k < ARMS; k++) {
        float total = 0;
        CHECK(cublasSasum(blas, TRIALS, arms[k].missed, 1, &total));
        least = fminf(least, total);
    }
    print_result("best_mean_miss_mm", 1e3 * least / TRIALS / WAYPOINTS, elapsed);
    return 0;
}
