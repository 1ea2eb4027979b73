"""Finds the band edges of a disordered chain with long-range hopping, by Lanczos iteration.

host-sync: keep the recurrence's coefficients on the GPU and fetch them all at the end.
"""

import sys
import time

import cupy as cp
import numpy as np
from cupy import cublas

CURES = set(sys.argv[1:])
SITES, STEPS, DISORDER = 16384, 160, 3.0

couplings = cp.ElementwiseKernel(
    "raw float32 energies, raw float32 positions, int32 sites",
    "float32 element",
    """
    const int row = i / sites, column = i % sites;
    const float distance = fabsf(positions[row] - positions[column]);
    element = row == column ? energies[row] : -cosf(1.3f * distance) / (0.5f + distance);
    """,
    "couplings",
)


def make_hamiltonian(rng):
    energies = rng.uniform(-DISORDER / 2, DISORDER / 2, SITES).astype(np.float32)
    positions = (np.arange(SITES) + rng.uniform(-0.3, 0.3, SITES)).astype(np.float32)
    hamiltonian = cp.empty((SITES, SITES), dtype=cp.float32)
    couplings(cp.asarray(energies), cp.asarray(positions), np.int32(SITES), hamiltonian)
    return hamiltonian


def scalar(value):
    if "host-sync" in CURES:
        return value
    return float(value)  # slow: host-sync scalar


def to_host(values):
    if "host-sync" in CURES:
        return cp.stack(values).get().astype(np.float64)
    return np.array(values)


def lanczos(hamiltonian, first):
    """Returns the diagonal and the off-diagonal of the Hamiltonian in the Krylov basis."""
    basis = cp.empty((STEPS + 1, SITES), dtype=cp.float32)
    basis[0] = first
    alphas, betas = [], []
    for step in range(STEPS):
        vector, known = basis[step], basis[: step + 1]
        residual = hamiltonian @ vector
        alphas.append(scalar(cublas.dot(vector, residual)))  # slow: host-sync scalar
        residual -= alphas[-1] * vector
        if step:
            residual -= betas[-1] * basis[step - 1]
        for _ in range(2):  # in single precision, one pass of Gram-Schmidt is not enough
            residual -= (known @ residual) @ known
        betas.append(scalar(cublas.nrm2(residual)))  # slow: host-sync scalar
        cp.divide(residual, betas[-1], out=basis[step + 1])
    return to_host(alphas), to_host(betas[:-1])


def main():
    rng = np.random.default_rng(0)
    hamiltonian = make_hamiltonian(rng)
    first = cp.asarray((rng.choice([-1.0, 1.0], SITES) / SITES**0.5).astype(np.float32))
    lanczos(hamiltonian, first)

    start = time.perf_counter()
    alphas, betas = lanczos(hamiltonian, first)
    elapsed = time.perf_counter() - start

    energies, vectors = np.linalg.eigh(np.diag(alphas) + np.diag(betas, 1) + np.diag(betas, -1))
    print(f"band_edges {energies[0]:.3f} {energies[-1]:.3f}")
    print(f"share_below_zero {np.sum(vectors[0, energies < 0] ** 2):.3f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
