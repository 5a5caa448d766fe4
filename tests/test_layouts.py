"""Areas, streets and where the sites go."""

import networkx as nx
import numpy as np
import pytest
import shapely
from building import world_of
from scipy import stats
from scipy.spatial.distance import pdist

from udn_sim import InputError

CITY = {"width_m": 420, "height_m": 320, "map": {"kind": "manhattan", "block_m": 100, "street_m": 20}}


def laid_out(layout, area=None, seed=None, **group):
    return world_of({"area": area or {}, "cells": [{"layout": layout, **group}]}, seed=seed)


@pytest.mark.parametrize(("rings", "sites"), [(1, 7), (2, 19), (5, 91)])
def test_in_a_wrapped_hex_cluster_every_site_has_six_neighbours(rings, sites):
    world = laid_out({"rings": rings, "spacing_m": 200}, {"wrap_around": True})
    distances_m = np.linalg.norm(world.area.nearest_offsets(world.cells_m[:, None], world.cells_m), axis=2)
    assert np.isclose(distances_m, 200).sum(axis=1).tolist() == [6] * sites
    assert world.area.shape.area == pytest.approx(sites * 200**2 * np.sqrt(3) / 2)


def test_a_hex_lattice_fills_its_area():
    world = laid_out({"spacing_m": 50}, {"width_m": 2000, "height_m": 1500})
    assert pdist(world.cells_m).min() == pytest.approx(50)
    assert len(world.cells) == pytest.approx(2000 * 1500 / (50**2 * np.sqrt(3) / 2), rel=0.04)
    assert world.area.contains(world.cells_m).all()


@pytest.mark.parametrize("layout", [{"count": 4}, {"count": 10}, {"count": 72}, {"rings": 2}], ids=str)
def test_without_an_area_ues_keep_to_the_hull_of_a_hex_lattice(layout):
    world = laid_out(layout)
    assert len(world.cells) == layout.get("count", 19)
    assert shapely.hausdorff_distance(world.area.shape, shapely.multipoints(world.cells_m).convex_hull) < 1e-6
    assert world.area.shape.bounds[:2] == pytest.approx((0, 0), abs=1e-6)


def test_poisson_sites_have_a_poisson_count():
    counts = [len(laid_out({"kind": "poisson", "density_per_km2": 50}, seed=seed).cells) for seed in range(60)]
    assert np.mean(counts) == pytest.approx(50, abs=4 * np.sqrt(50 / 60))
    assert 0.001 < stats.chi2(59).cdf(np.var(counts) * 60 / 50) < 0.999


def test_poisson_sites_are_uniform_over_a_polygon():
    corners_m = [[0, 0], [300, 0], [300, 100], [100, 100], [100, 200], [0, 200]]
    world = laid_out({"kind": "poisson", "count": 4000}, {"polygon_m": corners_m})
    counts = np.histogram2d(*world.cells_m.T, bins=[6, 4], range=[[0, 300], [0, 200]])[0].ravel()
    assert (counts > 0).sum() == 16 and stats.chisquare(counts[counts > 0]).pvalue > 0.001


def test_a_layouts_seed_pins_its_sites():
    first, second = (laid_out({"kind": "poisson", "seed": 3}, seed=seed).cells_m for seed in (1, 2))
    np.testing.assert_array_equal(first, second)


def test_a_manhattan_grid_has_blocks_between_its_streets():
    city = laid_out({}, CITY).city
    assert nx.is_isomorphic(city.streets.graph, nx.grid_2d_graph(5, 4))
    assert shapely.area(city.footprints).tolist() == [80 * 80] * 12
    assert shapely.distance(shapely.multilinestrings(city.streets.lines()), city.footprints) == pytest.approx(10)


def test_street_sites_stand_on_the_streets_and_keep_apart():
    world = laid_out({"kind": "streets", "spacing_m": 40}, CITY)
    streets = shapely.multilinestrings(world.city.streets.lines())
    assert shapely.distance(streets, shapely.points(world.cells_m)).max() < 1e-9
    assert pdist(world.cells_m).min() > 0.74 * 40
    assert 0.7 < len(world.cells) / (streets.length / 40) < 1.05


def test_sectors_share_their_site_and_are_evenly_spaced():
    antenna = {"kind": "sector", "sectors": 3, "azimuth_deg": 300}
    cells = laid_out({"kind": "points", "xy_m": [[0, 0], [90, 0]]}, antenna=antenna).cells
    assert (cells.site.tolist(), cells.azimuth_deg.tolist()) == ([0, 0, 0, 1, 1, 1], [300, 60, 180] * 2)


@pytest.mark.parametrize(
    ("layout", "area", "message"),
    [
        ({"spacing_m": 1}, None, "over the limit of 20,000"),
        ({"kind": "poisson", "density_per_km2": 1e6}, None, "over the limit of 20,000"),
        ({"kind": "poisson", "density_per_km2": 1e-9}, None, "no site falls in the area"),
        ({}, {"polygon_m": [[0, 0], [9, 9], [9, 0], [0, 9]]}, "not a simple polygon"),
        ({}, {"wrap_around": True}, "needs width_m"),
        ({}, {**CITY, "width_m": 50, "height_m": 50}, "too small"),
    ],
)
def test_an_impossible_layout_is_explained(layout, area, message):
    with pytest.raises(InputError, match=message):
        laid_out(layout, area)


@pytest.mark.parametrize(
    ("laws", "walls", "deepest_m", "high_loss_share"),
    [
        (["umi"], {}, 25, 0.5),
        (["rma"], {}, 10, 0),
        (["rma", "umi"], {}, 25, 0.5),
        (["rma"], {"high_loss_share": 1}, 10, 1),
    ],
)
def test_rural_buildings_are_shallow_and_low_loss(laws, walls, deepest_m, high_loss_share):
    """TR 38.901 7.4.3.1. The lesser of two uniform draws has a third of their range as its mean."""
    indoors = {"count": 20_000, "penetration": {"kind": "building", **walls}}
    ues = world_of({"cells": [{"path_loss": law} for law in laws], "ues": [indoors]}).ues.table
    assert ues.depth_m.max() <= deepest_m
    assert ues.depth_m.mean() == pytest.approx(deepest_m / 3, rel=0.02)
    assert ues.high_loss.mean() == pytest.approx(high_loss_share, abs=0.015)
