"""Users' files, together in a scenario."""

import json

import numpy as np
import pyproj
import pytest
import shapely
from building import propagation_of, world_of

import udn_sim

SITES = (
    "id,lat,lon,azimuth,height,power_dbm\n007,52.5000,13.4000,90,25,40\nB,52.5010,13.4030,,,\nC,52.5020,13.4000,,,\n"
)
BRIEF = {"duration_s": 20}


def osm(folder, lon=13.4, lat=52.5):
    """A street of about 200 m from west to east, with a building north of its middle."""
    corners = [(0, 0), (30, 0), (10, 1), (20, 1), (20, 4), (10, 4), (30, 9)]
    nodes = "".join(
        f'<node id="{i + 1}" lon="{lon + x / 1e4}" lat="{lat + y / 1e4}"/>' for i, (x, y) in enumerate(corners)
    )
    ways = [((1, 2, 7), 'k="highway" v="residential"'), ((3, 4, 5, 6, 3), 'k="building" v="yes"')]
    ways = "".join(
        f'<way id="{i + 1}">' + "".join(f'<nd ref="{node}"/>' for node in members) + f"<tag {tag}/></way>"
        for i, (members, tag) in enumerate(ways)
    )
    (folder / "town.osm").write_text(f'<?xml version="1.0"?><osm version="0.6">{nodes}{ways}</osm>')
    return folder / "town.osm"


def sites(folder, text=SITES):
    (folder / "sites.csv").write_text(text)
    return [{"layout": {"kind": "file", "path": folder / "sites.csv"}}]


def traced(folder, text, **options):
    (folder / "trace.csv").write_text(text)
    return [{"mobility": {"kind": "trace", "path": folder / "trace.csv", **options}}]


def test_rows_override_the_group_and_keep_their_ids_and_degrees(tmp_path):
    run = udn_sim.run({**BRIEF, "cells": sites(tmp_path)})
    cells, attempts = run.cells, run.handovers
    assert cells["id"].tolist() == ["007", "B", "C"]
    assert (cells.height_m.tolist(), cells.power_dbm.tolist()) == ([25, 10, 10], [40, 30, 30])
    assert cells.azimuth_deg.fillna(-1).tolist() == [90, -1, -1]
    geodesic_m = pyproj.Geod(ellps="WGS84").inv(13.4, 52.5, 13.403, 52.501)[2]
    assert np.hypot(cells.x_m[1] - cells.x_m[0], cells.y_m[1] - cells.y_m[0]) == pytest.approx(geodesic_m, abs=0.01)
    assert attempts.lon.between(13.4, 13.403).all() and attempts.lat.between(52.5, 52.502).all()
    assert attempts.target_id.tolist() == [["007", "B", "C"][cell] for cell in attempts.target]


def test_sites_and_a_map_share_one_projection_and_a_building_casts_a_shadow(tmp_path):
    scenario = {"area": {"map": osm(tmp_path)}, "cells": sites(tmp_path, "lat,lon\n52.5,13.4015\n")}
    propagation = propagation_of(scenario, {"radio.shadowing": False})
    world = propagation.world
    assert shapely.distance(shapely.points(world.cells_m[0]), world.city.streets.lines()).min() < 0.05
    behind_dbm, along_dbm = propagation.rsrp_dbm(world.cells_m[0] + np.array([[0, 90], [90, 0]]))[:, 0]
    direct_m = np.hypot(90, 8.5)
    gap_db = 22.4 - 32.4 + (35.3 - 21) * np.log10(direct_m) + 1.3 * np.log10(3.5)
    assert along_dbm - behind_dbm == pytest.approx(gap_db, abs=0.1)


def test_the_success_map_exports_as_geojson(tmp_path):
    run = udn_sim.run({**BRIEF, "cells": sites(tmp_path)})
    udn_sim.plot(run, out=tmp_path / "map.geojson")
    features = json.loads((tmp_path / "map.geojson").read_text(), parse_constant=pytest.fail)["features"]
    bins = [feature for feature in features if feature["properties"]["layer"] == "bin"]
    assert sum(square["properties"]["successes"] for square in bins) == run.summary["handover_successes"] > 0
    covered = shapely.union_all([shapely.geometry.shape(square["geometry"]) for square in bins]).buffer(1e-6)
    assert shapely.contains_xy(covered, *run.handovers.query("outcome == 'success'")[["lon", "lat"]].to_numpy().T).all()
    assert features[-3]["geometry"]["coordinates"] == [13.4, 52.5]
    with pytest.raises(udn_sim.InputError, match=r"area\.origin"):
        udn_sim.plot(udn_sim.run({"duration_s": 1}), out=tmp_path / "nowhere.geojson")


