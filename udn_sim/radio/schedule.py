"""Which UEs take which ticks, and when.

A UE's ticks depend on no other UE. So while its process waits, a UE runs ahead of the clock to its next wake, with its
links in the processor's cache all the while. The wake is kept until the clock gets there, and so the order of events
is that of a pass in lockstep. The caller names the last quiet tick: until then it leaves waiting UEs alone.
"""

from typing import NamedTuple

import numpy as np

from udn_sim.compiled import inlined, kernel, prefetch, take_number
from udn_sim.radio import links
from udn_sim.radio.records import KNOT_BYTE, RARE_BYTE, Channel, Record, record
from udn_sim.radio.tick import Workspace, take_tick
from udn_sim.radio.ue_records import NOTHING, UE, Fleet

ABSENT = 2**62
QUEUE = record("i8: first_ue end_ue length last_quiet_tick")
_UE_BYTES = UE.itemsize
_UES_AT_A_TIME = 8


class Schedule(NamedTuple):
    next_ticks: np.ndarray  # [ue]: the first tick that it has not taken, or ABSENT
    queue: np.ndarray
    queued: np.ndarray  # UEs
    turns: np.ndarray  # One number: how often threads have taken UEs from the queue.
    wakes: np.ndarray  # [wake, ue why at_us]. The time is before the next tick.


@kernel
def run_ticks(
    channel: Channel,
    fleet: Fleet,
    schedule: Schedule,
    space: Workspace,
    tick: int,
    last_tick: int,
    last_quiet_tick: int,
) -> tuple[int, int]:
    """Run ticks until one wakes a process or `last_tick` is done. Returns that tick and its number of wakes."""
    while True:
        queue_due(schedule, tick, last_quiet_tick)
        work_off(channel, fleet, schedule, space)
        count = collect_wakes(fleet, schedule, tick, last_quiet_tick)
        if count or tick >= last_tick:
            return tick, count
        tick += 1


@kernel
def queue_due(schedule: Schedule, tick: int, last_quiet_tick: int) -> None:
    queue = _emptied(schedule, last_quiet_tick)
    for index in range(queue.first_ue, queue.end_ue):
        if schedule.next_ticks[index] <= tick:
            schedule.next_ticks[index], schedule.queued[queue.length] = tick, index
            queue.length += 1


@kernel
def collect_wakes(fleet: Fleet, schedule: Schedule, tick: int, last_quiet_tick: int) -> int:
    """Returns the number of this tick's wakes, and queues the UEs that are level with the clock but may go on."""
    queue, wakes, count = _emptied(schedule, last_quiet_tick), schedule.wakes, 0
    for index in range(queue.first_ue, queue.end_ue):
        if schedule.next_ticks[index] != tick + 1:
            continue
        ue = fleet.ues[index]
        if _may_run_ahead(fleet, queue, ue, tick + 1):
            schedule.queued[queue.length] = index
            queue.length += 1
        for wake in range(ue.wakes):
            wakes[count, 0], wakes[count, 1], wakes[count, 2] = index, ue.wake_why[wake], ue.wake_us[wake]
            count += 1
        ue.wakes = 0
    return count


@kernel
def work_off(channel: Channel, fleet: Fleet, schedule: Schedule, space: Workspace) -> None:
    """Several threads may call this at once, each with a space of its own."""
    queue = schedule.queue[0]
    while True:
        first = _UES_AT_A_TIME * take_number(schedule.turns)
        if first >= queue.length:
            return
        for place in range(first, min(first + _UES_AT_A_TIME, queue.length)):
            _fetch_ahead(channel, fleet, schedule, place)
            index = schedule.queued[place]
            tick = schedule.next_ticks[index]
            while True:
                take_tick(channel, fleet, space, index, tick)
                tick += 1
                if not _may_run_ahead(fleet, queue, fleet.ues[index], tick):
                    break
            schedule.next_ticks[index] = tick


@inlined
def _emptied(schedule: Schedule, last_quiet_tick: int) -> Record:
    queue = schedule.queue[0]
    queue.length, queue.last_quiet_tick, schedule.turns[0] = 0, last_quiet_tick, 0
    return queue


@inlined
def _may_run_ahead(fleet: Fleet, queue: Record, ue: Record, tick: int) -> bool:
    now_us = tick * fleet.rules[0].period_us
    is_left_alone = ue.awaits != NOTHING or now_us <= ue.sleeps_until_us
    return bool(is_left_alone and not ue.wakes and tick <= queue.last_quiet_tick and now_us <= ue.leave_us)


@inlined
def _fetch_ahead(channel: Channel, fleet: Fleet, schedule: Schedule, place: int) -> None:
    """Start loading what the next UEs in the queue will read."""
    queue = schedule.queue[0]
    prefetch(fleet.ues, schedule.queued[min(place + 3, queue.length - 1)], 0, _UE_BYTES)
    index = schedule.queued[min(place + 1, queue.length - 1)]
    ue, tick = fleet.ues[index], schedule.next_ticks[index]
    prefetch(fleet.banks, index, 0, KNOT_BYTE)
    if tick >= ue.next_knot_tick or _may_run_ahead(fleet, queue, ue, tick):
        prefetch(fleet.banks, index, KNOT_BYTE, RARE_BYTE)
    prefetch(fleet.paths[index], ue.leg, 0, 1)
    prefetch(fleet.sinr_windows, index, 0, 1)
    links.fetch_fading(channel, fleet.rules[0], ue)
