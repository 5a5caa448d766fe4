"""Meet a stored run's world again. It depends on the seed alone, so neither the policy nor the protocol has to run."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from udn_sim.radio.channel import Propagation
from udn_sim.radio.records import NO_CELL
from udn_sim.results.provenance import SCENARIO
from udn_sim.results.run import Run
from udn_sim.schema.loading import load_scenario
from udn_sim.world.movement import places_at
from udn_sim.world.world import World


class Playback:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.world = World(load_scenario(run.directory / SCENARIO))

    @cached_property
    def propagation(self) -> Propagation:
        return Propagation(self.world)

    def places_m(self, ues: Sequence[int], times_s: np.ndarray) -> np.ndarray:
        """[UE, time, xy], for UEs and times in rising order. NaN while a UE is not present."""
        places_m, table = np.empty((len(ues), len(times_s), 2)), self.world.ues.table
        for row, path in enumerate(self.world.ues.paths(ues)):
            waypoints: list[tuple[float, float, float]] = []
            for waypoint in path:
                if waypoint[0] <= times_s[0]:
                    waypoints.clear()
                waypoints.append(waypoint)
                if waypoint[0] >= times_s[-1]:
                    break
            places_m[row] = places_at(waypoints, times_s)
        places_m, presence_s = self.world.area.wrapped(places_m), table[["enter_s", "leave_s"]].to_numpy()[list(ues)]
        places_m[(times_s < presence_s[:, :1]) | (times_s > presence_s[:, 1:])] = np.nan
        return places_m

    def serving_changes(self, ues: Sequence[int]) -> pd.DataFrame:
        """`time_s`, `ue` and `cell` whenever one of these UEs gets a serving cell, or loses it (cell -1)."""

        def rows(table: str, *columns: str) -> list[pd.DataFrame]:
            return [batch[batch.ue.isin(ues)] for batch in self.run.batches(table, ["ue", *columns])]

        changes = [batch.assign(cell=NO_CELL) for batch in rows("link_failures", "time_s")]
        for batch in rows("handovers", "end_s", "target", "outcome"):
            changes.append(batch[batch.outcome == "success"].rename(columns={"end_s": "time_s", "target": "cell"}))
        changes += [*rows("attachments", "time_s", "cell"), pd.DataFrame({"time_s": [-1.0], "ue": -1, "cell": NO_CELL})]
        return pd.concat(changes)[["time_s", "ue", "cell"]].sort_values("time_s", kind="stable", ignore_index=True)[1:]
