"""`check` and `neighbour_graph`, on networks whose levels can be worked out by hand."""

from pathlib import Path

import pytest

import udn_sim
from udn_sim import InputError

ACCEPTANCE = Path(__file__).parents[2] / "shared" / "acceptance"
# RSRP is 30 dBm over 1,200 subcarriers, less 30 + 30 log10(d) dB: -90.8 dBm half-way between sites, -82 in the median.
LINE = {
    "duration_s": 40,
    "area": {"width_m": 400, "height_m": 100},
    "cells": [
        {
            "layout": {"kind": "points", "xy_m": [[0, 50], [200, 50], [400, 50]]},
            "path_loss": {"kind": "log-distance", "exponent": 3, "loss_at_1m_db": 30},
        }
    ],
    "ues": [{"count": 2, "mobility": {"kind": "route", "xy_m": [[0, 50], [400, 50]], "speed_kmh": 36}}],
    "radio": {"shadowing": False, "fading": "none"},
    "handover": {"gamma_dbm": -95},
}


def test_a_sound_scenario_is_counted_and_gets_no_warning():
    report = udn_sim.check(LINE)
    expected = {"cells": 3, "ues": 2, "width_m": 400, "height_m": 100, "gamma": -95, "policy": "cc-ucb", "warnings": []}
    assert {key: report[key] for key in expected} == expected


@pytest.mark.parametrize("name", ["downtown", "melbourne.toml", "a3-line.toml", "poisson-rate.toml"])
def test_good_scenarios_get_no_warning(name):
    if name.endswith(".toml") and not ACCEPTANCE.is_dir():
        pytest.skip("the acceptance scenarios are not beside this checkout")
    assert udn_sim.check(ACCEPTANCE / name if name.endswith(".toml") else name)["warnings"] == []


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"handover.gamma_dbm": -70}, "no cell reaches γ = -70 dBm; lower handover.gamma_dbm to about -90"),
        ({"handover.quantity": "sinr", "handover.gamma_dbm": "auto", "handover.gamma_db": 60}, "γ = 60 dB"),
        ({"ncl.start": {"quantity": "rsrp", "threshold_dbm": -94}}, "near or under γ"),
        ({"ncl.start.threshold_db": -9}, "already failing"),
        ({"ues.0.mobility": {"kind": "static", "xy_m": [[10, 50]]}}, "hardly ever hold"),
        ({"ncl.max_length": 0}, "every list is empty"),
        ({"cells.0.layout.xy_m": [[200, 50]]}, "only one cell"),
        (
            {"area.height_m": 9000, "ues.0.mobility": {"kind": "static", "xy_m": [[200, 8050]]}},
            "at 100% of the UEs' places no cell reaches link.qout_db, and the nearest site is typically 8,000 m away",
        ),
    ],
)
def test_hopeless_settings_are_warned_of(settings, words):
    assert words in "\n".join(udn_sim.check(LINE, settings=settings)["warnings"])


def test_ues_that_wrap_around_stay_among_the_sites():
    settings = {"duration_s": 3600, "area.wrap_around": True, "ues.0.mobility": {"kind": "straight", "speed_kmh": 100}}
    assert udn_sim.check(LINE, settings=settings)["warnings"] == []


def test_automatic_gamma_is_the_one_that_a_run_uses():
    settings = {"handover.gamma_dbm": "auto"}
    gamma = udn_sim.check(LINE, settings=settings)["gamma"]
    assert gamma == udn_sim.run(LINE, settings=settings).summary["gamma"]
    assert gamma == pytest.approx(-91, abs=1)


def test_a3_has_neither_gamma_nor_policy():
    report = udn_sim.check(LINE, settings={"handover.event": "a3"})
    assert (report["gamma"], report["policy"]) == (None, None)


def test_a_policy_that_refuses_its_options_is_found():
    with pytest.raises(InputError, match="algorithm"):
        udn_sim.check(LINE, "cc-ucb,algorithm=7")


def test_time_grows_with_duration_and_memory_does_not():
    short, long = (udn_sim.check(LINE, settings={"ues.0.count": 1000, "duration_s": s}) for s in (10_000, 100_000))
    assert long["estimated_seconds"] / short["estimated_seconds"] == pytest.approx(10, rel=0.1)
    assert long["estimated_memory_mb"] == short["estimated_memory_mb"]


def test_a_run_too_large_for_memory_is_reported_before_its_channel_is_built(monkeypatch):
    monkeypatch.delattr("udn_sim.inspection.Propagation")
    huge = {"cells": [{"layout": {"kind": "poisson", "count": 4096}}], "ues": [{"count": 200_000}]}
    report = udn_sim.check(huge, settings={"radio.tracked_cells": 4096})
    assert report["estimated_memory_mb"] > 200_000 * 4096 * 4 / 1e6  # One float32 for each link.
    assert "memory" in report["warnings"][0]


def test_the_neighbour_graph_is_that_of_a_run():
    graph = udn_sim.neighbour_graph(LINE, settings={"ncl.candidates": 1})
    assert graph.nodes[2]["x_m"] == 400
    assert graph.edges[0, 1] == graph.edges[2, 1] == {"arm": 0, "distance_m": 200}
    assert set(graph.edges) == set(udn_sim.run(LINE, settings={"ncl.candidates": 1}).neighbour_graph.edges)
