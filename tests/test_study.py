import csv
import datetime
import math
import os
import shutil
import signal
import subprocess
import sys
import time
from importlib import resources

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import udn_sim
from udn_sim.cli import main
from udn_sim.results import provenance, statistics
from udn_sim.study import identity

SCENARIO = """duration_s = 8
[[cells]]
layout = { kind = "file", path = "sites.csv" }
[[ues]]
count = 40
"""
POLICY = """from udn_sim import Policy
class Mine(Policy):
    def propose(self, request):
        return list(range(len(self.neighbours)))[:LENGTH]
"""
BOTH = ["thompson", "mine.py"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("udn_sim.plots.report.write_report", lambda study: None)  # It has tests of its own.
    (tmp_path / "town.toml").write_text(SCENARIO)
    (tmp_path / "sites.csv").write_text("x_m,y_m\n0,0\n200,0\n0,200\n200,200\n100,100\n")
    (tmp_path / "mine.py").write_text(POLICY + "LENGTH = 3\n")


def compare(policies=BOTH, **options):
    return udn_sim.compare("town.toml", policies, **{"seeds": 2, "workers": 1, "out": "study"} | options)


def test_each_run_equals_the_same_run_alone_and_a_policy_equals_itself():
    study = compare(["thompson", "thompson,discount=1.0", "mine.py"], vary={"ues.0.count": [20, 30]})
    assert len(study.runs) == 12
    [_, inside] = study.runs_of("mine.py", {"ues.0.count": 30})
    alone = udn_sim.run("town.toml", "mine.py", 2, settings={"ues.0.count": 30})
    pd.testing.assert_frame_equal(inside.handovers, alone.handovers)
    assert inside.summary == alone.summary
    twin = study.differences[study.differences.policy == "thompson,discount=1.0"].dropna()
    assert len(twin) > 20 and (twin[["mean", "low", "high"]] == 0).all().all() and not twin.significant.any()
    second_half = alone.handovers.query("time_s >= 4 and outcome != 'unfinished'")
    assert study.runs.steady_success_per_attempt.iloc[-1] == pytest.approx((second_half.outcome == "success").mean())


@pytest.mark.parametrize("odd", [math.inf, math.nan, datetime.date(2024, 5, 31), {1, 2}], ids=str)
def test_a_value_that_the_summary_cannot_hold_is_refused_before_any_run(odd, tmp_path):
    with pytest.raises(udn_sim.InputError, match="use finite numbers or text"):
        compare(["cc-ucb"], vary={"ncl.policy.alpha": [1, odd]})
    assert not (tmp_path / "study").exists()


def test_runs_that_ask_no_policy_go_by_their_event():
    assert set(compare(None, settings={"handover.event": "a3"}, out=None).runs.policy) == {"a3"}
    assert set(compare(None, vary={"handover.event": ["a3", "a4"]}, out=None).runs.policy) == {"cc-ucb"}


def test_a_policys_option_may_be_a_date(tmp_path):
    init = "    def __init__(self, neighbours, rng, *, since):\n        super().__init__(neighbours, rng)\n"
    (tmp_path / "mine.py").write_text(f"{POLICY}{init}        assert since.month == 5\nLENGTH = 3\n")
    assert len(compare(["mine.py,since=2024-05-31"]).runs) == 2


def test_any_workers_and_a_cluster_give_the_same_table(tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "lengths.py").write_text("LENGTH = 3\n")
    (tmp_path / "mine.py").write_text(POLICY + "from lengths import LENGTH\n")
    sys.path.append(str(tmp_path))
    try:
        compare(out="one")
        compare(out="two", workers=2)
        with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
            command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--nthreads=1"]
            command += ["--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
            workers = [subprocess.Popen(command, cwd="elsewhere", stderr=subprocess.DEVNULL) for _ in range(2)]
            try:
                remote = compare(out="dask", workers=None, scheduler=cluster.scheduler_address)
            finally:
                for worker in workers:
                    worker.kill()
                    worker.wait()
        (tmp_path / "lengths.py").write_text("LENGTH = 10 - 9\n")
        assert compare(out="two").summary["reused_runs"] == 2
    finally:
        sys.path.remove(str(tmp_path))
    tables = {name: (tmp_path / name / "runs.csv").read_text() for name in ("one", "two", "dask")}
    assert tables["one"] == tables["dask"] != tables["two"] and not remote.summary["failures"]
    assert udn_sim.run(remote.runs_of("thompson")[0].directory).summary["rounds"] == remote.runs.rounds[0]


def test_only_what_changed_is_run_again(tmp_path, monkeypatch):
    first = compare().runs
    assert compare().summary["reused_runs"] == 4
    (tmp_path / "mine.py").write_text(POLICY + "LENGTH = 1\n")
    edited = compare()
    assert edited.summary["reused_runs"] == 2
    assert (edited.runs.measurements != first.measurements).tolist() == [False, False, True, True]
    (tmp_path / "sites.csv").write_text("x_m,y_m\n0,0\n200,0\n0,200\n")
    assert compare("thompson", seeds=1).runs.cells.tolist() == [3]
    monkeypatch.setattr(provenance, "versions", lambda: {"udn-sim": "99"})
    assert compare("thompson", seeds=1).summary["reused_runs"] == 0


def test_a_checkout_and_a_wheel_of_it_are_the_same_engine(tmp_path, monkeypatch):
    of_checkout, wheel = identity.engine_digest(), shutil.copytree(udn_sim.__path__[0], tmp_path / "udn_sim")
    for shipped in ("policies", "scenarios"):
        shutil.copytree(resources.files(f"udn_sim.{shipped}"), wheel / shipped, dirs_exist_ok=True)
    monkeypatch.setattr(identity, "_PACKAGE", wheel)
    assert identity.engine_digest.__wrapped__() == of_checkout
    (wheel / "clock.py").write_text("")
    assert identity.engine_digest.__wrapped__() != of_checkout


def test_a_killed_study_resumes_to_the_same_table(tmp_path):
    command = [sys.executable, "-m", "udn_sim", "compare", "town.toml", "--seeds=16", "--workers=1", "--out=killed"]
    process = subprocess.Popen(command, start_new_session=True)
    while not list(tmp_path.glob("killed/runs/*-seed2")) and process.poll() is None:
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    with pytest.raises(udn_sim.InputError, match="no finished"):
        udn_sim.load("killed")
    assert 2 <= compare(None, seeds=16, out="killed", workers=2).summary["reused_runs"] < 16
    compare(None, seeds=16)
    assert (tmp_path / "killed/runs.csv").read_text() == (tmp_path / "study/runs.csv").read_text()


def test_a_run_that_raises_or_dies_costs_no_other(tmp_path, capsys):
    (tmp_path / "raises.py").write_text(POLICY)
    (tmp_path / "dies.py").write_text(POLICY.replace("return", "import os; os._exit(9); return"))
    policies = [f"--policy={name}" for name in ("dies.py", "nearest", "raises.py")]
    with pytest.raises(SystemExit, match="2"):
        main(["compare", "town.toml", *policies, "--seeds=1", "--workers=1", "--out=study"])
    study = udn_sim.load("study")
    assert study.runs.policy.tolist() == ["nearest"]
    died, raised = (failure["error"] for failure in study.summary["failures"])
    assert "worker died" in died and "NameError" in raised and "raises.py, line 4" in raised
    assert "2 of the runs failed" in capsys.readouterr().err


def test_a_class_in_memory_runs_and_names_stay_text(tmp_path):
    class Backwards(udn_sim.Policy):
        def propose(self, request):
            return list(range(len(self.neighbours)))[::-1]

    study = compare({"=1+1": Backwards, "<script>": "nearest"}, vary={"cells.0.tier": ["@a"]})
    assert study.runs.policy.tolist() == ["=1+1", "=1+1", "<script>", "<script>"]
    assert "<script>" not in study._repr_html_()
    for name in ("runs", "means", "differences"):
        values = {
            value for row in csv.reader((tmp_path / f"study/{name}.csv").read_text().splitlines()) for value in row
        }
        assert "'@a" in values and not any(value.startswith(("=", "@")) for value in values)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": {"ncl.cost": [0.1, 7]}}, "ncl.cost"),
        ({"vary": {"ncl.cost": 0.1}}, "expected a list"),
        ({"vary": {"seed": [1, 2]}}, "--seeds"),
        ({"seeds": 10**9}, "100,000 runs"),
        ({"baseline": "tompson"}, "did you mean 'thompson'"),
        ({"policies": ["nearest", "gone.py"]}, "no such file"),
    ],
)
def test_a_faulty_study_is_refused_before_anything_runs(tmp_path, options, message):
    with pytest.raises(udn_sim.InputError, match=message):
        compare(**options)
    assert not (tmp_path / "study").exists()


