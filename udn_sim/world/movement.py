"""Mobility models. Each yields waypoints (time_s, x_m, y_m); a UE goes straight between them and stays at the last."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import shapely

from udn_sim.schema import ues
from udn_sim.world.area import Area, Xy
from udn_sim.world.city import Streets

Waypoints = Iterator[tuple[float, float, float]]
_LONGEST_LEG_M = 10_000.0
_BATCH, _MOST_TRIES = 8, 200


def speed_m_s(model: ues.Moving, rng: np.random.Generator) -> float:
    return (
        rng.uniform(model.speed_kmh[0], model.speed_kmh[1]) if isinstance(model.speed_kmh, list) else model.speed_kmh
    ) / 3.6


def at_speed(places_m: Iterator[Xy], speed_m_s: float, pause_s: float = 0.0) -> Waypoints:
    time_s, here_m = 0.0, next(places_m)
    yield (time_s, *here_m)
    for next_m in places_m if speed_m_s > 0 else ():
        time_s += math.dist(here_m, next_m) / speed_m_s
        here_m = next_m
        yield (time_s, *here_m)
        if pause_s:
            time_s += pause_s
            yield (time_s, *here_m)


def places_at(waypoints: Sequence[tuple[float, float, float]], times_s: np.ndarray) -> np.ndarray:
    """[time, xy]. Before the first waypoint and after the last, a UE stands still."""
    passed_s, *axes_m = np.transpose(waypoints)
    return np.column_stack([np.interp(times_s, passed_s, axis_m) for axis_m in axes_m])


def _random_places(area: Area, rng: np.random.Generator) -> Iterator[Xy]:
    while True:
        yield from area.random_points(rng, _BATCH).tolist()


def static(model: ues.Static, area: Area, rng: np.random.Generator, number: int) -> Waypoints:
    x_m, y_m = model.xy_m[number % len(model.xy_m)] if model.xy_m else next(_random_places(area, rng))
    yield 0.0, x_m, y_m


def straight(model: ues.Straight, area: Area, rng: np.random.Generator) -> Waypoints:
    def places() -> Iterator[Xy]:
        here_m = next(_random_places(area, rng))
        angle = rng.uniform(0, math.tau) if model.heading_deg is None else math.radians(model.heading_deg)
        heading = (math.sin(angle), math.cos(angle))
        while True:
            yield here_m
            _, here_m, heading = area.travel(here_m, heading, _LONGEST_LEG_M)

    return at_speed(places(), speed_m_s(model, rng))


def waypoint(model: ues.Waypoint, area: Area, rng: np.random.Generator) -> Waypoints:
    """A UE starts part-way along a leg drawn in proportion to its length, as it would be found much later.

    From uniform places, the crowd would drift to the middle for minutes (Le Boudec and Vojnović 2005).
    """

    def is_clear(start_m: Xy, end_m: Xy) -> bool:
        return area.is_convex or area.shape.covers(shapely.LineString([start_m, end_m]))

    def places() -> Iterator[Xy]:
        targets_m, longest_m = _random_places(area, rng), math.hypot(*area.size_m)
        for start_m, here_m in itertools.islice(zip(targets_m, targets_m, strict=False), _MOST_TRIES):
            if is_clear(start_m, here_m) and rng.random() * longest_m < math.dist(start_m, here_m):
                share = rng.random()
                yield start_m[0] + share * (here_m[0] - start_m[0]), start_m[1] + share * (here_m[1] - start_m[1])
                break
        yield here_m
        for target_m in targets_m:
            if is_clear(here_m, target_m):
                here_m = target_m
                yield here_m

    return at_speed(places(), speed_m_s(model, rng), model.pause_s)


def on_streets(
    model: ues.OnStreets,
    streets: Streets,
    ways_on: Callable[[int, int], tuple[list[int], bool]],
    rng: np.random.Generator,
) -> Waypoints:
    def places() -> Iterator[Xy]:
        start_m, edges = streets.random_places(rng, 1)
        behind, node = rng.permutation(edges[0]).tolist()
        yield start_m[0].tolist()
        while True:
            yield streets.nodes_m[node].tolist()
            ways, is_fork = ways_on(behind, node)
            straight_share = 1 / len(ways) if is_fork else model.straight_share
            behind, node = node, ways[0] if len(ways) == 1 else _choose(ways, straight_share, rng.random())

    return at_speed(places(), speed_m_s(model, rng))


def _ways_on(streets: Streets, behind: int, node: int) -> tuple[list[int], bool]:
    """The nodes that can follow, the straightest first, and whether two tie for that, as at a T-junction."""
    here, came_from = complex(*streets.nodes_m[node]), complex(*streets.nodes_m[behind])
    ways = [way for way in streets.next_to(node) if way != behind] or [behind]
    turns = {way: abs(np.angle((complex(*streets.nodes_m[way]) - here) / (here - came_from))) for way in ways}
    ways.sort(key=turns.__getitem__)
    return ways, len(ways) > 1 and bool(turns[ways[1]] - turns[ways[0]] < 1e-6)


def _choose(ways: list[int], straight_share: float, draw: float) -> int:
    if draw < straight_share:
        return ways[0]
    return ways[1 + int((draw - straight_share) / (1 - straight_share) * (len(ways) - 1))]


def route(model: ues.Route, rng: np.random.Generator) -> Waypoints:
    corners_m = [(x_m, y_m) for x_m, y_m in model.xy_m]
    lap_m = corners_m + {"stop": [], "loop": corners_m[:1], "reverse": corners_m[-2::-1]}[model.at_end]
    reach_m = np.cumsum([0.0, *itertools.starmap(math.dist, itertools.pairwise(lap_m))])
    head_start_m = rng.uniform(0, reach_m[-1]) if model.spread else 0.0
    start_x_m, start_y_m = (float(np.interp(head_start_m, reach_m, axis)) for axis in zip(*lap_m, strict=True))
    first_lap_m = [(start_x_m, start_y_m), *lap_m[reach_m.searchsorted(head_start_m, side="right") :]]
    later_laps_m = itertools.cycle(lap_m[1:] if model.at_end != "stop" and reach_m[-1] > 0 else ())
    return at_speed(itertools.chain(first_lap_m, later_laps_m), speed_m_s(model, rng))


def gauss_markov(model: ues.GaussMarkov, area: Area, rng: np.random.Generator) -> Waypoints:
    """Liang and Haas 1999: each second, d <- memory d + sqrt(1 - memory²) N(0, 1) for speed and for heading."""
    mean_speed_m_s, here_m = speed_m_s(model, rng), next(_random_places(area, rng))
    mean_angle, spread = rng.uniform(0, math.tau), math.radians(model.heading_spread_deg)
    speed_drift, angle_drift = rng.standard_normal(2).tolist()
    renewal = math.sqrt(1 - model.memory**2)
    for second in itertools.count():
        yield (second, *here_m)
        speed = mean_speed_m_s * max(0.0, 1 + model.speed_spread * speed_drift)
        left_m = speed
        while left_m > 0:
            angle = mean_angle + spread * angle_drift
            heading = (math.sin(angle), math.cos(angle))
            gone_m, here_m, mirrored = area.travel(here_m, heading, left_m)
            left_m -= gone_m
            if mirrored != heading:
                angle_drift = -angle_drift
                mean_angle = math.atan2(*mirrored) - spread * angle_drift
                yield (second + 1 - left_m / speed, *here_m)
        speed_drift = model.memory * speed_drift + renewal * rng.standard_normal()
        angle_drift = model.memory * angle_drift + renewal * rng.standard_normal()


Mover = Callable[[np.random.Generator, int], Waypoints]
"""Gives the waypoints of a group's UE from its random stream and its number within the group."""


def shipped_mover(model: ues.Mobility, area: Area, streets: Streets | None) -> Mover:
    match model:
        case ues.Static():
            return lambda rng, number: static(model, area, rng, number)
        case ues.Straight():
            return lambda rng, _: straight(model, area, rng)
        case ues.Waypoint():
            return lambda rng, _: waypoint(model, area, rng)
        case ues.OnStreets() if streets:
            ways_on = functools.cache(functools.partial(_ways_on, streets))
            return lambda rng, _: on_streets(model, streets, ways_on, rng)
        case ues.Route():
            return lambda rng, _: route(model, rng)
        case ues.GaussMarkov():
            return lambda rng, _: gauss_markov(model, area, rng)
    raise AssertionError(f"no mover for {model}")
