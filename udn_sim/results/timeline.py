"""Count a run's rows in intervals of time. Nothing here draws, and memory does not grow with the run."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from udn_sim.errors import InputError
from udn_sim.results.run import Run
from udn_sim.results.summary import ENDINGS, is_finished

MAX_INTERVALS = 2000
_EVENTS_PER_INTERVAL, _FEWEST_INTERVALS, _MOST_INTERVALS = 500, 6, 40


def interval_edges_s(duration_s: float, bin_s: float) -> np.ndarray:
    """The last interval may be shorter."""
    if not 0 < bin_s < math.inf:
        raise InputError(f"bin_s must be a positive number of seconds, not {bin_s}")
    if duration_s / bin_s > MAX_INTERVALS:
        raise InputError(f"bin_s = {bin_s:g} gives more than the limit of {MAX_INTERVALS:,} intervals; choose longer")
    return np.append(bin_s * np.arange(max(math.ceil(duration_s / bin_s - 1e-9), 1)), duration_s).astype(float)


def _interval_of(edges_s: np.ndarray, rows: pd.DataFrame) -> np.ndarray:
    return np.searchsorted(edges_s[1:-1], rows.time_s.to_numpy(), side="right")


def _share(cases: np.ndarray, among: np.ndarray) -> np.ndarray:
    return np.divide(cases, among, out=np.full(among.shape, np.nan), where=among > 0)


@dataclass(frozen=True)
class LearningCounts:
    edges_s: np.ndarray
    amounts: pd.DataFrame
    """By interval; `rounds` and `attempts` are the finished ones. Unlike ratios, amounts add up over runs."""

    @classmethod
    def pooled(cls, counts: Iterable["LearningCounts"]) -> "LearningCounts":
        first, *others = counts
        if not all(np.array_equal(other.edges_s, first.edges_s) for other in others):
            raise InputError("only runs with the same duration and bin_s can be pooled")
        return cls(first.edges_s, sum((other.amounts for other in others), first.amounts))

    def figures(self) -> pd.DataFrame:
        """Named and defined as in a run's summary, by the middle of each interval. NaN where there is no case."""
        amount = {name: column.to_numpy() for name, column in self.amounts.items()}
        ratios = {
            "net_reward_per_round": _share(amount["net_reward"], amount["rounds"]),
            "measurements_per_success": _share(amount["measurements"], amount["successes"]),
            "success_per_attempt": _share(amount["successes"], amount["attempts"]),
            "link_failures_per_ue_minute": _share(amount["link_failures"], amount["ue_minutes"]),
        }
        return pd.DataFrame(ratios, pd.Index((self.edges_s[:-1] + self.edges_s[1:]) / 2, name="time_s"))


