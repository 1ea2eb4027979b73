"""Interpolates a day of hourly rain-gauge readings onto a terrain grid, by Barnes's two passes.

implicit-sync: leave the weight matrices' memory in PyTorch's cache between strips of the grid.
"""

import sys
import time

import torch

CURES = set(sys.argv[1:])
GAUGES, HOURS, ROWS, COLUMNS, STRIP = 4096, 24, 768, 512, 16384
RADIUS_KM, SHARPENING, HEIGHT_WEIGHT = 25.0, 0.3, 20.0


def on_terrain(east, north):
    """Returns positions in km. Height is stretched, as rain changes quickly with it."""
    height = 0.8 * torch.sin(east / 40) * torch.cos(north / 55) + 0.3 * torch.sin(north / 13)
    return torch.stack([east, north, HEIGHT_WEIGHT * height], dim=-1)


def make_grid():
    north = torch.arange(ROWS, device="cuda") - ROWS / 2
    east = torch.arange(COLUMNS, device="cuda") - COLUMNS / 2
    north, east = torch.meshgrid(north, east, indexing="ij")
    return on_terrain(east, north).reshape(-1, 3)


def make_gauges():
    """A band of rain crosses the region from west to east."""
    east = (torch.rand(GAUGES, device="cuda") - 0.5) * COLUMNS
    north = (torch.rand(GAUGES, device="cuda") - 0.5) * ROWS
    front = torch.linspace(-COLUMNS / 2, COLUMNS / 2, HOURS, device="cuda")
    behind = (east + 0.2 * north)[:, None] - front
    rain = 6 * torch.exp(-(behind / 60).square()) * (0.5 + torch.rand_like(behind))
    return on_terrain(east, north), rain


def smooth(distances, radius, values):
    exponents = distances.square() * (-1 / radius**2)  # slow: implicit-sync smooth
    weights = torch.softmax(exponents, dim=1)  # slow: implicit-sync smooth
    return weights @ values


def analyse_strip(points, gauges, rain, residuals):
    distances = torch.cdist(points, gauges)  # slow: implicit-sync analyse_strip
    broad = smooth(distances, RADIUS_KM, rain)
    detail = smooth(distances, RADIUS_KM * SHARPENING**0.5, residuals)
    return (broad + detail).clamp_(min=0)


def analyse(grid, gauges, rain, field):
    residuals = rain - smooth(torch.cdist(gauges, gauges), RADIUS_KM, rain)
    for first in range(0, len(grid), STRIP):
        strip = slice(first, first + STRIP)
        field[strip] = analyse_strip(grid[strip], gauges, rain, residuals)
        if "implicit-sync" not in CURES:
            # The whole grid at once ran out of memory.
            torch.cuda.empty_cache()  # slow: implicit-sync analyse


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    grid = make_grid()
    gauges, rain = make_gauges()
    field = torch.empty(len(grid), HOURS, device="cuda")
    analyse(grid[: 2 * STRIP], gauges, rain, field)
    torch.cuda.synchronize()

    start = time.perf_counter()
    analyse(grid, gauges, rain, field)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    daily = field.sum(dim=1)
    print(f"daily rain: mean {daily.mean().item():.3f} mm, most {daily.max().item():.3f} mm")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
