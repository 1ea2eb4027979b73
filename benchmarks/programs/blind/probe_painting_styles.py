"""Trains a style classifier on backbone features of paintings, which are cached in host memory.

pageable-copy: pin the cached features and upload them on a copy stream while the GPU trains.
"""

import sys
import time

import torch
from torch import nn

CURES = set(sys.argv[1:])
SHARDS, ROWS, FEATURES, HIDDEN, STYLES = 6, 8192, 2048, 2048, 32
EPOCHS, RATE = 5, 0.05


class PlainLoader:
    def __init__(self, shards):
        self.shards = shards

    def __iter__(self):
        for shard in self.shards:
            yield shard.cuda()  # slow: pageable-copy


class PrefetchingLoader:
    """Fills one of two GPU buffers while the training step reads the other."""

    def __init__(self, shards):
        self.shards = [shard.pin_memory() for shard in shards]
        self.buffers = [torch.empty_like(shards[0], device="cuda") for _ in range(2)]
        self.consumed = [torch.cuda.Event() for _ in range(2)]
        self.copier = torch.cuda.Stream()
        self.copier.wait_stream(torch.cuda.current_stream())

    def __iter__(self):
        compute = torch.cuda.current_stream()
        for number, shard in enumerate(self.shards):
            buffer, consumed = self.buffers[number % 2], self.consumed[number % 2]
            self.copier.wait_event(consumed)
            with torch.cuda.stream(self.copier):
                buffer.copy_(shard, non_blocking=True)
            compute.wait_stream(self.copier)
            yield buffer
            consumed.record(compute)


def cache_features():
    centres = 0.2 * torch.randn(STYLES, FEATURES, device="cuda")
    labels = torch.randint(STYLES, (SHARDS, ROWS), device="cuda")
    shards = []
    for styles in labels:
        features = centres[styles] + torch.randn(ROWS, FEATURES, device="cuda")
        shards.append(features.bfloat16().cpu())
    return shards, labels


def train_epoch(model, loader, labels):
    weights = list(model.parameters())
    total = torch.zeros((), device="cuda")
    for number, features in enumerate(loader):
        with torch.autocast("cuda", dtype=torch.bfloat16):
            logits = model(features)
        loss = nn.functional.cross_entropy(logits.float(), labels[number])
        gradients = torch.autograd.grad(loss, weights)
        with torch.no_grad():
            torch._foreach_add_(weights, gradients, alpha=-RATE)
            total += loss
    return total / SHARDS


def main():
    torch.manual_seed(0)
    shards, labels = cache_features()
    loader = PrefetchingLoader(shards) if "pageable-copy" in CURES else PlainLoader(shards)
    model = nn.Sequential(
        nn.Linear(FEATURES, HIDDEN, device="cuda"),
        nn.GELU(),
        nn.Linear(HIDDEN, HIDDEN, device="cuda"),
        nn.GELU(),
        nn.Linear(HIDDEN, HIDDEN, device="cuda"),
        nn.GELU(),
        nn.Linear(HIDDEN, STYLES, device="cuda"),
    )
    train_epoch(model, loader, labels)
    torch.cuda.synchronize()

    start = time.perf_counter()
    losses = [train_epoch(model, loader, labels) for _ in range(EPOCHS)]
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print("epoch losses", [round(loss.item(), 4) for loss in losses])
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
