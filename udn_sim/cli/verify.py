"""`udn-sim verify`."""

from pathlib import Path
from typing import Annotated

import typer

import udn_sim
from udn_sim.cli.terminal import progress_bar

MISSED = 1


def verify(
    out: Annotated[
        Path | None, typer.Option("--out", metavar="DIR", help="Write the table and the calibration curves there.")
    ] = None,
    parts: Annotated[
        list[str] | None,
        typer.Option("--part", metavar="NAME", help="Only vectors, calibration, channel or network. May be repeated."),
    ] = None,
) -> None:
    """Compare the models with outside figures, and fail on a miss."""
    with progress_bar("verify") as progress:
        result = udn_sim.verify(out, parts=parts, progress=progress)
    print(repr(result) + (f"\n\nResults: {out}" if out else ""))
    if not result.passed:
        raise typer.Exit(MISSED)
