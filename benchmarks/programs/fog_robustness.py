"""Measures how many of a road-sign classifier's predictions survive ever denser fog.

pageable-copy: pin the test images and upload them on a side stream while the model runs.
"""

import sys
import time

import torch
from torch import nn

CURES = set(sys.argv[1:])
SIDE, PATCH, WIDTH, CLASSES = 128, 16, 768, 43
BATCH, BATCHES = 512, 6
DENSITIES = (0.0, 0.1, 0.25, 0.4, 0.6, 0.8)


class SignClassifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Linear(PATCH * PATCH * 3, WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 1536), nn.GELU(), nn.Linear(1536, WIDTH)
            )
            for _ in range(2)
        )
        self.head = nn.Linear(WIDTH, CLASSES)

    def forward(self, images):
        grid = SIDE // PATCH
        patches = images.view(-1, grid, PATCH, grid, PATCH * 3).transpose(2, 3)
        x = self.embed(patches.reshape(len(images), grid * grid, -1))
        for block in self.blocks:
            x = x + block(x)
        return self.head(x.mean(dim=1))


class Loader:
    def __init__(self, images):
        self.batches = images.split(BATCH)

    def __iter__(self):
        for batch in self.batches:
            yield batch.cuda()  # slow: pageable-copy


class PrefetchingLoader:
    def __init__(self, images):
        self.batches = images.pin_memory().split(BATCH)
        self.stream = torch.cuda.Stream()
        self.slots = [(self.batches[0].cuda(), torch.cuda.Event()) for _ in range(2)]

    def __iter__(self):
        for index, batch in enumerate(self.batches):
            buffer, consumed = self.slots[index % 2]
            self.stream.wait_event(consumed)
            with torch.cuda.stream(self.stream):
                buffer.copy_(batch, non_blocking=True)
            torch.cuda.current_stream().wait_stream(self.stream)
            yield buffer
            consumed.record()


def predict(model, loader, density):
    labels = []
    for images in loader:
        # Scales to [-1, 1] and blends towards white.
        foggy = images.half().mul_((1 - density) / 127.5).add_(2 * density - 1)
        labels.append(model(foggy).argmax(dim=1))
    return torch.cat(labels)


@torch.no_grad()
def main():
    torch.manual_seed(0)
    with torch.device("cuda"):
        model = SignClassifier().half().eval()
        images = torch.randint(256, (BATCH * BATCHES, SIDE, SIDE, 3), dtype=torch.uint8).cpu()
    loader = PrefetchingLoader(images) if "pageable-copy" in CURES else Loader(images)
    predict(model, loader, 0.5)
    torch.cuda.synchronize()

    start = time.perf_counter()
    labels = [predict(model, loader, density) for density in DENSITIES]
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    labels = torch.stack(labels).cpu()
    for density, row in zip(DENSITIES, labels):
        print(f"density {density:.2f} unchanged {(row == labels[0]).float().mean().item():.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
