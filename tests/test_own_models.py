"""Users' own path-loss and mobility files."""

import shutil

import numpy as np
import pandas as pd
import pytest
from building import propagation_of

import udn_sim
from udn_sim import InputError

RE_DBM = 30 - 10 * np.log10(1200)
FREE_SPACE = """
import numpy as np

def loss(ground_m, carrier_ghz, bs_height_m, ue_height_m, *, extra_db=0):
    return 32.45 + 20 * np.log10(np.hypot(ground_m, bs_height_m - ue_height_m) * carrier_ghz) + extra_db
"""
EASTWARDS = """
def move(area, streets, rng, *, speed_m_s=10):
    west, south, east, north = area.bounds
    y_m = rng.uniform(south, north)
    yield 0, west, y_m
    yield (east - west) / speed_m_s, east, y_m
"""
STREET = {
    "duration_s": 12,
    "area": {"width_m": 200, "height_m": 20},
    "cells": [{"layout": {"kind": "points", "xy_m": [[0, 0], [200, 0]]}}],
    "ues": [{"count": 4}],
    "radio": {"fading": "none", "activity": 0},
    "measurement": {"error_db": 0, "filter_k": 0},
    "handover": {"event": "a3", "offset_db": 0, "hysteresis_db": 0},
}


@pytest.fixture
def own(tmp_path):
    def write(source, name="own.py"):
        (tmp_path / name).write_text(source)
        return str(tmp_path / name)

    return write


def law_returning(answer):
    return f"import numpy as np\nfrom udn_sim import LargeScale\ndef loss(d, ghz, bs_m, ue_m):\n    return {answer}\n"


def test_a_path_loss_file_gets_the_link_and_its_options(own):
    settings = {"cells.0.path_loss": {"kind": own(FREE_SPACE), "extra_db": 7}, "cells.0.antenna.gain_db": 5}
    x_m = np.array([0, 3, 40, 170])
    rsrp_dbm = propagation_of(STREET, settings).rsrp_dbm(np.outer(x_m, [1, 0]))[:, 0]
    friis_db = 20 * np.log10(4 * np.pi * np.hypot(x_m, 8.5) * 3.5e9 / 299_792_458)
    np.testing.assert_allclose(rsrp_dbm, RE_DBM + 5 - friis_db - 7, atol=0.01)


@pytest.mark.parametrize("answer", ["80", "[80] * len(d)", "LargeScale([80] * len(d), los_db=[60] * len(d))"])
def test_a_loss_may_be_a_number_or_a_list(own, answer):
    propagation = propagation_of(STREET, {"cells.0.path_loss": own(law_returning(answer))})
    np.testing.assert_allclose(propagation.rsrp_dbm(np.array([[50, 0]])), RE_DBM - 80, atol=0.01)


def test_a_law_may_have_line_of_sight_and_shadowing(own):
    law = own(law_returning("LargeScale(140 + 0 * d, 5, 10, los_db=70 + 0 * d, los_probability=0.3)"))
    settings = {
        "area": {"width_m": 5000, "height_m": 5000},
        "cells.0.layout": {"kind": "poisson", "count": 30},
        "cells.0.path_loss": law,
        "radio.los": "hard",
    }
    loss_db = RE_DBM - propagation_of(STREET, settings).rsrp_dbm(np.random.default_rng(0).uniform(0, 5000, (2000, 2)))
    assert (abs(loss_db - 70) < 0.01).mean() == pytest.approx(0.3, abs=0.015)
    assert (loss_db[loss_db > 100].mean(), loss_db[loss_db > 100].std()) == pytest.approx((140, 5), abs=0.2)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("1 / 0", r"ZeroDivisionError.*own.py, line 4"),
        ("__import__('sys').exit(3)", "SystemExit"),
        ("None", "must return the loss"),
        ("'much'", "much"),
        ("d[:3]", "nlos_db must be one number, or one for each distance"),
        ("np.where(d < 1, np.nan, 80)", "nlos_db is nan at 0.25 m"),
        ("-40 - 30 * np.log10(d)", r"nlos_db is -50\.\d+ at 2\.\d+ m"),
        ("LargeScale(d, nlos_shadowing_db=d)", "nlos_shadowing_db must be one number"),
        ("LargeScale(d, nlos_shadowing_db=-8)", "nlos_shadowing_db is -8"),
        ("LargeScale(d, nlos_decorrelation_m=0)", "nlos_decorrelation_m is 0"),
        ("LargeScale(d, los_db=d, los_probability=18 / d)", "los_probability is 72 at 0.25 m"),
        ("LargeScale(d, indoor_shadowing=7)", "must be a pair"),
        ("LargeScale(d, indoor_shadowing=(7, 0))", "indoor_decorrelation_m is 0"),
    ],
)
def test_a_faulty_law_is_named_with_its_fault(own, answer, message):
    with pytest.raises(InputError, match=rf"path-loss model .*own.py failed: .*{message}"):
        propagation_of(STREET, {"cells.0.path_loss": own(law_returning(answer))})


