"""Fits a coordinate network to the signed distance field of two interlocked rings.

implicit-sync: stop emptying the allocator's cache after each step, so that memory is reused.
"""

import sys
import time

import torch
from torch import nn

CURES = set(sys.argv[1:])
POINTS, FREQUENCIES, WIDTH, DEPTH = 65536, 32, 256, 6
WARM_UP, STEPS, RATE, MOMENTUM = 2, 14, 0.02, 0.9


def ring(across, along, height):
    radial = (across * across + along * along).sqrt() - 0.5
    return (radial * radial + height * height).sqrt() - 0.12


def true_distance(points):
    x, y, z = points.unbind(dim=-1)
    return torch.minimum(ring(x - 0.25, y, z), ring(x + 0.25, z, y))


class Field(nn.Module):
    """Random Fourier features followed by a plain MLP."""

    def __init__(self):
        super().__init__()
        self.register_buffer("waves", 3.0 * torch.randn(3, FREQUENCIES))
        layers = [nn.Linear(2 * FREQUENCIES, WIDTH), nn.SiLU()]
        for _ in range(DEPTH - 1):
            layers += [nn.Linear(WIDTH, WIDTH), nn.SiLU()]
        self.body = nn.Sequential(*layers, nn.Linear(WIDTH, 1))

    def forward(self, points):
        phases = points @ self.waves
        return self.body(torch.cat([phases.sin(), phases.cos()], dim=1)).squeeze(1)


class Trainer:
    def __init__(self, model):
        self.model = model
        self.weights = list(model.parameters())
        self.velocities = [torch.zeros_like(weight) for weight in self.weights]
        self.last_loss = torch.zeros((), device="cuda")

    def step(self, points, distances):
        loss = nn.functional.mse_loss(self.model(points), distances)
        loss.backward()
        with torch.no_grad():
            torch._foreach_mul_(self.velocities, MOMENTUM)
            torch._foreach_add_(self.velocities, [weight.grad for weight in self.weights])
            torch._foreach_add_(self.weights, self.velocities, alpha=-RATE)
            self.last_loss.copy_(loss)

    def tidy_up(self):
        self.model.zero_grad(set_to_none=True)
        if "implicit-sync" not in CURES:
            torch.cuda.empty_cache()  # slow: implicit-sync tidy_up

    def fit(self, samples, targets):
        for points, distances in zip(samples, targets):
            self.step(points, distances)
            self.tidy_up()


def main():
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    trainer = Trainer(Field().cuda())
    samples = torch.rand(WARM_UP + STEPS, POINTS, 3, device="cuda") * 2 - 1
    targets = true_distance(samples)
    trainer.fit(samples[:WARM_UP], targets[:WARM_UP])
    torch.cuda.synchronize()

    start = time.perf_counter()
    trainer.fit(samples[WARM_UP:], targets[WARM_UP:])
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print(f"loss {trainer.last_loss.item():.5f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
