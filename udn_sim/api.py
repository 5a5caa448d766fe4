"""The verbs of the command line, for Python."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from udn_sim.collector import calm_collector
from udn_sim.policy.loader import PolicyChoice, PolicyLike, as_table, load_policy
from udn_sim.results.directory import produce
from udn_sim.results.run import RUN_FILES, SUCCESS_MAP, Run
from udn_sim.schema.loading import ScenarioLike, as_tables, load_scenario
from udn_sim.schema.scenario import Scenario
from udn_sim.schema.text import policy_label
from udn_sim.simulation import Progress, Simulation

PathLike = str | os.PathLike[str]


def resolve(
    scenario: ScenarioLike, policy: PolicyLike | None, seed: int | None, settings: Mapping[str, Any] | None
) -> tuple[Scenario, PolicyChoice]:
    """The valid scenario with everything laid over it, and its policy."""
    table, cls = as_table(policy) if policy is not None else (None, None)
    resolved = load_scenario(scenario, {**(settings or {}), **({"ncl.policy": table} if table else {})}, seed)
    table = as_tables(resolved.ncl.policy)
    return resolved, load_policy({**table, "kind": cls} if cls else table)


def method_label(scenario: Scenario) -> str:
    """The policy, or the event where no policy is asked."""
    return policy_label(as_tables(scenario.ncl.policy)) if scenario.handover.uses_lists else scenario.handover.event


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run(
    scenario: ScenarioLike,
    policy: PolicyLike | None = None,
    seed: int | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    csv: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Run a scenario: a file, a shipped name or a dictionary. `settings` maps dotted keys to values, as `--set` does.

    Without `out` the results last as long as the returned object; `udn_sim.save` keeps them.
    """
    return run_resolved(*resolve(scenario, policy, seed, settings), out, overwrite, csv, threads, progress)


def run_resolved(
    scenario: Scenario,
    policy: PolicyChoice,
    out: PathLike | None,
    overwrite: bool,
    csv: bool,
    threads: int | None,
    progress: Progress | None,
) -> Run:
    def write(folder: Path) -> None:
        Simulation(scenario, policy, folder, threads or usable_cores()).run(progress)

    return produce(out, RUN_FILES, overwrite, Run, write, lambda result: _complete(result, csv))


def save(result: Run, out: PathLike, *, overwrite: bool = False, csv: bool = False) -> Run:
    """Write a run to a directory, as `run(out=...)` would have."""

    def write(folder: Path) -> None:
        for source in (result.directory / name for name in RUN_FILES):
            if source.exists():
                (shutil.copytree if source.is_dir() else shutil.copyfile)(source, folder / source.name)

    return produce(out, RUN_FILES, overwrite, Run, write, lambda saved: _complete(saved, csv))


@calm_collector()
def _complete(result: Run, csv: bool) -> None:
    from udn_sim.plots import plot

    plot(result, out=result.directory / SUCCESS_MAP)
    if csv:
        result.write_csv()
