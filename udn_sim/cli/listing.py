"""`udn-sim list`."""

import inspect
from pathlib import Path


def list_shipped() -> None:
    """Name the scenarios, policies and plots that are installed."""
    from udn_sim.plots import KINDS
    from udn_sim.policy.loader import named_policies
    from udn_sim.schema.loading import shipped_scenarios

    sections = {
        "Scenarios": {name: _first_comment(path) for name, path in shipped_scenarios().items()},
        "Policies": {name: _about_policy(name) for name in sorted(named_policies())},
        "Plots": {name: f"{kind.about} For a {' or a '.join(kind.draws)}." for name, kind in KINDS.items()},
    }
    width = max(len(name) for entries in sections.values() for name in entries)
    for heading, entries in sections.items():
        print(heading, *(f"  {name:<{width}}  {about}".rstrip() for name, about in entries.items()), sep="\n")


def _first_comment(path: Path) -> str:
    line = path.read_text(encoding="utf-8").partition("\n")[0]
    return line.lstrip("# ") if line.startswith("#") else ""


def _first_line(documented: object) -> str:
    return (inspect.getdoc(documented) or "").partition("\n")[0]


def _about_policy(name: str) -> str:
    """Another package's broken policy must not hide the rest."""
    from udn_sim.errors import PolicyError
    from udn_sim.policy.loader import load_policy

    try:
        return _first_line(load_policy(name).cls)
    except PolicyError as error:
        return f"({error})"
