"""Serves requests for furniture layouts from a guided diffusion model, run as a CUDA graph.

slow-call: keep the guidance scale in a tensor, so that one capture serves every request.
"""

import math
import sys
import time

import torch
from torch import nn

CURES = set(sys.argv[1:])
COORDINATES, WIDTH, ROOM_TYPES, STEPS = 64, 512, 12, 16
SAMPLES, REQUESTS = 256, 10
ANGLES = [1.45 * (1 - step / STEPS) for step in range(STEPS + 1)]


class Denoiser(nn.Module):
    def __init__(self):
        super().__init__()
        self.rooms = nn.Embedding(ROOM_TYPES + 1, WIDTH)  # The last row means "any room".
        self.times = nn.Parameter(0.1 * torch.randn(STEPS, WIDTH))
        self.enter = nn.Linear(COORDINATES, WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH)
            )
            for _ in range(3)
        )
        self.leave = nn.Linear(WIDTH, COORDINATES)

    def forward(self, x, step, condition):
        h = self.enter(x) + self.times[step] + condition
        for block in self.blocks:
            h = h + block(h)
        return self.leave(h)


class Server:
    def __init__(self, model):
        self.model = model
        self.noise = torch.zeros(SAMPLES, COORDINATES, device="cuda")
        self.layouts = torch.zeros_like(self.noise)
        self.rooms = torch.full((2 * SAMPLES,), ROOM_TYPES, device="cuda")
        self.guidance = torch.ones((), device="cuda")
        self.stream = torch.cuda.Stream()
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            self.denoise(self.guidance)
        torch.cuda.current_stream().wait_stream(self.stream)
        self.graph = self.capture(self.guidance)

    def denoise(self, guidance):
        """DDIM for a model that predicts velocity, with classifier-free guidance."""
        x, condition = self.noise, self.model.rooms(self.rooms)
        for step in range(STEPS):
            guided, free = self.model(torch.cat([x, x]), step, condition).chunk(2)
            velocity = free + guidance * (guided - free)
            turn = ANGLES[step] - ANGLES[step + 1]
            x = math.cos(turn) * x - math.sin(turn) * velocity
        self.layouts.copy_(x)

    def capture(self, guidance):
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=self.stream):  # slow: slow-call capture
            self.denoise(guidance)  # slow: slow-call capture
        return graph

    def answer(self, room, guidance):
        if "slow-call" in CURES:
            self.guidance.fill_(guidance)
        else:
            # A Python number is frozen into the graph, and each request brings its own.
            self.graph = self.capture(guidance)  # slow: slow-call capture
        self.rooms[:SAMPLES].fill_(room)
        self.noise.normal_()
        self.graph.replay()
        return self.layouts.clone()


@torch.no_grad()
def main():
    torch.manual_seed(0)
    server = Server(Denoiser().cuda().eval())
    requests = [(5 * index % ROOM_TYPES, 1.5 + 0.25 * index) for index in range(REQUESTS)]
    for room, guidance in requests[-2:]:
        server.answer(room, guidance)
    torch.cuda.synchronize()

    start = time.perf_counter()
    layouts = [server.answer(room, guidance) for room, guidance in requests]
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print(f"spread {torch.stack(layouts).cpu().std().item():.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
