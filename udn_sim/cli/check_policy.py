"""`udn-sim check-policy`."""

from typing import Annotated

import typer

from udn_sim.errors import PolicyError


def check_policy(
    policy: Annotated[str, typer.Argument(metavar="P", help="A policy with its options, as after `run --policy`.")],
) -> None:
    """Test a policy against the interface's rules, and time it."""
    from udn_sim.policy import checker

    report = checker.check_policy(policy)
    print(report, flush=True)
    if not report:
        raise PolicyError(f"policy {report.policy} failed these checks: {', '.join(report.failed)}")
