"""Why a link failed, TS 38.300 15.5.2.2.2, and the optimisation that moves cell pairs' offsets in answer."""

import numpy as np

from udn_sim.radio.receivers import Receivers
from udn_sim.schema import protocol

TOO_LATE, TOO_EARLY, WRONG_CELL, SAME_CELL = "too_late", "too_early", "wrong_cell", "same_cell"


def classify(failed_cell: int, came_from: int | None, reconnected_cell: int) -> str:
    """`came_from` is the source of a handover to `failed_cell` that was under way or had just ended."""
    if reconnected_cell == failed_cell:
        return SAME_CELL
    if came_from is None:
        return TOO_LATE
    return TOO_EARLY if reconnected_cell == came_from else WRONG_CELL


class Robustness:
    """A higher offset for (source, target) makes that handover come sooner. Only candidates have one."""

    def __init__(self, settings: protocol.Robustness, candidates: np.ndarray, receivers: Receivers) -> None:
        self._settings, self._candidates, self._receivers = settings, candidates, receivers

    def after_failure(self, failure_class: str, failed_cell: int, came_from: int | None, reconnected_cell: int) -> None:
        step_db = self._settings.step_db
        if failure_class == TOO_LATE:
            self._move(failed_cell, reconnected_cell, step_db)
        elif failure_class != SAME_CELL and came_from is not None:
            self._move(came_from, failed_cell, -step_db)
            if failure_class == WRONG_CELL:
                self._move(came_from, reconnected_cell, step_db)

    def after_ping_pong(self, home: int, visited: int) -> None:
        self._move(home, visited, -self._settings.ping_pong_step_db)

    def _move(self, source: int, target: int, change_db: float) -> None:
        if self._settings.enabled:
            limit_db = self._settings.limit_db
            for arm in np.flatnonzero(self._candidates[source] == target).tolist():
                offset_db = self._receivers.fleet.pair_offsets_db[source, arm] + change_db
                self._receivers.set_pair_offset(source, arm, min(max(offset_db, -limit_db), limit_db))
