"""The success map."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from udn_sim.errors import InputError
from udn_sim.plots import basemap
from udn_sim.plots.basemap import Frame
from udn_sim.plots.charts import Key
from udn_sim.plots.figures import RED, figure_of
from udn_sim.results.binning import SuccessCounts, count_successes, link_failure_places, places_of, tries
from udn_sim.results.run import Run
from udn_sim.results.wording import headline, plural

MIN_ATTEMPTS = 5
_UNTRIED, _THIN = "#e3e3e3", "#bdbdbd"
_MOST_SINGLE_MARKS = 150
_LEAST_DISC_SPACING_PT = 11
_WIDEST_DISC = 0.5  # As a share of the discs' spacing, so that the colours under them still show.
_MOST_COVERED = 0.025  # The share of a map that all its discs may cover, for when links fail everywhere.
_SAMPLED_PLACES, _LEAST_SHARE_ON_STREETS = 500, 0.98


def success_map(
    run: Run,
    ax: Axes | None = None,
    per: str = "attempt",
    bin_m: float | None = None,
    min_attempts: int = MIN_ATTEMPTS,
    *,
    colour_bar: bool = True,
    legend: bool = True,
    title: bool = True,
) -> Figure:
    """Where handovers succeed, with sites, streets and link failures.

    `per` is "attempt" or "round". Bins with fewer than `min_attempts` of them are grey. The colours always span 0 to
    100 %, so maps side by side need only one `colour_bar`. Link failures' discs are sized for each map.
    """
    check_min_attempts(min_attempts)
    counts, scenery = count_successes(run, per, bin_m), run.scenery
    frame, has_own_figure = Frame.around(scenery.area, run.cells), ax is None
    ax = ax or frame.new_axes()
    pt_per_m = frame.apply(ax)
    colours, greys = bin_colours(counts, min_attempts)
    city = basemap.paint_map(ax, counts.grid, colours, scenery, keeps_to_streets(run))
    sites = basemap.draw_sites(ax, run.cells, scenery.area, pt_per_m)
    if 0 < counts.tried.sum() <= _MOST_SINGLE_MARKS:
        greys += _draw_single_tries(ax, run, per)
    if counts.link_failures.sum() > _MOST_SINGLE_MARKS:
        failures = draw_failure_discs(ax, counts, pt_per_m)
    else:
        failures = _draw_failure_crosses(ax, run)
    if title:
        basemap.draw_titles(ax, headline(run.summary), _totals_in_words(counts))
    if colour_bar:
        draw_rate_bar(ax, per)
    frame.finish(ax, [greys, failures, sites, city] if legend else [], has_own_figure)
    return figure_of(ax)


def check_min_attempts(min_attempts: int) -> None:
    if not min_attempts >= 1:
        raise InputError(f"min_attempts must be at least 1, not {min_attempts}")


def rate_scale() -> ScalarMappable:
    return ScalarMappable(Normalize(0, 1), "viridis")


def draw_rate_bar(ax: Axes, per: str) -> None:
    basemap.draw_colour_bar(ax, rate_scale(), f"Success per {per}", PercentFormatter(1))


def _totals_in_words(counts: SuccessCounts) -> str:
    tried, failures = counts.tried.sum(), plural(counts.link_failures.sum(), "link failure")
    if not tried:
        return f"No handover {counts.per}s; {failures}"
    share, among = counts.succeeded.sum() / tried, plural(tried, f"finished {counts.per}")
    return f"{share:.1%} of {among} succeeded; {failures}; {counts.grid.bin_m:g} m bins"


def bin_colours(counts: SuccessCounts, min_attempts: int) -> tuple[np.ndarray, Key]:
    return rate_colours(counts.rates(min_attempts), counts.tried, counts.per, min_attempts)


def rate_colours(rates: np.ndarray, tried: np.ndarray, per: str, min_attempts: int) -> tuple[np.ndarray, Key]:
    """RGBA along a new last axis, and the legend of the greys."""
    colours = rate_scale().to_rgba(rates)
    colours[np.isnan(rates)], colours[tried == 0] = to_rgba(_THIN), to_rgba(_UNTRIED)
    key: Key = [(Patch(facecolor=_UNTRIED), f"no {per}")]
    if min_attempts > 1:
        key.append((Patch(facecolor=_THIN), f"under {min_attempts:g} {per}s"))
    return colours, key


def keeps_to_streets(run: Run) -> bool:
    """Whether colouring only the streets would hide nothing, judged by a sample of places."""
    if not len(run.scenery.streets):
        return False
    streets = shapely.STRtree(run.scenery.streets)
    for table in ("rounds", "handovers"):
        for rows in run.batches(table, ["x_m", "y_m"]):
            places = shapely.points(places_of(rows)[:: len(rows) // _SAMPLED_PLACES + 1])
            on_street = np.unique(streets.query(places, "dwithin", distance=1)[0])
            return len(on_street) >= _LEAST_SHARE_ON_STREETS * len(places)
    return True


def _draw_single_tries(ax: Axes, run: Run, per: str) -> Key:
    """With so few that most bins are grey, each is worth showing."""
    places_m, successes = map(np.concatenate, zip(*tries(run, per), strict=True))
    key: Key = []
    for succeeded, name in ((True, "successful"), (False, "failed")):
        if (chosen := successes == succeeded).any():
            style: dict[str, Any] = {"marker": "o", "ms": 4.5, "mec": "black", "mew": 0.5, "ls": "none"}
            style["mfc"] = rate_scale().get_cmap()(float(succeeded))
            ax.plot(*places_m[chosen].T, zorder=basemap.EVENTS, gid=name, **style)
            key.append((Line2D([], [], **style), f"{name} {per}"))
    return key


def _draw_failure_crosses(ax: Axes, run: Run) -> Key:
    style: dict[str, Any] = {"marker": "X", "ms": 5.5, "mfc": RED, "mec": "white", "mew": 0.5, "ls": "none"}
    places_m = np.vstack([np.empty((0, 2)), *link_failure_places(run)])
    ax.plot(*places_m.T, zorder=basemap.EVENTS, gid="link-failures", **style)
    return [(Line2D([], [], **style), "link failure")] if len(places_m) else []


def _summed_in_blocks(values: np.ndarray, side: int) -> np.ndarray:
    for axis in (-2, -1):
        values = np.add.reduceat(values, np.arange(0, values.shape[axis], side), axis)
    return values


def draw_failure_discs(ax: Axes, counts: SuccessCounts, pt_per_m: float, peers: Sequence[SuccessCounts] = ()) -> Key:
    """A disc for each bin, or block of small bins, at its failures' mean place. Its area shows their number.

    `peers` are the maps that share its scale.
    """
    bin_pt = counts.grid.bin_m * pt_per_m
    side = math.ceil(_LEAST_DISC_SPACING_PT / bin_pt)
    in_blocks = _summed_in_blocks(counts.link_failures, side)
    failures = in_blocks[in_blocks > 0]
    most = max(int(_summed_in_blocks(each.link_failures, side).max()) for each in (counts, *peers))
    x_m, y_m = _summed_in_blocks(counts.link_failure_sums_m, side)[:, in_blocks > 0] / failures
    total = max(each.link_failures.sum() for each in (counts, *peers))
    widest_pt, room_pt2 = min(_WIDEST_DISC * side * bin_pt, 9), _MOST_COVERED * counts.tried.size * bin_pt**2
    each_pt2 = min(widest_pt**2 / max(most, 4), 4 / np.pi * room_pt2 / total)  # Of a diameter squared.
    # The white rim sets a disc off from green for readers who cannot tell red from it.
    style: dict[str, Any] = {"linewidths": 0, "zorder": basemap.EVENTS}
    ax.scatter(x_m, y_m, (np.sqrt(each_pt2 * failures) + 0.6) ** 2, color="white", **style)
    ax.scatter(x_m, y_m, each_pt2 * failures, color=RED, gid="link-failures", **style)
    style = {"marker": "o", "color": RED, "mew": 0, "ls": "none"}
    shown = sorted({max(most // 5, 1), most})
    return [(Line2D([], [], ms=math.sqrt(each_pt2 * n), **style), plural(n, "link failure")) for n in shown]
