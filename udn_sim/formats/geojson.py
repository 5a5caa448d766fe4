"""GeoJSON features, in degrees even where the `crs` member of the 2008 format names another system."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.errors import ShapelyError
from shapely.geometry import shape

from udn_sim.errors import InputError
from udn_sim.formats.crs import to_degrees
from udn_sim.formats.guards import check_size
from udn_sim.formats.map_features import Features, stands_above_ground
from udn_sim.formats.tables import Rows, Table, as_text

MAX_BYTES = 200_000_000
MAX_PROPERTIES = 1000
SUFFIXES = (".geojson", ".json")
POSITION_COLUMNS = {"lon": "geometry.lon", "lat": "geometry.lat"}

_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, ShapelyError)


def read_features(path: Path) -> tuple[np.ndarray, list[dict[str, str]]]:
    """Each feature's geometry, or None, and its properties as text. A feature's own id counts as a property."""
    check_size(path, MAX_BYTES)
    try:
        document = json.loads(path.read_bytes(), object_hook=_with_shape)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: the file is cut short or is not JSON in UTF-8 ({error})") from None
    features = [document] if _member(document, "type") == "Feature" else _member(document, "features")
    if not isinstance(features, list):
        raise InputError(f"{path}: not GeoJSON: expected a FeatureCollection or a Feature")

    geometries = np.full(len(features), None)
    properties = []
    for number, feature in enumerate(features):
        try:
            geometries[number] = _shape_of(feature)
            values = dict(feature.get("properties") or {})
        except _MALFORMED as error:
            raise InputError(f"{path}, feature {number + 1}: not a valid GeoJSON feature ({error!r:.200})") from None
        if feature.get("id") is not None and "id" not in (str(key).lower() for key in values):
            values["id"] = feature["id"]
        properties.append({str(key): as_text(value) for key, value in values.items()})
    crs = _crs(document.get("crs"))
    return shapely.transform(geometries, lambda points: to_degrees(path, points, crs)), properties


def read_buildings(path: Path) -> Features:
    found = Features()
    for geometry, properties in zip(*read_features(path), strict=True):
        tags = {key.lower(): value for key, value in properties.items()}
        if not isinstance(geometry, shapely.Polygon | shapely.MultiPolygon):
            found.skipped["features that are not polygons"] += 1
        elif stands_above_ground(tags):
            found.add_building(geometry, tags)
    return found


def point_table(path: Path) -> Table:
    """A row for each feature: `POSITION_COLUMNS`, blank where it has no geometry, and a column for each property."""
    geometries, properties = read_features(path)
    titles = list(dict.fromkeys(key for values in properties for key in values))
    if len(titles) > MAX_PROPERTIES:
        raise InputError(f"{path}: the features are over the limit of {MAX_PROPERTIES:,} different properties")

    def body(table: Table) -> Rows:
        for number, (geometry, values) in enumerate(zip(geometries, properties, strict=True), 1):
            points = shapely.get_coordinates(geometry).tolist()
            if len(points) > 1:
                raise table.error(f"a site must be one point, not a {geometry.geom_type}", number)
            position = map(str, points[0]) if points else ("", "")
            yield number, [*position, *(values.get(title, "") for title in titles)]

    return Table(path, ",", (*POSITION_COLUMNS.values(), *titles), 0, body, "feature")


def _with_shape(member: dict[str, Any]) -> dict[str, Any]:
    """Convert while parsing: a whole file's lists of coordinates would fill memory and busy the garbage collector."""
    if "geometry" in member:
        with suppress(*_MALFORMED):  # It fails again in `read_features`, which knows the feature's number.
            member["geometry"] = _shape_of(member)
    return member


def _shape_of(feature: dict[str, Any]) -> shapely.Geometry | None:
    geometry = feature["geometry"]
    return geometry if isinstance(geometry, shapely.Geometry | None) else shape(geometry)


def _member(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _crs(member: Any) -> str | None:
    """The name in a `crs` member. A link is never followed, and ends up refused as unknown."""
    if member is None:
        return None
    details = _member(member, "properties")
    if code := _member(details, "code"):
        return f"EPSG:{code}"
    return str(_member(details, "name") or member)
