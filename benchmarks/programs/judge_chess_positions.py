"""Scores chess positions, given as strings of 64 squares, with a value network.

host-work: encode a batch with one bytes.translate() instead of a Python loop over its squares.
host-sync: leave the scores on the GPU and fetch them once at the end.
"""

import sys
import time

import numpy as np
import torch
from torch import nn

CURES = set(sys.argv[1:])
PIECES = ".PNBRQKpnbrqk"
CODES = {piece: code for code, piece in enumerate(PIECES)}
TABLE = bytes.maketrans(PIECES.encode(), bytes(range(len(PIECES))))
WIDTH, DEPTH, BATCH, BATCHES = 128, 3, 2048, 12


class ValueNetwork(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("offsets", torch.arange(64) * len(PIECES))
        self.embed = nn.Embedding(64 * len(PIECES), WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 512), nn.GELU(), nn.Linear(512, WIDTH)
            )
            for _ in range(DEPTH)
        )
        self.head = nn.Sequential(nn.Linear(64 * WIDTH, 512), nn.ReLU(), nn.Linear(512, 1))

    def forward(self, codes):
        x = self.embed(codes.long() + self.offsets)
        for block in self.blocks:
            x = x + block(x)
        return self.head(x.flatten(1)).squeeze(1).float().tanh()


def make_positions(count):
    odds = np.array([36] + 2 * [6, 2, 2, 2, 1, 1]) / 64
    letters = np.frombuffer(PIECES.encode(), dtype=np.uint8)
    text = np.random.default_rng(0).choice(letters, size=count * 64, p=odds).tobytes().decode()
    return [text[at : at + 64] for at in range(0, len(text), 64)]


def encode(boards):
    if "host-work" in CURES:
        squares = "".join(boards).encode().translate(TABLE)
        return np.frombuffer(squares, dtype=np.uint8).reshape(-1, 64)
    rows = [[CODES[piece] for piece in board] for board in boards]  # slow: host-work encode
    return np.array(rows, dtype=np.uint8)  # slow: host-work encode


@torch.inference_mode()
def judge(model, positions, staging):
    scores = []
    for first in range(0, len(positions), BATCH):
        codes = staging[first : first + BATCH]
        codes.numpy()[:] = encode(positions[first : first + BATCH])  # slow: host-work encode
        values = model(codes.cuda(non_blocking=True))
        if "host-sync" not in CURES:
            values = values.cpu()  # slow: host-sync
        scores.append(values)
    return torch.cat(scores).cpu().numpy()


def main():
    torch.manual_seed(0)
    with torch.device("cuda"):
        model = ValueNetwork().bfloat16().eval()
    positions = make_positions(BATCH * BATCHES)
    staging = torch.empty(len(positions), 64, dtype=torch.uint8, pin_memory=True)
    judge(model, positions[: 2 * BATCH], staging)
    torch.cuda.synchronize()

    start = time.perf_counter()
    scores = judge(model, positions, staging)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print(f"mean {scores.mean():.5f} best {scores.argmax()}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
