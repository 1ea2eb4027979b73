"""Grades biopsy slides by pooling the features of their tiles with learned attention queries.

The slides differ in their number of tiles, so each goes through the model alone.

single-stream: deal the slides out to several streams, as one slide's attention fills few SMs.
"""

import random
import sys
import time

import torch
import torch.nn.functional as F
from torch import nn

CURES = set(sys.argv[1:])
SLIDES, FEWEST_TILES, MOST_TILES, FEATURES = 32, 36000, 52000, 384
QUERIES, HEADS, HEAD_WIDTH, GRADES, STREAMS = 128, 8, 64, 6, 8
WIDTH = HEADS * HEAD_WIDTH


class Grader(nn.Module):
    def __init__(self):
        super().__init__()
        self.queries = nn.Parameter(torch.randn(1, HEADS, QUERIES, HEAD_WIDTH))
        self.keys_and_values = nn.Linear(FEATURES, 2 * WIDTH)
        self.head = nn.Sequential(
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, WIDTH),
            nn.GELU(),
            nn.Linear(WIDTH, GRADES),
        )

    def pool(self, tiles):
        projected = self.keys_and_values(tiles).view(1, len(tiles), 2, HEADS, HEAD_WIDTH)
        k, v = projected.permute(2, 0, 3, 1, 4).unbind()
        pooled = F.scaled_dot_product_attention(self.queries, k, v)  # slow: single-stream pool
        return pooled.mean(dim=2).flatten()

    def forward(self, slides, streams):
        if not streams:
            pooled = [self.pool(tiles) for tiles in slides]  # slow: single-stream pool forward
            return self.head(torch.stack(pooled))
        main_stream, pooled = torch.cuda.current_stream(), []
        for stream in streams:
            stream.wait_stream(main_stream)
        for index, tiles in enumerate(slides):
            with torch.cuda.stream(streams[index % len(streams)]):
                pooled.append(self.pool(tiles))
        for stream in streams:
            main_stream.wait_stream(stream)
        return self.head(torch.stack(pooled))


def make_slide():
    count = random.randint(FEWEST_TILES, MOST_TILES)
    tissue = torch.randn(FEATURES, device="cuda")
    return torch.randn(count, FEATURES, device="cuda").add_(tissue)


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    random.seed(0)
    torch.set_float32_matmul_precision("high")
    with torch.device("cuda"):
        grader = Grader().eval()
    slides = [make_slide() for _ in range(SLIDES)]
    slides.sort(key=len, reverse=True)
    streams = [torch.cuda.Stream() for _ in range(STREAMS)] if "single-stream" in CURES else []

    with torch.no_grad():
        grader(slides, streams)
        torch.cuda.synchronize()

        start = time.perf_counter()
        logits = grader(slides, streams)
        torch.cuda.synchronize()
        elapsed = time.perf_counter() - start

    expected = logits.cpu().softmax(dim=1) @ torch.arange(GRADES, dtype=torch.float32)
    print(f"mean grade {expected.mean().item():.4f}, highest {expected.max().item():.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
