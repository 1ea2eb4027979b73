"""Evaluates an acoustic model's loss and frame error rate separately for each speaker accent.

host-sync: add up each accent's figures on the GPU, without boolean indexing or .item().
"""

import sys
import time

import torch
import torch.nn.functional as F
from torch import nn

CURES = set(sys.argv[1:])
BATCHES, FRAMES, FEATURES, WIDTH, SENONES, ACCENTS = 18, 32768, 512, 2048, 512, 20
HALF = {"device": "cuda", "dtype": torch.float16}


class AccentMeter:
    def __init__(self):
        self.rows = [[0.0, 0.0, 0] for _ in range(ACCENTS)]
        self.totals = torch.zeros(ACCENTS, 3, device="cuda")

    def update(self, losses, wrong, accents):
        if "host-sync" in CURES:
            figures = torch.stack([losses, wrong, torch.ones_like(wrong)])
            sums = [(figures * (accents == accent)).sum(dim=1) for accent in range(ACCENTS)]
            self.totals += torch.stack(sums)
            return
        figures = torch.stack([losses, wrong])
        for accent, row in enumerate(self.rows):
            own = figures[:, accents == accent]  # slow: host-sync update
            row[0] += own[0].sum().item()  # slow: host-sync update
            row[1] += own[1].sum().item()  # slow: host-sync update
            row[2] += own.shape[1]

    def result(self):
        rows = self.totals.tolist() if "host-sync" in CURES else self.rows
        return [(loss / frames, errors / frames) for loss, errors, frames in rows]


def make_model():
    layers = []
    for inputs in (FEATURES, WIDTH, WIDTH):
        layers += [nn.Linear(inputs, WIDTH, **HALF), nn.GELU()]
    return nn.Sequential(*layers, nn.Linear(WIDTH, SENONES, **HALF)).eval()


@torch.no_grad()
def make_batch(model):
    """Labels clean frames with the model, then distorts them more for the later accents."""
    clean = torch.randn(FRAMES, FEATURES, **HALF)
    accents = torch.randint(0, ACCENTS, (FRAMES,), device="cuda")
    distortion = (0.05 + 0.01 * accents.half())[:, None] * torch.randn_like(clean)
    return clean + distortion, model(clean).argmax(dim=1), accents


@torch.no_grad()
def evaluate(model, batches):
    meter = AccentMeter()
    for frames, senones, accents in batches:
        logits = model(frames).float()
        losses = F.cross_entropy(logits, senones, reduction="none")
        wrong = (logits.argmax(dim=1) != senones).float()
        meter.update(losses, wrong, accents)  # slow: host-sync update
    return meter.result()


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    model = make_model()
    batches = [make_batch(model) for _ in range(BATCHES)]
    evaluate(model, batches[:2])
    torch.cuda.synchronize()

    start = time.perf_counter()
    report = evaluate(model, batches)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    losses, rates = zip(*report)
    print(f"loss {sum(losses) / ACCENTS:.3f} error best {min(rates):.4f} worst {max(rates):.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
