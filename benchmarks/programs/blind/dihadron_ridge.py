"""Measures elliptic flow in heavy-ion collisions from same-event and mixed-event track pairs.

implicit-sync: let the memory pool keep its blocks from one run of events to the next.
pageable-copy: hold the recorded tracks in pinned memory.
"""

import sys
import time

import cupy as cp
import cupyx
import numpy as np

CURES = set(sys.argv[1:])
RUNS, EVENTS, TRACKS = 32, 4096, 128
ETA_BINS, PHI_BINS, FLOW = 16, 32, 0.08

SOURCE = r"""
__device__ float uniform(unsigned h) {
    h = (h ^ (h >> 16)) * 0x7feb352du;
    h = (h ^ (h >> 15)) * 0x846ca68bu;
    return (((h ^ (h >> 16)) >> 9) + 0.5f) / 8388608.f;
}
// One block per event and one thread per track; a track is (pt, eta, phi).
extern "C" __global__ void generate(float3* tracks, int run, float v2) {
    const unsigned event = run * gridDim.x + blockIdx.x, id = 4 * (event * TRACKS + threadIdx.x);
    const float plane = 6.2831853f * uniform(~event), a = 6.2831853f * uniform(id);
    const float pt = -0.35f * logf(uniform(id + 1) * uniform(id + 2));
    tracks[blockIdx.x * TRACKS + threadIdx.x] =
        make_float3(pt, 4 * uniform(id + 3) - 2, plane + a - v2 * sinf(2 * a));
}
extern "C" __global__ void pair_up(const float3* tracks, int* bins, int shift) {
    __shared__ float3 triggers[TRACKS];
    triggers[threadIdx.x] = tracks[blockIdx.x * TRACKS + threadIdx.x];
    const float3 b = tracks[(blockIdx.x + shift) % gridDim.x * TRACKS + threadIdx.x];
    __syncthreads();
    for (int t = 0; t < TRACKS; ++t) {
        const float3 a = triggers[t];
        const float turns = (a.z - b.z) * 0.15915494f;
        const int eta = min((int)(fabsf(a.y - b.y) * ETA_BINS / 4), ETA_BINS - 1);
        const int phi = min((int)((turns - floorf(turns)) * PHI_BINS), PHI_BINS - 1);
        const bool accepted = a.x > b.x && b.x > 0.2f;
        bins[(blockIdx.x * TRACKS + t) * TRACKS + threadIdx.x] =
            accepted ? eta * PHI_BINS + phi : -1;
    }
}
extern "C" __global__ void tally(const int* bins, int n, unsigned long long* histogram) {
    __shared__ unsigned counts[ETA_BINS * PHI_BINS];  // one thread per bin
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (int p = blockIdx.x * blockDim.x + threadIdx.x; p < n; p += gridDim.x * blockDim.x)
        if (bins[p] >= 0) atomicAdd(counts + bins[p], 1u);
    __syncthreads();
    atomicAdd(histogram + threadIdx.x, (unsigned long long)counts[threadIdx.x]);
}
"""
DEFINES = (f"-DTRACKS={TRACKS}", f"-DETA_BINS={ETA_BINS}", f"-DPHI_BINS={PHI_BINS}")
module = cp.RawModule(code=SOURCE, options=DEFINES)


def record_runs(tracks):
    allocate = cupyx.empty_pinned if "pageable-copy" in CURES else np.empty
    runs = allocate((RUNS, *tracks.shape), dtype=np.float32)
    generate = module.get_function("generate")
    for run in range(RUNS):
        generate((EVENTS,), (TRACKS,), (tracks, np.int32(run), np.float32(FLOW)))
        tracks.get(out=runs[run])
    return runs


def pair_bins(tracks, shift):
    bins = cp.empty((EVENTS, TRACKS, TRACKS), dtype=cp.int32)  # slow: implicit-sync pair_bins
    module.get_function("pair_up")((EVENTS,), (TRACKS,), (tracks, bins, np.int32(shift)))
    return bins


def correlate(runs, tracks, histograms, stream):
    tally = module.get_function("tally")
    for run in runs:
        tracks.set(run, stream=stream)  # slow: pageable-copy
        same, mixed = pair_bins(tracks, 0), pair_bins(tracks, 1)  # slow: implicit-sync pair_bins
        tally((1024,), (ETA_BINS * PHI_BINS,), (same, np.int32(same.size), histograms[0]))
        tally((1024,), (ETA_BINS * PHI_BINS,), (mixed, np.int32(mixed.size), histograms[1]))
        del same, mixed
        if "implicit-sync" not in CURES:
            cp.get_default_memory_pool().free_all_blocks()  # slow: implicit-sync


def main():
    with cp.cuda.Stream() as stream:
        tracks = cp.empty((EVENTS, TRACKS, 3), dtype=cp.float32)
        runs = record_runs(tracks)
        trial, histograms = cp.zeros((2, 2, ETA_BINS, PHI_BINS), dtype=cp.uint64)
        correlate(runs[:2], tracks, trial, stream)

        cp.cuda.runtime.deviceSynchronize()
        start = time.perf_counter()
        correlate(runs, tracks, histograms, stream)
        cp.cuda.runtime.deviceSynchronize()
        elapsed = time.perf_counter() - start
        same, mixed = histograms.get()[:, ETA_BINS // 4 :].sum(axis=1)  # pseudorapidity gap of 1

    ridge = same / mixed
    angles = 2 * np.pi * (np.arange(PHI_BINS) + 0.5) / PHI_BINS
    v2 = np.sqrt(np.average(np.cos(2 * angles), weights=ridge))
    print(f"pairs {same.sum()} v2 {v2:.5f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
