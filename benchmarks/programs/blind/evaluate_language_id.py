"""Measures a byte-trigram language identifier's accuracy on four test sets of text snippets.

host-work: upload the raw bytes and hash the trigrams on the GPU, not in a Python loop.
implicit-sync: do not empty the allocator's cache between the test sets.
"""

import sys
import time

import numpy as np
import torch
from torch import nn

CURES = set(sys.argv[1:])
TEST_SETS = ("news", "subtitles", "forums", "manuals")
BATCHES, BATCH, TRIGRAMS = 5, 256, 128
BUCKETS, WIDTH, HIDDEN, LANGUAGES = 16381, 512, 2048, 24


class Identifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(BUCKETS, WIDTH)
        self.expand = nn.ModuleList(nn.Linear(WIDTH, HIDDEN) for _ in range(3))
        self.reduce = nn.ModuleList(nn.Linear(HIDDEN, WIDTH) for _ in range(3))
        self.head = nn.Linear(WIDTH, LANGUAGES)

    def forward(self, buckets):
        state = self.embed(buckets)
        for expand, reduce in zip(self.expand, self.reduce):
            state = state + reduce(expand(state).relu_())
        return self.head(state.mean(dim=1))


def make_test_set(rng):
    """Each language draws its letters from a range of its own."""
    languages = rng.integers(LANGUAGES, size=BATCHES * BATCH)
    letters = rng.integers(26, size=(len(languages), TRIGRAMS + 2)) + 32 + 8 * languages[:, None]
    return [row.tobytes() for row in letters.astype(np.uint8)], torch.from_numpy(languages).cuda()


def hash_trigrams(text):
    triples = zip(text, text[1:], text[2:])  # slow: host-work hash_trigrams
    return [(a * 66049 + b * 257 + c) % BUCKETS for a, b, c in triples]  # slow: host-work


def encode(snippets):
    if "host-work" in CURES:
        raw = torch.frombuffer(bytearray(b"".join(snippets)), dtype=torch.uint8)
        text = raw.pin_memory().cuda(non_blocking=True).view(len(snippets), -1).long()
        return (text[:, :-2] * 66049 + text[:, 1:-1] * 257 + text[:, 2:]) % BUCKETS
    rows = [hash_trigrams(snippet) for snippet in snippets]  # slow: host-work encode
    buckets = np.array(rows, dtype=np.int64)  # slow: host-work
    staged = torch.empty(buckets.shape, dtype=torch.long, pin_memory=True)
    staged.numpy()[:] = buckets
    return staged.cuda(non_blocking=True)


def count_correct(model, snippets, languages):
    guesses = []
    for first in range(0, len(snippets), BATCH):
        buckets = encode(snippets[first : first + BATCH])  # slow: host-work
        guesses.append(model(buckets).argmax(dim=1))
    return (torch.cat(guesses) == languages).sum()


@torch.no_grad()
def main():
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    with torch.device("cuda"):
        model = Identifier()
    model = model.half().eval()
    test_sets = {name: make_test_set(rng) for name in TEST_SETS}
    for name in TEST_SETS[:2]:
        count_correct(model, *test_sets[name])
    torch.cuda.synchronize()

    start = time.perf_counter()
    correct = {}
    for name, (snippets, languages) in test_sets.items():
        correct[name] = count_correct(model, snippets, languages)
        if "implicit-sync" not in CURES:
            torch.cuda.empty_cache()  # slow: implicit-sync
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    for name, count in correct.items():
        print(f"{name} accuracy {count.item() / (BATCHES * BATCH):.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
