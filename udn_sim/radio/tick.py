"""One measurement tick of one UE: it moves, samples its links, and checks what its process waits for."""

from typing import NamedTuple

import numpy as np

from udn_sim.compiled import inlined, kernel
from udn_sim.radio import links, scans, serving
from udn_sim.radio import ue_records as signals
from udn_sim.radio.fast_math import to_db
from udn_sim.radio.records import NO_CELL, Channel, Record
from udn_sim.radio.ue_records import Fleet

# A tick passes at most two of the waypoints that are fed to it.
_WAYPOINTS_IN_HAND = 4


class Workspace(NamedTuple):
    """One thread's."""

    scratch: np.ndarray
    marks: np.ndarray  # [cell]


@inlined
def take_tick(channel: Channel, fleet: Fleet, space: Workspace, index: int, tick: int) -> None:
    _move(channel, fleet, space, index, tick)
    links.sample(channel, fleet.ues[index], fleet.banks[index], tick)
    _follow_serving(channel, fleet, index, tick)
    _find_wakes(channel, fleet, index, tick)


@inlined
def _wake(ue: Record, why: int, at_us: int) -> None:
    ue.wake_why[ue.wakes], ue.wake_us[ue.wakes] = why, at_us
    ue.wakes += 1


@inlined
def _move(channel: Channel, fleet: Fleet, space: Workspace, index: int, tick: int) -> None:
    rules, ue, banks, path = fleet.rules[0], fleet.ues[index], fleet.banks[index], fleet.paths[index]
    ue.travelled_m += ue.speed_m_s * rules.period_us * 1e-6
    links.fetch_fading(channel, rules, ue)
    links.place(channel, ue, path, tick * rules.period_us)
    if tick >= ue.next_knot_tick or ue.power_epoch != rules.power_epoch:
        links.set_knot(channel, rules, ue, banks, path, space.scratch[0], space.marks, tick)
    if ue.activity_epoch != rules.activity_epoch:
        links.update_activity(channel, rules, ue, banks)


@inlined
def _follow_serving(channel: Channel, fleet: Fleet, index: int, tick: int) -> None:
    rules, ue, banks = fleet.rules[0], fleet.ues[index], fleet.banks[index]
    if ue.serving != ue.tuned_to:
        serving.retune(rules, ue, banks)
    if ue.serving != NO_CELL:
        if ue.stale:
            ue.serving_slot = links.slot_of(banks, ue.serving)
        serving.measure(channel, rules, ue, banks, tick)
        serving.follow_start(rules, ue)
        if ue.monitored:
            serving.monitor(rules, ue, fleet.sinr_windows[index], tick * rules.period_us)


@inlined
def _find_wakes(channel: Channel, fleet: Fleet, index: int, tick: int) -> None:
    rules, ue, banks = fleet.rules[0], fleet.ues[index], fleet.banks[index]
    now_us = tick * rules.period_us
    if ue.leg + _WAYPOINTS_IN_HAND > ue.waypoints:
        _wake(ue, signals.NEEDS_WAYPOINTS, now_us)
    if ue.serving == NO_CELL:
        ue.watching = False
        if ue.awaits == signals.SUITABLE_CELL and now_us < ue.leave_us:
            ue.target = serving.select_cell(rules, ue, banks, tick)
            if ue.target != NO_CELL:
                ue.awaits = signals.NOTHING
                _wake(ue, signals.FOUND_CELL, now_us)
        return
    horizon_us = min(now_us + rules.period_us, ue.leave_us)
    if ue.monitored and ue.t310_us < horizon_us:
        horizon_us = ue.t310_us
        _wake(ue, signals.T310_EXPIRES, horizon_us)
    why, at_us = _look_at_neighbours(channel, fleet, index, tick, horizon_us)
    if ue.target != NO_CELL and (why == signals.HIT or ue.awaits == signals.NOTHING):
        ue.target_sinr = links.true_level(ue, banks, links.slot_of(banks, ue.target), signals.SINR)
    if why >= 0 and at_us < horizon_us:
        ue.awaits = signals.NOTHING
        _wake(ue, why, at_us)


@inlined
def _look_at_neighbours(channel: Channel, fleet: Fleet, index: int, tick: int, horizon_us: int) -> tuple[int, int]:
    rules, ue, banks, scan = fleet.rules[0], fleet.ues[index], fleet.banks[index], fleet.scans[index]
    now_us, scanning = tick * rules.period_us, ue.awaits == signals.SCAN_END
    if rules.uses_lists and ue.length and ue.armed_us != ue.applied_us:
        scans.begin(channel, fleet, rules, ue, scan)
    has_list = ue.length > 0 and not rules.serial and (scanning or rules.prepares)
    watches = has_list if rules.uses_lists else ue.start_holds
    longest = 0
    if watches:
        offset_epoch = channel.cells[ue.serving].offset_epoch
        if ue.stale or not ue.watching or now_us >= ue.unbar_us or ue.offset_epoch != offset_epoch:
            ue.offset_epoch = offset_epoch
            scans.set_biases(channel, fleet, ue, banks, scan, now_us)
        longest = scans.watch(channel, rules, ue, banks, scan, tick)
    ue.watching, ue.stale = watches, False
    if ue.awaits == signals.START and ue.start_holds:
        return signals.STARTED, now_us
    if scanning and rules.uses_lists and not ue.start_holds:
        return signals.START_CLEARED, now_us
    if scanning and watches:
        return scans.judge_watch(channel, fleet, ue, banks, scan, longest, tick, horizon_us)
    if scanning and rules.uses_lists:
        return scans.scan_serially(channel, fleet, ue, banks, scan, tick, horizon_us)
    return scans.GOES_ON


@kernel
def latest_levels(fleet: Fleet, index: int, cells: np.ndarray, quantity: int, levels_db: np.ndarray) -> None:
    """One UE's latest samples of `cells`, without measurement error."""
    for place in range(len(cells)):
        slot = links.slot_of(fleet.banks[index], cells[place])
        levels_db[place] = to_db(links.true_level(fleet.ues[index], fleet.banks[index], slot, quantity))
