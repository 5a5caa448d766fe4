"""A run's figures of merit."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

OUTCOMES = ("success", "rejected", "report_lost", "link_failed", "command_lost", "access_failed", "unfinished")
ROUND_ENDS = ("report", "no_hit", "empty_list", "a2_cleared", "link_failure", "unfinished")
FAILURE_CLASSES = ("too_late", "too_early", "wrong_cell", "same_cell")
ENDINGS = {"handovers": ("outcome",), "rounds": ("outcome", "ended_by")}
"""The columns that can mark a table's row as unfinished."""


@dataclass(frozen=True)
class Totals:
    """What the network adds up outside the tables, after the warm-up."""

    ue_s: float
    outage_s: float
    gap_s: float
    unlisted_measurements: int
    preparations: int
    preparations_rejected: int
    mean_loads: np.ndarray


def is_finished(table: str, rows: pa.RecordBatch | pd.DataFrame) -> np.ndarray:
    """Nobody knows how the other rows would have ended, so every rate of success leaves them out."""
    is_cut = (pc.equal(pa.array(rows[column], pa.string()), "unfinished") for column in ENDINGS[table])
    return ~np.any([np.asarray(flags.fill_null(False)) for flags in is_cut], axis=0)


def count_rows(table: str, batch: pa.RecordBatch, warmup_s: float) -> dict[str, Any]:
    """What one batch adds to the counts. A row counts if it began after the warm-up."""
    counted = batch["time_s"].to_numpy() >= warmup_s
    counts: dict[str, Any] = {table: int(counted.sum())}
    for name in {"measurements", "short_stay", "ping_pong"}.intersection(batch.schema.names):
        counts[name] = int(batch[name].to_numpy(zero_copy_only=False)[counted].sum())
    if table == "rounds":
        costs = batch["cost"].to_numpy()[counted & is_finished(table, batch)]
        counts["finished_rounds"] = len(costs)
        # In whole nano-units, so that the sum does not depend on where batches end.
        counts["finished_nano_cost"] = int(np.rint(costs * 1e9).astype(np.int64).sum())
    for name in {"outcome", "ended_by", "failure_class"}.intersection(batch.schema.names):
        for entry in batch[name].filter(counted).value_counts().to_pylist():
            counts[f"{table}.{name}.{entry['values']}"] = entry["counts"]
    return counts


def ratio(cases: float, among: float) -> float | None:
    return cases / among if among else None


def figures(counts: Counter[str], totals: Totals) -> dict[str, Any]:
    outcomes = {outcome: counts[f"handovers.outcome.{outcome}"] for outcome in OUTCOMES}
    finished_attempts = counts["handovers"] - outcomes["unfinished"]
    finished_rounds, round_successes = counts["finished_rounds"], counts["rounds.outcome.success"]
    amounts = {
        "rounds": counts["rounds"],
        "measurements": counts["measurements"] + totals.unlisted_measurements,
        "handover_attempts": counts["handovers"],
        "handover_successes": outcomes["success"],
        "handover_failures": finished_attempts - outcomes["success"],
        "ping_pongs": counts["ping_pong"],
        "short_stays": counts["short_stay"],
        "link_failures": counts["link_failures"],
        "outage_s": totals.outage_s,
        "gap_s": totals.gap_s,
        "preparations": totals.preparations,
        "preparations_rejected": totals.preparations_rejected,
    }
    return {
        "ue_minutes": totals.ue_s / 60,
        **amounts,
        "success_per_attempt": ratio(outcomes["success"], finished_attempts),
        "success_per_round": ratio(round_successes, finished_rounds),
        "ping_pongs_per_success": ratio(counts["ping_pong"], outcomes["success"]),
        "measurements_per_success": ratio(amounts["measurements"], outcomes["success"]),
        "net_reward_per_round": ratio(round_successes - counts["finished_nano_cost"] / 1e9, finished_rounds),
        **{f"{name}_per_ue_minute": ratio(amount, totals.ue_s / 60) for name, amount in amounts.items()},
        "outcomes": outcomes,
        "rounds_ended_by": {end: counts[f"rounds.ended_by.{end}"] for end in ROUND_ENDS},
        "failure_classes": {name: counts[f"link_failures.failure_class.{name}"] for name in FAILURE_CLASSES},
    }
