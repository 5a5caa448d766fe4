"""One run, from a valid scenario to its files."""

import contextlib
import dataclasses
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from udn_sim.collector import calm_collector
from udn_sim.network.network import Network
from udn_sim.network.pilot import pilot_statistics
from udn_sim.policy.loader import PolicyChoice
from udn_sim.policy.memory import learned_text
from udn_sim.radio.channel import Propagation
from udn_sim.results import provenance
from udn_sim.results.directory import write_summary
from udn_sim.results.recorder import Recorder
from udn_sim.results.remarks import why_no_handovers, why_so_poor
from udn_sim.results.run import LEARNED, SCENERY, Run
from udn_sim.results.scenery import Scenery
from udn_sim.results.summary import Totals, figures
from udn_sim.schema.loading import as_tables
from udn_sim.schema.scenario import Scenario
from udn_sim.world.world import World

Progress = Callable[[float], None]
"""Is told the share of the work that is done."""


def scenery_of(world: World) -> Scenery:
    streets = world.city.streets
    return Scenery(world.area.shape, streets.lines() if streets else np.empty(0, object), world.city.footprints)


class Simulation:
    """Building it is the run's start-up; `run` does the rest and leaves the results in `folder`."""

    def __init__(
        self, scenario: Scenario, policy: PolicyChoice, folder: Path, threads: int = 1, link_inputs: bool = False
    ) -> None:
        self.scenario, self.policy, self.folder = scenario, policy, folder
        with calm_collector():
            self.world = World(scenario)
            portable, self._input_hashes = provenance.keep_inputs(as_tables(scenario), folder, link_inputs)
            provenance.write_toml(portable, folder / provenance.SCENARIO)
            propagation = Propagation(self.world)
            self._write_world()
            self.log = Recorder(folder, scenario.warmup_s)
            self.network = Network(propagation, policy, self.log, threads)
            if self.network.cells.learned:
                self.network.cells.learned.restore(self.network.cells.policies)
            if policy.cls.needs_pilot and scenario.handover.uses_lists:
                self.network.cells.statistics = pilot_statistics(propagation, threads)

    def run(self, progress: Progress | None = None) -> None:
        network = self.network
        with calm_collector(), contextlib.closing(self.log):
            totals = network.run(progress)
        self._write_tables(totals)
        if learned := learned_text(network.cells.policies, network.cells.neighbourhoods):
            (self.folder / LEARNED).write_text(learned, encoding="utf-8")
        write_summary(self.folder, Run.kind, self._summary(totals))

    def _write_world(self) -> None:
        ues = self.world.ues.table
        by_ue = {name: pa.array(ues[name]) for name in ("group", "height_m", "enter_s", "leave_s")}
        identities = {"ue": np.arange(len(ues)), "id": pa.array(ues["id"], pa.string(), from_pandas=True)}
        pq.write_table(pa.table(identities | by_ue), self.folder / "ues.parquet")
        scenery_of(self.world).save(self.folder / SCENERY)

    def _write_tables(self, totals: Totals) -> None:
        cells, candidates = self.network.cells, self.network.cells.candidates
        first = ["cell", "site", "tier", "x_m", "y_m", "azimuth_deg"]
        columns = [*first, *self.world.cells.columns.difference(first, sort=False)]
        table = {name: pa.array(self.world.cells[name]) for name in columns}
        pq.write_table(pa.table({**table, "mean_load": totals.mean_loads}), self.folder / "cells.parquet")
        sources, arms = np.indices(candidates.shape)
        estimates = np.full((len(candidates), 2, candidates.shape[1]), np.nan)
        for cell, policy in enumerate(cells.policies):
            if (estimate := policy.call("estimates")) is not None:
                estimates[cell] = estimate
        by_arm = {
            "source": sources,
            "target": candidates,
            "arm": arms,
            "distance_m": np.array([neighbours.distances_m for neighbours in cells.neighbourhoods]),
            "offset_db": self.network.receivers.fleet.pair_offsets_db,
            "p_estimate": estimates[:, 0],
            "q_estimate": estimates[:, 1],
        }
        pq.write_table(pa.table({name: v.ravel() for name, v in by_arm.items()}), self.folder / "neighbours.parquet")

    def _summary(self, totals: Totals) -> dict[str, Any]:
        scenario, world, handover = self.scenario, self.world, self.scenario.handover
        gamma, asked = self.network.services.settings.gamma, handover.uses_lists
        summary = {
            "name": scenario.name,
            "cells": len(world.cells),
            "ues": len(world.ues),
            "duration_s": float(scenario.duration_s),
            "warmup_s": float(scenario.warmup_s),
            **figures(self.log.counts, totals),
            "event": handover.event,
            "gamma": None if math.isnan(gamma) else gamma,
            "procedure": handover.procedure,
            "failure_rule": handover.failure_rule,
            "seed": scenario.seed,
            "policy": self.policy.label if asked else None,
            "policy_sha256": self.policy.source_sha256 if asked else None,
            "privileged": asked and self.policy.cls.privileged,
            "input_sha256": self._input_hashes,
            "versions": provenance.versions(),
            "projection": dataclasses.asdict(world.projection) if world.projection else None,
        }
        attached = int((self.network.receivers.ues["samples"] > 0).sum()) + self.log.counts["attachments"]
        reason = why_no_handovers(summary, asked, attached) or why_so_poor(summary)
        return {**summary, "notes": [*world.notes, *([reason] if reason else [])]}