def fitting_bin_s(duration_s: float, attempts: int) -> float:
    return duration_s / np.clip(attempts // _EVENTS_PER_INTERVAL, _FEWEST_INTERVALS, _MOST_INTERVALS)


def count_learning(run: Run, bin_s: float | None = None) -> LearningCounts:
    """Each row counts where it began, in the warm-up too. Without `bin_s`, the length suits the amount of evidence."""
    summary = run.summary
    if bin_s is None:
        bin_s = fitting_bin_s(summary["duration_s"], summary["handover_attempts"])
    edges_s = interval_edges_s(summary["duration_s"], bin_s)
    names = ["rounds", "net_reward", "measurements", "attempts", "successes", "link_failures"]
    amounts = pd.DataFrame(0.0, range(len(edges_s) - 1), names)

    def add(rows: pd.DataFrame, **weights: pd.Series | None) -> None:
        for name, weight in weights.items():
            amounts[name] += np.bincount(_interval_of(edges_s, rows), weight, len(amounts))

    for rows in run.batches("rounds", ["time_s", "measurements", "cost", *ENDINGS["rounds"]]):
        finished = rows[is_finished("rounds", rows)]
        add(rows, measurements=rows.measurements)
        add(finished, rounds=None, net_reward=finished.outcome.isin(["success"]) - finished.cost)
    for rows in run.batches("handovers", ["time_s", "outcome"]):
        finished = rows[is_finished("handovers", rows)]
        add(finished, attempts=None, successes=finished.outcome.isin(["success"]))
    for rows in run.batches("link_failures", ["time_s"]):
        add(rows, link_failures=None)
    if summary["policy"] is None:
        amounts["measurements"] = np.nan  # They were made, but no table says when.
    ues = run.table("ues", ["enter_s", "leave_s"])
    enter_s, leave_s = ues.enter_s.to_numpy(), ues.leave_s.to_numpy()
    ue_s_so_far = [(np.minimum(leave_s, edge_s) - enter_s).clip(0).sum() for edge_s in edges_s]
    amounts["ue_minutes"] = np.diff(ue_s_so_far) / 60
    return LearningCounts(edges_s, amounts)


@dataclass(frozen=True)
class ListCounts:
    """One cell's lists. Each array of counts is [interval, arm]."""

    cell: int
    candidates: np.ndarray
    edges_s: np.ndarray
    rounds: np.ndarray
    """[interval]."""
    places: np.ndarray
    """[interval, arm, place]: how often the arm stood there, from place 0 at the top."""
    examined: np.ndarray
    heard: np.ndarray
    attempts: np.ndarray
    successes: np.ndarray

    def median_places(self) -> np.ndarray:
        """From 1. Infinite if the arm was left out of most of the interval's lists, and NaN if there was no round."""
        has_half = 2 * self.places.cumsum(axis=2) >= self.rounds[:, None, None]
        places = np.where(has_half.any(axis=2), has_half.argmax(axis=2) + 1, np.inf)
        return np.where(self.rounds[:, None] > 0, places, np.nan)

    def estimates(self) -> tuple[np.ndarray, np.ndarray]:
        """p̂ and q̂ from all that began before each interval's end; NaN until there is a case."""
        return (
            _share(self.heard.cumsum(axis=0), self.examined.cumsum(axis=0)),
            _share(self.successes.cumsum(axis=0), self.attempts.cumsum(axis=0)),
        )


def count_lists(run: Run, cell: int | None = None, bin_s: float | None = None) -> ListCounts:
    """Without `cell`, the one with the most rounds."""
    cells, duration_s = run.summary["cells"], run.summary["duration_s"]
    if run.summary["policy"] is None:
        raise InputError("this run asked no policy for lists, so its cells have none to draw")
    by_cell = np.zeros(cells, int)
    for rows in run.batches("rounds", ["source"]):
        by_cell += np.bincount(rows.source, minlength=cells)
    cell = int(by_cell.argmax() if cell is None else cell)
    candidates = np.sort(run.neighbours.target[run.neighbours.source == cell].to_numpy())
    if not by_cell[cell] or not len(candidates):
        advice = f"; cell #{by_cell.argmax()} had the most rounds" if by_cell.any() and not by_cell[cell] else ""
        raise InputError(f"cell #{cell} had no {'candidates' if by_cell[cell] else 'rounds'}{advice}")
    intervals = np.clip(by_cell[cell] // 5, _FEWEST_INTERVALS, _MOST_INTERVALS)
    edges_s = interval_edges_s(duration_s, duration_s / intervals if bin_s is None else bin_s)
    shape = len(edges_s) - 1, len(candidates)
    rounds, places = np.zeros(shape[0], int), np.zeros((*shape, shape[1]), np.int32)
    examined, heard, attempts, successes = np.zeros((4, *shape), int)

    def where(rows: pd.DataFrame, column: str) -> tuple[np.ndarray, np.ndarray]:
        return _interval_of(edges_s, rows), candidates.searchsorted(rows[column].to_numpy(int))

    for rows in run.batches("rounds", ["time_s", "source", "proposed", "examined", "heard"]):
        rows = rows[rows.source == cell]
        np.add.at(rounds, _interval_of(edges_s, rows), 1)
        each = {name: rows[["time_s", name]].explode(name).dropna() for name in ("proposed", "examined", "heard")}
        np.add.at(places, (*where(each["proposed"], "proposed"), each["proposed"].groupby(level=0).cumcount()), 1)
        np.add.at(examined, where(each["examined"], "examined"), 1)
        np.add.at(heard, where(each["heard"], "heard"), 1)
    # A parallel scan can hear several cells, and only this table says which was tried.
    for rows in run.batches("handovers", ["time_s", "source", "target", "outcome"]):
        rows = rows[(rows.source == cell) & rows.target.isin(candidates) & is_finished("handovers", rows)]
        np.add.at(attempts, where(rows, "target"), 1)
        np.add.at(successes, where(rows[rows.outcome == "success"], "target"), 1)
    return ListCounts(cell, candidates, edges_s, rounds, places, examined, heard, attempts, successes)
