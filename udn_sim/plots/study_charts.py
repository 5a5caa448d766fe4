"""A study's charts: intervals, the trade-off, learning, sweeps and causes of failure."""

import textwrap
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, ScalarFormatter

from udn_sim.errors import InputError, did_you_mean
from udn_sim.plots import charts
from udn_sim.plots.figures import FONT_PT, INK, VERBATIM, figure_of, shortened
from udn_sim.plots.run_curves import draw_learning
from udn_sim.plots.study_choice import PHASE_NAMES, Choice, Figures, Policies, Setting, is_share, no_rival_for
from udn_sim.results.statistics import CONFIDENCE, FIGURES, column_of
from udn_sim.results.study import Study, as_column
from udn_sim.results.summary import FAILURE_CLASSES
from udn_sim.results.timeline import LearningCounts, count_learning, fitting_bin_s
from udn_sim.results.wording import FAILURE_CLASS_NAMES, NOT_BACK, OUTCOME_NAMES, plural

_MARKERS = "osD^vPX<>ph*"
_FAINT = "#b5b5b5"
_ROW_IN = 0.27
_LOG_FROM_RATIO = 20


def _marked(choice: Choice, policy: str) -> dict[str, Any]:
    number = choice.number(policy)
    return {"color": charts.line_style(number)["color"], "marker": _MARKERS[number % len(_MARKERS)]}


def _spread(rows: pd.DataFrame, figure: str, paired: bool = False) -> np.ndarray:
    """[below or above, row]. A mean's bar stops where its figure must."""
    least = -np.inf if paired or figure == "net_reward_per_round" else 0
    most = 1 if is_share(figure) and not paired else np.inf
    return np.array([rows["mean"] - rows.low.clip(lower=least), rows.high.clip(upper=most) - rows["mean"]]).clip(0)


def _evidence(choice: Choice, phase: str = "whole") -> str:
    seeds = choice.rows(choice.study.runs).seed.nunique()
    words = f"{CONFIDENCE:.0%} intervals over {seeds} seeds" if seeds > 1 else "one seed, so no intervals"
    return words if phase == "whole" else f"{PHASE_NAMES[phase]}, {words}"


def _format(axis: Axis, figure: str, intervals: int = 6, paired: bool = False) -> None:
    axis.set_major_locator(MaxNLocator(intervals, steps=[1, 2, 5, 10]))
    if is_share(figure):
        axis.set_major_formatter(lambda x, _: f"{round(100 * x, 8) + 0:g}{'' if paired else '%'}".replace("-", "−"))
    else:
        axis.set_major_formatter(ScalarFormatter(useOffset=False))


def _log_if_wide(ax: Axes, values: pd.Series) -> None:
    if values.min() > 0 and values.max() >= _LOG_FROM_RATIO * values.min():
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if values.max() < 1000 * values.min() else (1,)))
        ax.xaxis.set_minor_formatter(NullFormatter())


def _rows_of_policies(
    given: Axes | charts.Panels | None, names: list[str], columns: int, spare_in: float
) -> list[Axes]:
    """Panels side by side, with a row for each name."""
    axes = charts.panels(given, 1, columns, spare_in + _ROW_IN * len(names), sharex=False, sharey=True)
    for ax in axes:
        ax.set_ylim(len(names) - 0.4, -0.6)
        ax.set_yticks(range(len(names)), [shortened(name, 32) for name in names], **VERBATIM)
        ax.tick_params(axis="y", length=0)
    return axes


