"""The whole network as one SimPy model."""

import contextlib
import functools
import heapq
import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from udn_sim.clock import ms_to_us, s_to_us
from udn_sim.network import life
from udn_sim.network.cells import Cells
from udn_sim.network.events import Alarm, Procedure
from udn_sim.network.services import Services
from udn_sim.network.ue import Ue
from udn_sim.policy.loader import PolicyChoice
from udn_sim.radio.channel import Propagation
from udn_sim.radio.receivers import Receivers
from udn_sim.radio.ue_records import NEEDS_WAYPOINTS, T310_EXPIRES
from udn_sim.results.recorder import Recorder
from udn_sim.results.summary import Totals
from udn_sim.world import traffic

Chore = tuple[int, Callable[[Any], None], Any]
_time_of = operator.itemgetter(0)
_UE_TICKS_PER_SLICE = 100_000


class Network:
    """Call `run`; or `run_until` as often as you like, and then `finish`."""

    def __init__(self, propagation: Propagation, policy: PolicyChoice, log: Recorder, threads: int = 1) -> None:
        world = self.world = propagation.world
        self.cells = Cells(propagation, policy)
        self.receivers = Receivers(propagation, self.cells.candidates, threads)
        self.services = Services(propagation, self.cells, self.receivers, log)
        env = self.env = self.services.env
        self.end_us, self._warmup_us = self.services.settings.end_us, self.services.settings.warmup_us
        log.candidates = self.cells.candidates
        self.ues = [Ue(index, self.services) for index in range(len(world.ues))]
        self._at_warmup = self._running_totals()
        self._pause_us = self.end_us
        self._own_processes = self._do_chores(), self._ticks()
        for process in self._own_processes:
            env.process(process)

    def run(self, progress: Callable[[float], None] | None = None) -> Totals:
        slice_us = self.receivers.period_us * max(_UE_TICKS_PER_SLICE // len(self.ues), 1)
        with contextlib.closing(self.receivers):
            while self.env.now < self.end_us:
                self.env.run(until=min(self.env.now + slice_us, self.end_us))
                self.services.log.flush()
                if progress:
                    progress(self.env.now / self.end_us)
            return self.finish()

    def run_until(self, time_us: int) -> None:
        """No UE's receiver is ahead of the clock afterwards, so all of them may be read."""
        self._pause_us = min(time_us, self.end_us)
        self.env.run(until=self._pause_us)
        self._pause_us = self.end_us

    def finish(self) -> Totals:
        """End every UE's process, so that what was under way is recorded as unfinished."""
        for ue in self.ues:
            if hasattr(ue, "process") and not ue.has_left:
                life.leave(ue)
        self.env.run(until=Alarm(self.env, 0))
        for process in self._own_processes:
            process.close()  # They refer back to the network, whose arrays would stay until a full garbage collection.
        self.services.log.flush(at_least_rows=1)
        detections, gap_us, load_us = (
            now - then for now, then in zip(self._running_totals(), self._at_warmup, strict=True)
        )
        services, scenario, ues = self.services, self.world.scenario, self.world.ues.table
        counted_s = (ues.leave_s - ues.enter_s.clip(lower=scenario.warmup_s)).clip(lower=0).sum()
        each_detection = 0 if services.settings.uses_lists else scenario.measurement.period_ms / scenario.ncl.measure_ms
        return Totals(
            ue_s=float(counted_s),
            outage_s=services.outage_us / 1e6,
            gap_s=float(gap_us) / 1e6,
            unlisted_measurements=round(detections * each_detection),
            preparations=services.preparations,
            preparations_rejected=services.preparations_rejected,
            mean_loads=load_us / max(self.end_us - self._warmup_us, 1),
        )

    def _running_totals(self) -> tuple[Any, Any, Any]:
        ues, now_us = self.receivers.ues, self.env.now
        return int(ues["detections"].sum()), float(ues["gap_us"].sum()), self.cells.places.load_integrals_us(now_us)

    def _ticks(self) -> Procedure[None]:
        """Between two events nothing can change what is armed, so the kernel may run all the ticks up to the next."""
        env, run, period_us = self.env, self.receivers.run, self.receivers.period_us
        tick, final_tick = 0, (self.end_us - 1) // period_us
        radio_chores, quiet_until_us = self._radio_chores(), -1
        may_run_ahead = not self.world.scenario.robustness.enabled  # It moves offsets at any time.
        yield Alarm(env, 0)  # Lets the UEs that are there from the start arm their first search.
        while True:
            while quiet_until_us < tick * period_us:
                quiet_until_us = next(radio_chores, (self.end_us,))[0]
            first_tick, last_tick = tick, (min(env.peek(), self.end_us) - 1) // period_us
            last_quiet_tick = min(quiet_until_us, self._pause_us - 1) // period_us if may_run_ahead else 0
            tick, wakes = run(tick, last_tick, last_quiet_tick)
            if tick > first_tick:
                yield Alarm(env, (tick - first_tick) * period_us)
            if wakes:
                self._wake(wakes, tick * period_us)
            if tick == final_tick:
                return
            tick += 1
            yield Alarm(env, period_us)

    def _wake(self, wakes: list[list[int]], now_us: int) -> None:
        """Those that are due at once share one event. The tick never wakes a UE that will be interrupted first."""
        env, ues = self.env, self.ues
        at_once = env.timeout(0).callbacks
        for index, why, at_us in wakes:
            ue = ues[index]
            if why == NEEDS_WAYPOINTS:
                self.receivers.feed.refill(index)
            elif why != T310_EXPIRES:
                ue.woken_by = why
                (at_once if at_us == now_us else env.timeout(at_us - now_us).callbacks).append(ue.wake.callbacks.pop())
            elif at_us == now_us:
                life.expire_t310(ue)
            else:
                Alarm(env, at_us - now_us).callbacks.append(functools.partial(life.expire_t310, ue))

    def _radio_chores(self) -> Iterator[Chore]:
        """Those that read or change every receiver, and that none may therefore run past."""
        scenario = self.world.scenario
        return heapq.merge(
            [(self._warmup_us, self._end_warmup, None)],
            ((time_us, self._switch, off) for time_us, off in traffic.switching(scenario, self.world.cells)),
            self._load_reports(self._follow_loads) if scenario.radio.activity == "load" else [],
            key=_time_of,
        )

    def _load_reports(self, chore: Callable[[None], None]) -> Iterator[Chore]:
        period_us = ms_to_us(self.world.scenario.ncl.load_report_ms)
        return ((time_us, chore, None) for time_us in itertools.count(0, period_us))

    def _chores(self) -> Iterator[Chore]:
        """All that happens at times which are fixed beforehand, in order of time."""
        ues = self.world.ues.table
        offered_us = itertools.count(s_to_us(traffic.STEP_S), s_to_us(traffic.STEP_S))
        enter_us, leave_us = (map(s_to_us, times_s.tolist()) for times_s in (ues.enter_s, ues.leave_s))
        return heapq.merge(
            zip(offered_us, itertools.repeat(self._offer), self.cells.offered_erlang),
            self._radio_chores(),
            self._load_reports(self._report_loads) if self.services.settings.uses_lists else [],
            sorted(zip(enter_us, itertools.repeat(self._enter), self.ues), key=_time_of),
            sorted(zip(leave_us, itertools.repeat(life.leave), self.ues), key=_time_of),
            key=_time_of,
        )

    def _do_chores(self) -> Procedure[None]:
        for time_us, chore, subject in self._chores():
            if time_us >= self.end_us:
                return
            if time_us > self.env.now:
                yield self.env.timeout(time_us - self.env.now)
            chore(subject)

    def _end_warmup(self, _: None) -> None:
        self._at_warmup = self._running_totals()

    def _offer(self, erlang: np.ndarray) -> None:
        self.cells.places.offer(self.env.now, erlang)

    def _switch(self, off: np.ndarray) -> None:
        self.cells.off = off.tolist()
        self.receivers.switch_off(off)

    def _report_loads(self, _: None) -> None:
        self.cells.report_loads(self.env.now)

    def _follow_loads(self, _: None) -> None:
        self.receivers.set_activity(self.cells.places.loads(self.env.now))

    def _enter(self, ue: Ue) -> None:
        ue.process = self.env.process(life.live(ue))
