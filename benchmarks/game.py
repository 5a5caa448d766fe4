"""Steps per CPU second of `udn-sim paper`, beside a plain one-run NumPy loop of Algorithm 1."""

import math
import statistics
import time

import numpy as np

import udn_sim
from udn_sim.game.paper import ALGORITHMS, COSTS, INSTANCE


def plain_loop(steps: int) -> None:
    rng, p, q = np.random.default_rng(1), INSTANCE["p"], INSTANCE["q"]
    looks, hits, costs = np.ones(5), np.ones(5), np.full(5, 0.3)
    attempts, successes = np.ones(5), np.ones(5)
    for step in range(2, steps + 2):
        spread = 1.5 * math.log(step)
        padding = np.sqrt(spread / looks)
        q_upper = successes / attempts + np.sqrt(spread / attempts)
        price = np.maximum(costs / looks - padding, 1e-5) / (hits / looks + padding)
        order = np.argsort(price - q_upper)
        for arm in order[(np.minimum(q_upper, 1) > price)[order]]:
            looks[arm] += 1
            costs[arm] += 0.2 + 0.2 * rng.random()
            if rng.random() < p[arm]:
                hits[arm] += 1
                attempts[arm] += 1
                successes[arm] += rng.random() < q[arm]
                break


def rate(steps: int, work) -> float:
    start_s = time.process_time()
    work()
    return steps / (time.process_time() - start_s)


def main() -> None:
    udn_sim.paper(steps=10, runs=2)
    in_paper = 200_000 * 20 * len(ALGORITHMS) * len(COSTS)
    turns = [(rate(in_paper, udn_sim.paper), rate(200_000, lambda: plain_loop(200_000))) for _ in range(3)]
    ours, plain = map(statistics.median, zip(*turns, strict=True))
    print(f"udn-sim paper / plain NumPy loop: {ours / plain:.0f}x (target 50x)")


if __name__ == "__main__":
    main()
