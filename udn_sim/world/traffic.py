"""Offered background traffic, and which cells are on, over time."""

import heapq
import itertools
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from udn_sim.clock import s_to_us
from udn_sim.draws import generator
from udn_sim.errors import InputError
from udn_sim.schema.cells import Crowds, EvenLoad, Hotspots, SwitchOff
from udn_sim.schema.scenario import Scenario
from udn_sim.schema.ues import Waypoint
from udn_sim.world.area import Area
from udn_sim.world.cells import layout_seed
from udn_sim.world.movement import Waypoints, waypoint

STEP_S = 1.0


def offered_traffic(scenario: Scenario, cells: pd.DataFrame, area: Area) -> Iterator[np.ndarray]:
    """Erlangs by cell for each `STEP_S` in turn. If they never change, there is one entry."""
    xy_m = cells[["x_m", "y_m"]].to_numpy()
    groups = [_group_traffic(scenario, i, xy_m[cells.group == i], area) for i in range(len(scenario.cells))]
    loads, day = [group.background_erlang for group in scenario.cells], scenario.traffic
    changes = len(set(day.daily_profile)) > 1 or any(
        isinstance(load, Crowds) or (isinstance(load, Hotspots) and load.move_every_s) for load in loads
    )
    hours = np.linspace(0, 24, len(day.daily_profile), endpoint=False)
    for step in itertools.count() if changes else [0]:
        factor = np.interp(day.start_hour + 24 * step * STEP_S / day.day_s, hours, day.daily_profile, period=24)
        yield factor * np.concatenate([erlang_at(step * STEP_S) for erlang_at in groups])


def _group_traffic(scenario: Scenario, index: int, xy_m: np.ndarray, area: Area) -> Callable[[float], np.ndarray]:
    group = scenario.cells[index]
    load, seed = group.background_erlang, layout_seed(scenario, group)
    if isinstance(load, EvenLoad):
        return lambda _: np.full(len(xy_m), load.erlang)
    if isinstance(load, Hotspots):

        def drawn(time_s: float) -> np.ndarray:
            spell = int(time_s // load.move_every_s) if load.move_every_s else 0
            return np.where(_share_of(len(xy_m), load.share, generator(seed, "hot", index, spell)), load.hot, load.rest)

        return drawn
    walk = Waypoint(speed_kmh=load.speed_kmh)
    crowds = [_each_step(waypoint(walk, area, generator(seed, "crowds", index, c))) for c in range(load.count)]

    def crowded(_: float) -> np.ndarray:
        offsets_m = area.nearest_offsets(xy_m[:, None], np.array([next(crowd) for crowd in crowds]))
        return np.where((np.linalg.norm(offsets_m, axis=2) <= load.radius_m).any(axis=1), load.hot, load.rest)

    return crowded


def _share_of(count: int, share: float, rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(count) < round(share * count)


def _each_step(waypoints: Waypoints) -> Iterator[np.ndarray]:
    time_s, last = 0.0, np.array(next(waypoints))
    for ahead in map(np.array, waypoints):
        while time_s < ahead[0]:
            yield (last + (ahead - last) * (time_s - last[0]) / (ahead[0] - last[0]))[1:]
            time_s += STEP_S
        last = ahead
    yield from itertools.repeat(last[1:])


def switching(scenario: Scenario, cells: pd.DataFrame) -> Iterator[tuple[int, np.ndarray]]:
    """Each time in microseconds at which cells switch, with the mask of those that are off from then on."""
    spells = []
    for index, group in enumerate(scenario.cells):
        members = np.flatnonzero(cells.group == index)
        for number, spell in enumerate(group.switch_off):
            if spell.cells and max(spell.cells) >= len(members):
                raise InputError(f"cells.{index}.switch_off.{number}.cells: the group has only {len(members)} cells")
            rng = generator(layout_seed(scenario, group), "switch off", index, number)
            chosen = _share_of(len(members), spell.share, rng) if spell.cells is None else sorted(set(spell.cells))
            spells.append(_switches(spell, members[chosen]))

    def masks() -> Iterator[tuple[int, np.ndarray]]:
        spells_running = np.zeros(len(cells), dtype=int)
        for time_us, switches in itertools.groupby(heapq.merge(*spells, key=lambda s: s[0]), key=lambda s: s[0]):
            for _, change, members in switches:
                spells_running[members] += change
            yield time_us, spells_running > 0

    return masks()


def _switches(spell: SwitchOff, members: np.ndarray) -> Iterator[tuple[int, int, np.ndarray]]:
    for delay_s in itertools.count(0, spell.every_s) if spell.every_s else [0.0]:
        yield s_to_us(spell.from_s + delay_s), 1, members
        if spell.until_s is not None:
            yield s_to_us(spell.until_s + delay_s), -1, members
