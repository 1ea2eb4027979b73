"""Samples the next motions of a fleet of robot arms from a flow-matching policy, in a CUDA graph.

slow-call: capture the sampler once and copy each tick's inputs into its tensors, instead of
capturing and instantiating a new graph whenever the inputs are new tensors.
"""

import sys
import time

import torch
from torch import nn

CURES = set(sys.argv[1:])
TICKS, ARMS, OBSERVED, MOTION, WIDTH, BLOCKS, FLOW_STEPS = 20, 256, 512, 128, 1024, 3, 10
BF16 = {"device": "cuda", "dtype": torch.bfloat16}


def make_block():
    return nn.Sequential(
        nn.LayerNorm(WIDTH, **BF16),
        nn.Linear(WIDTH, 2 * WIDTH, **BF16),
        nn.SiLU(),
        nn.Linear(2 * WIDTH, WIDTH, **BF16),
    )


class FlowPolicy(nn.Module):
    def __init__(self):
        super().__init__()
        self.observe = nn.Linear(OBSERVED, WIDTH, **BF16)
        self.clock = nn.Parameter(0.1 * torch.randn(FLOW_STEPS, 1, WIDTH, **BF16))
        self.lift = nn.Linear(MOTION, WIDTH, **BF16)
        self.blocks = nn.ModuleList(make_block() for _ in range(BLOCKS))
        self.velocity = nn.Linear(WIDTH, MOTION, **BF16)

    def forward(self, observation, motion):
        for context in self.observe(observation) + self.clock:
            hidden = self.lift(motion) + context
            for block in self.blocks:
                hidden = hidden + block(hidden)
            motion = motion.add(self.velocity(hidden), alpha=1 / FLOW_STEPS)
        return motion


class GraphedSampler:
    def __init__(self, policy, *example):
        self.policy = policy
        self.output = torch.empty(ARMS, MOTION, **BF16)
        self.stream, self.pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            for _ in range(2):
                self.output.copy_(policy(*example))
        torch.cuda.synchronize()
        self.capture([tensor.clone() for tensor in example])

    def capture(self, inputs):
        graph = torch.cuda.CUDAGraph()  # slow: slow-call capture
        with torch.cuda.stream(self.stream):
            graph.capture_begin(pool=self.pool)  # slow: slow-call capture
            self.output.copy_(self.policy(*inputs))  # slow: slow-call capture
            graph.capture_end()  # slow: slow-call capture
        self.graph, self.inputs = graph, inputs  # slow: slow-call capture

    def __call__(self, *inputs):
        if "slow-call" in CURES:
            for static, tensor in zip(self.inputs, inputs):
                static.copy_(tensor)
        elif any(new.data_ptr() != old.data_ptr() for new, old in zip(inputs, self.inputs)):
            # A graph reads the addresses that it was captured with.
            self.capture(inputs)  # slow: slow-call capture __call__
        self.graph.replay()  # slow: slow-call __call__
        return self.output


def serve(sampler, observations, noises, motions):
    for observation, noise, motion in zip(observations, noises, motions):
        motion.copy_(sampler(observation, noise))


@torch.no_grad()
def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    observations = torch.randn(TICKS, ARMS, OBSERVED, **BF16)
    noises = torch.randn(TICKS, ARMS, MOTION, **BF16)
    motions = torch.empty_like(noises)
    sampler = GraphedSampler(FlowPolicy().eval(), observations[0], noises[0])
    serve(sampler, observations[:4], noises, motions)
    torch.cuda.synchronize()

    start = time.perf_counter()
    serve(sampler, observations, noises, motions)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print(f"mean size of a motion {motions.cpu().float().norm(dim=2).mean().item():.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
