"""`udn-sim run`."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from udn_sim.cli import options
from udn_sim.cli.terminal import progress_bar

RUNS = Path("runs")
_LONGEST_PART = 30  # Two of them fit a file name's 255 bytes in any script.


def run(
    scenario: options.Scenario,
    policy: options.Policy = None,
    seed: options.Seed = None,
    settings: options.Settings = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where results go. Default: a new runs/NAME-POLICY-seedN.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace earlier results there.")] = False,
    csv: Annotated[bool, typer.Option("--csv", help="Write the tables as CSV as well.")] = False,
    threads: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Default: all cores. Results do not depend on it.")
    ] = None,
) -> None:
    """Run a scenario, save its results and draw its success map."""
    from udn_sim import api
    from udn_sim.results.run import SUCCESS_MAP
    from udn_sim.schema.loading import as_tables, load_scenario
    from udn_sim.schema.text import policy_label

    changes = options.parsed(settings)
    resolved = load_scenario(scenario, changes | ({"ncl.policy": policy} if policy else {}), seed)
    if policy and not resolved.handover.uses_lists:
        options.warn_of_unused_policy(policy)
    method = policy_label(as_tables(resolved.ncl.policy)) if resolved.handover.uses_lists else resolved.handover.event
    name = f"{_file_safe(resolved.name)}-{_file_safe(method.replace('.py', ''))}-seed{resolved.seed}"
    place = contextlib.nullcontext(out or RUNS / name) if out or overwrite else _new_directory(RUNS / name)
    with place as directory, progress_bar(_file_safe(resolved.name)) as progress:
        result = api.run(
            scenario,
            policy,
            seed,
            settings=changes,
            out=directory,
            overwrite=overwrite,
            csv=csv,
            threads=threads,
            progress=progress,
        )
    print(f"{result!r}\n\nResults: {directory}\nMap:     {directory / SUCCESS_MAP}")


def _file_safe(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text)[:_LONGEST_PART].strip("-.") or "run"


@contextlib.contextmanager
def _new_directory(wanted: Path) -> Iterator[Path]:
    """Making it is what claims a name, so two runs that start together cannot take the same one."""
    from udn_sim.results.directory import unused

    wanted.parent.mkdir(parents=True, exist_ok=True)
    while True:
        directory = unused(wanted)
        with contextlib.suppress(FileExistsError):
            directory.mkdir()
            break
    try:
        yield directory
    finally:
        with contextlib.suppress(OSError):
            directory.rmdir()  # Succeeds only if the run left nothing.
