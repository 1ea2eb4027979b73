"""Backtests an ensemble of echo state networks that forecast the occupancy of bike docks.

The members differ in size, and each replays a CUDA graph that advances it by one day.

single-stream: run each member on a stream of its own, as none of them needs another's output.
"""

import math
import sys
import time

import torch

CURES = set(sys.argv[1:])
SIZES = (96, 128, 160, 192, 224, 256)
DOCKS, SIGNALS, SLOTS, DAYS, LEAK = 32, 8, 48, 36, 0.4


class Reservoir:
    def __init__(self, size):
        self.inward = 0.5 * torch.randn(SIGNALS, size, device="cuda")
        self.recurrent = 0.9 / math.sqrt(size) * torch.randn(size, size, device="cuda")
        self.readout = torch.randn(size, 1, device="cuda") / size
        self.state = torch.zeros(DOCKS, size, device="cuda")
        self.day = torch.zeros(SLOTS, DOCKS, SIGNALS, device="cuda")
        self.forecasts = torch.zeros(DAYS, SLOTS, DOCKS, device="cuda")

        self.stream = torch.cuda.Stream()
        self.stream.wait_stream(torch.cuda.current_stream())
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(self.stream):
            self.advance()
            self.stream.synchronize()
            self.graph.capture_begin()
            self.output = self.advance()
            self.graph.capture_end()
        torch.cuda.current_stream().wait_stream(self.stream)

    def advance(self):
        history = self.day @ self.inward
        state = self.state
        for drive in history:
            drive.addmm_(state, self.recurrent).tanh_()
            state = drive.lerp_(state, 1 - LEAK)
        self.state.copy_(state)
        return self.day[:, :, 0] + (history @ self.readout).squeeze(2)

    def forecast(self, number, day):
        self.day.copy_(day)
        self.graph.replay()  # slow: single-stream forecast
        self.forecasts[number].copy_(self.output)


def backtest(members, days):
    main_stream = torch.cuda.current_stream()
    for member in members:
        member.state.zero_()
    if "single-stream" in CURES:
        for member in members:
            member.stream.wait_stream(main_stream)
        for number, day in enumerate(days):
            for member in members:
                with torch.cuda.stream(member.stream):
                    member.forecast(number, day)
        for member in members:
            main_stream.wait_stream(member.stream)
    else:
        for number, day in enumerate(days):
            for member in members:  # slow: single-stream
                member.forecast(number, day)  # slow: single-stream backtest
    forecasts = torch.stack([member.forecasts[: len(days)] for member in members]).mean(dim=0)
    occupancy = days[..., 0].flatten(0, 1)
    return (forecasts.flatten(0, 1)[:-1] - occupancy[1:]).abs().mean()


def make_history():
    """Daily cycles with noise; the first signal is the occupancy itself."""
    clock = torch.arange(SLOTS).view(1, SLOTS, 1, 1) * (2 * math.pi / SLOTS)
    phases = 2 * math.pi * torch.rand(DOCKS, SIGNALS)
    noise = 0.05 * torch.randn(DAYS, SLOTS, DOCKS, SIGNALS)
    return (0.5 + 0.3 * (clock + phases).sin() + noise).cuda()


def main():
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    days = make_history()
    members = [Reservoir(size) for size in SIZES]
    backtest(members, days[:2])
    torch.cuda.synchronize()

    start = time.perf_counter()
    error = backtest(members, days)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print(f"mean absolute error {error.item():.5f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
