"""Pictures of results. Each kind is also a function that draws on matplotlib Axes."""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from udn_sim.errors import InputError, did_you_mean
from udn_sim.plots.animation import replay
from udn_sim.plots.cells import cell_map
from udn_sim.plots.coverage import coverage_map, sinr_map
from udn_sim.plots.failures import failure_causes
from udn_sim.plots.figures import save_figure
from udn_sim.plots.game_curves import game_learning, regret
from udn_sim.plots.graph import handover_graph
from udn_sim.plots.lists import cell_list
from udn_sim.plots.run_curves import learning
from udn_sim.plots.study_charts import intervals, study_failures, study_learning, sweep, trade_off
from udn_sim.plots.study_maps import difference_maps, success_maps
from udn_sim.plots.success import success_map
from udn_sim.plots.timeline import ue_timeline
from udn_sim.results.loading import load

__all__ = [
    "KINDS",
    "cell_list",
    "cell_map",
    "coverage_map",
    "default_kind",
    "difference_maps",
    "failure_causes",
    "game_learning",
    "handover_graph",
    "intervals",
    "learning",
    "plot",
    "regret",
    "replay",
    "sinr_map",
    "study_failures",
    "study_learning",
    "success_map",
    "success_maps",
    "sweep",
    "trade_off",
    "ue_timeline",
]


@dataclass(frozen=True)
class Kind:
    about: str
    draws: dict[str, Callable[..., Any]]
    """By the `kind` in a result's summary. Each takes the result, an optional `ax` and options by keyword."""
    suffix: str = ".png"
    """Of the default file."""


KINDS = {
    "success-map": Kind(
        "Where handovers succeed, with sites, streets and link failures.", {"run": success_map, "study": success_maps}
    ),
    "regret": Kind("Mean cumulative regret, with error bars.", {"game": regret, "paper": regret}),
    "learning": Kind(
        "The figures of merit against time.",
        {"run": learning, "study": study_learning, "game": game_learning, "paper": game_learning},
    ),
    "cell-list": Kind("One cell's list over time, with its estimates of p and q.", {"run": cell_list}),
    "failures": Kind(
        "Failed attempts by outcome, and link failures by class and cause.",
        {"run": failure_causes, "study": study_failures},
    ),
    "coverage": Kind("The mean RSRP of the strongest cell.", {"run": coverage_map}),
    "sinr": Kind("The mean SINR of the strongest cell.", {"run": sinr_map}),
    "cells": Kind("Each cell's success, on the area where it is the strongest.", {"run": cell_map}),
    "graph": Kind("The handover graph on the map, with what each cell learned.", {"run": handover_graph}),
    "timeline": Kind("One UE's signals, scans and handovers around a failure.", {"run": ue_timeline}),
    "replay": Kind("UEs move, scan and hand over, on an offline page or in a GIF.", {"run": replay}, ".html"),
    "difference": Kind("Where policies differ significantly from the baseline.", {"study": difference_maps}),
    "intervals": Kind("Means or paired differences, with their intervals.", {"study": intervals}),
    "trade-off": Kind("Failures against measurements.", {"study": trade_off}),
    "sweep": Kind("The figures of merit against a varied key.", {"study": sweep}),
}


def _fitting(what: str) -> list[str]:
    return [name for name, kind in KINDS.items() if what in kind.draws]


def default_kind(result: Any) -> str:
    """The first of `KINDS` that draws this result."""
    if not (fitting := _fitting(result.summary["kind"])):
        raise InputError(f"no plot draws a {result.summary['kind']}")
    return fitting[0]


def plot(result: Any, kind: str | None = None, out: str | os.PathLike[str] | None = None, **options: Any) -> Any:
    """Draw a result, or the one in a directory. `out` is a file to save it in, such as a PNG, SVG or PDF.

    Returns the Figure; for a replay, the path of its file.
    """
    result = load(result) if isinstance(result, str | os.PathLike) else result
    if not isinstance(getattr(result, "summary", None), dict):
        raise InputError(f"expected results or their directory, not {type(result).__name__}")
    what, kind = result.summary["kind"], kind or default_kind(result)
    fitting = _fitting(what)
    if kind not in KINDS:
        raise InputError(f"unknown kind of plot '{kind}'; {did_you_mean(kind, fitting)}")
    if kind not in fitting:
        raise InputError(
            f"plot {kind} draws a {' or a '.join(KINDS[kind].draws)}, and this is a {what}; "
            f"choose from: {', '.join(fitting)}"
        )
    draw = KINDS[kind].draws[what]
    _, *valid = inspect.signature(draw).parameters
    for option in sorted(options.keys() - valid):
        raise InputError(f"plot {kind} has no option '{option}' for a {what}; {did_you_mean(option, valid)}")
    if draw is replay:
        return replay(result, out, **options)
    figure = draw(result, **options)
    if out is not None and draw is success_map and Path(out).suffix.lower() in (".geojson", ".json"):
        from udn_sim.plots.geojson import write_success_map

        write_success_map(result, Path(out), **options)
    elif out is not None:
        save_figure(figure, Path(out))
    return figure
