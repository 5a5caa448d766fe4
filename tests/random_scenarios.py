"""A Hypothesis strategy for small, valid scenarios that mix all the features of the schema."""

import contextlib
import tempfile
from pathlib import Path

import random_files
from hypothesis import strategies as st

import udn_sim
from udn_sim.policy.loader import shipped_policies
from udn_sim.schema.files import named_files
from udn_sim.world.world import World

SIDE_M = 240
L_SHAPE = [[0, 0], [SIDE_M, 0], [SIDE_M, 130], [130, 130], [130, SIDE_M], [0, SIDE_M]]


def _any(*values):
    return st.sampled_from(values)


def _table(required=None, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


def _kind(name, required=None, **optional):
    return _table({"kind": st.just(name), **(required or {})}, **optional)


def _points(least, most):
    """In the corner that all areas share."""
    return st.lists(st.lists(st.integers(0, 130), min_size=2, max_size=2), min_size=least, max_size=most)


_RECTANGLE = {"width_m": SIDE_M, "height_m": SIDE_M}
_AREAS = _any(
    _RECTANGLE,
    {**_RECTANGLE, "wrap_around": True},
    {**_RECTANGLE, "map": {"kind": "manhattan", "block_m": 70, "street_m": 15, "building_height_m": 15}},
    {"polygon_m": L_SHAPE},
    {**_RECTANGLE, "map": "town.osm"},
    {"polygon_m": L_SHAPE, "map": "town.osm"},
    {**_RECTANGLE, "buildings": "town.osm"},
)
_POLICIES = _any(*shipped_policies(), "cc-ucb,window=5", "cc-ucb,discount=0.9")
_FILES = {
    "sites.csv": random_files.site_lists(),
    "trace.csv": random_files.traces(),
    "town.osm": random_files.osm_maps(),
    "loss.py": st.just(random_files.OWN_LOSS),
    "move.py": st.just(random_files.OWN_MOVEMENT),
}
_WAITS_MS = _any(0, 1.001, 7, 40, 50, 160, 333)
_QUANTITIES = _any("rsrp", "sinr", "rsrq")
_LEVELS = {"rsrp": _any(-85, -100, -70), "sinr": _any(6, -3, 20), "rsrq": _any(-8, -14, -4)}


def _level(stem, quantity):
    return {f"{stem}_dbm" if quantity == "rsrp" else f"{stem}_db": _LEVELS[quantity]}


def _start(quantity):
    required = {"quantity": st.just(quantity), **_level("threshold", quantity)}
    return _table(required, hysteresis_db=_any(0, 3), time_to_trigger_ms=_WAITS_MS, stop_margin_db=_any(0, 5))


def _cell_groups(has_streets):
    layouts = [
        _kind("poisson", {"count": _any(16, 30, 3)}, seed=st.integers(0, 3)),
        _kind("hex", {"spacing_m": _any(60, 110)}),
        _kind("points", {"xy_m": _points(1, 5)}),
        _kind("file", {"path": st.just("sites.csv")}),
        *[_kind("streets", {"spacing_m": _any(60, 120)})] * has_streets,
    ]
    loads = [
        _any(0, 2, 30),
        _kind("hotspots", move_every_s=_any(1, 2.5), share=_any(0.2, 1)),
        _kind("crowds", speed_kmh=_any(0, 100), radius_m=_any(30, 100)),
    ]
    spells = _any(
        {"from_s": 1, "share": 0.5}, {"until_s": 1.5}, {"from_s": 0.3, "until_s": 0.9, "every_s": 1, "cells": [0]}
    )
    return _table(
        {"layout": st.one_of(layouts), "capacity": _any(30, 100, 3, 1, 0)},
        height_m=_any(1.5, 6, 25),
        power_dbm=_any(10, 46),
        carrier_ghz=_any(2, 3.5, 28),
        antenna=st.one_of(_any("omni", "sector"), _kind("sector", sectors=_any(1, 4), elements=_any(1, 8))),
        path_loss=st.one_of(
            _any("umi", "uma", "rma", "inh", "inh-mixed", "tr36814-macro", "tr36814-pico", "log-distance"),
            _kind("loss.py", sight=st.booleans()),
        ),
        background_erlang=st.one_of(loads),
        holding_s=_any(0.5, 60),
        cost=_any(0, 0.3, 1),
        offset_db=_any(-6, 6),
        switch_off=st.lists(spells, max_size=2),
    )


def _ue_groups(has_streets):
    speed = {"speed_kmh": _any(120, 30, 500, [0, 200], 0)}
    movers = [
        _kind("waypoint", speed, pause_s=_any(0.01, 1)),
        _kind("straight", speed, heading_deg=_any(0, 45, 270)),
        _kind("gauss-markov", speed, memory=_any(0, 1), speed_spread=_any(0, 1)),
        _kind("route", {**speed, "xy_m": _points(2, 4)}, at_end=_any("loop", "reverse"), spread=st.booleans()),
        _kind("static", xy_m=_points(1, 2)),
        _kind("trace", {"path": st.just("trace.csv")}, start_s=_any(-0.5, 0.52)),
        _kind("move.py", leg_s=_any(0.3, 2), legs=_any(1, 3)),
        *[_kind("streets", speed, straight_share=_any(0, 1))] * (3 * has_streets),
    ]
    walls = _any(10, "car", "building", {"kind": "building", "floors": True})
    return _table({"count": _any(15, 30, 1), "mobility": st.one_of(movers)}, penetration=walls, height_m=_any(1, 20))


@st.composite
def _handovers(draw):
    event, quantity = draw(_any("a4", "a3", "a5")), draw(_QUANTITIES)
    procedure = draw(_any("baseline", "conditional", "daps", "ltm"))
    required = {
        **(_level("gamma", quantity) if event != "a3" and (quantity != "rsrp" or draw(st.booleans())) else {}),
        **(_level("serving_below", quantity) if event == "a5" else {}),
    }
    waits = [
        "time_to_trigger",
        "preparation",
        "execution",
        "retry",
        "bar",
        "min_stay",
        "watch",
        "ltm_command",
        "ltm_execution",
    ]
    table = _table(
        required,
        **{f"{name}_ms": _WAITS_MS for name in waits},
        neighbours=_any("list") if procedure in ("conditional", "ltm") else _any("list", "all"),
        guard_db=_any(0, 3),
        offset_db=_any(-2, 0, 3),
        hysteresis_db=_any(0, 2),
        failure_rule=_any("protocol", "tr36839"),
        contention=_any(0.3, 1),
        max_prepared=_any(1, 3),
    )
    return {"event": event, "quantity": quantity, "procedure": procedure, **draw(table)}


@st.composite
def scenarios(draw):
    """A scenario's tables, and the text of the files that they name. `laid_out` makes them ready to run."""
    area = draw(_AREAS)
    starts = _QUANTITIES.flatmap(_start)
    parts = {
        "seed": st.integers(0, 2**32),
        "duration_s": _any(4, 2.777),
        "warmup_s": _any(0, 1, 0.55),
        "cells": st.lists(_cell_groups("map" in area), min_size=1, max_size=3),
        "ues": st.lists(_ue_groups("map" in area), min_size=1, max_size=3),
        "radio": _table(
            shadowing=st.booleans(),
            site_correlation=_any(0.5, 1),
            los=_any("soft", "hard", "always", "never"),
            fading=_any("none", "rician", {"kind": "rayleigh", "branches": 1}),
            activity=_any(0, 0.05, 1, "load"),
            update_m=_any(0, 10),
            tracked_cells=_any(64, 128),
        ),
        "measurement": _table(
            period_ms=_any(10, 33.3, 200),
            filter_k=_any(0, 8),
            error_db=_any(0, 4),
            detect_sinr_db=_any(-30, -6),
            start=starts,
            gap_period_ms=_any(20, 80),
        ),
        "link": _table(
            qout_window_ms=_WAITS_MS,
            qin_window_ms=_WAITS_MS,
            n310=_any(1, 3),
            n311=_any(1, 3),
            t310_ms=_WAITS_MS,
            reestablishment_ms=_WAITS_MS,
        ),
        "ncl": _table(
            {"policy": _POLICIES},
            start=starts,
            candidates=_any(4, 12, 40, 1, 0),
            max_length=_any(3, 12, 64, 1, 0),
            scan=_any("serial", "parallel"),
            measure_ms=_any(3, 40, 100),
            load_report_ms=_any(40, 5000),
        ),
        "handover": _handovers(),
        "robustness": _table(enabled=st.booleans()),
        "traffic": _any({}, {"daily_profile": [0, 2], "day_s": 10}),
    }
    tables = {"area": {**area, "origin": random_files.ORIGIN}, **draw(st.fixed_dictionaries(parts))}
    files = {path.name: draw(_FILES[path.name]) for path in named_files(tables)}
    if draw(_any(False, False, False, False, True)):
        tables["radio"]["map"] = "gains.npz"
    return tables, files


@contextlib.contextmanager
def laid_out(tables, files):
    """Work in a folder that holds the scenario's files."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, text in files.items():
            Path(name).write_text(text)
        if name := tables["radio"].get("map"):
            cells = World(udn_sim.load_scenario({**tables, "radio": {}})).cells
            random_files.write_patchy_radio_map(Path(name), len(cells), SIDE_M, tables["seed"])
        yield