def intervals(
    study: Study,
    ax: Axes | charts.Panels | None = None,
    policies: Policies = None,
    figures: Figures = None,
    setting: Setting = None,
    phase: str = "whole",
    paired: bool = False,
) -> Figure:
    """Means with their intervals, best first by the first figure. `ax` is one Axes for each figure.

    `paired` shows differences from the baseline instead, seed by seed.
    """
    choice, baseline = Choice.of(study, policies, setting), study.summary["baseline"]
    names = choice.figures(figures, phase)
    order = [p for p in choice.ranked(names[0], phase) if p in choice.finished() and not (paired and p == baseline)]
    if not order:
        raise no_rival_for(baseline)
    axes = _rows_of_policies(ax, [choice.label(policy) for policy in order], len(names), spare_in=1.15)
    runs = replace(choice, policies=[*order, baseline]).rows(study.runs)
    for panel, name in zip(axes, names, strict=True):
        rows = choice.estimates(name, phase, paired).reindex(order)
        by_seed = runs.pivot(index="seed", columns="policy", values=column_of(name, phase)).astype(float)
        by_seed = by_seed.reindex(columns=study.summary["policies"])
        by_seed = by_seed.sub(by_seed[baseline], axis=0) if paired else by_seed
        for row, policy in enumerate(order):
            colour, estimate = _marked(choice, policy)["color"], rows.loc[[policy]]
            panel.plot(by_seed[policy], np.full(len(by_seed), row + 0.27), "|", color=_FAINT, ms=3.5, mew=0.7)
            fill = "white" if paired and not estimate.significant.eq(True).any() else colour
            style: dict[str, Any] = {"fmt": "o", "color": colour, "mfc": fill, "ms": 4.5, "elinewidth": 1.3}
            panel.errorbar(estimate["mean"], [row], xerr=_spread(estimate, name, paired), **style)[0].set_gid(policy)
        if paired:
            panel.axvline(0, color=INK, linewidth=0.6, zorder=1)
        better = "better →" if FIGURES[name].higher_is_better else "← better"
        label = FIGURES[name].label + ", % points" * (paired and is_share(name))
        label = textwrap.fill(label, max(68 // len(names), 14), break_on_hyphens=False)
        panel.set_xlabel(f"{label}\n{better}", fontsize=FONT_PT, color=INK)
        panel.margins(x=0.1)
        _format(panel.xaxis, name, max(10 // len(names), 4), paired)
    dot: dict[str, Any] = {"marker": "o", "ms": 4.5, "color": INK, "linewidth": 1.3}
    key: charts.Key = [(Line2D([], [], **dot), "significant (Holm)" if paired else "mean")]
    key += [(Line2D([], [], mfc="white", **dot), "not significant")] if paired else []
    key.append((Line2D([], [], marker="|", ls="none", color=_FAINT), "one seed"))
    what = f"differences from {shortened(baseline, 24)}, " * paired + _evidence(choice, phase)
    charts.finish(axes, ax is None, choice.title(what), key if ax is None else [])
    return figure_of(axes[0])


def trade_off(
    study: Study,
    ax: Axes | charts.Panels | None = None,
    policies: Policies = None,
    figures: Figures = ("handover_failures_per_ue_minute", "link_failures_per_ue_minute"),
    setting: Setting = None,
) -> Figure:
    """Each figure against measurements per UE-minute. `ax` is one Axes for each figure."""
    choice, cost = Choice.of(study, policies, setting), "measurements_per_ue_minute"
    names, shown = choice.figures(figures, "whole"), choice.finished()
    axes, across = _grid_of_panels(ax, len(names)), choice.estimates(cost).reindex(shown)
    is_joined = False
    for panel, name in zip(axes, names, strict=True):
        up, key = choice.estimates(name).reindex(shown), []
        for policy in shown:
            x, y, style = across.loc[[policy]], up.loc[[policy]], _marked(choice, policy)
            style |= {"ms": 5.5, "ls": "none", "mfc": "white" if choice.is_privileged(policy) else style["color"]}
            bars = panel.errorbar(x["mean"], y["mean"], _spread(y, name), _spread(x, cost), elinewidth=0.8, **style)
            bars[0].set_gid(policy)
            key.append((Line2D([], [], **style), choice.label(policy)))
        fair = [policy for policy in shown if not choice.is_privileged(policy)]
        front = _front(across["mean"][fair], up["mean"][fair], FIGURES[name].higher_is_better)
        (line,) = panel.plot(across["mean"][front], up["mean"][front], color=_FAINT, lw=0.9, zorder=1, gid="front")
        is_joined |= len(front) > 1
        _log_if_wide(panel, across["mean"])
        charts.label_axes(panel, FIGURES[cost].label, FIGURES[name].label)
        _format(panel.yaxis, name)
    key += [(line, "best trade-offs")] * is_joined
    charts.finish(axes, ax is None, choice.title(_evidence(choice)), key)
    return figure_of(axes[0])


def _front(costs: pd.Series, values: pd.Series, higher_is_better: bool) -> list[str]:
    """From the cheapest up, each policy that does better than all that are cheaper."""
    table = pd.DataFrame({"cost": costs, "loss": -values if higher_is_better else values})
    losses = table.astype(float).dropna().sort_values(["cost", "loss"]).loss
    return losses.index[losses < losses.cummin().shift(fill_value=np.inf)].tolist()


def _grid_of_panels(given: Axes | charts.Panels | None, count: int) -> list[Axes]:
    columns = 2 if count % 2 == 0 else 3 if count % 3 == 0 else 1
    rows = count // columns
    return charts.panels(given, rows, columns, height_in=1.2 + 1.8 * rows + 0.6 * (count == 1))


def study_learning(
    study: Study,
    ax: charts.Panels | None = None,
    policies: Policies = None,
    setting: Setting = None,
    bin_s: float | None = None,
) -> Figure:
    """Each policy's learning curves, pooled over seeds. `ax` is four Axes."""
    choice = Choice.of(study, policies, setting)
    runs, rows = choice.runs(), choice.rows(study.runs)
    if bin_s is None:
        bin_s = fitting_bin_s(rows.duration_s.iloc[0], int(rows.handover_attempts.median()))
    curves = {
        choice.label(policy): LearningCounts.pooled(count_learning(run, bin_s) for run in seeds)
        for policy, seeds in runs.items()
    }
    title = choice.title(f"pooled over {plural(rows.seed.nunique(), 'seed')}")
    return draw_learning(curves, ax, title, rows.warmup_s.iloc[0], [choice.number(policy) for policy in runs])


def sweep(
    study: Study,
    ax: Axes | charts.Panels | None = None,
    policies: Policies = None,
    figures: Figures = None,
    setting: Setting = None,
    phase: str = "whole",
    along: str | None = None,
) -> Figure:
    """Each figure against the varied key `along`, with the other keys held. `ax` is one Axes for each figure.

    By default, `along` is the first key that `setting` leaves free.
    """
    choice, vary = Choice.of(study, policies, setting), study.summary["vary"]
    if not vary:
        raise InputError("this study varies nothing, so it has no sweep; compare with --vary KEY=[A,B]")
    along = along or next((key for key in vary if key not in (setting or {})), next(iter(vary)))
    if along not in vary:
        raise InputError(f"this study does not vary '{along}'; {did_you_mean(along, vary)}")
    choice = replace(choice, setting={key: value for key, value in choice.setting.items() if key != along})
    names, shown, values = choice.figures(figures, phase), choice.finished(), as_column(vary[along])
    is_scale = len(values) > 1 and not isinstance(values[0], str | bool) and bool(np.isfinite(values).all())
    values = sorted(values) if is_scale else values
    axes, places = _grid_of_panels(ax, len(names)), np.array(values if is_scale else range(len(values)), float)
    for panel, name in zip(axes, names, strict=True):
        rows, key = choice.estimates(name, phase), []
        for number, policy in enumerate(shown):
            points = rows.loc[[policy]].set_index(along).reindex(values)
            means, (below, above) = points["mean"].to_numpy(), _spread(points, name)
            style: dict[str, Any] = {**_marked(choice, policy), "ms": 4}
            if is_scale:
                style |= charts.line_style(choice.number(policy))
                panel.fill_between(places, means - below, means + above, color=style["color"], alpha=0.13, lw=0)
                panel.plot(places, means, gid=policy, **style)
            else:  # Names have no order for a line to follow, and leave room to set the policies apart.
                style["linestyle"], shift = "none", 0.6 * ((number + 0.5) / len(shown) - 0.5)
                panel.errorbar(places + shift, means, (below, above), elinewidth=0.8, **style)[0].set_gid(policy)
            key.append((Line2D([], [], **style), choice.label(policy)))
        if is_scale:
            _log_if_wide(panel, pd.Series(places))
        charts.label_axes(panel, shortened(along, 44), FIGURES[name].label)
        panel.xaxis.label.set(**VERBATIM)
        _format(panel.yaxis, name)
        if not is_scale:
            slant: dict[str, Any] = {"rotation": 25, "ha": "right"} if sum(len(str(v)) for v in values) > 30 else {}
            panel.set_xticks(places, [shortened(str(value), 24) for value in values], **VERBATIM, **slant)
            panel.set_xlim(-0.5, len(values) - 0.5)
        elif all(isinstance(value, int) for value in values) and np.ptp(places) <= 10:
            panel.set_xticks(places)
    charts.finish(axes, ax is None, choice.title(_evidence(choice, phase)), key)
    return figure_of(axes[0])


def study_failures(
    study: Study, ax: charts.Panels | None = None, policies: Policies = None, setting: Setting = None
) -> Figure:
    """Failed attempts by outcome and link failures by class, per UE-minute and pooled over seeds. `ax` is two Axes."""
    choice = Choice.of(study, policies, setting)
    shown, runs = choice.finished(), choice.rows(study.runs)
    causes = {
        "handover_failures_per_ue_minute": {f"outcome_{outcome}": name for outcome, name in OUTCOME_NAMES.items()},
        "link_failures_per_ue_minute": FAILURE_CLASS_NAMES,
    }
    runs = runs.assign(**{NOT_BACK: runs.link_failures - runs[list(FAILURE_CLASSES)].sum(axis=1)})
    axes = _rows_of_policies(ax, [choice.label(policy) for policy in shown], 2, spare_in=1.5)
    for panel, (figure, names) in zip(axes, causes.items(), strict=True):
        sums = runs.groupby("policy")[[*names, "ue_minutes"]].sum().loc[shown]
        rates, key = sums[list(names)].div(sums.ue_minutes, axis=0).fillna(0), []
        starts = rates.cumsum(axis=1) - rates
        for colour, (column, name) in zip(charts.COLOURS, names.items(), strict=False):
            style: dict[str, Any] = {"facecolor": colour, "edgecolor": "white", "linewidth": 0.4}
            panel.barh(range(len(shown)), rates[column], 0.7, starts[column], gid=column, **style)
            key += [(Patch(**style), name)] if rates[column].any() else []
        _format(panel.xaxis, figure, 5)
        panel.set_xlim(0, 1.04 * rates.sum(axis=1).max() or 1)
        panel.set_xlabel(FIGURES[figure].label, fontsize=FONT_PT, color=INK)
        panel.grid(False)
        panel.grid(axis="x", **charts.GRID)
        if key:
            style = {"fontsize": FONT_PT, "labelcolor": INK, "frameon": False, "handlelength": 1, "borderaxespad": 0}
            panel.legend(*zip(*key, strict=True), loc="lower left", bbox_to_anchor=(0, 1), ncols=2, **style)
        else:
            panel.text(0.5, 0.5, "none", transform=panel.transAxes, ha="center", fontsize=FONT_PT, color=INK)
    charts.finish(axes, ax is None, choice.title(f"failures, pooled over {plural(runs.seed.nunique(), 'seed')}"), [])
    return figure_of(axes[0])
