"""What pictures call the cells."""

import re
from collections import Counter

import pandas as pd

from udn_sim.errors import InputError
from udn_sim.plots.figures import shortened


def cell_names(cells: pd.DataFrame, characters: int = 16) -> list[str]:
    """By cell: the id from its site list, or else its number. Where an id does not tell it apart, `#` and the number.

    These are the user's words, so draw them `VERBATIM`.
    """
    ids = ["" if pd.isna(given) else shortened(str(given), characters) for given in cells.get("id", ())]
    if not any(ids):
        return [str(cell) for cell in range(len(cells))]
    uses = Counter(ids)
    return [name if name and uses[name] == 1 else f"{name} #{cell}".lstrip() for cell, name in enumerate(ids)]


def cell_number(cells: pd.DataFrame, cell: int | str) -> int:
    """The cell that a user means. Text is an id if there is one like it, or else ends in a number, as `#7` does."""
    matches = cells.index[cells.id == cell].tolist() if isinstance(cell, str) and "id" in cells else []
    if len(matches) > 1:
        raise InputError(f"{len(matches)} cells have the id '{cell}'; name one by its number, such as '#{matches[0]}'")
    matches = matches or [int(digits) for digits in re.findall(r"(?:^|#)([0-9]{1,9})$", str(cell))]
    if not matches or matches[0] >= len(cells):
        raise InputError(
            f"there is no cell {cell}; give an id from the site list, or a number from 0 to {len(cells) - 1}"
        )
    return matches[0]
