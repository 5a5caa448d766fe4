"""`udn-sim run`."""

from pathlib import Path
from typing import Annotated

import typer

from udn_sim.cli import options
from udn_sim.cli.places import directory_for, file_safe
from udn_sim.cli.terminal import progress_bar


def run(
    scenario: options.Scenario,
    policy: options.Policy = None,
    seed: options.Seed = None,
    settings: options.Settings = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where results go. Default: a new runs/NAME-POLICY-seedN.")
    ] = None,
    overwrite: options.Overwrite = False,
    csv: Annotated[bool, typer.Option("--csv", help="Write the tables as CSV as well.")] = False,
    threads: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Default: all cores. Results do not depend on it.")
    ] = None,
) -> None:
    """Run a scenario, save its results and draw its success map."""
    from udn_sim import api
    from udn_sim.results.run import SUCCESS_MAP

    resolved, choice = api.resolve(scenario, policy, seed, options.parsed(settings))
    if policy and not resolved.handover.uses_lists:
        options.warn_of_unused_policy(policy)
    method = api.method_label(resolved)
    name = f"{file_safe(resolved.name)}-{file_safe(method.replace('.py', ''))}-seed{resolved.seed}"
    with directory_for(out, name, overwrite) as directory, progress_bar(file_safe(resolved.name)) as progress:
        result = api.run_resolved(resolved, choice, directory, overwrite, csv, threads, progress)
    print(f"{result!r}\n\nResults: {directory}\nMap:     {directory / SUCCESS_MAP}")
