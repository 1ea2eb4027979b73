"""Projects the ice of eight valley glaciers over a century of warming with a shallow-ice flowline.

single-stream: advance each glacier, which is independent of the others, in its own stream.
"""

import sys
import time
from dataclasses import dataclass

import cupy as cp
import numpy as np

CURES = set(sys.argv[1:])
GLACIERS, SCENARIOS, NODES, SPACING = 8, 16, 256, 100.0  # the spacing is in metres
DECADES, STEPS_PER_DECADE = 10, 7300

# A block follows one warming scenario, with a thread for each node of the flowline.
flow = cp.RawKernel(
    r"""
extern "C" __global__ void flowline(float* thickness, const float* bed, const float* rise,
                                    float snowline, float year, float dx, float dt, int steps) {
    __shared__ float ice[256], flux[257];
    const int node = threadIdx.x, next = min(node + 1, 255);
    const float base = bed[node], drop = bed[next] - base, per_metre = 1.0f / dx;
    const float climb = rise[blockIdx.x];
    float h = thickness[blockIdx.x * 256 + node];
    if (node == 0) flux[0] = 0.0f;
    for (int step = 0; step < steps; ++step) {
        ice[node] = h;
        __syncthreads();
        const float slope = (drop + ice[next] - h) * per_metre, mid = 0.5f * (h + ice[next]);
        flux[node + 1] = -2.1e-5f * mid * mid * mid * mid * mid * slope * slope * slope;
        __syncthreads();
        const float equilibrium = snowline + climb * (year + step * dt);
        const float balance = fminf(0.006f * (base + h - equilibrium), 2.0f);
        h = fmaxf(h + dt * (balance - (flux[node + 1] - flux[node]) * per_metre), 0.0f);
    }
    thickness[blockIdx.x * 256 + node] = h;
}
""",
    "flowline",
)


@dataclass
class Glacier:
    bed: cp.ndarray
    thickness: cp.ndarray
    snowline: float


def make_glacier(rng):
    distance = np.arange(NODES) * SPACING
    summit, slope, length = rng.uniform(3200, 4200), rng.uniform(0.09, 0.13), rng.uniform(9e3, 16e3)
    bed = summit - slope * distance + 15 * np.sin(distance / rng.uniform(600, 1200))
    profile = 180 * np.sqrt(np.clip(1 - (distance / length) ** 2, 0, None))
    thickness = np.tile(profile.astype(np.float32), (SCENARIOS, 1))
    snowline = summit + 140 - 0.5 * slope * length
    return Glacier(cp.asarray(bed.astype(np.float32)), cp.asarray(thickness), snowline)


def advance(glacier, rise, decade):
    scalars = np.float32([glacier.snowline, 10 * decade, SPACING, 10 / STEPS_PER_DECADE])
    arguments = (glacier.thickness, glacier.bed, rise, *scalars, np.int32(STEPS_PER_DECADE))
    flow((SCENARIOS,), (NODES,), arguments)  # slow: single-stream flowline


def project(glaciers, streams, rise, decades):
    for decade in range(decades):
        for glacier, stream in zip(glaciers, streams, strict=True):
            with stream:
                advance(glacier, rise, decade)  # slow: single-stream flowline advance
    cp.cuda.Device().synchronize()


def ice_by_scenario(glaciers):
    return sum(glacier.thickness.get().sum(axis=1, dtype=np.float64) for glacier in glaciers)


def main():
    rng = np.random.default_rng(0)
    glaciers = [make_glacier(rng) for _ in range(GLACIERS)]
    if "single-stream" in CURES:
        streams = [cp.cuda.Stream(non_blocking=True) for _ in glaciers]
    else:
        streams = [cp.cuda.get_current_stream()] * GLACIERS
    steady = cp.zeros(SCENARIOS, dtype=cp.float32)
    rise = cp.asarray(np.linspace(0.5, 8, SCENARIOS, dtype=np.float32))  # metres a year
    cp.cuda.Device().synchronize()
    project(glaciers, streams, steady, 3)  # spin up in today's climate
    today = ice_by_scenario(glaciers)

    start = time.perf_counter()
    project(glaciers, streams, rise, DECADES)
    elapsed = time.perf_counter() - start

    left = ice_by_scenario(glaciers) / today
    print(f"ice_left mildest {left[0]:.4f} warmest {left[-1]:.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
