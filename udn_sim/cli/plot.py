"""`udn-sim plot`."""

from pathlib import Path
from typing import Annotated, Any

import typer


def plot(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A run's directory.")],
    kind: Annotated[
        str, typer.Option("--kind", metavar="KIND", help="`udn-sim list` names the kinds.")
    ] = "success-map",
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .png, .svg or .pdf. Default: a PNG in DIR, named after kind and options."),
    ] = None,
    per: Annotated[
        str | None, typer.Option(metavar="attempt|round", help="What the rate is taken over. Default: attempt.")
    ] = None,
    bin_m: Annotated[
        float | None, typer.Option(metavar="METRES", help="Side of a bin. Default: to suit the evidence.")
    ] = None,
    min_attempts: Annotated[int | None, typer.Option(metavar="N", help="Bins with fewer are grey. Default: 5.")] = None,
) -> None:
    """Draw a picture of saved results."""
    from udn_sim import plots

    options: dict[str, Any] = {"per": per, "bin_m": bin_m, "min_attempts": min_attempts}
    given = {name: value for name, value in options.items() if value is not None}
    # Each option shows in the name, so that no picture replaces a different one.
    parts = [kind, *(f"{name}-{value}".removesuffix(".0").replace("_", "-") for name, value in given.items())]
    out = out or directory / f"{'-'.join(parts)}.png"
    plots.plot(directory, kind, out, **given)
    print(out)
