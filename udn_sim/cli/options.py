"""Arguments that several commands share."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from udn_sim.schema.text import parse_setting

Scenario = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A TOML file, a run's directory or a shipped name such as downtown.")
]
Policy = Annotated[
    str | None,
    typer.Option(
        "--policy",
        metavar="P",
        help="A shipped name, file.py, file.py:Class or module:Class, with options after commas: cc-ucb,alpha=0.5.",
    ),
]
Seed = Annotated[int | None, typer.Option("--seed", metavar="N", help="In place of the scenario's seed.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key, as in ues.0.count=50. May be repeated."),
]
Policies = Annotated[
    list[str] | None, typer.Option("--policy", metavar="P", help="A policy, as for `run`. May be repeated.")
]
Out = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="Where results go. Default: a new one in runs/.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results there.")]


def parsed(settings: list[str] | None) -> dict[str, Any]:
    return dict(map(parse_setting, settings or ()))


def warn_of_unused_policy(policy: str) -> None:
    print(
        f"Warning: --policy {policy} has no effect, as UEs measure all cells in this scenario and no list is asked "
        "for. To use it, add --set handover.neighbours=list.",
        file=sys.stderr,
    )
