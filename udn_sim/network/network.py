"""The whole network as one SimPy model."""

import contextlib
import functools
from collections.abc import Callable

from udn_sim.network import life
from udn_sim.network.cells import Cells
from udn_sim.network.chores import Chores
from udn_sim.network.events import Alarm, Procedure
from udn_sim.network.services import Services
from udn_sim.network.ue import Ue
from udn_sim.policy.loader import PolicyChoice
from udn_sim.radio.channel import Propagation
from udn_sim.radio.receivers import Receivers
from udn_sim.radio.ue_records import NEEDS_WAYPOINTS, T310_EXPIRES
from udn_sim.results.recorder import Recorder
from udn_sim.results.summary import Totals

_UE_TICKS_PER_SLICE = 100_000
# Compiled code does not hear Ctrl-C, so all UEs together run ahead by about a second's work at most.
_MOST_UE_TICKS_AHEAD = 4_000_000


class Network:
    """Call `run`; or `run_until` as often as you like until `end_us`, and then `finish`."""

    def __init__(self, propagation: Propagation, policy: PolicyChoice, log: Recorder, threads: int = 1) -> None:
        world = self.world = propagation.world
        self.cells = Cells(propagation, policy)
        self.receivers = Receivers(propagation, self.cells.candidates, threads)
        self.services = Services(propagation, self.cells, self.receivers, log)
        env = self.env = self.services.env
        self.end_us = self.services.settings.end_us
        log.candidates = self.cells.candidates
        self.ues = [Ue(index, self.services) for index in range(len(world.ues))]
        self._chores = Chores(world, self.services, self.ues)
        self._pause_us = self.end_us
        self._own_processes = self._chores.process(), self._ticks()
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
        self.receivers.close()
        for process in self._own_processes:
            process.close()  # They refer back to the network, whose arrays would stay until a full garbage collection.
        self.services.log.flush(at_least_rows=1)
        detections, gap_us, load_us = self._chores.totals_since_warmup()
        services, scenario, ues = self.services, self.world.scenario, self.world.ues.table
        counted_s = (ues.leave_s.to_numpy() - ues.enter_s.to_numpy().clip(min=scenario.warmup_s)).clip(min=0).sum()
        each_detection = 0 if services.settings.uses_lists else scenario.measurement.period_ms / scenario.ncl.measure_ms
        return Totals(
            ue_s=float(counted_s),
            outage_s=services.outage_us / 1e6,
            gap_s=gap_us / 1e6,
            unlisted_measurements=round(detections * each_detection),
            preparations=services.preparations,
            preparations_rejected=services.preparations_rejected,
            mean_loads=load_us / max(self.end_us - services.settings.warmup_us, 1),
        )

    def _ticks(self) -> Procedure[None]:
        """Between two events nothing can change what is armed, so the kernel may run all the ticks up to the next."""
        env, run, period_us = self.env, self.receivers.run, self.receivers.period_us
        tick, final_tick = 0, (self.end_us - 1) // period_us
        chores, quiet_until_us = self._chores.on_every_receiver(), -1
        moves_offsets = self.world.scenario.robustness.enabled  # At any time, so no UE may be ahead.
        most_ahead = 0 if moves_offsets else _MOST_UE_TICKS_AHEAD // len(self.ues)
        yield Alarm(env, 0)  # Lets the UEs that are there from the start arm their first search.
        while True:
            while quiet_until_us < tick * period_us:
                quiet_until_us = next(chores, (self.end_us,))[0]
            first_tick, last_tick = tick, (min(env.peek(), self.end_us) - 1) // period_us
            last_quiet_tick = min(quiet_until_us // period_us, (self._pause_us - 1) // period_us, tick + most_ahead)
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
