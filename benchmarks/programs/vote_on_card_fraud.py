"""Averages the fraud probabilities of an ensemble whose members' weights stay in host memory.

event-wait: make an upload wait only for the last use of its buffer, not for all queued compute.
"""

import sys
import time

import torch
import torch.nn.functional as F

CURES = set(sys.argv[1:])
MEMBERS, LAYERS, WIDTH = 8, 4, 2048
BATCH, BATCHES = 14_336, 8


class StreamedEnsemble:
    """Holds two members on the GPU: the one that runs and the one that is being uploaded."""

    def __init__(self):
        shape = (LAYERS, WIDTH, WIDTH)
        self.buffers = [torch.empty(shape, dtype=torch.bfloat16, device="cuda") for _ in range(2)]
        self.members = torch.empty((MEMBERS, *shape), dtype=torch.bfloat16, pin_memory=True)
        for member in self.members:
            member.copy_(self.buffers[0].normal_(std=(2 / WIDTH) ** 0.5))
        self.heads = torch.randn(MEMBERS, WIDTH, device="cuda").bfloat16() / WIDTH**0.5
        self.uploads = torch.cuda.Stream()
        self.loaded = [torch.cuda.Event() for _ in range(2)]
        self.released = [torch.cuda.Event() for _ in range(2)]

    def upload(self, member):
        slot = member % 2
        # The buffer must not be overwritten while an earlier member still reads it.
        if "event-wait" in CURES:
            self.uploads.wait_event(self.released[slot])
        else:
            self.uploads.wait_stream(torch.cuda.current_stream())  # slow: event-wait upload
        with torch.cuda.stream(self.uploads):
            self.buffers[slot].copy_(self.members[member], non_blocking=True)
            self.loaded[slot].record()

    def run(self, member, x):
        slot = member % 2
        torch.cuda.current_stream().wait_event(self.loaded[slot])
        for weight in self.buffers[slot]:
            x = F.linear(x, weight).relu_()
        if "event-wait" in CURES:
            self.released[slot].record()
        return (x @ self.heads[member]).float().sigmoid()

    def __call__(self, payments):
        total = torch.zeros(len(payments), device="cuda")
        for member in range(MEMBERS):
            self.upload(member)
            total += self.run(member, payments)
        return total / MEMBERS


def main():
    torch.manual_seed(0)
    ensemble = StreamedEnsemble()
    payments = torch.randn(BATCHES, BATCH, WIDTH, dtype=torch.bfloat16, device="cuda")
    ensemble(payments[0])
    torch.cuda.synchronize()

    start = time.perf_counter()
    risks = [ensemble(batch) for batch in payments]
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    risk = torch.cat(risks).cpu()
    print(f"mean_risk {risk.mean().item():.5f} flagged {(risk > 0.6).sum().item()}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
