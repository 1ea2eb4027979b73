"""Estimates rotary spectra (Welch's method) of the current meters on a line of ocean moorings.

slow-call: enlarge the FFT plan cache, so that it holds a plan for every mooring's record length.
"""

import sys
import time

import cupy as cp
import numpy as np
import scipy.signal
from cupy.lib.stride_tricks import as_strided

CURES = set(sys.argv[1:])
MOORINGS, DEPTHS = 22, (5, 10, 15, 20, 30, 40, 60, 80)  # metres
RATE, SEGMENT, HOP = 2.0, 2048, 512  # Hz, samples, samples

# u + iv: orbital motion of a swell, which decays with depth, and instrument noise.
currents = cp.ElementwiseKernel(
    "float64 cycles, float32 amplitude, uint32 seed",
    "complex64 w",
    """
    const float phase = 6.2831853f * (float)fmod(cycles * i, 1.0);
    const unsigned key = mix(seed) + 2u * (unsigned)i;
    const float du = mix(key) * 2.3283e-10f - 0.5f, dv = mix(key + 1) * 2.3283e-10f - 0.5f;
    w = complex<float>(amplitude * cosf(phase) + 0.05f * du,
                       -0.3f * amplitude * sinf(phase) + 0.05f * dv);
    """,
    "currents",
    preamble="""
    __device__ unsigned mix(unsigned h) {
        h = (h ^ (h >> 16)) * 0x7feb352du;
        h = (h ^ (h >> 15)) * 0x846ca68bu;
        return h ^ (h >> 16);
    }
    """,
)

mean_power = cp.ReductionKernel(
    "complex128 z, float64 scale",
    "float64 p",
    "scale * (z.real() * z.real() + z.imag() * z.imag())",
    "a + b",
    "p = a",
    "0",
    "mean_power",
)


def load_mooring(number):
    samples = 1_000_000 - 14_400 * number  # the ship laid one mooring every two hours
    frequency = 0.07 + 0.001 * number
    wavenumber = (2 * np.pi * frequency) ** 2 / 9.81
    records = cp.empty((len(DEPTHS), samples), dtype=cp.complex64)
    for level, depth in enumerate(DEPTHS):
        amplitude = np.float32(0.6 * np.exp(-wavenumber * depth))
        currents(frequency / RATE, amplitude, np.uint32(100 * number + level), records[level])
    return records


def welch(record, window, out):
    count = (record.size - SEGMENT) // HOP + 1
    strides = (HOP * record.itemsize, record.itemsize)
    segments = as_strided(record, (count, SEGMENT), strides)
    coefficients = cp.fft.fft(segments * window)  # slow: slow-call welch
    mean_power(coefficients, 1 / (count * RATE), out, axis=0)


def analyse(moorings, window, spectra, levels):
    for level in range(levels):
        for number, records in enumerate(moorings):
            welch(records[level], window, spectra[level, number])  # slow: slow-call welch


def main():
    if "slow-call" in CURES:
        cp.fft.config.get_plan_cache().set_size(2 * MOORINGS)
    moorings = [load_mooring(number) for number in range(MOORINGS)]
    hann = scipy.signal.get_window("hann", SEGMENT)
    window = cp.asarray(hann / np.linalg.norm(hann))
    spectra = cp.empty((len(DEPTHS), MOORINGS, SEGMENT))
    analyse(moorings, window, spectra, 2)

    cp.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    analyse(moorings, window, spectra, len(DEPTHS))
    cp.cuda.runtime.deviceSynchronize()
    elapsed = time.perf_counter() - start

    frequencies = np.fft.fftfreq(SEGMENT, 1 / RATE)
    for depth, density in zip(DEPTHS, spectra.get().mean(axis=1), strict=True):
        energy = 0.5 * density.sum() * RATE / SEGMENT
        clockwise = density[frequencies < 0].sum() / density.sum()
        print(f"depth_m {depth} kinetic_energy {energy:.6f} clockwise_share {clockwise:.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
