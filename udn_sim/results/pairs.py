"""Count a run's rows by cell and by pair of cells. Nothing here draws, and memory does not grow with the run."""

import numpy as np
import pandas as pd

from udn_sim.results.binning import counted_rows
from udn_sim.results.run import Run
from udn_sim.results.summary import is_finished

_PAIR = ["source", "target"]


def _no_pairs(*columns: str) -> pd.DataFrame:
    return pd.DataFrame(np.zeros((0, 2 + len(columns)), int), columns=[*_PAIR, *columns]).set_index(_PAIR)


def count_pairs(run: Run) -> pd.DataFrame:
    """`attempts` and `successes` by `source` and `target`, without the warm-up and unfinished attempts."""
    counts = _no_pairs("attempts", "successes")
    for rows in counted_rows(run, "handovers", *_PAIR, "outcome"):
        rows = rows[is_finished("handovers", rows)].assign(attempts=1, successes=lambda rows: rows.outcome == "success")
        counts = counts.add(rows.groupby(_PAIR)[["attempts", "successes"]].sum(), fill_value=0)
    return counts.astype(int)


def rank_candidates(run: Run) -> pd.Series:
    """By `source` and `target`: the rank, from 1, of the mean place in the lists of the run's second half.

    A candidate that a list leaves out counts as last there, and one that all leave out has no rank.
    """
    points, last_place = _no_pairs("points").points, np.bincount(run.neighbours.source, minlength=1).max()
    for rows in run.batches("rounds", ["time_s", "source", "proposed"]):
        rows = rows[rows.time_s >= run.summary["duration_s"] / 2]
        listed = rows[["source", "proposed"]].explode("proposed").dropna().astype(int).set_axis(_PAIR, axis=1)
        listed["points"] = last_place - listed.groupby(level=0).cumcount()
        points = points.add(listed.groupby(_PAIR).points.sum(), fill_value=0)
    return points.groupby(level="source").rank(method="first", ascending=False).rename("list_rank")
