"""What every map shares: its frame, the area, streets, buildings, sites, a scale bar and a legend."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import Formatter
from matplotlib.transforms import ScaledTranslation, Transform

from udn_sim.plots.charts import Key, colour_bar
from udn_sim.plots.figures import FONT_PT, INK, VERBATIM, NotebookFigure, figure_of, shortened
from udn_sim.results.binning import Grid, places_of
from udn_sim.results.scenery import Scenery

# Layers, from the bottom.
DATA, CITY, OUTLINE, EVENTS, SITES = range(1, 6)

_BUILDING, _WALL, _STREET = "#fbf8f1", "#b9b2a3", "#8c8c8c"
_TIER_MARKERS = ("^", "s", "D", "v", "p", "h")
_MARGIN, _FARTHEST_SITE = 0.015, 0.25  # As shares of the area's longer side.
_FLATTEST, _TALLEST = 0.25, 1.1  # Height over width.
_MAP_IN, _LEFT_IN, _RIGHT_IN, _TOP_IN = 5.6, 0.15, 0.95, 0.55
SCALE_BAR_IN, LINE_IN = 0.3, 0.185


@dataclass(frozen=True)
class Frame:
    """The part of the plane that a map shows."""

    corner_m: np.ndarray
    size_m: np.ndarray

    @classmethod
    def around(cls, area: shapely.Polygon, cells: pd.DataFrame) -> "Frame":
        """The area and the sites near it; a distant site would shrink the map to nothing."""
        bounds_m, sites_m = np.reshape(area.bounds, (2, 2)), places_of(cells)
        side_m = np.ptp(bounds_m, axis=0).max()
        is_near = (abs(sites_m - sites_m.clip(*bounds_m)) <= _FARTHEST_SITE * side_m).all(axis=1)
        shown_m = np.vstack([bounds_m, sites_m[is_near]])
        width_m, height_m = np.ptp(shown_m, axis=0) + 2 * _MARGIN * side_m
        size_m = np.array([max(width_m, height_m / _TALLEST), max(height_m, width_m * _FLATTEST)])
        return cls((shown_m.min(axis=0) + shown_m.max(axis=0) - size_m) / 2, size_m)

    def new_axes(self) -> Axes:
        """On a figure of its own. The layout is in inches, as a layout engine would draw everything twice."""
        figure = NotebookFigure(facecolor="white")
        figure.set_layout_engine("none")
        ax = figure.add_axes((0, 0, 1, 1))
        self._make_room(ax, legend_rows=0)
        return ax

    def _make_room(self, ax: Axes, legend_rows: int) -> None:
        """Size the figure of `new_axes` for a legend."""
        map_in = _MAP_IN * self.size_m[1] / self.size_m[0]
        below_in = SCALE_BAR_IN + LINE_IN * legend_rows + 0.12
        width_in, height_in = _LEFT_IN + _MAP_IN + _RIGHT_IN, below_in + map_in + _TOP_IN
        figure_of(ax).set_size_inches(width_in, height_in)
        ax.set_position((_LEFT_IN / width_in, below_in / height_in, _MAP_IN / width_in, map_in / height_in))

    def finish(self, ax: Axes, columns: list[Key], has_own_figure: bool) -> None:
        """The scale bar and the legend."""
        draw_scale_bar(ax, self)
        if any(columns):
            draw_legend(ax, columns)
        if has_own_figure:
            self._make_room(ax, legend_rows=max(map(len, columns), default=0))

    def apply(self, ax: Axes) -> float:
        """Show this frame in `ax`. Returns the scale, in points per metre."""
        (west_m, south_m), (east_m, north_m) = self.corner_m, self.corner_m + self.size_m
        ax.set(xlim=(west_m, east_m), ylim=(south_m, north_m), aspect="equal")
        ax.set_axis_off()
        ax.apply_aspect()
        return 72 * ax.bbox.width / ax.figure.dpi / self.size_m[0]


def _path(lines: np.ndarray) -> Path:
    """One path for all the lines, which draws far faster than an artist for each."""
    corners_m, owners = shapely.get_coordinates(lines, return_index=True)
    return Path(corners_m, np.where(np.diff(owners, prepend=-1), Path.MOVETO, Path.LINETO))


def _rings(polygons: np.ndarray | shapely.Polygon) -> Path:
    return _path(shapely.get_rings(shapely.orient_polygons(polygons)))


def draw_area(ax: Axes, area: shapely.Polygon) -> PathPatch:
    """Returns the outline, for clipping."""
    outline = PathPatch(_rings(area), fill=False, edgecolor=INK, linewidth=0.7, capstyle="round", zorder=OUTLINE)
    ax.add_artist(outline)
    return outline


def paint_bins(ax: Axes, grid: Grid, colours: np.ndarray, outline: PathPatch) -> None:
    """`colours` is [row, column, RGBA]. As vectors, the bins would show hairline gaps in most PDF viewers."""
    ax.pcolormesh(*grid.edges_m, colours, rasterized=True, zorder=DATA).set_clip_path(outline)


def _paint_streets(ax: Axes, grid: Grid, colours: np.ndarray, outline: PathPatch, scenery: Scenery) -> None:
    """Give each stretch of street, over its whole width, the colour of the bin that its middle line runs through."""
    corners_m, owners = shapely.get_coordinates(shapely.segmentize(scenery.streets, grid.bin_m / 4), return_index=True)
    points_m = corners_m @ (1, 1j)
    is_piece = (np.diff(owners) == 0) & (np.diff(points_m) != 0)
    middles_m, steps_m = (corners_m[:-1] + corners_m[1:])[is_piece] / 2, np.diff(points_m)[is_piece]
    palette, shades = np.unique(colours.reshape(-1, 4)[grid.locate(middles_m)], axis=0, return_inverse=True)
    along_m = steps_m / abs(steps_m) * _street_width_m(scenery, grid.bin_m) / 2
    for reach_m in (steps_m / 2 + along_m, steps_m / 2):  # The first, longer coat fills the corners of junctions.
        spokes_m = np.outer(reach_m, (1, 1, -1, -1)) + np.outer(1j * along_m, (-1, 1, 1, -1))
        boxes_m = middles_m[:, None] + np.stack([spokes_m.real, spokes_m.imag], axis=2)
        paths = [Path.make_compound_path_from_polys(boxes_m[shades.ravel() == i]) for i in range(len(palette))]
        style: dict[str, Any] = {"linewidths": 0, "antialiaseds": False, "snap": False, "rasterized": True}
        coat = PathCollection(paths, facecolors=palette, zorder=DATA, **style)
        ax.add_collection(coat, autolim=False).set_clip_path(outline)


def _street_width_m(scenery: Scenery, bin_m: float) -> float:
    """From wall to wall of the narrower streets: on a real map, wider strokes run together and spill into yards."""
    if not len(scenery.buildings):
        return bin_m / 2
    middles = shapely.centroid(scenery.streets[:: len(scenery.streets) // 200 + 1])
    _, to_walls_m = shapely.STRtree(scenery.buildings).query_nearest(middles, return_distance=True)
    return float(np.clip(2.05 * np.percentile(to_walls_m, 25), bin_m / 3, 40))


def draw_city(ax: Axes, scenery: Scenery, outline: PathPatch, solid_buildings: bool) -> Key:
    """Solid buildings hide the data under them, which suits UEs that keep to the streets."""
    key: Key = []
    if len(scenery.buildings):
        fill = _BUILDING if solid_buildings else "none"
        style: dict[str, Any] = {"facecolor": fill, "edgecolor": _WALL, "linewidth": 0.5}
        ax.add_artist(PathPatch(_rings(scenery.buildings), zorder=CITY, **style)).set_clip_path(outline)
        key.append((Patch(**style), "building"))
    if len(scenery.streets):
        style = {"color": _STREET, "linewidth": 0.4, "alpha": 0.7}
        ax.add_artist(PathPatch(_path(scenery.streets), fill=False, zorder=CITY, **style)).set_clip_path(outline)
        key.append((Line2D([], [], **style), "street"))
    return key


def paint_map(ax: Axes, grid: Grid, colours: np.ndarray, scenery: Scenery, on_streets: bool) -> Key:
    """The area and its city, with the bins' colours on the streets alone or else everywhere."""
    outline = draw_area(ax, scenery.area)
    if on_streets:
        _paint_streets(ax, grid, colours, outline, scenery)
    else:
        paint_bins(ax, grid, colours, outline)
    return draw_city(ax, scenery, outline, solid_buildings=on_streets)


