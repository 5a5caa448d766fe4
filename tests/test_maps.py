"""The map readers, on small files written here and on real extracts where those are at hand."""

import json
import math
import sys
import tracemalloc

import networkx as nx
import numpy as np
import pyproj
import pytest
import shapely

from udn_sim.errors import InputError
from udn_sim.formats import geojson, maps, osm, xml_stream
from udn_sim.formats.maps import read_map

STREET = {"highway": "residential"}
HOUSE = {"building": "yes"}
SQUARE = [[0, 0], [3, 0], [3, 3], [0, 3], [0, 0]]
COURTYARD = [[1, 1], [2, 1], [2, 2], [1, 2], [1, 1]]
# Node 23 lies at longitude 2 and latitude 3.
NODES = [f'<node id="{10 * lon + lat}" lon="{lon}" lat="{lat}"/>' for lon in range(1, 6) for lat in range(1, 6)]


def element(name, number, children, tags):
    tags = "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
    return f'<{name} id="{number}">{"".join(children)}{tags}</{name}>'


def way(number, refs, tags=None):
    return element("way", number, (f'<nd ref="{ref}"/>' for ref in refs), tags or {})


def relation(number, roles, tags):
    members = (f'<member type="way" ref="{ref}" role="{role}"/>' for ref, role in roles.items())
    return element("relation", number, members, tags | {"type": "multipolygon"})


def extract(*elements, nodes=NODES):
    return f'<osm version="0.6">{"".join([*nodes, *elements])}</osm>'


TOWN = [
    way(1, [11, 21, 31], STREET),
    way(2, [21, 22], STREET),
    way(3, [12, 42, 45]),
    way(4, [12, 15, 45]),
    way(5, [23, 33, 34, 24, 23]),
    way(6, [41, 51, 52, 41], HOUSE | {"building:levels": "4"}),
    relation(1, {3: "outer", 4: "outer", 5: "inner"}, HOUSE | {"height": "20"}),
]


def graphml(crs="epsg:4326"):
    project = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform
    graph = nx.MultiDiGraph(crs=crs)
    for node, place in enumerate([(13, 52), (14, 52), (14, 53)]):
        graph.add_node(node, **dict(zip("xy", map(str, project(*place)), strict=True)))
    bent = shapely.LineString([project(13, 52), project(13.5, 52.5), project(14, 52)]).wkt
    graph.add_edges_from([(0, 1), (1, 0)], geometry=bent, oneway="False")
    graph.add_edge(1, 2, highway="['residential', 'footway']")
    graph.add_edge(0, 2, tunnel="['building_passage', 'yes']")
    return "".join(nx.generate_graphml(graph))


def collection(*features, **members):
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


def feature(coordinates, kind="Polygon", **properties):
    return {"type": "Feature", "geometry": {"type": kind, "coordinates": coordinates}, "properties": properties}


