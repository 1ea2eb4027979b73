"""Evaluates a next-track recommender against the full catalogue: hit rate and NDCG at 100.

host-sync: sum the metrics on the GPU and read them once, instead of reading each listener's rank.
"""

import math
import sys
import time

import torch
from torch import nn

CURES = set(sys.argv[1:])
TRACKS, WIDTH, HISTORY = 100_000, 256, 40
BATCH, BATCHES, CUTOFF = 512, 12, 100


class Recommender(nn.Module):
    """Pools a listening history by attention and scores every track against it."""

    def __init__(self):
        super().__init__()
        self.tracks = nn.Embedding(TRACKS, WIDTH)
        self.attend = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh(), nn.Linear(WIDTH, 1))
        self.refine = nn.Sequential(nn.Linear(WIDTH, 512), nn.ReLU(), nn.Linear(512, WIDTH))

    def forward(self, history):
        heard = self.tracks(history)
        taste = (self.attend(heard).softmax(dim=1) * heard).sum(dim=1)
        return (taste + self.refine(taste)) @ self.tracks.weight.T


def make_sessions():
    """Random histories; in four of ten the next track is one that was heard before."""
    history = torch.randint(TRACKS, (BATCH * BATCHES, HISTORY), device="cuda")
    fresh = torch.randint(TRACKS, (len(history),), device="cuda")
    repeats = torch.rand(len(history), device="cuda") < 0.4
    target = torch.where(repeats, history[:, -3], fresh)
    return list(zip(history.split(BATCH), target.split(BATCH)))


def rank_of_target(scores, target):
    return (scores > scores.gather(1, target.unsqueeze(1))).sum(dim=1)


@torch.inference_mode()
def evaluate(model, sessions):
    hits, gain = 0, 0.0
    for history, target in sessions:
        ranks = rank_of_target(model(history), target)
        if "host-sync" in CURES:
            found = ranks < CUTOFF
            hits = hits + found.sum()
            gain = gain + (found / torch.log2(ranks.double() + 2)).sum()
        else:
            for listener in range(len(ranks)):
                rank = ranks[listener].item()  # slow: host-sync
                if rank < CUTOFF:
                    hits += 1
                    gain += 1 / math.log2(rank + 2)
    listeners = BATCH * len(sessions)
    return int(hits) / listeners, float(gain) / listeners


def main():
    torch.manual_seed(0)
    with torch.device("cuda"):
        model = Recommender().eval()
    sessions = make_sessions()
    evaluate(model, sessions[:2])
    torch.cuda.synchronize()

    start = time.perf_counter()
    hit_rate, ndcg = evaluate(model, sessions)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print(f"hit_rate {hit_rate:.5f} ndcg {ndcg:.5f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
