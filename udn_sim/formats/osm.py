"""OpenStreetMap extracts, as XML or PBF. Ids are resolved at the end, so their order and sign do not matter."""

from array import array
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import shapely

from udn_sim.errors import InputError
from udn_sim.formats.crs import to_degrees
from udn_sim.formats.map_features import HEIGHT_KEYS, NO_OUTLINE, UNUSABLE, Features, is_usable, stands_above_ground
from udn_sim.formats.xml_stream import parse_xml, parser_with

MAX_POINTS = 30_000_000

MISSING_NODES = "references to nodes that are not in the file"

Tags = Mapping[str, str]
Members = list[tuple[int, str]]  # Way ids and their roles.


def read_xml(path: Path) -> Features:
    handler = _XmlHandler(_Extract(path))
    parse_xml(path, parser_with(handler.start, handler.end))
    return handler.extract.features()


def read_pbf(path: Path) -> Features:
    try:
        import osmium
    except ImportError:
        raise InputError(f"{path}: reading PBF needs osmium: pip install 'udn-sim[osm]'") from None

    extract = _Extract(path)
    try:
        # An absolute path, because osmium downloads a name that starts like a URL.
        source = osmium.FileProcessor(osmium.io.File(str(path.absolute()), "pbf"))
        if (box := source.header.box()).valid():
            extract.corners += [(corner.lon, corner.lat) for corner in (box.bottom_left, box.top_right)]
        for item in source:
            if isinstance(item, osmium.osm.Node):
                extract.add_node(item.id, item.lon, item.lat)
            elif isinstance(item, osmium.osm.Way):
                extract.add_way(item.id, [node.ref for node in item.nodes], dict(item.tags))
            elif isinstance(item, osmium.osm.Relation):
                members = [(member.ref, member.role) for member in item.members if member.type == "w"]
                extract.add_relation(item.id, members, dict(item.tags))
    except (RuntimeError, UnicodeError, osmium.InvalidLocationError) as error:
        raise InputError(f"{path}: the file is cut short or is not OSM PBF ({error})") from None
    return extract.features()


