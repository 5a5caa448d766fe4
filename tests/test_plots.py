"""The success map, drawn from tables that the tests write themselves."""

import json
import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
import shapely
from matplotlib.figure import Figure
from matplotlib.image import imread

import udn_sim
from udn_sim import InputError
from udn_sim.plots import plot, success_map
from udn_sim.results.binning import count_successes
from udn_sim.results.scenery import Scenery

PURPLE, TEAL, YELLOW = (68, 1, 84), (33, 145, 140), (253, 231, 37)  # Viridis at 0, 1/2 and 1.
NOTHING = np.empty(0, object)
AREA = shapely.box(0, 0, 300, 200)


def table(rows, *columns):
    frame = pd.DataFrame(rows, columns=["time_s", "x_m", "y_m", *columns])
    return frame.astype({"time_s": float, "x_m": float, "y_m": float} | dict.fromkeys(columns, "string"))


@pytest.fixture
def make_run(tmp_path):
    def make(attempts=(), rounds=(), failures=(), cells=None, streets=NOTHING, buildings=NOTHING, **summary):
        cells = cells or [(0, "small", 5, 5, np.nan)]
        pd.DataFrame(cells, columns=["site", "tier", "x_m", "y_m", "azimuth_deg"]).to_parquet(
            tmp_path / "cells.parquet"
        )
        table(attempts, "outcome").to_parquet(tmp_path / "handovers.parquet")
        table(rounds, "outcome", "ended_by").to_parquet(tmp_path / "rounds.parquet")
        table(failures).to_parquet(tmp_path / "link_failures.parquet")
        Scenery(AREA, np.array(streets), np.array(buildings)).save(tmp_path / "scenery.parquet")
        usual = {"format_version": 1, "kind": "run", "name": "test", "cells": len(cells), "ues": 9, "seed": 1}
        usual |= {"duration_s": 60, "warmup_s": 0, "policy": "cc-ucb", "event": "a4", "procedure": "baseline"}
        usual |= {"handover_attempts": len(attempts), "rounds": len(rounds), "projection": None, "notes": []}
        (tmp_path / "summary.json").write_text(json.dumps(usual | summary))
        return udn_sim.load(tmp_path)

    return make


def colours_at(run, places_m, **options):
    """The pixels of the saved picture."""
    ax = plot(run, out=run.directory / "map.png", **options).axes[0]
    pixels = imread(run.directory / "map.png")[::-1, :, :3] * 255
    shares = (ax.transData + ax.figure.transFigure.inverted()).transform(places_m)
    return [pixels[int(up * pixels.shape[0]), int(right * pixels.shape[1])] for right, up in shares]


def drawn(figure, gid):
    (artist,) = figure.findobj(lambda artist: artist.get_gid() == gid)
    return artist


