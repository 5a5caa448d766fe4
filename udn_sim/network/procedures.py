"""Handover procedures, from the event that triggers one to its outcome."""

import math

import simpy

from udn_sim.clock import NEVER_US
from udn_sim.draws import uniform_at
from udn_sim.network import events
from udn_sim.network.events import Procedure
from udn_sim.network.ue import Ue


def _report_arrives(ue: Ue) -> bool:
    settings = ue.settings
    return settings.by_tr36839 or ue.signals.sample_sinr[ue.index] >= settings.qout


def _command_arrives(ue: Ue) -> bool:
    if ue.settings.by_tr36839:
        return ue.signals.t310_us[ue.index] == NEVER_US
    return _report_arrives(ue)


def _hears_target(ue: Ue) -> bool:
    return ue.signals.target_sinr[ue.index] >= ue.settings.qout


def _random_access_succeeds(ue: Ue) -> bool:
    contention = ue.settings.contention
    collides = contention > 0 and uniform_at(ue.services.contention_keys[ue.index], ue.env.now) < contention
    return _hears_target(ue) and not collides


def _network_controlled(ue: Ue, target: int) -> Procedure[str]:
    """Xn handover, TS 38.300 9.2.3.2, without path switch and data forwarding. DAPS differs in execution only."""
    if not _report_arrives(ue):
        return events.REPORT_LOST
    yield ue.env.timeout(ue.settings.preparation_us)
    if not ue.reserve(target):
        return events.REJECTED
    if not _command_arrives(ue):
        ue.release(target)
        return events.COMMAND_LOST
    return (yield from _execute(ue, target))


def _execute(ue: Ue, target: int) -> Procedure[str]:
    """Random access in a cell that holds a place. Under DAPS the source carries on meanwhile, and after a failure."""
    keeps_source = ue.settings.procedure == "daps"
    ue.stop_monitoring()
    if not keeps_source:
        ue.begin_outage()
    yield ue.env.timeout(ue.settings.execution_us)
    if _random_access_succeeds(ue):
        ue.switch_to(target)
        ue.release(*ue.reserved)
        return events.SUCCESS
    if keeps_source and ue.signals.sample_sinr[ue.index] >= ue.settings.qout:
        ue.release(target)
        ue.signals.monitored[ue.index] = True
    else:
        ue.lose_link(events.ACCESS_FAILED, target)
    return events.ACCESS_FAILED


def _cell_switch(ue: Ue, target: int) -> Procedure[str]:
    """LTM, TS 38.300 9.2.3.5, without random access. The candidates, and the source, keep their places."""
    if not _report_arrives(ue):
        return events.REPORT_LOST
    yield ue.env.timeout(ue.settings.ltm_command_us)
    if not _command_arrives(ue):
        return events.COMMAND_LOST
    ue.stop_monitoring()
    ue.begin_outage()
    yield ue.env.timeout(ue.settings.ltm_execution_us)
    if not _hears_target(ue):
        ue.lose_link(events.ACCESS_FAILED, target)
        return events.ACCESS_FAILED
    ue.switch_to(target)
    return events.SUCCESS


# A conditional handover, TS 38.300 9.2.3.4, has sent its messages beforehand: only execution is left.
_PROCEDURES = {
    "baseline": _network_controlled,
    "daps": _network_controlled,
    "conditional": _execute,
    "ltm": _cell_switch,
}


def prepare(ue: Ue, cells: list[int]) -> Procedure[None]:
    """Make `cells` the UE's prepared candidates, as far as they admit it and the configuration reaches it."""
    services = ue.services
    ue.release(*ue.reserved.difference(cells))
    if new := [cell for cell in cells if cell not in ue.reserved]:
        yield ue.env.timeout(ue.settings.preparation_us)
        admitted = [cell for cell in new if ue.reserve(cell)]
        if ue.env.now >= ue.settings.warmup_us:
            services.preparations += len(new)
            services.preparations_rejected += len(new) - len(admitted)
        if not _command_arrives(ue):
            ue.release(*admitted)


def attempt(ue: Ue, round_id: int | None) -> Procedure[str]:
    """Try a handover to the cell that the tick has found, and record it whatever becomes of it."""
    signals, index, start_us = ue.signals, ue.index, ue.env.now
    source, target, came_from, arrived_us = ue.serving, signals.target[index], ue.previous_cell, ue.handed_over_us
    x_m, y_m = ue.position_m()
    source_dbm, target_dbm = signals.rsrp_dbm[index], signals.target_rsrp_dbm[index]
    load = ue.places.load(target, start_us)
    try:
        outcome = yield from _PROCEDURES[ue.settings.procedure](ue, target)
    except simpy.Interrupt:
        outcome = events.UNFINISHED if ue.has_left else events.LINK_FAILED
    end_us, stay_us, is_short = ue.env.now, math.nan, False
    if outcome == events.SUCCESS and arrived_us is not None:
        stay_us = end_us - arrived_us
        is_short = stay_us < ue.settings.min_stay_us
        if is_short and target == came_from:
            ue.services.robustness.after_ping_pong(target, source)
    rows = ue.services.log.handovers
    rows += (round_id, start_us, index, source, target, x_m, y_m, source_dbm, target_dbm, load)
    rows += (outcome, end_us, stay_us, is_short, is_short and target == came_from)
    return outcome
