"""The results of the abstract game, read from their directory."""

from functools import cached_property

import pandas as pd

from udn_sim.results.directory import SUMMARY
from udn_sim.results.provenance import INPUTS
from udn_sim.results.stored import StoredResult, read_parquet

CURVES, GAME, REGRET_PLOT = "curves.parquet", "game.toml", "regret.png"
GAME_FILES = (SUMMARY, CURVES, GAME, REGRET_PLOT, INPUTS)


class GameResult(StoredResult):
    """`summary["policies"]` has each policy's figures, by its name as typed."""

    kind = "game"

    @cached_property
    def curves(self) -> pd.DataFrame:
        """`regret`, `examined` and `successes`, each summed up to `step`, for every `policy` and `run`."""
        return read_parquet(self.directory / CURVES).to_pandas()

    @property
    def table(self) -> pd.DataFrame:
        figures = pd.DataFrame.from_dict(self.summary["policies"], orient="index")
        return figures[["regret", "regret_std", "examined_per_step", "success_per_step"]]

    def __repr__(self) -> str:
        summary = self.summary
        best = f"the best list is {summary['best_list']}, worth {summary['best_value']:.6g} a step"
        table = self.table.to_string(formatters=["{:,.1f}".format] * 2 + ["{:.4f}".format] * 2)
        return f"{summary['name']}: {summary['steps']:,} steps, {summary['runs']} runs; {best}\n{table}"

    def _repr_html_(self) -> str:
        return self.table.to_html(border=0)
