"""What the report and the replay share: HTML pages that carry all that they need."""

import base64
import hashlib
from importlib import resources


def asset(path: str) -> str:
    """The text of a file that ships in this package."""
    return resources.files("udn_sim.plots").joinpath(path).read_text(encoding="utf-8")


def allowed(source: str) -> str:
    """The entry of a content security policy that lets this text, and no other, take effect."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
