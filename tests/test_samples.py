"""What a receiver samples in a tick, against plain references and the closed forms for fading."""

import numpy as np
import pytest
from building import latest_db, propagation_of, ticking
from reference import samples as plain
from scipy import special, stats
from scripted import SILENT

from udn_sim.draws import keys
from udn_sim.radio.fields import fading_trace, measurement_errors_db

TWO_CARRIERS = {
    "area": {"width_m": 600, "height_m": 600, "wrap_around": True},
    "cells": [
        {"layout": {"kind": "poisson", "count": 50}},
        {"layout": {"kind": "poisson", "count": 10}, "carrier_ghz": 2},
    ],
    "ues": [{"count": 20, "mobility": {"kind": "straight", "speed_kmh": [3, 60]}}],
    "radio": {"update_m": 0},
}


@pytest.mark.parametrize(
    ("settings", "steady_share"),
    [({}, 0), ({"radio.fading": "rician", "radio.los": "always"}, 10**0.9 / (1 + 10**0.9))],
)
def test_faded_rsrp_and_sinr_match_the_reference(settings, steady_share, error_figures):
    propagation = propagation_of(TWO_CARRIERS, settings)
    ghz, trace = propagation.world.cells.carrier_ghz.to_numpy(), fading_trace(1, 8)
    rsrp_errors, sinr_errors = [], []
    for receivers, xy_m in ticking(propagation, 20):
        fading_db = [
            plain.fading_db(trace, banks, travelled_m, ghz, steady_share)
            for banks, travelled_m in zip(receivers.fleet.banks, receivers.ues["travelled_m"], strict=True)
        ]
        rsrp_dbm = propagation.rsrp_dbm(xy_m) + np.array(fading_db)
        rsrp_errors.append(latest_db(receivers, 60) - rsrp_dbm)
        sinr_errors.append(latest_db(receivers, 60, "sinr") - [plain.sinr_db(row, ghz, 0.25) for row in rsrp_dbm])
    assert error_figures(rsrp_errors, "RSRP")[1] < 0.002
    assert error_figures(sinr_errors, "SINR")[1] < 0.002


def test_fading_advances_by_the_way_travelled():
    propagation = propagation_of(TWO_CARRIERS, {"ues.0.mobility.speed_kmh": 36})
    *_, (receivers, _) = ticking(propagation, 26)
    np.testing.assert_allclose(receivers.ues["travelled_m"], 10)


def test_one_branch_is_rayleigh_with_clarkes_correlation():
    # A tenth of a wavelength in each tick.
    speed_kmh = 0.1 * 0.299792458 / 3.5 / 0.04 * 3.6
    settings = {"radio.fading.branches": 1, "ues.0.mobility.speed_kmh": speed_kmh, "ues.0.count": 100}
    propagation = propagation_of(TWO_CARRIERS, settings)
    gains_db = np.array([latest_db(r, 50) - propagation.rsrp_dbm(xy_m)[:, :50] for r, xy_m in ticking(propagation, 16)])
    assert (gains_db.mean(), gains_db.std()) == pytest.approx((-2.51, 5.57), abs=0.2)
    powers = 10 ** (gains_db / 10)
    assert stats.kstest(powers.ravel(), "expon").statistic < 0.02
    assert abs(np.corrcoef(powers[..., 1:].ravel(), powers[..., :-1].ravel())[0, 1]) < 0.04  # Between cells.
    for lag in (1, 2, 4, 6, 10):
        correlation = np.corrcoef(powers[:-lag].ravel(), powers[lag:].ravel())[0, 1]
        assert correlation == pytest.approx(special.j0(2 * np.pi * lag / 10) ** 2, abs=0.04)


def test_eight_branches_average_to_a_gamma_distribution():
    power = propagation_of(TWO_CARRIERS).channel.fading[0]
    assert stats.kstest(power, stats.gamma(8, scale=1 / 8).cdf).statistic < 0.02


def test_measurement_error_is_white_and_gaussian(script, error_figures):
    settings = {"measurement.error_db": 2, "handover.retry_ms": 0, "ncl.start.threshold_dbm": 0}
    requests = [f.request for f in script(-80, SILENT, lists=[], settings=settings, duration_ms=200_000).feedback]
    errors_db = np.array([request.serving_rsrp_dbm + 80 for request in requests])
    table_db, key = measurement_errors_db(1, 2), keys(1, "links", 1)[0]
    expected_db = [plain.error_db(table_db, key, 0, round(request.time_s / 0.04)) for request in requests]
    assert error_figures(errors_db - expected_db)[1] < 0.001
    assert len(errors_db) > 4900
    assert stats.kstest(errors_db, stats.norm(0, 2).cdf).pvalue > 0.001
    assert errors_db.std() == pytest.approx(2, rel=0.04)
    assert abs(np.corrcoef(errors_db[1:], errors_db[:-1])[0, 1]) < 4 / np.sqrt(len(errors_db))


@pytest.mark.parametrize("speed_kmh", [3, 30])
def test_interpolation_between_knots_stays_close_to_the_exact_mean(speed_kmh, error_figures):
    settings = {"radio.update_m": 1, "radio.fading": "none", "ues.0.mobility.speed_kmh": speed_kmh}
    propagation = propagation_of(TWO_CARRIERS, settings)
    errors_db = [latest_db(r, 60) - propagation.rsrp_dbm(xy_m) for r, xy_m in ticking(propagation, 90)]
    median, high = error_figures(errors_db)
    assert median < 0.25 and high < 2  # Against a default measurement error of 1 dB.


@pytest.mark.parametrize("activity", [0.25, 1])
def test_tracking_64_cells_gives_nearly_the_sinr_of_tracking_all(activity, error_figures):
    scenario = {
        "area": {"width_m": 2500, "height_m": 2500},
        "cells": [{"layout": {"kind": "poisson", "count": 600}}],
        "ues": [{"count": 400, "mobility": {"kind": "straight", "speed_kmh": 300}}],
        "radio": {"fading": "none", "update_m": 0, "activity": activity},
    }
    propagation, errors_db = propagation_of(scenario), []
    for tick, (receivers, xy_m) in enumerate(ticking(propagation, 61)):
        for ue, rsrp_dbm in enumerate(propagation.rsrp_dbm(xy_m) if tick % 30 == 0 else ()):
            best = np.argsort(-rsrp_dbm)[:2]
            exact_db = plain.sinr_db(rsrp_dbm, np.zeros(600), activity)[best]
            errors_db.append(receivers.latest_db(ue, best, "sinr") - exact_db)
    assert error_figures(np.array(errors_db)[:, 0], "best cell")[1] < 0.6
    assert error_figures(np.array(errors_db)[:, 1], "second cell")[1] < 0.6
