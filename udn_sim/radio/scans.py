"""Kernels for neighbours: events A3, A4 and A5, on a list one cell at a time, or on many cells at once.

A tick's samples hold until the next tick. So a scan works out all that will happen before its `horizon_us`, and
returns the exact time at which it ends.
"""

import numpy as np
from numpy import float32, int32

from udn_sim import draws
from udn_sim.clock import NEVER_US
from udn_sim.compiled import inlined, kernel
from udn_sim.radio import links
from udn_sim.radio.fast_math import ZERO, greater, to_db
from udn_sim.radio.links import NO_SLOT
from udn_sim.radio.records import LANES, NO_CELL, Channel, Record
from udn_sim.radio.ue_records import BARS, HIT, NO_HIT, RSRP, UNSET, Fleet

GOES_ON = (-1, 0)
# Biases that keep a cell from triggering, and that also keep it from being measured.
_EXCLUDED_DB, _UNMEASURED_DB = float32(-1e5), float32(-1e6)


@inlined
def listed_cell(fleet: Fleet, ue: Record, scan: Record, position: int) -> int:
    return fleet.candidates[ue.serving, scan.arms[position]]


@inlined
def _is_on_another_carrier(channel: Channel, ue: Record, cell: int) -> bool:
    return channel.cells[cell].carrier != channel.cells[ue.serving].carrier


@inlined
def _measure_us(channel: Channel, rules: Record, ue: Record, cell: int) -> int:
    """A cell on another carrier has to wait for a gap."""
    return max(rules.measure_us, rules.gap_period_us) if _is_on_another_carrier(channel, ue, cell) else rules.measure_us


@inlined
def _threshold(channel: Channel, rules: Record, ue: Record) -> float32:
    """What a neighbour's level and offsets must exceed, TS 38.331 5.5.4."""
    if ue.reference + rules.hysteresis_db >= rules.serving_below:
        return float32(np.inf)
    if rules.is_a3:
        return ue.reference + channel.cells[ue.serving].offset_db + rules.offset_db + rules.hysteresis_db
    return greater(float32(ue.gamma), ue.reference + rules.live_guard_db) + rules.hysteresis_db


@inlined
def _offset_db(channel: Channel, fleet: Fleet, ue: Record, arm: int) -> float32:
    return channel.cells[fleet.candidates[ue.serving, arm]].offset_db + fleet.pair_offsets_db[ue.serving, arm]


