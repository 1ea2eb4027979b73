"""Estimates how fast each site of a protein evolves, by Felsenstein pruning on a balanced tree.

launch-rate: multiply all the nodes of a level, at all rates, in one batched product.
"""

import sys
import time

import cupy as cp
import numpy as np

CURES = set(sys.argv[1:])
DEPTH, STATES, SITES = 7, 20, 2048  # 128 species and 20 amino acids
RATES = np.geomspace(0.1, 4.0, 10)


def evolve(rng, frequencies, lengths, site_rates):
    """Draws an alignment from the root down, and returns it as (species, states, sites)."""
    sequences = rng.choice(STATES, size=(1, SITES), p=frequencies)
    for branches in reversed(lengths):
        sequences = np.repeat(sequences, 2, axis=0)
        kept = rng.random(sequences.shape) < np.exp(-branches[:, None] * site_rates)
        fresh = rng.choice(STATES, size=sequences.shape, p=frequencies)
        sequences = np.where(kept, sequences, fresh)
    return (sequences[:, None, :] == np.arange(STATES)[:, None]).astype(np.float64)


def transition_matrices(frequencies, branches):
    """The equal-input model, as (rates, branches, parent's state, child's state)."""
    kept = np.exp(-np.outer(RATES, branches))[:, :, None, None]
    return kept * np.eye(STATES) + (1 - kept) * frequencies


def subtree(tips, levels, rate, height, node):
    if height == 0:
        return tips[node]  # slow: launch-rate subtree
    matrices = levels[height - 1][rate]  # slow: launch-rate subtree
    left = subtree(tips, levels, rate, height - 1, 2 * node)  # slow: launch-rate subtree
    right = subtree(tips, levels, rate, height - 1, 2 * node + 1)  # slow: launch-rate subtree
    left = matrices[2 * node] @ left  # slow: launch-rate subtree
    right = matrices[2 * node + 1] @ right  # slow: launch-rate subtree
    return left * right  # slow: launch-rate subtree


def prune_by_node(tips, levels):
    roots = cp.empty((len(RATES), STATES, SITES), dtype=cp.float64)
    for rate in range(len(RATES)):  # slow: launch-rate prune_by_node
        roots[rate] = subtree(tips, levels, rate, DEPTH, 0)  # slow: launch-rate prune_by_node
    return roots


def prune_by_level(tips, levels):
    partials = tips[None]
    for matrices in levels:
        messages = matrices @ partials
        partials = messages[:, 0::2] * messages[:, 1::2]
    return partials.reshape(len(RATES), STATES, SITES)


def site_likelihoods(tips, levels, prior):
    prune = prune_by_level if "launch-rate" in CURES else prune_by_node
    roots = prune(tips, levels)  # slow: launch-rate prune_by_node subtree
    return (prior @ roots).reshape(len(RATES), SITES).get()


def main():
    rng = np.random.default_rng(0)
    frequencies = rng.dirichlet(np.full(STATES, 8.0))
    lengths = [rng.uniform(0.02, 0.2, 2 ** (DEPTH - height)) for height in range(DEPTH)]
    truth = rng.choice(RATES, SITES)
    tips = cp.asarray(evolve(rng, frequencies, lengths, truth))
    levels = [cp.asarray(transition_matrices(frequencies, branches)) for branches in lengths]
    prior = cp.asarray(np.tile(frequencies, (len(RATES), 1, 1)))
    site_likelihoods(tips, levels, prior)

    start = time.perf_counter()
    likelihoods = site_likelihoods(tips, levels, prior)
    elapsed = time.perf_counter() - start

    estimates = RATES @ (likelihoods / likelihoods.sum(axis=0))
    print(f"log_likelihood {np.log(likelihoods.mean(axis=0)).sum():.3f}")
    print(f"rate_correlation {np.corrcoef(estimates, truth)[0, 1]:.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