def test_ues_enter_and_leave_as_the_trace_says(tmp_path):
    rows = "time,id,x,y\n100,car,0,0\n130,car,300,0\n110,bus,300,10\n115,bus,250,10\n900,late,0,0\n901,late,1,0\n"
    cells = [{"layout": {"kind": "points", "xy_m": [[0, 20], [300, 20]]}, "path_loss": "log-distance"}]
    scenario = {"duration_s": 40, "cells": cells, "ues": traced(tmp_path, rows, start_s=98)}
    still = {"radio.shadowing": False, "radio.fading": "none", "measurement.error_db": 0, "measurement.filter_k": 0}
    run = udn_sim.run(scenario, settings=still | {"handover.event": "a3", "handover.offset_db": -1})
    assert run.ues[["id", "enter_s", "leave_s"]].to_numpy().tolist() == [["car", 2, 32], ["bus", 12, 17]]
    assert run.summary["ue_minutes"] * 60 == pytest.approx(35)
    assert run.attachments.time_s.tolist() == pytest.approx([2, 12], abs=0.041)
    assert run.handovers[["time_s", "x_m"]].to_numpy().tolist() == [pytest.approx([17, 150], abs=0.5)]
    assert run.cells.mean_load.sum() * 100 * 40 == pytest.approx(35, abs=0.1)
    with pytest.raises(udn_sim.InputError, match="start_s"):
        udn_sim.run(scenario, settings={"ues.0.mobility.start_s": 0})


def test_layers_that_do_not_belong_together_are_refused(tmp_path):
    town = {"map": osm(tmp_path)}
    with pytest.raises(udn_sim.InputError, match=r"do not overlap.*sites\.csv.*town\.osm.*swapped"):
        world_of({"area": town, "cells": sites(tmp_path, "lat,lon\n13.4,52.5\n")})
    with pytest.raises(udn_sim.InputError, match=r"do not overlap.*trace\.csv"):
        world_of({"area": town, "ues": traced(tmp_path, "time,id,x,y\n0,a,900,900\n9,a,990,900\n")})
    with pytest.raises(udn_sim.InputError, match="select a place with bbox"):
        world_of({"cells": sites(tmp_path, "lat,lon\n52.5,13.4\n-37.8,144.9\n")})


def test_an_exported_radio_map_gives_the_same_network(tmp_path):
    small = {"area.width_m": 320, "area.height_m": 220, "duration_s": 60}
    udn_sim.export_radio_map("downtown", tmp_path / "map.npz", 1, settings=small)
    mapped = small | {"radio.map": tmp_path / "map.npz"}
    places_m = np.random.default_rng(1).integers(0, 221, (500, 2)).astype(float)
    ours_dbm, read_dbm = (propagation_of("downtown", settings).rsrp_dbm(places_m) for settings in (small, mapped))
    assert np.abs(ours_dbm - read_dbm).max() < 0.01
    ours, read = (udn_sim.run("downtown", "nearest", settings=settings).summary for settings in (small, mapped))
    assert read["handover_successes"] == pytest.approx(ours["handover_successes"], rel=0.05)
    with pytest.raises(udn_sim.InputError, match="already exists"):
        udn_sim.export_radio_map("downtown", tmp_path / "map.npz")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gain_db": np.full((2, 3, 3), 90.0)}, "not losses"),
        ({"gain_db": np.full((3, 3, 3), -90.0)}, "3 cells"),
        ({"step_m": 5}, "it covers"),
        ({"gain_db": np.array([{}], object)}, "not a usable radio map"),
    ],
)
def test_a_faulty_radio_map_is_refused(tmp_path, change, message):
    np.savez(tmp_path / "map.npz", **{"gain_db": np.full((2, 3, 3), -90.0), "origin_m": [0, 0], "step_m": 50} | change)
    scenario = {"area": {"width_m": 100, "height_m": 100}, "cells": [{"layout": {"kind": "poisson", "count": 2}}]}
    with pytest.raises(udn_sim.InputError, match=message):
        propagation_of(scenario, {"radio.map": tmp_path / "map.npz"})


def test_check_draws_the_layers(tmp_path):
    udn_sim.check({"area": {"map": osm(tmp_path)}, "cells": sites(tmp_path)}, plot=tmp_path / "layers.svg")
    assert 'id="sectors-black"' in (tmp_path / "layers.svg").read_text()


BERLIN = {"bbox": [13.2, 52.45, 13.4, 52.56]}
SAMPLES = {
    "sites/melbourne_cbd_optus.csv": {},
    "sites/opencellid_sample.csv.gz": BERLIN,
    "sites/opencellid_sample_noheader.csv": BERLIN,
    "sites/paris_antennes_relais.csv": {"where": {"Opérateur": "ORANGE"}},
    "maps/berlin_neukoelln.osm": {},
    "maps/west_oakland.osm": {},
    "traces/bonnmotion.ns_movements": {},
    "traces/visnjan_car.gpx": {},
}


@pytest.mark.parametrize("name", SAMPLES)
def test_every_real_file_runs(shared_file, name):
    file, on_streets = {"path": shared_file(f"samples/{name}"), **SAMPLES[name]}, [{"mobility": "streets"}]
    scenario = {
        "sites": {"cells": [{"layout": {"kind": "file", **file}}]},
        "maps": {"area": {"map": file}, "cells": [{"layout": "streets"}], "ues": on_streets},
        "traces": {"duration_s": 400, "ues": [{"mobility": {"kind": "trace", **file}}]},
    }[name.partition("/")[0]]
    assert udn_sim.run(scenario).summary["handover_successes"] > 0


def test_berlin_runs_as_written(shared_file):
    run = udn_sim.run(shared_file("acceptance/berlin.toml"))
    places = shapely.points(run.handovers[["x_m", "y_m"]].to_numpy())
    assert shapely.STRtree(run.scenery.streets).query_nearest(places, return_distance=True)[1].max() < 0.01
    assert len(run.scenery.buildings) > 120
