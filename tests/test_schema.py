"""Scenario files: `extends`, settings, limits and messages."""

import re

import pytest

from udn_sim import InputError, load_scenario
from udn_sim.schema.loading import as_tables
from udn_sim.schema.text import parse_policy, parse_setting


@pytest.fixture
def extended(tmp_path):
    def load(parent, child):
        (tmp_path / "parent.toml").write_text(parent)
        (tmp_path / "child.toml").write_text(f'extends = "parent.toml"\n{child}')
        return load_scenario(tmp_path / "child.toml")

    return load


def test_the_defaults_are_those_of_the_standards():
    scenario = load_scenario({})
    link, handover = scenario.link, scenario.handover
    assert (link.qout_db, link.qin_db, link.qout_window_ms, link.qin_window_ms) == (-8, -6, 200, 100)
    assert (link.n310, link.n311, link.t310_ms, link.reestablishment_ms) == (1, 1, 1000, 250)
    assert (handover.preparation_ms, handover.execution_ms, handover.min_stay_ms) == (50, 40, 1000)
    assert (scenario.measurement.filter_k, scenario.ncl.policy.kind, handover.failure_rule) == (4, "cc-ucb", "protocol")


def test_a_scenario_survives_being_spelt_out():
    scenario = load_scenario("downtown")
    assert load_scenario(as_tables(scenario)) == scenario


def test_extends_merges_tables_and_replaces_lists(extended):
    scenario = extended(
        "seed = 5\nlink = { n310 = 2, n311 = 3 }\nues = [{ count = 1, height_m = 9 }, { count = 2 }]",
        "link = { n311 = 4 }\nues = [{ count = 7 }]",
    )
    assert (scenario.name, scenario.seed, scenario.link.n310, scenario.link.n311) == ("child", 5, 2, 4)
    assert [(group.count, group.height_m) for group in scenario.ues] == [(7, 1.5)]


@pytest.mark.parametrize(
    ("parent", "child", "expected"),
    [
        ('{ kind = "cc-ucb", alpha = 2 }', "{ levels = 1 }", {"kind": "cc-ucb", "alpha": 2, "levels": 1}),
        ('"cc-ucb,alpha=2"', "{ levels = 1 }", {"kind": "cc-ucb", "alpha": 2, "levels": 1}),
        ('"cc-ucb,alpha=2"', '{ kind = "cc-ucb", levels = 1 }', {"kind": "cc-ucb", "alpha": 2, "levels": 1}),
        ("{ alpha = 2 }", '{ kind = "cc-ucb" }', {"kind": "cc-ucb", "alpha": 2}),
        ('{ kind = "cc-ucb", alpha = 2 }', '{ kind = "nearest" }', {"kind": "nearest"}),
        ("{ alpha = 2 }", '{ kind = "nearest" }', {"kind": "nearest"}),
    ],
)
def test_a_table_starts_afresh_only_when_its_kind_changes(extended, parent, child, expected):
    assert as_tables(extended(f"ncl.policy = {parent}", f"ncl.policy = {child}").ncl.policy) == expected


@pytest.mark.parametrize(
    ("tables", "key", "kind"),
    [
        ({"radio": {"fading": {"branches": 2}}}, "radio.fading.kind", "none"),
        ({"ues": [{"mobility": {"pause_s": 2}}]}, "ues.0.mobility.kind", "static"),
        ({"ues": [{"penetration": {"loss_db": 2}}]}, "ues.0.penetration.kind", "car"),
        ({"cells": [{"layout": {"rings": 2}}]}, "cells.0.layout.kind", "poisson"),
        ({"cells": [{"background_erlang": {"erlang": 2}}]}, "cells.0.background_erlang.kind", "hotspots"),
    ],
)
def test_a_table_that_names_no_kind_has_the_default_one(tables, key, kind):
    assert load_scenario(tables, {key: kind}) == load_scenario({}, {key: kind}) != load_scenario({})