def legend_of(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


def test_attempts_are_counted_where_they_began_without_warmup_and_unfinished_ones(make_run, monkeypatch):
    monkeypatch.setattr("udn_sim.results.run._BATCH_ROWS", 2)
    attempts = [(9.9, 50, 50, "success"), (10, 50, 50, "success"), (11, 99, 0, "rejected")]
    attempts += [(12, 300, 200, "success"), (13, 150, 150, "access_failed"), (59, 50, 150, "unfinished")]
    run = make_run(attempts, failures=[(1, 10, 10), (20, 250, 10)], warmup_s=10)
    counts = count_successes(run, bin_m=100)
    assert counts.tried.tolist() == [[2, 0, 0], [0, 1, 1]]
    assert counts.succeeded.tolist() == [[1, 0, 0], [0, 0, 1]]
    assert counts.link_failures.tolist() == [[0, 0, 1], [0, 0, 0]]


def test_a_round_without_an_attempt_is_no_success(make_run):
    ends = [("success", "report"), (None, "no_hit"), ("rejected", "report"), (None, "unfinished")]
    run = make_run(rounds=[(1, 5, 5, *end) for end in [*ends, ("unfinished", "report")]])
    counts = count_successes(run, "round", 300)
    assert (counts.succeeded.tolist(), counts.tried.tolist()) == ([[1]], [[3]])


def test_colours_show_the_rate_and_thin_evidence_is_grey(make_run):
    attempts = [(1, 10, 10, "success")] * 5 + [(1, 110, 10, "rejected")] * 5 + [(1, 10, 110, "success")] * 4
    attempts += [(1, 210, 10, "success"), (1, 210, 10, "rejected")] * 3
    places_m = [(50, 50), (150, 50), (250, 50), (50, 150), (250, 150)]
    *rated, thin, untried = colours_at(make_run(attempts), places_m, bin_m=100)
    np.testing.assert_allclose(rated, [YELLOW, PURPLE, TEAL], atol=2)
    assert np.ptp(thin) == np.ptp(untried) == 0
    assert thin[0] < untried[0] < 240


def test_a_street_has_its_colour_from_wall_to_wall_wherever_the_bins_end(make_run):
    city = {"streets": [shapely.LineString([(0, 98), (300, 98)])], "buildings": [shapely.box(0, 108, 300, 200)]}
    *street, indoors = colours_at(
        make_run([(1, 20, 98, "success")] * 5, **city), [(70, 91), (70, 105), (70, 150)], bin_m=100
    )
    np.testing.assert_allclose(street, [YELLOW, YELLOW], atol=2)
    assert indoors.min() > 235


def test_buildings_do_not_hide_attempts_made_inside_them(make_run):
    city = {"streets": [shapely.LineString([(0, 98), (300, 98)])], "buildings": [shapely.box(0, 108, 300, 200)]}
    run = make_run([(1, 20, 150, "success")] * 5, **city)
    np.testing.assert_allclose(colours_at(run, [(70, 150)], bin_m=100), [YELLOW], atol=2)


def test_few_link_failures_are_drawn_where_they_happened(make_run):
    figure = plot(make_run(failures=[(1, 12, 34), (2, 250, 160)]))
    assert drawn(figure, "link-failures").get_xydata().tolist() == [[12, 34], [250, 160]]
    assert "No handover attempts; 2 link failures" in [text.get_text() for text in figure.axes[0].texts]


def test_thousands_of_link_failures_become_discs_in_proportion(make_run):
    run = make_run(failures=[(1, 10, 20), (1, 30, 40)] * 500 + [(1, 250, 150)] * 4000)
    discs = drawn(plot(run, bin_m=100), "link-failures")
    assert discs.get_offsets().tolist() == [[20, 30], [250, 150]]
    assert discs.get_sizes()[1] / discs.get_sizes()[0] == pytest.approx(4)


def test_discs_cover_little_of_a_small_map_where_links_fail_everywhere(make_run):
    run = make_run(failures=[(1, x_m, y_m) for x_m in range(5, 300, 10) for y_m in range(5, 200, 10)])
    ax = Figure((3, 2), dpi=72).add_axes((0, 0, 1, 1))
    discs = drawn(success_map(run, ax, bin_m=20), "link-failures")
    assert 0.01 < np.pi / 4 * discs.get_sizes().sum() / (ax.bbox.width * ax.bbox.height) < 0.025


def test_tiers_and_sectors_are_told_apart(make_run):
    figure = plot(make_run(cells=[(0, "macro", 100, 100, 90), (1, "pico", 200, 50, np.nan)]))
    assert drawn(figure, "site, macro").get_marker() != drawn(figure, "site, pico").get_marker()
    assert {"site, macro", "site, pico"} <= set(legend_of(figure))
    mast_m, tip_m = drawn(figure, "sectors-black").get_path().vertices
    assert tip_m[0] > mast_m[0] == 100 and tip_m[1] == pytest.approx(100)  # 90° is east.


def test_users_text_stays_text(make_run, tmp_path):
    run = make_run(name=r"$\oops$", cells=[(0, r"$\tier$", 1, 1, np.nan), (1, "<script>", 9, 9, np.nan)])
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        plot(run, out=tmp_path / "map.svg")
    svg = (tmp_path / "map.svg").read_text(encoding="utf-8")
    assert r">$\oops$ with" in svg and r"$\tier$<" in svg and "<script>" not in svg


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")])
def test_each_format_is_written_the_same_every_time(make_run, tmp_path, suffix, start):
    run, files = make_run([(1, 10, 10, "success")]), [tmp_path / "new" / f"{name}.{suffix}" for name in "ab"]
    for file in files:
        plot(run.directory, out=file)
    first, second = (file.read_bytes() for file in files)
    assert first.startswith(start) and first == second
    assert b"/Type3" not in first


def test_it_draws_on_the_callers_axes(make_run):
    figure = Figure(figsize=(8, 3), layout="constrained")
    left, right = figure.subplots(1, 2)
    assert success_map(make_run(), right, legend=False, colour_bar=False) is figure
    assert right.collections and not left.collections and right.get_legend() is None and not right.child_axes
    assert figure.get_size_inches().tolist() == [8, 3]


def test_it_shows_in_jupyter_without_pyplot_or_changed_settings(make_run):
    code = f"""
import sys, matplotlib, udn_sim
before = list(dict.items(matplotlib.rcParams))
picture, _ = udn_sim.plot({str(make_run().directory)!r})._repr_png_()
print(picture[1:4].decode(), "matplotlib.pyplot" in sys.modules, list(dict.items(matplotlib.rcParams)) == before)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["PNG", "False", "True"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"kind": "sucess"}, "did you mean 'success-map'"),
        ({"bin": 5}, "did you mean 'bin_m'"),
        ({"per": "rounds"}, "did you mean 'round'"),
        ({"per": "round"}, "no rounds"),
        ({"bin_m": 0}, "positive"),
        ({"bin_m": float("nan")}, "positive"),
        ({"bin_m": 1e-320}, "limit"),
        ({"min_attempts": 0}, "at least 1"),
        ({"out": "map.doc"}, ".png, .svg, .pdf"),
    ],
)
def test_bad_options_are_explained(make_run, options, words):
    with pytest.raises(InputError, match=words):
        plot(make_run(policy=None, event="a3"), **options)
