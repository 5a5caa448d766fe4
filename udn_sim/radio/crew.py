"""Threads that work off the queue of UEs: with the caller for the tick that is due, then while it runs processes."""

import functools
from concurrent.futures import Future, ThreadPoolExecutor

from udn_sim.compiled import bind
from udn_sim.radio.records import Channel
from udn_sim.radio.schedule import Schedule, collect_wakes, queue_due, work_off
from udn_sim.radio.tick import Workspace
from udn_sim.radio.ue_records import Fleet

UES_PER_THREAD = 500  # With fewer, handing the work over costs more than it saves.


class Crew:
    """There is a workspace for each thread, the caller's first."""

    def __init__(self, channel: Channel, fleet: Fleet, schedule: Schedule, spaces: list[Workspace]) -> None:
        self._fleet, self._schedule, self._spaces = fleet, schedule, spaces
        self._work_off = functools.partial(
            bind(work_off, channel, fleet, schedule, spaces[0]), channel, fleet, schedule
        )
        self._queue_due, self._collect = bind(queue_due, schedule, 0, 0), bind(collect_wakes, fleet, schedule, 0, 0)
        self._pool = ThreadPoolExecutor(len(spaces) - 1)
        self._jobs: list[Future[None]] = []

    def run_tick(self, tick: int, last_quiet_tick: int) -> int:
        """Returns the number of wakes."""
        self._finish_queue()
        self._queue_due(self._schedule, tick, tick)
        self._start_helpers(ues_each=UES_PER_THREAD)
        self._finish_queue()
        count = self._collect(self._fleet, self._schedule, tick, last_quiet_tick)
        self._start_helpers(ues_each=1)
        return count

    def close(self) -> None:
        self._pool.shutdown()

    def _start_helpers(self, ues_each: int) -> None:
        helpers = self._schedule.queue[0]["length"] // ues_each
        self._jobs = [self._pool.submit(self._work_off, space) for space in self._spaces[1 : 1 + helpers]]

    def _finish_queue(self) -> None:
        self._work_off(self._spaces[0])
        for job in self._jobs:
            if not job.cancel():
                job.result()