def test_a_start_event_starts_afresh_only_when_its_quantity_changes(extended):
    parent = 'ncl.start = { quantity = "RSRP", threshold_dbm = -90, hysteresis_db = 3 }'
    changed = extended(parent, 'ncl.start = { quantity = "sinr" }').ncl.start
    assert (changed.threshold_dbm, changed.threshold_db, changed.hysteresis_db) == (None, 6, 1)
    kept = extended(parent, 'ncl.start = { quantity = "rsrp", threshold_dbm = -80 }').ncl.start
    assert (kept.threshold_dbm, kept.hysteresis_db) == (-80, 3)


def test_a_new_handover_quantity_drops_only_the_old_thresholds(extended):
    child = 'handover = { quantity = "sinr", gamma_db = 2 }'
    handover = extended("handover = { gamma_dbm = -95, retry_ms = 7 }", child).handover
    assert (handover.gamma_db, handover.retry_ms) == (2, 7)
    settings = {"handover.gamma_db": 2, "handover.quantity": "sinr"}
    assert load_scenario({"handover": {"gamma_dbm": -95, "retry_ms": 7}}, settings).handover == handover


def test_paths_are_relative_to_the_file_that_states_them(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/sites.csv").write_text("x,y\n0,0\n")
    (tmp_path / "base/parent.toml").write_text('cells = [{ layout = { kind = "file", path = "sites.csv" } }]')
    (tmp_path / "child.toml").write_text('extends = "base/parent.toml"')
    assert load_scenario(tmp_path / "child.toml").cells[0].layout.path == (tmp_path / "base/sites.csv").as_posix()


@pytest.mark.parametrize("key", ["ncl.policy", "ncl.policy.kind"])
def test_paths_in_settings_are_relative_to_the_working_directory(tmp_path, monkeypatch, key):
    (tmp_path / "mine.py").touch()
    monkeypatch.chdir(tmp_path)
    assert load_scenario("downtown", {key: "mine.py:Mine"}).ncl.policy.kind == f"{tmp_path.as_posix()}/mine.py:Mine"


def test_scenarios_may_not_extend_each_other_in_a_circle(extended):
    with pytest.raises(InputError, match="circle"):
        extended('extends = "child.toml"', "")


def test_an_error_names_the_file_that_states_the_key(extended):
    with pytest.raises(InputError, match=r"^parent\.toml: link\.n310: "):
        extended("link.n310 = 0", "link.n311 = 2")


def test_settings_reach_into_groups_and_names_in_any_order():
    settings = {
        "ues.1.mobility.pause_s": 3,
        "ues.1.mobility.kind": "waypoint",
        "ncl.policy.alpha": 0.5,
        "ues.0.count": 2,
        "ncl.start.threshold_dbm": -99,
        "ncl.start.quantity": "rsrp",
    }
    scenario = load_scenario("downtown", settings, seed=9)
    assert (scenario.seed, scenario.ues[0].count, scenario.ues[0].mobility.kind) == (9, 2, "streets")
    assert as_tables(scenario.ues[1].mobility) == {"kind": "waypoint", "speed_kmh": 30, "pause_s": 3}
    assert (scenario.ncl.policy.options, scenario.ncl.start.threshold) == ({"alpha": 0.5}, -99)


def test_loading_leaves_the_callers_tables_alone():
    tables = {"extends": "downtown", "ues": [{"count": 1}]}
    load_scenario(tables, {"ues.0.count": 2})
    assert tables == {"extends": "downtown", "ues": [{"count": 1}]}


@pytest.mark.parametrize(
    ("text", "value"),
    [("3", 3), ("-1.5", -1.5), ("True", True), ("a3", "a3"), ('"3"', "3"), ("[a3, 4]", ["a3", 4]), ("{a=1}", {"a": 1})],
)
def test_a_value_is_toml_or_a_bare_word(text, value):
    assert parse_setting(f"a.b = {text}") == ("a.b", value)


def test_a_policys_options_follow_commas():
    assert parse_policy("a,b/my.py:Mine,x=[1,2],y=z") == {"kind": "a,b/my.py:Mine", "x": [1, 2], "y": "z"}


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("handover.gama_dbm", -90, "handover.gama_dbm: unknown key; did you mean 'gamma_dbm'"),
        ("cells.0.path_loss", "umo", "cells.0.path_loss: unknown kind 'umo'"),
        ("handover.event", "a9", "handover.event: unknown choice"),
        ("duration_s", float("nan"), "duration_s: must be a finite number"),
        ("duration_s", 32 * 86_400, "duration_s: must be less than"),
        ("duration_s", True, "duration_s: must be a number"),
        ("warmup_s", 60, "warmup_s: must be less than duration_s"),
        ("seed", -1, "seed: must be greater"),
        ("ues.0.count", 1.5, "ues.0.count: must be a whole number"),
        ("ues.0.count", 0, "between 1 and 200,000 UEs"),
        ("ues", [{"count": 150_000}] * 2, "between 1 and 200,000 UEs"),
        ("ues", {"count": 1}, "[[ues]]"),
        ("ues.count", 1, "ues"),
        ("ues.3.count", 1, "there is no entry 3"),
        ("ues.0.mobility", "streets", "ues.0.mobility: needs streets"),
        ("ues.0.mobility.speed_kmh", [5, 1], "lowest speed first"),
        ("ncl.max_length", 65, "ncl.max_length: must be less than or equal to 64"),
        ("ncl.start.threshold_dbm", -90, "SINR takes threshold_db"),
        ("handover.event", "a5", "handover.serving_below_dbm: is needed"),
        ("area.width_m", 100, "area.height_m: give both"),
        ("link.qin_db", -9, "link.qin_db"),
        ("link.qout_window_ms", 100_000, "2,000 measurement periods"),
        ("radio.activity", 2, "radio.activity: must be less than or equal to 1"),
        ("radio.map", "missing.npz", "missing.npz: no such file"),
    ],
)
def test_bad_input_is_explained(key, value, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_scenario({}, {key: value})


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"seed = ", "not valid TOML"), (b"\xff\xfe", "not UTF-8"), (b"#" * 5_000_001, "5 MB")],
    ids=len,
)
def test_an_unreadable_file_is_explained(tmp_path, content, message):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.toml: .*{message}"):
        load_scenario(tmp_path / "bad.toml")


