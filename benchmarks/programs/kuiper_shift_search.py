"""Finds a faint Kuiper belt object by shifting and stacking a night's exposures at trial rates.

implicit-sync: leave the memory pool's blocks in the pool between trials.
pageable-copy: read the exposures into pinned memory.
"""

import itertools
import sys
import time

import cupy as cp
import cupyx
import numpy as np

CURES = set(sys.argv[1:])
EXPOSURES, SIDE = 24, 1024
HOURS = np.linspace(0, 6, EXPOSURES)
RATES = list(itertools.product(np.linspace(-12, -2, 11), np.linspace(-2.5, 2.5, 11)))  # pixels/h

shift = cp.ElementwiseKernel(
    "raw float32 night, raw int32 offsets",
    "float32 pixel",
    f"""
    const unsigned int at = i, side = {SIDE}, frame = at / (side * side);
    const unsigned int x = at % side + offsets[2 * frame];
    const unsigned int y = at / side % side + offsets[2 * frame + 1];
    pixel = x < side && y < side ? night[(frame * side + y) * side + x] : 0.0f;
    """,
    "shift",
)

trimmed_stack = cp.ElementwiseKernel(
    "raw float32 cube",
    "float32 snr",
    f"""
    float total = 0.0f, low = 1e30f, high = -1e30f;
    for (int frame = 0; frame < {EXPOSURES}; ++frame) {{
        const float value = cube[frame * {SIDE * SIDE} + i];
        total += value;
        low = fminf(low, value);
        high = fmaxf(high, value);
    }}
    snr = (total - low - high) * rsqrtf({EXPOSURES - 2}.0f);
    """,
    "trimmed_stack",
)

keep_best = cp.ElementwiseKernel(
    "float32 snr, int32 trial",
    "float32 best, int32 winner",
    "if (snr > best) { best = snr; winner = trial; }",
    "keep_best",
)


def track(rate):
    return np.rint(np.outer(HOURS, rate)).astype(np.int32)


def observe(rng):
    """Sky-subtracted exposures in units of the noise, with cosmic rays and one moving object."""
    allocate = cupyx.empty_pinned if "pageable-copy" in CURES else np.empty
    exposures = allocate((EXPOSURES, SIDE, SIDE), dtype=np.float32)
    for image, (dx, dy) in zip(exposures, track(RATES[47]), strict=True):
        rng.standard_normal(dtype=np.float32, out=image)
        image[rng.integers(SIDE, size=4), rng.integers(SIDE, size=4)] += 5
        image[412 + dy, 655 + dx] += 2.5
    return exposures


def significance(night, offsets):
    cube = shift(night, offsets, cp.empty_like(night))  # slow: implicit-sync significance
    snr = cp.empty((SIDE, SIDE), dtype=cp.float32)  # slow: implicit-sync significance
    return trimmed_stack(cube, snr)


def search(exposures, night, tracks):
    night.set(exposures)  # slow: pageable-copy
    best = cp.zeros((SIDE, SIDE), dtype=cp.float32)
    winner = cp.zeros((SIDE, SIDE), dtype=cp.int32)
    pool = cp.get_default_memory_pool()
    for trial in range(len(tracks)):
        snr = significance(night, tracks[trial])  # slow: implicit-sync significance
        keep_best(snr, np.int32(trial), best, winner)
        del snr
        if "implicit-sync" not in CURES:
            # The group shares this GPU, so hand back the shifted cube.
            pool.free_all_blocks()  # slow: implicit-sync free_all_blocks
    return best, winner


def main():
    exposures = observe(np.random.default_rng(11))
    tracks = cp.asarray(np.stack([track(rate) for rate in RATES]))
    night = cp.empty(exposures.shape, dtype=cp.float32)
    search(exposures, night, tracks[:3])

    cp.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    best, winner = search(exposures, night, tracks)
    cp.cuda.runtime.deviceSynchronize()
    elapsed = time.perf_counter() - start

    best, winner = best.get(), winner.get()
    y, x = np.unravel_index(best.argmax(), best.shape)
    rate_x, rate_y = RATES[winner[y, x]]
    print(f"candidate x {x} y {y} snr {best[y, x]:.2f} rate {rate_x:.1f} {rate_y:.1f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
