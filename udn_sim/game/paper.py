"""Fig. 1 and Tables I and II of Cheng, Huang, Shen and Yang, "Cascading Bandits with Two-Level Feedback", 2022."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from udn_sim.game.api import bandit
from udn_sim.results.directory import produce, write_summary
from udn_sim.results.game import CURVES, GAME
from udn_sim.results.paper import FIGURE, PAPER_FILES, TABLES, PaperResult
from udn_sim.results.spreadsheet import write_csv

INSTANCE = {
    "name": "The paper's instance",
    "p": [0.875, 0.75, 0.1, 0.5, 0.25],
    "q": [0.75, 0.7, 0.9, 0.55, 0.45],
    "cost": 0.3,
    "cost_spread": 0.1,
}
COSTS = (0.25, 0.3, 0.35, 0.4)
ALGORITHMS = {f"Algorithm {number}": f"cc-ucb,algorithm={number}" for number in (1, 2, 3)}
# The paper's means, by algorithm and cost.
PUBLISHED_DELAY = [(1.1897, 1.1830, 1.1739, 1.1666), (1.1894, 1.1825, 1.1732, 1.1667), (1.1894, 1.1825, 1.1732, 1.1662)]
PUBLISHED_SUCCESS = [
    (0.7333, 0.7324, 0.7317, 0.7314),
    (0.7330, 0.7314, 0.7309, 0.7306),
    (0.7327, 0.7315, 0.7308, 0.7307),
]


def paper(
    *,
    steps: int = 200_000,
    runs: int = 20,
    seed: int = 1,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Callable[[float], None] | None = None,
) -> PaperResult:
    """Play the paper's experiments, by default at their full size."""

    def write(folder: Path) -> None:
        rows = []
        for column, cost in enumerate(COSTS):

            def advance(share: float, done: int = column) -> None:
                if progress:
                    progress((done + share) / len(COSTS))

            played = bandit(INSTANCE | {"cost": cost, "steps": steps, "runs": runs}, ALGORITHMS, seed, progress=advance)
            if cost == INSTANCE["cost"]:
                summary = played.summary
                for name in (CURVES, GAME):
                    shutil.copyfile(played.directory / name, folder / name)
            for row, figures in enumerate(played.summary["policies"].values()):
                delay = figures["examined_per_step"], figures["examined_per_step_std"], PUBLISHED_DELAY[row][column]
                success = figures["success_per_step"], figures["success_per_step_std"], PUBLISHED_SUCCESS[row][column]
                rows.append((row + 1, cost, *delay, *success, figures["regret"], figures["regret_std"]))
        names = "algorithm cost delay delay_std published_delay success success_std published_success regret regret_std"
        tables = pd.DataFrame(sorted(rows), columns=names.split())
        write_csv(tables, folder / TABLES)
        write_summary(folder, PaperResult.kind, summary | {"tables": json.loads(tables.to_json(orient="records"))})

    return produce(out, PAPER_FILES, overwrite, PaperResult, write, _draw_figure)


def _draw_figure(result: PaperResult) -> None:
    from udn_sim.plots import plot

    plot(result, out=result.directory / FIGURE)
