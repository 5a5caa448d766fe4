"""Read the files that a scenario names, and put them all on one projection."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely

from udn_sim.errors import InputError
from udn_sim.formats import guards, radio_maps
from udn_sim.projection import Projection
from udn_sim.schema.area import MapFile
from udn_sim.schema.layouts import Points, SiteFile
from udn_sim.schema.limits import MAX_CELLS, MAX_LEARNED_BYTES, MAX_SIDE_M
from udn_sim.schema.scenario import Scenario
from udn_sim.schema.ues import TraceFile

if TYPE_CHECKING:
    from udn_sim.formats.maps import MapData
    from udn_sim.formats.traces import Trace

_MOST_OUTLINE_POINTS = 200_000
_FARTHEST_APART_M = 2000.0
_METRES_PER_DEGREE = 111_000.0


@dataclasses.dataclass
class Layer:
    """Where one file's contents lie."""

    name: str
    outline: np.ndarray
    """Points that span it: in degrees if `is_geographic` and not yet projected, else in metres."""
    is_geographic: bool

    def __str__(self) -> str:
        (west, south), (east, north) = self.outline.min(axis=0), self.outline.max(axis=0)
        if self.is_geographic:
            return f"{self.name} spans longitude {west:.3f} to {east:.3f} and latitude {south:.3f} to {north:.3f}"
        return f"{self.name} spans x = {west:,.0f} to {east:,.0f} m and y = {south:,.0f} to {north:,.0f} m"


