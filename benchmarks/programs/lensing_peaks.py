"""Counts the high peaks in Gaussian mocks of weak-lensing maps, for a grid of power spectra.

host-work: evaluate each model's spectrum on the GPU, not with NumPy.
slow-call: ask for the device's properties once, not at every launch.
"""

import functools
import itertools
import sys
import time

import cupy as cp
import numpy as np
from cupy.cuda import nvtx

CURES = set(sys.argv[1:])
MOCKS, SIDE, FUNDAMENTAL = 32, 1024, 36.0  # the lowest multipole of a field 10 degrees wide
BEAM, THRESHOLD = 3e-4, 0.08  # the smoothing is in radians
MODELS = list(itertools.product((0.9, 0.96, 1.02), (250.0, 300.0, 350.0, 400.0)))

amplitude_kernel = cp.ElementwiseKernel(
    "float64 ell, float64 tilt, float64 turnover, float64 beam",
    "float32 amplitude",
    """
    const double q = ell / turnover + 1e-9, transfer = log(1 + 2.34 * q) / (2.34 * q);
    const double power = pow(q, tilt) * transfer * transfer * pow(1 + q * q, -0.4);
    amplitude = (float)(1e-6 * sqrt(power * exp(-ell * beam * ell * beam)));
    """,
    "amplitude_kernel",
)

count_peaks = cp.RawKernel(
    r"""
extern "C" __global__ void count_peaks(const float* maps, int pixels, int side, float threshold,
                                       int* peaks) {
    int found = 0;
    for (int at = blockIdx.x * blockDim.x + threadIdx.x; at < pixels;
         at += gridDim.x * blockDim.x) {
        const float kappa = maps[at];
        if (kappa < threshold) continue;
        const int x = at % side, y = at / side % side;
        if (x == 0 || y == 0 || x == side - 1 || y == side - 1) continue;
        found += kappa > maps[at - 1] && kappa > maps[at + 1] && kappa > maps[at - side]
                 && kappa > maps[at + side];
    }
    if (found) atomicAdd(peaks, found);
}
""",
    "count_peaks",
)


def amplitude_on_host(ell, tilt, turnover):
    q = ell / turnover + 1e-9  # slow: host-work amplitude_on_host spectrum
    transfer = np.log(1 + 2.34 * q) / (2.34 * q)  # slow: host-work amplitude_on_host spectrum
    power = q**tilt * transfer**2 * (1 + q * q) ** -0.4  # slow: host-work amplitude_on_host
    power *= np.exp(-((ell * BEAM) ** 2))  # slow: host-work amplitude_on_host spectrum
    return (1e-6 * np.sqrt(power)).astype(np.float32)  # slow: host-work amplitude_on_host


def grid_size():
    properties = cp.cuda.runtime.getDeviceProperties(0)  # slow: slow-call grid_size
    return 8 * properties["multiProcessorCount"]


if "slow-call" in CURES:
    grid_size = functools.cache(grid_size)


def survey(modes, ell, models):
    peaks = cp.zeros(len(models), dtype=cp.int32)
    for index, model in enumerate(models):
        nvtx.RangePush("spectrum")
        if "host-work" in CURES:
            amplitude = amplitude_kernel(ell, *model, BEAM)
        else:
            amplitude = cp.asarray(amplitude_on_host(ell, *model))  # slow: host-work spectrum
        nvtx.RangePop()
        nvtx.RangePush("mocks")
        maps = cp.ascontiguousarray(cp.fft.irfft2(modes * amplitude, norm="forward"))
        nvtx.RangePop()
        nvtx.RangePush("peaks")
        limits = (np.int32(maps.size), np.int32(SIDE), np.float32(THRESHOLD))
        blocks = grid_size()  # slow: slow-call grid_size peaks
        count_peaks((blocks,), (256,), (maps, *limits, peaks[index:]))
        nvtx.RangePop()
    return peaks.get()


def main():
    noise = np.random.default_rng(0).standard_normal((MOCKS, SIDE, SIDE), dtype=np.float32)
    modes = cp.fft.rfft2(cp.asarray(noise))  # every model has the same phases
    rows, columns = np.fft.fftfreq(SIDE, 1 / SIDE), np.fft.rfftfreq(SIDE, 1 / SIDE)
    ell = FUNDAMENTAL * np.hypot(rows[:, None], columns)
    if "host-work" in CURES:
        ell = cp.asarray(ell)
    survey(modes, ell, MODELS[:3])

    start = time.perf_counter()
    peaks = survey(modes, ell, MODELS)
    elapsed = time.perf_counter() - start

    print("peaks_per_map", " ".join(f"{count / MOCKS:.0f}" for count in peaks))
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
