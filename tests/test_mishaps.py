"""Ctrl-C, a full disk, a cache that cannot be written and rivals for one directory lose and corrupt nothing."""

import contextlib
import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import udn_sim
from udn_sim import InputError
from udn_sim.api import resolve
from udn_sim.results.directory import staged
from udn_sim.simulation import Simulation

resource = pytest.importorskip("resource", reason="needs POSIX limits and signals")

SCENARIO = """
duration_s = 5
area = { width_m = 300, height_m = 300 }
ues = [{ count = 10, mobility = { speed_kmh = 80 } }]
"""
# It says when it is under way, and then waits for the file `go`.
WAITING = """
import os, time
from udn_sim import Policy
class Waiting(Policy):
    def propose(self, request):
        open("under way", "w").close()
        while not os.path.exists("go"):
            time.sleep(0.01)
        return [0]
"""
KERNEL = "from udn_sim import draws\nprint(0 < draws.uniform_at(1, 2) < 1)\n"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiny.toml").write_text(SCENARIO)
    Path("waiting.py").write_text(WAITING)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    (folder / "tiny.toml").write_text(SCENARIO)
    return udn_sim.run(folder / "tiny.toml", out=folder / "out").directory


@pytest.fixture
def earlier(finished):
    """What `out` holds: a run, and a file of the user's."""
    shutil.copytree(finished, "out")
    Path("out/notes.txt").write_text("mine")
    return contents("out")


def contents(directory):
    return {path: path.is_file() and path.read_bytes() for path in Path(directory).rglob("*")}


@contextlib.contextmanager
def under_way(*arguments):
    with subprocess.Popen(
        [sys.executable, "-m", "udn_sim", *arguments, "tiny.toml", "--policy=waiting.py", "--out=out"],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Background jobs inherit "ignore".
    ) as process:
        try:
            while not Path("under way").exists():
                with pytest.raises(subprocess.TimeoutExpired):
                    process.wait(0.05)
            yield process
        finally:
            Path("go").touch()


@contextlib.contextmanager
def room_for(size_bytes):
    """No file can grow past this."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_neither_a_rival_nor_ctrl_c_harms_the_run_that_is_being_overwritten(earlier):
    with under_way("run", "--overwrite") as process:
        for rival in (lambda: udn_sim.run("tiny.toml", out="out", overwrite=True), compare):
            with pytest.raises(InputError, match="another run is writing"):
                rival()
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 130
    assert contents("out") == earlier


def test_a_killed_run_keeps_the_earlier_one_and_blocks_no_later_one(earlier):
    with under_way("run", "--overwrite") as process:
        process.kill()
    assert earlier.items() <= contents("out").items()
    assert udn_sim.run("tiny.toml", seed=2, out="out", overwrite=True).summary["seed"] == 2
    assert contents("out").keys() == earlier.keys()


def compare(**options):
    return udn_sim.compare("tiny.toml", "waiting.py", **{"seeds": 1, "workers": 1, "out": "out"} | options)


def test_a_study_keeps_a_rival_out_and_resumes_after_ctrl_c(monkeypatch):
    monkeypatch.setattr("udn_sim.plots.report.write_report", lambda study: None)  # It has tests of its own.
    with under_way("compare", "--seeds=1", "--workers=1") as process:
        with pytest.raises(InputError, match="another run is writing"):
            compare()
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 130
    with pytest.raises(InputError, match="no finished"):
        udn_sim.load("out")
    with pytest.raises(InputError, match="holds a study"):
        udn_sim.run("tiny.toml", out="out", overwrite=True)
    assert len(compare().runs) == 1
    with room_for(1000), pytest.raises(OSError, match="too large"):
        compare()
    assert compare().summary["reused_runs"] == 1


WRITERS = {
    "run": lambda: udn_sim.run("tiny.toml", "waiting.py", out="out", overwrite=True),
    "game": lambda: udn_sim.bandit({"p": [1], "q": [1], "cost": 0.1, "steps": 9}, "nearest", out="out", overwrite=True),
    "paper": lambda: udn_sim.paper(steps=9, runs=1, out="out", overwrite=True),
    "study": compare,
}


@pytest.mark.parametrize("held", WRITERS)
def test_no_kind_of_result_replaces_another(held, monkeypatch):
    monkeypatch.setattr("udn_sim.plots.report.write_report", lambda study: None)  # It has tests of its own.
    Path("go").touch()
    WRITERS[held]()
    before = contents("out")
    for kind in WRITERS.keys() - {held}:
        with pytest.raises(InputError, match=f"holds a {held}, which a {kind} cannot replace"):
            WRITERS[kind]()
        assert contents("out") == before


@pytest.mark.parametrize("size_bytes", [0, 4000, 20_000], ids=["at once", "in the tables", "in the map"])
def test_a_full_disk_keeps_the_run_that_was_to_be_overwritten(earlier, size_bytes):
    with room_for(size_bytes), pytest.raises(OSError, match="too large"):
        udn_sim.run("tiny.toml", seed=2, out="out", overwrite=True)
    assert contents("out") == earlier


@pytest.mark.parametrize("mishap", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_mishap_at_any_step_of_the_swap_brings_the_old_files_back(earlier, monkeypatch, mishap):
    rename, names = Path.rename, ["rounds.parquet", "cells.parquet", "summary.json"]
    for failing_step in range(2 * len(names)):
        steps = itertools.count()

        def rename_and_fail(source, target, steps=steps, failing_step=failing_step):
            rename(source, target)
            if next(steps) == failing_step:
                raise mishap

        monkeypatch.setattr(Path, "rename", rename_and_fail)
        with pytest.raises(type(mishap)), staged(Path("out"), "run", names, overwrite=True) as folder:
            for name in names:
                (folder / name).write_text("new")
        assert contents("out") == earlier


@pytest.mark.parametrize(
    ("cache", "size_bytes"), [("tiny.toml/cache", resource.RLIM_INFINITY), ("cache", 100)], ids=["read-only", "full"]
)
def test_a_kernel_runs_without_a_cache_and_writes_nothing_beside_its_source(cache, size_bytes):
    Path("kernel.py").write_text(KERNEL)
    # A folder below a file is closed even to root.
    environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(cache).absolute()), "PYTHONDONTWRITEBYTECODE": "1"}
    with room_for(size_bytes):
        done = subprocess.run([sys.executable, "kernel.py"], env=environment, capture_output=True, text=True)
    assert done.stdout == "True\n", done.stderr
    assert not [*Path().rglob("*.nbc"), *Path(udn_sim.__file__).parent.rglob("*.nbc")]


def test_a_users_kernel_never_runs_stale_code():
    Path("lib").mkdir()
    Path("mine.py").write_text(
        "from udn_sim.compiled import kernel\nfrom lib.weights import W\n"
        "@kernel\ndef weigh(x):\n    return W * x\nprint(weigh(3))\n"
    )
    for weight in (2, 70):
        Path("lib/weights.py").write_text(f"W = {weight}")
        done = subprocess.run([sys.executable, "mine.py"], capture_output=True, text=True)
        assert done.stdout == f"{3 * weight}\n", done.stderr


def test_quiet_ues_return_to_python_often_enough_for_ctrl_c(tmp_path):
    quiet = {"duration_s": 3600, "ues": [{"count": 1000, "mobility": "static"}], "handover": {"event": "a3"}}
    network = Simulation(*resolve(quiet, None, None, {"handover.offset_db": 30}), tmp_path).network

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        network.run(interrupt)
    assert network.receivers.schedule.next_ticks.sum() < 5_000_000  # Of 90 million.
