"""`udn-sim new`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from udn_sim.errors import InputError

_SUFFIXES = {"policy": ".py", "scenario": ".toml"}
_NEXT_COMMANDS = {"policy": ("check-policy", "run downtown --policy"), "scenario": ("check", "run")}


def new(
    what: Annotated[
        str, typer.Argument(metavar="[policy|scenario]", help="What to write. A FILE's suffix can say it instead.")
    ] = "policy",
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Default: my_policy.py or my_scenario.toml.")
    ] = None,
) -> None:
    """Write a working, commented policy or scenario to start from."""
    if what not in _SUFFIXES:
        by_suffix = [kind for kind, suffix in _SUFFIXES.items() if Path(what).suffix == suffix]
        if file or not by_suffix:
            raise InputError(f"expected policy or scenario, or else one file ending in .py or .toml, not '{what}'")
        what, file = by_suffix[0], Path(what)
    suffix, file = _SUFFIXES[what], file or Path(f"my_{what}")
    if file.suffix not in ("", suffix) or file.name in ("", ".."):
        raise InputError(f"{file}: the name of a {what}'s file must end in {suffix}")
    file, template = file.with_suffix(suffix), Path(__file__).with_name(f"new_{what}{suffix}").read_bytes()
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with file.open("xb") as stream:
            stream.write(template)
    except FileExistsError:
        raise InputError(f"{file} already exists; choose another name, as in: udn-sim new other{suffix}") from None
    print(f"Wrote {file}. Try it with:")
    for command in _NEXT_COMMANDS[what]:
        print(f"  udn-sim {command} {shlex.quote(str(file))}")
