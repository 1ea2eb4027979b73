"""Computes a basin's runoff from October to July with a degree-day snow model and a soil bucket.

launch-rate: run the whole season in one kernel instead of array operations for each day.
pageable-copy: keep the gridded weather in pinned memory.
"""

import sys
import time

import cupy as cp
import cupyx
import numpy as np

CURES = set(sys.argv[1:])
DAYS, CELLS = 304, 256 * 256

whole_season = cp.ElementwiseKernel(
    "raw float32 celsius, raw float32 fall, float32 melting, float32 drying, float32 capacity,"
    " int32 days, int32 cells",
    "float32 runoff",
    """
    float snow = 0, soil = 0, total = 0;
    for (int day = 0; day < days; ++day) {
        const ptrdiff_t at = (ptrdiff_t)day * cells + i;
        const float warmth = fmaxf(celsius[at], 0.0f), rain = fall[at] * fminf(warmth, 1.0f);
        snow += fall[at] - rain;
        const float melt = fminf(snow, melting * warmth);
        snow -= melt;
        soil += rain + melt;
        soil -= soil * drying * warmth;
        const float spill = fmaxf(soil - capacity, 0.0f);
        soil -= spill;
        total += spill;
    }
    runoff = total;
    """,
    "whole_season",
)


def make_weather(rng):
    """Daily temperature in degrees Celsius and precipitation in mm, for each cell."""
    allocate = cupyx.empty_pinned if "pageable-copy" in CURES else np.empty
    celsius, fall = (allocate((DAYS, CELLS), dtype=np.float32) for _ in range(2))
    kilometres = rng.uniform(0.4, 2.8, CELLS).astype(np.float32)
    for day in range(DAYS):
        sea_level = 11 - 10 * np.cos(2 * np.pi * (day - 107) / 365) + rng.normal(0, 3)
        celsius[day] = float(sea_level) - 6.5 * kilometres
        fall[day] = rng.gamma(0.4, 7) * (0.6 + 0.4 * kilometres)
    return celsius, fall


def day_by_day(celsius, fall, melting, drying, capacity):
    snow, soil, runoff = (cp.zeros(CELLS, dtype=cp.float32) for _ in range(3))
    for day in range(DAYS):  # slow: launch-rate day_by_day
        today = fall[day]  # slow: launch-rate day_by_day
        warmth = cp.maximum(celsius[day], 0.0)  # slow: launch-rate day_by_day
        rain = today * cp.minimum(warmth, 1.0)  # slow: launch-rate day_by_day
        snow += today - rain  # slow: launch-rate day_by_day
        melt = cp.minimum(snow, melting * warmth)  # slow: launch-rate day_by_day
        snow -= melt  # slow: launch-rate day_by_day
        soil += rain + melt  # slow: launch-rate day_by_day
        soil -= soil * drying * warmth  # slow: launch-rate day_by_day
        spill = cp.maximum(soil - capacity, 0.0)  # slow: launch-rate day_by_day
        soil -= spill  # slow: launch-rate day_by_day
        runoff += spill  # slow: launch-rate day_by_day
    return runoff


def simulate(weather, land):
    celsius, fall = (cp.empty((DAYS, CELLS), dtype=cp.float32) for _ in range(2))
    celsius.set(weather[0])  # slow: pageable-copy
    fall.set(weather[1])  # slow: pageable-copy
    if "launch-rate" in CURES:
        return whole_season(celsius, fall, *land, np.int32(DAYS), np.int32(CELLS))
    return day_by_day(celsius, fall, *land)  # slow: launch-rate day_by_day


def main():
    rng = np.random.default_rng(0)
    weather = make_weather(rng)
    # Melt in mm per degree-day, the share of soil water lost per degree-day, and storage in mm.
    ranges = [(2, 5), (0.001, 0.002), (60, 220)]
    land = [cp.asarray(rng.uniform(low, high, CELLS).astype(np.float32)) for low, high in ranges]
    simulate(weather, land)
    cp.cuda.runtime.deviceSynchronize()

    start = time.perf_counter()
    runoff = simulate(weather, land)
    cp.cuda.runtime.deviceSynchronize()
    elapsed = time.perf_counter() - start

    print(f"mean_runoff_mm {runoff.get().mean(dtype=np.float64):.2f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
