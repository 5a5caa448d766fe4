"""The base stations: their places, their reports of load and their policies."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from udn_sim.network.neighbours import choose_candidates, neighbourhoods
from udn_sim.policy.guard import GuardedPolicy, instantiate
from udn_sim.policy.interface import read_only
from udn_sim.policy.loader import PolicyChoice
from udn_sim.policy.memory import Learned
from udn_sim.radio.channel import Propagation
from udn_sim.world.calls import Occupancy
from udn_sim.world.traffic import offered_traffic


class Cells:
    def __init__(self, propagation: Propagation, policy: PolicyChoice) -> None:
        world = propagation.world
        scenario, table = world.scenario, world.cells
        uses_lists, start_from = scenario.handover.uses_lists, scenario.ncl.start_from
        learned = Learned(Path(start_from), world.cells_m) if start_from and uses_lists else None
        self.candidates = learned.candidates if learned else choose_candidates(propagation)
        self.candidate_ids: list[list[int]] = self.candidates.tolist()
        self.neighbourhoods = neighbourhoods(world, self.candidates)
        self.policies: list[GuardedPolicy] = (
            instantiate(policy, self.neighbourhoods, scenario.seed) if uses_lists else []
        )
        self.learned = learned
        self.offered_erlang: Iterator[np.ndarray] = offered_traffic(scenario, table, world.area)
        holding_s = np.array([group.holding_s for group in scenario.cells])[table.group]
        self.places = Occupancy(scenario.seed, table.capacity.to_numpy(), holding_s, next(self.offered_erlang))
        self.off = [False] * len(table)
        self.none_barred = read_only(np.zeros(self.candidates.shape[1], dtype=bool))
        self.reported_loads = np.zeros(self.candidates.shape)
        self.statistics = read_only(np.full((3, *self.candidates.shape), np.nan))
        """[p q or cost, cell, arm], if a pilot run has measured them."""

    def admit(self, cell: int, now_us: int) -> bool:
        return not self.off[cell] and self.places.admit(cell, now_us)

    def report_loads(self, now_us: int) -> None:
        """A cell that is off reports itself full."""
        self.reported_loads = read_only(np.where(self.off, 1.0, self.places.loads(now_us))[self.candidates])