@inlined
def _meets_event(
    channel: Channel, fleet: Fleet, ue: Record, banks: np.ndarray, arm: int, slot: int, level: float32, tick: int
) -> bool:
    rules = fleet.rules[0]
    return bool(
        slot != NO_SLOT
        and level + _offset_db(channel, fleet, ue, arm) > _threshold(channel, rules, ue)
        and links.mean_sinr_reaches(rules.detect_ratio, ue, banks[slot // LANES], slot % LANES, tick)
    )


@kernel
def hits_now(channel: Channel, fleet: Fleet, index: int, tick: int, hits: np.ndarray) -> None:
    """By arm: whether the UE's latest sample, without measurement error, meets the event."""
    ue, banks = fleet.ues[index], fleet.banks[index]
    for arm in range(len(hits)):
        slot = links.slot_of(banks, fleet.candidates[ue.serving, arm])
        level = to_db(links.true_level(ue, banks, slot, fleet.rules[0].quantity))
        hits[arm] = _meets_event(channel, fleet, ue, banks, arm, slot, level, tick)


@inlined
def begin(channel: Channel, fleet: Fleet, rules: Record, ue: Record, scan: Record) -> None:
    """Take up a list that was armed since the last tick."""
    ue.applied_us, ue.target = ue.armed_us, NO_CELL
    scan.position, scan.hold_until_us = 0, -1
    first_us = 0
    for position in range(1 if rules.serial else ue.length):
        gaps = 1 if rules.serial else max(rules.carriers - 1, 1)
        cell = listed_cell(fleet, ue, scan, position)
        first_us = max(first_us, _measure_us(channel, rules, ue, cell))
        if _is_on_another_carrier(channel, ue, cell):
            first_us = max(first_us, gaps * rules.gap_period_us)
    scan.due_us = scan.charge_us = ue.armed_us + first_us
    scan.closes_us = ue.armed_us + rules.watch_us
    if not rules.serial:
        ue.stale = True
        ue.watching = ue.watching and rules.prepares


@inlined
def _charge(channel: Channel, rules: Record, ue: Record, scan: Record, position: int, cell: int, at_us: int) -> None:
    """One measurement. A prepared cell costs one draw a round, however long it is watched."""
    is_first = position >= scan.examined
    if is_first:
        scan.examined, scan.costs[position], scan.heard[position] = position + 1, 0.0, False
    if is_first or not rules.prepares:
        draw = draws.uniform(draws.scramble64(ue.key, cell), at_us)
        scan.costs[position] += channel.cells[cell].cost + channel.cells[cell].cost_spread * (2 * draw - 1)
    scan.measurements += 1


@inlined
def scan_serially(
    channel: Channel, fleet: Fleet, ue: Record, banks: np.ndarray, scan: Record, tick: int, horizon_us: int
) -> tuple[int, int]:
    rules = fleet.rules[0]
    now_us = tick * rules.period_us
    if _is_on_another_carrier(channel, ue, listed_cell(fleet, ue, scan, scan.position)):
        ue.gap_us += rules.gap_share * rules.period_us
    while True:
        position, is_held = scan.position, scan.hold_until_us >= 0
        at_us = now_us if is_held else max(scan.due_us, now_us)
        if at_us >= horizon_us:
            return GOES_ON
        cell = listed_cell(fleet, ue, scan, position)
        slot = links.slot_of(banks, cell)
        sample_db = links.measured_db(channel, ue, banks, slot, rules.quantity, tick)
        scan.level = links.filtered(scan.level if is_held else UNSET, sample_db, rules.event_weight)
        if not is_held:
            _charge(channel, rules, ue, scan, position, cell, at_us)
            scan.hold_until_us, scan.charge_us = at_us + rules.time_to_trigger_us, at_us
        if _meets_event(channel, fleet, ue, banks, scan.arms[position], slot, scan.level, tick):
            while scan.charge_us < min(scan.hold_until_us, horizon_us):
                scan.charge_us += _measure_us(channel, rules, ue, cell)
                _charge(channel, rules, ue, scan, position, cell, scan.charge_us)
            if scan.hold_until_us >= horizon_us:
                return GOES_ON
            scan.heard[position] = True
            _set_target(channel, rules, ue, banks, slot, scan.level, tick)
            return HIT, scan.hold_until_us
        scan.position, scan.hold_until_us = (position + 1) % ue.length, -1
        if scan.position == 0 and at_us >= scan.closes_us:
            return NO_HIT, at_us
        scan.due_us = at_us + _measure_us(channel, rules, ue, listed_cell(fleet, ue, scan, scan.position))


@inlined
def _set_target(
    channel: Channel, rules: Record, ue: Record, banks: np.ndarray, slot: int, level: float32, tick: int
) -> None:
    ue.target = banks[slot // LANES].cell[slot % LANES]
    ue.target_rsrp_dbm = level if rules.quantity == RSRP else links.measured_db(channel, ue, banks, slot, RSRP, tick)


@inlined
def _set_bias(banks: np.ndarray, cell: int, bias_db: float32) -> None:
    slot = links.slot_of(banks, cell)
    if slot != NO_SLOT:
        banks[slot // LANES].bias_db[slot % LANES] = bias_db


@inlined
def set_biases(channel: Channel, fleet: Fleet, ue: Record, banks: np.ndarray, scan: Record, now_us: int) -> None:
    """Give each link its offset, or mark it as excluded or unmeasured."""
    rules = fleet.rules[0]
    for index in range(len(banks)):
        bank = banks[index]
        for lane in range(LANES):
            is_measured = not rules.uses_lists and bank.cell[lane] != NO_CELL
            bank.bias_db[lane] = channel.cells[bank.cell[lane]].offset_db if is_measured else _UNMEASURED_DB
    for place in range(ue.length if rules.uses_lists else fleet.candidates.shape[1] * rules.has_pair_offsets):
        arm = scan.arms[place] if rules.uses_lists else place
        _set_bias(banks, fleet.candidates[ue.serving, arm], _offset_db(channel, fleet, ue, arm))
    _set_bias(banks, ue.serving, _EXCLUDED_DB)
    ue.unbar_us = NEVER_US
    for bar in range(0 if rules.uses_lists else BARS):
        if scan.barred_until_us[bar] > now_us:
            _set_bias(banks, scan.barred_cells[bar], _EXCLUDED_DB)
            ue.unbar_us = min(ue.unbar_us, scan.barred_until_us[bar])


@inlined
def _is_due(rules: Record, scan: Record, now_us: int) -> bool:
    return now_us + rules.period_us > scan.due_us


@inlined
def watch(channel: Channel, rules: Record, ue: Record, banks: np.ndarray, scan: Record, tick: int) -> int:
    """Filter every measured link, and count for how many ticks it has met the event. Returns the longest count."""
    now_us, longest, needs_gaps = tick * rules.period_us, int32(0), False
    threshold = _threshold(channel, rules, ue)
    # A list that is measured once lets cells begin their time-to-trigger at the end of that measurement only.
    is_open = not rules.uses_lists or rules.prepares or (_is_due(rules, scan, now_us) and scan.examined == 0)
    own_carrier, quantity = channel.cells[ue.serving].carrier, rules.quantity
    detect_ratio, since_knot, is_fresh = rules.detect_ratio, float32(tick - ue.knot_tick), not ue.watching
    for index in range(len(banks)):
        bank, carrier = banks[index], banks[index].carrier
        weight, is_sampled = rules.event_weight, True
        if carrier != own_carrier:
            turn = carrier - (carrier > own_carrier)
            weight = rules.gap_weight
            is_sampled = tick % (rules.gap_ticks * (rules.carriers - 1)) == turn * rules.gap_ticks
        total_mw, mean_total_mw, floor_mw = ue.total_mw[carrier], ue.mean_total_mw[carrier], ue.floor_mw[carrier]
        detected, first_error = int32(0), links.first_error(bank, tick)
        if is_fresh:
            for lane in range(LANES):
                bank.filtered[lane], bank.held[lane] = UNSET, 0
        for lane in range(LANES):
            activity, bias_db, before_db = bank.activity[lane], bank.bias_db[lane], bank.filtered[lane]
            sample_mw, held = bank.sample_mw[lane], bank.held[lane]
            if quantity != RSRP:  # Spares most runs a division.
                sample_mw = links.level(quantity, sample_mw, activity, total_mw, floor_mw)
            sample_db = to_db(sample_mw)
            sample_db += channel.errors_db[first_error + np.uint64(lane)]
            level_db = links.filtered(before_db, sample_db, weight)
            level_db = level_db if is_sampled else before_db
            bank.filtered[lane] = level_db if bias_db > _UNMEASURED_DB else UNSET
            link_mw = bank.mean_mw[lane] + bank.slope_mw[lane] * since_knot
            is_heard = links.reaches(detect_ratio, link_mw, activity, mean_total_mw, floor_mw) & (
                bias_db > _EXCLUDED_DB
            )
            held = int32(held + 1) if is_heard & (level_db + bias_db > threshold) & (is_open | (held > 0)) else int32(0)
            bank.held[lane] = held
            longest = max(longest, int32(held))
            detected = int32(detected + is_heard)
        ue.detections += detected * is_sampled
        for lane in range(LANES if carrier != own_carrier else 0):
            needs_gaps |= bank.bias_db[lane] > _EXCLUDED_DB
    ue.gap_us += needs_gaps * rules.gap_share * rules.period_us
    return int(longest)


@inlined
def judge_watch(
    channel: Channel,
    fleet: Fleet,
    ue: Record,
    banks: np.ndarray,
    scan: Record,
    longest: int,
    tick: int,
    horizon_us: int,
) -> tuple[int, int]:
    """Whether a watched cell's time-to-trigger runs out, or a list's time does, before the horizon."""
    rules = fleet.rules[0]
    now_us, at_us, phase_us, why = tick * rules.period_us, horizon_us, 0, GOES_ON[0]
    if rules.uses_lists:
        if scan.examined == 0 and not rules.prepares:
            scan.due_us = scan.charge_us = max(scan.due_us, now_us)
        if scan.due_us >= horizon_us:
            return GOES_ON
        phase_us = 0 if rules.prepares else scan.due_us % rules.period_us
    elif longest == 0 or ue.armed_us >= horizon_us:
        return GOES_ON
    earliest_us = max(now_us, scan.due_us if rules.uses_lists else ue.armed_us)
    needed = (phase_us + rules.time_to_trigger_us) // rules.period_us + 1
    if longest >= needed:
        trigger_us = now_us - (longest - 1) * rules.period_us + phase_us + rules.time_to_trigger_us
        why, at_us = HIT, max(trigger_us, earliest_us)
    elif rules.uses_lists and longest == 0:
        why, at_us = NO_HIT, max(scan.closes_us, earliest_us)
    if at_us >= horizon_us:
        why, at_us = GOES_ON[0], horizon_us
    while rules.uses_lists and (scan.examined == 0 or scan.charge_us < at_us):
        if scan.examined:
            scan.charge_us += rules.measure_us
        for position in range(ue.length):
            _charge(channel, rules, ue, scan, position, listed_cell(fleet, ue, scan, position), scan.charge_us)
    if why == HIT:
        slot = _choose(fleet, rules, ue, banks, scan, longest if at_us > earliest_us else needed)
        _set_target(channel, rules, ue, banks, slot, banks[slot // LANES].filtered[slot % LANES], tick)
    return why, at_us


@inlined
def _choose(fleet: Fleet, rules: Record, ue: Record, banks: np.ndarray, scan: Record, needed: int) -> int:
    """Among the cells that have triggered: the first on a list that is measured once, otherwise the strongest."""
    first = NO_SLOT
    for position in range(ue.length if rules.uses_lists else 0):
        slot = links.slot_of(banks, listed_cell(fleet, ue, scan, position))
        scan.heard[position] = slot != NO_SLOT and banks[slot // LANES].held[slot % LANES] >= needed
        first = slot if first == NO_SLOT and scan.heard[position] else first
    if rules.uses_lists and not rules.prepares:
        return first
    best, best_db = NO_SLOT, ZERO
    for index in range(len(banks)):
        bank = banks[index]
        for lane in range(LANES):
            if bank.held[lane] >= needed and (best == NO_SLOT or bank.filtered[lane] + bank.bias_db[lane] > best_db):
                best, best_db = index * LANES + lane, bank.filtered[lane] + bank.bias_db[lane]
    return best
