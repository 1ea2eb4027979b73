"""Trains a PointNet to tell tree species from airborne lidar returns of single crowns.

implicit-sync: leave the allocator's cache alone between steps.
"""

import math
import sys
import time

import torch
import torch.nn.functional as F
from torch import nn

CURES = set(sys.argv[1:])
STEPS, STORED, CROWNS, POINTS, SPECIES = 12, 6, 64, 4096, 8
LEARNING_RATE, MOMENTUM = 0.02, 0.9


class PointNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.per_point = nn.Sequential(
            nn.Linear(8, 128, device="cuda"),
            nn.ReLU(),
            nn.Linear(128, 256, device="cuda"),
            nn.ReLU(),
            nn.Linear(256, 1024, device="cuda"),
        )
        self.head = nn.Sequential(
            nn.Linear(1024, 256, device="cuda"), nn.ReLU(), nn.Linear(256, SPECIES, device="cuda")
        )

    def forward(self, points):
        return self.head(self.per_point(points).max(dim=1).values)


class Trainer:
    def __init__(self, model):
        self.model = model
        self.parameters = list(model.parameters())
        self.velocities = [torch.zeros_like(parameter) for parameter in self.parameters]

    def step(self, points, species):
        with torch.autocast("cuda", dtype=torch.bfloat16):
            logits = self.model(points)  # slow: implicit-sync forward
        loss = F.cross_entropy(logits.float(), species)
        gradients = torch.autograd.grad(loss, self.parameters)  # slow: implicit-sync
        with torch.no_grad():
            torch._foreach_mul_(self.velocities, MOMENTUM)
            torch._foreach_add_(self.velocities, gradients)
            torch._foreach_add_(self.parameters, self.velocities, alpha=-LEARNING_RATE)
        return loss.detach()

    def fit(self, batches, steps):
        for index in range(steps):
            loss = self.step(*batches[index % STORED])  # slow: implicit-sync step
            # This ran out of memory once, on a plot with very dense returns.
            if "implicit-sync" not in CURES:
                torch.cuda.empty_cache()  # slow: implicit-sync empty_cache
        return loss


def make_crowns():
    """Each return has a position and five intensity bands; the taper depends on the species."""
    species = torch.randint(0, SPECIES, (CROWNS,), device="cuda")
    height, turn = torch.rand(2, CROWNS, POINTS, device="cuda")
    radius = (1 - height) ** (0.3 + 0.25 * species[:, None])
    angle = 2 * math.pi * turn
    position = torch.stack([radius * angle.cos(), radius * angle.sin(), height], dim=2)
    bands = 0.1 * torch.randn(CROWNS, POINTS, 5, device="cuda") + 0.1 * species[:, None, None]
    return torch.cat([position, bands], dim=2), species


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    batches = [make_crowns() for _ in range(STORED)]
    trainer = Trainer(PointNet())
    trainer.fit(batches, 3)
    torch.cuda.synchronize()

    start = time.perf_counter()
    loss = trainer.fit(batches, STEPS)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print(f"loss {loss.item():.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
