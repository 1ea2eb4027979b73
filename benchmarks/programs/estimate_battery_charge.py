"""Estimates the charge of every cell in a battery farm with an extended Kalman filter.

launch-rate: capture the filter's pass over a window of telemetry in a CUDA graph and replay it.
pageable-copy: receive the telemetry in pinned memory.
"""

import sys
import time

import torch

CURES = set(sys.argv[1:])
SAMPLES, CELLS = 172, 32768
DRAIN, DECAY, LAG = 5 / (3600 * 3.2), 0.85, 0.002  # for samples 5 s apart and cells of 3.2 Ah
PROCESS_NOISE, SENSOR_NOISE = 1e-7, 1e-4


def terminal_voltage(charge, polar, current, celsius):
    rest = 3.2 + charge * (1.3 + charge * (0.8 * charge - 1.1))  # slow: launch-rate
    resistance = 0.03 * torch.exp((25 - celsius) * 0.03)  # slow: launch-rate
    return rest - polar - resistance * current  # slow: launch-rate terminal_voltage


def predict(charge, polar, variance, current):
    charge = charge - DRAIN * current  # slow: launch-rate predict
    polar = DECAY * polar + LAG * current  # slow: launch-rate predict
    return charge, polar, variance + PROCESS_NOISE  # slow: launch-rate predict


def correct(charge, variance, surprise):
    slope = 1.3 + charge * (2.4 * charge - 2.2)  # slow: launch-rate correct
    spread = variance * slope  # slow: launch-rate correct
    gain = spread / (spread * slope + SENSOR_NOISE)  # slow: launch-rate correct
    charge = (charge + gain * surprise).clamp(0, 1)  # slow: launch-rate correct
    return charge, variance - gain * spread  # slow: launch-rate correct


def run_filter(telemetry):
    charge = torch.full((CELLS,), 0.7, device="cuda")
    polar, variance = torch.zeros_like(charge), torch.full_like(charge, 0.05)
    for amps, volts, celsius in telemetry:  # slow: launch-rate run_filter
        charge, polar, variance = predict(charge, polar, variance, amps)  # slow: launch-rate
        surprise = volts - terminal_voltage(charge, polar, amps, celsius)  # slow: launch-rate
        charge, variance = correct(charge, variance, surprise)  # slow: launch-rate
    return charge


class Estimator:
    def __init__(self):
        self.telemetry = torch.zeros(SAMPLES, 3, CELLS, device="cuda")
        if "launch-rate" in CURES:
            run_filter(self.telemetry[:2])
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph):
                self.charge = run_filter(self.telemetry)

    def __call__(self, window):
        self.telemetry.copy_(window, non_blocking=True)  # slow: pageable-copy
        if "launch-rate" in CURES:
            self.graph.replay()
            return self.charge
        return run_filter(self.telemetry)  # slow: launch-rate run_filter


def make_window():
    charge = 0.5 + 0.45 * torch.rand(CELLS, device="cuda")
    polar, celsius = torch.zeros_like(charge), 15 + 20 * torch.rand_like(charge)
    samples = []
    for current in 3 * torch.rand(SAMPLES, CELLS, device="cuda"):
        charge, polar = charge - DRAIN * current, DECAY * polar + LAG * current
        volts = terminal_voltage(charge, polar, current, celsius) + 0.01 * torch.randn_like(charge)
        samples.append(torch.stack([current, volts, celsius]))
    window = torch.empty(SAMPLES, 3, CELLS, pin_memory="pageable-copy" in CURES)
    return window.copy_(torch.stack(samples)), charge


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    window, truth = make_window()
    estimator = Estimator()
    estimator(window)
    torch.cuda.synchronize()

    start = time.perf_counter()
    charge = estimator(window)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print(f"charge {charge.mean().item():.4f} error {(charge - truth).abs().mean().item():.5f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
