"""Maps of the strongest cell's mean signal, which need a world but no run."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import ScalarFormatter

from udn_sim.plots import basemap
from udn_sim.plots.basemap import Frame
from udn_sim.plots.charts import Key
from udn_sim.plots.figures import figure_of
from udn_sim.results.binning import Grid
from udn_sim.results.run import Run
from udn_sim.results.wording import plural

if TYPE_CHECKING:
    from udn_sim.radio.channel import Propagation

_AFFORDABLE_LINKS, _FEWEST_ACROSS, _MOST_ACROSS = 4e7, 120, 500
_LABELS = {"rsrp": "RSRP of the strongest cell, dBm", "sinr": "SINR of the strongest cell, dB"}


def propagation_of(run: Run) -> "Propagation":
    from udn_sim.playback import Playback

    return Playback(run).propagation


def coverage_map(run: Run, ax: Axes | None = None) -> Figure:
    """The mean RSRP of the strongest cell in a run's world."""
    return figure_of(draw_coverage(propagation_of(run), "rsrp", ax))


def sinr_map(run: Run, ax: Axes | None = None) -> Figure:
    """The mean SINR of the strongest cell in a run's world."""
    return figure_of(draw_coverage(propagation_of(run), "sinr", ax))


def survey(propagation: "Propagation") -> tuple[Grid, np.ndarray, np.ndarray, np.ndarray]:
    """As fine a grid as is affordable, with each bin's strongest cell, RSRP in dBm and SINR in dB: [row, column]."""
    world = propagation.world
    across = np.clip(np.sqrt(_AFFORDABLE_LINKS / len(world.cells)), _FEWEST_ACROSS, _MOST_ACROSS)
    grid = Grid.over(world.area.shape, world.area.size_m.max() / across)
    cells, rsrp_dbm, sinr_db = (values.reshape(grid.rows, -1) for values in propagation.coverage(_middles_m(grid)))
    return grid, cells, rsrp_dbm, sinr_db


def _middles_m(grid: Grid) -> np.ndarray:
    return np.stack(np.meshgrid(*(edges_m[1:] - grid.bin_m / 2 for edges_m in grid.edges_m)), axis=2).reshape(-1, 2)


def draw_coverage(
    propagation: "Propagation", quantity: str = "rsrp", ax: Axes | None = None, more: Key | None = None
) -> Axes:
    """Mean levels outdoors, for the lowest UEs. `more` is a further column for the legend."""
    from udn_sim.simulation import scenery_of

    world = propagation.world
    scenery, frame = scenery_of(world), Frame.around(world.area.shape, world.cells)
    grid, _, rsrp_dbm, sinr_db = survey(propagation)
    levels = rsrp_dbm if quantity == "rsrp" else sinr_db
    inside = world.area.contains(_middles_m(grid)).reshape(levels.shape)
    scale = ScalarMappable(Normalize(*np.percentile(levels[inside] if inside.any() else levels, [1, 99.5])), "magma")
    has_own_figure, ax = ax is None, ax or frame.new_axes()
    pt_per_m = frame.apply(ax)
    outline = basemap.draw_area(ax, scenery.area)
    basemap.paint_bins(ax, grid, scale.to_rgba(levels), outline)
    columns = [
        basemap.draw_sites(ax, world.cells, scenery.area, pt_per_m),
        basemap.draw_city(ax, scenery, outline, solid_buildings=True),
        more or [],
    ]
    size = f"{plural(len(world.cells), 'cell')}, {plural(len(world.ues), 'UE')}, seed {world.scenario.seed}"
    subtitle = "Mean levels, without fast fading or the UEs' own walls"
    if quantity == "sinr" and world.scenario.radio.activity == "load":
        subtitle += "; all cells at full load"
    basemap.draw_titles(ax, f"{world.scenario.name}: {size}", subtitle)
    basemap.draw_colour_bar(ax, scale, _LABELS[quantity], ScalarFormatter())
    frame.finish(ax, columns, has_own_figure)
    return ax


def draw_layers(propagation: "Propagation", routes_m: np.ndarray) -> Figure:
    """Everything in a scenario, with places [UE, step, xy] that some of its UEs pass."""
    dots = Line2D(
        *routes_m.reshape(-1, 2).T, marker="o", ms=1.2, mew=0, color="#19c3e6", ls="none", zorder=basemap.EVENTS
    )
    key = Line2D([], [], marker="o", ms=3, mew=0, color=dots.get_color(), ls="none")
    ax = draw_coverage(propagation, more=[(key, "where UEs pass")])
    ax.add_artist(dots)
    return figure_of(ax)
