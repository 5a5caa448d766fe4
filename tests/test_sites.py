"""The site list reader, on small files written here and on real exports where those are at hand."""

import csv
import gzip
import math
from pathlib import Path

import pandas as pd
import pytest

from udn_sim.errors import InputError
from udn_sim.formats import sites, tables
from udn_sim.formats.sites import NO_POSITION, NOT_WANTED, OUTSIDE, read_sites

SAMPLES = Path(__file__).parents[2] / "shared" / "samples" / "sites"
NAN = math.nan

CLEAN = "id,lat,lon,height_m,name\n007,52.5201,13.4051,12.5,Café\n008,-52.5302,13.415,,Zoo\n"
CLEAN_ROWS = {"lon": [13.4051, 13.415], "lat": [52.5201, -52.5302], "id": ["007", "008"], "height_m": [12.5, NAN]}
OPERATORS = "id,x,y,Opérateur,net\na,0,0,Süd,01\nb,100,0,Nord,2\nc,200,50,SÜD,2.0\nd,,,Süd,3\ne,900,50,West,1\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="sites.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sites(path, **options)

    return read


def sample(name):
    if not (SAMPLES / name).exists():
        pytest.skip(f"the real site list {name} is not beside the checkout")
    return SAMPLES / name


def assert_rows(site_list, expected):
    pd.testing.assert_frame_equal(site_list.rows, pd.DataFrame(expected), check_dtype=False, rtol=1e-12)


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'id,lat,lon,height\n007,"52,5201","13,4051","12,5"\n008,"-52,5302","13,415",\n',
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").replace("lat", "lat (°)").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "upper case": CLEAN.upper(),
    "padding": CLEAN.replace(",", " ,\u00a0 "),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "title": "Sites, with latitude and longitude\nExported;2024\n\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "line break in the header": CLEAN.replace("height_m", '"Antenna height\n(m)"'),
    "typographic minus": CLEAN.replace("-", "−"),
    "n/a": CLEAN.replace(",,", ",N/A,"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_spreadsheet_forms_give_the_clean_result(read, form):
    site_list = read(SAVED_AS[form])
    assert_rows(site_list, CLEAN_ROWS)
    assert site_list.geographic
    assert site_list.skipped == {}


def test_gzip(read):
    assert_rows(read(gzip.compress(CLEAN.encode()), "SITES.CSV.GZ"), CLEAN_ROWS)


def test_sector_table(read):
    site_list = read(
        "Site ID,Cell ID,cell_lat,cell_lon,cell_az_deg,Tilt,Height (ft),TxPowerW,Frequency [MHz],Capacity,Elevation\n"
        "S,a,48.1,11.5,-120,-2,100,10,2600,24,520\n"
        "S,b,48.1,11.5,360,6,,0.1,700,,520\n"
        "S,,48.1,11.5,omni,,50,,,8,520\n"
        "T,d,,11.5,0,0,1,1,700,1,0\n"
        "U,e,0,0,0,0,1,1,700,1,0\n"
    )
    expected = {
        "lon": [11.5] * 3,
        "lat": [48.1] * 3,
        "id": ["a", "b", NAN],
        "azimuth_deg": [240, 0, NAN],
        "tilt_deg": [-2, 6, NAN],
        "height_m": [30.48, NAN, 15.24],
        "power_dbm": [40, 20, NAN],
        "carrier_ghz": [2.6, 0.7, NAN],
        "capacity": [24, NAN, 8],
    }
    assert_rows(site_list, expected)
    assert site_list.skipped == {NO_POSITION: 2}


@pytest.mark.parametrize(
    ("content", "columns", "expected"),
    [
        ("x,y\n0,0\n+1e2,1.234\n400,0\n", {}, {"x_m": [0, 100, 400], "y_m": [0, 1.234, 0]}),
        ("x;y\n1,234;500,5\n", {}, {"x_m": [1.234], "y_m": [500.5]}),
        ("x_km,y_km\n0.5,0.125\n", {}, {"x_m": [500], "y_m": [125]}),
        ("x,y,lat,lon\n5,6,1,2\n", {}, {"lon": [2], "lat": [1]}),
        ("x,y,lat,lon\n5,6,1,2\n", {"x_m": "x"}, {"x_m": [5], "y_m": [6]}),
        ("X,Y\n13.4051,52.5201\n", {"lon": "X", "lat": "Y"}, {"lon": [13.4051], "lat": [52.5201]}),
        ("LATITUDE,LONGITUDE\n5000,300\n", {"x_m": "longitude", "y_m": "latitude"}, {"x_m": [300], "y_m": [5000]}),
        ("Titel\nBreite;Länge\n52,5;13,4\n", {"lat": "Breite", "lon": "Länge"}, {"lon": [13.4], "lat": [52.5]}),
        ("LatLng;n\n48.8, 2.3;\n48,8 2,3;\n", {}, {"lon": [2.3] * 2, "lat": [48.8] * 2}),
        ('p,n\n"(2.3,48.8)",\n,a\n', {"lon_lat": "p"}, {"lon": [2.3], "lat": [48.8]}),
        ("x,y,Power\n1,2,100\n", {"power_w": "Power"}, {"x_m": [1], "y_m": [2], "power_dbm": [50]}),
        ("x,y,Power\n1,2,40\n", {"power_dbm": "Power"}, {"x_m": [1], "y_m": [2], "power_dbm": [40]}),
        ("x,y,Leistung (W)\n1,2,1\n", {"power_dbm": "Leistung (W)"}, {"x_m": [1], "y_m": [2], "power_dbm": [30]}),
        ("x,y,height,carrier\n1,2,tall,SFR\n", {"height_m": ""}, {"x_m": [1], "y_m": [2]}),
    ],
)
def test_columns(read, content, columns, expected):
    site_list = read(content, columns=columns)
    assert_rows(site_list, expected)
    assert site_list.geographic == ("lon" in expected)


def test_opencellid_without_header(read):
    content = "LTE,262,1,5,77,,13.4,52.5,900,3,1,1,2,0\nGSM,262,1,5,78,,13.5,52.6,900,3,1,1,2,0\n"
    assert_rows(read(content, where={"radio": "LTE"}), {"lon": [13.4], "lat": [52.5], "id": ["77"]})


@pytest.mark.parametrize("chunk_rows", [1, 2, 100])
@pytest.mark.parametrize(
    ("options", "ids", "skipped"),
    [
        ({"where": {"opérateur": "su\u0308d"}}, "ac", {NOT_WANTED: 2, NO_POSITION: 1}),
        ({"where": {"Opérateur": ["Nord", "West"], "net": 1}}, "e", {NOT_WANTED: 4}),
        ({"where": {"net": [1, 2]}, "bbox": [100, 0, 200, 50]}, "bc", {NOT_WANTED: 1, OUTSIDE: 2}),
    ],
)
def test_filters(read, monkeypatch, chunk_rows, options, ids, skipped):
    monkeypatch.setattr(tables, "CHUNK_ROWS", chunk_rows)
    site_list = read(OPERATORS, **options)
    assert site_list.rows["id"].to_dict() == dict(enumerate(ids))
    assert site_list.skipped == skipped


def test_faults_in_unwanted_rows_are_ignored(read):
    assert len(read("x,y,height\n1,1,10\n500,1,-3\n", bbox=[0, 0, 9, 9]).rows) == 1


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("lat,lon\n", {}, "no rows below the header"),
        ("1,2\n3,4\n", {}, "no position column"),
        ("Title\nBreite,lon\n1,2\n", {}, "line 2: found no lat column among 'Breite', 'lon'"),
        ("LATITUDE,LONGITUDE\n5812345,391234\n", {}, "line 2, column 'LONGITUDE'.*metres"),
        ("lat,lon\n144.9,-37.8\n", {}, "swapped"),
        ("X,Y\n13.4051,52.5201\n13.5,52.6\n", {}, "look like degrees"),
        ('lat,lon,n\n1,2,"a\nb"\n\n52°31N,2,c\n', {}, "line 5, column 'lat'.*not a plain number"),
        ("lat,lon\n1e999,2\n", {}, "not a plain number"),
        ("lat,lon\ndeg,deg\n1,2\n", {}, "line 2.*'deg'"),
        ("lat,lon,height\n,,[ft]\n1,2,30\n", {}, "line 2, column 'height'.*is a unit"),
        ("lat,lon\n52,5,13,4\n", {}, "line 2: expected 2 fields but found 4"),
        ("lat,lon,name\n1,2,a\n52.5,13", {}, "line 3: expected 3 fields but found 2"),
        ('lat,lon,name\n1,2,"a\n3,4,b\n', {}, "line 2: a quotation mark"),
        ("id,x,y\na,1,2\nb,3,4\nTotal,4,6\n", {}, "line 4.*totals"),
        ("a,1,2\nid,x,y\nz,3,4\n", {}, "line 1: this looks like data"),
        ('x,y\n"1,234",500\n', {}, "thousands"),
        ("x;y\n1.234;500\n", {}, "thousands"),
        ("x;y\n1.234;500,5\n", {}, "thousands"),
        ("geo_point_2d;n\n48,86;a\n", {}, "not two numbers"),
        ("lat,site_lat,lon\n1,2,3\n", {}, "'lat' and 'site_lat' could each be lat"),
        ("x,y,power\n1,2,40\n", {}, "dBm or in watts"),
        ("x,y,Height (floors)\n1,2,4\n", {}, "the unit is none of"),
        ("x,y,power_w\n1,2,-1\n", {}, "'-1' is impossible"),
        ("x,y,height\n1,2,0\n", {}, "'0' is impossible"),
        ("x,y,azimuth\n1,2,999\n", {}, "'999' is impossible"),
        ("x,y,frequency\n1,2,1800\n", {}, "carrier_mhz"),
        ("x,y,capacity\n1,2,2.5\n", {}, "whole number"),
        (CLEAN.encode("utf-16"), {}, "not UTF-8"),
        ("id,x,y\nSüd,1,2\n".encode("cp1252"), {}, "line 2, column 'id'.*not UTF-8"),
        (OPERATORS.encode("cp1252"), {"where": {"Opérateur": "Nord"}}, "not UTF-8"),
        ("x,y,op\n1,2,Süd\n".encode("cp1252"), {"where": {"op": "Süd"}}, "not UTF-8"),
        (CLEAN, {"columns": {"hieght_m": "name"}}, "did you mean 'height_m'"),
        (CLEAN, {"columns": {"id": "nmae"}}, "did you mean 'name'"),
        (CLEAN, {"columns": {"lat": "name", "lon": "name"}}, "lat_lon"),
        (CLEAN, {"where": {"name": "Park"}}, "such as.*Café.*Zoo"),
        (CLEAN, {"where": {"name": []}}, "where.name must be"),
        (CLEAN, {"bbox": [14, 52, 13, 53]}, "bbox must be"),
        (CLEAN, {"bbox": [52, 13, 53, 14]}, r"span.*\[13.4051, -52.5302, 13.415, 52.5201\]"),
    ],
)
def test_bad_input_names_file_and_cause(read, content, options, message):
    with pytest.raises(InputError, match=rf"sites\.csv.*{message}"):
        read(content, **options)