def draw_backdrop(ax: Axes, scenery: Scenery) -> None:
    """The area and its city, faintly and under all else, for maps whose data are lines. It may exceed the frame."""
    style: dict[str, Any] = {"zorder": DATA, "linewidth": 0.5}
    ax.add_artist(PathPatch(_rings(scenery.area), fill=False, edgecolor=_STREET, **style))
    if len(scenery.buildings):
        ax.add_artist(PathPatch(_rings(scenery.buildings), facecolor="#f3f1ec", edgecolor="none", **style))
    elif len(scenery.streets):
        ax.add_artist(PathPatch(_path(scenery.streets), fill=False, edgecolor="#dddddd", **style))


def draw_sites(ax: Axes, cells: pd.DataFrame, area: shapely.Polygon, pt_per_m: float) -> Key:
    """A shape for each tier, and a stroke along each sector's azimuth."""
    key: Key = []
    west_m, east_m, south_m, north_m = ax.axis()
    cells = cells[cells.x_m.between(west_m, east_m) & cells.y_m.between(south_m, north_m)]
    if cells.empty:
        return key
    tiers = cells.tier.unique().tolist()
    names = [f"site, {shortened(tier, 18)}" for tier in tiers] if len(tiers) > 1 else ["site"]
    if len(tiers) > len(_TIER_MARKERS):
        names[len(_TIER_MARKERS) - 1 :] = ["site, other tiers"]
    shapes = np.minimum(pd.Index(tiers).get_indexer(cells.tier), len(names) - 1)
    for shape, name in enumerate(names):
        tier = cells[shapes == shape]
        sites, sectors = tier.drop_duplicates("site"), tier.dropna(subset="azimuth_deg")
        size_pt = float(np.clip(0.2 * pt_per_m * math.sqrt(area.area / len(sites)), 1.2, 6.5))
        if len(sectors):
            _draw_sectors(ax, sectors, 1.7 * size_pt / pt_per_m, size_pt / 5)
        style: dict[str, Any] = {"marker": _TIER_MARKERS[shape], "linestyle": "none", "mfc": "white", "mec": "black"}
        size_pt *= 0.8 if shape else 1  # A triangle looks smaller than the other shapes.
        ax.plot(
            sites.x_m,
            sites.y_m,
            markersize=size_pt,
            mew=size_pt / 8,
            zorder=SITES + 0.1,
            clip_on=False,
            gid=name,
            **style,
        )
        key.append((Line2D([], [], markersize=5.5, mew=0.8, **style), name))
    if cells.azimuth_deg.notna().any():
        key.append((Line2D([], [], color="black", linewidth=1.2), "sector's azimuth"))
    return key


