"""Traces the hysteresis loop of a disordered ferroelectric film with a phase-field model.

slow-call: keep the applied field in a tensor and capture the CUDA graph once, not for each field.
"""

import math
import sys
import time

import torch

CURES = set(sys.argv[1:])
SIDE, FIELDS, STEPS, DT, STIFFNESS, PEAK_FIELD = 768, 56, 12, 0.15, 0.4, 1.2


class Film:
    """Integrates dP/dt = P - P^3 + STIFFNESS * laplacian(P) + defects + field, in place."""

    def __init__(self):
        self.padded = torch.full((SIDE + 2, SIDE + 2), -1.0, device="cuda")  # the rim is pinned
        self.polarisation = self.padded[1:-1, 1:-1]
        self.defects = 0.3 * torch.randn(SIDE, SIDE, device="cuda")
        self.bias, self.rate, self.scratch = torch.empty(3, SIDE, SIDE, device="cuda")

    def relax(self, field):
        p, grid, rate = self.polarisation, self.padded, self.rate
        torch.add(self.defects, field, out=self.bias)
        for _ in range(STEPS):
            torch.add(grid[:-2, 1:-1], grid[2:, 1:-1], out=rate)
            rate.add_(grid[1:-1, :-2]).add_(grid[1:-1, 2:])
            torch.add(self.bias, rate, alpha=STIFFNESS, out=rate)
            torch.mul(p, p, out=self.scratch)
            rate.addcmul_(self.scratch, p, value=-1)
            rate.add_(p, alpha=1 - 4 * STIFFNESS)
            p.add_(rate, alpha=DT)


def capture(film, field):
    graph = torch.cuda.CUDAGraph()  # slow: slow-call capture
    graph.capture_begin()  # slow: slow-call capture capture_begin
    film.relax(field)  # slow: slow-call capture relax
    graph.capture_end()  # slow: slow-call capture capture_end
    return graph


class Sweep:
    def __init__(self, film):
        self.film = film
        self.field = torch.zeros((), device="cuda")
        self.graph = capture(film, self.field) if "slow-call" in CURES else None

    def run(self, fields):
        means = []
        for field in fields:
            if "slow-call" in CURES:
                self.field.fill_(field)
            else:
                # A graph keeps the numbers that it was captured with.
                self.graph = capture(self.film, field)  # slow: slow-call capture
            self.graph.replay()
            means.append(self.film.polarisation.mean())
        return means


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    fields = [PEAK_FIELD * math.sin(2 * math.pi * index / FIELDS) for index in range(FIELDS)]
    with torch.cuda.stream(torch.cuda.Stream()):  # the default stream cannot be captured
        film = Film()
        film.relax(0.0)
        film.relax(torch.zeros((), device="cuda"))
        sweep = Sweep(film)
        sweep.run([0.0] * 3)
        torch.cuda.synchronize()

        start = time.perf_counter()
        means = sweep.run(fields)
        torch.cuda.synchronize()
        elapsed = time.perf_counter() - start

        loop = torch.stack(means).tolist()
    loss = sum(field * (now - before) for field, now, before in zip(fields[1:], loop[1:], loop))
    print(f"remanence {loop[FIELDS // 2]:.4f} loop_area {loss:.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
