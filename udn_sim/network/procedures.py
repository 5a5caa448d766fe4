"""Handover procedures, from the event that triggers one to its outcome."""

import math

import simpy

from udn_sim.clock import NEVER_US
from udn_sim.draws import uniform_at
from udn_sim.network import events
from udn_sim.network.events import Procedure
from udn_sim.network.ue import Ue


def _report_arrives(ue: Ue) -> bool:
    settings = ue.services.settings
    return settings.by_tr36839 or ue.signals.sample_sinr[ue.index] >= settings.qout


def _command_arrives(ue: Ue) -> bool:
    if ue.services.settings.by_tr36839:
        return ue.signals.t310_us[ue.index] == NEVER_US
    return _report_arrives(ue)


def _hears_target(ue: Ue) -> bool:
    return ue.signals.target_sinr[ue.index] >= ue.services.settings.qout


def _random_access_succeeds(ue: Ue) -> bool:
    contention = ue.services.settings.contention
    collides = contention > 0 and uniform_at(ue.services.contention_keys[ue.index], ue.env.now) < contention
    return _hears_target(ue) and not collides


def _network_controlled(ue: Ue, target: int) -> Procedure[str]:
    """Xn handover, TS 38.300 9.2.3.2, without path switch and data forwarding. DAPS differs in execution only."""
    if not _report_arrives(ue):
        return events.REPORT_LOST
    yield ue.env.timeout(ue.services.settings.preparation_us)
    if not ue.reserve(target):
        return events.REJECTED
    if not _command_arrives(ue):
        ue.release(target)
        return events.COMMAND_LOST
    return (yield from _execute(ue, target))


def _execute(ue: Ue, target: int) -> Procedure[str]:
    """Random access in a cell that holds a place. Under DAPS the source carries on meanwhile, and after a failure."""
    keeps_source = ue.services.settings.procedure == "daps"
    ue.stop_monitoring()
    if not keeps_source:
        ue.begin_outage()
    yield ue.env.timeout(ue.services.settings.execution_us)
    if _random_access_succeeds(ue):
        ue.switch_to(target)
        ue.release(*ue.reserved)
        return events.SUCCESS
    if keeps_source and ue.signals.sample_sinr[ue.index] >= ue.services.settings.qout:
        ue.release(target)
        ue.signals.monitored[ue.index] = True
    else:
        ue.lose_link(events.ACCESS_FAILED, target)
    return events.ACCESS_FAILED


def _cell_switch(ue: Ue, target: int) -> Procedure[str]:
    """LTM, TS 38.300 9.2.3.5, without random access. The candidates, and the source, keep their places."""
    if not _report_arrives(ue):
        return events.REPORT_LOST
    yield ue.env.timeout(ue.services.settings.ltm_command_us)
    if not _command_arrives(ue):
        return events.COMMAND_LOST
    ue.stop_monitoring()
    ue.begin_outage()
    yield ue.env.timeout(ue.services.settings.ltm_execution_us)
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
        yield ue.env.timeout(services.settings.preparation_us)
        admitted = [cell for cell in new if ue.reserve(cell)]
        if ue.env.now >= services.settings.warmup_us:
            services.preparations += len(new)
            services.preparations_rejected += len(new) - len(admitted)
        if not _command_arrives(ue):
            ue.release(*admitted)


def attempt(ue: Ue, round_id: int | None) -> Procedure[str]:
    """Try a handover to the cell that the tick has found, and record it whatever becomes of it."""
    services, signals, index, now_us = ue.services, ue.signals, ue.index, ue.env.now
    source, target, came_from, arrived_us = ue.serving, signals.target[index], ue.previous_cell, ue.handed_over_us
    x_m, y_m = ue.position_m()
    source_dbm, target_dbm, load = (
        signals.rsrp_dbm[index],
        signals.target_rsrp_dbm[index],
        ue.places.load(target, now_us),
    )
    try:
        outcome = yield from _PROCEDURES[services.settings.procedure](ue, target)
    except simpy.Interrupt:
        outcome = events.UNFINISHED if ue.has_left else events.LINK_FAILED
    stay_us, is_short = math.nan, False
    if outcome == events.SUCCESS and arrived_us is not None:
        stay_us = ue.env.now - arrived_us
        is_short = stay_us < services.settings.min_stay_us
        if is_short and target == came_from:
            services.robustness.after_ping_pong(target, source)
    services.log.handovers += (round_id, now_us, index, source, target, x_m, y_m, source_dbm, target_dbm, load)
    services.log.handovers += (outcome, ue.env.now, stay_us, is_short, is_short and target == came_from)
    return outcome
