"""One round: the serving cell proposes a list, the UE scans it, a handover may follow, and the policy learns."""

import numpy as np
import simpy

from udn_sim.network import events, procedures
from udn_sim.network.events import Procedure
from udn_sim.network.truth import tell_truth
from udn_sim.network.ue import Ue
from udn_sim.policy.interface import Feedback, Request, read_only
from udn_sim.radio import ue_records

_SCAN_ENDS = {
    ue_records.HIT: events.REPORT,
    ue_records.NO_HIT: events.NO_HIT,
    ue_records.START_CLEARED: events.START_CLEARED,
}


def _request(ue: Ue, barred: dict[int, int]) -> Request:
    services, signals, index, source = ue.services, ue.signals, ue.index, ue.serving
    cells = services.cells
    return Request(
        next(services.round_ids),
        ue.env.now / 1e6,
        index,
        ue.settings.max_length,
        signals.rsrp_dbm[index],
        signals.sinr_db[index],
        ue.previous_cell,
        10.0 * round(signals.speed_m_s[index] * 0.36),
        read_only(np.array([cell in barred for cell in cells.candidate_ids[source]], bool))
        if barred
        else cells.none_barred,
        cells.reported_loads[source],
    )


def _gamma(ue: Ue, proposed_dbm: float | None) -> float:
    settings = ue.settings
    gamma = settings.gamma if proposed_dbm is None else float(proposed_dbm)
    return max(gamma, ue.signals.reference[ue.index] + settings.round_guard_db)


def _set_list(ue: Ue, arms: list[int]) -> None:
    ue.signals.arms[ue.index, : len(arms)] = arms
    ue.signals.length[ue.index], ue.signals.stale[ue.index] = len(arms), True


def play_round(ue: Ue) -> Procedure[tuple[str, str | None]]:
    """Returns how the round ended, and the outcome of its attempt if it had one."""
    services, signals, index, source, start_us = ue.services, ue.signals, ue.index, ue.serving, ue.env.now
    policy, ids, barred = services.cells.policies[source], services.cells.candidate_ids[source], ue.barred_cells()
    request, (x_m, y_m) = _request(ue, barred), ue.position_m()
    round_id = request.round_id
    proposed: list[int] = []
    arms = proposed
    signals.examined[index] = signals.measurements[index] = 0
    if policy.policy.privileged:
        request.truth = tell_truth(ue, _gamma(ue, None))
    try:
        if services.ask_outside:
            answer = yield services.ask_outside(source, request)
            proposed, gamma = policy.checked(answer, ue.settings.max_length)
        else:
            proposed, gamma = policy.propose(request)
        arms = [arm for arm in proposed if ids[arm] not in barred] if barred else proposed
        signals.gamma[index], signals.armed_us[index] = _gamma(ue, gamma), start_us
        _set_list(ue, arms)
        if ue.settings.prepares:
            yield from procedures.prepare(ue, [ids[arm] for arm in arms])
            arms = [arm for arm in arms if ids[arm] in ue.reserved]
            _set_list(ue, arms)
        if arms:
            yield ue.waits_for(ue_records.SCAN_END)
        ended_by = _SCAN_ENDS[ue.woken_by] if arms else events.EMPTY_LIST
    except simpy.Interrupt:
        ended_by = events.UNFINISHED if ue.has_left else events.LINK_FAILURE

    count, measurements, end_us = signals.examined[index], signals.measurements[index], ue.env.now
    examined, costs = arms[:count], signals.costs[index, :count].tolist()
    heard, target, rsrp_dbm, succeeded, outcome = [], None, None, None, None
    if ended_by == events.REPORT:
        heard = [arm for arm, flag in zip(examined, signals.heard[index, :count].tolist(), strict=True) if flag]
        target, rsrp_dbm = ids.index(signals.target[index]), signals.target_rsrp_dbm[index]
        outcome = yield from procedures.attempt(ue, round_id)
        succeeded = None if outcome == events.UNFINISHED else outcome == events.SUCCESS
    services.log.rounds += (round_id, start_us, index, source, x_m, y_m, tuple(proposed), tuple(examined), tuple(heard))
    services.log.rounds += (measurements, sum(costs), ended_by, outcome, end_us, signals.gamma[index])
    if ue.env.now < ue.settings.end_us:
        policy.observe(
            Feedback(request, proposed, examined, costs, heard, target, rsrp_dbm, succeeded, outcome, ended_by)
        )
    return ended_by, outcome
