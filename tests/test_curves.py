"""Regret, learning curves and a cell's list, mostly from tables that the tests write themselves."""

import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy import inf, nan
from numpy.testing import assert_allclose

import udn_sim
from udn_sim import InputError, plots
from udn_sim.cli import main
from udn_sim.results.timeline import LearningCounts, count_learning, count_lists

ODD_NAME = r"_mine$\nonsense$.py"
ROUNDS = [
    (1.0, 0, [2, 1, 3], [2, 1], [1], 3, 0.3, "success", "report"),
    (2.0, 0, [2, 1], [2, 1], [], 2, 0.2, None, "no_hit"),
    (3.0, 0, [1, 2], [1], [1], 1, 0.1, "rejected", "report"),
    (4.0, 1, [0], [0], [0], 2, 0.2, "success", "report"),
    (20.0, 0, [3, 1], [3, 1], [3, 1], 4, 0.5, "success", "report"),  # A parallel scan.
    (25.0, 0, [], [], [], 0, 0.0, None, "empty_list"),
    (24.8, 1, [0], [0], [0], 2, 0.2, "unfinished", "report"),
    (24.9, 1, [0], [0], [], 1, 0.1, None, "unfinished"),
]
HANDOVERS = [(1.1, 0, 1, "success"), (3.1, 0, 1, "rejected"), (4.1, 1, 0, "success"), (20.1, 0, 3, "success")]
HANDOVERS += [(24.9, 1, 0, "unfinished")]


def opened(folder, **summary):
    (folder / "summary.json").write_text(json.dumps({"format_version": 1, "name": ODD_NAME} | summary))
    return udn_sim.load(folder)


@pytest.fixture
def game(tmp_path):
    """In run r, regret is (1 + r) a step for one policy, so its mean is 2 and its standard deviation 1."""
    rows = [
        (policy, run, step, scale * (1 + run) * step, step + min(step, 50), step / 2)
        for policy, scale in (("cc-ucb", 1), (ODD_NAME, 0))
        for run in range(3)
        for step in (1, 3, *range(10, 101, 10))
    ]
    columns = ["policy", "run", "step", "regret", "examined", "successes"]
    pd.DataFrame(rows, columns=columns).to_parquet(tmp_path / "curves.parquet")
    return opened(tmp_path, kind="game", steps=100, runs=3, policies={"cc-ucb": {}, ODD_NAME: {}}, changes=[50])


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr("udn_sim.results.run._BATCH_ROWS", 4)
    tables = {
        "rounds": (ROUNDS, "time_s source proposed examined heard measurements cost outcome ended_by"),
        "handovers": (HANDOVERS, "time_s source target outcome"),
        "cells": (range(4), "cell"),
        "link_failures": ([5.0, 15.0, 16.0], "time_s"),
        "ues": ([(0, 25)] * 5 + [(0, 10), (5, 20)], "enter_s leave_s"),
        "neighbours": ([(0, 1), (0, 2), (0, 3), (1, 0), (2, 0)], "source target"),
    }
    for name, (rows, columns) in tables.items():
        pd.DataFrame(rows, columns=columns.split()).to_parquet(tmp_path / f"{name}.parquet")
    size = {"cells": 4, "ues": 7, "duration_s": 25, "warmup_s": 5, "handover_attempts": 1}
    return opened(tmp_path, kind="run", policy=ODD_NAME, procedure="baseline", seed=1, **size)


def line(ax, gid):
    return next(line for line in ax.lines if line.get_gid() == gid).get_xydata().T


def test_regret_is_the_mean_with_one_standard_deviation(game):
    ax = plots.plot(game.directory).axes[0]
    steps, mean = line(ax, "cc-ucb")
    assert_allclose(mean, 2 * steps)
    bars = np.array(ax.containers[0][2][0].get_segments())
    assert_allclose(bars[:, :, 1], np.outer(range(10, 101, 10), (1, 3)))
    assert [50, 50] in [list(mark.get_xdata()) for mark in ax.lines]


def test_regret_picks_and_renames_on_the_callers_axes(game):
    ax = Figure().subplots()
    assert plots.regret(game, ax, [ODD_NAME], ["Mine"], log_steps=True) is ax.figure
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["Mine", "parameters change"]
    assert ax.get_xscale() == "log" and not line(ax, ODD_NAME)[1].any()


