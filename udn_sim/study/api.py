"""`udn_sim.compare`."""

import json
import logging
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from udn_sim.api import usable_cores
from udn_sim.errors import InputError
from udn_sim.results import provenance, statistics
from udn_sim.results.directory import STUDY_MARK, claimed, read_summary, replaceable, swap_in, write_summary
from udn_sim.results.spreadsheet import write_csv
from udn_sim.results.study import RUN_FOLDERS, RUN_TABLE, STUDY_FILES, Study
from udn_sim.schema.files import with_files
from udn_sim.schema.loading import ScenarioLike, as_tables
from udn_sim.simulation import Progress
from udn_sim.study.cluster import on_cluster
from udn_sim.study.jobs import PHASE_FIGURES, Job, clear_partial_folders, partial_folder, steady_from_s
from udn_sim.study.plan import Case, Plan
from udn_sim.study.workers import on_local_workers

_NOT_FIGURES = {"format_version", "kind", "name", "seed", "policy", "policy_sha256", "projection"}


def compare(
    scenario: ScenarioLike,
    policies: Any = None,
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    seeds: int | Sequence[int] = 5,
    baseline: str | None = None,
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Study:
    """Run every policy under every combination of `vary`, on the same seeds. `policies` is a list, or names them.

    In an `out` that holds a study, runs that nothing has changed are reused. A failed run does not raise: it is in
    `summary["failures"]`. Without `out` there is no report, and the results last as long as the returned object.
    """
    if workers is not None and (scheduler or workers < 1):
        raise InputError("give either a scheduler or a number of workers, from 1 up")
    plan = Plan(scenario, policies, vary or {}, seeds, baseline, settings or {}, is_remote=bool(scheduler))
    scratch = tempfile.TemporaryDirectory(prefix="udn-sim-") if out is None else None
    directory = Path(scratch.name if scratch else out or "").absolute()
    with claimed(directory):
        runs_folder = _adopt(directory)
        planned = list(plan.jobs(directory / provenance.INPUTS))
        # Seed by seed, so that a study that is cut short has whole pairs.
        by_seed = sorted((job for _, job in planned), key=lambda job: job.seed)
        missing = {job.name: job for job in by_seed if not _is_finished(runs_folder / job.name)}
        if scheduler and missing:
            ending = on_cluster(missing.values(), runs_folder, scheduler)
        else:
            ending = on_local_workers(missing.values(), runs_folder, min(workers or usable_cores(), len(missing)))
        errors: dict[str, str] = {}
        for done, (job, error) in enumerate(ending, 1):
            if error:
                if error not in errors.values():
                    logging.getLogger("udn_sim").warning("A run with seed %d failed: %s", job.seed, error)
                errors[job.name] = error
            if progress:
                progress(done / len(missing))
        study = _conclude(plan, planned, errors, directory, reused=len(planned) - len(missing))
        if out is not None:
            from udn_sim.plots.report import write_report

            write_report(study)
    return Study(directory, scratch)


def _adopt(directory: Path) -> Path:
    """Make sure that whatever a study will replace here is a study's, and clear what a killed one left."""
    replaceable(directory, Study.kind, (*STUDY_FILES, RUN_FOLDERS, provenance.INPUTS))
    (directory / STUDY_MARK).touch()
    (directory / RUN_FOLDERS).mkdir(exist_ok=True)
    clear_partial_folders(directory / RUN_FOLDERS)
    return directory / RUN_FOLDERS


def _is_finished(folder: Path) -> bool:
    try:
        _figures_in(folder)
    except (OSError, ValueError):
        shutil.rmtree(folder, ignore_errors=True)
        return False
    return True


def _figures_in(folder: Path) -> dict[str, Any]:
    summary = read_summary(folder)
    figures = {
        key: value for key, value in summary.items() if key not in _NOT_FIGURES and not isinstance(value, dict | list)
    }
    outcomes = {f"outcome_{outcome}": count for outcome, count in summary["outcomes"].items()}
    return figures | outcomes | summary["failure_classes"] | json.loads((folder / PHASE_FIGURES).read_bytes())


def _conclude(
    plan: Plan, planned: list[tuple[Case, Job]], errors: dict[str, str], directory: Path, reused: int
) -> Study:
    rows = (
        {
            "policy": case.policy,
            "seed": job.seed,
            **_figures_in(directory / RUN_FOLDERS / job.name),
            **case.setting,
            "directory": job.name,
        }
        for case, job in planned
        if job.name not in errors
    )
    runs, first = pd.DataFrame(rows), ["policy", "seed", *plan.vary]
    runs = runs.reindex(columns=[*first, *runs.columns.union(["directory"], sort=False).difference(first, sort=False)])
    scenario_toml = tomli_w.dumps(with_files(as_tables(plan.scenario), lambda file: Path(file.name)))
    summary = {
        "name": plan.scenario.name,
        "policies": plan.policies,
        "baseline": plan.baseline,
        "vary": plan.vary,
        "seeds": plan.seeds,
        "duration_s": plan.scenario.duration_s,
        "warmup_s": plan.scenario.warmup_s,
        "steady_from_s": steady_from_s(plan.scenario.duration_s, plan.scenario.warmup_s),
        "reused_runs": reused,
        "failures": [
            {"policy": case.policy, "seed": job.seed, "setting": case.setting, "error": errors[job.name]}
            for case, job in planned
            if job.name in errors
        ],
        "scenario_toml": scenario_toml,
        "versions": provenance.versions(),
    }
    with partial_folder(directory / RUN_FOLDERS) as folder:
        runs.to_parquet(folder / RUN_TABLE)
        write_csv(runs.drop(columns="directory"), folder / "runs.csv")
        write_csv(statistics.means(runs, list(plan.vary)), folder / "means.csv")
        write_csv(statistics.differences(runs, list(plan.vary), plan.baseline), folder / "differences.csv")
        write_summary(folder, Study.kind, summary)
        swap_in(folder, directory, replaceable(directory, Study.kind, STUDY_FILES))
    return Study(directory)
