"""A UE's process: find a cell, stay connected for as long as possible, and re-establish after a failure.

Whoever interrupts the process has already disconnected the UE; the process only has to notice.
"""

import simpy

from udn_sim.network import events, procedures
from udn_sim.network.events import Procedure
from udn_sim.network.robustness import classify
from udn_sim.network.rounds import play_round
from udn_sim.network.ue import Ue
from udn_sim.radio.records import NO_CELL
from udn_sim.radio.ue_records import SCAN_END, START, SUITABLE_CELL


def enter(ue: Ue) -> None:
    ue.process = ue.env.process(_live(ue))


def _live(ue: Ue) -> Procedure[None]:
    stay_connected = _follow_lists if ue.settings.uses_lists else _follow_all_cells
    ue.services.receivers.set_present(ue.index)
    ue.begin_outage()
    while not ue.has_left:
        try:
            if ue.failure:
                yield ue.sleeps(ue.settings.reestablishment_us)
            yield ue.waits_for(SUITABLE_CELL)
            ue.connect(ue.signals.target[ue.index])
            ue.services.log.attachments.extend((ue.env.now, ue.index, ue.serving))
            _record_failure(ue, ue.serving)
            yield from stay_connected(ue)
        except simpy.Interrupt:
            continue
    _record_failure(ue, None)


def leave(ue: Ue) -> None:
    ue.has_left = True
    ue.services.receivers.set_present(ue.index, False)
    ue.end_outage()
    ue.disconnect()
    ue.process.interrupt()


def expire_t310(ue: Ue, _: simpy.Event | None = None) -> None:
    """Unless a handover command has stopped it since the tick foresaw this."""
    if ue.signals.t310_us[ue.index] == ue.env.now:
        ue.lose_link(events.T310)
        ue.process.interrupt()


def _follow_lists(ue: Ue) -> Procedure[None]:
    settings = ue.settings
    while ue.serving != NO_CELL:
        if not ue.signals.start_holds[ue.index]:
            ue.signals.length[ue.index] = 0
            if settings.procedure == "conditional":
                ue.release(*ue.reserved)
            yield ue.waits_for(START)
        ended_by, outcome = yield from play_round(ue)
        carries_on = ended_by == events.START_CLEARED or (ended_by == events.NO_HIT and settings.prepares)
        if ue.serving != NO_CELL and outcome != events.SUCCESS and not carries_on:
            # An empty list takes no time, so without a wait the clock would stand still.
            least_us = ue.services.receivers.period_us if ended_by == events.EMPTY_LIST else 0
            yield ue.sleeps(max(settings.retry_us, least_us))


def _follow_all_cells(ue: Ue) -> Procedure[None]:
    """The tick holds a report back until `armed_us`, so waiting to retry costs no event."""
    armed_us, retry_us = ue.signals.armed_us, ue.settings.retry_us
    armed_us[ue.index], ue.signals.gamma[ue.index] = 0, ue.settings.gamma
    while ue.serving != NO_CELL:
        yield ue.waits_for(SCAN_END)
        outcome = yield from procedures.attempt(ue, None)
        if outcome != events.SUCCESS and ue.serving != NO_CELL:
            armed_us[ue.index] = ue.env.now + retry_us


def _record_failure(ue: Ue, reconnected_cell: int | None) -> None:
    failure, ue.failure = ue.failure, None
    if failure is None:
        return
    failure_class = None
    if reconnected_cell is not None:
        failure_class = classify(failure.cell, failure.came_from, reconnected_cell)
        ue.services.robustness.after_failure(failure_class, failure.cell, failure.came_from, reconnected_cell)
    time_us, cell, x_m, y_m, cause, sinr_db, _ = failure
    ue.services.log.link_failures.extend(
        (time_us, ue.index, cell, x_m, y_m, cause, sinr_db, failure_class, reconnected_cell, ue.env.now)
    )
