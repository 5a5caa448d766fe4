"""Rician fading, RSRQ, penetration, carriers, load and hex wrap-around, against closed forms."""

import numpy as np
import pytest
from building import latest_db, propagation_of, ticking
from scipy import stats

import udn_sim

RE_DBM = 30 - 10 * np.log10(1200)
NOISE_MW = 10 ** ((-174 + 9) / 10) * 15e3
BARE = {"shadowing": False, "fading": "none", "update_m": 0}


def site(x_m, **keys):
    law = {"kind": "log-distance", "exponent": 3, "loss_at_1m_db": 40}
    return {"layout": {"kind": "points", "xy_m": [[x_m, 0]]}, "path_loss": law, "height_m": 1.5, **keys}


def on_a_line(*cells, count=1, **radio):
    """UEs stand at x = 100 m."""
    ues = [{"count": count, "mobility": {"kind": "static", "xy_m": [[100, 0]]}}]
    return {"area": {"width_m": 400, "height_m": 10}, "cells": list(cells), "ues": ues, "radio": {**BARE, **radio}}


def power_mw(distance_m):
    return 10 ** ((RE_DBM - 40) / 10) / distance_m**3


def first_db(scenario, quantity="rsrp", settings=None):
    propagation = propagation_of(scenario, settings)
    return latest_db(next(ticking(propagation, 1))[0], len(propagation.world.cells), quantity)


def fading_gains(fading, los):
    scenario = {
        "area": {"width_m": 500, "height_m": 500},
        "cells": [{"layout": {"kind": "poisson", "count": 64}}],
        "ues": [{"count": 500, "mobility": "static"}],
        "radio": {"los": los, "fading": fading},
    }
    return 10 ** ((first_db(scenario) - first_db(scenario, settings={"radio.fading": "none"})).ravel() / 10)


@pytest.mark.parametrize(("k_db", "branches"), [(0, 1), (9, 1), (20, 1), (9, 8)])
def test_los_links_fade_by_rices_law(k_db, branches):
    # A sum of squared Rice amplitudes is non-central chi-squared.
    k = 10 ** (k_db / 10)
    law = stats.ncx2(2 * branches, 2 * branches * k, scale=1 / (2 * branches * (k + 1)))
    gains = fading_gains({"kind": "rician", "k_db": k_db, "branches": branches}, "always")
    assert stats.kstest(gains, law.cdf).statistic < 0.02
    assert gains.mean() == pytest.approx(1, abs=0.02)


def test_links_without_los_have_no_steady_ray():
    assert stats.kstest(fading_gains({"kind": "rician", "branches": 1}, "never"), "expon").statistic < 0.02


@pytest.mark.parametrize(("activity", "own_share"), [(1, 1), (0.5, 0.5), (0, 2 / 12)])
def test_rsrq_and_sinr_follow_their_definitions(activity, own_share):
    scenario = on_a_line(site(0), site(250), activity=activity)
    signal_mw = power_mw(np.array([100, 150]))
    rest_mw = activity * signal_mw[::-1] + NOISE_MW
    rsrq = signal_mw / (12 * (own_share * signal_mw + rest_mw))
    np.testing.assert_allclose(first_db(scenario, "rsrq")[0], 10 * np.log10(rsrq), atol=0.005)
    np.testing.assert_allclose(first_db(scenario, "sinr")[0], 10 * np.log10(signal_mw / rest_mw), atol=0.005)


def test_a_lone_fully_loaded_cell_has_the_highest_rsrq():
    assert first_db(on_a_line(site(90), activity=1), "rsrq")[0, 0] == pytest.approx(-10.79, abs=0.005)


def test_only_cells_on_the_same_carrier_interfere():
    scenario = on_a_line(site(0), site(150, carrier_ghz=2), site(250), activity=1)
    near, other, far = power_mw(np.array([100, 50, 150]))
    sinr = [near / (far + NOISE_MW), other / NOISE_MW, far / (near + NOISE_MW)]
    np.testing.assert_allclose(first_db(scenario, "sinr")[0], 10 * np.log10(sinr), atol=0.005)


def walls_db(penetration, *cells):
    """[ue, cell]."""
    scenario = on_a_line(*(cells or [site(0)]), count=3000)
    return RE_DBM - 100 - first_db(scenario, settings={"ues.0.penetration": penetration})


@pytest.mark.parametrize(("metallised", "mean_db"), [(False, 9), (True, 20)])
def test_car_loss_is_gaussian_and_the_same_on_every_link(metallised, mean_db):
    loss_db = walls_db({"kind": "car", "metallised": metallised}, site(0), site(200, carrier_ghz=2))
    assert stats.kstest(loss_db[:, 0], stats.norm(mean_db, 5).cdf).pvalue > 0.001
    np.testing.assert_allclose(loss_db[:, 0], loss_db[:, 1], atol=0.005)


