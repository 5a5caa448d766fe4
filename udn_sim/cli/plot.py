"""`udn-sim plot`."""

from pathlib import Path
from typing import Annotated, Any

import typer


def plot(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A directory of results.")],
    kind: Annotated[
        str | None,
        typer.Option(
            "--kind",
            metavar="KIND",
            help="`udn-sim list` names the kinds. Default: success-map for a run, regret for a game.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A .png, .svg, .pdf or .geojson. Default: a PNG in DIR, named after kind and options."
        ),
    ] = None,
    per: Annotated[
        str | None, typer.Option(metavar="attempt|round", help="What a map's rate is taken over. Default: attempt.")
    ] = None,
    bin_m: Annotated[
        float | None, typer.Option(metavar="METRES", help="Side of a map's bins. Default: to suit the evidence.")
    ] = None,
    min_attempts: Annotated[int | None, typer.Option(metavar="N", help="Bins with fewer are grey. Default: 5.")] = None,
    bin_s: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Interval of a run's curves. Default: to suit the evidence."),
    ] = None,
    cell: Annotated[int | None, typer.Option(metavar="N", help="Whose cell-list. Default: the busiest cell.")] = None,
    log_steps: Annotated[bool, typer.Option("--log-steps", help="Draw regret on a logarithmic axis of steps.")] = False,
) -> None:
    """Draw a picture of saved results."""
    from udn_sim import plots
    from udn_sim.results.loading import load

    options: dict[str, Any] = {"per": per, "bin_m": bin_m, "min_attempts": min_attempts, "bin_s": bin_s, "cell": cell}
    given = {name: value for name, value in options.items() if value is not None}
    given |= {"log_steps": True} if log_steps else {}
    result = load(directory)
    kind = kind or plots.default_kind(result)
    # Each option shows in the name, so that no picture replaces a different one.
    parts = [name if value is True else f"{name}-{value}".removesuffix(".0") for name, value in given.items()]
    out = out or directory / f"{'-'.join([kind, *parts])}.png".replace("_", "-")
    plots.plot(result, kind, out, **given)
    print(out)