class _Extract:
    """Collects a file's elements compactly, then joins them up."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.corners: list[tuple[float, float]] = []
        self._node_ids = array("q")
        self._lon_lat = array("d")
        self._refs = array("q")
        self._ways: dict[int, slice] = {}  # Into `_refs`. Any way may turn out to be part of a building.
        self._streets: dict[int, bool] = {}  # Whether each is usable.
        self._buildings: dict[int, Tags] = {}
        self._relations: dict[int, tuple[Members, Tags]] = {}

    def add_node(self, node: int, lon: float, lat: float) -> None:
        self._node_ids.append(node)
        self._lon_lat.extend((lon, lat))
        self._check_room()

    def add_way(self, way: int, refs: Iterable[int], tags: Tags) -> None:
        first = len(self._refs)
        self._refs.extend(refs)
        self._check_room()
        self._ways[way] = slice(first, len(self._refs))
        if "highway" in tags:
            self._streets[way] = is_usable(tags)
        if _is_building(tags):
            self._buildings[way] = _height_tags(tags)

    def add_relation(self, relation: int, members: Members, tags: Tags) -> None:
        if tags.get("type") == "multipolygon" and _is_building(tags):
            self._relations[relation] = members, _height_tags(tags)

    def features(self) -> Features:
        found = Features()
        points = self._referenced_points()
        missing = np.isnan(points[:, 0])
        found.skipped[MISSING_NODES] = int(missing.sum())
        found.skipped[UNUSABLE] = sum(not usable for usable in self._streets.values())

        lines = [points[self._ways[way]] for way, usable in self._streets.items() if usable]
        pieces = np.concatenate([found.pieces, *(np.stack([line[:-1], line[1:]], axis=1) for line in lines)])
        found.pieces = pieces[~np.isnan(pieces).any(axis=(1, 2))]

        def whole(way: int) -> bool:
            return way in self._ways and len(points[self._ways[way]]) > 1 and not missing[self._ways[way]].any()

        outer_ways: set[int] = set()
        for members, tags in self._relations.values():
            # A courtyard that the extract lacks is filled; that errs less than dropping the building.
            present = [(way, role) for way, role in members if role != "inner" or whole(way)]
            found.skipped["courtyards without a complete outline"] += len(members) - len(present)
            if any(role != "inner" for _, role in present) and all(whole(way) for way, _ in present):
                walls = shapely.MultiLineString([points[self._ways[way]] for way, _ in present])
                found.add_building(shapely.build_area(shapely.node(walls)), tags)
                outer_ways.update(way for way, role in members if role == "outer")
            else:
                found.skipped[NO_OUTLINE] += 1
        for way, tags in self._buildings.items():
            if way in outer_ways:  # Tagged twice; alone, it would fill the courtyard.
                continue
            ring = points[self._ways[way]]
            if whole(way) and len(ring) > 3 and (ring[0] == ring[-1]).all():
                found.add_building(shapely.polygons(ring), tags)
            else:
                found.skipped[NO_OUTLINE] += 1

        if self.corners:
            corners = to_degrees(self.path, np.array(self.corners), None)
            found.bounds = (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())
        return found

    def _referenced_points(self) -> np.ndarray:
        """The position of each of `_refs`, NaN for a missing node."""
        ids, refs = np.asarray(self._node_ids), np.asarray(self._refs)
        if not len(ids):
            raise InputError(f"{self.path}: the file has no nodes; export the ways together with their nodes")
        order = ids.argsort(kind="stable")
        rows = order[np.searchsorted(ids[order], refs).clip(max=len(ids) - 1)]
        points = to_degrees(self.path, np.asarray(self._lon_lat).reshape(-1, 2), None)[rows]
        points[ids[rows] != refs] = np.nan
        return points

    def _check_room(self) -> None:
        if len(self._node_ids) + len(self._refs) > MAX_POINTS:
            raise InputError(
                f"{self.path}: over the limit of {MAX_POINTS:,} nodes and references to them; export a part of it"
            )


class _XmlHandler:
    """Passes the elements of OSM XML to an extract."""

    def __init__(self, extract: _Extract) -> None:
        self.extract = extract
        self._depth = 0
        self._element: dict[str, str] = {}
        self._refs: list[int] = []
        self._members: Members = []
        self._tags: dict[str, str] = {}

    def start(self, name: str, values: dict[str, str]) -> None:
        self._depth += 1
        if self._depth == 1 and name != "osm":
            raise InputError(f"{self.extract.path}: not an OpenStreetMap file: it starts with <{name[:40]}>, not <osm>")
        if self._depth == 2:
            self._element, self._refs, self._members, self._tags = values, [], [], {}
        elif name == "nd" and "ref" in values:
            self._refs.append(int(values["ref"]))
            if "lat" in values:  # Overpass, "out geom".
                self.extract.add_node(self._refs[-1], float(values["lon"]), float(values["lat"]))
        elif name == "tag":
            self._tags[values["k"]] = values["v"]
        elif name == "member" and values["type"] == "way":
            self._members.append((int(values["ref"]), values.get("role", "")))

    def end(self, name: str) -> None:
        self._depth -= 1
        values = self._element
        # JOSM keeps deleted elements in the file until they are uploaded.
        if self._depth != 1 or values.get("action") == "delete" or values.get("visible") == "false":
            return
        if name == "node":
            self.extract.add_node(int(values["id"]), float(values["lon"]), float(values["lat"]))
        elif name == "way":
            self.extract.add_way(int(values["id"]), self._refs, self._tags)
        elif name == "relation":
            self.extract.add_relation(int(values["id"]), self._members, self._tags)
        elif name == "bounds":
            self.extract.corners += [(float(values[f"{end}lon"]), float(values[f"{end}lat"])) for end in ("min", "max")]
        elif name == "remark":
            raise InputError(f"{self.extract.path}: the Overpass download is incomplete; see the <remark> in the file")


def _is_building(tags: Tags) -> bool:
    return "building" in tags and stands_above_ground(tags)


def _height_tags(tags: Tags) -> Tags:
    return {key: tags[key] for key in HEIGHT_KEYS if key in tags}