@pytest.mark.parametrize("name", ["town.osm", "Berlin, Mitte.osm"])
def test_a_map_given_by_name_takes_further_keys(extended, tmp_path, name):
    (tmp_path / name).touch()
    child = extended(f'area.map = "{name}"', "area.map.building_height_m = 9")
    assert (child.area.map.path, child.area.map.building_height_m) == ((tmp_path / name).as_posix(), 9)
    assert load_scenario(tmp_path / "parent.toml", {"area.map.building_height_m": 9}).area == child.area


@pytest.mark.parametrize("grid", ['"manhattan"', "{ block_m = 80 }"])
def test_a_map_file_and_a_grid_replace_each_other(extended, tmp_path, grid):
    (tmp_path / "town.osm").touch()
    file = 'area.map = { path = "town.osm" }'
    assert extended(f"area.map = {grid}", file).area.map.path == (tmp_path / "town.osm").as_posix()
    assert extended(file, 'area.map = { kind = "manhattan" }').area.map.block_m == 100


def test_a_users_own_keys_name_no_files(tmp_path):
    (tmp_path / "sites.csv").touch()
    sites = {"cells": [{"layout": {"kind": "file", "path": tmp_path / "sites.csv"}}]}
    scenario = load_scenario(sites, {"cells.0.layout.where.network": "Nord", "ncl.policy": "my:Net,network=mlp,map=a"})
    assert scenario.cells[0].layout.where == {"network": "Nord"}
    assert scenario.ncl.policy.options == {"network": "mlp", "map": "a"}


def test_a_setting_may_start_at_the_home_directory(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "town.osm").touch()
    assert load_scenario({}, {"area.map": "~/town.osm"}).area.map.path == (tmp_path / "town.osm").as_posix()


def test_a_name_too_long_for_a_file_is_no_file():
    with pytest.raises(InputError, match="no such file"):
        load_scenario({"extends": "x" * 300})
