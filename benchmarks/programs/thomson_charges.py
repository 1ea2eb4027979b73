"""Spreads point charges over a sphere (the Thomson problem) by minimising their energy with Adam.

host-sync: leave the energies on the GPU and fetch the whole history after the last step.
"""

import sys
import time

import cupy as cp
import numpy as np

CURES = set(sys.argv[1:])
CHARGES, STEPS = 20480, 200
RATE, BETA1, BETA2, EPSILON = 5e-4, 0.9, 0.99, 1e-8

module = cp.RawModule(
    code=r"""
// A block takes 32 charges, and each of its 8 warps sums over an eighth of their partners.
extern "C" __global__ void coulomb(const float4* points, int count, float4* gradient,
                                   double* energy) {
    __shared__ float4 partial[8][32];
    const int own = blockIdx.x * 32 + threadIdx.x, share = count / 8, first = threadIdx.y * share;
    const float4 p = points[own];
    float gx = 0, gy = 0, gz = 0, potential = 0;
    #pragma unroll 8
    for (int other = first; other < first + share; ++other) {
        const float4 q = points[other];
        const float dx = q.x - p.x, dy = q.y - p.y, dz = q.z - p.z;
        const float soft = rsqrtf(1e-10f + dx * dx + dy * dy + dz * dz);
        const float inverse = other == own ? 0.0f : soft, cube = inverse * inverse * inverse;
        gx += dx * cube, gy += dy * cube, gz += dz * cube, potential += inverse;
    }
    partial[threadIdx.y][threadIdx.x] = make_float4(gx, gy, gz, potential);
    __syncthreads();
    if (threadIdx.y > 0) return;
    for (int warp = 1; warp < 8; ++warp) {
        const float4 s = partial[warp][threadIdx.x];
        gx += s.x, gy += s.y, gz += s.z, potential += s.w;
    }
    const float radial = gx * p.x + gy * p.y + gz * p.z;
    gradient[own] = make_float4(gx - radial * p.x, gy - radial * p.y, gz - radial * p.z, 0.0f);
    for (int gap = 16; gap > 0; gap /= 2) potential += __shfl_down_sync(~0u, potential, gap);
    if (threadIdx.x == 0) atomicAdd(energy, 0.5 * potential);
}

extern "C" __global__ void to_sphere(float4* points) {
    const int own = blockIdx.x * blockDim.x + threadIdx.x;
    const float4 p = points[own];
    const float scale = rsqrtf(p.x * p.x + p.y * p.y + p.z * p.z);
    points[own] = make_float4(p.x * scale, p.y * scale, p.z * scale, 0.0f);
}
"""
)
coulomb, to_sphere = module.get_function("coulomb"), module.get_function("to_sphere")


def jittered_spiral(rng):
    index = np.arange(CHARGES)
    z = 1 - (2 * index + 1) / CHARGES
    ring, angle = np.sqrt(1 - z * z), index * np.pi * (3 - np.sqrt(5))
    xyz = np.column_stack([ring * np.cos(angle), ring * np.sin(angle), z])
    xyz += rng.uniform(-0.006, 0.006, xyz.shape)
    points = np.zeros((CHARGES, 4), dtype=np.float32)  # padded to float4
    points[:, :3] = xyz / np.linalg.norm(xyz, axis=1, keepdims=True)
    return cp.asarray(points)


def minimise(points, steps):
    gradient, mean, square = (cp.zeros(points.shape, dtype=cp.float32) for _ in range(3))
    energies = cp.zeros(steps + 1, dtype=cp.float64)
    history = []
    for step in range(steps + 1):
        if step > 0:
            mean = BETA1 * mean + (1 - BETA1) * gradient
            square = BETA2 * square + (1 - BETA2) * (gradient * gradient)
            rate = RATE * (1 - BETA2**step) ** 0.5 / (1 - BETA1**step)
            points = points + -rate * mean / (cp.sqrt(square) + EPSILON)
            to_sphere((CHARGES // 256,), (256,), (points,))
        energy = energies[step]
        coulomb((CHARGES // 32,), (32, 8), (points, np.int32(CHARGES), gradient, energy))
        if "host-sync" not in CURES:
            history.append(float(energy))  # slow: host-sync
    return energies.get().tolist() if "host-sync" in CURES else history


def main():
    points = jittered_spiral(np.random.default_rng(0))
    minimise(points, 3)
    cp.cuda.Device().synchronize()

    start = time.perf_counter()
    history = minimise(points, STEPS)
    cp.cuda.Device().synchronize()
    elapsed = time.perf_counter() - start

    pairs = CHARGES * (CHARGES - 1) / 2
    print(f"energy_per_pair {history[0] / pairs:.6f} -> {history[-1] / pairs:.6f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
