"""Maps of the strongest cell's mean signal, which need a world but no run."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import ScalarFormatter

from udn_sim.plots import basemap
from udn_sim.plots.basemap import Frame, Key
from udn_sim.radio.channel import Propagation
from udn_sim.results.binning import Grid
from udn_sim.results.wording import plural
from udn_sim.simulation import scenery_of

_AFFORDABLE_LINKS, _FEWEST_ACROSS, _MOST_ACROSS = 4e7, 120, 500
_LABELS = {"rsrp": "RSRP of the strongest cell, dBm", "sinr": "SINR of the strongest cell, dB"}


def draw_coverage(
    propagation: Propagation, quantity: str = "rsrp", ax: Axes | None = None, more: Key | None = None
) -> Axes:
    """Mean levels outdoors, for the lowest UEs. `more` is a further column for the legend."""
    world = propagation.world
    scenery, frame = scenery_of(world), Frame.around(world.area.shape, world.cells)
    across = np.clip(np.sqrt(_AFFORDABLE_LINKS / len(world.cells)), _FEWEST_ACROSS, _MOST_ACROSS)
    grid = Grid.over(scenery.area, world.area.size_m.max() / across)
    places_m = np.stack(np.meshgrid(*(edges_m[1:] - grid.bin_m / 2 for edges_m in grid.edges_m)), axis=2).reshape(-1, 2)
    levels = propagation.coverage(places_m)[1 if quantity == "rsrp" else 2]
    inside = world.area.contains(places_m)
    scale = ScalarMappable(Normalize(*np.percentile(levels[inside] if inside.any() else levels, [1, 99.5])), "magma")
    has_own_figure, ax = ax is None, ax or frame.new_axes()
    pt_per_m = frame.apply(ax)
    outline = basemap.draw_area(ax, scenery.area)
    basemap.paint_bins(ax, grid, scale.to_rgba(levels.reshape(grid.rows, grid.columns)), outline)
    columns = [
        basemap.draw_sites(ax, world.cells, scenery.area, pt_per_m),
        basemap.draw_city(ax, scenery, outline, solid_buildings=True),
        more or [],
    ]
    size = f"{plural(len(world.cells), 'cell')}, {plural(len(world.ues), 'UE')}, seed {world.scenario.seed}"
    basemap.draw_titles(ax, f"{world.scenario.name}: {size}", "Mean levels, without fast fading or the UEs' own walls")
    basemap.draw_scale_bar(ax, frame)
    basemap.draw_colour_bar(ax, scale, _LABELS[quantity], ScalarFormatter())
    basemap.draw_legend(ax, columns)
    if has_own_figure:
        frame.make_room(ax, legend_rows=max(map(len, columns)))
    return ax


def draw_layers(propagation: Propagation, routes_m: np.ndarray) -> Figure:
    """Everything in a scenario, with places [UE, step, xy] that some of its UEs pass."""
    dots = Line2D(
        *routes_m.reshape(-1, 2).T, marker="o", ms=1.2, mew=0, color="#19c3e6", ls="none", zorder=basemap.EVENTS
    )
    key = Line2D([], [], marker="o", ms=3, mew=0, color=dots.get_color(), ls="none")
    ax = draw_coverage(propagation, more=[(key, "where UEs pass")])
    ax.add_artist(dots)
    return basemap.figure_of(ax)
