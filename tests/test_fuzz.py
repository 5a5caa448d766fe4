"""Damaged input ends in a result or an InputError. UDN_SIM_EXAMPLES=1000 searches further."""

import contextlib
import gzip
import html
import io
import json
import re
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from test_maps import SQUARE, TOWN, assert_town, collection, extract, feature, graphml

import udn_sim
from udn_sim import InputError
from udn_sim.formats.maps import read_map
from udn_sim.formats.radio_maps import read_radio_map
from udn_sim.formats.sites import read_sites
from udn_sim.formats.traces import read_trace
from udn_sim.policy.loader import load_policy
from udn_sim.schema.text import parse_setting
from udn_sim.simulation import Simulation
from udn_sim.study.plan import Plan

SPLINTERS = [
    *["", "0", "-1", "0.5", "1e-320", "1e308", "1e999", "nan", "-inf", "9" * 25, "9" * 5000, "true", "null", "²", "é"],
    *["[]", "{}", "[[1]]", '""', '"x"', "x" * 300, "[" * 600, "~nobody-here/", "\\u0000", "2024-02-30", "1979-05-27"],
    *"\0\n\r\t ,;.=:\"'<>&[]{}/-",
]
TOKEN = re.compile(rb'"[\w.]*"|-?\d+(?:\.\d+)?|\w+|.', re.DOTALL)

SCENARIO = """extends = "downtown"
duration_s = 2
area = { width_m = 200, height_m = 200, map = "manhattan" }
ncl = { policy = "cc-ucb,alpha=0.5", start = { quantity = "rsrp", threshold_dbm = -90 } }
[[cells]]
layout = { kind = "points", xy_m = [[1, 2]] }
switch_off = [{ from_s = 1, cells = [0] }]
[[ues]]
mobility = { kind = "trace", path = "input.toml", columns = { x = "a" } }
"""
SETTINGS = ["cells.0.layout={kind='hex',rings=1}", "ues.0.mobility.speed_kmh=[3,30]", "ncl.policy.kind=a.py:B"]
SETTINGS += ['area.map="a.osm"', "radio.activity=load", "ncl.policy=cc-ucb,window=5", "cells.0.antenna.kind=sector"]
SITES = 'id,lat,lon,azimuth,height_m,power_dbm,carrier_ghz,capacity\n"a",52.5,13.4,120,10,30,3.5,9\nb,52.6,13.5,,,,,\n'
POINT = {"type": "Feature", "properties": {"height_m": 9}, "geometry": {"type": "Point", "coordinates": [13.4, 52.5]}}
TRACES = {
    "seconds.csv": "time_s,id,x_m,y_m\n0,a,1.5,2\n1,a,3,4\n0.5,b,5,6\n2,b,7,8\n",
    "dates.csv": "time;id;lat;lon\n2024-05-01T10:00:00Z;a;52,5;13,4\n2024-05-01T10:00:05+00:00;a;52,6;13,4\n",
    "fcd.xml": '<fcd-export><timestep time="0"><vehicle id="a" x="1" y="2"/></timestep>'
    '<timestep time="00:00:01"><vehicle id="a" x="3" y="4"/><person id="a" x="5" y="6"/></timestep></fcd-export>',
    "walk.gpx": '<gpx><trk><name>a</name><trkseg><trkpt lat="1" lon="2"><time>2024-05-01T10:00:00Z</time></trkpt>'
    '<trkpt lat="1.1" lon="2"><time>2024-05-01T10:00:09+00:00</time></trkpt></trkseg></trk></gpx>',
    "moves.tcl": '$node_(0) set X_ 1.0\n$node_(0) set Y_ 2.0\n$ns_ at 1.0 "$node_(0) setdest 30 40 5.0"\n'
    '$ns_ at 2.0 "$node_(0) setdest 3 4 1"\n',
}
FILES = {
    "input.toml": (udn_sim.load_scenario, SCENARIO),
    "sites.csv": (read_sites, SITES),
    "sites.csv.gz": (read_sites, gzip.compress(SITES.encode(), mtime=0)),
    "sites.geojson": (read_sites, json.dumps({"type": "FeatureCollection", "features": [POINT]})),
    "town.osm": (read_map, extract('<bounds minlon="1" minlat="1" maxlon="5" maxlat="5"/>', *TOWN)),
    "town.graphml": (read_map, graphml()),
    "town.geojson": (read_map, collection(feature([SQUARE]))),
    **{name: (read_trace, text) for name, text in TRACES.items()},
}
OOXML = "http://schemas.openxmlformats.org"
MAIN, LINKS = f'xmlns="{OOXML}/spreadsheetml/2006/main"', f"{OOXML}/officeDocument/2006/relationships"
CONTENT = "application/vnd.openxmlformats-officedocument.spreadsheetml"
WORKBOOK = {
    "xl/worksheets/sheet1.xml": f'<worksheet {MAIN}><dimension ref="A1:E3"/><cols><col min="1" max="2" width="9"/>'
    '</cols><sheetData><row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c><c r="C1" t="s"><v>2</v></c>'
    '<c r="D1" t="inlineStr"><is><t>height</t></is></c></row><row r="2"><c r="A2" t="str"><f>D1</f><v>a</v></c>'
    '<c r="B2"><v>52.5</v></c><c r="C2"><v>13.4</v></c><c r="D2"><f>2*6</f><v>12</v></c><c r="E2" s="1"><v>45443</v>'
    '</c></row><row r="3"><c r="A3" t="b"><v>1</v></c><c r="C3"><v>13.5</v></c><c r="D3" t="e"><v>#N/A</v></c></row>'
    '</sheetData><mergeCells><mergeCell ref="B2:B3"/></mergeCells></worksheet>',
    "xl/sharedStrings.xml": f"<sst {MAIN}><si><t>id</t></si><si><t>lat</t></si><si><r><t>lon</t></r></si></sst>",
    "xl/styles.xml": f'<styleSheet {MAIN}><numFmts><numFmt numFmtId="164" formatCode="d.m.yy"/></numFmts>'
    '<cellXfs><xf numFmtId="0"/><xf numFmtId="164" fontId="0"/></cellXfs></styleSheet>',
    "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{LINKS}"><sheets><sheet name="Sites" sheetId="1" r:id="a"/></sheets>'
    '<definedNames><definedName name="_xlnm.Print_Area" localSheetId="0">Sites!$A$1:$D$3</definedName></definedNames>'
    "</workbook>",
    "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{OOXML}/package/2006/relationships">'
    f'<Relationship Id="a" Type="{LINKS}/worksheet" Target="worksheets/sheet1.xml"/></Relationships>',
    "[Content_Types].xml": f'<Types xmlns="{OOXML}/package/2006/content-types">'
    f'<Override PartName="/xl/workbook.xml" ContentType="{CONTENT}.sheet.main+xml"/>'
    f'<Override PartName="/xl/sharedStrings.xml" ContentType="{CONTENT}.sharedStrings+xml"/></Types>',
}
PAIR = {
    "duration_s": 1,
    "area": {"width_m": 200, "height_m": 50},
    "cells": [{"layout": {"kind": "points", "xy_m": [[0, 0], [100, 0], [200, 0]]}}],
    "ues": [{"count": 5}],
    "ncl": {"start": {"threshold_db": 60}},
}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")
searching = settings(max_examples=2 * settings().max_examples)


