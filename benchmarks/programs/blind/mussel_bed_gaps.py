"""Follows mussel cover on eight rocky shores of rising wave exposure with a lattice gap model.

single-stream: give each shore a stream of its own, since the shores do not interact.
"""

import sys
import time

import cupy as cp
import numpy as np

CURES = set(sys.argv[1:])
EXPOSURES = np.linspace(0.15, 0.85, 8)  # chance that waves tear out a cell beside a fresh gap
PLOTS, SIDE, THREADS = 12, 64, 256
YEARS, TIDES_PER_YEAR, RECRUITMENT = 8, 705, 0.02

# One block per plot. A cell is bare rock (0), mussels (1) or a freshly torn gap (2).
weather_year = cp.RawKernel(
    r"""
extern "C" __global__ void weather_year(unsigned char* plots, int* cover, unsigned seed,
                                        int tides, float exposure, float recruitment) {
    const int cells = SIDE * SIDE;
    __shared__ unsigned char bed[2][cells];
    unsigned char* plot = plots + blockIdx.x * cells;
    for (int c = threadIdx.x; c < cells; c += blockDim.x) bed[0][c] = plot[c];
    unsigned state = seed + (blockIdx.x * blockDim.x + threadIdx.x) * 0x9e3779b9u;
    __syncthreads();
    for (int tide = 0; tide < tides; ++tide) {
        const unsigned char* now = bed[tide & 1];
        for (int c = threadIdx.x; c < cells; c += blockDim.x) {
            const int x = c & (SIDE - 1), row = c - x;
            const int w = now[row + ((x - 1) & (SIDE - 1))], e = now[row + ((x + 1) & (SIDE - 1))];
            const int n = now[(c - SIDE) & (cells - 1)], s = now[(c + SIDE) & (cells - 1)];
            const int mussels = (w & 1) + (e & 1) + (n & 1) + (s & 1);
            state = state * 747796405u + 2891336453u;
            const unsigned r = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
            const float chance = (r >> 8) / 16777216.f;
            const float risk = ((w | e | n | s) & 2) ? exposure : 2e-4f;
            const int settled = chance < recruitment * (0.05f + mussels);
            const int survivor = chance < risk ? 2 : 1;
            bed[~tide & 1][c] = now[c] == 0 ? settled : now[c] == 1 ? survivor : 0;
        }
        __syncthreads();
    }
    int occupied = 0;
    for (int c = threadIdx.x; c < cells; c += blockDim.x) {
        plot[c] = bed[tides & 1][c];
        occupied += __syncthreads_count(plot[c] == 1);
    }
    if (threadIdx.x == 0) cover[blockIdx.x] = occupied;
}
""",
    "weather_year",
    options=(f"-DSIDE={SIDE}",),
)


def survey_shore(rng, exposure, stream):
    plots = (rng.random((PLOTS, SIDE, SIDE)) < 0.6).astype(np.uint8)
    return {
        "exposure": np.float32(exposure),
        "plots": cp.asarray(plots),
        "cover": cp.zeros((YEARS + 1, PLOTS), dtype=cp.int32),
        "seeds": rng.integers(2**32, size=YEARS + 1, dtype=np.uint32),
        "stream": stream,
    }


def project(shores, years):
    for year in years:
        for shore in shores:
            rates = (np.int32(TIDES_PER_YEAR), shore["exposure"], np.float32(RECRUITMENT))
            args = (shore["plots"], shore["cover"][year], shore["seeds"][year], *rates)
            with shore["stream"]:  # slow: single-stream weather_year project
                weather_year((PLOTS,), (THREADS,), args)  # slow: single-stream weather_year project


def main():
    rng = np.random.default_rng(11)
    if "single-stream" in CURES:
        streams = [cp.cuda.Stream(non_blocking=True) for _ in EXPOSURES]
    else:
        streams = [cp.cuda.Stream(non_blocking=True)] * len(EXPOSURES)  # slow: single-stream
    shores = [survey_shore(rng, *pair) for pair in zip(EXPOSURES, streams, strict=True)]
    cp.cuda.runtime.deviceSynchronize()
    project(shores, [0])  # a year of spin-up

    cp.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    project(shores, range(1, YEARS + 1))
    cp.cuda.runtime.deviceSynchronize()
    elapsed = time.perf_counter() - start

    for shore in shores:
        cover = shore["cover"].get()[1:] / SIDE**2
        print(f"exposure {shore['exposure']:.2f} cover {cover.mean():.4f} sd {cover.std():.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
