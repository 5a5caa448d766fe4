"""Why attempts and links failed."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from udn_sim.plots import charts
from udn_sim.plots.figures import FONT_PT, INK, figure_of
from udn_sim.results.binning import counted_rows
from udn_sim.results.run import Run
from udn_sim.results.wording import FAILURE_CLASS_NAMES, NOT_BACK, OUTCOME_NAMES, headline, plural

_CAUSES = {"t310": ("T310 expired", charts.COLOURS[1]), "access_failed": ("access failed", charts.COLOURS[5])}


def failure_causes(run: Run, ax: charts.Panels | None = None) -> Figure:
    """Failed attempts by outcome, and link failures by class and cause, after the warm-up. `ax` is two Axes."""
    attempts, links = axes = charts.panels(ax, 1, 2, height_in=2.5, sharex=False)
    summary, counts = run.summary, _count_link_failures(run)
    failed = np.array([summary["outcomes"][outcome] for outcome in OUTCOME_NAMES])
    attempts.barh(range(len(failed)), failed, 0.65, color="#6b6b6b")
    title = f"{failed.sum():,} of {plural(failed.sum() + summary['handover_successes'], 'finished attempt')} failed"
    _label_bars(attempts, OUTCOME_NAMES.values(), failed, title, "Failed attempts")
    classes = FAILURE_CLASS_NAMES
    stacked = np.zeros(len(classes), int)
    for cause, (name, colour) in _CAUSES.items():
        amounts = [counts[cause, failure_class] for failure_class in classes]
        links.barh(range(len(classes)), amounts, 0.65, stacked, color=colour, label=name)
        stacked = stacked + amounts
    rate = f", {summary['link_failures_per_ue_minute']:.3g} per UE-minute" if stacked.any() else ""
    _label_bars(links, classes.values(), stacked, plural(stacked.sum(), "link failure") + rate, "Link failures")
    corner: Any = "lower right" if stacked[:2].max() >= stacked[3:].max() else "upper right"
    links.legend(loc=corner, fontsize=FONT_PT, labelcolor=INK, frameon=False)
    charts.finish(axes, ax is None, headline(summary), [])
    return figure_of(attempts)


def _count_link_failures(run: Run) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    for rows in counted_rows(run, "link_failures", "cause", "failure_class"):
        counts.update(zip(rows.cause, rows.failure_class.astype(object).fillna(NOT_BACK), strict=True))
    return counts


def _label_bars(ax: Axes, names: Iterable[str], amounts: np.ndarray, title: str, across: str) -> None:
    for row, amount in enumerate(amounts):
        share = amount / max(amounts.sum(), 1)
        words = f"{amount:,} ({'<1%' if share < 0.005 else format(share, '.0%')})" if amount else "0"
        ax.annotate(
            words, (amount, row), (3, 0), textcoords="offset points", va="center_baseline", size=FONT_PT, color=INK
        )
    ax.set_yticks(range(len(amounts)), list(names))
    ax.set_xlim(0, 1.5 * max(amounts.max(), 1))  # With room for the numbers.
    ax.set_ylim(len(amounts) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.grid(False)
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    ax.set_title(title, loc="left", fontsize=FONT_PT, color=INK)
    charts.label_axes(ax, across, "")
