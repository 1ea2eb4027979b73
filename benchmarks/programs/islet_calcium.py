"""Turns a two-wavelength Fura-2 recording of a pancreatic islet into a movie of free calcium.

launch-rate: convert 250 frames with each call, not one.
"""

import sys
import time

import cupy as cp
import numpy as np

CURES = set(sys.argv[1:])
FRAMES, SIDE, FRAME_RATE = 4000, 256, 10.0
KD, R_MIN, R_MAX, BETA = 224.0, 0.3, 6.0, 5.0  # the dye's calibration; KD is in nM
WAVE_HZ = 0.05

expose = cp.ElementwiseKernel(
    "float32 beat, float32 lag, float32 lamp, float32 dark",
    "uint16 at_340, uint16 at_380",
    f"""
    const float level = 250.0f + 170.0f * sinf(beat - lag);
    const float bound = level / (level + {KD}f);
    const float grain = ((unsigned int)i * 2654435761u >> 28) - 7.5f;
    const float f340 = {R_MIN}f * (1.0f - bound) + {R_MAX / BETA}f * bound;
    const float f380 = 1.0f - bound + bound / {BETA}f;
    at_340 = (unsigned short)(dark + lamp * f340 + grain);
    at_380 = (unsigned short)(dark + lamp * f380 - grain);
    """,
    "expose",
)

flat_field = cp.ElementwiseKernel(
    "uint16 counts, float32 dark, float32 lamp",
    "float32 signal",
    "signal = fmaxf((float)counts - dark, 1.0f) / lamp",
    "flat_field",
)

grynkiewicz = cp.ElementwiseKernel(
    "float32 ratio",
    "float32 level",
    f"level = {KD * BETA}f * (ratio - {R_MIN}f) / fmaxf({R_MAX}f - ratio, 0.01f)",
    "grynkiewicz",
)


def record(rng):
    """A calcium wave spreads from a pacemaker cell, under an uneven lamp."""
    y, x = np.mgrid[:SIDE, :SIDE] / SIDE
    lamp = cp.asarray((9000 * np.exp(-((x - 0.5) ** 2 + (y - 0.5) ** 2))).astype(np.float32))
    dark = cp.asarray(rng.normal(400, 12, (SIDE, SIDE)).astype(np.float32))
    lag = cp.asarray((4 * np.hypot(x - 0.3, y - 0.6)).astype(np.float32))
    beat = (2 * np.pi * WAVE_HZ * np.arange(FRAMES) / FRAME_RATE).astype(np.float32)
    at_340, at_380 = expose(cp.asarray(beat.reshape(FRAMES, 1, 1)), lag, lamp, dark)
    return at_340, at_380, dark, lamp


def to_calcium(at_340, at_380, dark, lamp, calcium):
    if "launch-rate" in CURES:
        frames = [slice(first, first + 250) for first in range(0, len(calcium), 250)]
    else:
        frames = range(len(calcium))
    for t in frames:  # slow: launch-rate to_calcium
        bound = flat_field(at_340[t], dark, lamp)  # slow: launch-rate flat_field to_calcium
        free = flat_field(at_380[t], dark, lamp)  # slow: launch-rate flat_field to_calcium
        ratio = bound / free  # slow: launch-rate cupy_true_divide to_calcium
        grynkiewicz(ratio, calcium[t])  # slow: launch-rate grynkiewicz to_calcium


def main():
    at_340, at_380, dark, lamp = record(np.random.default_rng(3))
    calcium = cp.empty((FRAMES, SIDE, SIDE), dtype=cp.float32)
    to_calcium(at_340[:750], at_380[:750], dark, lamp, calcium[:750])

    cp.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    to_calcium(at_340, at_380, dark, lamp, calcium)
    cp.cuda.runtime.deviceSynchronize()
    elapsed = time.perf_counter() - start

    trace = calcium[:, SIDE // 2, SIDE // 2].get()
    strongest = np.abs(np.fft.rfft(trace - trace.mean())).argmax()
    print(f"rest_nm {trace.min():.1f} peak_nm {trace.max():.1f}")
    print(f"period_s {FRAMES / FRAME_RATE / strongest:.2f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