@pytest.mark.parametrize(("key", "source"), [("cells.0.path_loss", FREE_SPACE), ("ues.0.mobility", EASTWARDS)])
def test_a_file_must_exist_and_hold_one_function_that_takes_the_options(own, key, source):
    two = own(source + "\ndef other(): pass\n", "two.py")
    for model, message in [
        (two + "x.py", "no such file"),
        (own("def broken(:", "broken.py"), "cannot load.*SyntaxError"),
        (two, "must define exactly one"),
        (f"{two}:third", "named 'third'"),
        ({"kind": own(source), "colour": 1}, "has no option 'colour'"),
    ]:
        with pytest.raises(InputError, match=message):
            propagation_of(STREET, {key: model})


def test_ues_follow_a_mobility_file(own):
    mobility = {"kind": own(EASTWARDS, "east.py") + ":move", "speed_m_s": 20}
    handovers = udn_sim.run(
        STREET, settings={"cells.0.path_loss": own(FREE_SPACE), "ues.0.mobility": mobility}
    ).handovers
    assert handovers.outcome.tolist() == ["success"] * 4 and handovers.y_m.nunique() == 4
    assert handovers.time_s.between(5, 5.041).all()  # At the first sample past the middle.
    np.testing.assert_allclose(handovers.x_m, 20 * handovers.time_s, atol=0.01)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return []", "gave no waypoint"),
        ("return None", "not iterable"),
        ("yield 0, 1", "not enough values"),
        ("yield 0, float('nan'), 1", "must be finite"),
        ("return [(2, 0, 0), (1, 5, 5)]", "no earlier than"),
        ("while True: yield 0, 1, 1", "do not move on in time"),
        ("yield from ((s / 10, 1 / (100 - s), 0) for s in range(200))", r"ZeroDivisionError.*own.py, line 2"),
    ],
)
def test_faulty_movement_is_named_with_its_fault(own, body, message):
    with pytest.raises(InputError, match=message):
        udn_sim.run(STREET, settings={"ues.0.mobility": own(f"def move(area, streets, rng):\n    {body}\n")})


def test_the_files_are_copied_with_the_run_which_repeats_without_them(own, tmp_path):
    files = {"cells.0.path_loss": own(FREE_SPACE, "law.py"), "ues.0.mobility": own(EASTWARDS, "east.py")}
    first = udn_sim.run(STREET, settings=files, out=tmp_path / "first")
    handovers = first.handovers
    assert sorted(first.summary["input_sha256"]) == ["inputs/east.py", "inputs/law.py"] and len(handovers) == 4
    for name in ("law.py", "east.py"):
        (tmp_path / name).unlink()
    pd.testing.assert_frame_equal(udn_sim.run(shutil.move(tmp_path / "first", tmp_path / "moved")).handovers, handovers)
