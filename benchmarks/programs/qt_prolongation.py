"""Paces heart cells (Mitchell-Schaeffer) to see how a potassium blocker prolongs their beats.

single-stream: give each concentration of the drug a stream of its own.
"""

import sys
import time
from dataclasses import dataclass

import cupy as cp
import numpy as np

CURES = set(sys.argv[1:])
MICROMOLAR = (0, 0.03, 0.1, 0.3, 1, 3, 10, 30)
IC50, BLOCKABLE = 1.2, 0.4  # the drug's potency, and the share of the outward current it can stop
CELLS, BLOCK, BEATS = 1024, 128, 12
CYCLE_MS, STIMULUS_MS, DT = 600.0, 2.0, 0.01

SOURCE = r"""
extern "C" __global__ void heartbeat(float* voltage, float* gate, const float* rates,
                                     float* duration, int cells, int steps, int pulse, float dt) {
    const int c = blockIdx.x * blockDim.x + threadIdx.x;
    if (c >= cells) return;
    const float inward = rates[c], outward = rates[cells + c];
    const float opening = rates[2 * cells + c], closing = rates[3 * cells + c];
    float v = voltage[c], h = gate[c];
    int excited = 0;
    for (int step = 0; step < steps; ++step) {
        const bool up = v > 0.13f;
        const float stimulus = step < pulse ? 0.2f : 0.0f;
        const float dv = inward * h * v * v * (1.0f - v) - outward * v + stimulus;
        h += dt * (up ? -closing * h : opening * (1.0f - h));
        v += dt * dv;
        excited += up;
    }
    voltage[c] = v;
    gate[c] = h;
    duration[c] = excited * dt;
}
"""
heartbeat = cp.RawKernel(SOURCE, "heartbeat")


@dataclass
class Well:
    voltage: cp.ndarray
    gate: cp.ndarray
    rates: cp.ndarray
    durations: cp.ndarray
    stream: cp.cuda.Stream


def plate(rng):
    """The same varied cells go into every well."""
    typical = np.array([[0.3], [6.0], [120.0], [150.0]])  # time constants, ms
    untreated = 1 / (typical * rng.lognormal(0, 0.1, (4, CELLS)))
    shared = cp.cuda.Stream()
    wells = []
    for dose in MICROMOLAR:
        rates = untreated.astype(np.float32)
        rates[1] *= 1 - BLOCKABLE * dose / (dose + IC50)
        wells.append(
            Well(
                voltage=cp.zeros(CELLS, dtype=cp.float32),
                gate=cp.asarray(np.ones(CELLS, dtype=np.float32)),
                rates=cp.asarray(rates),
                durations=cp.zeros((BEATS, CELLS), dtype=cp.float32),
                stream=cp.cuda.Stream() if "single-stream" in CURES else shared,
            )
        )
    cp.cuda.runtime.deviceSynchronize()
    return wells


def pace(wells, beats):
    steps, pulse = round(CYCLE_MS / DT), round(STIMULUS_MS / DT)
    protocol = (np.int32(CELLS), np.int32(steps), np.int32(pulse), np.float32(DT))
    for beat in range(beats):
        for well in wells:
            args = (well.voltage, well.gate, well.rates, well.durations[beat], *protocol)
            with well.stream:  # slow: single-stream heartbeat pace
                heartbeat((CELLS // BLOCK,), (BLOCK,), args)  # slow: single-stream heartbeat pace


def main():
    wells = plate(np.random.default_rng(5))
    pace(wells, 1)

    cp.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    pace(wells, BEATS)
    cp.cuda.runtime.deviceSynchronize()
    elapsed = time.perf_counter() - start

    steady = [well.durations.get()[-2:].mean(axis=0) for well in wells]
    for dose, apd in zip(MICROMOLAR, steady, strict=True):
        at_risk = np.mean(apd - steady[0] > 60)
        print(f"micromolar {dose} apd_ms {apd.mean():.1f} share_prolonged {at_risk:.3f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
