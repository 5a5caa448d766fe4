"""The commands, and the notebook, as a user meets them."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import textwrap
from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest

import udn_sim
from udn_sim.cli import main

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "udn_sim"]
SCENARIO = """
duration_s = 10
area = { width_m = 300, height_m = 300 }
cells = [{ layout = { kind = "file", path = "sites.csv" } }]
ues = [{ count = 10, mobility = { kind = "straight", speed_kmh = 50 } }]
"""
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, devices or terminals")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "tiny.toml").write_text(SCENARIO)
    (tmp_path / "sites.csv").write_text("x_m,y_m\n75,75\n225,75\n75,225\n225,225\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])


@pytest.fixture
def cli(capsys):
    def call(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return call


def write_policy(body, file="mine.py"):
    head = "from udn_sim import Policy\nclass Mine(Policy):\n    def propose(self, request):\n"
    Path(file).write_text(head + textwrap.indent(body, " " * 8))


def test_run_saves_results_and_says_where(cli):
    printed = cli("run", "tiny.toml", "--policy", "nearest", "--seed", "7", "--set", "ues.0.count=12", "--csv")
    directory = Path("runs/tiny-nearest-seed7")
    assert "tiny with nearest: 4 cells, 12 UEs, 10 s, seed 7" in printed.out
    assert str(directory / "success-map.png") in printed.out
    assert (directory / "success-map.png").read_bytes().startswith(b"\x89PNG")
    assert len(pd.read_csv(directory / "handovers.csv")) == udn_sim.load(directory).summary["handover_attempts"] > 0


def test_default_directories_have_safe_names_and_are_never_reused(cli):
    for _ in range(2):
        printed = cli("run", "tiny.toml", "--set", "name=../[/red] a:smile:", "--policy", "cc-ucb,alpha=0.5")
    assert sorted(os.listdir("runs")) == ["red-a-smile-cc-ucb-alpha-0.5-seed1", "red-a-smile-cc-ucb-alpha-0.5-seed1-2"]
    assert printed.out.startswith("../[/red] a:smile: with")


def test_a_run_that_loses_the_race_for_a_name_takes_the_next(cli, monkeypatch):
    from udn_sim.results.directory import unused

    def taken_meanwhile(wanted):
        free = unused(wanted)
        wanted.mkdir(exist_ok=True)
        return free

    monkeypatch.setattr("udn_sim.results.directory.unused", taken_meanwhile)
    cli("run", "tiny.toml")
    assert os.listdir("runs/tiny-cc-ucb-seed1") == []
    assert Path("runs/tiny-cc-ucb-seed1-2/summary.json").exists()


def test_results_are_overwritten_only_on_request(cli):
    cli("run", "tiny.toml", "--out", "out")
    assert "--overwrite" in cli("run", "tiny.toml", "--out", "out", "--seed", "2", status=2).err
    assert udn_sim.load("out").summary["seed"] == 1
    cli("run", "tiny.toml", "--out", "out", "--seed", "2", "--overwrite")
    assert udn_sim.load("out").summary["seed"] == 2


def test_a_saved_scenario_gives_the_same_tables_from_elsewhere(cli, monkeypatch):
    write_policy("return self.rng.permutation(len(self.neighbours))")
    cli("run", "tiny.toml", "--policy", "mine.py", "--seed", "5", "--out", "first")
    for file in ("tiny.toml", "sites.csv", "mine.py"):
        os.remove(file)
    os.renames("first", "elsewhere/moved")
    monkeypatch.chdir("elsewhere")
    cli("run", "moved/scenario.toml", "--out", "again")
    first, again = udn_sim.load("moved"), udn_sim.load("again")
    assert len(first.handovers) > 0
    for table in ("cells", "neighbours", "rounds", "handovers", "link_failures", "attachments"):
        pd.testing.assert_frame_equal(first.table(table), again.table(table), check_exact=True)


def test_a_module_in_the_current_directory_can_be_the_policy(cli):
    write_policy("return [0]", "local_policy.py")
    assert "with local_policy:Mine" in cli("run", "tiny.toml", "--policy", "local_policy:Mine").out


@pytest.mark.parametrize("command", ["run", "check"])
def test_a_policy_that_is_never_asked_is_pointed_out(cli, command):
    assert "no effect" in cli(command, "tiny.toml", "--set", "handover.event=a3", "--policy", "nearest").err


def test_a_run_without_handovers_says_why(cli):
    assert "No handover was attempted" in cli("run", "tiny.toml", "--set", "handover.gamma_dbm=0").out


@pytest.mark.parametrize("command", ["run", "check"])
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("tiny.toml --set handover.gama_dbm=-90", ["handover.gama_dbm", "did you mean 'gamma_dbm'"]),
        ("tiny.toml --set duration_s=nan", ["duration_s", "finite"]),
        ("tiny.toml --set ues.0.count=-1", ["ues.0.count"]),
        ("tiny.toml --set [/bold]", ["KEY=VALUE", "[/bold]"]),
        ("tiny.toml --set cells.0.layout.path=gone.csv", ["gone.csv", "no such file"]),
        ("gone.toml", ["gone.toml", "no such file"]),
        ("sites.csv", ["sites.csv", "not valid TOML"]),
        ("downtwon", ["did you mean 'downtown'"]),
        ("tiny.toml --policy neerest", ["did you mean 'nearest'"]),
        ("tiny.toml --policy cc-ucb,alfa=1", ["did you mean 'alpha'"]),
        ("tiny.toml --policy gone.py", ["gone.py"]),
        ("tiny.toml --policy gone:Mine", ["No module named 'gone'"]),
    ],
)
def test_bad_input_gets_one_message(cli, command, arguments, words):
    printed = cli(command, *arguments.split(), status=2)
    assert printed.out == "" and printed.err.count("\n") == 1
    assert [word for word in words if word not in printed.err] == []
    assert not list(Path().glob("runs/*"))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return [99]", "arm 99 is unknown"),
        ("return [0, 0]", "repeated"),
        ("return None", "whole numbers"),
        ("return 1 / 0", "division by zero (mine.py, line 4)"),
        ("return (", "SyntaxError"),
    ],
)
def test_a_faulty_policy_is_named_and_leaves_nothing(cli, body, words):
    write_policy(body)
    message = cli("run", "tiny.toml", "--policy", "mine.py", status=2).err
    assert "mine.py" in message and words in message
    assert not list(Path().glob("runs/*"))


def test_a_place_that_cannot_be_written_gets_one_message(cli):
    assert "sites.csv" in cli("run", "tiny.toml", "--out", "sites.csv/out", status=2).err


def test_a_full_disk_gets_one_message_and_leaves_nothing(cli, monkeypatch):
    def no_space(*_):
        raise OSError(28, "as a library might word it")

    monkeypatch.setattr(Path, "write_bytes", no_space)
    assert cli("run", "tiny.toml", "--out", "out", status=2).err.endswith("Error: No space left on device\n")
    assert not Path("out").exists()


@posix_only
def test_ctrl_c_leaves_nothing():
    write_policy("print('under way', flush=True)\nreturn []")
    arguments = ["run", "tiny.toml", "--policy", "mine.py", "--set", "duration_s=1e6"]
    with subprocess.Popen(
        [*COMMAND, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Background jobs inherit "ignore".
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, message = process.communicate()
    assert process.returncode == 130
    assert message.endswith("Interrupted.\n") and "Traceback" not in message
    assert os.listdir("runs") == []


@posix_only
def test_a_terminal_gets_a_progress_bar_with_the_log_on_lines_of_its_own():
    write_policy("import logging\nif not request.round_id: logging.getLogger('udn_sim').warning('[/x] hi')\nreturn []")
    screen, terminal = os.openpty()
    arguments, shown = [*COMMAND, "run", "tiny.toml", "--policy", "mine.py"], b""
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as run:
        os.close(terminal)
        with contextlib.suppress(OSError):  # How Linux says that the other side has closed.
            while more := os.read(screen, 4096):
                shown += more
        os.close(screen)
        assert b"\x1b" not in run.stdout.read()
    assert b"100%" in shown
    assert b"\x1b[2K[/x] hi\r\n" in shown  # The bar's line is erased first.


def test_plot_keeps_the_runs_own_map(cli):
    cli("run", "tiny.toml", "--out", "out")
    own = Path("out/success-map.png").read_bytes()
    cli("plot", "out")
    other = Path(cli("plot", "out", "--per", "round", "--bin-m", "50").out.strip())
    assert other == Path("out/success-map-per-round-bin-m-50.png")
    assert Path("out/success-map.png").read_bytes() == own != other.read_bytes()
    cli("plot", "out", "--out", "map.pdf")
    assert Path("map.pdf").read_bytes().startswith(b"%PDF")


def test_plot_needs_a_finished_run(cli):
    assert "no finished run" in cli("plot", ".", status=2).err


def test_check_prints_json_or_words(cli):
    report = json.loads(cli("check", "tiny.toml", "--json", "--set", "area.width_m=400").out)
    assert [report[key] for key in ("cells", "ues", "width_m", "height_m")] == [4, 10, 400, 300]
    words = cli("check", "tiny.toml", "--set", "handover.gamma_dbm=0").out
    assert "300 x 300 m" in words and "Warning: at 100% of the UEs' places no cell reaches γ" in words


def test_list_and_version(cli):
    assert {"downtown", "cc-ucb", "most-used", "nearest", "random", "success-map"} <= set(cli("list").out.split())
    assert cli("--version").out == f"udn-sim {metadata.version('udn-sim')}\n"


def output_and_imports(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, text=True
    )
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    output, imported = output_and_imports("--help")
    assert "Usage: udn-sim" in output and "typer" in imported
    assert not imported & {"numpy", "numba", "pandas", "pydantic", "matplotlib", "rich"}


def test_a_run_with_a_warm_cache_loads_no_more_than_it_needs(cli):
    command = "run", "downtown", "--set", "duration_s=1"
    cli(*command)
    output, imported = output_and_imports(*command)
    assert "Results:" in output and "numba" in imported
    assert not imported & {"numba.np.arraymath", "scipy.linalg", "networkx", "matplotlib.pyplot"}


def test_the_docs_name_every_file_column_and_figure(cli):
    cli("run", "tiny.toml", "--out", "out")
    run, page = udn_sim.load("out"), (ROOT / "docs" / "results.md").read_text(encoding="utf-8")
    tables = [path.stem for path in Path("out").glob("*.parquet") if path.stem != "scenery"]
    names = [*os.listdir("out"), *(key.removesuffix("_per_ue_minute") for key in run.summary)]
    names += [column for table in tables for column in run.table(table)]
    assert [name for name in names if f"`{name}`" not in page] == []
