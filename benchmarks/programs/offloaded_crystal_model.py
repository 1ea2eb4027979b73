"""Predicts crystals' formation energies with a network whose layers are streamed from the host.

event-wait: wait for this layer's weights only, not for the next layer's upload as well.
"""

import sys
import time

import torch
import torch.nn.functional as F
from torch.cuda import nvtx

CURES = set(sys.argv[1:])
BATCHES, CRYSTALS, ATOMS, ELEMENTS = 10, 192, 64, 94
LAYERS, WIDTH, HIDDEN = 6, 2048, 4096
BF16 = {"device": "cuda", "dtype": torch.bfloat16}


class WeightStore:
    """Keeps all the layers in pinned memory and two of them on the GPU."""

    def __init__(self):
        shape = (2, HIDDEN, WIDTH)
        self.layers = [
            torch.empty(shape, dtype=torch.bfloat16, pin_memory=True).copy_(
                torch.randn(shape, **BF16) / HIDDEN**0.5
            )
            for _ in range(LAYERS)
        ]
        self.slots = [torch.empty(shape, **BF16) for _ in range(2)]
        self.loaded = [torch.cuda.Event() for _ in range(2)]
        self.stream = torch.cuda.Stream()

    def prefetch(self, layer):
        # The layer before the current one has to be done with this slot.
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            self.slots[layer % 2].copy_(self.layers[layer], non_blocking=True)
        self.loaded[layer % 2].record(self.stream)

    def get(self, layer):
        if "event-wait" in CURES:
            torch.cuda.current_stream().wait_event(self.loaded[layer % 2])
        else:
            torch.cuda.current_stream().wait_stream(self.stream)  # slow: event-wait get weights
        return self.slots[layer % 2]


class EnergyModel:
    def __init__(self):
        self.elements = torch.randn(ELEMENTS, WIDTH, **BF16)
        self.readout = torch.randn(WIDTH, **BF16) / WIDTH**0.5
        self.store = WeightStore()
        self.store.prefetch(0)

    def __call__(self, species, neighbours):
        atoms = F.embedding(species, self.elements)
        for layer in range(LAYERS):
            with nvtx.range("weights"):
                self.store.prefetch((layer + 1) % LAYERS)
                up, down = self.store.get(layer)  # slow: event-wait get weights
            with nvtx.range("message passing"):
                messages = torch.bmm(neighbours, atoms)
                atoms = atoms + F.silu(F.linear(messages, up)) @ down
        return (atoms.mean(dim=1) @ self.readout).float()


def make_batch():
    species = torch.randint(0, ELEMENTS, (CRYSTALS, ATOMS), device="cuda")
    sites = torch.rand(CRYSTALS, ATOMS, 3, device="cuda")
    offsets = sites[:, :, None] - sites[:, None]
    squared = (offsets - offsets.round()).square().sum(dim=3)  # to the nearest periodic image
    return species, torch.softmax(-30 * squared, dim=2).bfloat16()


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    batches = [make_batch() for _ in range(BATCHES)]
    model = EnergyModel()
    for batch in batches[:2]:
        model(*batch)
    torch.cuda.synchronize()

    start = time.perf_counter()
    energies = [model(*batch) for batch in batches]
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    energies = torch.cat(energies)
    print(f"energy mean {energies.mean().item():.4f} lowest {energies.min().item():.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
