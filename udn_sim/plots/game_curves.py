"""The curves of the abstract game."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from udn_sim.errors import InputError, did_you_mean
from udn_sim.plots import charts
from udn_sim.plots.figures import figure_of
from udn_sim.results.game import GameResult
from udn_sim.results.wording import plural

Labels = Mapping[str, str] | Sequence[str]
_ERROR_BARS, _INTERVALS = 10, 50


def regret(
    result: GameResult,
    ax: Axes | None = None,
    policies: Sequence[str] | None = None,
    labels: Labels | None = None,
    log_steps: bool = False,
) -> Figure:
    """Mean cumulative regret, with bars of one standard deviation over runs.

    `policies` picks and orders the curves. `labels` renames them: one name for each, or a dictionary by policy.
    """
    names, axes, key = _names(result, policies, labels), charts.panels(ax, 1, 1, height_in=3.9), []
    for number, (policy, name) in enumerate(names.items()):
        by_run, style = _by_run(result, policy, "regret"), charts.line_style(number)
        steps, mean = by_run.index.to_numpy(), by_run.mean(axis=1).to_numpy()
        key.append((axes[0].plot(steps, mean, gid=policy, **style)[0], name))
        if by_run.shape[1] > 1:
            # Each policy's bars are shifted a little, or those of close curves would hide each other.
            shares = (np.arange(1, _ERROR_BARS + 1) - 0.6 * number / len(names)) / _ERROR_BARS
            at = _nearest(np.log(steps / steps[0]) if log_steps else steps, shares)
            bars: dict[str, Any] = {"fmt": "none", "elinewidth": 0.7, "capsize": 2, "capthick": 0.7}
            axes[0].errorbar(steps[at], mean[at], by_run.std(axis=1).to_numpy()[at], color=style["color"], **bars)
    if log_steps:
        axes[0].set_xscale("log")
    else:
        axes[0].set_xlim(left=0)
    axes[0].set_ylim(bottom=min(result.curves.regret.min(), 0))
    axes[0].yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    charts.label_axes(axes[0], "Step", "Cumulative regret")
    return _finish(result, axes, ax is None, key, " ± one standard deviation")


def game_learning(
    result: GameResult,
    ax: charts.Panels | None = None,
    policies: Sequence[str] | None = None,
    labels: Labels | None = None,
) -> Figure:
    """Arms examined and successes per step, averaged over runs and short intervals. `ax` is two Axes."""
    names, axes, key = _names(result, policies, labels), charts.panels(ax, 1, 2, height_in=3.0), []
    for number, (policy, name) in enumerate(names.items()):
        for panel, column in zip(axes, ("examined", "successes"), strict=True):
            totals = _by_run(result, policy, column).mean(axis=1)
            totals = totals.iloc[_nearest(totals.index.to_numpy(), np.arange(1, _INTERVALS + 1) / _INTERVALS)]
            ends, widths = totals.index.to_numpy(), np.diff(totals.index, prepend=0)
            rates = np.diff(totals, prepend=0) / widths
            (line,) = panel.plot(ends - widths / 2, rates, gid=policy, **charts.line_style(number))
        key.append((line, name))
    for panel, label in zip(axes, ("Arms examined per step", "Success per step"), strict=True):
        panel.set_xlim(0, result.summary["steps"])
        charts.widen(panel, 0.1, within=(0, np.inf))
        panel.locator_params(axis="x", nbins=4)
        charts.label_axes(panel, "Step", label)
    return _finish(result, axes, ax is None, key, "")


def _names(result: GameResult, policies: Sequence[str] | None, labels: Labels | None) -> dict[str, str]:
    played = list(result.summary["policies"])
    chosen = [policies] if isinstance(policies, str) else list(policies or played)
    if labels is not None and not isinstance(labels, Mapping):
        if isinstance(labels, str) or len(labels) != len(chosen):
            raise InputError(f"labels must be a list with one name for each of: {'; '.join(chosen)}")
        labels = dict(zip(chosen, labels, strict=True))
    for policy in [*chosen, *(labels or ())]:
        if policy not in played:
            raise InputError(f"the policy '{policy}' did not play this game; {did_you_mean(policy, played)}")
    return {policy: (labels or {}).get(policy, policy) for policy in chosen}


def _by_run(result: GameResult, policy: str, column: str) -> pd.DataFrame:
    """[step, run]."""
    return result.curves[result.curves.policy == policy].pivot(index="step", columns="run", values=column)


def _nearest(rising: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The distinct indices of the values that are nearest to these shares of the last."""
    return np.unique(abs(rising - rising[-1] * shares[:, None]).argmin(axis=1))


def _finish(result: GameResult, axes: list[Axes], has_own_figure: bool, key: list, spread: str) -> Figure:
    summary = result.summary
    marks = [mark for panel in axes for mark in charts.mark_times(panel, summary.get("changes", ()))]
    runs = plural(summary["runs"], "run")
    title = f"{summary['name']}: mean of {runs}{spread}" if summary["runs"] > 1 else f"{summary['name']}: {runs}"
    charts.finish(axes, has_own_figure, title, key + [(mark, "parameters change") for mark in marks[:1]])
    return figure_of(axes[0])
