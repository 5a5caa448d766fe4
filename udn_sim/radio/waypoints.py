"""Feed the tick with each UE's next few waypoints."""

import itertools
from collections.abc import Iterator

import numpy as np

from udn_sim.clock import NEVER_US
from udn_sim.errors import InputError
from udn_sim.radio.ue_records import WAYPOINTS, Fleet
from udn_sim.world.movement import Waypoints
from udn_sim.world.world import World

_MOST_WAYPOINTS_PER_TICK = 100_000
_ENOUGH_FOR_EVER = 2**40


class WaypointFeed:
    def __init__(self, world: World, fleet: Fleet) -> None:
        self._fleet = fleet
        period_us, end_us = int(fleet.rules[0]["period_us"]), world.scenario.duration_s * 1e6
        centre_m = world.area.centre_m.tolist()
        self._paths = [_around_ticks(path, period_us, end_us, *centre_m) for path in world.ues.paths()]
        self._legs, self._counts = fleet.ues["leg"].data, fleet.ues["waypoints"].data
        for ue in range(len(self._paths)):
            self.refill(ue)

    def refill(self, ue: int) -> None:
        path, leg, count = self._fleet.paths[ue], self._legs[ue], self._counts[ue]
        kept = count - leg
        path[:kept] = path[leg:count]
        fresh = list(itertools.islice(self._paths[ue], WAYPOINTS - kept))
        path[kept : kept + len(fresh)] = np.array(fresh)
        self._legs[ue], self._counts[ue] = 0, _ENOUGH_FOR_EVER if fresh[-1][0] == NEVER_US else WAYPOINTS


def _around_ticks(
    waypoints: Waypoints, period_us: int, end_us: float, centre_x_m: float, centre_y_m: float
) -> Iterator[tuple[float, float, float]]:
    """Only the first and last waypoint between two ticks, in the kernels' units, and then a rest without end."""
    time_s, x_m, y_m = next(waypoints)
    last, last_is_due, skipped = (time_s * 1e6, x_m - centre_x_m, y_m - centre_y_m), False, 0
    if time_s > 0:
        yield (0.0, *last[1:])
    yield last
    for time_s, x_m, y_m in waypoints:
        waypoint = (time_s * 1e6, x_m - centre_x_m, y_m - centre_y_m)
        if -waypoint[0] // period_us == -last[0] // period_us:
            last_is_due, skipped = True, skipped + 1
            if skipped > _MOST_WAYPOINTS_PER_TICK:
                raise InputError(f"a UE's waypoints do not move on in time, at {time_s:g} s")
        else:
            yield from (last, waypoint) if last_is_due else (waypoint,)
            last_is_due, skipped = False, 0
        last = waypoint
        if waypoint[0] > end_us:
            break
    if last_is_due:
        yield last
    yield (NEVER_US, *last[1:])
