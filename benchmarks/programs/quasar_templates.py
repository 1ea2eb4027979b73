"""Learns templates from noisy, gappy quasar spectra by weighted non-negative matrix factorisation.

implicit-sync: keep CuPy's memory pool, so that temporaries need no cudaMalloc and cudaFree.
"""

import sys
import time

import cupy as cp
import numpy as np

CURES = set(sys.argv[1:])
SPECTRA, PIXELS, TEMPLATES, ITERATIONS = 16384, 2048, 32, 40

if "implicit-sync" not in CURES:
    # The GPU is shared with the rest of the group, so hold no more memory than is in use.
    cp.cuda.set_allocator(None)  # slow: implicit-sync


class WeightedNMF:
    """Multiplicative updates for flux = mix @ basis, with a weight for each pixel."""

    def __init__(self, flux, weights, rng):
        self.weights = weights
        self.target = weights * flux
        self.mix = cp.asarray(rng.uniform(0.1, 1, (SPECTRA, TEMPLATES)).astype(np.float32))
        self.basis = cp.asarray(rng.uniform(0.1, 1, (TEMPLATES, PIXELS)).astype(np.float32))

    def weighted_model(self):
        return self.weights * (self.mix @ self.basis)  # slow: implicit-sync weighted_model

    def update_basis(self):
        observed = self.mix.T @ self.target  # slow: implicit-sync update_basis
        expected = self.mix.T @ self.weighted_model()  # slow: implicit-sync update_basis
        self.basis *= observed / expected  # slow: implicit-sync update_basis

    def update_mix(self):
        observed = self.target @ self.basis.T  # slow: implicit-sync update_mix
        expected = self.weighted_model() @ self.basis.T  # slow: implicit-sync update_mix
        self.mix *= observed / expected  # slow: implicit-sync update_mix

    def fit(self, iterations):
        for _ in range(iterations):
            self.update_basis()  # slow: implicit-sync update_basis
            self.update_mix()  # slow: implicit-sync update_mix


def observe(rng):
    """Power-law continua with broad lines, and inverse variances that are zero in the gaps."""
    wavelength = np.geomspace(1150, 5200, PIXELS)
    continua = [(wavelength / 2500) ** slope for slope in (-2.0, -1.5, -0.5)]
    lines = [
        np.exp(-0.5 * ((wavelength / centre - 1) / width) ** 2)
        for centre in (1216, 1400, 1549, 1909, 2799, 4341, 4862, 5008)
        for width in (0.004, 0.012)
    ]
    shapes = np.array(continua + lines, dtype=np.float32)
    flux = rng.gamma(2, 0.5, (SPECTRA, len(shapes))).astype(np.float32) @ shapes
    sigma = rng.uniform(0.03, 0.1, (SPECTRA, 1)).astype(np.float32)
    flux *= 1 + sigma * np.float32(12**0.5) * (rng.random(flux.shape, dtype=np.float32) - 0.5)
    weights = 1 / (sigma * flux) ** 2
    for row, first in zip(weights, rng.integers(-100, PIXELS, SPECTRA), strict=True):
        row[max(first, 0) : first + 200] = 0
    return flux, weights


def main():
    rng = np.random.default_rng(0)
    flux, weights = observe(rng)
    model = WeightedNMF(cp.asarray(flux), cp.asarray(weights), rng)
    model.fit(2)
    cp.cuda.runtime.deviceSynchronize()

    start = time.perf_counter()
    model.fit(ITERATIONS)
    cp.cuda.runtime.deviceSynchronize()
    elapsed = time.perf_counter() - start

    residual = flux[:256] - model.mix[:256].get() @ model.basis.get()
    print(f"chi_squared_per_pixel {np.mean(weights[:256] * residual**2):.3f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
