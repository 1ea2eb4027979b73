"""Phase-flips and low-passes cryo-EM particle images, with each micrograph's own defocus.

slow-call: make the two FFT plans once, not once for each micrograph.
"""

import sys
import time

import cupy as cp
import numpy as np
from cupyx.scipy import fft

CURES = set(sys.argv[1:])
MICROGRAPHS, PARTICLES, BOX = 110, 64, 256
PIXEL, WAVELENGTH, ABERRATION, RESOLUTION = 1.1, 0.0197, 2.7e7, 6.0  # angstroms
AMPLITUDE_PHASE = 0.1
AXES = (1, 2)

flip = cp.ElementwiseKernel(
    "float32 focus_term, float32 lens_term, float32 envelope, float32 defocus",
    "complex64 wave",
    "wave = wave * copysignf(envelope, sinf(focus_term * defocus + lens_term))",
    "flip",
)


class Microscope:
    def __init__(self):
        k2 = np.fft.fftfreq(BOX, PIXEL)[:, None] ** 2 + np.fft.rfftfreq(BOX, PIXEL) ** 2
        self.focus_term = np.pi * WAVELENGTH * k2
        self.lens_term = AMPLITUDE_PHASE - 0.5 * np.pi * ABERRATION * WAVELENGTH**3 * k2**2
        envelope = np.exp(-k2 * RESOLUTION**2)
        tables = (self.focus_term, self.lens_term, envelope)
        self.tables = [cp.asarray(table.astype(np.float32)) for table in tables]

    def image(self, density, defocus):
        transfer = np.sin(self.focus_term * defocus + self.lens_term)
        return np.fft.irfft2(np.fft.rfft2(density) * transfer).astype(np.float32)


def collect(rng, microscope):
    """Centred top views of a seven-fold ring, buried in noise."""
    y, x = (np.mgrid[:BOX, :BOX] - BOX // 2) * PIXEL
    density = np.exp(-(((np.hypot(x, y) - 55) / 9) ** 2)) * (1 + np.cos(7 * np.arctan2(y, x)))
    defoci = rng.uniform(8e3, 25e3, MICROGRAPHS).astype(np.float32)
    ice = cp.asarray(rng.standard_normal((PARTICLES + MICROGRAPHS, BOX, BOX), dtype=np.float32))
    stacks = cp.empty((MICROGRAPHS, PARTICLES, BOX, BOX), dtype=cp.float32)
    for m, defocus in enumerate(defoci):
        signal = cp.asarray(microscope.image(density, defocus))
        cp.add(ice[m : m + PARTICLES], signal, out=stacks[m])
    return density, defoci, stacks


def make_plans(stack):
    half = cp.empty((len(stack), BOX, BOX // 2 + 1), dtype=cp.complex64)
    forward = fft.get_fft_plan(stack, None, AXES, "R2C")  # slow: slow-call make_plans get_fft_plan
    back = fft.get_fft_plan(half, (BOX, BOX), AXES, "C2R")  # slow: slow-call make_plans
    return forward, back


def correct(stack, defocus, microscope, plans=None):
    forward, back = plans or make_plans(stack)  # slow: slow-call make_plans get_fft_plan
    spectra = fft.rfft2(stack, axes=AXES, plan=forward)
    flip(*microscope.tables, defocus, spectra)
    return fft.irfft2(spectra, s=(BOX, BOX), axes=AXES, plan=back)


def sum_corrected(stacks, defoci, microscope, plans):
    total = cp.zeros(stacks.shape[1:], dtype=cp.float32)
    for m, defocus in enumerate(defoci):
        total += correct(stacks[m], defocus, microscope, plans)  # slow: slow-call make_plans
    return total


def main():
    microscope = Microscope()
    density, defoci, stacks = collect(np.random.default_rng(2), microscope)
    plans = make_plans(stacks[0]) if "slow-call" in CURES else None
    sum_corrected(stacks, defoci[:3], microscope, plans)

    cp.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    total = sum_corrected(stacks, defoci, microscope, plans)
    cp.cuda.runtime.deviceSynchronize()
    elapsed = time.perf_counter() - start

    average = total.get().mean(axis=0) / MICROGRAPHS
    print(f"correlation_with_truth {np.corrcoef(average.ravel(), density.ravel())[0, 1]:.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