# The walls of TR 38.901 Table 7.4.3-2, worked out at 3.5 and 28 GHz.
@pytest.mark.parametrize(
    ("share", "release", "wall_db", "sigma_db"),
    [(0, 19, [12.70, 17.83], 4.4), (1, 14, [26.85, 37.95], 6.5), (1, 19, [27.50, 35.03], 6.5)],
)
def test_building_loss_is_wall_plus_depth_plus_a_gaussian(share, release, wall_db, sigma_db):
    walls = {"kind": "building", "high_loss_share": share, "release": release}
    loss_db = walls_db(walls, site(0), site(0, carrier_ghz=28, subcarrier_khz=15))
    # The lesser of two uniform depths on 0 to 25 m has a mean of 25 / 3 and a variance of 25² / 18.
    deviation_db = np.hypot(sigma_db, 0.5 * 25 / np.sqrt(18))
    assert loss_db[:, 0].mean() == pytest.approx(wall_db[0] + 0.5 * 25 / 3, abs=4 * deviation_db / np.sqrt(3000))
    assert loss_db[:, 0].std() == pytest.approx(deviation_db, rel=4 / np.sqrt(6000))
    np.testing.assert_allclose(np.diff(loss_db), wall_db[1] - wall_db[0], atol=0.015)


def test_floors_are_uniform_in_buildings_of_four_to_eight():
    settings = {"ues.0.penetration": {"kind": "building", "floors": True}}
    heights_m = propagation_of(on_a_line(site(0), count=20_000), settings).world.ues.table.height_m
    shares = [sum(1 / 5 / floors for floors in range(max(floor, 4), 9)) for floor in range(1, 9)]
    counts = heights_m.value_counts().sort_index()
    assert counts.index.tolist() == [1.5 + 3 * floor for floor in range(8)]
    assert stats.chisquare(counts, 20_000 * np.array(shares)).pvalue > 0.001


@pytest.mark.parametrize(("erlang", "load"), [(0, 0), (4000, 0.4), (100_000, 1)])
def test_interference_follows_the_neighbours_load(erlang, load):
    seen_db = []

    class Listener(udn_sim.Policy):
        def propose(self, request):
            seen_db.append(request.serving_sinr_db)
            return []

    scenario = on_a_line(site(0), site(250, capacity=10_000, background_erlang=erlang), activity="load")
    settings = {"duration_s": 3, "measurement.error_db": 0, "measurement.filter_k": 0, "ncl.start.threshold_db": 90}
    udn_sim.run(scenario, Listener, settings=settings)
    # The number of calls is Poisson: at 4,000 Erlang, four deviations are 0.27 dB.
    expected_db = 10 * np.log10(power_mw(100) / (load * power_mw(150) + NOISE_MW))
    assert len(seen_db) > 5
    np.testing.assert_allclose(seen_db, expected_db, atol=0.27)


def wrapped_hex(rings, **keys):
    cells = [site(0, layout={"kind": "hex", "spacing_m": 200, "rings": rings})]
    return propagation_of({"area": {"wrap_around": True}, "cells": cells, "radio": BARE, **keys})


@pytest.mark.parametrize("rings", [1, 2, 3])
def test_with_wrap_around_every_site_is_the_centre_of_the_cluster(rings):
    propagation = wrapped_hex(rings)
    # On the lattice, squared distances are i² + ij + j² spacings.
    steps = range(-rings, rings + 1)
    squares = sorted(i * i + i * j + j * j for i in steps for j in steps if abs(i + j) <= rings)
    expected_dbm = 10 * np.log10(power_mw(np.maximum(200 * np.sqrt(squares), 1)))
    for rsrp_dbm in propagation.rsrp_dbm(propagation.world.cells_m):
        np.testing.assert_allclose(np.sort(rsrp_dbm)[::-1], expected_dbm, atol=0.005)
    assert propagation.world.area.shape.area == pytest.approx(len(squares) * 200**2 * np.sqrt(3) / 2)


def test_a_ue_that_leaves_the_cluster_meets_an_endless_lattice():
    route = {"kind": "route", "xy_m": [[500, 500], [3500, 2000]], "speed_kmh": 900}
    propagation = wrapped_hex(2, ues=[{"count": 1, "mobility": route}])
    i, j = np.mgrid[-30:30, -30:30].reshape(2, -1)
    lattice_m = propagation.world.area.centre_m + 200 * np.column_stack([i + j / 2, j * np.sqrt(3) / 2])
    for tick, (receivers, xy_m) in enumerate(ticking(propagation, 300)):
        unwrapped_m = 500 + 10 * tick * np.array([2, 1]) / np.sqrt(5)
        nearest_m = np.sort(np.linalg.norm(lattice_m - unwrapped_m, axis=1))[:7].clip(1)
        strongest_dbm = np.sort(latest_db(receivers, 19)[0])[::-1][:7]
        np.testing.assert_allclose(strongest_dbm, 10 * np.log10(power_mw(nearest_m)), atol=0.01)
        assert propagation.world.area.contains(xy_m)[0]
