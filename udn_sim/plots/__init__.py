"""Pictures of results. Each kind is also a function that draws on a matplotlib Axes."""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from udn_sim.errors import InputError, did_you_mean
from udn_sim.plots.figures import save_figure
from udn_sim.plots.success import success_map
from udn_sim.results.run import Run

__all__ = ["KINDS", "plot", "success_map"]

KINDS: dict[str, Callable[..., Figure]] = {"success-map": success_map}
"""Each takes the result, an optional Axes and options by keyword. Its docstring's first line describes it."""


def plot(
    result: Run | str | os.PathLike[str],
    kind: str = "success-map",
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Figure:
    """Draw a result, or the one in a directory. `out` is a file to save it in, such as a PNG, SVG or PDF."""
    if kind not in KINDS:
        raise InputError(f"unknown kind of plot '{kind}'; {did_you_mean(kind, KINDS)}")
    _, *valid = inspect.signature(KINDS[kind]).parameters
    for option in sorted(options.keys() - valid):
        raise InputError(f"plot {kind} has no option '{option}'; {did_you_mean(option, valid)}")
    figure = KINDS[kind](Run(Path(result)) if isinstance(result, str | os.PathLike) else result, **options)
    if out is not None:
        save_figure(figure, Path(out))
    return figure
