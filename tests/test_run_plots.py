"""Failure causes, coverage, cells, the graph and a UE's timeline, against the tables of real runs."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import udn_sim
from udn_sim import InputError, plots
from udn_sim.cli import main
from udn_sim.playback import Playback
from udn_sim.plots.cells import _smoothed
from udn_sim.plots.figures import rendered
from udn_sim.plots.names import cell_names, cell_number
from udn_sim.resampling import resample
from udn_sim.results.episode import find_episode
from udn_sim.results.pairs import count_pairs, rank_candidates

ODD_NAME = r"<b>$\nonsense$"
KINDS = ("failures", "coverage", "sinr", "cells", "graph", "timeline")
# More cells than a UE tracks, cells that go off and on, and UEs that turn often and come late.
RESTLESS = """
duration_s = 40
[area]
width_m = 500
height_m = 500
[radio]
tracked_cells = 64
[[cells]]
layout = { kind = "hex", spacing_m = 60 }
switch_off = [{ share = 0.3, from_s = 10, until_s = 20.02 }]
[[ues]]
count = 3
mobility = { kind = "trace", path = "walks.csv" }
"""


@pytest.fixture(autouse=True)
def coarse_maps(monkeypatch):
    monkeypatch.setattr("udn_sim.plots.coverage._MOST_ACROSS", 120)


@pytest.fixture(scope="module")
def town():
    return udn_sim.run("downtown", "nearest", settings={"duration_s": 20, "warmup_s": 2, "name": ODD_NAME})


@pytest.fixture(scope="module")
def hetnet():
    return udn_sim.run("hetnet", settings={"duration_s": 20})


def restless(folder, settings):
    rng, rows = np.random.default_rng(1), ["id,time_s,x_m,y_m"]
    for ue, (enter_s, leave_s) in enumerate([(0, 40), (4, 40), (7.013, 33)]):
        times_s = np.linspace(enter_s, leave_s, 80)
        places_m = (250 + np.cumsum(rng.normal(0, 10, (80, 2)), axis=0)).clip(1, 499)
        rows += [f"{ue},{time_s},{x_m},{y_m}" for time_s, (x_m, y_m) in zip(times_s, places_m, strict=True)]
    (folder / "walks.csv").write_text("\n".join(rows))
    (folder / "restless.toml").write_text(RESTLESS)
    return udn_sim.run(folder / "restless.toml", settings=settings)


def drawn(ax, gid):
    return next(artist for artist in ax.get_children() if artist.get_gid() == gid)


def at(frame, times_s):
    """The rows of the latest ticks."""
    return frame.iloc[frame.index.searchsorted(times_s + 1e-9) - 1]


@pytest.mark.parametrize("event", ["a3", "a4"])
def test_resampling_meets_the_levels_in_the_runs_tables(tmp_path, event):
    run = restless(tmp_path, {"handover.event": event})
    playback, checked = Playback(run), np.zeros(2, int)
    for ue, from_s in [(0, 25), (1, 0), (2, 9)]:
        samples = resample(playback, ue, from_s, 40)
        attempts = run.handovers.query("ue == @ue and time_s >= @from_s + 0.1")
        failures = run.link_failures.query("ue == @ue and time_s >= @from_s + 0.1 and cause == 't310'")
        assert at(samples.link, attempts.time_s).cell.tolist() == attempts.source.tolist()
        assert_allclose(at(samples.link, attempts.time_s).rsrp_dbm, attempts.source_rsrp_dbm, atol=1e-3)
        assert_allclose(at(samples.link, failures.time_s).mean_sinr_db, failures.sinr_db, atol=1e-3)
        assert at(samples.link, failures.time_s).t310_runs.all() and samples.has_exact_sinr
        checked += len(attempts), len(failures)
    assert checked[0] > 10 and checked[1] > 2


def test_a_neighbours_samples_are_those_that_a_scan_reported(tmp_path):
    run = restless(tmp_path, {"measurement.error_db": 0})
    attempts = run.handovers[run.handovers.ue == 2]
    levels_dbm = at(resample(Playback(run), 2, 0, 40).rsrp_dbm, attempts.time_s)
    assert len(attempts) > 5
    assert_allclose(np.diag(levels_dbm[attempts.target]), attempts.target_rsrp_dbm, atol=1e-3)
    with pytest.raises(InputError, match=r"present from 7\.013 to 33 s"):
        plots.ue_timeline(run, ue=2, from_s=34)


def test_a_timeline_says_when_its_sinr_is_approximate(tmp_path, town):
    loaded = restless(tmp_path, {"radio.activity": "load"})
    assert ["approximate" in plots.ue_timeline(run).axes[1].get_title("left") for run in (loaded, town)] == [1, 0]


def test_the_default_timeline_is_around_a_link_failure(town):
    failure = town.link_failures.query("time_s <= 18").sort_values(["time_s", "ue"]).iloc[-1]
    levels, _, events = plots.ue_timeline(town).axes
    assert_allclose(events.get_xlim(), (failure.time_s - 4, failure.time_s + 2))
    time_s, row = drawn(events, "link failure").get_xydata()[-1]
    assert time_s == failure.time_s and events.get_yticklabels()[int(row)].get_text() == f"cell {failure.cell}"
    assert f"cell {failure.cell}; back on cell {failure.reconnected_cell}" in levels.get_title("left")
    rounds = town.rounds.query("ue == @failure.ue and time_s <= @time_s + 2 and scan_end_s >= @time_s - 4")
    assert_allclose([line[0, 1] for line in drawn(levels, "threshold").get_segments()], rounds.gamma)


def test_a_window_is_completed_from_one_end(town):
    windows = [find_episode(town, 3, **given) for given in ({"from_s": 0}, {"from_s": 17}, {"until_s": 9})]
    assert [(episode.from_s, episode.until_s) for episode in windows] == [(0, 6), (17, 20), (3, 9)]


def test_failure_bars_match_the_summary(town):
    attempts, links = plots.failure_causes(town).axes
    names = [label.get_text().replace(" ", "_") for label in attempts.get_yticklabels()]
    assert [bar.get_width() for bar in attempts.patches] == [town.summary["outcomes"][name] for name in names]
    by_class = np.reshape([bar.get_width() for bar in links.patches], (2, -1)).sum(axis=0)
    assert by_class[:4].tolist() == list(town.summary["failure_classes"].values())
    assert by_class.sum() == town.summary["link_failures"] > 0


def test_pairs_add_up_over_batches_and_ranks_follow_the_lists(town, monkeypatch):
    monkeypatch.setattr("udn_sim.results.run._BATCH_ROWS", 200)
    summary = town.summary
    finished = summary["handover_successes"] + summary["handover_failures"]
    assert count_pairs(town).sum().tolist() == [finished, summary["handover_successes"]]
    source = town.rounds.source.iloc[-1]
    assert rank_candidates(town)[source].sort_values().index.tolist() == list(town.rounds.proposed.iloc[-1])


def test_each_sector_is_painted_with_its_own_success(hetnet):
    mesh = plots.cell_map(hetnet, min_attempts=8).axes[0].collections[0]
    corners_m, colours = mesh.get_coordinates(), mesh.get_array()
    finished = hetnet.handovers.query("outcome != 'unfinished' and time_s >= @hetnet.summary['warmup_s']")
    sectors, greys = hetnet.cells[hetnet.cells.site == 0], 0
    for cell in sectors.itertuples():
        azimuth = np.radians(cell.azimuth_deg)
        column = corners_m[0, :, 0].searchsorted(cell.x_m + 120 * np.sin(azimuth)) - 1
        row = corners_m[:, 0, 1].searchsorted(cell.y_m + 120 * np.cos(azimuth)) - 1
        successes = finished.outcome[finished.source == cell.cell] == "success"
        if len(successes) >= 8:
            assert_allclose(colours[row, column], matplotlib.colormaps["viridis"](successes.mean()))
        else:
            assert np.ptp(colours[row, column, :3]) == 0
            greys += 1
    assert len(sectors) == 3 > greys


def test_smoothing_removes_specks_and_keeps_borders():
    clean = np.repeat([[7, 2]], 4, axis=1).repeat(6, axis=0)
    specked = clean.copy()
    specked[2, 1], specked[4, 6] = 2, 0
    assert (_smoothed(specked, 1) == clean).all() and (_smoothed(specked, 0) == specked).all()


def test_the_graph_has_a_line_for_each_pair_and_none_across_a_wrapped_area(hetnet):
    edges = drawn(plots.handover_graph(hetnet).axes[0], "edges")
    lengths_m = np.linalg.norm(np.diff(edges.get_segments(), axis=1), axis=2)
    assert len(lengths_m) == len(count_pairs(hetnet)) and 0 < lengths_m.min() < lengths_m.max() < 700


def test_a_cells_graph_names_its_candidates_in_order(town):
    source = town.rounds.source.iloc[-1]
    texts = [text.get_text() for text in plots.handover_graph(town, cell=source).axes[0].get_legend().get_texts()]
    expected = [f"{rank}. cell {cell}" for rank, cell in enumerate(town.rounds.proposed.iloc[-1], 1)]
    assert [text.split(":")[0] for text in texts[: len(expected)]] == expected


def test_a_cell_goes_by_its_id_where_that_tells_it_apart():
    ids = ["A", "B", "B", None, "Melbourne Central 1 north", "Melbourne Central 2 north"]
    assert cell_names(pd.DataFrame({"id": ids})) == [
        *("A", "B #1", "B #2", "#3"),
        *("Melbour… 1 north", "Melbour… 2 north"),
    ]
    assert cell_names(pd.DataFrame({"cell": [0, 1]})) == ["0", "1"]


def test_a_cell_is_chosen_by_what_pictures_call_it():
    cells = pd.DataFrame({"id": ["2", "B", "B", None, "0"]})
    assert [cell_number(cells, name) for name in cell_names(cells)] == [0, 1, 2, 3, 4]
    assert [cell_number(cells, cell) for cell in (2, "#2", "3")] == [2, 2, 3]
    for cell, cause in [("B", "2 cells have the id 'B'"), ("C", "no cell C"), (5, "from 0 to 4"), (1.5, "no cell 1.5")]:
        with pytest.raises(udn_sim.InputError, match=cause):
            cell_number(cells, cell)


@pytest.fixture(scope="module")
def named_sites(tmp_path_factory):
    sites = tmp_path_factory.mktemp("named") / "sites.csv"
    sites.write_text("id,x_m,y_m\n" + "".join(f"<b>$\\{n}x$,{200 * (n % 2)},{200 * (n // 2)}\n" for n in range(4)))
    cells = [{"layout": {"kind": "file", "path": sites}}]
    return udn_sim.run({"duration_s": 20, "cells": cells, "ues": [{"count": 30, "mobility": {"speed_kmh": 80}}]})


@pytest.mark.parametrize(("kind", "options"), [("cell-list", {"cell": 0}), ("graph", {"cell": 0}), ("timeline", {})])
def test_plots_show_the_users_ids_as_text(named_sites, kind, options):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        svg = rendered(plots.plot(named_sites, kind, **options), "svg")
    words = "|".join(text.text or "" for text in ElementTree.fromstring(svg).findall(".//{*}text"))
    assert all(rf"<b>$\{n}x$" in words for n in range(4)) and not re.search(r"cell \d", words)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_draws_on_the_callers_axes_even_if_nothing_happened(kind):
    idle = udn_sim.run("indoor-hall", settings={"duration_s": 0.01, "warmup_s": 0, "name": ODD_NAME})
    figure = Figure()
    axes = figure.subplots({"failures": 2, "timeline": 3}.get(kind, 1))
    assert plots.plot(idle, kind, ax=axes) is figure and all(ax.has_data() for ax in np.ravel(axes))
    assert rendered(figure, "svg").startswith(b"<?xml")


def test_the_command_names_its_picture_after_the_window(town):
    with pytest.raises(SystemExit) as stop:
        main(["plot", str(town.directory), "--kind", "timeline", "--ue", "4", "--from-s", "1", "--until-s", "2.5"])
    assert not stop.value.code and (town.directory / "timeline-ue-4-from-s-1-until-s-2.5.png").exists()


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("timeline", {"ue": 300}, "UEs are 0 to 299"),
        ("timeline", {"from_s": 20}, "under the run's 20 s"),
        ("timeline", {"from_s": 5, "until_s": 5}, "after 5 s"),
        ("timeline", {"until_s": float("nan")}, "until_s must be"),
        ("graph", {"cell": -1}, "there is no cell -1"),
        ("cells", {"min_attempts": 0}, "at least 1"),
    ],
)
def test_bad_options_are_explained(town, kind, options, message):
    with pytest.raises(InputError, match=message):
        plots.plot(town, kind, **options)


def test_importing_the_plots_leaves_the_engine_alone():
    code = "import sys, udn_sim.plots; print('udn_sim.radio.channel' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
