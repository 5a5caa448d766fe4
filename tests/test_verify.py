"""`udn-sim verify` passes as the models stand, and misses when one of them is wrong."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import udn_sim
from udn_sim.cli import main
from udn_sim.radio import channel as radio_channel
from udn_sim.radio import fields, laws, penetration, receivers
from udn_sim.radio.path_loss import LAWS
from udn_sim.verification import api, calibration, channel, network, vectors
from udn_sim.verification.checks import Check, outside_figures
from udn_sim.world import calls, movement


def status_of(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["verify", *map(str, arguments)])
    return stop.value.code


def test_every_check_passes_and_the_curves_are_drawn(tmp_path, capsys):
    assert status_of("--out", tmp_path / "proof") == 0, capsys.readouterr().out
    report = (tmp_path / "proof/verification.txt").read_text(encoding="utf-8")
    assert report in capsys.readouterr().out and report.endswith("all passed.\n")
    assert sum(" GHz, SINR" in line for line in report.splitlines()) == 6
    assert (tmp_path / "proof/calibration.png").read_bytes().startswith(b"\x89PNG")


def test_a_miss_shows_both_figures_and_gives_status_1(monkeypatch, capsys):
    monkeypatch.setitem(api.PARTS, "vectors", lambda: [Check("Loss", [70, 80], [70, 80.5], 0.1, cases=["near", "far"])])
    assert status_of("--part", "vectors") == 1
    lines = capsys.readouterr().out.splitlines()
    assert " ".join(lines[1].split()) == "MISS Loss 80.0000 80.5000 ±0.1 worst of 2: far"
    assert lines[-1] == "1 checks of 2 figures: 1 MISSED."


def test_an_unknown_part_is_refused():
    with pytest.raises(udn_sim.InputError, match="calibration"):
        udn_sim.verify(parts=["calibraton"])


@pytest.mark.parametrize(
    ("measured", "passes"), [(7.4, False), (7.6, True), (11.4, True), (11.6, False), (np.nan, False)]
)
def test_a_spread_is_widened_by_the_tolerance(measured, passes):
    assert Check("", 10, measured, 0.5, spread=(8, 11)).passed is passes


def altered(owner, name, change):
    """A fault that passes what a function returns through `change`."""

    def apply(monkeypatch):
        is_table = isinstance(owner, dict)
        right = owner[name] if is_table else getattr(owner, name)
        patch = monkeypatch.setitem if is_table else monkeypatch.setattr
        patch(owner, name, lambda *arguments, **options: change(right(*arguments, **options)))

    return apply


def constant(owner, name, value):
    return lambda monkeypatch: monkeypatch.setattr(owner, name, value)


def scaled(field, factor):
    def change(records):
        records[field] *= factor
        return records

    return change


def one_place_short(monkeypatch):
    right = calls.Occupancy.__init__
    monkeypatch.setattr(calls.Occupancy, "__init__", lambda self, seed, c, *rest: right(self, seed, c - (c > 1), *rest))


def umi_curves():
    return calibration.curves("UMi")


FAULTS = {
    "a slip in a path-loss constant": (
        altered(LAWS, "uma", lambda law: replace(law, nlos_db=law.nlos_db + 0.09)),
        vectors.path_loss,
        ["NLOS loss, formula", "NLOS loss, kernel"],
    ),
    "a table that is one row out": (
        constant(laws, "GROUND_M", np.roll(laws.GROUND_M, 1)),
        vectors.path_loss,
        ["LOS loss, kernel", "NLOS loss, kernel"],
    ),
    "a LOS threshold of the wrong scale": (
        altered(laws, "normal_quantiles", lambda sigmas: sigmas / np.sqrt(2)),
        vectors.los_probability,
        ["Share of LOS links"],
    ),
    "a wider beam": (
        altered(radio_channel.Propagation, "_cell_records", scaled("narrowness", (65 / 70) ** 2)),
        vectors.antenna_element,
        ["Antenna, kernel"],
    ),
    "walls that are too thin": (
        altered(penetration, "wall_loss_db", lambda loss_db: loss_db - 5),
        umi_curves,
        ["UMi 6 GHz, coupling gain", "UMi 30 GHz, SINR"],
    ),
    "a column without its pattern": (
        altered(laws, "array_gain_db", lambda gain_db: np.full_like(gain_db, 10)),
        umi_curves,
        ["UMi 6 GHz, SIR"],
    ),
    "no noise figure": (constant(radio_channel, "_THERMAL_DBM_HZ", -183), umi_curves, ["UMi 30 GHz, SINR"]),
    "fading of amplitude for power": (
        altered(fields, "fading_trace", lambda t: np.sqrt(abs(t))),
        channel.fading,
        ["Rayleigh"],
    ),
    "no fading": (altered(fields, "fading_trace", np.ones_like), channel.coverage, ["Poisson coverage"]),
    "twice the Doppler shift": (
        constant(radio_channel, "_LIGHT_M_S", 1.5e8),
        channel.fading,
        ["Rayleigh power correlation", "Rayleigh crossings"],
    ),
    "a halving distance for a 1/e distance": (
        constant(laws, "TEXELS_PER_DECORRELATION", fields.TEXELS_PER_DECORRELATION * np.log(2)),
        channel.shadowing,
        ["Shadowing correlation", "Shadowing sign"],
    ),
    "a slower filter": (
        altered(receivers, "tick_rules", scaled("filter_weight", 0.8)),
        channel.layer_3_filter,
        ["Filter 400 ms", "Filter lag", "Filter's share"],
    ),
    "UEs that are too fast": (
        altered(movement, "speed_m_s", lambda speed: 1.1 * speed),
        network.grid_rates,
        ["Handovers per km, hexagons", "Handovers per km, squares"],
    ),
    "hysteresis that counts twice": (
        altered(receivers, "tick_rules", scaled("hysteresis_db", 2)),
        network.a3_on_a_line,
        ["A3 report"],
    ),
    "cells with one place too few": (one_place_short, network.erlang_b, ["Erlang B, share", "Erlang B, carried"]),
}


@pytest.mark.parametrize(("fault", "checks", "must_miss"), FAULTS.values(), ids=FAULTS)
def test_a_wrong_model_is_caught(fault, checks, must_miss, monkeypatch):
    fault(monkeypatch)
    missed = [check.name for check in checks() if not check.passed]
    assert [start for start in must_miss if not any(name.startswith(start) for name in missed)] == []


def test_the_companies_range_is_that_of_the_source(shared_file):
    ours = outside_figures("calibration")
    rows = pd.read_csv(shared_file("reference/tr38901-calibration-r1-165974.csv"))
    curves = rows[~rows.case.str.endswith("70GHz")].groupby(["case", "metric"])
    assert len(curves) == 18
    for (case, metric), theirs in curves:
        setup, ghz = case.removesuffix("GHz").split("-")
        assert list(ours[setup][ghz][metric].values()) == theirs[["min_db", "mean_db", "max_db"]].T.values.tolist()
