"""A study's maps: policies side by side, and their differences."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import Formatter, FuncFormatter, PercentFormatter

from udn_sim.plots import basemap, charts, success
from udn_sim.plots.basemap import LINE_IN, SCALE_BAR_IN
from udn_sim.plots.figures import FONT_PT, INK, VERBATIM, NotebookFigure, figure_of, shortened
from udn_sim.plots.study_choice import Choice, Policies, Setting, no_rival_for
from udn_sim.results.binning import Grid, count_on, fitting_bin_m, total_tries
from udn_sim.results.pooling import (
    FALSE_DISCOVERY_RATE,
    BinDifferences,
    common_cells,
    paired_differences,
    pooled_counts,
)
from udn_sim.results.run import Run
from udn_sim.results.study import Study
from udn_sim.results.wording import plural

SITES_DIFFER = "Sites that differ between runs are not drawn, and blur the map. Set layout.seed to pin random sites."
_UNTESTED, _UNCLEAR = "#f0f0f0", "#c9c9c9"
# It stays saturated up to zero, so that a small but significant difference never looks grey.
_WORSE_TO_BETTER = LinearSegmentedColormap.from_list(
    "difference",
    [(0, "#8c2d04"), (0.25, "#ec7014"), (0.5, "#fed98e"), (0.5, "#a8dcf5"), (0.75, "#2b8cbe"), (1, "#08306b")],
)
_LEFT_IN, _RIGHT_IN, _GAP_IN, _HEADING_IN = 0.07, 0.85, 0.1, 0.38
_FEWEST_TESTS_ACROSS = 6


class _Sheet:
    """Maps of one place on one grid. On a figure of our own, the layout is in inches, as for a single map."""

    def __init__(self, runs: Sequence[Run], given: Axes | charts.Panels | None, count: int) -> None:
        self.scenery, self.has_own_figure = runs[0].scenery, given is None
        self.cells, self.shows_all_sites = common_cells(runs)
        self.frame = basemap.Frame.around(self.scenery.area, self.cells)
        self.on_streets = success.keeps_to_streets(runs[0])
        self.shape = self.frame.size_m[1] / self.frame.size_m[0]
        most_columns = 1 + (count > 3) if self.shape < 0.5 else 2 if count <= 4 else 3 + (count > 9)
        self.columns = min(count, most_columns)
        if given is None:
            figure = NotebookFigure(facecolor="white")
            figure.set_layout_engine("none")
            self.axes = [figure.add_axes((0, 0, 1, 1)) for _ in range(count)]
            self._arrange(below_in=0)
        else:
            self.axes = charts.panels(given, 1, count, height_in=0)

    def _arrange(self, below_in: float, above_in: float = 0) -> None:
        rows, room_in = math.ceil(len(self.axes) / self.columns), charts.WIDTH_IN - _LEFT_IN - _RIGHT_IN
        wide_in = (room_in + _GAP_IN) / self.columns - _GAP_IN
        row_in = wide_in * self.shape + _HEADING_IN + _GAP_IN
        size_in = np.array([charts.WIDTH_IN, above_in + rows * row_in - _GAP_IN + below_in])
        figure_of(self.axes[0]).set_size_inches(*size_in)
        for number, ax in enumerate(self.axes):
            row, column = divmod(number, self.columns)
            corner_in = _LEFT_IN + column * (wide_in + _GAP_IN), below_in + (rows - 1 - row) * row_in
            ax.set_position((*corner_in / size_in, *(wide_in, wide_in * self.shape) / size_in))

    def grid(self, bin_m: float | None, tries: list[int], **fitting: int) -> Grid:
        area = self.scenery.area
        return Grid.over(area, fitting_bin_m(area, int(np.median(tries)), **fitting) if bin_m is None else bin_m)

    def paint(self, ax: Axes, grid: Grid, colours: np.ndarray, name: str, totals: str) -> float:
        """Returns the scale, in points per metre."""
        pt_per_m = self.frame.apply(ax)
        city = basemap.paint_map(ax, grid, colours, self.scenery, self.on_streets)
        self.base_key = [basemap.draw_sites(ax, self.cells, self.scenery.area, pt_per_m), city]
        characters = int(pt_per_m * self.frame.size_m[0] / (0.58 * FONT_PT))
        style: dict[str, Any] = {"color": INK, **VERBATIM}
        ax.set_title(shortened(name, characters), loc="left", x=0.015, y=1, pad=14, fontsize=FONT_PT, **style)
        ax.annotate(totals, (0.015, 1), (0, 3), "axes fraction", "offset points", fontsize=FONT_PT - 1.5, **style)
        return pt_per_m

    def finish(
        self, title: str, subtitle: str, scale: ScalarMappable, label: str, ticks: Formatter, key: list[charts.Key]
    ) -> Figure:
        figure, bottom_left = figure_of(self.axes[0]), self.axes[(len(self.axes) - 1) // self.columns * self.columns]
        key = key + self.base_key
        if not self.has_own_figure:
            bottom_left, key = self.axes[0], [[entry for column in key for entry in column]]
        basemap.draw_scale_bar(bottom_left, self.frame)
        basemap.draw_legend(bottom_left, key)
        below_in = SCALE_BAR_IN + LINE_IN * max(map(len, key))
        if not self.shows_all_sites:
            note = SITES_DIFFER if self.has_own_figure else textwrap.fill(SITES_DIFFER, 50)
            where = (0.015, 0), (0, -72 * below_in), "axes fraction", "offset points"
            bottom_left.annotate(note, *where, va="top", fontsize=FONT_PT - 1, style="italic", color=INK)
            below_in += LINE_IN
        if not self.has_own_figure:
            basemap.draw_colour_bar(self.axes[-1], scale, label, ticks)
            return figure
        lines = [*title.split("\n"), subtitle]
        self._arrange(below_in + 0.08, above_in=LINE_IN * len(lines) + 0.15)
        height_in = figure.get_figheight()
        for number, line in enumerate(lines):
            style: dict[str, Any] = {"fontsize": FONT_PT + (0 if number else 1.5), "color": INK, **VERBATIM}
            figure.text(0.015, 1 - (0.22 + number * LINE_IN) / height_in, shortened(line, 84), **style)
        last = self.axes[self.columns - 1].get_position()
        span = last.y1 - bottom_left.get_position().y0
        bar = min(0.96 * span, 2.6 / height_in)
        # An empty Axes beside the maps, of a fixed width, so that the bar is the same however many they are.
        holder = figure.add_axes((last.x1 - 0.65, last.y1 - (span + bar) / 2, 0.65, bar), zorder=-1)
        holder.set_axis_off()
        charts.colour_bar(holder, scale, label, format=ticks)
        return figure


def success_maps(
    study: Study,
    ax: Axes | charts.Panels | None = None,
    policies: Policies = None,
    setting: Setting = None,
    per: str = "attempt",
    bin_m: float | None = None,
    min_attempts: int = success.MIN_ATTEMPTS,
    link_failures: bool = True,
) -> Figure:
    """Each policy's success map, pooled over seeds, on one grid and one scale. `ax` is one Axes for each policy."""
    success.check_min_attempts(min_attempts)
    choice = Choice.of(study, policies, setting)
    runs = choice.runs()
    sheet = _Sheet([run for seeds in runs.values() for run in seeds], ax, len(runs))
    totals = [sum(total_tries(run, per) for run in seeds) for seeds in runs.values()]
    grid, scale = sheet.grid(bin_m, totals), success.rate_scale()
    pooled = {policy: pooled_counts(grid, seeds, per) for policy, seeds in runs.items()}
    most_seeds, failure_key = max(map(len, runs.values())), []
    for panel, (policy, counts) in zip(sheet.axes, pooled.items(), strict=True):
        colours, greys = success.bin_colours(counts, min_attempts)
        tried, seeds = counts.tried.sum(), len(runs[policy])
        words = f"{counts.succeeded.sum() / tried:.1%} of {plural(tried, per)}" if tried else f"no {per}s"
        words += f", {plural(seeds, 'seed')}" if seeds < most_seeds else ""
        pt_per_m = sheet.paint(panel, grid, colours, choice.label(policy), words)
        if link_failures and counts.link_failures.any():
            failure_key = success.draw_failure_discs(panel, counts, pt_per_m, list(pooled.values()))
    subtitle = f"Pooled over {plural(most_seeds, 'seed')}; {grid.bin_m:g} m bins"
    title = choice.title("where handovers succeed")
    return sheet.finish(title, subtitle, scale, f"Success per {per}", PercentFormatter(1), [greys, failure_key])