def test_an_oversized_file_is_refused_before_it_is_copied(tmp_path, monkeypatch):
    monkeypatch.setattr("udn_sim.formats.tables.MAX_BYTES", 100)
    (tmp_path / "more.csv").write_text("x_m,y_m\n" + "".join(f"{10 * n},{n * n}\n" for n in range(30)))
    with pytest.raises(udn_sim.InputError, match=r"more\.csv: the file is over the limit"):
        compare(vary={"cells.0.layout.path": ["sites.csv", "more.csv"]})
    assert not (tmp_path / "study").exists()


def test_an_option_cannot_be_both_typed_and_varied():
    with pytest.raises(udn_sim.InputError, match="leave out one"):
        compare("nearest,length=6", vary={"ncl.policy.length": [2, 4]})


def test_modules_beside_a_policy_are_used_kept_and_watched(tmp_path):
    for folder, length in (("long", 3), ("short", 1)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "mine.py").write_text(POLICY + "from sizes import LENGTH\n")
        (tmp_path / folder / "sizes.py").write_text(f"LENGTH = {length}\n")
    study = compare(["long/mine.py", "short/mine.py"], seeds=1)
    [long], [short] = study.runs_of("long/mine.py"), study.runs_of("short/mine.py")
    assert [run.rounds.proposed.map(len).max() for run in (long, short)] == [3, 1]
    (tmp_path / "long/sizes.py").write_text("LENGTH = 2\n")
    assert udn_sim.run(long.directory).rounds.proposed.map(len).max() == 3
    assert compare(["long/mine.py", "short/mine.py"], seeds=1).summary["reused_runs"] == 1


