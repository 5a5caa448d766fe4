"""All that happens to a network at times which are fixed beforehand."""

import heapq
import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from udn_sim.clock import ms_to_us, s_to_us
from udn_sim.network import life
from udn_sim.network.events import Procedure
from udn_sim.network.services import Services
from udn_sim.network.ue import Ue
from udn_sim.world import traffic
from udn_sim.world.world import World

Chore = tuple[int, Callable[[Any], None], Any]
"""A time in microseconds, what to call then, and with what."""
_time_of = operator.itemgetter(0)


class RunningTotals(NamedTuple):
    detections: int
    gap_us: float
    load_us: np.ndarray


class Chores:
    def __init__(self, world: World, services: Services, ues: list[Ue]) -> None:
        self._world, self._ues, self._settings = world, ues, services.settings
        self._env, self._cells, self._receivers = services.env, services.cells, services.receivers
        self._at_warmup = self._running_totals()

    def process(self) -> Procedure[None]:
        for time_us, chore, subject in self._all():
            if time_us >= self._settings.end_us:
                return
            if time_us > self._env.now:
                yield self._env.timeout(time_us - self._env.now)
            chore(subject)

    def on_every_receiver(self) -> Iterator[Chore]:
        """Those that read or change all receivers. None may run ahead past one."""
        scenario = self._world.scenario
        return heapq.merge(
            [(self._settings.warmup_us, self._end_warmup, None)],
            ((time_us, self._switch, off) for time_us, off in traffic.switching(scenario, self._world.cells)),
            self._with_each_load_report(self._follow_loads) if scenario.radio.activity == "load" else [],
            key=_time_of,
        )

    def totals_since_warmup(self) -> RunningTotals:
        return RunningTotals(*map(operator.sub, self._running_totals(), self._at_warmup))

    def _all(self) -> Iterator[Chore]:
        step_us, enter_us = s_to_us(traffic.STEP_S), map(s_to_us, self._world.ues.table.enter_s.tolist())
        leave_us = self._receivers.ues["leave_us"].tolist()
        return heapq.merge(
            zip(itertools.count(step_us, step_us), itertools.repeat(self._offer), self._cells.offered_erlang),
            self.on_every_receiver(),
            self._with_each_load_report(self._cells.report_loads) if self._settings.uses_lists else [],
            sorted(zip(enter_us, itertools.repeat(life.enter), self._ues), key=_time_of),
            sorted(zip(leave_us, itertools.repeat(life.leave), self._ues), key=_time_of),
            key=_time_of,
        )

    def _with_each_load_report(self, chore: Callable[[int], None]) -> Iterator[Chore]:
        period_us = ms_to_us(self._world.scenario.ncl.load_report_ms)
        return ((time_us, chore, time_us) for time_us in itertools.count(0, period_us))

    def _running_totals(self) -> RunningTotals:
        ues, load_us = self._receivers.ues, self._cells.places.load_integrals_us(self._env.now)
        return RunningTotals(int(ues["detections"].sum()), float(ues["gap_us"].sum()), load_us)

    def _end_warmup(self, _: None) -> None:
        self._at_warmup = self._running_totals()

    def _offer(self, erlang: np.ndarray) -> None:
        self._cells.places.offer(self._env.now, erlang)

    def _switch(self, off: np.ndarray) -> None:
        self._cells.off = off.tolist()
        self._receivers.switch_off(off)

    def _follow_loads(self, now_us: int) -> None:
        self._receivers.set_activity(self._cells.places.loads(now_us))