def _draw_sectors(ax: Axes, sectors: pd.DataFrame, length_m: float, width_pt: float) -> None:
    masts_m, azimuths = places_of(sectors), np.radians(sectors.azimuth_deg.to_numpy())
    tips_m = masts_m + length_m * np.column_stack([np.sin(azimuths), np.cos(azimuths)])
    strokes = _path(shapely.linestrings(np.stack([masts_m, tips_m], axis=1)))
    for colour, weight in (("white", 2), ("black", 1)):
        style: dict[str, Any] = {"color": colour, "linewidth": weight * width_pt, "capstyle": "round"}
        ax.add_artist(PathPatch(strokes, fill=False, zorder=SITES, clip_on=False, gid=f"sectors-{colour}", **style))


def _moved(ax: Axes, right_in: float, up_in: float) -> Transform:
    """The Axes' coordinates, shifted by a length that does not depend on its size."""
    return ax.transAxes + ScaledTranslation(right_in, up_in, figure_of(ax).dpi_scale_trans)


def draw_scale_bar(ax: Axes, frame: Frame) -> None:
    longest_m = frame.size_m[0] / 4
    decade_m = 10.0 ** math.floor(math.log10(longest_m))
    length_m = max(step * decade_m for step in (1, 2, 5) if step * decade_m <= longest_m)
    end, below = _MARGIN + length_m / frame.size_m[0], _moved(ax, 0, -0.1)
    style: dict[str, Any] = {"color": INK, "transform": below, "clip_on": False}
    ax.add_artist(Line2D([_MARGIN, end], [0, 0], linewidth=1.2, marker="|", markersize=5, mew=1.2, **style))
    label = f"{length_m / 1000:g} km" if length_m >= 1000 else f"{length_m:g} m"
    ax.text(end + 0.015, 0, label, fontsize=FONT_PT, va="center_baseline", **style)


def draw_titles(ax: Axes, title: str, subtitle: str) -> None:
    style: dict[str, Any] = {"color": INK, **VERBATIM}
    ax.set_title(shortened(title, 84), loc="left", x=_MARGIN, y=1, pad=18, fontsize=FONT_PT + 1.5, **style)
    ax.text(_MARGIN, 1, subtitle, transform=_moved(ax, 0, 0.06), fontsize=FONT_PT, **style)


def draw_colour_bar(ax: Axes, colours: ScalarMappable, label: str, ticks: Formatter) -> None:
    west_m, east_m, south_m, north_m = ax.axis()
    height = min(0.96, 0.6 * (east_m - west_m) / (north_m - south_m))
    colour_bar(ax, colours, label, height, format=ticks)


def draw_legend(ax: Axes, columns: list[Key]) -> None:
    rows, blank = max(map(len, columns)), (Patch(visible=False), "")
    key = [entry for column in columns if column for entry in column + [blank] * (rows - len(column))]
    legend = ax.legend(
        [handle for handle, _ in key],
        [label for _, label in key],
        loc="upper left",
        bbox_to_anchor=(_MARGIN, 0),
        bbox_transform=_moved(ax, 0, -SCALE_BAR_IN),
        ncols=len(key) // rows,
        fontsize=FONT_PT,
        labelcolor=INK,
        frameon=False,
        borderpad=0,
        borderaxespad=0,
        handlelength=1.3,
        handletextpad=0.6,
        columnspacing=1.6,
    )
    for text in legend.get_texts():
        text.set(**VERBATIM)
