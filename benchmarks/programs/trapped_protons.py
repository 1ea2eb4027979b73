"""Traces protons of six energies through the Earth's dipole field with the Boris method.

default-stream: log the speeds in each population's own stream, not in the default stream.
pageable-copy: download the tracks into pinned memory.
"""

import sys
import time

import cupy as cp
import cupyx
import numpy as np

CURES = set(sys.argv[1:])
ENERGIES = (0.5, 1, 2, 4, 8, 16)  # MeV
PROTONS, LEGS, SAMPLES, STEPS_PER_SAMPLE, THREADS = 2048, 24, 48, 128, 128
STEP = 3.0  # time is in inverse gyrofrequencies at the surface, and length in Earth radii

boris = cp.RawKernel(
    r"""
extern "C" __global__ void boris(float* state, float* track, int samples, int steps, float dt) {
    const int p = blockIdx.x * blockDim.x + threadIdx.x, n = gridDim.x * blockDim.x;
    float x = state[p], y = state[n + p], z = state[2 * n + p];
    float u = state[3 * n + p], v = state[4 * n + p], w = state[5 * n + p];
    for (int sample = 0; sample < samples; ++sample) {
        for (int step = 0; step < steps; ++step) {
            const float r2 = x * x + y * y + z * z, q = rsqrtf(r2);
            const float k = -0.5f * dt * q * q * q * q * q;
            const float tx = 3 * k * x * z, ty = 3 * k * y * z, tz = k * (3 * z * z - r2);
            const float s = 2 / (1 + tx * tx + ty * ty + tz * tz);
            const float a = u + v * tz - w * ty, b = v + w * tx - u * tz, c = w + u * ty - v * tx;
            u += s * (b * tz - c * ty);
            v += s * (c * tx - a * tz);
            w += s * (a * ty - b * tx);
            x += u * dt, y += v * dt, z += w * dt;
        }
        float* at = track + 3 * sample * n + p;
        at[0] = x, at[n] = y, at[2 * n] = z;
    }
    state[p] = x, state[n + p] = y, state[2 * n + p] = z;
    state[3 * n + p] = u, state[4 * n + p] = v, state[5 * n + p] = w;
}
""",
    "boris",
)

magnitude = cp.ElementwiseKernel(
    "float32 u, float32 v, float32 w", "float32 s", "s = sqrtf(u * u + v * v + w * w)", "magnitude"
)


class Population:
    def __init__(self, rng, energy):
        self.speed = 7.3e-4 * energy**0.5
        pitch = np.radians(rng.uniform(40, 90, PROTONS))
        state = np.zeros((6, PROTONS), dtype=np.float32)
        state[0] = rng.uniform(2.5, 3.2, PROTONS)
        state[4], state[5] = self.speed * np.sin(pitch), self.speed * np.cos(pitch)
        self.state = cp.asarray(state)
        self.speeds = cp.empty((LEGS, PROTONS), dtype=cp.float32)
        self.tracks = cp.empty((LEGS, SAMPLES, 3, PROTONS), dtype=cp.float32)
        allocate = cupyx.empty_pinned if "pageable-copy" in CURES else np.empty
        self.saved = allocate(self.tracks.shape, dtype=np.float32)
        self.stream = cp.cuda.Stream()

    def advance(self, leg):
        sizes = (np.int32(SAMPLES), np.int32(STEPS_PER_SAMPLE), np.float32(STEP))
        with self.stream:
            boris((PROTONS // THREADS,), (THREADS,), (self.state, self.tracks[leg], *sizes))

    def log_speeds(self, leg):
        u, v, w = self.state[3], self.state[4], self.state[5]
        if "default-stream" in CURES:
            with self.stream:
                magnitude(u, v, w, self.speeds[leg])
        else:
            magnitude(u, v, w, self.speeds[leg])  # slow: default-stream magnitude log_speeds

    def save(self):
        self.tracks.get(stream=self.stream, out=self.saved)  # slow: pageable-copy save


def trace(populations, legs):
    for leg in range(legs):
        for population in populations:
            population.advance(leg)
            population.log_speeds(leg)  # slow: default-stream magnitude log_speeds
    cp.cuda.runtime.deviceSynchronize()
    for population in populations:
        population.save()  # slow: pageable-copy save


def main():
    rng = np.random.default_rng(0)
    populations = [Population(rng, energy) for energy in ENERGIES]
    trace(populations, 2)

    start = time.perf_counter()
    trace(populations, LEGS)
    elapsed = time.perf_counter() - start

    for energy, population in zip(ENERGIES, populations, strict=True):
        mirror = np.abs(population.saved[:, :, 2]).max(axis=(0, 1)).mean()
        error = np.abs(population.speeds.get() / population.speed - 1).max()
        print(f"mev {energy} mirror_height {mirror:.4f} speed_error {error:.1e}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
