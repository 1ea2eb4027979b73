"""Scores supermarket freezers with a normalising flow, minute by minute, and raises alarms.

Each minute's readings are compared with a baseline that follows the healthy readings before it.

launch-rate: capture the update for one minute in a CUDA graph and replay it.
"""

import sys
import time

import torch
from torch import nn

CURES = set(sys.argv[1:])
FREEZERS, SENSORS, HIDDEN, COUPLINGS, MINUTES = 96, 32, 64, 10, 72
ALARM_LEVEL, DRIFT = 40.0, 0.05


class Coupling(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = nn.Linear(SENSORS // 2, HIDDEN)
        self.scale = nn.Linear(HIDDEN, SENSORS // 2)
        self.shift = nn.Linear(HIDDEN, SENSORS // 2)

    def forward(self, fixed, moved):
        hidden = self.inner(fixed).relu()  # slow: launch-rate
        log_scale = 0.3 * self.scale(hidden).tanh()  # slow: launch-rate
        moved = moved * log_scale.exp() + self.shift(hidden)  # slow: launch-rate
        return moved, fixed, log_scale.sum(dim=1)  # slow: launch-rate


def surprise(flow, values):
    """The negative log-likelihood of each row, up to a constant."""
    left, right = values.chunk(2, dim=1)
    log_volume = 0.0
    for coupling in flow:
        left, right, change = coupling(left, right)  # slow: launch-rate surprise
        log_volume = log_volume + change  # slow: launch-rate
    return 0.5 * (left * left + right * right).sum(dim=1) - log_volume  # slow: launch-rate


def update(flow, baseline, reading):
    residual = reading - baseline  # slow: launch-rate
    alarm = surprise(flow, residual) > ALARM_LEVEL  # slow: launch-rate update
    baseline.add_(residual.masked_fill(alarm[:, None], 0.0), alpha=DRIFT)  # slow: launch-rate
    return alarm


class GraphedUpdate:
    def __init__(self, flow, baseline):
        self.reading = torch.zeros_like(baseline)
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            update(flow, baseline, self.reading)
        torch.cuda.current_stream().wait_stream(side)
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph, stream=side):
            self.alarm = update(flow, baseline, self.reading)

    def __call__(self, reading):
        self.reading.copy_(reading)
        self.graph.replay()
        return self.alarm


@torch.no_grad()
def main():
    torch.manual_seed(0)
    flow = nn.ModuleList(Coupling() for _ in range(COUPLINGS)).cuda().eval()
    readings = torch.randn(MINUTES, FREEZERS, SENSORS)
    readings[MINUTES // 2 :, ::16] += 2.5
    readings = readings.cuda()
    baseline = torch.zeros(FREEZERS, SENSORS, device="cuda")
    alarms = torch.zeros(MINUTES, FREEZERS, dtype=torch.bool, device="cuda")
    graphed = GraphedUpdate(flow, baseline) if "launch-rate" in CURES else None

    def monitor(minutes):
        baseline.zero_()
        for minute in range(minutes):
            if graphed is not None:
                alarms[minute] = graphed(readings[minute])
            else:
                alarms[minute] = update(flow, baseline, readings[minute])  # slow: launch-rate

    monitor(3)
    torch.cuda.synchronize()

    start = time.perf_counter()
    monitor(MINUTES)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print(f"alarms {alarms.cpu().sum().item()}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
