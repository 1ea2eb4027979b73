"""Trains a sparse autoencoder on a language model's activations, on a pre-emptible machine.

After each step, a side stream mirrors the weights to host memory, to be saved on pre-emption.

event-wait: wait for the mirror's copy only before the weights change, not before the forward pass.
"""

import sys
import time

import torch
import torch.nn.functional as F
from torch import nn
from torch.cuda import nvtx

CURES = set(sys.argv[1:])
STEPS, TOKENS, WIDTH, LATENTS = 20, 8192, 1024, 16384
SPARSITY, LEARNING_RATE, MOMENTUM = 0.3, 0.05, 0.9


class SparseAutoencoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Linear(WIDTH, LATENTS, device="cuda")
        self.decoder = nn.Linear(LATENTS, WIDTH, device="cuda")

    def forward(self, activations):
        codes = F.relu(self.encoder(activations))
        error = F.mse_loss(self.decoder(codes).float(), activations.float())
        return error + SPARSITY * codes.mean()


class HostMirror:
    def __init__(self, parameters):
        self.weights = [parameter.detach() for parameter in parameters]
        self.copies = [torch.empty(weight.shape, pin_memory=True) for weight in self.weights]
        self.stream = torch.cuda.Stream()

    def refresh(self):
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            for copy, weight in zip(self.copies, self.weights):
                copy.copy_(weight, non_blocking=True)


class Trainer:
    def __init__(self, model):
        self.model = model
        self.parameters = list(model.parameters())
        self.velocities = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.mirror = HostMirror(self.parameters)

    @torch.no_grad()
    def update(self, gradients):
        torch._foreach_lerp_(self.velocities, list(gradients), 1 - MOMENTUM)
        torch._foreach_add_(self.parameters, self.velocities, alpha=-LEARNING_RATE)

    def step(self, activations):
        compute = torch.cuda.current_stream()
        if "event-wait" not in CURES:
            # The last step's weights must be out before this step touches them.
            compute.wait_stream(self.mirror.stream)  # slow: event-wait step
        with nvtx.range("forward"), torch.autocast("cuda", dtype=torch.bfloat16):
            loss = self.model(activations)
        with nvtx.range("backward"):
            gradients = torch.autograd.grad(loss, self.parameters)
        with nvtx.range("update"):
            if "event-wait" in CURES:
                compute.wait_stream(self.mirror.stream)
            self.update(gradients)
        with nvtx.range("mirror"):
            self.mirror.refresh()
        return loss.detach()


def make_activations():
    """Each token mixes a few of many directions."""
    bf16 = {"device": "cuda", "dtype": torch.bfloat16}
    directions = torch.randn(2 * WIDTH, WIDTH, **bf16) / 5
    return [F.relu(torch.randn(TOKENS, 2 * WIDTH, **bf16) - 2) @ directions for _ in range(STEPS)]


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    trainer, batches = Trainer(SparseAutoencoder()), make_activations()
    for batch in batches[:3]:
        trainer.step(batch)
    torch.cuda.synchronize()

    start = time.perf_counter()
    losses = [trainer.step(batch) for batch in batches]
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print(f"loss {losses[-1].item():.4f}, mirrored bias {trainer.mirror.copies[1].norm():.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