def difference_maps(
    study: Study,
    ax: Axes | charts.Panels | None = None,
    policies: Policies = None,
    baseline: str | None = None,
    setting: Setting = None,
    per: str = "attempt",
    bin_m: float | None = None,
    min_attempts: int = success.MIN_ATTEMPTS,
) -> Figure:
    """Each policy's success rate less that of `baseline`, grey where the difference is not significant.

    `baseline` is the study's by default, or the first of `policies` if they are two and it is not one of them.
    `ax` is one Axes for each policy but the baseline.
    """
    success.check_min_attempts(min_attempts)
    choice = Choice.of(study, policies, setting)
    if baseline is None:
        is_other_pair = len(choice.policies) == 2 and study.summary["baseline"] not in choice.policies
        baseline = choice.policies[0] if is_other_pair else study.summary["baseline"]
    reference = {run.summary["seed"]: run for run in Choice.of(study, baseline, setting).runs()[baseline]}
    runs = {policy: seeds for policy, seeds in choice.runs().items() if policy != baseline}
    if not runs:
        raise no_rival_for(baseline)
    everyone = [run for seeds in (reference.values(), *runs.values()) for run in seeds]
    sheet = _Sheet(everyone, ax, len(runs))
    # Each seed must have its own evidence in a bin, so bins suit one run, not the pool.
    grid = sheet.grid(bin_m, [total_tries(run, per) for run in everyone], fewest_across=_FEWEST_TESTS_ACROSS)

    def tested(seeds: list[Run]) -> BinDifferences:
        pairs = ((run, reference[run.summary["seed"]]) for run in seeds if run.summary["seed"] in reference)
        counts = ((count_on(grid, run, per), count_on(grid, other, per)) for run, other in pairs)
        return paired_differences(grid, counts, min_attempts)

    tests = {policy: tested(seeds) for policy, seeds in runs.items()}
    largest = max(abs(test.mean[test.significant]).max(initial=0.1) for test in tests.values())
    scale = ScalarMappable(Normalize(-(limit := math.ceil(10 * largest) / 10), limit), _WORSE_TO_BETTER)
    for panel, (policy, test) in zip(sheet.axes, tests.items(), strict=True):
        colours, is_tested = scale.to_rgba(test.mean), ~np.isnan(test.p_values)
        colours[~test.significant], colours[~is_tested] = to_rgba(_UNCLEAR), to_rgba(_UNTESTED)
        better, worse = ((test.significant & (sign * test.mean > 0)).sum() for sign in (1, -1))
        words = f"{plural(better, 'bin')} better, {worse:,} worse"
        sheet.paint(panel, grid, colours, choice.label(policy), words if is_tested.any() else "too little to test")
    greys: charts.Key = [
        (Patch(facecolor=_UNCLEAR), "not significant"),
        (Patch(facecolor=_UNTESTED), "too little data"),
    ]
    title = choice.title(f"success per {per}, less that of {shortened(baseline, 30)}")
    subtitle = (
        f"Paired over {plural(len(reference), 'seed')}; false discovery rate {FALSE_DISCOVERY_RATE:.0%} in each map; "
        f"{grid.bin_m:g} m bins"
    )
    points = FuncFormatter(lambda share, _: f"{100 * share:+.3g}".replace("-", "−") if abs(share) > 1e-9 else "0")
    return sheet.finish(title, subtitle, scale, "Difference, % points", points, [greys])
