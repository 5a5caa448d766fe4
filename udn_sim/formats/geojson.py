"""GeoJSON features, in degrees even where the `crs` member of the 2008 format names another system."""

import json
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

MAX_BYTES = 200_000_000
SUFFIXES = (".geojson", ".json")


def read_features(path: Path) -> tuple[np.ndarray, list[dict[str, str]]]:
    """Each feature's geometry, or None, and its properties as text. A feature's own id counts as a property."""
    check_size(path, MAX_BYTES)
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: the file is cut short or is not JSON in UTF-8 ({error})") from None
    features = [document] if _member(document, "type") == "Feature" else _member(document, "features")
    if not isinstance(features, list):
        raise InputError(f"{path}: not GeoJSON: expected a FeatureCollection or a Feature")

    geometries = np.full(len(features), None)
    properties = []
    for number, feature in enumerate(features):
        try:
            if feature["geometry"] is not None:
                geometries[number] = shape(feature["geometry"])
            values = {key: value for key, value in (feature.get("properties") or {}).items() if value is not None}
        except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, ShapelyError) as error:
            raise InputError(f"{path}, feature {number + 1}: not a valid GeoJSON feature ({error!r:.200})") from None
        if feature.get("id") is not None and "id" not in map(str.lower, feature.get("properties") or ()):
            values["id"] = feature["id"]
        properties.append({key: str(value) for key, value in values.items()})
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
