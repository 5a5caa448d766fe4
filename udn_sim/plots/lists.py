"""One cell's list over time, and what its rounds have shown of each candidate."""

from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from udn_sim.plots import charts
from udn_sim.plots.figures import FONT_PT, VERBATIM, figure_of
from udn_sim.plots.names import cell_names, cell_number
from udn_sim.results.run import Run
from udn_sim.results.timeline import ListCounts, count_lists
from udn_sim.results.wording import plural, title_of

_MOST_ROWS, _NAMED_LINES = 32, 6
_LEFT_OUT, _OTHERS = "#e3e3e3", "#c4c4c4"


def cell_list(
    run: Run, ax: charts.Panels | None = None, cell: int | str | None = None, bin_s: float | None = None
) -> Figure:
    """Each candidate's median place in the lists of `cell`, with running p̂ and q̂. `ax` is three Axes.

    The estimates are plain shares of the run's own rows, so they serve every policy, and may not be the policy's own.
    """
    number = None if cell is None else cell_number(run.cells, cell)
    counts, names = count_lists(run, number, bin_s), cell_names(run.cells)
    arm_names = [names[candidate] for candidate in counts.candidates]
    list_in = max(0.125 * min(len(counts.candidates), _MOST_ROWS), 1.3)
    axes = charts.panels(ax, 3, 1, height_in=list_in + 3.7, height_ratios=[list_in, 1.35, 1.35])
    heard = counts.heard.sum(axis=0)
    named = [arm for arm in np.argsort(-heard, kind="stable")[:_NAMED_LINES] if heard[arm]]
    place_key = _draw_places(axes[0], counts, named, arm_names)
    for panel, estimates, label in zip(axes[1:], counts.estimates(), ("p̂: heard", "q̂: succeeded"), strict=True):
        line_key = _draw_estimates(panel, counts, estimates, named, arm_names)
        charts.label_axes(panel, "Time, s", label)
    rounds = plural(counts.rounds.sum(), "round")
    title = f"{title_of(run.summary)}: cell {names[counts.cell]}, {rounds}"
    charts.finish(axes, ax is None, title, line_key + place_key)
    return figure_of(axes[0])


def _draw_places(ax: Axes, counts: ListCounts, named: list[int], arm_names: list[str]) -> charts.Key:
    arms, places = len(counts.candidates), counts.median_places()
    # Rows go by their mean place in the last half of the lists, where an arm that is left out counts as last.
    late = np.minimum(places[counts.rounds > 0], arms + 1)
    order = np.argsort(late[len(late) // 2 :].mean(axis=0), kind="stable")
    shown = [*named, *order[~np.isin(order, named)]][:_MOST_ROWS]
    rows, last = order[np.isin(order, shown)], max(places[np.isfinite(places)].max(initial=0), 2)
    colours = matplotlib.colormaps["viridis"].with_extremes(over=_LEFT_OUT, bad="white")
    values = np.minimum(places[:, rows].T, 2 * last)
    mesh = ax.pcolormesh(counts.edges_s, np.arange(len(rows) + 1) - 0.5, values, cmap=colours, norm=LogNorm(1, last))
    mesh.set(rasterized=True, gid="places")
    ax.set(xlim=(0, counts.edges_s[-1]), ylim=(len(rows) - 0.5, -0.5))
    ax.set_yticks(range(len(rows)), [arm_names[arm] for arm in rows], **VERBATIM)
    ax.tick_params(axis="y", length=0, labelsize=FONT_PT - 1.5)
    ax.grid(False)
    for arm, tick in zip(rows, ax.get_yticklabels(), strict=True):
        tick.set_fontweight("bold" if arm in named else "normal")
    charts.label_axes(ax, "Time, s", "Candidate cell" + (f" ({len(rows)} of {arms})" if len(rows) < arms else ""))
    ticks = 2 ** np.arange(int(np.log2(last)) + 1)
    beside = charts.colour_bar(ax, mesh, "Median place in the list", ticks=ticks, format="{x:.0f}")
    beside.invert_yaxis()
    beside.minorticks_off()
    key: charts.Key = [(Patch(facecolor=_LEFT_OUT), "left out")] if np.isinf(places[:, rows]).any() else []
    return key + ([] if counts.rounds.all() else [(Patch(facecolor="white", edgecolor=_OTHERS), "no round")])


def _draw_estimates(
    ax: Axes, counts: ListCounts, estimates: np.ndarray, named: list[int], arm_names: list[str]
) -> charts.Key:
    ends_s = counts.edges_s[1:]
    others = ax.plot(ends_s, np.delete(estimates, named, axis=1), color=_OTHERS, linewidth=0.6)
    key: charts.Key = []
    for number, arm in enumerate(named):
        name = f"cell {arm_names[arm]}"
        style: dict[str, Any] = {"marker": "o", "ms": 2.5, "markevery": [-1], "clip_on": False}
        key.append((ax.plot(ends_s, estimates[:, arm], gid=name, **style, **charts.line_style(number))[0], name))
    ax.set(xlim=(0, ends_s[-1]), ylim=(-0.03, 1.03))
    return key + [(line, "other cells") for line in others[:1]]
