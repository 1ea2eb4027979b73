"""Trains a cart-pole controller by backpropagating through the simulated dynamics.

launch-rate: capture the whole update (rollout, gradient, descent) in a CUDA graph and replay it.
"""

import sys
import time

import torch
from torch import nn

CURES = set(sys.argv[1:])
CARTS, HORIZON, UPDATES, RATE = 1024, 25, 5, 0.01
DT, GRAVITY, POLE_MASS, TOTAL_MASS, LENGTH, MAX_FORCE = 0.02, 9.8, 0.1, 1.1, 0.5, 10.0
LEVER = POLE_MASS * LENGTH / TOTAL_MASS


def advance(state, force):
    x, speed, angle, spin = state
    sin, cos = angle.sin(), angle.cos()  # slow: launch-rate advance
    push = force / TOTAL_MASS + LEVER * spin * spin * sin  # slow: launch-rate
    inertia = 4 / 3 * LENGTH - LEVER * cos * cos  # slow: launch-rate
    turning = (GRAVITY * sin - cos * push) / inertia  # slow: launch-rate
    speed = speed + DT * (push - LEVER * turning * cos)  # slow: launch-rate
    spin = spin + DT * turning  # slow: launch-rate
    return x + DT * speed, speed, angle + DT * spin, spin  # slow: launch-rate


def rollout(policy, starts):
    state, visited = starts.unbind(dim=1), []
    for _ in range(HORIZON):
        visited.append(torch.stack(state, dim=1))  # slow: launch-rate rollout
        force = MAX_FORCE * policy(visited[-1]).squeeze(1)  # slow: launch-rate
        state = advance(state, force)  # slow: launch-rate
    return torch.stack(visited + [torch.stack(state, dim=1)])


def update(policy, starts, penalties):
    path = rollout(policy, starts)  # slow: launch-rate update
    cost = (path * path * penalties).mean()
    weights = list(policy.parameters())
    gradients = torch.autograd.grad(cost, weights)  # slow: launch-rate
    with torch.no_grad():
        torch._foreach_add_(weights, gradients, alpha=-RATE)
    return cost.detach()


def main():
    torch.manual_seed(0)
    policy = nn.Sequential(nn.Linear(4, 64), nn.Tanh(), nn.Linear(64, 1), nn.Tanh()).cuda()
    penalties = torch.tensor([0.5, 0.05, 4.0, 0.1]).cuda()
    episodes = (0.1 * torch.randn(UPDATES, CARTS, 4)).cuda()
    starts = episodes[0].clone()

    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(2):
            update(policy, starts, penalties)
        if "launch-rate" in CURES:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=side):
                captured_cost = update(policy, starts, penalties)
    torch.cuda.current_stream().wait_stream(side)

    def train_on(episode):
        if "launch-rate" in CURES:
            starts.copy_(episode)
            graph.replay()
            return captured_cost.clone()
        return update(policy, episode, penalties)  # slow: launch-rate

    train_on(episodes[0])
    torch.cuda.synchronize()

    start = time.perf_counter()
    costs = [train_on(episode) for episode in episodes]
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start

    print("costs", " ".join(f"{cost.item():.4f}" for cost in costs))
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
