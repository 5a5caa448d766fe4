"""The UEs: how high each is, what walls it is behind, when it is present and how it moves."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from udn_sim.draws import generator
from udn_sim.errors import InputError
from udn_sim.schema.base import Plugin
from udn_sim.schema.limits import MAX_UES
from udn_sim.schema.propagation import InBuilding, Rma
from udn_sim.schema.scenario import Scenario
from udn_sim.schema.ues import TraceFile
from udn_sim.world.ground import Ground
from udn_sim.world.movement import Mover, Waypoints, shipped_mover
from udn_sim.world.own_movement import own_mover
from udn_sim.world.traced import presence_in, trace_mover

_STOREY_M = 3.0


class Population:
    def __init__(self, scenario: Scenario, ground: Ground) -> None:
        self._seed, self.traces = scenario.seed, ground.layers.traces
        self._movers: list[Mover] = []
        groups, count = [], 0
        for index, group in enumerate(scenario.ues):
            model, presence = group.mobility, _always_present(group.count, scenario.duration_s)
            if isinstance(model, TraceFile):
                presence = presence_in(self.traces[index], model, scenario.duration_s, ground.layers.notes)
                self._movers.append(trace_mover(self.traces[index], model.start_s))
            elif isinstance(model, Plugin):
                self._movers.append(own_mover(model, ground.area, ground.city.streets))
            else:
                self._movers.append(shipped_mover(model, ground.area, ground.city.streets))
            groups.append(presence | _draw_walls(scenario, index, len(presence["number"])))
            if (count := count + len(presence["number"])) > MAX_UES:
                raise InputError(f"ues.{index}: {count:,} UEs with those of the traces, over the limit of {MAX_UES:,}")
        self.table = pd.DataFrame({key: np.concatenate([group[key] for group in groups]) for key in groups[0]})

    def __len__(self) -> int:
        return len(self.table)

    def paths(self, ues: Sequence[int] | None = None) -> Iterator[Waypoints]:
        """The waypoints of these UEs, or of all, from the start: the same on every call."""
        table = self.table if ues is None else self.table.iloc[list(ues)]
        for group, number in zip(table.group.tolist(), table.number.tolist(), strict=True):
            yield self._movers[group](generator(self._seed, "movement", group, number), number)


def _always_present(count: int, duration_s: float) -> dict[str, np.ndarray]:
    times = {"enter_s": np.zeros(count), "leave_s": np.full(count, duration_s)}
    return {"number": np.arange(count), "id": np.full(count, None), **times}


def _draw_walls(scenario: Scenario, index: int, count: int) -> dict[str, np.ndarray]:
    """TR 38.901 7.4.3.1 and Table 7.2-1. One building serves all of a UE's links, so it is rural only if all are."""
    group, seed = scenario.ues[index], scenario.seed
    walls = group.penetration
    is_rural = all(isinstance(cells.path_loss, Rma) for cells in scenario.cells)
    deepest_m, high_loss_share = (10.0, 0.0) if is_rural else (25.0, 0.5)
    draws = generator(seed, "walls", index).random((count, 5))
    indoors = isinstance(walls, InBuilding)
    floor = np.zeros(count)
    if isinstance(walls, InBuilding):
        floor = walls.floors * np.floor(draws[:, 0] * (4 + np.floor(5 * draws[:, 1])))
        high_loss_share = high_loss_share if walls.high_loss_share is None else walls.high_loss_share
    return {
        "group": np.full(count, index),
        "height_m": group.height_m + _STOREY_M * floor,
        "indoors": np.full(count, indoors),
        "depth_m": indoors * deepest_m * draws[:, 2:4].min(axis=1),
        "high_loss": indoors & (draws[:, 4] < high_loss_share),
        "wall_deviations": generator(seed, "wall deviation", index).standard_normal(count),
    }
