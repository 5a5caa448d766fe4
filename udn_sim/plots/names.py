"""What pictures call the cells."""

from collections import Counter

import pandas as pd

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
