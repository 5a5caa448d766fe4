"""A run's figures of merit against time."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from udn_sim.plots import charts
from udn_sim.plots.figures import FONT_PT, INK, figure_of
from udn_sim.results.run import Run
from udn_sim.results.statistics import FIGURES
from udn_sim.results.timeline import LearningCounts, count_learning
from udn_sim.results.wording import headline

_PANELS = ("net_reward_per_round", "measurements_per_success", "success_per_attempt", "link_failures_per_ue_minute")


def learning(run: Run, ax: charts.Panels | None = None, bin_s: float | None = None) -> Figure:
    """Net reward, measurements, success and link failures in each interval of `bin_s`. `ax` is four Axes."""
    return draw_learning({"": count_learning(run, bin_s)}, ax, headline(run.summary), run.summary["warmup_s"])


def draw_learning(
    curves: Mapping[str, LearningCounts],
    ax: charts.Panels | None = None,
    title: str = "",
    warmup_s: float = 0,
    style_numbers: Sequence[int] = (),
) -> Figure:
    """One line in each panel for each of `curves`, named in the legend unless its name is empty."""
    axes = charts.panels(ax, 2, 2, height_in=4.6)
    figures = {name: counts.figures() for name, counts in curves.items()}
    for panel, column in zip(axes, _PANELS, strict=True):
        key: charts.Key = [
            # With markers, since an interval between two empty ones has no line.
            (panel.plot(frame[column], gid=column, marker="o", ms=2, **charts.line_style(number))[0], name)
            for number, (name, frame) in zip(style_numbers or range(len(figures)), figures.items(), strict=True)
        ]
        key += [(mark, "end of the warm-up") for mark in charts.mark_times(panel, [warmup_s] if warmup_s else [])]
        panel.set_xlim(0, max(counts.edges_s[-1] for counts in curves.values()))
        charts.label_axes(panel, "Time, s", FIGURES[column].label)
        if all(frame[column].isna().all() for frame in figures.values()):
            panel.text(0.5, 0.5, "no data", transform=panel.transAxes, ha="center", fontsize=FONT_PT, color=INK)
            panel.set_yticks([])
        elif column == "net_reward_per_round":
            charts.widen(panel, 0.2)
        elif column == "success_per_attempt":
            charts.widen(panel, 0.2, within=(-0.005, 1.005))
            panel.locator_params(axis="y", steps=[1, 2, 5, 10])
            panel.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        else:
            panel.set_ylim(0, 1.08 * panel.dataLim.y1 or 1)
    charts.finish(axes, ax is None, title, [entry for entry in key if entry[1]])
    return figure_of(axes[0])
