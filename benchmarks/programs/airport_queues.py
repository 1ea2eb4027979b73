"""Simulates passengers queueing at three desks in a row, in each of eight airport terminals.

single-stream: simulate each terminal, which is independent of the others, in its own stream.
"""

import sys
import time
from dataclasses import dataclass

import torch

CURES = set(sys.argv[1:])
TERMINALS, DAYS = 8, 256
SERVICE_SECONDS = (9.0, 11.0, 7.0)  # bag drop, security and passport control


@dataclass
class Terminal:
    """Tensors have a row for each passenger and a column for each simulated day."""

    arrivals: torch.Tensor
    services: list[torch.Tensor]
    stream: torch.cuda.Stream


def exponential(passengers, mean):
    return torch.empty(passengers, DAYS, device="cuda").exponential_(1 / mean)


def make_terminal(index):
    passengers = 5200 + 150 * index
    arrivals = exponential(passengers, 14.0 - 0.3 * index).cumsum(dim=0)
    services = [exponential(passengers, mean) for mean in SERVICE_SECONDS]
    stream = torch.cuda.Stream() if "single-stream" in CURES else torch.cuda.current_stream()
    return Terminal(arrivals, services, stream)


def serve(arrivals, service):
    """Returns when each passenger leaves a desk, by the closed form of Lindley's recursion."""
    busy = service.cumsum(dim=0)  # slow: single-stream serve tensor_kernel_scan_outer_dim
    slack = arrivals - busy + service
    idle, _ = slack.cummax(0)  # slow: single-stream serve tensor_kernel_scan_outer_dim_with_indices
    return busy + idle


def mean_minutes(terminal):
    clock = terminal.arrivals
    for service in terminal.services:
        clock = serve(clock, service)  # slow: single-stream serve
    return (clock - terminal.arrivals).mean() / 60


def simulate(terminals):
    minutes = []
    for terminal in terminals:
        with torch.cuda.stream(terminal.stream):
            minutes.append(mean_minutes(terminal))  # slow: single-stream mean_minutes serve
    torch.cuda.synchronize()
    return minutes


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    terminals = [make_terminal(index) for index in range(TERMINALS)]
    torch.cuda.synchronize()
    simulate(terminals)

    start = time.perf_counter()
    minutes = simulate(terminals)
    elapsed = time.perf_counter() - start

    print("minutes_to_gate", " ".join(f"{value.item():.2f}" for value in minutes))
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
