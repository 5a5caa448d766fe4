"""A run's tables as marks: lines from a UE to a cell, and glyphs on a UE, each shown from `start_s` until `end_s`.

All that a replay knows of the protocol is here. The page and the GIF only draw the marks that are current.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from udn_sim.plots.figures import INK
from udn_sim.radio.records import NO_CELL
from udn_sim.results.wording import OUTCOME_NAMES

# Most events are over within a frame or two.
OUTCOME_LINGERS_S, _SCAN_LINGERS_S = 1.2, 0.2


@dataclass(frozen=True)
class Style:
    label: str
    colour: str
    width_px: float = 0
    """Of the line to the cell."""
    dashed: bool = False
    glyph: str = ""
    """A matplotlib marker, so that no outcome is told by its colour alone."""


# From the bottom layer up, in the colours of Okabe and Ito.
STYLES = {
    "link": Style("serving link", "#808080", 1.1),
    "examined": Style("examined, not heard", "#9fd3f2", 1, dashed=True),
    "examining": Style("being examined", "#0072b2", 1.8, dashed=True),
    "attempt": Style("handover under way", INK, 2.2),
    "success": Style("handover succeeded", "#009e73", 2.6, glyph="o"),
    "failure": Style("handover failed", "#e69f00", 2.6, glyph="D"),
    "link_failure": Style("link failure", "#c4380b", glyph="X"),
}
COLUMNS = {
    "rounds": ["ue", "time_s", "scan_end_s", "proposed", "examined", "heard", "measurements"],
    "handovers": ["ue", "time_s", "end_s", "target", "outcome"],
    "link_failures": ["ue", "time_s", "end_s"],
}
"""What is read of each table. The first three are the UE, and when the row begins and ends."""

Mark = tuple[str, int, int, float, float, str]
_MARK_TYPES = {"style": object, "ue": int, "cell": int, "start_s": float, "end_s": float, "note": object}


def _next(rows: pd.DataFrame, column: str) -> pd.Series:
    """That of the same UE's next row."""
    return rows.groupby("ue")[column].shift(-1, fill_value=np.inf)


def _links(changes: pd.DataFrame) -> list[Mark]:
    spans = zip(changes.ue, changes.cell, changes.time_s, _next(changes, "time_s"), strict=True)
    return [("link", *span, "") for span in spans if span[1] != NO_CELL]


def _scans(rounds: pd.DataFrame, one_by_one: bool) -> list[Mark]:
    """The tables hold a scan's order and its ends, so the times between are estimates."""
    marks: list[Mark] = []
    rounds = rounds.assign(gone_s=np.minimum(_next(rounds, "time_s"), rounds.scan_end_s + _SCAN_LINGERS_S))
    for row in rounds.itertuples():
        count, heard = len(row.examined), set(row.heard)
        # A cell that is heard takes all the measurements of its time-to-trigger.
        each_s = (row.scan_end_s - row.time_s) / max(row.measurements if heard else count, 1) * one_by_one
        for place, cell in enumerate(row.examined):
            start_s = row.time_s + place * each_s
            end_s = start_s + each_s if one_by_one and place < count - 1 else row.scan_end_s
            marks.append(("examining", row.ue, cell, start_s, end_s, ""))
            if cell not in heard:
                marks.append(("examined", row.ue, cell, end_s, row.gone_s, ""))
    return marks


def _attempts(handovers: pd.DataFrame) -> list[Mark]:
    marks: list[Mark] = []
    handovers = handovers.assign(gone_s=np.minimum(_next(handovers, "end_s"), handovers.end_s + OUTCOME_LINGERS_S))
    for row in handovers.itertuples():
        marks.append(("attempt", row.ue, row.target, row.time_s, row.end_s, ""))
        if row.outcome != "unfinished":
            style, note = "success" if row.outcome == "success" else "failure", OUTCOME_NAMES.get(row.outcome, "")
            marks.append((style, row.ue, row.target, row.end_s, row.gone_s, note))
    return marks


def _link_failures(failures: pd.DataFrame) -> list[Mark]:
    ends_s = np.maximum(failures.end_s, failures.time_s + OUTCOME_LINGERS_S)
    spans = zip(failures.ue, failures.time_s, ends_s, strict=True)
    return [("link_failure", ue, NO_CELL, start_s, end_s, "") for ue, start_s, end_s in spans]


def marks_of(tables: dict[str, pd.DataFrame], serving_changes: pd.DataFrame, one_by_one: bool) -> pd.DataFrame:
    """In order of `start_s`. `tables` are those of `COLUMNS`, in order of time."""
    marks = _links(serving_changes) + _scans(tables["rounds"], one_by_one)
    marks += _attempts(tables["handovers"]) + _link_failures(tables["link_failures"])
    frame = pd.DataFrame(marks, columns=list(_MARK_TYPES)).astype(_MARK_TYPES)
    return frame.sort_values("start_s", kind="stable", ignore_index=True)
