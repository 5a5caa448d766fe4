"""The replay: its marks against the run's tables, its page in Chromium, and its GIF."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import udn_sim
from udn_sim import InputError
from udn_sim.cli import main
from udn_sim.plots import replay
from udn_sim.plots.animation import page as html_page
from udn_sim.plots.animation.marks import COLUMNS, STYLES, marks_of
from udn_sim.plots.animation.scene import stage

SMALL = {"duration_s": 20, "ues.0.count": 10, "ues.1.count": 60}
STILL = {"reduced_motion": "reduce"}  # The page then waits to be started.


@pytest.fixture(scope="module")
def run():
    return udn_sim.run("downtown", settings=SMALL)


@pytest.fixture(scope="module")
def page_file(run, tmp_path_factory):
    return replay(run, tmp_path_factory.mktemp("replay") / "replay.html", from_s=5)


def scene_of(run, from_s=None, until_s=None, max_ues=None, ue=None, **budget):
    return stage(run, replace(html_page.budget(run), **budget), from_s, until_s, max_ues, ue)


def picture(page):
    return page.evaluate("document.getElementById('map').toDataURL()")


def clock_s(page):
    return float(page.inner_text("#clock").removesuffix(" s"))


def scan_marks(one_by_one):
    tables = {table: pd.DataFrame(columns=columns, dtype=float) for table, columns in COLUMNS.items()}
    tables["rounds"] = pd.DataFrame([(0, 1.0, 1.5, [7, 8, 9, 3], [7, 8, 9], [9], 5)], columns=COLUMNS["rounds"])
    return marks_of(tables, pd.DataFrame(columns=["time_s", "ue", "cell"], dtype=float), one_by_one)


def test_a_list_is_examined_in_order_and_the_cell_that_is_heard_is_held():
    marks = scan_marks(one_by_one=True)
    examining = marks[marks["style"] == "examining"][["cell", "start_s", "end_s"]]
    np.testing.assert_allclose(examining, [(7, 1, 1.1), (8, 1.1, 1.2), (9, 1.2, 1.5)])
    assert marks[marks["style"] == "examined"].cell.tolist() == [7, 8]


def test_a_parallel_scan_examines_all_at_once():
    marks = scan_marks(one_by_one=False)
    np.testing.assert_allclose(marks[marks["style"] == "examining"][["start_s", "end_s"]], [(1, 1.5)] * 3)


def test_each_round_begins_where_the_ue_is_shown_and_in_the_cell_that_it_is_linked_to(run):
    scene, rounds = scene_of(run, from_s=5), run.rounds.query("time_s >= 5")
    links = scene.marks[scene.marks["style"] == "link"]
    assert len(rounds) > 50
    for row in rounds.itertuples():
        assert links[(links.ue == row.ue) & (links.start_s <= row.time_s) & (links.end_s > row.time_s)].cell.item() == (
            row.source
        )
        place_m = [np.interp(row.time_s, scene.times_s, axis_m) for axis_m in scene.places_m[row.ue].T]
        assert place_m == pytest.approx([row.x_m, row.y_m], abs=2)


def test_the_window_and_the_sample_are_bounded_and_stated(run):
    scene = scene_of(run, ue=69, window_s=8, ues=12)
    assert scene.extent == "0 to 8 s of 20 s, a random 12 of 70 UEs"
    assert 69 in scene.ues and set(scene.marks.ue) == set(scene.ues)
    assert 1 <= len(scene_of(run, events=200).ues) < 20
    assert scene_of(run, until_s=1e9, max_ues=70, events=200, ues=12).extent == "0 to 20 s of 20 s, 70 UEs"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "replay.png"}, r"\.html or \.gif"),
        ({"out": None}, r"\.html or \.gif"),
        ({"from_s": 20}, "before the run's end at 20 s"),
        ({"from_s": float("nan")}, "from_s must be"),
        ({"from_s": 5, "until_s": 5}, "until_s must be after"),
        ({"max_ues": 0}, "at least 1"),
        ({"ue": 70}, "UEs 0 to 69"),
    ],
)
def test_bad_options_are_refused(run, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        udn_sim.plot(run, "replay", **{"out": "replay.html"} | options)
    assert not list(tmp_path.iterdir())


def test_the_command_writes_the_same_page_each_time(run, page_file, capsys):
    with pytest.raises(SystemExit) as stop:
        main(["plot", str(run.directory), "--kind", "replay", "--from-s", "5"])
    written = run.directory / "replay-from-s-5.html"
    assert not stop.value.code and capsys.readouterr().out.strip() == str(written)
    assert written.read_bytes() == page_file.read_bytes()


def test_importing_the_plots_leaves_the_engine_unloaded():
    code = "import sys, udn_sim.plots; sys.exit('numba' in sys.modules or 'udn_sim.playback' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_page_plays_pauses_and_scrubs(run, page_file, open_page):
    page = open_page(page_file, **STILL)
    first = picture(page)
    assert clock_s(page) == 5 and "5 to 20 s of 20 s, 70 UEs" in page.inner_text("#extent")
    page.clock.install(time=0)
    page.clock.pause_at(600)  # From here on, time passes only when the test says so.
    page.click("#play")
    page.clock.run_for(500)
    page.click("button:text-is('Pause')")
    paused_s, paused = clock_s(page), picture(page)
    page.clock.run_for(500)
    assert clock_s(page) == paused_s == pytest.approx(5.5, abs=0.05) and picture(page) == paused != first

    page.fill("#scrub", "10000")
    outcomes = run.handovers.query("5 <= end_s <= 15 and outcome != 'unfinished'").outcome
    expected = {"success": sum(outcomes == "success"), "failure": sum(outcomes != "success")}
    expected |= {"link_failure": sum(run.link_failures.time_s.between(5, 15))}
    expected |= {"rounds": sum(run.rounds.time_s.between(5, 15))}
    assert clock_s(page) == 15 and min(expected.values()) > 0
    assert {name: int(page.inner_text(f"#count-{name}")) for name in expected} == expected
    page.keyboard.press("Shift+ArrowLeft")
    assert clock_s(page) == 14
    page.fill("#scrub", "0")
    assert picture(page) == first

    page.select_option("#speed", "20")
    page.click("#play")
    page.clock.run_for(1000)
    assert clock_s(page) == 20 and page.inner_text("#play") == "Play"


def test_a_click_follows_a_ue_through_its_list(run, page_file, open_page):
    page, rounds = open_page(page_file, **STILL), run.rounds.query("time_s > 6 and outcome == 'success'")
    row = next(row for row in rounds.itertuples() if len(row.examined) > 2)
    page.fill("#scrub", str(round(1000 * (row.scan_end_s - 5)) - 5))
    x, y = page.evaluate(f"onScreen(placeAt({row.ue}, player.now_ms))")
    page.click("#map", position={"x": x, "y": y})
    assert page.inner_text("#serving") == f"UE {row.ue} is served by cell {row.source}."
    listed = {kind: list(map(int, page.locator(f"#list {kind}").all_inner_texts())) for kind in ("li", ".examined")}
    assert listed == {"li": list(row.proposed), ".examined": list(row.examined[:-1])}
    assert page.inner_text("#list .examining") == str(row.heard[0])
    assert f"to cell {row.heard[0]}: succeeded" in page.inner_text("#events")
    whole = picture(page)
    page.click("#zoom-in")
    assert picture(page) != whole
    page.keyboard.press("Escape")
    assert page.is_hidden("#followed")


def test_names_stay_text(tmp_path, open_page):
    name = "</script><script>alert(1)</script><!--<script>$x^$ ${data}"
    run = udn_sim.run("downtown", settings=SMALL | {"duration_s": 2}, out=tmp_path / "run")
    run.cells.assign(tier=name, id=name).to_parquet(run.directory / "cells.parquet")
    (run.directory / "summary.json").write_text(json.dumps(run.summary | {"name": name, "policy": name}))
    run = udn_sim.load(run.directory)
    page = open_page(replay(run, tmp_path / "replay.html", from_s=1, ue=3), **STILL)
    assert page.inner_text("h1").startswith(f"{name} with {name}") and name in page.title()
    assert name in page.inner_text("#legend") and name in page.inner_text("#serving")
    assert page.locator("script").count() == 2
    assert Image.open(replay(run, tmp_path / "replay.gif", until_s=0.2)).n_frames == 3

    page.evaluate("document.body.appendChild(document.createElement('script')).append('window.ran = true')")
    assert page.evaluate("window.ran") is None and "Content Security Policy" in page.errors.pop()


def test_a_wrapped_area_without_lists_or_events_is_shown(tmp_path, open_page):
    run = udn_sim.run("hetnet", settings={"duration_s": 0.1, "warmup_s": 0, "ues.0.count": 5})
    page = open_page(replay(run, tmp_path / "replay.html"))
    page.locator("#clock", has_text="0.10").wait_for()
    legend = page.inner_text("#legend")
    assert "site, pico" in legend and "examined" not in legend and page.inner_text("#count-rate") == "–"


def test_the_gif_loops_and_shows_a_success_once_it_happens(run, tmp_path):
    first = run.handovers.query("outcome == 'success'").sort_values("end_s").iloc[0]
    path = replay(run, tmp_path / "replay.gif", first.end_s - 0.15, first.end_s + 0.15, ue=first.ue)
    with Image.open(path) as gif:
        green, greens = tuple(bytes.fromhex(STYLES["success"].colour[1:])), []
        for frame in range(gif.n_frames):
            gif.seek(frame)
            greens.append((np.asarray(gif.convert("RGB")) == green).all(axis=2).sum())
        assert gif.info["loop"] == 0 and len(greens) == 4
    assert greens[0] == greens[1] < greens[2] - 50  # The legend is green from the start.
