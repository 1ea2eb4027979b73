"""Measures the accuracy and expected calibration error of a classifier of bird calls.

host-sync: add the predictions to their confidence bins with index_add_, not with boolean masks.
pageable-copy: keep the calls' embeddings in pinned memory.
"""

import sys
import time

import torch
from torch import nn

CURES = set(sys.argv[1:])
BATCHES, BATCH, FEATURES, WIDTH, SPECIES, BINS = 14, 16384, 256, 4096, 1000, 20
TEMPERATURE = 0.01
HALF = {"device": "cuda", "dtype": torch.float16}


class Reliability:
    """Per bin of confidence: the number of predictions, their confidence and their hits."""

    def __init__(self):
        self.totals = torch.zeros(BINS, 3, device="cuda")

    def update(self, confidence, correct):
        bins = (confidence * BINS).long().clamp_(max=BINS - 1)
        rows = torch.stack([torch.ones_like(confidence), confidence, correct.float()], dim=1)
        if "host-sync" in CURES:
            self.totals.index_add_(0, bins, rows)
            return
        for index in range(BINS):
            inside = bins == index  # slow: host-sync update
            if inside.any():  # slow: host-sync update
                self.totals[index] += rows[inside].sum(dim=0)  # slow: host-sync update

    def compute(self):
        counts, confidence, hits = self.totals.cpu().double().unbind(dim=1)
        error = (confidence - hits).abs().sum() / counts.sum()
        return (hits.sum() / counts.sum()).item(), error.item()


def make_classifier():
    layers = [nn.Linear(FEATURES, WIDTH, **HALF), nn.ReLU()]
    for _ in range(2):
        layers += [nn.Linear(WIDTH, WIDTH, **HALF), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(WIDTH, SPECIES, **HALF)).eval()


@torch.no_grad()
def make_test_set(classifier):
    """Labels agree with the classifier for four calls in five."""
    shape = (BATCHES, BATCH, FEATURES)
    calls = torch.empty(shape, dtype=torch.float16, pin_memory="pageable-copy" in CURES)
    labels = torch.randint(SPECIES, (BATCHES, BATCH), device="cuda")
    for index in range(BATCHES):
        batch = torch.randn(BATCH, FEATURES, **HALF)
        calls[index].copy_(batch)
        clear = torch.rand(BATCH, device="cuda") < 0.8
        labels[index] = torch.where(clear, classifier(batch).argmax(dim=1), labels[index])
    return calls, labels


@torch.no_grad()
def evaluate(classifier, calls, labels):
    reliability = Reliability()
    for batch, truth in zip(calls, labels):
        batch = batch.to("cuda", non_blocking=True)  # slow: pageable-copy evaluate
        probabilities = torch.softmax(classifier(batch).float() / TEMPERATURE, dim=1)
        confidence, predicted = probabilities.max(dim=1)
        reliability.update(confidence, predicted == truth)
    return reliability


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    classifier = make_classifier()
    calls, labels = make_test_set(classifier)
    evaluate(classifier, calls[:3], labels[:3])
    torch.cuda.synchronize()

    start = time.perf_counter()
    reliability = evaluate(classifier, calls, labels)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    accuracy, error = reliability.compute()
    print(f"accuracy {accuracy:.4f} calibration error {error:.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
