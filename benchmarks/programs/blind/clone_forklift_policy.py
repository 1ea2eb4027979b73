"""Trains a forklift policy on demonstrations, publishing each step's weights to host memory.

event-wait: wait for a snapshot's download only when its staging buffer is about to be refilled.
"""

import sys
import time

import torch
from torch import nn

CURES = set(sys.argv[1:])
OBSERVATIONS, ACTIONS, WIDTH, DEPTH = 128, 16, 2048, 4
BATCHES, BATCH, STEPS, RATE = 8, 3072, 36, 0.05


class Publisher:
    """Keeps a pinned copy of the weights, where simulators on the CPU can pick them up."""

    def __init__(self, weights):
        self.weights = [weight.detach() for weight in weights]
        sizes = [weight.numel() for weight in weights]
        self.staging = torch.empty(sum(sizes), device="cuda")
        parts = self.staging.split(sizes)
        self.slots = [part.view_as(weight) for part, weight in zip(parts, self.weights)]
        self.published = torch.empty(sum(sizes), pin_memory=True)
        self.stream = torch.cuda.Stream()
        self.downloaded = torch.cuda.Event()

    def publish(self):
        training = torch.cuda.current_stream()
        if "event-wait" in CURES:
            training.wait_event(self.downloaded)
        torch._foreach_copy_(self.slots, self.weights)
        self.stream.wait_stream(training)
        with torch.cuda.stream(self.stream):
            self.published.copy_(self.staging, non_blocking=True)
            self.downloaded.record()
        if "event-wait" not in CURES:
            training.wait_event(self.downloaded)  # slow: event-wait publish


def build_policy():
    layers = [nn.Linear(OBSERVATIONS, WIDTH, device="cuda"), nn.ReLU(inplace=True)]
    for _ in range(DEPTH):
        layers += [nn.Linear(WIDTH, WIDTH, device="cuda"), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, nn.Linear(WIDTH, ACTIONS, device="cuda"), nn.Tanh())


def record_demonstrations():
    observations = torch.randn(BATCHES, BATCH, OBSERVATIONS, device="cuda")
    driver = torch.randn(OBSERVATIONS, ACTIONS, device="cuda") * OBSERVATIONS**-0.5
    return list(zip(observations, (observations @ driver).tanh()))


def train(policy, publisher, demonstrations, steps):
    weights = list(policy.parameters())
    for step in range(steps):
        observations, actions = demonstrations[step % BATCHES]
        loss = nn.functional.mse_loss(policy(observations), actions)
        gradients = torch.autograd.grad(loss, weights)
        with torch.no_grad():
            torch._foreach_add_(weights, gradients, alpha=-RATE)
        publisher.publish()
    return loss.detach()


def main():
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    policy = build_policy()
    publisher = Publisher(list(policy.parameters()))
    demonstrations = record_demonstrations()
    train(policy, publisher, demonstrations, 3)
    torch.cuda.synchronize()

    start = time.perf_counter()
    loss = train(policy, publisher, demonstrations, STEPS)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print(f"loss {loss.item():.5f} checksum {publisher.published[-4096:].sum().item():.5f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
