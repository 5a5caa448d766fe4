"""What every chart with axes shares: colours, panels, labels and a legend."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.ticker import StrMethodFormatter

from udn_sim.errors import InputError
from udn_sim.plots.figures import FONT_PT, INK, VERBATIM, NotebookFigure, figure_of, shortened

Panels = Sequence[Axes] | np.ndarray
Key = list[tuple[Artist, str]]
"""A legend, or one column of it."""
WIDTH_IN = 6.7
# Okabe and Ito's colours for colour-blind readers, without the yellow, which is faint on white.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
GRID: dict[str, Any] = {"color": "#e6e6e6", "linewidth": 0.5}
_DASHES = ("-", (0, (5, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1.2, 1.2)))
_LEGEND_CHARACTERS = 104  # What fits across a figure.


def line_style(number: int) -> dict[str, Any]:
    """Lines differ in their dashes too, for print without colour."""
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": _DASHES[number % len(_DASHES)], "linewidth": 1.3}


def panels(given: Axes | Panels | None, rows: int, columns: int, height_in: float, **layout: Any) -> list[Axes]:
    """The caller's Axes, or else those of a new figure, in reading order."""
    if given is None:
        figure = NotebookFigure((WIDTH_IN, height_in), facecolor="white", layout="constrained")
        layout.setdefault("sharex", True)
        given = figure.subplots(rows, columns, **layout)
    axes = np.ravel(np.array(given, object)).tolist()
    if len(axes) != rows * columns:
        raise InputError(f"this plot needs {rows * columns} Axes, not {len(axes)}")
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set(color=INK, linewidth=0.6)
        ax.tick_params(which="both", labelsize=FONT_PT, width=0.6, colors=INK)
        ax.grid(axis="y", **GRID)
        ax.set_axisbelow(True)
    return axes


def label_axes(ax: Axes, across: str, up: str) -> None:
    """`across` is left out where a panel below shows the same axis."""
    ax.set_ylabel(up, fontsize=FONT_PT, color=INK)
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    if ax.xaxis.get_tick_params().get("labelbottom", True):
        ax.set_xlabel(across, fontsize=FONT_PT, color=INK)


def widen(ax: Axes, least_span: float, within: tuple[float, float] = (-math.inf, math.inf)) -> None:
    """Show at least this much of the vertical axis, so that noise on a flat curve does not fill the panel."""
    low, high = ax.get_ylim()
    span = min(max(high - low, least_span), within[1] - within[0])
    low = min(max((low + high - span) / 2, within[0]), within[1] - span)
    ax.set_ylim(low, low + span)


def mark_times(ax: Axes, times: Iterable[float]) -> list[Artist]:
    return [ax.axvline(time, color="#8c8c8c", linewidth=0.7, linestyle=":", zorder=1) for time in times]


def colour_bar(ax: Axes, colours: ScalarMappable, label: str, height: float = 1, **options: Any) -> Axes:
    """`height` is a share of that of `ax`. Returns the bar's own Axes."""
    beside = ax.inset_axes((1.015, (1 - height) / 2, 0.025, height))
    figure_of(ax).colorbar(colours, cax=beside, **options).set_label(label, fontsize=FONT_PT, color=INK)
    beside.tick_params(labelsize=FONT_PT, length=2.5, width=0.5, colors=INK)
    beside.spines["outline"].set_linewidth(0.5)
    return beside


def finish(axes: list[Axes], has_own_figure: bool, title: str, key: Sequence[tuple[Artist, str]]) -> None:
    """A figure of our own gets a title, and its legend below the data. On a caller's, only the Axes are touched."""
    handles, names = [handle for handle, _ in key], [shortened(name, 80) for _, name in key]
    style: dict[str, Any] = {"fontsize": FONT_PT, "labelcolor": INK, "frameon": False, "handlelength": 2.6}
    figure = figure_of(axes[0])
    if has_own_figure:
        lines = "\n".join(shortened(line, 84) for line in title.split("\n"))
        figure.suptitle(lines, x=0.01, ha="left", fontsize=FONT_PT + 1.5, color=INK, **VERBATIM)
    if not key:
        return
    if has_own_figure:
        columns = max(_LEGEND_CHARACTERS // (max(map(len, names)) + 10), 1)
        legend = figure.legend(handles, names, loc="outside lower center", ncols=columns, **style)
        figure.set_figheight(figure.get_figheight() + 0.18 * -(-len(key) // columns))
    else:
        legend = axes[0].legend(handles, names, **style)
    for text in legend.get_texts():
        text.set(**VERBATIM)
