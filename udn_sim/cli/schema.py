"""`udn-sim schema`."""

import json
from typing import Annotated

import typer


def schema(
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the reference page instead.")] = False,
) -> None:
    """Print the JSON Schema of scenario files, for editors."""
    from udn_sim.schema import reference

    print(reference.markdown() if markdown else json.dumps(reference.json_schema(), indent=2) + "\n", end="")
