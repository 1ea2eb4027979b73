"""Builds the genetic relationship matrix of a cohort from imputed dosages on ten chromosomes.

pageable-copy: keep the dosages in pinned memory.
"""

import sys
import time

import cupy as cp
import cupyx
import numpy as np

CURES = set(sys.argv[1:])
PEOPLE, MARKERS, CHROMOSOMES, FOUNDERS = 2048, 8192, 10, 128  # markers are per chromosome

standardise = cp.ElementwiseKernel(
    "float32 dosage, float32 frequency",
    "float32 score",
    "score = (dosage - 2 * frequency) * rsqrtf(2 * frequency * (1 - frequency) + 1e-6f)",
    "standardise",
)


def make_chromosome(rng):
    """Everyone carries two of the founders' haplotypes, as in an isolated population."""
    allocate = cupyx.empty_pinned if "pageable-copy" in CURES else np.empty
    dosages = allocate((PEOPLE, MARKERS), dtype=np.float32)
    frequencies = rng.uniform(0.1, 0.5, MARKERS)
    haplotypes = (rng.random((FOUNDERS, MARKERS)) < frequencies).astype(np.uint8)
    maternal, paternal = rng.integers(FOUNDERS, size=(2, PEOPLE))
    dosages[:] = haplotypes[maternal] + haplotypes[paternal]
    dosages *= rng.uniform(0.9, 1.0, MARKERS).astype(np.float32)  # imputation shrinks them
    return dosages


class Lane:
    """A stream with its own buffers, so that one lane uploads while the other multiplies."""

    def __init__(self):
        self.stream = cp.cuda.Stream(non_blocking=True)
        self.block = cp.empty((PEOPLE, MARKERS), dtype=cp.float32)
        self.total = cp.empty((PEOPLE, PEOPLE), dtype=cp.float32)
        self.weights = cp.asarray(np.full((1, PEOPLE), 0.5 / PEOPLE, dtype=np.float32))

    def clear(self):
        with self.stream:
            self.total.fill(0)

    def add(self, dosages):
        with self.stream:
            self.block.set(dosages, stream=self.stream)  # slow: pageable-copy
            scores = standardise(self.block, self.weights @ self.block)
            self.total += scores @ scores.T


def relationship_matrix(lanes, genome):
    for lane in lanes:
        lane.clear()
    for index, dosages in enumerate(genome):
        lanes[index % 2].add(dosages)  # slow: pageable-copy
    for lane in lanes:
        lane.stream.synchronize()
    return (lanes[0].total + lanes[1].total) / np.float32(len(genome) * MARKERS)


def main():
    rng = np.random.default_rng(0)
    genome = [make_chromosome(rng) for _ in range(CHROMOSOMES)]
    lanes = [Lane(), Lane()]
    cp.cuda.runtime.deviceSynchronize()
    relationship_matrix(lanes, genome[:4])
    cp.cuda.runtime.deviceSynchronize()

    start = time.perf_counter()
    kinship = relationship_matrix(lanes, genome)
    cp.cuda.runtime.deviceSynchronize()
    elapsed = time.perf_counter() - start

    kinship = kinship.get()
    print(f"mean_diagonal {kinship.diagonal().mean(dtype=np.float64):.4f}")
    print(f"related_pairs {np.count_nonzero(np.triu(kinship, 1) > 0.07)}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