def test_a_games_learning_curves_are_rates_within_intervals(game):
    examined, successes = plots.plot(game, "learning").axes
    steps, rates = line(examined, "cc-ucb")
    assert_allclose(rates, np.where(steps < 50, 2, 1))
    assert_allclose(line(successes, "cc-ucb")[1], 0.5)


def test_a_runs_learning_curves(run):
    curves = [ax.lines[0].get_xydata().T for ax in plots.learning(run, bin_s=10).axes]
    assert_allclose(curves[0][0], [5, 15, 22.5])
    expected = [[1.2 / 4, nan, 0.5 / 2], [8 / 2, nan, 7], [2 / 3, nan, 1], [60 / 65, 2, 0]]
    assert_allclose([values for _, values in curves], expected)


def test_pooling_adds_amounts_and_needs_equal_intervals(run):
    counts = count_learning(run, 10)
    assert LearningCounts.pooled([counts, counts]).amounts.rounds.tolist() == [8, 0, 4]
    with pytest.raises(InputError, match="same duration and bin_s"):
        LearningCounts.pooled([counts, count_learning(run, 5)])


def test_a_cells_places_and_estimates(run):
    counts = count_lists(run, bin_s=10)
    assert counts.cell == 0 and counts.candidates.tolist() == [1, 2, 3]
    assert_allclose(counts.median_places(), [[2, 1, inf], [nan, nan, nan], [2, inf, 1]])
    _, heard, succeeded = plots.cell_list(run, bin_s=10).axes
    assert_allclose(line(heard, "cell 1"), [[10, 20, 25], [2 / 3, 2 / 3, 3 / 4]])
    assert_allclose([line(succeeded, f"cell {cell}")[1] for cell in (1, 3)], [[0.5] * 3, [nan, nan, 1]])


def test_the_counts_of_a_real_run_match_its_summary_and_its_policy():
    run = udn_sim.run("downtown", "cc-ucb", settings={"duration_s": 20})
    for name, value in count_learning(run, 20).figures().iloc[0].items():
        assert value == pytest.approx(run.summary[name])
    # The policy is not told of the rounds that the end of the run cuts off.
    finished = run.rounds[~run.rounds.source.isin(run.rounds.source[run.rounds.time_s > 18])]
    counts = count_lists(run, finished.source.mode()[0])
    own = run.neighbours.loc[run.neighbours.source == counts.cell, ["p_estimate", "q_estimate"]]
    assert_allclose(np.array(counts.estimates())[:, -1], own.T)


@pytest.mark.parametrize(
    ("result", "options", "file"),
    [
        ("game", "--log-steps", "regret-log-steps.png"),
        ("game", "--kind learning", "learning.png"),
        ("run", "--kind learning --bin-s 5", "learning-bin-s-5.png"),
        ("run", "--kind cell-list --cell 0", "cell-list-cell-0.png"),
    ],
)
def test_the_command_draws_each_kind_whatever_the_names(request, result, options, file):
    directory = request.getfixturevalue(result).directory
    with pytest.raises(SystemExit, match="0"):
        main(["plot", str(directory), *options.split()])
    assert (directory / file).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("result", "options", "words"),
    [
        ("game", {"kind": "success-map"}, "draws a run or a study, and this is a game; choose from: regret, learning"),
        ("game", {"kind": "learning", "bin_s": 1}, "no option 'bin_s' for a game"),
        ("game", {"policies": ["ccucb"]}, "did you mean 'cc-ucb'"),
        ("game", {"labels": ["one"]}, "one name for each"),
        ("run", {"kind": "regret"}, "draws a game"),
        ("run", {"kind": "learning", "bin_s": 0}, "positive"),
        ("run", {"kind": "learning", "bin_s": 1e-9}, "limit"),
        ("run", {"kind": "learning", "ax": Figure().subplots()}, "needs 4 Axes"),
        ("run", {"kind": "cell-list", "cell": 4}, "a number from 0 to 3"),
        ("run", {"kind": "cell-list", "cell": 2}, "no rounds; cell #0 had the most"),
    ],
)
def test_bad_options_are_explained(request, result, options, words):
    with pytest.raises(InputError, match=words):
        plots.plot(request.getfixturevalue(result), **options)
