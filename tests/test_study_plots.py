"""A study's plots, its report and its LaTeX tables."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats
from typer.testing import CliRunner

import udn_sim
from udn_sim import InputError, plots
from udn_sim.cli import app
from udn_sim.plots.report import write_report
from udn_sim.plots.study_charts import _front
from udn_sim.plots.study_tables import latex_text
from udn_sim.results.binning import Grid, SuccessCounts
from udn_sim.results.pooling import discoveries, paired_differences

SCRIPT, FORMULA, TEX = "<script>alert(1)</script>", "=1+1", "a_b%$x^$"
SHORT = {"duration_s": 6, "ues.0.count": 1, "ues.1.count": 60}
LENGTH, NEIGHBOURS = "ncl.max_length", "handover.neighbours"
GRID = Grid(0, 0, 10, 10, 10)


class Broken(udn_sim.Policy):
    def propose(self, request):
        raise RuntimeError("<img src=x> broke")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    policies = {SCRIPT: "nearest", FORMULA: "random", TEX: "genie", "broken": Broken}
    settings = SHORT | {"name": SCRIPT, "cells.0.tier": TEX}
    out = tmp_path_factory.mktemp("study")
    return udn_sim.compare("downtown", policies, vary={LENGTH: [8, 2]}, seeds=2, settings=settings, workers=1, out=out)


@pytest.fixture
def unrendered(monkeypatch):
    """Plots are still built; turning them into pixels is most of a report's time."""
    monkeypatch.setattr("udn_sim.plots.report.rendered", lambda *_: b"png")


def drawn(ax, gid):
    (artist,) = ax.findobj(lambda artist: artist.get_gid() == gid)
    return artist


def words(figure):
    return " ".join(text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text")))


def runs(study, policy, length=8):
    return study.runs[(study.runs.policy == policy) & (study.runs[LENGTH] == length)]


def test_the_page_shows_every_part_offline_and_names_stay_text(study, open_page):
    page = open_page(study.directory / "report.html")
    assert page.locator("h1").inner_text() == SCRIPT
    assert page.locator("script").count() == 0
    assert "default-src 'none'" in page.locator("meta[http-equiv]").get_attribute("content")
    assert page.evaluate("getComputedStyle(document.querySelector('table')).borderCollapse") == "collapse"
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 1000)") == [True] * 8
    rows = {row.locator(".policy").inner_text(): row for row in page.locator("#ranking [open] tbody tr").all()}
    means = {policy: runs(study, policy).success_per_attempt.mean() for policy in (SCRIPT, FORMULA, TEX)}
    assert list(rows) == [*sorted(means, key=means.get, reverse=True), "broken"]
    assert f"{100 * means[FORMULA]:.1f}" in rows[FORMULA].locator("td").nth(1).inner_text()
    assert ["privileged" in row.inner_text() for row in rows.values()] == [policy == TEX for policy in rows]
    assert rows[TEX].locator("td").first.inner_text() == ""
    assert page.locator("#failed tbody tr").count() == 4
    assert "<img src=x> broke" in page.locator("#failed").inner_text()


@pytest.mark.parametrize("name, rows_each", [("means.tex", 4), ("differences.tex", 3)])
def test_latex_tables_are_rectangular_and_escape_names(study, name, rows_each):
    text = (study.directory / name).read_text()
    rows = [line for line in text.splitlines() if line.startswith("{")]
    assert [row.count("&") for row in rows] == [5] * (3 * 2 * rows_each)
    assert r"{a\_b\%\$x\textasciicircum{}\$}$^\dagger$" in text
    assert r"\textless{}script\textgreater{}" in text and "<" not in text
    assert latex_text("\\input{x}\n[---") == r"{\textbackslash{}input\{x\} [-{}-{}-}"


