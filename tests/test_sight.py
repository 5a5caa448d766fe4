"""Line of sight among a Manhattan grid's blocks, against shapely."""

import numpy as np
import pytest
import shapely
from building import propagation_of
from reference.sight import is_clear


@pytest.mark.parametrize("mast_height_m", [10, 60])
@pytest.mark.parametrize("los", ["hard", "soft"])
def test_blocks_cut_line_of_sight(mast_height_m, los, error_figures):
    scenario = {
        "area": {"width_m": 620, "height_m": 520, "map": "manhattan"},
        "cells": [{"layout": {"kind": "streets", "spacing_m": 200}, "height_m": mast_height_m}],
        "radio": {"shadowing": False},
    }
    actual, always, never = (propagation_of(scenario, {"radio.los": state}) for state in (los, "always", "never"))
    world = actual.world
    xy_m = np.random.default_rng(0).uniform(0, [620, 520], (4000, 2))
    xy_m = xy_m[~shapely.intersects_xy(shapely.union_all(world.city.footprints), *xy_m.T)]
    masts_m = world.cells[["x_m", "y_m", "height_m"]].to_numpy()
    clear = np.column_stack([is_clear(world.city.footprints, 25, mast_m, xy_m, 1.5) for mast_m in masts_m])
    actual_dbm, los_dbm, nlos_dbm = (propagation.rsrp_dbm(xy_m) for propagation in (actual, always, never))
    assert 0.05 < clear.mean() < 0.5
    assert (actual_dbm < los_dbm + 0.01).all() and (actual_dbm > nlos_dbm - 0.01).all()
    error_figures((actual_dbm - los_dbm)[clear], "clear links")
    error_figures((actual_dbm - nlos_dbm)[~clear], "blocked links")
    telling = los_dbm - nlos_dbm > 3
    seems_clear = actual_dbm > (los_dbm + nlos_dbm) / 2
    print(f"wrong: {(~seems_clear)[clear & telling].mean():.2%} of clear, {seems_clear[~clear & telling].mean():.2%}")
    # A soft state reaches round corners on purpose.
    assert seems_clear[clear & telling].mean() > 0.98
    assert seems_clear[~clear & telling].mean() < (0.01 if los == "hard" else 0.15)
