"""Labels cells by their gene expression, with a network whose blocks are offloaded to the host.

The GPU holds the weights of two blocks: a side stream fetches the next while one computes.

pageable-copy: keep the offloaded weights in pinned memory.
"""

import sys
import time

import torch
import torch.nn.functional as F

CURES = set(sys.argv[1:])
BATCHES, CELLS, GENES, WIDTH, HIDDEN, BLOCKS, TYPES = 3, 16384, 2000, 2048, 8192, 6, 160
BF16 = {"device": "cuda", "dtype": torch.bfloat16}
SHAPES = {"up": (HIDDEN, WIDTH), "down": (WIDTH, HIDDEN)}


def make_weight(outputs, inputs):
    return torch.randn(outputs, inputs, **BF16) * inputs**-0.5


def offload(weight):
    stored = torch.empty(weight.shape, dtype=weight.dtype, pin_memory="pageable-copy" in CURES)
    return stored.copy_(weight)


class OffloadedBlocks:
    """Iterates over the blocks' weights on the GPU. Each is valid until the next is asked for."""

    def __init__(self):
        self.stored = [
            {name: offload(make_weight(*shape)) for name, shape in SHAPES.items()}
            for _ in range(BLOCKS)
        ]
        self.slots = [
            {name: torch.empty(shape, **BF16) for name, shape in SHAPES.items()} for _ in range(2)
        ]
        self.loaded = [torch.cuda.Event() for _ in range(2)]
        self.used = [torch.cuda.Event() for _ in range(2)]
        self.stream = torch.cuda.Stream()

    def fetch(self, block):
        slot = self.slots[block % 2]
        with torch.cuda.stream(self.stream):
            self.used[block % 2].wait()
            for name, weight in self.stored[block].items():
                slot[name].copy_(weight, non_blocking=True)  # slow: pageable-copy fetch
            self.loaded[block % 2].record()

    def __iter__(self):
        for block in range(BLOCKS):
            self.fetch(block)  # slow: pageable-copy fetch
            self.loaded[block % 2].wait()
            yield self.slots[block % 2]
            self.used[block % 2].record()


class Annotator:
    def __init__(self):
        self.embedding = make_weight(WIDTH, GENES)
        self.head = make_weight(TYPES, WIDTH)
        self.blocks = OffloadedBlocks()

    def __call__(self, counts):
        cells = F.linear(torch.log1p(counts), self.embedding)
        for weights in self.blocks:
            hidden = F.gelu(F.linear(F.layer_norm(cells, (WIDTH,)), weights["up"]))
            cells = cells + F.linear(hidden, weights["down"])
        return F.linear(F.layer_norm(cells, (WIDTH,)), self.head).argmax(dim=1)


@torch.inference_mode()
def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    annotator = Annotator()
    atlas = torch.empty(BATCHES, CELLS, GENES, **BF16).exponential_(0.7).floor_()
    torch.cuda.synchronize()
    annotator(atlas[0])
    torch.cuda.synchronize()

    start = time.perf_counter()
    labels = [annotator(counts) for counts in atlas]
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    sizes = torch.bincount(torch.cat(labels).cpu(), minlength=TYPES)
    print(f"commonest type {sizes.argmax().item()} with {sizes.max().item()} cells")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
