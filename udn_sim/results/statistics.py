"""Means, intervals and paired differences over seeds. A seed is one independent observation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

CONFIDENCE = 0.95
PHASES = ("whole", "learning", "steady")


class Merit(NamedTuple):
    label: str
    higher_is_better: bool


FIGURES = {
    "success_per_attempt": Merit("Success per attempt", True),
    "measurements_per_success": Merit("Measurements per success", False),
    "link_failures_per_ue_minute": Merit("Link failures per UE-minute", False),
    "outage_s_per_ue_minute": Merit("Outage per UE-minute, s", False),
    "net_reward_per_round": Merit("Net reward per round", True),
    "measurements_per_ue_minute": Merit("Measurements per UE-minute", False),
    "handover_failures_per_ue_minute": Merit("Failed attempts per UE-minute", False),
    "ping_pongs_per_ue_minute": Merit("Ping-pongs per UE-minute", False),
}


def column_of(figure: str, phase: str) -> str:
    return figure if phase == "whole" else f"{phase}_{figure}"


def t_intervals(values: np.ndarray) -> dict[str, np.ndarray]:
    """Along the last axis, leaving out NaN: `n`, `mean`, Student's interval `low` to `high`, and `p` against zero."""
    from scipy.special import stdtr, stdtrit

    n = np.isfinite(values).sum(axis=-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(values, axis=-1) / n
        error = np.sqrt(np.nansum((values - mean[..., None]) ** 2, axis=-1) / (n - 1) / n)
        half = stdtrit(n - 1, (1 + CONFIDENCE) / 2) * error
        p = 2 * stdtr(n - 1, -np.abs(np.where(mean == 0, 0, mean / error)))
    # Equal values give no estimate of the spread. All that they show is a common sign, so take the sign test's p.
    p = np.where((error <= 1e-12 * np.abs(mean)) & (mean != 0), 2.0 ** (1 - n), p)
    return {"n": n, "mean": mean, "low": mean - half, "high": mean + half, "p": p}


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's 1979 adjustment, which bounds the chance of any false finding among these. NaN is no test."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def _summarised(runs: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    measured = [(phase, figure) for phase in PHASES for figure in FIGURES if column_of(figure, phase) in runs]
    rows = []
    for group, seeds in runs.groupby(["policy", *keys], sort=False):
        found = t_intervals(seeds[[column_of(figure, phase) for phase, figure in measured]].to_numpy(float).T)
        rows += [(*group, *names, *numbers) for names, *numbers in zip(measured, *found.values(), strict=True)]
    table = pd.DataFrame(rows, columns=["policy", *keys, "phase", "figure", "n", "mean", "low", "high", "p"])
    return table.astype({"n": int} | dict.fromkeys(["mean", "low", "high", "p"], float))


def means(runs: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    return _summarised(runs, keys).drop(columns="p")


def differences(runs: pd.DataFrame, keys: Sequence[str], baseline: str) -> pd.DataFrame:
    """Each other policy less the baseline, seed by seed. One figure's comparisons in one phase form a family."""
    columns = [column_of(figure, phase) for phase in PHASES for figure in FIGURES if column_of(figure, phase) in runs]
    base, others = runs[runs.policy == baseline], runs[runs.policy != baseline].reset_index(drop=True)
    partners = others[["seed", *keys]].merge(base, how="left", on=["seed", *keys])
    table = _summarised(others.assign(**(others[columns].astype(float) - partners[columns].astype(float))), keys)
    table["p_holm"] = table.groupby(["phase", "figure"]).p.transform(lambda p: holm(p.to_numpy()))
    return table.assign(significant=table.p_holm < 1 - CONFIDENCE)
