"""CSV files in which users' text stays text."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _as_text(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return " ".join(map(str, value))
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) else value


def write_csv(frame: pd.DataFrame, path: Path, append: bool = False) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Lists are joined by spaces."""
    texts = {name: column.map(_as_text) for name, column in frame.items() if column.dtype.kind == "O"}
    safe = frame.assign(**texts).rename(columns=_as_text)
    safe.to_csv(path, index=False, mode="a" if append else "w", header=not append, lineterminator="\n")
