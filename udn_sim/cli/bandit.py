"""`udn-sim bandit` and `udn-sim paper`."""

from pathlib import Path
from typing import Annotated

import typer

import udn_sim
from udn_sim.cli import options
from udn_sim.cli.places import directory_for, file_safe
from udn_sim.cli.terminal import progress_bar


def bandit(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A TOML file with p, q and cost by arm.")],
    policies: options.Policies = None,
    seed: options.Seed = None,
    settings: options.Settings = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Play the paper's abstract game, and draw the regret."""
    changes, name = options.parsed(settings), file_safe(Path(file).stem)
    with directory_for(out, name, overwrite) as directory, progress_bar(name) as progress:
        result = udn_sim.bandit(
            file, policies or ["cc-ucb"], seed, settings=changes, out=directory, overwrite=overwrite, progress=progress
        )
    print(f"{result!r}\n\nResults: {directory}")


def paper(
    steps: Annotated[int, typer.Option(metavar="N", help="Steps of each run.")] = 200_000,
    runs: Annotated[int, typer.Option(metavar="N", help="Runs to average over.")] = 20,
    seed: Annotated[int, typer.Option(metavar="N")] = 1,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Reproduce the paper's Fig. 1 and Tables I and II."""
    with directory_for(out, "paper", overwrite) as directory, progress_bar("paper") as progress:
        result = udn_sim.paper(steps=steps, runs=runs, seed=seed, out=directory, overwrite=overwrite, progress=progress)
    print(f"{result!r}\n\nResults: {directory}")
