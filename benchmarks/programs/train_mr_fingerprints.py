"""Trains a network to read tissue relaxation times from magnetic resonance fingerprints.

pageable-copy: keep the simulated fingerprints in pinned memory.
"""

import sys
import time

import torch
import torch.nn.functional as F
from torch import nn

CURES = set(sys.argv[1:])
BATCHES, VOXELS, ECHOES, WIDTH = 8, 8192, 1024, 2560
EPOCHS, LEARNING_RATE = 3, 0.02


def simulate(count):
    """Returns noisy inversion-recovery signals and their scaled log T1 and log T2."""
    targets = torch.rand(count, 2, device="cuda") * 2 - 1
    t1, t2 = 900 * targets[:, :1].exp(), 80 * targets[:, 1:].exp()  # milliseconds
    echo = torch.arange(ECHOES, device="cuda", dtype=torch.float32)
    flip = 0.2 + 0.8 * torch.sin(echo / 80).abs()
    echo_time = 10 + 3 * (echo % 32)
    signal = (1 - 2 * torch.exp(-5 * echo / t1)) * flip.sin() * torch.exp(-echo_time / t2)
    return signal + 0.02 * torch.randn_like(signal), targets


class Fingerprints:
    """Holds the signals on the host and the much smaller targets on the GPU."""

    def __init__(self):
        self.signals, self.targets = [], []
        for _ in range(BATCHES):
            signals, targets = simulate(VOXELS)
            stored = torch.empty(signals.shape, pin_memory="pageable-copy" in CURES)
            self.signals.append(stored.copy_(signals))
            self.targets.append(targets)

    def __iter__(self):
        for signals, targets in zip(self.signals, self.targets):
            yield signals.to("cuda", non_blocking=True), targets  # slow: pageable-copy __iter__


def make_network():
    return nn.Sequential(
        nn.Linear(ECHOES, WIDTH, device="cuda"),
        nn.ReLU(),
        nn.Linear(WIDTH, WIDTH, device="cuda"),
        nn.ReLU(),
        nn.Linear(WIDTH, WIDTH, device="cuda"),
        nn.ReLU(),
        nn.Linear(WIDTH, 2, device="cuda"),
    )


def train_epoch(network, dataset):
    parameters = list(network.parameters())
    total = torch.zeros((), device="cuda")
    for signals, targets in dataset:  # slow: pageable-copy
        with torch.autocast("cuda", dtype=torch.bfloat16):
            predicted = network(signals)
        loss = F.mse_loss(predicted.float(), targets)
        gradients = torch.autograd.grad(loss, parameters)
        with torch.no_grad():
            torch._foreach_add_(parameters, gradients, alpha=-LEARNING_RATE)
            total += loss
    return total / BATCHES


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    dataset, network = Fingerprints(), make_network()
    train_epoch(network, dataset)
    torch.cuda.synchronize()

    start = time.perf_counter()
    losses = [train_epoch(network, dataset) for _ in range(EPOCHS)]
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print(f"loss first {losses[0].item():.4f} last {losses[-1].item():.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
