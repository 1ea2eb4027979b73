"""Simulates a drug's levels and effect in virtual patients, dosed by their kidney function.

launch-rate: capture the Runge-Kutta steps between two doses in a CUDA graph, and replay it.
host-work: look up all doses in the dosing chart on the GPU, not one round at a time in NumPy.
"""

import sys
import time

import numpy as np
import torch

CURES = set(sys.argv[1:])
PATIENTS, ROUNDS, STEPS, DT_HOURS = 65536, 10, 6, 2.0
# Absorption, volume, highest elimination rate, flow to tissue, tissue volume, potency.
TYPICAL = [0.35, 40.0, 30.0, 3.0, 60.0, 4.0]
KM, TURNOVER = 8.0, 0.08
CHART_CLEARANCE = np.linspace(0.0, 120.0, 9)
CHART_MG = np.array([40.0, 60.0, 90.0, 125.0, 150.0, 180.0, 200.0, 215.0, 225.0])


class Cohort:
    def __init__(self):
        variation = torch.exp(0.2 * torch.randn(len(TYPICAL), PATIENTS, device="cuda"))
        self.parameters = (torch.tensor(TYPICAL, device="cuda")[:, None] * variation).unbind()
        self.state = torch.zeros(4, PATIENTS, device="cuda")

    def slope(self, state):
        ka, volume, vmax, flow, tissue_volume, ic50 = self.parameters
        gut, blood, tissue, marker = state.unbind()  # slow: launch-rate slope advance
        uptake, level = ka * gut, blood / volume  # slow: launch-rate slope advance
        cleared = vmax * level / (KM + level)  # slow: launch-rate slope advance
        stored = flow * (level - tissue / tissue_volume)  # slow: launch-rate slope advance
        effect = TURNOVER * (ic50 / (ic50 + level) - marker)  # slow: launch-rate slope advance
        net = uptake - cleared - stored  # slow: launch-rate slope advance
        return torch.stack([-uptake, net, stored, effect])  # slow: launch-rate slope advance

    def advance(self):
        y, h = self.state, DT_HOURS
        for _ in range(STEPS):
            k1 = self.slope(y)  # slow: launch-rate advance
            k2 = self.slope(y.add(k1, alpha=h / 2))  # slow: launch-rate advance
            k3 = self.slope(y.add(k2, alpha=h / 2))  # slow: launch-rate advance
            k4 = self.slope(y.add(k3, alpha=h))  # slow: launch-rate advance
            y.add_(k1 + 2 * (k2 + k3) + k4, alpha=h / 6)  # slow: launch-rate advance


class Pharmacy:
    def __init__(self):
        self.clearance = torch.empty(ROUNDS, PATIENTS, pin_memory=True)
        self.clearance.copy_(5 + 110 * torch.rand(ROUNDS, PATIENTS, device="cuda"))
        self.staged = torch.empty(ROUNDS, PATIENTS, pin_memory=True)
        self.chart = torch.from_numpy(CHART_MG).float().cuda()

    def doses(self, rounds):
        if "host-work" in CURES:
            position = self.clearance[:rounds].cuda(non_blocking=True) / float(CHART_CLEARANCE[1])
            row = position.long()
            yield from torch.lerp(self.chart[row], self.chart[row + 1], position.frac())
            return
        for clearance, staged in zip(self.clearance.numpy(), self.staged[:rounds]):
            mg = np.interp(clearance, CHART_CLEARANCE, CHART_MG)  # slow: host-work doses
            staged.numpy()[:] = mg  # slow: host-work doses
            yield staged.cuda(non_blocking=True)


def captured(function):
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        function()
    torch.cuda.current_stream().wait_stream(stream)
    with torch.cuda.graph(graph):
        function()
    return graph.replay


def run_trial(cohort, advance, pharmacy, rounds):
    cohort.state[:3].zero_()
    cohort.state[3].fill_(1.0)
    for dose in pharmacy.doses(rounds):  # slow: host-work doses
        cohort.state[0].add_(dose)
        advance()  # slow: launch-rate advance


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    cohort, pharmacy = Cohort(), Pharmacy()
    advance = captured(cohort.advance) if "launch-rate" in CURES else cohort.advance
    run_trial(cohort, advance, pharmacy, ROUNDS)
    torch.cuda.synchronize()

    start = time.perf_counter()
    run_trial(cohort, advance, pharmacy, ROUNDS)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    _, blood, _, marker = cohort.state.cpu().mean(dim=1).tolist()
    print(f"trough {blood:.2f} mg, marker at {marker:.4f} of its baseline")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
