"""Maps: the streets that UEs travel on and the buildings that block their sight."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from udn_sim.errors import InputError
from udn_sim.formats import geojson, osm
from udn_sim.formats.guards import check_bbox, check_size
from udn_sim.formats.map_features import NO_OUTLINE, Features
from udn_sim.formats.notes import skipped_notes


@dataclass(frozen=True)
class MapData:
    """Streets and buildings, in degrees of longitude and latitude."""

    nodes: np.ndarray  # [n, 2], each at the end of an edge.
    edges: np.ndarray  # [m, 2] rows of `nodes`: straight, undirected, none twice and none of zero length.
    footprints: np.ndarray  # [k] valid shapely Polygons.
    heights_m: np.ndarray  # [k], NaN where unknown.
    bounds: tuple[float, float, float, float] | None  # West, south, east, north, if the file states them.
    notes: list[str]  # Sentences that count what was skipped, in the whole file.


def _read_graphml(path: Path) -> Features:
    from udn_sim.formats.graphml import read_graphml  # Only this format needs networkx.

    return read_graphml(path)


# Each suffix's reader and the largest file that it takes, in bytes.
FORMATS: dict[str, tuple[Callable[[Path], Features], int]] = {
    ".osm": (osm.read_xml, 1_000_000_000),
    ".pbf": (osm.read_pbf, 200_000_000),
    ".graphml": (_read_graphml, 200_000_000),
} | dict.fromkeys(geojson.SUFFIXES, (geojson.read_buildings, geojson.MAX_BYTES))


def read_map(path: Path, bbox: Sequence[float] | None = None) -> MapData:
    """Read OpenStreetMap XML or PBF, OSMnx GraphML or GeoJSON buildings, chosen by suffix.

    `bbox` is west, south, east, north. Edges and footprints that touch it are kept whole.
    """
    path = Path(path)
    check_bbox(path, bbox)
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: a map's name must end in one of {', '.join(FORMATS)}")
    read, limit_bytes = FORMATS[path.suffix.lower()]
    check_size(path, limit_bytes)
    found = read(path)

    pieces = found.pieces[(found.pieces[:, 0] != found.pieces[:, 1]).any(axis=1)]
    footprints, heights_m = _footprints(found)
    notes = skipped_notes(found.skipped)
    if not len(pieces) and not len(footprints):
        raise InputError(" ".join([f"{path}: found no streets and no buildings.", *notes]))
    if bbox is not None:
        box, lines = shapely.box(*bbox), shapely.linestrings(pieces)
        shapely.prepare(box)
        streets, buildings = shapely.intersects(box, lines), shapely.intersects(box, footprints)
        if not streets.any() and not buildings.any():
            extent = ", ".join(f"{edge:.9g}" for edge in shapely.total_bounds(np.concatenate([lines, footprints])))
            raise InputError(f"{path}: nothing lies in bbox. The map spans [west, south, east, north] = [{extent}]")
        pieces, footprints, heights_m = pieces[streets], footprints[buildings], heights_m[buildings]

    nodes, ends = np.unique(pieces.reshape(-1, 2), axis=0, return_inverse=True)
    edges = np.unique(np.sort(ends.reshape(-1, 2), axis=1), axis=0)
    return MapData(nodes, edges, footprints, heights_m, found.bounds, notes)


def _footprints(found: Features) -> tuple[np.ndarray, np.ndarray]:
    """Every outline as valid polygons, each with its building's height. Those with no area are counted."""
    outlines = np.array(found.outlines, dtype=object)
    broken = ~shapely.is_valid(outlines)
    outlines[broken] = shapely.make_valid(outlines[broken], method="structure", keep_collapsed=False)
    parts, owners = shapely.get_parts(outlines, return_index=True)
    solid = shapely.area(parts) > 0
    found.skipped[NO_OUTLINE] += len(outlines) - len(np.unique(owners[solid]))
    return parts[solid], np.array(found.heights_m, dtype=float)[owners[solid]]
