"""`udn-sim plot`."""

import zlib
from pathlib import Path
from typing import Annotated, Any

import typer

from udn_sim.cli.options import parsed
from udn_sim.cli.places import file_safe


def plot(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A directory of results.")],
    kind: Annotated[
        str | None,
        typer.Option(
            "--kind",
            metavar="KIND",
            help="`udn-sim list` names the kinds. Default: success-map for a run or a study, regret for a game.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A .png, .svg, .pdf or .geojson; for a replay, .html or .gif. Default: a file in DIR.",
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
    cell: Annotated[
        str | None, typer.Option(metavar="ID", help="Whose cell-list (default: the busiest) or graph (default: all).")
    ] = None,
    ue: Annotated[
        int | None, typer.Option(metavar="N", help="Whose timeline (default: one that failed); whom a replay follows.")
    ] = None,
    from_s: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Start of a timeline (default: before a failure) or a replay."),
    ] = None,
    until_s: Annotated[float | None, typer.Option(metavar="SECONDS", help="End of a timeline or a replay.")] = None,
    max_ues: Annotated[int | None, typer.Option(metavar="N", help="How many UEs a replay shows.")] = None,
    log_steps: Annotated[bool, typer.Option("--log-steps", help="Draw regret on a logarithmic axis of steps.")] = False,
    policies: Annotated[
        list[str] | None, typer.Option("--policy", metavar="P", help="Draw only this policy. May be repeated.")
    ] = None,
    figures: Annotated[
        list[str] | None,
        typer.Option("--figure", metavar="NAME", help="A study's figure, as in means.csv. May be repeated."),
    ] = None,
    setting: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="A varied key's value. May be repeated. Default: its first."),
    ] = None,
    phase: Annotated[
        str | None, typer.Option(metavar="whole|learning|steady", help="Of intervals or a sweep. Default: whole.")
    ] = None,
    along: Annotated[str | None, typer.Option(metavar="KEY", help="A sweep's key. Default: the first free.")] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="P", help="What a difference map subtracts. Default: the study's baseline.")
    ] = None,
    paired: Annotated[bool, typer.Option("--paired", help="Draw intervals of differences from the baseline.")] = False,
) -> None:
    """Draw a picture of saved results."""
    from udn_sim import plots
    from udn_sim.results.loading import load

    options: dict[str, Any] = {"per": per, "bin_m": bin_m, "min_attempts": min_attempts, "bin_s": bin_s, "cell": cell}
    options |= {"ue": ue, "from_s": from_s, "until_s": until_s, "max_ues": max_ues}
    options |= {"policies": policies, "figures": figures, "setting": setting, "phase": phase, "along": along}
    options |= {"baseline": baseline, "paired": paired or None, "log_steps": log_steps or None}
    given = {name: value for name, value in options.items() if value is not None}
    result = load(directory)
    kind = kind or plots.default_kind(result)
    # Each option shows in the name, so that no picture replaces a different one.
    parts = [_in_name(name, value) for name, value in given.items()]
    suffix = plots.KINDS[kind].suffix if kind in plots.KINDS else ""
    out = out or directory / f"{'-'.join([kind, *parts])}{suffix}".replace("_", "-")
    plots.plot(result, kind, out, **given | ({"setting": parsed(setting)} if setting else {}))
    print(out)


def _in_name(option: str, value: Any) -> str:
    if not isinstance(value, str | list):
        return option if value is True else f"{option}-{value}".removesuffix(".0")
    text = value if isinstance(value, str) else "-".join(value)
    safe = file_safe(text)
    # Cleaning and cutting can make two texts the same.
    return f"{option}-{safe}" if safe == text.replace("=", "-") else f"{option}-{safe}-{zlib.crc32(text.encode()):08x}"
