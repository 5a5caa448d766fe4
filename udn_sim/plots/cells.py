"""Each cell's success, on the area in which it is the strongest."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from udn_sim.plots import basemap, success
from udn_sim.plots.basemap import Frame
from udn_sim.plots.coverage import propagation_of, survey
from udn_sim.plots.figures import figure_of
from udn_sim.results.binning import Grid, places_of, success_rates
from udn_sim.results.pairs import count_pairs
from udn_sim.results.run import Run
from udn_sim.results.wording import headline, plural

_VOTES_ACROSS_CELL = 0.3  # The side of the square that votes on a place, as a share of a mean cell's.


def cell_map(run: Run, ax: Axes | None = None, min_attempts: int = success.MIN_ATTEMPTS) -> Figure:
    """The success of the attempts that leave each cell. Cells with fewer than `min_attempts` are grey."""
    success.check_min_attempts(min_attempts)
    counts = count_pairs(run).groupby("source").sum().reindex(run.cells.cell, fill_value=0)
    attempts, scenery = counts.attempts.to_numpy(), run.scenery
    rates = success_rates(counts.successes.to_numpy(), attempts, min_attempts)
    colours, greys = success.rate_colours(rates, attempts, "attempt", min_attempts)
    grid, strongest, _, _ = survey(propagation_of(run))
    across_cell = np.sqrt(scenery.area.area / len(run.cells)) / grid.bin_m
    owners = _smoothed(strongest, reach=round(min(_VOTES_ACROSS_CELL * across_cell / 2, 4)))
    frame, has_own_figure = Frame.around(scenery.area, run.cells), ax is None
    ax = ax or frame.new_axes()
    pt_per_m = frame.apply(ax)
    outline = basemap.draw_area(ax, scenery.area)
    basemap.paint_bins(ax, grid, colours[owners], outline)
    width_pt = float(np.clip(0.012 * across_cell * grid.bin_m * pt_per_m, 0.15, 0.5))
    is_dark = (rates < 0.5).mean() > 0.5
    borders = LineCollection(
        _borders_m(grid, owners), colors=to_rgba("w" if is_dark else "k", 0.7), linewidths=width_pt
    )
    borders.set(zorder=basemap.DATA + 0.5, rasterized=True)
    ax.add_collection(borders, autolim=False).set_clip_path(outline)
    city = basemap.draw_city(ax, scenery, outline, solid_buildings=success.keeps_to_streets(run))
    sites = basemap.draw_sites(ax, run.cells, scenery.area, pt_per_m)
    disc_pt = float(np.clip(0.3 * across_cell * grid.bin_m * pt_per_m, 2, 13))
    areas_pt2 = np.bincount(owners.ravel(), minlength=len(colours)) * (grid.bin_m * pt_per_m) ** 2
    is_hidden = (areas_pt2 < np.pi * disc_pt**2 / 4) & run.cells.azimuth_deg.isna().to_numpy()
    if is_hidden.any():
        style: dict[str, Any] = {"edgecolors": "black", "lw": width_pt, "zorder": basemap.EVENTS, "gid": "discs"}
        x_m, y_m = places_of(run.cells)[is_hidden].T
        ax.scatter(x_m, y_m, disc_pt**2, colours[is_hidden], **style)
        greys.append(
            (Line2D([], [], marker="o", ms=8, mfc="none", mec="k", mew=0.5, ls="none"), "cell with little area")
        )
    subtitle = f"{plural(attempts.sum(), 'attempt')}, by source; each cell is painted where it is the strongest"
    basemap.draw_titles(ax, headline(run.summary), subtitle)
    success.draw_rate_bar(ax, "attempt")
    frame.finish(ax, [greys, sites, city], has_own_figure)
    return figure_of(ax)


def _smoothed(owners: np.ndarray, reach: int) -> np.ndarray:
    """The commonest owner within `reach` bins of each, as shadowing would otherwise fray the areas into specks."""
    side = 2 * reach + 1
    smoothed = np.empty_like(owners)
    for row, squares in enumerate(np.lib.stride_tricks.sliding_window_view(np.pad(owners, reach, "edge"), (side,) * 2)):
        votes, places = np.sort(squares.reshape(len(squares), -1)), np.arange(side**2)
        run_lengths = places - np.maximum.accumulate(places * (np.diff(votes, prepend=-1) != 0), axis=1)
        smoothed[row] = votes[np.arange(len(votes)), run_lengths.argmax(axis=1)]
    return smoothed


def _borders_m(grid: Grid, owners: np.ndarray) -> list[np.ndarray]:
    """The bins' edges between two owners, as one line that NaN breaks up."""
    xs_m, ys_m = grid.edges_m
    rows, columns = np.nonzero(np.diff(owners, axis=1))
    upright_m = np.column_stack([xs_m[columns + 1], ys_m[rows], xs_m[columns + 1], ys_m[rows + 1]])
    rows, columns = np.nonzero(np.diff(owners, axis=0))
    level_m = np.column_stack([xs_m[columns], ys_m[rows + 1], xs_m[columns + 1], ys_m[rows + 1]])
    return [np.pad(np.vstack([upright_m, level_m]), ((0, 0), (0, 2)), constant_values=np.nan).reshape(-1, 2)]
