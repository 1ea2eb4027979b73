"""Simulates dark-field STEM across an atomic column by multislice, averaged over frozen phonons.

host-work: sum the phonon modes into the atoms' displacements on the GPU, not with NumPy.
implicit-sync: leave the freed blocks in the memory pool between configurations.
"""

import sys
import time

import cupy as cp
import numpy as np
from cupy.cuda import nvtx

CURES = set(sys.argv[1:])
SIDE, CELLS, LAYERS, PROBES, MODES, CONFIGURATIONS = 1024, 32, 8, 6, 144, 6
PITCH, PIXEL, WAVELENGTH = SIDE // CELLS, 0.1, 0.025  # in pixels, then two in angstroms
xp = cp if "host-work" in CURES else np

transmit = cp.ElementwiseKernel(
    "raw float64 shifts, int32 layer, int32 layers, int32 cells, int32 pitch",
    "complex64 wave",
    """
    const int side = cells * pitch, at = i, x = at % side, y = at / side % side;
    const int atom = (layer * cells + y / pitch) * cells + x / pitch;
    const float dx = x % pitch - pitch / 2 - (float)shifts[atom];
    const float dy = y % pitch - pitch / 2 - (float)shifts[layers * cells * cells + atom];
    const float phase = 0.9f * __expf(-0.2f * (dx * dx + dy * dy));
    wave = wave * complex<float>(__cosf(phase), __sinf(phase));
    """,
    "transmit",
)

expose = cp.ElementwiseKernel(
    "complex64 beam",
    "float32 pattern",
    "pattern += beam.real() * beam.real() + beam.imag() * beam.imag()",
    "expose",
)


def make_optics():
    k = np.fft.fftfreq(SIDE, PIXEL)
    angle = WAVELENGTH * np.hypot(k[:, None], k)
    aperture = (angle < 0.02) * np.exp(-1j * np.pi * k[:, None] * PITCH * PIXEL)
    aperture = (aperture / np.sqrt(np.count_nonzero(aperture))).astype(np.complex64)
    scan = np.linspace(0, PITCH * PIXEL / 2, PROBES)[:, None, None]
    probes = aperture * np.exp(-2j * np.pi * k * scan).astype(np.complex64)
    propagator = np.exp(-1j * np.pi * PITCH * PIXEL * angle**2 / WAVELENGTH).astype(np.complex64)
    return cp.asarray(probes), cp.asarray(propagator), (angle > 0.04) & (angle < 0.1)


def make_phonons(rng):
    """Each mode's phase at each atom, its polarisation in pixels, and its random offsets."""
    layer, row, column = np.indices((LAYERS, CELLS, CELLS)).reshape(3, -1)
    q = 2 * np.pi / CELLS * rng.integers(1, CELLS, (3, MODES, 1))
    phases = q[0] * layer + q[1] * row + q[2] * column
    amplitudes = rng.normal(0, 0.8 * (2 / MODES) ** 0.5, (2, MODES, 1))
    offsets = rng.uniform(0, 2 * np.pi, (CONFIGURATIONS, MODES, 1))
    return xp.asarray(phases), xp.asarray(amplitudes), xp.asarray(offsets)


def displace(phases, amplitudes, offset):
    waves = xp.cos(phases + offset)  # slow: host-work displace phonons
    return (amplitudes * waves).sum(axis=1)  # slow: host-work displace phonons


def multislice(beams, propagator, shifts, patterns):
    for layer in range(LAYERS):
        waves = cp.fft.ifft2(beams)  # slow: implicit-sync
        transmit(shifts, *(np.int32(size) for size in (layer, LAYERS, CELLS, PITCH)), waves)
        beams = cp.fft.fft2(waves)  # slow: implicit-sync
        beams *= propagator
    expose(beams, patterns)


def simulate(probes, propagator, phases, amplitudes, offsets):
    patterns = cp.zeros(probes.shape, dtype=cp.float32)
    for offset in offsets:
        nvtx.RangePush("phonons")
        shifts = cp.asarray(displace(phases, amplitudes, offset))  # slow: host-work phonons
        nvtx.RangePop()
        nvtx.RangePush("multislice")
        multislice(probes, propagator, shifts, patterns)
        nvtx.RangePop()
        if "implicit-sync" not in CURES:
            cp.get_default_memory_pool().free_all_blocks()  # slow: implicit-sync
    cp.cuda.runtime.deviceSynchronize()
    return patterns


def main():
    probes, propagator, detector = make_optics()
    phases, amplitudes, offsets = make_phonons(np.random.default_rng(0))
    simulate(probes, propagator, phases, amplitudes, offsets[:2])

    start = time.perf_counter()
    patterns = simulate(probes, propagator, phases, amplitudes, offsets)
    elapsed = time.perf_counter() - start

    signal = patterns.get()[:, detector].sum(axis=1, dtype=np.float64) / CONFIGURATIONS
    print("dark_field", " ".join(f"{share:.5f}" for share in signal))
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