@st.composite
def damaged(draw, original):
    """A few tokens replaced, added, dropped or copied from elsewhere, or the end cut off."""
    tokens = TOKEN.findall(original if isinstance(original, bytes) else original.encode())
    values = [place for place, token in enumerate(tokens) if token[-1:].isdigit() or len(token) > 1]
    pieces = st.sampled_from(SPLINTERS).map(str.encode) | st.sampled_from(tokens[:]) | st.binary(max_size=2)
    for _ in range(draw(st.integers(1, 3))):
        place, piece = draw(st.sampled_from(values) | st.integers(0, len(tokens) - 1)), draw(pieces)
        old = tokens[place]
        tokens[place] = draw(st.sampled_from([piece, b'"' + piece + b'"' if old[:1] == b'"' else piece, piece + old]))
    return b"".join(tokens[: draw(st.sampled_from([None] * 9 + [len(tokens) // 2]))])


@st.composite
def damaged_values(draw, xml):
    """Attributes and texts replaced in XML that stays well formed, so that the damage gets past the parser."""
    pieces = re.split(r'((?<==")[^"]*(?=")|(?<=>)[^<]+)', xml)
    values = st.sampled_from([*SPLINTERS, "A0", "B:B", "2:3", "C3:A1", "XFD1048576", *pieces[1::2]])
    for _ in range(draw(st.integers(1, 3))):
        pieces[draw(st.sampled_from(range(1, len(pieces), 2)))] = html.escape(draw(values))
    return "".join(pieces)


@st.composite
def damaged_bytes(draw, original):
    """A few bytes overwritten, so that the lengths which a binary file states still hold."""
    data = bytearray(original)
    for _ in range(draw(st.integers(1, 3))):
        data[draw(st.sampled_from(range(len(data))))] = draw(st.sampled_from([0, 1, 127, 255]) | st.integers(0, 255))
    return bytes(data)


def zipped(parts):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(zipfile.ZipInfo(name), part)
    return stream.getvalue()


def damaged_archive(parts, damage):
    one_part = st.sampled_from(list(parts)).flatmap(
        lambda name: damage(parts[name]).map(lambda part: zipped(parts | {name: part}))
    )
    return one_part | damaged(zipped(parts)) | damaged_bytes(zipped(parts))


def damaged_text(*originals):
    return st.sampled_from(originals).flatmap(damaged).map(lambda data: data.decode(errors="surrogateescape"))


def ends_well(read, *arguments):
    """Any other exception fails the test."""
    try:
        return read(*arguments) is not None
    except InputError as error:
        return bool(str(error))


@contextlib.contextmanager
def written(name, data):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        yield Path(folder) / name


@pytest.mark.parametrize("name", FILES)
def test_the_originals_are_sound(name):
    read, original = FILES[name]
    with written(name, original) as path:
        assert read(path) is not None


@pytest.mark.parametrize("name", FILES)
@searching
@given(data=st.data())
def test_files(name, data):
    read, original = FILES[name]
    with written(name, data.draw(damaged(original))) as path:
        assert ends_well(read, path)


@searching
@example("\udcb3=1")
@example("cells." + "9" * 5000 + "=1")
@example("area.map=" + "x" * 300)
@example("seed=" + "[" * 600 + "a" + "]" * 600)
@given(damaged_text(*SETTINGS))
def test_set(text):
    assert ends_well(lambda: udn_sim.load_scenario("downtown", dict([parse_setting(text)])))


@searching
@given(damaged_text("ues.0.count=[1,2]", "ues.0.mobility.speed_kmh=[[3,30],5]", "radio.fading=[none,{kind='rician'}]"))
def test_vary(text):
    assert ends_well(lambda: Plan(PAIR, None, dict([parse_setting(text)]), 1, None, {}, is_remote=False))


@searching
@given(damaged_text("cc-ucb,alpha=0.5,window=20", "cc-ucb,discount=0.9", "kl-ucb", "mine.py:Mine,a=[1,b]"))
def test_policy(text):
    assert ends_well(lambda: udn_sim.check(PAIR, text))


def test_the_original_workbook_is_sound():
    with written("sites.xlsx", zipped(WORKBOOK)) as path:
        assert read_sites(path).rows[["lat", "lon"]].to_numpy().tolist() == [[52.5, 13.4], [52.5, 13.5]]


@pytest.mark.parametrize("damage", [damaged, damaged_values])
@searching
@given(data=st.data())
def test_workbooks(damage, data):
    with written("sites.xlsx", data.draw(damaged_archive(WORKBOOK, damage))) as path:
        assert ends_well(read_sites, path)


@pytest.fixture(scope="module", params=["none", "none,pbf_dense_nodes=false", "zlib"])
def pbf(request):
    """Without compression, damage reaches the elements and not just a checksum."""
    osmium = pytest.importorskip("osmium")
    with written("town.osm", FILES["town.osm"][1]) as path:
        source, target = osmium.FileProcessor(path), path.with_suffix(".pbf")
        file = osmium.io.File(str(target), f"pbf,pbf_compression={request.param}")
        with osmium.SimpleWriter(file, header=source.header) as writer:
            for item in source:
                writer.add(item)
        assert_town(replace(read_map(target), bounds=None))
        return target.read_bytes()


@searching
@given(data=st.data())
def test_pbf(pbf, data):
    with written("town.osm.pbf", data.draw(damaged_bytes(pbf) | damaged(pbf))) as path:
        assert ends_well(read_map, path)


def _npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


@searching
@given(st.data())
def test_radio_maps(data):
    arrays = {"gain_db": np.full((1, 2, 2), -90.0), "origin_m": np.zeros(2), "step_m": np.array(10.0)}
    parts = {f"{name}.npy": _npy(array) for name, array in arrays.items()}
    with written("map.npz", data.draw(damaged_archive(parts, damaged))) as path:
        assert ends_well(read_radio_map, path, 1, (0, 0, 10, 10))


@pytest.fixture(scope="module")
def learned():
    run = udn_sim.run(PAIR)
    return (run.directory / "learned.json").read_bytes()


@searching
@given(data=st.data())
def test_learned_states(learned, data):
    def run_from(path):
        scenario = udn_sim.load_scenario(PAIR, {"ncl.start_from": path})
        (folder := path.parent / "run").mkdir()
        Simulation(scenario, load_policy("cc-ucb"), folder).run()
        return folder

    with written("learned.json", data.draw(damaged(learned))) as path:
        assert ends_well(run_from, path)
