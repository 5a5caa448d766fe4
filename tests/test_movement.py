"""Mobility models, and how the tick follows their waypoints."""

import itertools

import numpy as np
import pytest
import shapely
from building import world_of
from random_scenarios import L_SHAPE

import udn_sim

SQUARE = {"width_m": 240, "height_m": 240}
CORNERS_M = [[0, 0], [30, 0], [30, 40]]


def paths(mobility, area=SQUARE, count=1, waypoints=100):
    world = world_of({"area": area, "ues": [{"count": count, "mobility": mobility}]})
    return world, [np.array(list(itertools.islice(path, waypoints))) for path in world.ues.paths()]


def speeds_m_s(path):
    steps = np.diff(path, axis=0)
    return np.hypot(steps[:, 1], steps[:, 2]) / steps[:, 0]


@pytest.mark.parametrize("kind", ["waypoint", "straight", "gauss-markov"])
def test_whole_paths_stay_in_a_concave_area(kind):
    world, walked = paths({"kind": kind, "speed_kmh": 200}, {"polygon_m": L_SHAPE}, count=20, waypoints=300)
    area = world.area.shape.buffer(1e-5)
    assert all(area.covers(shapely.LineString(path[:, 1:])) and (np.diff(path[:, 0]) >= 0).all() for path in walked)


@pytest.mark.parametrize("kind", ["waypoint", "straight", "streets"])
def test_each_ue_keeps_a_speed_of_its_own_from_the_range(kind):
    _, walked = paths({"kind": kind, "speed_kmh": [36, 72]}, {**SQUARE, "map": "manhattan"}, count=50)
    speeds = np.array([speeds_m_s(path) for path in walked])
    assert np.ptp(speeds, axis=1).max() < 1e-6
    assert 10 <= speeds.min() < 12 and 18 < speeds.max() <= 20


def test_a_straight_path_is_mirrored_at_the_edges():
    _, (path,) = paths({"kind": "straight", "heading_deg": 30})
    east, north = np.abs(np.diff(path[:, 1:], axis=0)).T
    np.testing.assert_allclose(np.degrees(np.arctan2(east, north)), 30)
    assert (np.diff(path[:2, 1:], axis=0) > 0).all()


def test_a_ue_rests_at_each_waypoint():
    _, (path,) = paths({"kind": "waypoint", "pause_s": 3, "speed_kmh": 36}, waypoints=7)
    assert speeds_m_s(path) == pytest.approx([10, 0] * 3)
    assert np.diff(path[:, 0])[1::2] == pytest.approx(3)


@pytest.mark.parametrize(
    ("at_end", "rest"),
    [
        ("stop", []),
        ("loop", [[12, 0, 0], [15, 30, 0], [19, 30, 40]]),
        ("reverse", [[11, 30, 0], [14, 0, 0], [17, 30, 0]]),
    ],
)
def test_a_route_stops_loops_or_reverses(at_end, rest):
    _, (path,) = paths({"kind": "route", "xy_m": CORNERS_M, "speed_kmh": 36, "at_end": at_end}, waypoints=6)
    np.testing.assert_allclose(path, [[0, 0, 0], [3, 30, 0], [7, 30, 40], *rest])


def test_static_ues_take_their_places_in_turn():
    _, walked = paths({"kind": "static", "xy_m": CORNERS_M}, count=4)
    assert [path.tolist() for path in walked] == [[[0, *place]] for place in [*CORNERS_M, CORNERS_M[0]]]


def test_at_crossroads_ues_go_straight_by_their_share_and_never_back():
    city = {"width_m": 2020, "height_m": 2020, "map": "manhattan"}
    _, (path,) = paths({"kind": "streets", "straight_share": 0.7}, city, waypoints=5000)
    steps = np.diff(path[1:, 1] + 1j * path[1:, 2])
    turns_deg = np.degrees(np.angle(steps[1:] / steps[:-1])).round()
    inner = ((path[2:-1, 1:] > 20) & (path[2:-1, 1:] < 2000)).all(axis=1)
    assert set(turns_deg) == {-90, 0, 90}
    assert [(turns_deg[inner] == turn).mean() for turn in (-90, 0, 90)] == pytest.approx([0.15, 0.7, 0.15], abs=0.03)


def test_at_a_t_junction_ues_favour_neither_side():
    city = {"width_m": 220, "height_m": 220, "map": "manhattan"}
    _, (path,) = paths({"kind": "streets", "straight_share": 0.2}, city, waypoints=8000)
    leaves_centre = (path[:-2, 1:] == 110).all(axis=1) & (path[1:-1, 2] == 10)
    eastwards = path[2:, 1][leaves_centre] > 110
    assert len(eastwards) > 200
    assert eastwards.mean() == pytest.approx(0.5, abs=4 * 0.5 / np.sqrt(len(eastwards)))


def test_gauss_markov_speeds_have_their_mean_spread_and_memory():
    mobility = {"kind": "gauss-markov", "speed_kmh": 36, "memory": 0.6, "speed_spread": 0.2}
    speeds = speeds_m_s(paths(mobility, {**SQUARE, "wrap_around": True}, waypoints=10_000)[1][0])
    assert (speeds.mean(), speeds.std()) == pytest.approx((10, 2), abs=0.16)
    assert np.corrcoef(speeds[1:], speeds[:-1])[0, 1] == pytest.approx(0.6, abs=0.04)


def test_more_ues_leave_the_paths_of_the_first_alone():
    np.testing.assert_array_equal(paths("waypoint", count=3)[1], paths("waypoint", count=5)[1][:3])


@pytest.mark.parametrize(
    ("mobility", "wraps"),
    [
        ({"kind": "waypoint", "speed_kmh": 900, "pause_s": 0.01}, False),
        ({"kind": "straight", "speed_kmh": 900}, True),
        ({"kind": "route", "xy_m": [[1, 1], [1.3, 1], [1.3, 1.2]], "at_end": "loop", "speed_kmh": 100}, False),
    ],
)
def test_at_each_tick_a_ue_is_where_its_waypoints_say(mobility, wraps):
    area = {**SQUARE, "wrap_around": wraps}
    every_tick = {"policy": "nearest,length=0", "start": {"quantity": "rsrp", "threshold_dbm": 30}}
    scenario = {"duration_s": 30, "area": area, "ues": [{"count": 1, "mobility": mobility}], "ncl": every_tick}
    rounds = udn_sim.run(scenario, settings={"handover.retry_ms": 0, "link.qout_db": -100}).rounds
    _, (path,) = paths(mobility, area, waypoints=4000)
    assert len(rounds) == 749
    for axis, column in enumerate(["x_m", "y_m"], start=1):
        np.testing.assert_allclose(rounds[column], np.interp(rounds.time_s, path[:, 0], path[:, axis]) % 240, atol=1e-6)


def test_random_waypoint_starts_in_its_steady_state():
    world = world_of({"ues": [{"count": 4000, "mobility": {"kind": "waypoint", "speed_kmh": 360}}]})
    from_middle_m = []
    for path in world.ues.paths():
        times_s, xs_m, _ = np.transpose(list(itertools.islice(path, 30)))
        from_middle_m.append(np.abs(np.interp([0, 60], times_s, xs_m) - 500))
    at_start_m, later_m = np.mean(from_middle_m, axis=0)
    assert at_start_m == pytest.approx(later_m, abs=8)
    assert later_m < 210  # Uniform places would give 250.
