"""From `udn-sim new` to a policy in a package of its own."""

import os
import shlex
import sys
from pathlib import Path

import pytest

import udn_sim
from udn_sim.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def call(line, status=0):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed.out + printed.err

    return call


@pytest.mark.parametrize(
    ("words", "file"),
    [
        ("", "my_policy.py"),
        ("scenario", "my_scenario.toml"),
        ("policy mine", "mine.py"),
        ("a/b.py", "a/b.py"),
        ("town.toml", "town.toml"),
    ],
)
def test_new_writes_once_and_never_overwrites(cli, words, file):
    cli(f"new {words}")
    assert ("class MyPolicy" if file.endswith(".py") else "[[cells]]") in Path(file).read_text(encoding="utf-8")
    Path(file).write_text("mine")
    assert "already exists" in cli(f"new {words}", status=2)
    assert Path(file).read_text() == "mine"


@pytest.mark.parametrize("words", ["polcy", "notes.txt", "scenario a.py", "a.py b.py", "policy ."])
def test_new_refuses_what_is_unclear(cli, words):
    assert "Error: " in cli(f"new {words}", status=2) and os.listdir() == []


@pytest.mark.parametrize("file", ["'my own.py'", "town.toml"])
def test_the_commands_that_new_suggests_work(cli, file):
    check, run = (line.removeprefix("  udn-sim ") for line in cli(f"new {file}").splitlines()[1:])
    findings = cli(check)
    assert "Warning" not in findings and "skipped" not in findings
    cli(f"{run} --set duration_s=10 --out out")
    assert udn_sim.load("out").summary["handover_successes"] > 0


def test_check_policy_names_the_check_and_the_line(cli):
    lines = ["from udn_sim import Policy", "class Mine(Policy):", "    def propose(self, request):"]
    Path("mine.py").write_text("\n".join([*lines, "        return [self.neighbours.costs.argmin()]"]))
    printed = cli("check-policy mine.py", status=2)
    assert "passed   valid lists" in printed and "(mine.py, line 4)" in printed
    assert printed.endswith("failed these checks: short lists, no arm\n")


def test_another_package_adds_a_policy_by_entry_point(cli, tmp_path, monkeypatch):
    info = tmp_path / "site" / "their_lists-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: their-lists\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[udn_sim.policies]\nfirst-few = their_lists:FirstFew\nnearest = their_lists:FirstFew\nbroken = absent:Gone\n"
    )
    (info.parent / "their_lists.py").write_text(
        "from udn_sim import Policy\n"
        "class FirstFew(Policy):\n"
        "    'The lowest ids.'\n"
        "    def __init__(self, neighbours, rng, *, length=1):\n"
        "        self.arms = range(len(neighbours))[:length]\n"
        "    def propose(self, request):\n"
        "        return self.arms[: request.max_length]\n"
    )
    monkeypatch.syspath_prepend(info.parent)
    about = {line.split()[0]: " ".join(line.split()[1:]) for line in cli("list").splitlines()}
    assert about["first-few"] == "The lowest ids." != about["nearest"]
    assert "No module named 'absent'" in about["broken"]
    assert "passed   determinism" in cli("check-policy first-few")
    run = udn_sim.run("downtown", "first-few,length=2", settings={"duration_s": 3})
    assert set(run.rounds.proposed.map(len)) == {2}
