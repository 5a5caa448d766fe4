"""Site lists as workbooks, as GeoJSON points and in other encodings: each must give what clean CSV gives."""

import json
import zipfile

import openpyxl
import pandas as pd
import pyproj
import pytest

from udn_sim.errors import InputError
from udn_sim.formats import geojson, workbooks
from udn_sim.formats.sites import NO_POSITION, NOT_WANTED, read_sites

CLEAN = "cell_id,cell_lat,cell_lon,cell_az_deg,Tilt,Power (W)\nSüd,52.52,13.405,120,-2,20\n7,52.52,13.405,,6,0.5\n"
HEADER = CLEAN.partition("\n")[0].split(",")
ROWS = [["Süd", 52.52, 13.405, 120, -2, 20], [7, 52.52, 13.405, None, 6, 0.5]]
SHEET_PART = "xl/worksheets/sheet1.xml"


@pytest.fixture
def assert_clean(tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN, encoding="utf-8")
    return lambda found: pd.testing.assert_frame_equal(found.rows, read_sites(tmp_path / "clean.csv").rows, rtol=1e-10)


@pytest.fixture
def workbook(tmp_path):
    def write(merge=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            page = book.create_sheet(title)
            for row in rows:
                page.append(row)
            for cells in merge:
                page.merge_cells(cells)
        book.save(tmp_path / "sites.xlsx")
        return tmp_path / "sites.xlsx"

    return write


@pytest.fixture
def points(tmp_path):
    def write(features, **members):
        (tmp_path / "sites.geojson").write_text(json.dumps({"features": features, **members}))
        return tmp_path / "sites.geojson"

    return write


def rewrite(path, part, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert old in parts[part]
    parts[part] = parts[part].replace(old, new, 1)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def point(position=(13.405, 52.52), kind="Point", **properties):
    return {
        "type": "Feature",
        "geometry": position and {"type": kind, "coordinates": position},
        "properties": properties,
    }


def sectors(position=(13.405, 52.52)):
    return [
        point(position, cell_id="Süd", az=120, tilt=-2, power_w=20),
        point(position, cell_id=7.0, tilt="6", power_w=0.5),
    ]


@pytest.mark.parametrize(
    "sheets",
    [
        {"Sites": [HEADER, *ROWS]},
        {"Sites": [["Our network"], ["Exported", 2024], [], HEADER, ROWS[0], [], [" "], ROWS[1]]},
        {"Sites": [[None, *row] for row in (HEADER, *ROWS)]},
        {"Sites": [HEADER, [" Süd ", "52,52", "13,405", "120", "−2", 20], [*ROWS[1], None, "a remark"]]},
        {"Cover": [["Our network"]], "Empty": [], "Sites": [HEADER, *ROWS]},
        {"Sites": [HEADER, *ROWS], "merge": ["B2:B3", "C2:C3"]},
    ],
    ids=["clean", "title and empty rows", "margin", "numbers as text", "cover sheet", "merged cells"],
)
def test_workbook_forms(workbook, assert_clean, sheets):
    assert_clean(read_sites(workbook(**sheets)))


def test_sheet_larger_than_it_states(workbook, assert_clean):
    assert_clean(read_sites(rewrite(workbook(Sites=[HEADER, *ROWS]), SHEET_PART, b"A1:F3", b"A1:B2")))


@pytest.mark.filterwarnings("error")
def test_excels_extensions_raise_no_warning(workbook, assert_clean):
    drop_down = b'<extLst><ext uri="{CCE6A557-97BC-4b89-ADB6-D9C93CAAB3DF}"/></extLst></worksheet>'
    assert_clean(read_sites(rewrite(workbook(Sites=[HEADER, *ROWS]), SHEET_PART, b"</worksheet>", drop_down)))


def test_choosing_a_sheet(workbook, assert_clean):
    path = workbook(Old=[HEADER, ROWS[0]], New=[HEADER, *ROWS])
    assert_clean(read_sites(path, sheet="New"))
    with pytest.raises(InputError, match=r"\['Old', 'New'\] all hold sites"):
        read_sites(path)
    with pytest.raises(InputError, match="no sheet 'Neww': did you mean 'New'"):
        read_sites(path, sheet="Neww")
    with pytest.raises(InputError, match="did you mean 'LTE'"):
        read_sites(workbook(LTE=[HEADER, *ROWS], NR=[HEADER, *ROWS]), sheet="lte")


def test_formulas_need_a_saved_result(workbook):
    path = workbook(Sites=[["x", "y", "height"], [1.234, 500, "=2*6"]])
    with pytest.raises(InputError, match=r"sheet 'Sites', row 2, column 'height'.*formula without a saved result"):
        read_sites(path)
    rewrite(path, SHEET_PART, b"</f>", b"</f><v>12</v>")
    assert read_sites(path).rows.to_numpy().tolist() == [[1.234, 500, 12]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "empty"),
        ([["Title"], ["name", "town"]], "row 2: found no position column"),
        ([["LATITUDE", "LONGITUDE"], [], [5812345, 391234]], "row 3, column 'LONGITUDE'.*metres"),
        ([["lat", "lon"], ["#REF!", 1]], "'#REF!' is not a plain number"),
        ([["id", "x", "y"], ["a", 1, 2], ["Total", 1, 2]], "totals"),
    ],
)
def test_bad_sheets(workbook, rows, message):
    with pytest.raises(InputError, match=rf"sites\.xlsx.*{message}"):
        read_sites(workbook(Sites=rows))


