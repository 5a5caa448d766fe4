"""What every trace reader returns, and the checks and sorting that they share."""

import math
from array import array
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from udn_sim.formats.guards import error_in
from udn_sim.formats.notes import skipped_notes

Units = Literal["metres", "degrees"]

MAX_POSITION_M = 1e8
MAX_TIME_S = 1e11


@dataclass(frozen=True)
class Trace:
    """UE i owns the rows starts[i]:starts[i + 1], at least one, and their times strictly increase."""

    ids: list[str]
    """In order of first appearance."""
    starts: np.ndarray
    time_s: np.ndarray
    """Numbers as the file has them; dates as seconds from the earliest."""
    xy: np.ndarray
    """[rows, 2]: longitude and latitude if `geographic`, else metres."""
    geographic: bool
    stays: bool = False
    """Whether UEs are there from 0 and never leave. Otherwise each is present from its first row to its last."""
    notes: tuple[str, ...] = ()
    """Sentences that count what was skipped."""


def finite(text: str | None, name: str) -> float:
    """A number, or a ValueError to which the caller adds the file and line."""
    if text is None:
        raise ValueError(f"{name} is missing")
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {text[:60]!r}")
    return value


class Rows:
    """Positions in the order of the file, packed so that a row takes 32 bytes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.ue, self.line = array("i"), array("i")
        self.time_s, self.xy = array("d"), array("d")
        self.skipped: Counter[str] = Counter()

    def add(self, ue: int, time_s: float, x: float, y: float, line: int) -> None:
        self.ue.append(ue)
        self.line.append(line)
        self.time_s.append(time_s)
        self.xy.append(x)
        self.xy.append(y)

    def finish(self, ids: list[str], *, geographic: bool, stays: bool = False, dated: bool = False) -> Trace:
        """Check the rows and sort them by UE and time, in place. Each of `ids` must have a row."""
        if not self.ue:
            raise error_in(
                self.path, " ".join(["the trace has no positions.", *skipped_notes(self.skipped)]).rstrip(".")
            )
        ue, line = np.frombuffer(self.ue, np.intc), np.frombuffer(self.line, np.intc)
        time_s, xy = np.frombuffer(self.time_s), np.frombuffer(self.xy).reshape(-1, 2)
        if dated:
            time_s -= time_s.min()
        self._check_range(time_s, MAX_TIME_S, "a time in seconds")
        if geographic:
            self._check_range(xy[:, 0], 180, "a longitude", "; are the positions in metres?")
            self._check_range(xy[:, 1], 90, "a latitude", "; are the positions in metres, or swapped?")
        else:
            self._check_range(xy[:, 0], MAX_POSITION_M, "x in metres")
            self._check_range(xy[:, 1], MAX_POSITION_M, "y in metres")

        order = np.lexsort((time_s, ue)).astype(np.intc)
        for column in (ue, line, time_s, xy[:, 0], xy[:, 1]):
            column[:] = column[order]
        del order

        again = np.flatnonzero((ue[1:] == ue[:-1]) & (time_s[1:] == time_s[:-1])) + 1
        for row in again[(xy[again] != xy[again - 1]).any(axis=1)][:1]:
            cause = f"'{ids[ue[row]]}' has two positions at one time ({time_s[row]:.13g} s)"
            raise error_in(self.path, f"{cause}; the other is on line {line[row - 1]}", line[row])
        if len(again):
            self.skipped["repeats of a position at the same time"] = len(again)
            ue, time_s, xy = np.delete(ue, again), np.delete(time_s, again), np.delete(xy, again, axis=0)
        starts = np.searchsorted(ue, np.arange(len(ids) + 1, dtype=np.intc))
        return Trace(ids, starts, time_s, xy, geographic, stays, tuple(skipped_notes(self.skipped)))

    def _check_range(self, values: np.ndarray, limit: float, what: str, hint: str = "") -> None:
        if not -limit <= values.min() <= values.max() <= limit:  # NaN fails too.
            row = int(np.argmin(np.abs(values) <= limit))
            hint = hint if np.isfinite(values[row]) else ""
            cause = f"{values[row]:.13g} cannot be {what}, which is a number from {-limit:g} to {limit:g}{hint}"
            raise error_in(self.path, cause, self.line[row])
