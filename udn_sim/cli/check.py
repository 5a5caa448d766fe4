"""`udn-sim check`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from udn_sim.cli import options


def check(
    scenario: options.Scenario,
    policy: options.Policy = None,
    seed: options.Seed = None,
    settings: options.Settings = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    plot: Annotated[
        Path | None, typer.Option("--plot", "--out", metavar="FILE", help="Draw all layers, over the coverage.")
    ] = None,
) -> None:
    """Validate a scenario, estimate its cost and warn of hopeless thresholds."""
    from udn_sim import inspection

    report = inspection.check(scenario, policy, seed, settings=options.parsed(settings), plot=plot)
    if policy and report["policy"] is None:
        options.warn_of_unused_policy(policy)
    print(json.dumps(report, indent=2) if as_json else _in_words(report))


def _rough_time(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.0f} h"


def _in_words(report: dict[str, Any]) -> str:
    time = _rough_time(report["estimated_seconds"])
    rows = {
        "area": f"{report['width_m']:,.0f} x {report['height_m']:,.0f} m",
        "cells": f"{report['cells']:,}",
        "sites": f"{report['sites']:,}",
        "UEs": f"{report['ues']:,}",
        "duration": f"{report['duration_s']:,.10g} s",
        "event": report["event"].upper(),
        "γ": None if report["gamma"] is None else f"{report['gamma']:g} {report['gamma_unit']}",
        "policy": report["policy"],
        "cost": f"roughly {time} on one core, and {report['estimated_memory_mb']:,} MB",
    }
    lines = [f"  {name:<10}{value}" for name, value in rows.items() if value]
    warnings = [f"Warning: {warning}" for warning in report["warnings"]]
    return "\n".join([f"{report['name']} is valid.", *lines, *report["notes"], *warnings])
