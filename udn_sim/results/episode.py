"""One UE's rows within a stretch of time, by default around a failure. Nothing here draws."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from udn_sim.errors import InputError
from udn_sim.results.run import Run
from udn_sim.results.wording import FAILURE_CLASS_NAMES, OUTCOME_NAMES

_BEFORE_S, _AFTER_S = 4.0, 2.0
_COLUMNS = {
    "rounds": ["ue", "time_s", "scan_end_s", "examined", "gamma"],
    "handovers": ["ue", "time_s", "end_s", "source", "target", "outcome"],
    "link_failures": ["ue", "time_s", "end_s", "cell", "cause", "reconnected_cell", "failure_class"],
}


@dataclass(frozen=True)
class Episode:
    ue: int
    from_s: float
    until_s: float
    rounds: pd.DataFrame
    handovers: pd.DataFrame
    link_failures: pd.DataFrame
    focus_s: float
    """The failure that the window was put around, or else the time at which it would stand."""

    def in_words(self, neighbours: pd.DataFrame, cell_names: Sequence[str]) -> str:
        """What the tables say of the link failure, or else the failed attempt, nearest to `focus_s`."""
        failed = self.handovers[self.handovers.outcome.isin(OUTCOME_NAMES)]
        rows = self.link_failures if len(self.link_failures) else failed
        if rows.empty:
            return "No failure in this time."
        row = rows.iloc[int((rows.time_s - self.focus_s).abs().argmin())]
        if rows is failed:
            attempt = f"the attempt from cell {cell_names[row.source]} to cell {cell_names[row.target]}"
            return f"At {row.time_s:,.2f} s, {attempt} failed: {OUTCOME_NAMES[row.outcome]}."
        cause = "T310 expired in" if row.cause == "t310" else "access failed to"
        words = f"At {row.time_s:,.2f} s, {cause} cell {cell_names[row.cell]}"
        if pd.isna(row.reconnected_cell):
            return f"{words}; the UE did not come back."
        words += f"; back on cell {cell_names[row.reconnected_cell]} ({FAILURE_CLASS_NAMES[row.failure_class]})"
        is_candidate = ((neighbours.source == row.cell) & (neighbours.target == row.reconnected_cell)).any()
        if row.failure_class == "too_late" and len(self.rounds) and not is_candidate:
            words += f", which is no candidate of cell {cell_names[row.cell]}"
        return f"{words}."


def _latest_event(run: Run, ue: int | None, from_s: float, until_s: float) -> tuple[int, float] | None:
    """UE and time of a link failure, or else a failed attempt, or else any. Late ones meet a trained policy."""
    for table, must_have_failed in (("link_failures", False), ("handovers", True), ("handovers", False)):
        found = []
        for rows in run.batches(table, ["time_s", "ue", *(["outcome"] if must_have_failed else [])]):
            rows = rows[rows.outcome.isin(OUTCOME_NAMES)] if must_have_failed else rows
            rows = rows[rows.time_s.between(from_s, until_s) & (ue is None or rows.ue == ue)]
            has_sequel = rows.time_s <= run.summary["duration_s"] - _AFTER_S
            found += sorted(zip(has_sequel, rows.time_s, rows.ue, strict=True))[-1:]
        if found:
            _, time_s, ue = max(found)
            return int(ue), float(time_s)
    return None


def rows_within(
    run: Run, columns: Mapping[str, Sequence[str]], ues: Collection[int], from_s: float, until_s: float
) -> dict[str, pd.DataFrame]:
    """For each table of `columns`, these UEs' rows that overlap the window, in order of time.

    A table's first three columns are `ue`, `time_s` and the time at which its rows end.
    """
    tables = {}
    for table, read in columns.items():
        batches, end = run.batches(table, read), read[2]
        parts = [rows[rows.ue.isin(ues) & (rows.time_s <= until_s) & (rows[end] >= from_s)] for rows in batches]
        found = pd.concat(parts) if parts else run.table(table, read)
        tables[table] = found.sort_values("time_s", kind="stable", ignore_index=True)
    return tables


def find_episode(run: Run, ue: int | None = None, from_s: float | None = None, until_s: float | None = None) -> Episode:
    """Whatever is not given is chosen so as to show a failure."""
    ues, duration_s = run.summary["ues"], run.summary["duration_s"]
    if ue is not None and ue not in range(ues):
        raise InputError(f"there is no UE {ue}; this run's UEs are 0 to {ues - 1}")
    if from_s is not None and not 0 <= from_s < duration_s:
        raise InputError(f"from_s must be at least 0 and under the run's {duration_s:g} s, not {from_s:g}")
    if until_s is not None and not until_s > (from_s or 0):
        raise InputError(f"until_s must be after {from_s or 0:g} s, not {until_s:g}")
    if from_s is not None:
        until_s = min(until_s or from_s + _BEFORE_S + _AFTER_S, duration_s)
    elif until_s is not None:
        until_s = min(until_s, duration_s)
        from_s = max(until_s - _BEFORE_S - _AFTER_S, 0)
    if not (event := _latest_event(run, ue, from_s or 0, until_s or math.inf)):
        is_present = (run.ues.enter_s < (until_s or math.inf)) & (run.ues.leave_s > (from_s or 0))
        ue = int(is_present.argmax() if ue is None else ue)
        event = ue, run.ues.enter_s[ue] + _BEFORE_S
    ue, focus_s = event
    if from_s is None or until_s is None:
        from_s, until_s = max(focus_s - _BEFORE_S, 0), min(focus_s + _AFTER_S, duration_s)
    rounds, handovers, link_failures = rows_within(run, _COLUMNS, [ue], from_s, until_s).values()
    return Episode(ue, from_s, until_s, rounds, handovers, link_failures, focus_s)
