"""The area and the city of a scenario."""

from dataclasses import dataclass

import numpy as np
import shapely

from udn_sim.errors import InputError
from udn_sim.schema.area import Manhattan, MapFile
from udn_sim.schema.layouts import Hex
from udn_sim.schema.limits import MAX_SIDE_M, MIN_SPAN_M
from udn_sim.schema.scenario import Scenario
from udn_sim.world.area import Area
from udn_sim.world.city import City, manhattan, streets_within
from udn_sim.world.layers import Layers
from udn_sim.world.sites import hex_lattice

DEFAULT_SIDE_M = 1000.0
MARGIN_M = 50.0


@dataclass
class Ground:
    area: Area
    city: City
    layers: Layers


def lay_ground(scenario: Scenario) -> Ground:
    layers = Layers(scenario)
    area = _stated_area(scenario) or _area_of_layers(scenario, layers)
    if area.size_m.max() > MAX_SIDE_M:
        raise InputError(f"area: {area.size_m.max() / 1e3:,.0f} km across, over the limit of {MAX_SIDE_M // 1000} km")
    if 4 * area.shape.area < MIN_SPAN_M * area.shape.length and not area.wraps:  # A square of that side just passes.
        raise InputError(f"area: it is narrower than {MIN_SPAN_M} m; the unit is metres, not kilometres or degrees")
    layers.require_near(area.shape)
    grid = scenario.area.map
    city = manhattan(grid, area.size_m) if isinstance(grid, Manhattan) else _city_of_maps(scenario, layers, area)
    if city.streets is None and scenario.needs_streets:
        raise InputError(f"{scenario.needs_streets}: needs streets, but area.map has none within the area")
    return Ground(area, city, layers)


def _area_of_layers(scenario: Scenario, layers: Layers) -> Area:
    if layers.of_maps:
        outline_m = layers.of_maps[0].outline
        return Area(shapely.box(*outline_m.min(axis=0), *outline_m.max(axis=0)))
    sites_m = [rows[["x_m", "y_m"]].to_numpy() for rows in layers.sites.values()]
    return _area_around(scenario, [*sites_m, *(layer.outline for layer in layers.of_traces)])


def _city_of_maps(scenario: Scenario, layers: Layers, area: Area) -> City:
    """Streets come from the first file and buildings from the last, so `area.buildings` replaces the map's own."""
    if not layers.maps or not layers.projection:
        return City()
    to_metres, roads, houses = layers.projection.to_metres, layers.maps[0], layers.maps[-1]
    streets = streets_within(area, to_metres(roads.nodes), roads.edges) if len(roads.edges) else None
    stated = scenario.area.map
    usual_m = (stated if isinstance(stated, MapFile) else MapFile(path="")).building_height_m
    if unknown := int(np.isnan(houses.heights_m).sum()):
        layers.notes.append(f"{unknown:,} buildings have no height, and are taken as {usual_m:g} m")
    return City(streets, shapely.transform(houses.footprints, to_metres), np.nan_to_num(houses.heights_m, nan=usual_m))


def _stated_area(scenario: Scenario) -> Area | None:
    stated = scenario.area
    if stated.width_m and stated.height_m:
        return Area.rectangle(stated.width_m, stated.height_m, stated.wrap_around)
    if stated.polygon_m:
        polygon = shapely.Polygon(stated.polygon_m)
        if not polygon.is_valid or polygon.area < 1:
            reason = shapely.is_valid_reason(polygon) if not polygon.is_valid else "it encloses under 1 m²"
            raise InputError(f"area.polygon_m: not a simple polygon: {reason}")
        return Area(polygon)
    if stated.wrap_around:
        layout = scenario.cells[0].layout
        if not isinstance(layout, Hex) or layout.rings is None:
            raise InputError("area.wrap_around: needs width_m and height_m, or first a hex layout with rings")
        return Area.hex_cluster(layout.rings, layout.spacing_m)
    return Area.rectangle(DEFAULT_SIDE_M, DEFAULT_SIDE_M) if isinstance(stated.map, Manhattan) else None


def _area_around(scenario: Scenario, sites_m: list[np.ndarray]) -> Area:
    """The hull of the sites, with a margin if they are too few to enclose anything."""
    if not sites_m:
        sized = [g.layout for g in scenario.cells if isinstance(g.layout, Hex)]
        lattices_m = [hex_lattice(layout) for layout in sized if layout.count or layout.rings is not None]
        if not lattices_m:
            return Area.rectangle(DEFAULT_SIDE_M, DEFAULT_SIDE_M)
        reach_m = np.abs(np.vstack(lattices_m)).max(axis=0)
        sites_m = [lattice_m + reach_m for lattice_m in lattices_m]
    hull = shapely.multipoints(np.vstack(sites_m)).convex_hull
    return Area(hull if hull.area > hull.length else hull.buffer(MARGIN_M, quad_segs=2))
