"""The paper's experiments as played here, beside what it published."""

import pandas as pd

from udn_sim.results.directory import SUMMARY
from udn_sim.results.game import CURVES, GAME, GameResult

TABLES, FIGURE = "tables.csv", "fig1.png"
PAPER_FILES = (SUMMARY, CURVES, GAME, TABLES, FIGURE)
_TITLES = {"delay": "Table I: examinations per step", "success": "Table II: successes per step"}


class PaperResult(GameResult):
    """As a game's result it is Fig. 1. `table` has Tables I and II."""

    kind = "paper"

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.summary["tables"]).set_index(["algorithm", "cost"])

    def __repr__(self) -> str:
        table, parts = self.table, [f"{self.summary['steps']:,} steps, {self.summary['runs']} runs"]
        for name, title in _TITLES.items():
            shown = table[[name, f"{name}_std", f"published_{name}"]].set_axis(["here", "std", "published"], axis=1)
            shown = shown.assign(difference=shown.here - shown.published)
            parts.append(f"{title}\n{shown.to_string(float_format='{:.4f}'.format)}")
        regret = table.regret.unstack().to_string(float_format="{:,.0f}".format)
        return "\n\n".join([*parts, f"Regret\n{regret}"])