def test_one_policy_one_seed_and_no_rounds(tmp_path, unrendered):
    settings = SHORT | {NEIGHBOURS: "all", "handover.event": "a3"}
    study = udn_sim.compare("downtown", ["nearest"], seeds=1, settings=settings, workers=1, out=tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "One seed gives no intervals" in page and 'id="differences"' not in page
    assert page.count("<img") == 5
    assert not re.search(r"\bnan\b", re.sub(r'base64,[^"]+', "", page) + (tmp_path / "means.tex").read_text())
    for kind, message in {"difference": "besides the baseline", "sweep": "varies nothing"}.items():
        with pytest.raises(InputError, match=message):
            plots.plot(study, kind)


@pytest.mark.parametrize("policies, pictures", [({"broken": Broken}, 0), ({"broken": Broken, "fine": "nearest"}, 6)])
def test_a_report_survives_a_baseline_that_always_fails(tmp_path, unrendered, policies, pictures):
    udn_sim.compare("downtown", policies, seeds=1, settings=SHORT, workers=1, out=tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "1 run failed" in page and page.count("<img") == pictures


def test_two_keys_and_sites_that_differ_between_seeds(unrendered):
    settings = SHORT | {"duration_s": 2, "cells.0.layout": {"kind": "poisson", "count": 30}}
    vary = {LENGTH: [2, 8], NEIGHBOURS: ["list", "all"]}
    study = udn_sim.compare("downtown", ["nearest"], vary=vary, seeds=2, settings=settings, workers=1)
    figure = plots.plot(study)
    assert "layout.seed" in words(figure)
    assert not figure.findobj(lambda artist: artist.get_gid() == "site")
    panel = plots.sweep(study, figures="measurements_per_ue_minute", setting={LENGTH: 8}).axes[0]
    expected = study.runs[study.runs[LENGTH] == 8].groupby(NEIGHBOURS).measurements_per_ue_minute.mean()
    assert [label.get_text() for label in panel.get_xticklabels()] == ["list", "all"]
    assert list(drawn(panel, "nearest").get_ydata()) == pytest.approx([expected["list"], expected["all"]])
    write_report(study)
    assert (study.directory / "report.html").read_text().count('alt="The main figures against') == 2


def test_maps_pool_the_seeds_of_the_chosen_setting_on_given_axes(study):
    axes = Figure().subplots(1, 2)
    figure = plots.success_maps(study, axes, [FORMULA, SCRIPT], {LENGTH: 2})
    assert "layout.seed" not in words(figure)
    for ax, policy in zip(axes, (FORMULA, SCRIPT), strict=True):
        sums = runs(study, policy, 2).sum(numeric_only=True)
        tried = int(sums.handover_successes + sums.handover_failures)
        assert f"{sums.handover_successes / tried:.1%} of {tried:,} attempts" in words(ax)
        assert len(drawn(ax, "site").get_xdata()) == study.runs.cells[0]


def test_a_difference_is_the_second_policy_less_the_first(study, monkeypatch):
    def by_policy(grid, run, per):
        tried = np.full((grid.rows, grid.columns), 10_000)
        return SuccessCounts(grid, per, tried, tried * (9 if run.summary["privileged"] else 5) // 10, 0, 0)

    monkeypatch.setattr("udn_sim.plots.study_maps.count_on", by_policy)
    assert "4 bins better, 0 worse" in words(plots.difference_maps(study, policies=[FORMULA, TEX], bin_m=360))
    assert "0 bins better, 4 worse" in words(plots.difference_maps(study, policies=[TEX, FORMULA], bin_m=360))
    assert "0 bins better, 0 worse" in words(plots.difference_maps(study, policies=FORMULA, bin_m=360))


def test_charts_show_the_tables_numbers(study):
    mine, base, name = runs(study, FORMULA), runs(study, SCRIPT), "steady_measurements_per_success"
    panel = plots.intervals(study, figures="measurements_per_success", phase="steady", paired=True).axes[0]
    assert drawn(panel, FORMULA).get_xdata()[0] == pytest.approx(mine[name].mean() - base[name].mean())
    point = drawn(plots.trade_off(study).axes[1], FORMULA).get_xydata()[0]
    assert point == pytest.approx(mine[["measurements_per_ue_minute", "link_failures_per_ue_minute"]].mean().to_numpy())
    curve = drawn(plots.sweep(study).axes[0], FORMULA).get_xydata()
    assert curve == pytest.approx(np.array([(n, runs(study, FORMULA, n).success_per_attempt.mean()) for n in (2, 8)]))
    pooled = drawn(plots.study_learning(study, policies=FORMULA, bin_s=6).axes[2], "success_per_attempt")
    successes, failures = mine.handover_successes.sum(), mine.handover_failures.sum()
    assert pooled.get_ydata()[0] == pytest.approx(successes / (successes + failures))
    panels = plots.study_failures(study, policies=FORMULA).axes
    for panel, total in zip(panels, (mine.handover_failures, mine.link_failures), strict=True):
        assert sum(bar.get_width() for bar in panel.patches) == pytest.approx(total.sum() / mine.ue_minutes.sum())


def test_the_front_keeps_only_the_unbeaten():
    costs, failures = pd.Series({"a": 3, "b": 1, "c": 2, "d": 1}), pd.Series({"a": 1, "b": 5, "c": 6, "d": 7})
    assert _front(costs, failures, higher_is_better=False) == ["b", "a"]
    assert _front(costs, failures, higher_is_better=True) == ["d"]


@pytest.mark.parametrize(
    "kind, options, message",
    [
        ("intervals", {"policies": ["brokn"]}, "did you mean 'broken'"),
        ("intervals", {"figures": "success"}, "no figure 'success'"),
        ("intervals", {"figures": "ping_pongs_per_ue_minute", "phase": "steady"}, "for the phase 'steady'"),
        ("sweep", {"phase": "stedy"}, "did you mean 'steady'"),
        ("sweep", {"along": "max_length"}, "did you mean 'ncl.max_length'"),
        ("learning", {"setting": {LENGTH: 3}}, "choose from: 8, 2"),
        ("success-map", {"policies": "broken"}, "no run of broken finished"),
        ("success-map", {"out": "map.geojson"}, "must end in one of"),
    ],
)
def test_bad_choices_are_explained(study, kind, options, message):
    with pytest.raises(InputError, match=message):
        plots.plot(study, kind, **options)


def test_the_command_passes_choices_and_names_files_safely(study):
    choices = ["--policy", SCRIPT, "--figure", "success_per_attempt", "--setting", f"{LENGTH}=2"]
    result = CliRunner().invoke(app, ["plot", str(study.directory), "--kind", "intervals", *choices])
    (file,) = study.directory.glob("intervals-*-setting-ncl.max-length-2.png")
    assert result.stdout.strip() == str(file) and "<" not in file.name


def test_importing_the_plots_stays_light():
    code = "import sys, udn_sim.plots; print(sorted({'jinja2', 'scipy.stats'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def counts(tried, succeeded):
    return SuccessCounts(GRID, "attempt", np.full((10, 10), tried), np.broadcast_to(succeeded, (10, 10)), 0, 0)


def noisy_pairs(rng, gain=0, seeds=10, tried=200):
    """Each run shifts each bin's rate by far more than its attempts' own noise."""
    for _ in range(seeds):
        world = rng.uniform(0.3, 0.5, (10, 10))
        rates = (world + extra + rng.normal(0, 0.08, (10, 10)) for extra in (gain, 0))
        yield tuple(counts(tried, rng.binomial(tried, rate.clip(0, 1))) for rate in rates)


def test_correlated_attempts_give_few_false_discoveries():
    rng = np.random.default_rng(1)
    maps = [paired_differences(GRID, noisy_pairs(rng), 5) for _ in range(200)]
    assert np.mean([each.significant.any() for each in maps]) < 0.09  # 5 %, and 2.5 standard errors.


def test_real_differences_are_found_where_they_are():
    gain = np.zeros((10, 10))
    gain[:2] = 0.3
    pairs = list(noisy_pairs(np.random.default_rng(2), gain))
    found = paired_differences(GRID, pairs, 5)
    assert found.significant[:2].all() and found.significant[2:].sum() <= 3
    rates = np.array([[each.rates(1) for each in pair] for pair in pairs])
    expected = stats.ttest_rel(rates[:, 0], rates[:, 1]).pvalue
    assert np.isclose(found.p_values, expected).mean() > 0.95  # The rest meet the binomial floor.


def test_thin_evidence_is_never_significant():
    assert not paired_differences(GRID, [(counts(1, 1), counts(1, 0))] * 2, 1).significant.any()
    assert np.isnan(paired_differences(GRID, [(counts(999, 999), counts(999, 0))], 1).p_values).all()
    assert np.isnan(paired_differences(GRID, [], 1).p_values).all()
    assert (paired_differences(GRID, [(counts(9, 9), counts(9, 9))] * 3, 1).p_values == 1).all()


def test_discoveries_are_benjamini_and_hochbergs():
    p_values = np.random.default_rng(3).random(200) ** 4
    found = discoveries(np.append(p_values, np.nan))
    assert found.tolist() == [*(stats.false_discovery_control(p_values) <= 0.05), False]
