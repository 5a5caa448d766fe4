"""Results of every format version must open whole. Never regenerate `stored/`; add a version beside it."""

import shutil
from pathlib import Path

import pytest

import udn_sim
from udn_sim import plots
from udn_sim.plots.report import write_report
from udn_sim.results.run import TABLES

STORED = Path(__file__).parent / "stored/format-1"


def test_a_run_of_format_1_opens_whole(tmp_path):
    run = udn_sim.load(STORED / "run")
    rows = {table: len(getattr(run, table)) for table in TABLES}
    assert rows.items() >= {"cells": 4, "ues": 20, "neighbours": 12, "rounds": 223, "handovers": 94}.items()
    assert run.handovers.outcome.value_counts().to_dict() == {
        "report_lost": 48,
        "success": 25,
        "rejected": 18,
        "command_lost": 3,
    }
    assert run.link_failures.lat.between(52.5, 52.502).sum() == run.summary["link_failures"] == 21
    assert set(run.handovers.target_id) == set("ABCD") and run.neighbour_graph.number_of_edges() == 12
    assert "26.6%" in repr(run)
    for kind in ("success-map", "learning", "failures", "graph"):
        assert plots.plot(run, kind).axes
    again = udn_sim.run(run.directory, settings={"ncl.start_from": run.directory / "learned.json"})
    assert again.summary["cells"] == 4


def test_a_study_of_format_1_opens_whole(tmp_path):
    study = udn_sim.load(shutil.copytree(STORED / "study", tmp_path / "study"))
    assert study.runs.handover_successes.tolist() == [25, 21, 23, 18]
    assert [run.summary["rounds"] for run in study.runs_of("nearest")] == [203, 251]
    [difference] = study.differences.query("phase == 'whole' and figure == 'success_per_attempt'")["mean"]
    assert difference == pytest.approx((23 / 106 - 25 / 94 + 18 / 110 - 21 / 92) / 2)
    write_report(study)
    assert "nearest" in (study.directory / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("kind", "file"), [("run", "scenery.parquet"), ("study", "runs.parquet")])
def test_a_damaged_table_is_named(tmp_path, kind, file):
    directory = shutil.copytree(STORED / kind, tmp_path / kind)
    (directory / file).write_text("cut short")
    with pytest.raises(udn_sim.InputError, match=f"{file} is missing or damaged"):
        plots.plot(directory)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "summary.json").write_text('{"format_version": 2}')
    with pytest.raises(udn_sim.InputError, match="upgrade udn-sim"):
        udn_sim.load(tmp_path)