def test_intervals_match_scipy_and_cover_at_their_level():
    values = np.random.default_rng(1).normal(3, 2, (20_000, 5))
    found, expected = statistics.t_intervals(values), stats.ttest_1samp(values, 0, axis=1)
    assert found["p"] == pytest.approx(expected.pvalue)
    assert found["high"] == pytest.approx(expected.confidence_interval().high)
    assert ((found["low"] < 3) & (found["high"] > 3)).mean() == pytest.approx(0.95, abs=0.005)


def test_intervals_cover_at_about_their_level_on_simulated_runs():
    study = compare("nearest", seeds=60, out=None, workers=2)
    population = study.runs.measurements_per_ue_minute.to_numpy()
    found = statistics.t_intervals(np.random.default_rng(1).choice(population, (5000, 10)))
    assert ((found["low"] < population.mean()) & (population.mean() < found["high"])).mean() == pytest.approx(
        0.95, abs=0.025
    )


def test_two_equal_differences_prove_nothing():
    assert statistics.t_intervals(np.array([[0.3, 0.3], [0, 0]]))["p"].tolist() == [0.5, 1]


def test_holm_by_hand():
    assert statistics.holm(np.array([0.04, np.nan, 0.01, 0.03])) == pytest.approx(
        [0.06, np.nan, 0.03, 0.06], nan_ok=True
    )