class Layers:
    """Sites and traces are in metres once this is built. Maps stay in degrees, for `projection` to convert."""

    def __init__(self, scenario: Scenario) -> None:
        _check_later_files(scenario)
        self.notes: list[str] = []
        self.maps: list[MapData] = []
        self.sites: dict[int, pd.DataFrame] = {}
        self.traces: dict[int, Trace] = {}
        self.of_maps, self.of_sites, self.of_traces = (
            self._maps(scenario),
            self._sites(scenario),
            self._traces(scenario),
        )
        self.projection = self._fit_projection(scenario)
        if self.projection:
            self._project(self.projection)

    def _maps(self, scenario: Scenario) -> list[Layer]:
        area, layers = scenario.area, []
        bbox = area.map.bbox if isinstance(area.map, MapFile) else None
        for key, file in (("map", getattr(area.map, "path", None)), ("buildings", area.buildings)):
            if file:
                from udn_sim.formats.maps import read_map

                data = read_map(Path(file), bbox)
                self.maps.append(data)
                self._note(file, data.notes)
                corners = np.vstack([data.nodes[np.unique(data.edges)], shapely.get_coordinates(data.footprints)])
                stated = bbox or data.bounds
                layers.append(Layer(f"area.{key} ({Path(file).name})", _corners(stated) if stated else corners, True))
        return layers

    def _sites(self, scenario: Scenario) -> list[Layer]:
        layers = []
        for index, group in enumerate(scenario.cells):
            layout, name = group.layout, f"cells.{index}.layout"
            if isinstance(layout, Points):
                self.sites[index] = pd.DataFrame(layout.xy_m, columns=["x_m", "y_m"], dtype=float)
            elif isinstance(layout, SiteFile):
                from udn_sim.formats.sites import read_sites

                path = Path(layout.path)
                sites = read_sites(path, **layout.model_dump(exclude={"kind", "seed", "path"}))
                self._note(path, sites.notes)
                self.sites[index] = sites.rows
                if (count := sum(map(len, self.sites.values()))) > MAX_CELLS:
                    raise InputError(
                        f"{name}: {count:,} listed sites with those of {path.name}, over the limit of "
                        f"{MAX_CELLS:,} cells; select some with bbox or where"
                    )
                places = sites.rows[["lon", "lat"] if sites.geographic else ["x_m", "y_m"]].to_numpy()
                layers.append(Layer(f"{name} ({path.name})", places, sites.geographic))
        return layers

    def _traces(self, scenario: Scenario) -> list[Layer]:
        layers = []
        read: dict[str, Trace] = {}  # Groups that name one file share its arrays.
        for index, group in enumerate(scenario.ues):
            if isinstance(model := group.mobility, TraceFile):
                from udn_sim.formats.traces import read_trace

                path, network = Path(model.path), Path(model.network) if model.network else None
                if (source := model.model_dump_json(exclude={"start_s"})) in read:
                    self.traces[index] = read[source]
                    continue
                trace = read_trace(
                    path, units=model.units, columns=model.columns, encoding=model.encoding, network=network
                )
                self.traces[index] = read[source] = trace
                self._note(path, trace.notes)
                extremes = [*trace.xy.argmin(axis=0), *trace.xy.argmax(axis=0)]
                outline = np.vstack([trace.xy[:: len(trace.xy) // _MOST_OUTLINE_POINTS + 1], trace.xy[extremes]])
                layers.append(Layer(f"ues.{index}.mobility ({path.name})", outline, trace.geographic))
        return layers

    def _note(self, file: str | Path, notes: Sequence[str]) -> None:
        self.notes += [f"{Path(file).name}: {note}" for note in notes]

    def _fit_projection(self, scenario: Scenario) -> Projection | None:
        """Centred on the layers that give the area, with the south-west corner of their bounds at the origin."""
        layers = [*self.of_maps, *self.of_sites, *self.of_traces]
        geographic = [layer for layer in layers if layer.is_geographic]
        for layer in geographic:
            if _span_m(layer.outline) > MAX_SIDE_M:
                raise InputError(
                    f"{layer}, more than {MAX_SIDE_M // 1000} km; select a place with bbox = [west, south, east, north]"
                )
        for kin in (geographic, [layer for layer in layers if not layer.is_geographic]):
            for layer in kin[1:]:
                _require_overlap(layer, kin[0])
        if scenario.area.origin:
            return Projection(scenario.area.origin[0], scenario.area.origin[1])
        if not geographic:
            return None
        self.notes += [
            f"{layer.name} is in metres, which are taken from the south-west corner of {geographic[0].name}"
            for layer in layers
            if not layer.is_geographic
        ]
        lon_lat = np.vstack([layer.outline for layer in self.of_maps[:1] or geographic])
        mean_lon = np.degrees(np.angle(np.exp(1j * np.radians(lon_lat[:, 0])).mean()))
        centred = Projection(float(mean_lon), float(lon_lat[:, 1].mean()))
        return Projection(centred.lon, centred.lat, *(-centred.to_metres(lon_lat).min(axis=0)).tolist())

    def _project(self, projection: Projection) -> None:
        for rows in self.sites.values():
            if "lon" in rows:
                rows[["x_m", "y_m"]] = projection.to_metres(rows[["lon", "lat"]].to_numpy())
        distinct = {id(trace): trace for trace in self.traces.values() if trace.geographic}
        in_metres = {key: dataclasses.replace(t, xy=projection.to_metres(t.xy)) for key, t in distinct.items()}
        self.traces = {index: in_metres.get(id(trace), trace) for index, trace in self.traces.items()}
        for layer in (*self.of_maps, *self.of_sites, *self.of_traces):
            if layer.is_geographic:
                layer.outline, layer.is_geographic = projection.to_metres(layer.outline), False

    def require_near(self, area: shapely.Polygon) -> None:
        whole = Layer("the area", _corners(area.bounds), is_geographic=False)
        for layer in (*self.of_maps, *self.of_sites):
            _require_overlap(layer, whole)
        for layer in self.of_traces:
            _require_overlap(layer, whole, within_m=0)


def _check_later_files(scenario: Scenario) -> None:
    """A run copies these before it reads them."""
    if scenario.radio.map:
        guards.check_size(Path(scenario.radio.map), radio_maps.MAX_UNPACKED_BYTES)
    if scenario.ncl.start_from:
        guards.check_size(Path(scenario.ncl.start_from), MAX_LEARNED_BYTES)


def _corners(bounds: tuple[float, ...] | list[float]) -> np.ndarray:
    return shapely.get_coordinates(shapely.box(*bounds))


def _flat_m(lon_lat: np.ndarray, near: np.ndarray) -> np.ndarray:
    """Rough metres from `near`: good enough to tell a city from a continent, and finite anywhere."""
    offsets = (lon_lat - near + 180) % 360 - 180
    return offsets * _METRES_PER_DEGREE * [np.cos(np.radians(near[1])), 1]


def _span_m(lon_lat: np.ndarray) -> float:
    return float(np.ptp(_flat_m(lon_lat, lon_lat[0]), axis=0).max())


def _require_overlap(layer: Layer, other: Layer, within_m: float = _FARTHEST_APART_M) -> None:
    """Sites may stand a little outside what they serve."""
    ours, theirs = (
        _flat_m(each.outline, other.outline[0]) if each.is_geographic else each.outline for each in (layer, other)
    )
    gap_m = max(*(ours.min(axis=0) - theirs.max(axis=0)), *(theirs.min(axis=0) - ours.max(axis=0)))
    if not gap_m <= within_m:
        hint = "are latitude and longitude swapped?" if layer.is_geographic else "check their units and origin"
        raise InputError(f"the layers do not overlap: {layer}, but {other}; {hint}")
