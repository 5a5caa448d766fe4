"""What every chart with axes shares: colours, panels, labels and a legend."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from udn_sim.errors import InputError
from udn_sim.plots.figures import FONT_PT, INK, VERBATIM, NotebookFigure, shortened

Panels = Sequence[Axes] | np.ndarray
WIDTH_IN = 6.7
# Okabe and Ito's colours for colour-blind readers, without the yellow, which is faint on white.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
_DASHES = ("-", (0, (5, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1.2, 1.2)))
_LEGEND_CHARACTERS = 104  # What fits across a figure.


def line_style(number: int) -> dict[str, Any]:
    """Lines differ in their dashes too, for print without colour."""
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": _DASHES[number % len(_DASHES)], "linewidth": 1.3}


def panels(given: Axes | Panels | None, rows: int, columns: int, height_in: float, **layout: Any) -> list[Axes]:
    """The caller's Axes, or else those of a new figure, in reading order."""
    if given is None:
        figure = NotebookFigure((WIDTH_IN, height_in), facecolor="white", layout="constrained")
        given = figure.subplots(rows, columns, sharex=True, **layout)
    axes = np.ravel(np.array(given, object)).tolist()
    if len(axes) != rows * columns:
        raise InputError(f"this plot needs {rows * columns} Axes, not {len(axes)}")
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set(color=INK, linewidth=0.6)
        ax.tick_params(which="both", labelsize=FONT_PT, width=0.6, colors=INK)
        ax.grid(axis="y", color="#e6e6e6", linewidth=0.5)
        ax.set_axisbelow(True)
    return axes


def label_axes(ax: Axes, across: str, up: str) -> None:
    """`across` is left out where a panel below shows the same axis."""
    ax.set_ylabel(up, fontsize=FONT_PT, color=INK)
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    if ax.xaxis.get_tick_params().get("labelbottom", True):
        ax.set_xlabel(across, fontsize=FONT_PT, color=INK)


def mark_times(ax: Axes, times: Iterable[float]) -> list[Artist]:
    return [ax.axvline(time, color="#8c8c8c", linewidth=0.7, linestyle=":", zorder=1) for time in times]


def finish(axes: list[Axes], has_own_figure: bool, title: str, key: Sequence[tuple[Any, str]]) -> None:
    """A figure of our own gets a title, and its legend below the data. On a caller's, only the Axes are touched."""
    handles, names = [handle for handle, _ in key], [shortened(name, 80) for _, name in key]
    style: dict[str, Any] = {"fontsize": FONT_PT, "labelcolor": INK, "frameon": False, "handlelength": 2.6}
    figure = axes[0].figure
    if has_own_figure:
        figure.suptitle(shortened(title, 84), x=0.01, ha="left", fontsize=FONT_PT + 1.5, color=INK, **VERBATIM)
    if not key:
        return
    if has_own_figure:
        columns = max(_LEGEND_CHARACTERS // (max(map(len, names)) + 10), 1)
        legend = figure.legend(handles, names, loc="outside lower center", ncols=columns, **style)
        figure.figure.set_figheight(figure.figure.get_figheight() + 0.18 * -(-len(key) // columns))
    else:
        legend = axes[0].legend(handles, names, **style)
    for text in legend.get_texts():
        text.set(**VERBATIM)