@pytest.mark.parametrize(
    ("part", "old", "new", "message"),
    [
        (SHEET_PART, b"<worksheet", b'<!DOCTYPE w [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><worksheet', "DOCTYPE"),
        ("xl/workbook.xml", b"<workbook", b'<!DOCTYPE w [<!ENTITY a SYSTEM "other.txt">]><workbook', "DOCTYPE"),
        (SHEET_PART, b"</worksheet>", b"", "cut short"),
        (SHEET_PART, b"<v>120</v>", b"<v>many</v>", "damaged"),
        ("xl/styles.xml", b"</cellXfs>", b'<xf numFmtId="%d"/></cellXfs>' % 10**25, "damaged"),
        (SHEET_PART, b'<row r="3"', b'<row r="999999999"', "limit of 100 rows"),
        (SHEET_PART, b"<sheetData>", b"<sheetData>" + b" " * 100_000, "MB unpacked"),
    ],
    ids=["nested entities", "external entity", "cut", "nonsense", "huge number", "far row", "packed tightly"],
)
def test_damaged_and_oversized_workbooks(workbook, monkeypatch, part, old, new, message):
    monkeypatch.setattr(workbooks, "MAX_BYTES", 100_000)
    monkeypatch.setattr(workbooks, "MAX_ROWS", 100)
    with pytest.raises(InputError, match=rf"sites\.xlsx.*{message}"):
        read_sites(rewrite(workbook(Sites=[HEADER, *ROWS]), part, old, new))


def test_files_that_are_not_workbooks(workbook):
    path = workbook(Sites=[HEADER, *ROWS])
    for content in (path.read_bytes()[:-100], CLEAN.encode(), b""):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"sites\.xlsx: damaged, encrypted or not"):
            read_sites(path)
    with pytest.raises(InputError, match=r"save it as \.xlsx"):
        read_sites(path.with_suffix(".xls"))
    with pytest.raises(InputError, match="sheet is set"):
        read_sites(path.with_suffix(".csv"), sheet="Sites")


@pytest.mark.parametrize("crs", [None, "urn:ogc:def:crs:OGC:1.3:CRS84", "EPSG:4326", "urn:ogc:def:crs:EPSG::32633"])
def test_geojson_points(points, assert_clean, crs):
    position = pyproj.Transformer.from_crs(4326, crs or 4326, always_xy=True).transform(13.405, 52.52)
    assert_clean(read_sites(points(sectors(position), crs=crs and {"type": "name", "properties": {"name": crs}})))


def test_geojson_filters_and_missing_geometry(points, assert_clean):
    found = read_sites(points([*sectors(), point(None, tilt=6), point(tilt=9)]), where={"Tilt": [-2, 6]})
    assert_clean(found)
    assert found.skipped == {NO_POSITION: 1, NOT_WANTED: 1}


def test_geometry_wins_over_properties_unless_mapped(points):
    path = points([point([[13.4, 52.5, 80]], "MultiPoint", lat=1, lon=2) | {"id": "a"}])
    assert read_sites(path).rows.to_dict("records") == [{"lon": 13.4, "lat": 52.5, "id": "a"}]
    assert read_sites(path, columns={"lat": "lat"}).rows.to_dict("records") == [{"lon": 2, "lat": 1, "id": "a"}]


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        (point((391234, 5812345)), "metres in a crs"),
        (point([[1, 2], [3, 4]], "LineString"), "feature 2: a site must be one point, not a LineString"),
        (point(height="tall"), "feature 2, column 'height': 'tall'"),
        (point(**dict.fromkeys(map(str, range(geojson.MAX_PROPERTIES + 1)))), "different properties"),
    ],
)
def test_bad_points(points, feature, message):
    with pytest.raises(InputError, match=rf"sites\.geojson.*{message}"):
        read_sites(points([point(), feature]))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_named_encoding(tmp_path, assert_clean, encoding):
    path = tmp_path / "sites.csv"
    path.write_text(CLEAN + "Nörd,1,2,,,\n", encoding=encoding)
    assert_clean(read_sites(path, encoding=encoding, where={"cell_id": ["SÜD", 7]}))
    with pytest.raises(InputError, match=r"not UTF-8.*encoding"):
        read_sites(path)
    with pytest.raises(InputError, match=r"sites\.csv: cannot be read with encoding = 'windoze'"):
        read_sites(path, encoding="windoze")