def test_unreadable_files(read, tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="cannot read"):
            read_sites(path)
    with pytest.raises(InputError, match="damaged or incomplete"):
        read(gzip.compress(CLEAN.encode())[:-12], "sites.csv.gz")


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [(tables, "MAX_BYTES", "0.0005 MB"), (tables, "MAX_LINE_CHARS", "characters long"), (sites, "MAX_CELLS", "bbox")],
)
def test_limits(read, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 500)
    content = b"x,y\n" + b"1,2\n" * 501 + b" " * 501
    for data, name in ((content, "sites.csv"), (gzip.compress(content), "sites.csv.gz")):
        with pytest.raises(InputError, match=message):
            read(data, name)


def test_melbourne_elevation_is_not_a_height():
    rows = read_sites(sample("melbourne_cbd_optus.csv")).rows
    assert len(rows) == 125
    assert rows.iloc[0].to_dict() == {"lon": 144.97476, "lat": -37.81517, "id": "10003026"}


def test_paris_has_its_position_in_one_column():
    path = sample("paris_antennes_relais.csv")
    rows = read_sites(path).rows
    assert len(rows) == 2014
    assert rows.iloc[0].to_dict() == {"lon": 2.3321429998658014, "lat": 48.86411400009866, "id": "T15392"}
    assert len(read_sites(path, where={"Opérateur": "Orange"}).rows) == 449


@pytest.mark.parametrize("name", ["opencellid_sample.csv.gz", "opencellid_sample_noheader.csv"])
def test_opencellid_cut_to_berlin(name):
    with gzip.open(sample("opencellid_sample.csv.gz"), "rt") as stream:
        every = [(float(row["lon"]), float(row["lat"]), row["cell"]) for row in csv.DictReader(stream)]
    berlin = [(lon, lat, cell) for lon, lat, cell in every if 13 <= lon <= 13.8 and 52.3 <= lat <= 52.7]
    site_list = read_sites(sample(name), bbox=[13, 52.3, 13.8, 52.7])
    assert list(site_list.rows.itertuples(index=False, name=None)) == berlin
    assert site_list.skipped == {OUTSIDE: 999 - len(berlin)}
