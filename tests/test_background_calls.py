"""Background calls against Erlang's loss formula, and the traffic that is offered to them."""

import itertools

import numpy as np
import pytest
from building import world_of
from reference.erlang import erlang_b

from udn_sim.world.calls import Occupancy
from udn_sim.world.traffic import offered_traffic, switching

CELLS, SECOND = 10_000, 10**6


def occupancy(erlang, capacity, cells=CELLS):
    return Occupancy(1, np.full(cells, capacity), np.full(cells, 10.0), np.full(cells, float(erlang)))


def test_the_reference_gives_the_tabulated_values():
    assert [erlang_b(2, 4), erlang_b(10, 10), erlang_b(100, 100)] == pytest.approx([0.095238, 0.214582, 0.0757], 1e-4)


@pytest.mark.parametrize(("erlang", "capacity"), [(1, 1), (2, 4), (10, 10), (50, 60)])
def test_blocking_and_carried_load_are_erlangs_from_the_start(erlang, capacity, error_figures):
    places, blocking = occupancy(erlang, capacity), erlang_b(erlang, capacity)
    errors = [(places.loads(time_s * SECOND) == 1).mean() - blocking for time_s in (0, 3, 40)]
    error_figures(errors)
    assert np.abs(errors).max() < 4 * np.sqrt(blocking * (1 - blocking) / CELLS)
    mean_load = places.load_integrals_us(40 * SECOND).mean() / (40 * SECOND)
    assert mean_load == pytest.approx(erlang * (1 - blocking) / capacity, rel=0.015)


def test_load_follows_a_change_in_traffic_at_the_pace_of_the_holding_time():
    places = occupancy(0, 100)
    places.offer(5 * SECOND, np.full(CELLS, 20.0))
    assert 100 * places.loads(15 * SECOND).mean() == pytest.approx(20 * (1 - np.exp(-1)), abs=0.15)


def test_calls_ignore_the_ues_and_how_often_they_are_asked():
    quiet, busy = occupancy(8, 10, cells=50), occupancy(8, 10, cells=50)
    for step in range(2000):
        if busy.admit(step % 50, step * 10_000):
            busy.release(step % 50, step * 10_000 + 5000)
    np.testing.assert_array_equal(quiet.loads(30 * SECOND), busy.loads(30 * SECOND))


def test_ues_fill_a_cell_and_load_is_clipped_at_one():
    places = occupancy(0, 2, cells=1)
    assert [places.admit(0, 0) for _ in range(3)] == [True, True, False]
    places.hold(0, 0)
    places.release(0, 1)
    assert (places.load(0, 1), places.admit(0, 1)) == (1, False)
    places.release(0, 2)
    assert (places.load(0, 2), places.admit(0, 2)) == (0.5, True)


def offered(group, seconds, **tables):
    world = world_of({"cells": [{"layout": {"kind": "poisson", "count": 40}, **group}], **tables})
    return np.array(list(itertools.islice(offered_traffic(world.scenario, world.cells, world.area), seconds)))


def test_hotspots_take_their_share_and_move_on_time():
    erlang = offered({"background_erlang": {"kind": "hotspots", "share": 0.25, "hot": 9, "move_every_s": 3}}, 7)
    assert (erlang == 9).sum(axis=1).tolist() == [10] * 7
    assert (erlang[1:] != erlang[:-1]).any(axis=1).tolist() == [False, False, True, False, False, True]


def test_the_daily_profile_is_interpolated_round_the_clock():
    erlang = offered({"background_erlang": 10}, 12, traffic={"daily_profile": [0, 3], "day_s": 12, "start_hour": 12})
    assert erlang[:, 0] == pytest.approx([30, 25, 20, 15, 10, 5, 0, 5, 10, 15, 20, 25])


def test_a_cell_is_off_while_any_of_its_spells_runs():
    spells = [{"from_s": 1, "until_s": 3, "every_s": 10, "cells": [0, 1]}, {"from_s": 2, "until_s": 4, "cells": [1]}]
    world = world_of({"cells": [{"layout": {"rings": 1}, "switch_off": spells}]})
    switches = itertools.islice(switching(world.scenario, world.cells), 5)
    expected = [(1, [0, 1]), (2, [0, 1]), (3, [1]), (4, []), (11, [0, 1])]
    assert [(time_us / SECOND, np.flatnonzero(off).tolist()) for time_us, off in switches] == expected
