"""Lay a scenario's files and shapes on one plane: the area, the city and the sites that files fix."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from udn_sim.errors import InputError
from udn_sim.projection import Projection
from udn_sim.schema.area import Manhattan
from udn_sim.schema.layouts import Hex, Points, SiteFile
from udn_sim.schema.limits import MAX_CELLS, MAX_SIDE_M
from udn_sim.schema.scenario import Scenario
from udn_sim.world.area import Area
from udn_sim.world.city import City, manhattan
from udn_sim.world.sites import hex_lattice

DEFAULT_SIDE_M = 1000.0
MARGIN_M = 50.0


@dataclass
class Ground:
    area: Area
    city: City
    projection: Projection | None
    listed_sites: dict[int, pd.DataFrame]
    """By cell group: `x_m`, `y_m` and whatever else its file says."""
    notes: list[str] = field(default_factory=list)


def lay_ground(scenario: Scenario) -> Ground:
    notes: list[str] = []
    listed = _listed_sites(scenario, notes)
    geographic = {f"cells.{g}.layout": rows[["lon", "lat"]].to_numpy() for g, rows in listed.items() if "lon" in rows}
    projection = _fit_projection(geographic) if geographic else None
    for rows in listed.values():
        if projection and "lon" in rows:
            rows[["x_m", "y_m"]] = projection.to_metres(rows[["lon", "lat"]].to_numpy())
    sites_m = {f"cells.{group}.layout": rows[["x_m", "y_m"]].to_numpy() for group, rows in listed.items()}
    area = _stated_area(scenario) or _area_around(scenario, list(sites_m.values()))
    if area.size_m.max() > MAX_SIDE_M:
        raise InputError(f"area: {area.size_m.max() / 1e3:,.0f} km across, over the limit of {MAX_SIDE_M // 1000} km")
    grid = scenario.area.map
    city = manhattan(grid, area.size_m) if isinstance(grid, Manhattan) else City()
    return Ground(area, city, projection, listed, notes)


def _listed_sites(scenario: Scenario, notes: list[str]) -> dict[int, pd.DataFrame]:
    listed = {}
    for index, group in enumerate(scenario.cells):
        layout = group.layout
        if isinstance(layout, Points):
            listed[index] = pd.DataFrame(layout.xy_m, columns=["x_m", "y_m"], dtype=float)
        elif isinstance(layout, SiteFile):
            from udn_sim.formats.sites import read_sites

            path = Path(layout.path)
            sites = read_sites(path, columns=layout.columns, bbox=layout.bbox, where=layout.where)
            if len(sites.rows) > MAX_CELLS:
                raise InputError(
                    f"cells.{index}.layout: {path.name} has {len(sites.rows):,} rows, over the limit of "
                    f"{MAX_CELLS:,} cells; select some with bbox or where"
                )
            notes += [f"{path.name}: skipped {count:,} rows: {why}" for why, count in sites.skipped.items()]
            listed[index] = sites.rows
    return listed


def _fit_projection(layers: dict[str, np.ndarray]) -> Projection:
    """Centred on the layers, with the south-west corner of their bounds at the origin."""
    lon_lat = np.vstack(list(layers.values()))
    mean_lon = np.degrees(np.angle(np.exp(1j * np.radians(lon_lat[:, 0])).mean()))
    centred = Projection(float(mean_lon), float(lon_lat[:, 1].mean()))
    xy_m = centred.to_metres(lon_lat)
    if not np.isfinite(xy_m).all() or np.ptp(xy_m, axis=0).max() > MAX_SIDE_M:
        (west, south), (east, north) = lon_lat.min(axis=0), lon_lat.max(axis=0)
        raise InputError(
            f"{', '.join(layers)}: positions spread from longitude {west:.1f} to {east:.1f} and latitude {south:.1f} "
            f"to {north:.1f}, more than {MAX_SIDE_M // 1000} km; select a place with bbox = [west, south, east, north]"
        )
    return Projection(centred.lon, centred.lat, *(-xy_m.min(axis=0)).tolist())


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
