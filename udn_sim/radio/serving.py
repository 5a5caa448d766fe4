"""Kernels for the serving link: its filters, link monitoring, events A1 and A2, and cell selection."""

import numpy as np
from numpy import float32

from udn_sim.clock import NEVER_US
from udn_sim.compiled import inlined
from udn_sim.radio import links
from udn_sim.radio.fast_math import ZERO, to_db
from udn_sim.radio.links import NO_SLOT, filtered
from udn_sim.radio.records import LANES, NO_CELL, Channel, Record
from udn_sim.radio.ue_records import RSRP, RSRQ, SINR, UNSET


@inlined
def retune(rules: Record, ue: Record, banks: np.ndarray) -> None:
    """Start on a new serving cell. If it was being measured as a neighbour, that filter carries on."""
    slot = links.slot_of(banks, ue.serving) if ue.watching and ue.serving != NO_CELL else NO_SLOT
    known = UNSET if slot == NO_SLOT else banks[slot // LANES].filtered[slot % LANES]
    ue.reference = known
    ue.rsrp_dbm = known if rules.quantity == RSRP else UNSET
    ue.sinr_db = known if rules.quantity == SINR else UNSET
    ue.start_level = known if rules.quantity == rules.start_quantity else UNSET
    ue.tuned_to, ue.target, ue.stale = ue.serving, NO_CELL, True
    ue.samples = ue.out_of_sync = ue.in_sync = ue.start_run = 0
    for index in range(len(banks)):
        for lane in range(LANES):
            banks[index].held[lane] = 0


@inlined
def measure(channel: Channel, rules: Record, ue: Record, banks: np.ndarray, tick: int) -> None:
    slot, error_db = ue.serving_slot, links.error_db(channel, banks, ue.serving_slot, tick)
    rsrp_mw, sinr = links.true_level(ue, banks, slot, RSRP), links.true_level(ue, banks, slot, SINR)
    rsrp_dbm, sinr_db, rsrq_db = to_db(rsrp_mw) + error_db, to_db(sinr) + error_db, ZERO
    if rules.quantity == RSRQ or rules.start_quantity == RSRQ:
        rsrq_db = to_db(links.true_level(ue, banks, slot, RSRQ)) + error_db
    levels, ue.sample_sinr = (rsrp_dbm, sinr_db, rsrq_db), sinr
    ue.rsrp_dbm = filtered(ue.rsrp_dbm, rsrp_dbm, rules.filter_weight)
    ue.sinr_db = filtered(ue.sinr_db, sinr_db, rules.filter_weight)
    ue.start_level = filtered(ue.start_level, _pick(levels, rules.start_quantity), rules.filter_weight)
    ue.reference = filtered(ue.reference, _pick(levels, rules.quantity), rules.event_weight)


@inlined
def _pick(levels: tuple[float32, float32, float32], quantity: int) -> float32:
    return levels[RSRP] if quantity == RSRP else levels[SINR] if quantity == SINR else levels[RSRQ]


@inlined
def _window_mean(window: np.ndarray, taken: int, samples: int) -> float32:
    """Of the latest `samples`, out of `taken` in all. The window's length is a power of two."""
    total = ZERO
    for age in range(samples):
        total += window[np.uint64((taken - 1 - age) & (len(window) - 1))]
    return total / float32(samples)


@inlined
def monitor(rules: Record, ue: Record, window: np.ndarray, now_us: int) -> None:
    """TS 38.331 5.3.10. A window gives no indication until it has filled on this cell."""
    window[ue.samples & (len(window) - 1)] = ue.sample_sinr
    ue.samples += 1
    ue.mean_sinr = _window_mean(window, ue.samples, min(ue.samples, rules.qout_samples))
    is_out = ue.samples >= rules.qout_samples and ue.mean_sinr < rules.qout
    if is_out:
        ue.out_of_sync, ue.in_sync = ue.out_of_sync + 1, 0
        if ue.out_of_sync >= rules.n310 and ue.t310_us == NEVER_US:
            ue.t310_us = now_us + rules.t310_us
    elif (
        ue.out_of_sync + ue.in_sync > 0
        and ue.samples >= rules.qin_samples
        and _window_mean(window, ue.samples, rules.qin_samples) > rules.qin
    ):
        ue.out_of_sync, ue.in_sync = 0, ue.in_sync + 1
        if ue.in_sync >= rules.n311:
            ue.t310_us, ue.in_sync = NEVER_US, 0


@inlined
def follow_start(rules: Record, ue: Record) -> None:
    """Event A2 switches measurements on, and A1 off."""
    crosses = ue.start_level > rules.stop_above if ue.start_holds else ue.start_level < rules.start_below
    ue.start_run = ue.start_run + 1 if crosses else 0
    if ue.start_run > rules.start_ticks:
        ue.start_holds, ue.start_run = not ue.start_holds, 0


@inlined
def select_cell(rules: Record, ue: Record, banks: np.ndarray, tick: int) -> int:
    """The strongest cell whose mean SINR reaches Qout, or NO_CELL."""
    best, best_mw = NO_CELL, ZERO
    for index in range(len(banks)):
        bank = banks[index]
        for lane in range(LANES):
            link_mw = links.mean_mw(ue, bank, lane, tick)
            if link_mw > best_mw and links.mean_sinr_reaches(rules.qout, ue, bank, lane, tick):
                best, best_mw = bank.cell[lane], link_mw
    return best
