"""Pretrains an encoder of wristband motion signals by reconstructing masked patches.

implicit-sync: drop the empty_cache() after each step, so that the allocator reuses its blocks.
pageable-copy: pin the recordings and upload each batch without blocking.
"""

import sys
import time

import torch
from torch import nn

CURES = set(sys.argv[1:])
PATCHES, PATCH, WIDTH, DEPTH = 64, 64, 256, 3
BATCH, STEPS, RATE, MOMENTUM = 512, 8, 0.02, 0.9


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.time_norm = nn.LayerNorm(WIDTH)
        self.over_time = nn.Linear(PATCHES, PATCHES)
        self.over_channels = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x):
        x = x + self.over_time(self.time_norm(x).transpose(1, 2).contiguous()).transpose(1, 2)
        return x + self.over_channels(x)


class Trainer:
    def __init__(self):
        with torch.device("cuda"):
            blocks = [Block() for _ in range(DEPTH)]
            self.model = nn.Sequential(nn.Linear(PATCH, WIDTH), *blocks, nn.Linear(WIDTH, PATCH))
        self.weights = list(self.model.parameters())
        self.velocity = [torch.zeros_like(weight) for weight in self.weights]

    def step(self, windows):
        hidden = (torch.rand(BATCH, PATCHES, 1, device="cuda") < 0.5).float()
        error = self.model(windows * (1 - hidden)) - windows
        loss = (error * error * hidden).mean()
        gradients = torch.autograd.grad(loss, self.weights)
        with torch.no_grad():
            torch._foreach_mul_(self.velocity, MOMENTUM)
            torch._foreach_add_(self.velocity, gradients)
            torch._foreach_add_(self.weights, self.velocity, alpha=-RATE)
        return loss.detach()

    def fit(self, batches):
        losses = []
        for batch in batches:
            if "pageable-copy" in CURES:
                windows = batch.to("cuda", non_blocking=True)
            else:
                windows = batch.to("cuda")  # slow: pageable-copy
            losses.append(self.step(windows))
            if "implicit-sync" not in CURES:
                torch.cuda.empty_cache()  # slow: implicit-sync
        return torch.stack(losses)


def make_recordings():
    """Noisy strides of random cadence, on the host as if they had been read from disk."""
    count = BATCH * STEPS
    clock = torch.arange(PATCHES * PATCH, device="cuda") / 100
    cadence = 6 + 12 * torch.rand(count, 1, device="cuda")
    signal = torch.sin(cadence * clock + 6.28 * torch.rand(count, 1, device="cuda"))
    signal += 0.1 * torch.randn_like(signal)
    return signal.view(count, PATCHES, PATCH).cpu()


def main():
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    recordings = make_recordings()
    if "pageable-copy" in CURES:
        recordings = recordings.pin_memory()
    batches = recordings.split(BATCH)
    trainer = Trainer()
    trainer.fit(batches[:3])
    torch.cuda.synchronize()

    start = time.perf_counter()
    losses = trainer.fit(batches)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print(f"loss {losses[0].item():.4f} to {losses[-1].item():.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
