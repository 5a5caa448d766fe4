"""CPU time of every shipped policy, procedure, channel and movement, and of every plot, over that of a plain run.

Whole calls of `udn_sim.run` are timed, building the world included, on a small and a large network.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

import udn_sim
from udn_sim import plots
from udn_sim.plots.report import write_report
from udn_sim.policy.loader import shipped_policies


def network(cells: int, ues: int, duration_s: float) -> dict:
    side_m = 110 * cells**0.5
    return {
        "duration_s": duration_s,
        "seed": 7,
        "area": {"width_m": side_m, "height_m": side_m},
        "cells": [{"layout": {"kind": "poisson", "count": cells, "seed": 7}, "capacity": 60, "background_erlang": 20}],
        "ues": [{"count": ues, "mobility": {"kind": "waypoint", "speed_kmh": [3, 40]}}],
        "radio": {"activity": 0.1},
    }


SIZES = {"30 cells": network(30, 100, 200), "400 cells": network(400, 1500, 25)}
CHANGES = {
    **{f"policy {name}": {"ncl.policy": name} for name in shipped_policies()},
    "policy thompson,window=500": {"ncl.policy": "thompson,window=500"},
    **{f"procedure {name}": {"handover.procedure": name} for name in ("conditional", "daps", "ltm")},
    "event a3": {"handover.event": "a3"},
    "parallel scan": {"ncl.scan": "parallel"},
    "robustness": {"robustness.enabled": True},
    **{f"path loss {name}": {"cells.0.path_loss": name} for name in ("uma", "rma", "inh", "log-distance")},
    "sectors": {"cells.0.antenna": "sector"},
    "rician": {"radio.fading": "rician"},
    "indoors": {"ues.0.penetration": "building"},
    "activity by load": {"radio.activity": "load"},
    "wrap-around": {"area.wrap_around": True},
    "buildings, streets": {"area.map": "manhattan", "ues.0.mobility.kind": "streets"},
    "crowds": {"cells.0.background_erlang": "crowds"},
    **{f"movement {name}": {"ues.0.mobility.kind": name} for name in ("static", "straight", "gauss-markov")},
}


def cpu_s(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start_s = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start_s


def ratios(scenario: dict, folder: Path) -> dict[str, float]:
    def run_s(settings: dict) -> float:
        return cpu_s(udn_sim.run, scenario, settings=settings, threads=1)

    plain_s, times_s = [run_s({})], {}
    for number, (name, change) in enumerate(CHANGES.items()):
        times_s[name] = run_s(change)
        if number % 8 == 7:
            plain_s.append(run_s({}))
    run = udn_sim.run(scenario)
    study = udn_sim.compare(scenario, ["cc-ucb", "nearest"], seeds=2, vary={"ncl.cost": [0.05, 0.1]})
    for name, kind in plots.KINDS.items():
        for what, result in (("run", run), ("study", study)):
            if what in kind.draws:
                out = folder / ("replay.html" if name == "replay" else "plot.png")
                times_s[f"plot {name} of a {what}"] = cpu_s(udn_sim.plot, result, name, out)
    times_s["report of 8 runs"] = cpu_s(write_report, study)
    return {name: time_s / pd.Series(plain_s).median() for name, time_s in times_s.items()}


def main() -> None:
    for change in CHANGES.values():  # Compiles, and loads the code.
        udn_sim.run(network(70, 50, 5), settings=change)
    with tempfile.TemporaryDirectory() as folder:
        table = pd.DataFrame({size: ratios(scenario, Path(folder)) for size, scenario in SIZES.items()})
    print("Over cc-ucb with the baseline procedure (target for policies and procedures: 3 at most)")
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
