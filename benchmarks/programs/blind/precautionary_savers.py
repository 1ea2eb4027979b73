"""Simulates a panel of saving households through booms and recessions (a Krusell-Smith economy).

host-sync: leave the national accounts on the GPU, and download them once after the last quarter.
"""

import sys
import time

import cupy as cp
import numpy as np

CURES = set(sys.argv[1:])
HOUSEHOLDS, QUARTERS, BLOCKS, THREADS = 6_000_000, 1000, 1024, 256
SERIES = ("capital", "consumption", "unemployment", "poverty")
REGIMES = ((1.01, 0.025, 0.60), (0.99, 0.045, 0.40))  # productivity, job loss, job finding

live_quarter = cp.RawKernel(
    r"""
extern "C" __global__ void live_quarter(float* wealth, unsigned char* employed, double* accounts,
                                        int n, int t, float tfp, float lose, float find) {
    const float labour = 1 - accounts[4 * t + 2], k = accounts[4 * t] / labour;
    const float output = tfp * powf(k, 0.36f);
    const float rate = 0.36f * output / k - 0.025f, wage = 0.64f * output;
    float sums[4] = {0, 0, 0, 0};
    for (int h = blockIdx.x * blockDim.x + threadIdx.x; h < n; h += gridDim.x * blockDim.x) {
        unsigned r = h * 0x9e3779b9u + t * 0x85ebca6bu;
        r = (r ^ (r >> 16)) * 0x7feb352du;
        r = (r ^ (r >> 15)) * 0x846ca68bu;
        const float luck = (r >> 8) / 16777216.f, thrift = 0.7f + 0.1f * (h % 7);
        const bool works = employed[h] ? luck > lose : luck < find;
        const float cash = (1 + rate) * wealth[h] + (works ? 0.99f : 0.15f) * wage;
        const float spent = fminf(cash, (0.3f * sqrtf(cash) + 0.02f * cash) / thrift);
        wealth[h] = cash - spent, employed[h] = works;
        sums[0] += cash - spent, sums[1] += spent, sums[2] += !works, sums[3] += spent < 2;
    }
    __shared__ float partial[4][32];
    for (int s = 0; s < 4; ++s) {
        for (int d = 16; d; d /= 2) sums[s] += __shfl_down_sync(0xffffffffu, sums[s], d);
        if (threadIdx.x % 32 == 0) partial[s][threadIdx.x / 32] = sums[s];
    }
    __syncthreads();
    if (threadIdx.x < 4) {
        double total = 0;
        for (int w = 0; w < blockDim.x / 32; ++w) total += partial[threadIdx.x][w];
        atomicAdd(accounts + 4 * (t + 1) + threadIdx.x, total / n);
    }
}
""",
    "live_quarter",
)


class Economy:
    def __init__(self, wealth, employed):
        self.wealth, self.employed = cp.asarray(wealth), cp.asarray(employed)
        accounts = np.zeros((QUARTERS + 1, len(SERIES)))
        accounts[0] = wealth.mean(), 0, 1 - employed.mean(), 0
        self.accounts = cp.asarray(accounts)

    def step(self, quarter, regime):
        arrays = (self.wealth, self.employed, self.accounts)
        scalars = (np.int32(HOUSEHOLDS), np.int32(quarter), *map(np.float32, REGIMES[regime]))
        live_quarter((BLOCKS,), (THREADS,), arrays + scalars)

    def report(self, quarter):
        return [float(value) for value in self.accounts[quarter + 1]]  # slow: host-sync report

    def simulate(self, regimes):
        history = []
        for quarter, regime in enumerate(regimes):
            self.step(quarter, regime)
            if "host-sync" not in CURES:
                history.append(self.report(quarter))  # slow: host-sync report
        if "host-sync" in CURES:
            return self.accounts[1 : len(regimes) + 1].get()
        return np.array(history)


def main():
    rng = np.random.default_rng(3)
    regimes = (np.cumsum(rng.random(QUARTERS) < 1 / 8) % 2).tolist()
    wealth = 20 + 30 * rng.random(HOUSEHOLDS, dtype=np.float32)
    employed = (rng.random(HOUSEHOLDS, dtype=np.float32) > 0.04).astype(np.uint8)
    Economy(wealth, employed).simulate(regimes[:20])
    economy = Economy(wealth, employed)

    cp.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    history = economy.simulate(regimes)
    cp.cuda.runtime.deviceSynchronize()
    elapsed = time.perf_counter() - start

    settled, recession = history[200:], np.array(regimes[200:]) == 1
    for name, series in zip(SERIES, settled.T, strict=True):
        print(f"{name} boom {series[~recession].mean():.4f} bust {series[recession].mean():.4f}")
    print(f"elapsed_ms {elapsed * 1e3:.3f}")


if __name__ == "__main__":
    main()
