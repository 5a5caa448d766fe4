"""The figures of docs/procedures.md: what each procedure, parameter set and speed does to failures."""

import argparse
from pathlib import Path

import pandas as pd

import udn_sim

SEEDS = (1, 2, 3)


def figures(scenario: str | Path, settings: dict | None = None) -> dict[str, float]:
    summaries = [udn_sim.run(scenario, seed=seed, settings=settings).summary for seed in SEEDS]
    sums = pd.DataFrame(summaries).sum(numeric_only=True)
    return {
        "link failures": sums.link_failures / sums.ue_minutes,
        "outage s": sums.outage_s / sums.ue_minutes,
        "successes": sums.handover_successes / sums.ue_minutes,
        "failed share": sums.handover_failures / sums.handover_attempts,
        "ping-pong share": sums.ping_pongs / sums.handover_successes,
    }


def main(shared: Path) -> None:
    small = shared / "acceptance/speed-small.toml"
    rows = {name: figures(small, {"handover.procedure": name}) for name in ("baseline", "daps", "conditional", "ltm")}
    rows |= {f"Set {number}": figures(f"hetnet-set{number}") for number in range(1, 6)}
    rows |= {f"{kmh} km/h": figures("hetnet", {"ues.0.mobility.speed_kmh": kmh}) for kmh in (3, 30, 60, 120)}
    for enabled in (False, True):
        settings = {"robustness.enabled": enabled, "duration_s": 600, "warmup_s": 300}
        rows[f"Set 1, robustness {enabled}"] = figures("hetnet-set1", settings)
    print("Amounts are per UE-minute.", pd.DataFrame(rows).T.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared", help="has acceptance/")
    main(**vars(parser.parse_args()))
