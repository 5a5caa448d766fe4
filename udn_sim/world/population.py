"""The UEs: how high each is, what walls it is behind, when it is present and how it moves."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from udn_sim.draws import generator
from udn_sim.schema.base import Plugin
from udn_sim.schema.propagation import InBuilding
from udn_sim.schema.scenario import Scenario
from udn_sim.schema.ues import UeGroup
from udn_sim.world.ground import Ground
from udn_sim.world.movement import Waypoints, shipped_mover
from udn_sim.world.own_movement import own_mover

_STOREY_M = 3.0
_DEEPEST_INDOORS_M = 25.0


class Population:
    def __init__(self, scenario: Scenario, ground: Ground) -> None:
        self._seed = scenario.seed
        self._movers = [
            own_mover(group.mobility, ground.area, ground.city.streets)
            if isinstance(group.mobility, Plugin)
            else shipped_mover(group.mobility, ground.area, ground.city.streets)
            for group in scenario.ues
        ]
        groups = [_draw_group(g, i, scenario) for i, g in enumerate(scenario.ues)]
        self.table = pd.DataFrame({key: np.concatenate([group[key] for group in groups]) for key in groups[0]})

    def __len__(self) -> int:
        return len(self.table)

    def paths(self) -> Iterator[Waypoints]:
        """Each UE's waypoints from the start: the same on every call."""
        for group, number in zip(self.table.group.tolist(), self.table.number.tolist(), strict=True):
            yield self._movers[group](generator(self._seed, "movement", group, number), number)


def _draw_group(group: UeGroup, index: int, scenario: Scenario) -> dict[str, np.ndarray]:
    """Indoor depth and floors follow TR 38.901 7.4.3.1 and Table 7.2-1."""
    count, walls = group.count, group.penetration
    draws = generator(scenario.seed, "walls", index).random((count, 5))
    indoors = isinstance(walls, InBuilding)
    floor = np.zeros(count)
    if isinstance(walls, InBuilding) and walls.floors:
        floor = np.floor(draws[:, 0] * (4 + np.floor(5 * draws[:, 1])))
    return {
        "group": np.full(count, index),
        "number": np.arange(count),
        "height_m": group.height_m + _STOREY_M * floor,
        "indoors": np.full(count, indoors),
        "depth_m": indoors * _DEEPEST_INDOORS_M * draws[:, 2:4].min(axis=1),
        "high_loss": draws[:, 4] < getattr(walls, "high_loss_share", 0),
        "wall_deviations": generator(scenario.seed, "wall deviation", index).standard_normal(count),
        "enter_s": np.zeros(count),
        "leave_s": np.full(count, scenario.duration_s),
    }
