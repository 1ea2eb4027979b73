"""Trains an MLP-Mixer to name the heart rhythm in band-passed 12-lead electrocardiograms.

host-work: filter and standardise the records on the GPU, not in NumPy.
host-sync: sum the losses on the GPU and read the sum once, not each step's loss.
"""

import sys
import time

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.cuda import nvtx

CURES = set(sys.argv[1:])
STEPS, BATCH, LEADS, SAMPLES, RATE_HZ, RHYTHMS = 6, 256, 12, 1024, 125, 16
PATCHES, WIDTH, DEPTH, LEARNING_RATE = 128, 512, 3, 0.02
BF16 = {"device": "cuda", "dtype": torch.bfloat16}


class Records:
    def __init__(self):
        shape = (STEPS, BATCH, LEADS, SAMPLES)
        self.labels = torch.randint(RHYTHMS, (STEPS, BATCH), device="cuda")
        seconds = torch.arange(SAMPLES, device="cuda") / RATE_HZ
        beats = torch.cos((5 + 0.6 * self.labels)[..., None, None] * seconds)
        signals = torch.exp(12 * (beats - 1)) + 0.2 * torch.randn(shape, device="cuda")
        self.raw = torch.empty(shape, pin_memory=True).copy_(signals)
        self.clean = torch.empty(shape, pin_memory=True)
        hertz = np.fft.rfftfreq(SAMPLES, 1 / RATE_HZ)
        self.band = ((hertz > 0.5) & (hertz < 40)).astype(np.float32)
        self.band_on_gpu = torch.from_numpy(self.band).cuda()

    def batch(self, step):
        if "host-work" in CURES:
            spectra = torch.fft.rfft(self.raw[step].cuda(non_blocking=True))
            signals = torch.fft.irfft(spectra * self.band_on_gpu)
            return signals / signals.std(dim=2, correction=0, keepdim=True)
        spectra = np.fft.rfft(self.raw[step].numpy())  # slow: host-work batch load
        signals = np.fft.irfft(spectra * self.band)  # slow: host-work batch load
        spread = signals.std(axis=2, keepdims=True)  # slow: host-work batch load
        np.divide(signals, spread, out=self.clean[step].numpy())  # slow: host-work batch load
        return self.clean[step].cuda(non_blocking=True)


def mlp(width):
    up, down = nn.Linear(width, 4 * width, **BF16), nn.Linear(4 * width, width, **BF16)
    return nn.Sequential(up, nn.GELU(), down)


class Mixer(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Linear(LEADS * SAMPLES // PATCHES, WIDTH, **BF16)
        self.over_time = nn.ModuleList(mlp(PATCHES) for _ in range(DEPTH))
        self.over_channels = nn.ModuleList(mlp(WIDTH) for _ in range(DEPTH))
        self.head = nn.Linear(WIDTH, RHYTHMS, **BF16)

    def forward(self, signals):
        x = self.embed(signals.bfloat16().mT.reshape(len(signals), PATCHES, -1))
        for over_time, over_channels in zip(self.over_time, self.over_channels):
            x = x + over_time(F.layer_norm(x, (WIDTH,)).mT.contiguous()).mT
            x = x + over_channels(F.layer_norm(x, (WIDTH,)))
        return self.head(x.mean(dim=1)).float()


def train(model, records, steps):
    parameters, total = list(model.parameters()), 0.0
    for step in range(steps):
        with nvtx.range("load"):
            signals = records.batch(step)  # slow: host-work batch load
        with nvtx.range("learn"):
            loss = F.cross_entropy(model(signals), records.labels[step])
            gradients = torch.autograd.grad(loss, parameters)
            with torch.no_grad():
                torch._foreach_add_(parameters, gradients, alpha=-LEARNING_RATE)
        with nvtx.range("log"):
            if "host-sync" in CURES:
                total = total + loss.detach()
            else:
                total += loss.item()  # slow: host-sync train log
    return total / steps


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    model, records = Mixer(), Records()
    train(model, records, 2)
    torch.cuda.synchronize()

    start = time.perf_counter()
    loss = train(model, records, STEPS)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print(f"mean loss {float(loss):.3f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
