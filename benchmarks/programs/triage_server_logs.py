"""Scores server log lines for urgency with a network over hashed byte trigrams.

host-work: upload the raw bytes and hash them on the GPU, not in a Python loop.
host-sync: keep the scores on the GPU and fetch them once, after the last batch.
"""

import random
import sys
import time

import numpy as np
import torch
from torch import nn

CURES = set(sys.argv[1:])
BATCHES, LINES, LENGTH, BUCKETS, WIDTH = 18, 256, 130, 32749, 1024
HALF = {"device": "cuda", "dtype": torch.float16}
EVENTS = ["request served", "upstream timed out", "cache miss", "disk almost full", "retrying"]


class Scorer(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(BUCKETS, WIDTH, **HALF)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Linear(WIDTH, 2 * WIDTH, **HALF), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH, **HALF)
            )
            for _ in range(2)
        )
        self.head = nn.Linear(WIDTH, 1, **HALF)

    def forward(self, ids):
        hidden = self.table(ids)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return self.head(hidden.mean(dim=1)).float().sigmoid().flatten()


def make_line(rng):
    line = (
        f"{rng.randrange(86400):05d} worker-{rng.randrange(64)} {rng.choice(EVENTS)} "
        f"path=/orders/{rng.getrandbits(32)} trace={rng.getrandbits(128):032x} "
        f"took={rng.expovariate(0.02):.1f}ms"
    )
    return line.encode().ljust(LENGTH)[:LENGTH]


def trigrams(line):
    triples = zip(line, line[1:], line[2:])  # slow: host-work trigrams
    return [(a * 66049 + b * 257 + c) % BUCKETS for a, b, c in triples]  # slow: host-work trigrams


def encode(lines, staging):
    if "host-work" in CURES:
        staging.numpy()[:] = np.frombuffer(b"".join(lines), np.uint8).reshape(LINES, LENGTH)
        text = staging.to("cuda", non_blocking=True)
        return (text[:, :-2] * 66049 + text[:, 1:-1] * 257 + text[:, 2:]) % BUCKETS
    staging.numpy()[:, :-2] = [trigrams(line) for line in lines]  # slow: host-work encode trigrams
    return staging.to("cuda", non_blocking=True)[:, :-2]  # slow: host-work encode


@torch.no_grad()
def triage(scorer, batches, staging):
    scores = []
    for lines, buffer in zip(batches, staging):
        urgency = scorer(encode(lines, buffer))  # slow: host-work encode trigrams
        if "host-sync" not in CURES:
            urgency = urgency.cpu()  # slow: host-sync
        scores.append(urgency)
    return torch.cat(scores).cpu()


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rng = random.Random(0)
    batches = [[make_line(rng) for _ in range(LINES)] for _ in range(BATCHES)]
    staging = torch.zeros(BATCHES, LINES, LENGTH, dtype=torch.int32, pin_memory=True)
    scorer = Scorer().eval()
    triage(scorer, batches[:3], staging)
    torch.cuda.synchronize()

    start = time.perf_counter()
    scores = triage(scorer, batches, staging)
    elapsed = time.perf_counter() - start

    print(f"urgency mean {scores.mean().item():.4f} highest {scores.max().item():.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
