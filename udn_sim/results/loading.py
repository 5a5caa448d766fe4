"""Open a directory of results, of whatever kind."""

import os
from pathlib import Path
from typing import Any

from udn_sim.errors import InputError
from udn_sim.results.directory import read_summary
from udn_sim.results.game import GameResult
from udn_sim.results.paper import PaperResult
from udn_sim.results.run import Run
from udn_sim.results.study import Study

_READERS = {reader.kind: reader for reader in (Run, GameResult, PaperResult, Study)}


def load(directory: str | os.PathLike[str]) -> Any:
    """Open the results in a directory."""
    kind = read_summary(Path(directory)).get("kind")
    if kind not in _READERS:
        raise InputError(f"{directory} holds results of the kind '{kind}', which cannot be opened as a whole")
    return _READERS[kind](Path(directory))