@pytest.fixture
def read(tmp_path):
    def read(content, name="map.osm", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_map(tmp_path / name, **options)

    return read


@pytest.fixture
def as_pbf(tmp_path):
    osmium = pytest.importorskip("osmium")

    def convert(path):
        source = osmium.FileProcessor(path)
        with osmium.SimpleWriter(tmp_path / "converted.osm.pbf", header=source.header) as writer:
            for item in source:
                writer.add(item)
        return tmp_path / "converted.osm.pbf"

    return convert


def pieces(found):
    return sorted([*min(ends), *max(ends)] for ends in found.nodes[found.edges].round(7).tolist())


def assert_town(found):
    assert pieces(found) == [[1, 1, 2, 1], [2, 1, 2, 2], [2, 1, 3, 1]]
    assert len(found.nodes) == 4
    assert sorted(zip(shapely.area(found.footprints), found.heights_m, strict=True)) == [(0.5, 12), (8, 20)]
    assert (found.bounds, found.notes) == (None, [])


def test_osm(read):
    assert_town(read(extract(*TOWN)))


def test_josm_files_are_unsorted_with_negative_ids_and_deleted_elements(read):
    deleted = way(9, [11, 55], STREET).replace("<way", '<way action="delete"')
    text = extract(deleted, *reversed(NODES + TOWN), nodes=[])
    assert_town(read(text.replace(' id="', ' id="-').replace('ref="', 'ref="-'), "MAP.OSM"))


def test_a_way_is_split_at_missing_nodes(read):
    cut = [way(1, [11, 21, *range(1000, 2000), 41, 51], STREET), way(2, [12, 22, 999, 13, 12], HOUSE)]
    found = read(extract('<bounds minlon="1" minlat="0.5" maxlon="5" maxlat="4"/>', *cut))
    assert pieces(found) == [[1, 1, 2, 1], [4, 1, 5, 1]]
    assert len(found.footprints) == 0
    assert found.bounds == (1, 0.5, 5, 4)
    assert found.notes == [
        "Skipped references to nodes that are not in the file: 1,001.",
        "Skipped buildings without a complete outline: 1.",
    ]


def test_overpass_geometry_inside_ways(read):
    points = ['<nd ref="1" lon="1" lat="2"/>', '<nd ref="2" lon="3" lat="4"/>']
    assert pieces(read(extract(element("way", 1, points, STREET), nodes=[]))) == [[1, 2, 3, 4]]


@pytest.mark.parametrize(
    ("tags", "usable"),
    [
        ({"highway": "proposed"}, False),
        ({"highway": "construction"}, False),
        ({"tunnel": "yes"}, False),
        ({"indoor": "yes"}, False),
        ({"level": "-2;-1"}, False),
        ({"level": "-1;0"}, True),
        ({"tunnel": "building_passage"}, True),
        ({"layer": "-1"}, True),
    ],
)
def test_which_ways_are_streets(read, tags, usable):
    found = read(extract(*TOWN, way(9, [54, 55], STREET | tags)))
    assert (len(found.edges), len(found.notes)) == (3 + usable, not usable)


@pytest.mark.parametrize(
    ("elements", "areas", "skipped"),
    [
        ([way(7, [11, 33, 31, 13, 11], HOUSE)], [1, 1], ""),
        ([way(7, [11, 21, 31, 11], HOUSE)], [], "buildings"),
        ([way(7, [11, 21, 22, 12], HOUSE)], [], "buildings"),
        ([way(7, [11, 21, 22, 11], {"building": "no"})], [], ""),
        ([relation(1, {3: "outer", 99: "outer"}, HOUSE)], [], "buildings"),
        ([relation(1, {3: "outer"}, HOUSE)], [], "buildings"),
        ([relation(1, {3: "outer", 4: "outer", 99: "inner"}, HOUSE)], [9], "courtyards"),
        ([way(7, [12, 42, 45, 15, 12], HOUSE), relation(1, {7: "outer", 5: "inner"}, HOUSE)], [8], ""),
    ],
    ids=["crossed", "flat", "open", "no", "member missing", "ring open", "courtyard missing", "tagged twice"],
)
def test_faulty_outlines(read, elements, areas, skipped):
    found = read(extract(*TOWN[:5], *elements))
    assert shapely.area(found.footprints).tolist() == areas
    assert shapely.is_valid(found.footprints).all()
    assert found.notes == ([f"Skipped {skipped} without a complete outline: 1."] if skipped else [])


@pytest.mark.parametrize(
    ("properties", "height_m", "notes"),
    [
        ({"height": 12.5, "building:levels": 9}, 12.5, 0),
        ({"HEIGHT": "12,5 m"}, 12.5, 0),
        ({"height": "100 ft"}, 30.48, 0),
        ({"height": "10'6\""}, 3.2004, 0),
        ({"height": None, "building:levels": "2.5"}, 7.5, 0),
        ({"height": "tall", "building:levels": 2}, 6, 1),
        ({"height": -1}, math.nan, 1),
        ({}, math.nan, 0),
    ],
)
def test_heights(read, properties, height_m, notes):
    found = read(collection(feature([SQUARE], **properties)), "map.geojson")
    np.testing.assert_allclose(found.heights_m, [height_m])
    assert len(found.notes) == notes


def test_bbox_keeps_whole_what_touches_it(read):
    found = read(extract(*TOWN), bbox=[2.5, 0.5, 4.5, 1.2])
    assert pieces(found) == [[2, 1, 3, 1]]
    assert len(found.nodes) == 2
    assert (shapely.area(found.footprints).tolist(), found.heights_m.tolist()) == ([0.5], [12])
    with pytest.raises(InputError, match=r"nothing lies in bbox.*\[1, 1, 5, 5\]"):
        read(extract(*TOWN), bbox=[10, 10, 11, 11])
    with pytest.raises(InputError, match="bbox must be"):
        read(extract(*TOWN), bbox=[3, 1, 2, 2])


def test_pbf(read, as_pbf, tmp_path):
    (tmp_path / "town.osm").write_text(extract(*TOWN))
    content = as_pbf(tmp_path / "town.osm").read_bytes()
    assert_town(read(content, "map.osm.pbf"))
    for wrong in (content[:-20], extract(*TOWN), b""):
        with pytest.raises(InputError, match=r"map\.osm\.pbf: the file is cut short or is not OSM PBF"):
            read(wrong, "map.osm.pbf")


def test_only_pbf_needs_the_extra(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "osmium", None)
    assert_town(read(extract(*TOWN)))
    with pytest.raises(InputError, match=r"pip install 'udn-sim\[osm\]'"):
        read(b"", "map.osm.pbf")


@pytest.mark.parametrize("crs", ["epsg:4326", "EPSG:32633", "+proj=utm +zone=33 +datum=WGS84"])
def test_graphml(read, crs):
    found = read(graphml(crs), "map.graphml")
    assert pieces(found) == [[13, 52, 13.5, 52.5], [13.5, 52.5, 14, 52], [14, 52, 14, 53]]
    assert len(found.nodes) == 4
    assert found.notes == ["Skipped ways that are unbuilt, underground or indoors: 1."]


def test_geojson_buildings(read):
    annex = [[[5, 5], [6, 5], [6, 6], [5, 5]]]
    both = feature([[SQUARE, COURTYARD], annex], "MultiPolygon", height=9)
    found = read(collection(both, feature([1, 1], "Point")), "map.geojson")
    assert (shapely.area(found.footprints).tolist(), found.heights_m.tolist()) == ([8, 0.5], [9, 9])
    assert found.edges.shape == found.nodes.shape == (0, 2)
    assert found.notes == ["Skipped features that are not polygons: 1."]


def test_geojson_coordinates_are_never_all_held_as_lists(tmp_path):
    ring = shapely.get_coordinates(shapely.Point(13, 52).buffer(0.001)).tolist()
    (tmp_path / "map.geojson").write_text(text := collection(*[feature([ring])] * 500))
    tracemalloc.start()
    geojson.read_buildings(tmp_path / "map.geojson")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 3 * len(text)  # The file as bytes and as text makes 2; the lists would add over 3.


@pytest.mark.parametrize("details", [{"name": "urn:ogc:def:crs:EPSG::3857"}, {"code": 3857}])
def test_geojson_with_a_crs_member(read, details):
    ring = [pyproj.Transformer.from_crs(4326, 3857, always_xy=True).transform(*corner) for corner in SQUARE]
    found = read(collection(feature([ring]), crs={"properties": details}), "map.json")
    np.testing.assert_allclose(shapely.get_coordinates(found.footprints), SQUARE, atol=1e-9)


NESTED = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
BAD = {
    "nested entities": ("osm", f'<!DOCTYPE osm [<!ENTITY e0 "x">{NESTED}]><osm>&e10;</osm>', "DOCTYPE"),
    "external entity": ("osm", '<!DOCTYPE osm [<!ENTITY e SYSTEM "other.txt">]><osm>&e;</osm>', "DOCTYPE"),
    "entities in UTF-16": ("osm", '<!DOCTYPE osm [<!ENTITY e "x">]><osm>&e;</osm>'.encode("utf-16"), "DOCTYPE"),
    "entities in GraphML": ("graphml", f'<!DOCTYPE graphml [<!ENTITY e0 "x">{NESTED}]>{graphml()}', "DOCTYPE"),
    "external DTD": ("graphml", f'<!DOCTYPE graphml SYSTEM "other.dtd">{graphml()}', "DOCTYPE"),
    "endless tag": ("osm", '<osm a="' + "x" * 2 * xml_stream.MAX_TAG_BYTES, "tag or comment is over the limit"),
    "cut OSM": ("osm", extract(*TOWN)[:-30], "cut short"),
    "empty file": ("osm", "", "cut short"),
    "other XML": ("osm", "<gpx/>", "starts with <gpx>"),
    "Overpass gave up": ("osm", extract(*TOWN, "<remark>runtime error</remark>"), "incomplete"),
    "only ways": ("osm", extract(*TOWN, nodes=[]), "no nodes"),
    "only nodes": ("osm", extract(), "no streets and no buildings"),
    "node without lat": ("osm", extract('<node id="1" lon="1"/>'), "line 1: missing or unreadable value: 'lat'"),
    "OSM in metres": ("osm", extract('<node id="1" lon="391234" lat="1"/>'), "not a longitude and latitude"),
    "cut GraphML": ("graphml", graphml()[:-30], "cut short"),
    "OSM as GraphML": ("graphml", extract(*TOWN), "not GraphML"),
    "bad geometry": ("graphml", graphml().replace("LINESTRING", "LINE"), "not GraphML"),
    "no positions": ("graphml", graphml().replace('name="x"', 'name="u"'), "x and y"),
    "no crs": ("graphml", graphml().replace('name="crs"', 'name="u"'), "no crs"),
    "unknown crs": ("graphml", graphml().replace("epsg:4326", "ours"), "unknown crs 'ours'"),
    "cut JSON": ("geojson", collection(feature([SQUARE]))[:-9], "cut short"),
    "deep JSON": ("geojson", "[" * 100_000, "not JSON"),
    "other JSON": ("geojson", "[1]", "not GeoJSON"),
    "bad feature": ("geojson", collection(feature([SQUARE]), feature([[1, 2]])), "feature 2: not a valid"),
    "linked crs": ("geojson", collection(crs={"type": "link", "properties": {"href": "a.prj"}}), "unknown crs"),
    "GeoJSON in metres": ("geojson", collection(feature([(np.array(SQUARE) * 900).tolist()])), "metres"),
    "other suffix": ("shp", "", "must end in one of"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_names_file_and_cause(read, case):
    suffix, content, message = BAD[case]
    with pytest.raises(InputError, match=rf"map\.{suffix}.*{message}"):
        read(content, f"map.{suffix}")


@pytest.mark.parametrize("suffix", maps.FORMATS)
def test_absent_and_oversized_files(tmp_path, suffix):
    path = tmp_path / f"map{suffix}"
    with pytest.raises(InputError, match="cannot read the file"):
        read_map(path)
    with path.open("wb") as stream:
        stream.truncate(maps.FORMATS[suffix][1] + 1)  # Sparse, so it takes no room.
    with pytest.raises(InputError, match=rf"map\{suffix}: the file is over the limit of \d+ MB"):
        read_map(path)
    path.unlink()


def test_limit_on_points(read, monkeypatch):
    monkeypatch.setattr(osm, "MAX_POINTS", 30)
    with pytest.raises(InputError, match="limit of 30 nodes"):
        read(extract(*TOWN))


def test_berlin(shared_file):
    found = read_map(shared_file("samples/maps/berlin_neukoelln.osm"))
    assert (len(found.edges), len(found.footprints), np.isnan(found.heights_m).sum()) == (734, 127, 8)
    assert found.bounds is None
    assert "Skipped references to nodes that are not in the file: 3." in found.notes


def test_west_oakland(shared_file):
    found = read_map(shared_file("samples/maps/west_oakland.osm"))
    assert (len(found.edges), len(found.footprints), found.notes) == (225, 23, [])
    assert found.bounds == (-122.30258, 37.80615, -122.29825, 37.80914)


@pytest.mark.parametrize("name", ["berlin_neukoelln", "west_oakland"])
def test_real_maps_are_the_same_as_pbf(shared_file, as_pbf, name):
    path = shared_file(f"samples/maps/{name}.osm")
    xml, pbf = read_map(path), read_map(as_pbf(path))
    assert (pieces(pbf), pbf.bounds, pbf.notes) == (pieces(xml), xml.bounds, xml.notes)
    assert shapely.equals_exact(pbf.footprints, xml.footprints, 1e-9).all()
    np.testing.assert_array_equal(pbf.heights_m, xml.heights_m)
