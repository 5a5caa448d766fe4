"""`udn-sim radio-map`."""

from pathlib import Path
from typing import Annotated

import typer

import udn_sim
from udn_sim.cli import options


def radio_map(
    scenario: options.Scenario,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .npz file to write.")],
    step_m: Annotated[float, typer.Option(metavar="METRES", help="Spacing of the grid.")] = 2.0,
    seed: options.Seed = None,
    settings: options.Settings = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Export a scenario's path loss, antennas and shadowing as a radio map."""
    udn_sim.export_radio_map(scenario, out, step_m, seed, settings=options.parsed(settings), overwrite=overwrite)
    print(out)
