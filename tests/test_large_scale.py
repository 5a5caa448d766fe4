"""Mean RSRP against the plain reference, published vectors, and the statistics that TR 38.901 asks for."""

import numpy as np
import pandas as pd
import pytest
from building import propagation_of
from reference import large_scale as plain

RE_DBM = 30 - 10 * np.log10(1200)
TWO_TIERS = {
    "area": {"width_m": 900, "height_m": 600},
    "cells": [
        {"layout": {"kind": "poisson", "count": 70}},
        {"layout": {"kind": "poisson", "count": 4}, "antenna": "sector", "height_m": 25, "carrier_ghz": 2},
    ],
}


@pytest.mark.parametrize(
    "settings",
    [
        {"radio.los": "always", "radio.shadowing": False},
        {"radio.los": "never", "radio.shadowing": False},
        {"radio.los": "hard"},
        {"radio.los": "soft"},
        {"radio.los": "soft", "area.wrap_around": True},
    ],
    ids=str,
)
def test_mean_rsrp_matches_the_reference(settings, error_figures):
    propagation = propagation_of(TWO_TIERS, settings)
    xy_m = np.random.default_rng(0).uniform(0, [900, 600], (2000, 2))
    median, high = error_figures(propagation.rsrp_dbm(xy_m) - plain.rsrp_dbm(propagation, xy_m))
    assert median < 0.002 and high < 0.02


def test_path_loss_matches_the_vectors_of_other_simulators(shared_file):
    vectors = pd.read_csv(shared_file("reference/pathloss-vectors.csv"))
    for (los, ue_m), rows in vectors.groupby(["los", "h_ut_m"]):
        site = {"layout": {"kind": "points", "xy_m": [[0, 0]]}, "subcarrier_khz": 15}
        cells = [
            {**site, "path_loss": row.scenario, "carrier_ghz": row.fc_ghz, "height_m": row.h_bs_m}
            for row in rows.itertuples()
        ]
        radio = {"los": "always" if los else "never", "shadowing": False, "fading": "none"}
        propagation = propagation_of({"cells": cells, "ues": [{"count": 1, "height_m": ue_m}], "radio": radio})
        rsrp_dbm = propagation.rsrp_dbm(np.outer(rows.d2d_m, [1, 0])).diagonal()
        np.testing.assert_allclose(RE_DBM - rsrp_dbm, rows.pathloss_db, atol=0.02)


@pytest.mark.parametrize(("los", "sigma_db", "decorrelation_m"), [("always", 4, 10), ("never", 7.82, 13)])
def test_shadowing_has_the_deviation_and_correlation_of_the_standard(los, sigma_db, decorrelation_m, error_figures):
    scenario = {"cells": [{"layout": {"kind": "poisson", "count": 30}}], "radio": {"los": los}}
    shadowed, bare = propagation_of(scenario), propagation_of(scenario, {"radio.shadowing": False})
    xy_m = np.random.default_rng(0).uniform(0, 1000, (5000, 2))
    here_db = shadowed.rsrp_dbm(xy_m) - bare.rsrp_dbm(xy_m)
    assert here_db.mean() == pytest.approx(0, abs=0.05 * sigma_db)
    assert here_db.std() == pytest.approx(sigma_db, rel=0.02)
    errors = []
    for lag in (0.25, 0.5, 1, 2):
        there_m = xy_m + lag * decorrelation_m * np.array([0.6, 0.8])
        there_db = shadowed.rsrp_dbm(there_m) - bare.rsrp_dbm(there_m)
        errors.append(np.corrcoef(here_db.ravel(), there_db.ravel())[0, 1] - np.exp(-lag))
    error_figures(errors, "correlation")
    # Blending texels takes about 5 % off the variance but little off the covariance.
    assert np.abs(errors).max() < 0.05
    assert np.median(np.abs(np.corrcoef(here_db.T)[np.triu_indices(30, 1)])) < 0.03


@pytest.mark.parametrize("ground_m", [15, 30, 60, 150])
def test_the_share_of_links_with_line_of_sight_is_that_of_the_standard(ground_m):
    sites = {"layout": {"kind": "points", "xy_m": [[0.001 * site, 0] for site in range(3000)]}}
    propagation = propagation_of({"cells": [sites], "radio": {"los": "hard", "shadowing": False}})
    loss_db = RE_DBM - propagation.rsrp_dbm(np.array([[1.5, ground_m]]))
    share = (loss_db < np.mean(plain.umi_loss_db(ground_m, 3.5, 10, 1.5))).mean()
    assert share == pytest.approx(plain.umi_los_probability(ground_m), abs=4 * 0.5 / np.sqrt(3000))


def test_the_channel_is_continuous_across_a_wrapped_edge():
    propagation = propagation_of(TWO_TIERS, {"area.wrap_around": True})
    west_m = np.column_stack([np.zeros(50), np.linspace(3, 597, 50)])
    np.testing.assert_allclose(
        propagation.rsrp_dbm(west_m), propagation.rsrp_dbm(west_m + np.array([900, 0])), atol=0.02
    )
