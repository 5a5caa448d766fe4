"""The figures of docs/choosing-a-policy.md: the game, networks that no policy was tuned on, and moving hotspots."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import udn_sim
from udn_sim.game.paper import INSTANCE

LEARNERS = ["cc-ucb", "kl-ucb", "thompson"]
TUNED_UCB = "cc-ucb,algorithm=3,alpha=0.02,known_cost=true"
IN_NETWORKS = ["random", "nearest", "most-used", *LEARNERS, TUNED_UCB, "contextual", "oracle", "genie"]
# `contextual` was tuned on seeds 1 and 2, at downtown's own speeds and with its drivers at 50 km/h.
SEEDS_AND_SPEEDS = [(11, 2, 15), (12, 8, 25), (13, 5, 45), (14, 10, 60)]


def regrets() -> pd.DataFrame:
    rng, policies = np.random.default_rng(1), [*LEARNERS, "cc-ucb,levels=1"]
    games = [
        {"p": rng.random(arms), "q": rng.random(arms), "cost": rng.uniform(0.1, 0.4, arms), "cost_spread": 0.1}
        for arms in (8, 12, 16, 24, 32) * 4
    ]
    summed = sum(udn_sim.bandit(game | {"steps": 20_000, "runs": 5}, policies).table.regret for game in games)
    return pd.DataFrame({"paper's instance": udn_sim.bandit(INSTANCE, policies).table.regret, "20 random ones": summed})


def in_network(scenario: str | Path, cases: list[dict]) -> pd.DataFrame:
    rows = [udn_sim.run(scenario, policy, settings=case).summary for policy in IN_NETWORKS for case in cases]
    sums = pd.DataFrame(rows).groupby("policy", sort=False).sum(numeric_only=True)
    return pd.DataFrame(
        {
            "measurements per success": sums.measurements / sums.handover_successes,
            "failed attempts": sums.handover_failures / sums.handover_attempts,
            "link failures per UE-minute": sums.link_failures / sums.ue_minutes,
            "outage s per UE-minute": sums.outage_s / sums.ue_minutes,
        }
    )


def after_a_move() -> pd.DataFrame:
    """The share of attempts that are rejected, by minutes since the hotspots moved."""
    shares = {}
    for policy in ("thompson", "thompson,discount=0.998", "thompson,window=600", "contextual"):
        attempts = pd.concat(udn_sim.run("moving-hotspots", policy, seed).handovers for seed in (11, 12))
        attempts = attempts[attempts.time_s >= 600]
        minutes = pd.cut(attempts.time_s % 600 / 60, [0, 1, 2, 5, 10], right=False)
        shares[policy] = (attempts.outcome == "rejected").groupby(minutes, observed=True).mean()
    return pd.DataFrame(shares).T


def main(shared: Path) -> None:
    cases = [
        {"seed": seed, "cells.0.layout.seed": seed, "ues.0.mobility.speed_kmh": walk, "ues.1.mobility.speed_kmh": drive}
        for seed, walk, drive in SEEDS_AND_SPEEDS
    ]
    print(f"Regret\n{regrets().round()}\n", flush=True)
    print(f"downtown\n{in_network('downtown', cases).round(3).to_string()}\n", flush=True)
    melbourne = in_network(shared / "acceptance/melbourne.toml", [{"seed": 11}, {"seed": 12}])
    print(f"melbourne\n{melbourne.round(3).to_string()}\n", flush=True)
    print(f"Rejected attempts, by minutes since the hotspots moved\n{after_a_move().round(3).to_string()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared", help="has acceptance/")
    main(**vars(parser.parse_args()))
