"""`udn-sim compare`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import udn_sim
from udn_sim.cli import options
from udn_sim.cli.places import directory_for, file_safe
from udn_sim.cli.terminal import progress_bar
from udn_sim.errors import InputError


def compare(
    scenario: options.Scenario,
    policies: options.Policies = None,
    vary: Annotated[
        list[str] | None, typer.Option(metavar="KEY=[A,B]", help="Run each of these values. May be repeated.")
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="So many seeds, from the scenario's own up.")] = 5,
    baseline: Annotated[
        str | None, typer.Option(metavar="P", help="Differences are from this. Default: the first.")
    ] = None,
    seed: options.Seed = None,
    settings: options.Settings = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Local processes. Default: all cores.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where results go; a study there is resumed. Default: a new one in runs/."),
    ] = None,
) -> None:
    """Compare policies over settings and seeds, with intervals, maps and a report."""
    from udn_sim.results.study import REPORT

    changes = options.parsed(settings) | ({} if seed is None else {"seed": seed})
    name = file_safe(Path(scenario).stem)
    with directory_for(out, f"{name}-study", overwrite=False) as directory, progress_bar(name) as progress:
        try:
            study = udn_sim.compare(
                scenario,
                policies,
                vary=options.parsed(vary),
                seeds=seeds,
                baseline=baseline,
                settings=changes,
                workers=workers,
                scheduler=scheduler,
                out=directory,
                progress=progress,
            )
        except KeyboardInterrupt:
            print(f"Finished runs are kept; to go on, run this again with --out {directory}", file=sys.stderr)
            raise
    reused = f" ({study.summary['reused_runs']:,} runs were already there)" if study.summary["reused_runs"] else ""
    print(f"{study!r}\n\nResults: {directory}{reused}\nReport:  {directory / REPORT}")
    if failures := study.summary["failures"]:
        raise InputError(
            f"{len(failures):,} of the runs failed; to redo only those, run this again with --out {directory}"
        )
