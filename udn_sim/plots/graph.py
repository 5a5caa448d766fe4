"""The handover graph on the map: of the whole network, or around one cell."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke

from udn_sim.plots import basemap, success
from udn_sim.plots.basemap import Frame
from udn_sim.plots.charts import Key
from udn_sim.plots.figures import FONT_PT, INK, RED, VERBATIM, figure_of
from udn_sim.plots.names import cell_names, cell_number
from udn_sim.results.binning import places_of, success_rates
from udn_sim.results.pairs import count_pairs, rank_candidates
from udn_sim.results.run import Run
from udn_sim.results.wording import headline, plural, title_of

_THINNEST_PT, _MOST_EDGES, _MOST_LABELS = 0.3, 2500, 16
_SECTOR_REACH = 0.22  # How far from its mast a sector is drawn, as a share of the distance between its tier's sites.
_LABEL_PT, _CHARACTER_PT = 15, 5.5
_ARROW = (0, 0.68, 0.65 + 0.11j, 1, 0.65 - 0.11j, 0.68)  # Its corners, along and across.


def handover_graph(
    run: Run, ax: Axes | None = None, cell: int | str | None = None, min_attempts: int = success.MIN_ATTEMPTS
) -> Figure:
    """Attempts and success between cells, and what leads each cell's lists. With `cell`, all of that one's edges."""
    success.check_min_attempts(min_attempts)
    cell = None if cell is None else cell_number(run.cells, cell)
    nodes_m, scenery = _nodes_m(run), run.scenery
    spacing_m = math.sqrt(scenery.area.area / len(nodes_m))
    edges = _edges(run, nodes_m, cell, min_attempts)
    frame = Frame.around(scenery.area, run.cells) if cell is None else _close_up(nodes_m[cell], edges, spacing_m)
    has_own_figure, ax = ax is None, ax or frame.new_axes()
    pt_per_m = frame.apply(ax)
    basemap.draw_backdrop(ax, scenery)
    stalks_m = np.stack([places_of(run.cells), nodes_m], axis=1)[run.cells.azimuth_deg.notna()]
    ax.add_collection(LineCollection(list(stalks_m), colors="k", linewidths=0.5, zorder=basemap.SITES), autolim=False)
    sites = basemap.draw_sites(ax, run.cells, scenery.area, pt_per_m)
    if cell is None:
        title = headline(run.summary)
        subtitle, lines, marks = _draw_network(ax, edges, min_attempts, spacing_m, pt_per_m)
        columns = [lines, marks, sites]
    else:
        names = cell_names(run.cells)
        title = f"{title_of(run.summary)}: handovers from cell {names[cell]}"
        subtitle, lines, table = _draw_star(ax, edges, min_attempts, pt_per_m, names)
        _label(ax, nodes_m[cell], names[cell], INK, "white")
        columns = [table, lines + sites]
    basemap.draw_titles(ax, title, subtitle)
    success.draw_rate_bar(ax, "attempt")
    frame.finish(ax, columns, has_own_figure)
    return figure_of(ax)


def _nodes_m(run: Run) -> np.ndarray:
    """Sectors stand off their mast along their azimuth, or the edges between them would have no length."""
    cells, azimuths = run.cells, np.radians(run.cells.azimuth_deg.to_numpy(float))
    spacings_m = np.sqrt(run.scenery.area.area / cells.groupby("group").site.transform("nunique").to_numpy())
    headings = np.nan_to_num(np.column_stack([np.sin(azimuths), np.cos(azimuths)]))
    return places_of(cells) + _SECTOR_REACH * spacings_m[:, None] * headings


def _edges(run: Run, nodes_m: np.ndarray, cell: int | None, min_attempts: int) -> pd.DataFrame:
    """Each pair that was tried or listed. With wrap-around, it leads to the nearest copy of its target."""
    from udn_sim.playback import Playback

    edges = count_pairs(run).join(rank_candidates(run), how="outer").fillna({"attempts": 0, "successes": 0})
    edges = edges.astype({"attempts": int}).reset_index().merge(run.neighbours, how="left", on=["source", "target"])
    edges = edges if cell is None else edges[edges.source == cell].copy()
    starts_m, ends_m = (nodes_m[edges[end].to_numpy(int)] for end in ("source", "target"))
    edges[["x_m", "y_m"]] = starts_m
    edges[["east_m", "north_m"]] = Playback(run).world.area.nearest_offsets(starts_m, ends_m)
    edges["rate"] = success_rates(edges.successes.to_numpy(), edges.attempts.to_numpy(), min_attempts)
    return edges


def _steps_m(edges: pd.DataFrame) -> np.ndarray:
    return edges[["east_m", "north_m"]].to_numpy()


def _close_up(centre_m: np.ndarray, edges: pd.DataFrame, spacing_m: float) -> Frame:
    shown_m = centre_m + np.vstack([_steps_m(edges), [(-spacing_m / 2,) * 2, (spacing_m / 2,) * 2]])
    width_m, height_m = 1.15 * np.ptp(shown_m, axis=0)
    size_m = np.array([1, 0.8]) * max(width_m, height_m / 0.8)
    return Frame((shown_m.min(axis=0) + shown_m.max(axis=0) - size_m) / 2, size_m)


def _draw_lines(ax: Axes, edges: pd.DataFrame, min_attempts: int, share: float, widest_pt: float) -> Key:
    """`share` of the way from each source to its target, the busiest on top."""
    edges = edges[edges.attempts > 0].sort_values("attempts", kind="stable")
    if edges.empty:
        return []
    attempts, starts_m = edges.attempts.to_numpy(), places_of(edges)
    colours, greys = success.rate_colours(edges.rate.to_numpy(), attempts, "attempt", min_attempts)
    each_pt = widest_pt / max(attempts[-1], 10)
    segments_m = list(np.stack([starts_m, starts_m + share * _steps_m(edges)], axis=1))
    widths_pt = np.maximum(each_pt * attempts, _THINNEST_PT)
    style: dict[str, Any] = {"capstyle": "butt", "zorder": basemap.EVENTS}
    is_firm = edges.rate.notna().to_numpy()
    # Yellow needs a dark rim to show on white.
    rims = LineCollection(segments_m, linewidths=is_firm * (widths_pt + 0.35), colors="#555555", **style)
    ax.add_collection(rims, autolim=False)
    lines = LineCollection(segments_m, linewidths=widths_pt, colors=colours, gid="edges", **style)
    ax.add_collection(lines, autolim=False)
    key: Key = [
        (Line2D([], [], color=INK, lw=max(each_pt * n, _THINNEST_PT), solid_capstyle="butt"), plural(n, "attempt"))
        for n in sorted({max(attempts[-1] // 5, 1), attempts[-1]})
    ]
    return key + ([] if is_firm.all() else greys[1:])


def _draw_network(
    ax: Axes, edges: pd.DataFrame, min_attempts: int, spacing_m: float, pt_per_m: float
) -> tuple[str, Key, Key]:
    tried = edges[edges.attempts > 0]
    shown = tried.nlargest(_MOST_EDGES, "attempts")
    lines = _draw_lines(ax, shown, min_attempts, 0.5, float(np.clip(0.25 * spacing_m * pt_per_m, 1, 7)))
    marks = _draw_firsts(ax, edges[edges.list_rank == 1], spacing_m, pt_per_m)
    pairs = (f"The busiest {len(shown):,} of " if len(shown) < len(tried) else "") + plural(len(tried), "pair")
    return f"{pairs}; each line runs from the source halfway to the target", lines, marks


def _draw_firsts(ax: Axes, firsts: pd.DataFrame, spacing_m: float, pt_per_m: float) -> Key:
    """Short pointers, which leave the lines under them in view."""
    if firsts.empty:
        return []
    reaches_m = np.sign(_steps_m(firsts) @ (1, 1j)) * min(0.42 * spacing_m, 16 / pt_per_m)
    corners_m = (places_of(firsts) @ (1, 1j))[:, None] + np.outer(reaches_m, _ARROW)
    style: dict[str, Any] = {"facecolors": RED, "edgecolors": RED, "linewidths": 0.6, "gid": "firsts"}
    arrows = PolyCollection(list(np.stack([corners_m.real, corners_m.imag], axis=2)), **style)
    arrows.set(zorder=basemap.EVENTS + 0.5, path_effects=[withStroke(linewidth=1.3, foreground="white")])
    ax.add_collection(arrows, autolim=False)
    return [(Line2D([], [], color=RED, marker=">", ms=4, linewidth=0.6), "towards the top of its lists")]


def _draw_star(
    ax: Axes, edges: pd.DataFrame, min_attempts: int, pt_per_m: float, names: list[str]
) -> tuple[str, Key, Key]:
    """Its table is a column of the legend."""
    lines = _draw_lines(ax, edges, min_attempts, 1, 9)
    style: dict[str, Any] = {"color": "#8c8c8c", "linewidth": 0.7, "linestyle": ":"}
    if len(untried := edges[edges.attempts == 0]):
        ends_m = np.stack([places_of(untried), places_of(untried) + _steps_m(untried)])
        lines.append((ax.plot(*ends_m.transpose(2, 0, 1), zorder=basemap.OUTLINE, **style)[0], "listed, no attempt"))
    named = edges.sort_values(["list_rank", "attempts"], ascending=[True, False])[:_MOST_LABELS]
    characters = max((len(names[target]) for target in named.target), default=0)
    size_m = np.array([max(_LABEL_PT, _CHARACTER_PT * (characters + 1)), _LABEL_PT]) / pt_per_m
    south_west_m, north_east_m = ax.viewLim.get_points()
    places_m = (places_of(named) + _steps_m(named)).clip(south_west_m + size_m / 2, north_east_m - size_m / 2)
    table: Key = []
    for edge, place_m in zip(named.itertuples(), _spread(places_m, size_m), strict=True):
        _label(ax, place_m, names[edge.target], "white", INK)
        table.append((Circle((0, 0), visible=False), _in_words(edge, names[edge.target])))
    subtitle = f"{plural(edges.attempts.sum(), 'attempt')} to {plural((edges.attempts > 0).sum(), 'cell')}"
    if edges.list_rank.notna().any():
        subtitle += "; below, the candidates by their place in its later lists"
    return subtitle, lines, table


def _in_words(edge: Any, target_name: str) -> str:
    words = f"cell {target_name}: "
    words += f"{edge.successes:,.0f} of {edge.attempts:,} succeeded" if edge.attempts else "no attempt"
    for name, estimate in (("p̂", edge.p_estimate), ("q̂", edge.q_estimate)):
        words += "" if math.isnan(estimate) else f", {name} = {estimate:.2f}"
    return words if math.isnan(edge.list_rank) else f"{edge.list_rank:.0f}. {words}"


def _spread(places_m: np.ndarray, size_m: np.ndarray) -> np.ndarray:
    """Push labels of this width and height apart until none hides another."""
    points = (places_m / size_m) @ (1, 1j) + 1e-3 * np.exp(1j * np.arange(len(places_m)))
    for _ in range(30):
        apart = points[:, None] - points
        points = points + (np.sign(apart) * (1 - abs(apart)).clip(0)).sum(axis=1) / 3
    return np.column_stack([points.real, points.imag]) * size_m


def _label(ax: Axes, place_m: np.ndarray, name: str, fill: str, ink: str) -> None:
    disc = {"boxstyle": "round,pad=0.25,rounding_size=0.7", "facecolor": fill, "edgecolor": INK, "linewidth": 0.6}
    style: dict[str, Any] = {"ha": "center", "va": "center_baseline", "zorder": basemap.SITES + 1, "bbox": disc}
    ax.text(
        place_m[0], place_m[1], name if len(name) > 1 else f" {name} ", size=FONT_PT - 1, color=ink, **style | VERBATIM
    )
