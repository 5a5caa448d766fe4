"""What can be learnt about a scenario without running it."""

import itertools
import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from udn_sim.api import resolve
from udn_sim.network.cells import Cells
from udn_sim.network.services import resolve_gamma
from udn_sim.policy.loader import PolicyLike
from udn_sim.radio import sight
from udn_sim.radio.channel import Propagation, banks_per_ue
from udn_sim.radio.records import BANK
from udn_sim.results.run import graph_of
from udn_sim.schema.limits import MAX_MEMORY_BYTES
from udn_sim.schema.loading import ScenarioLike
from udn_sim.schema.scenario import Scenario
from udn_sim.world.movement import places_at
from udn_sim.world.world import World

# Fitted to whole runs on one core, from 2 to 5,000 cells and from 1 to 20,000 UEs.
_START_S, _CELL_S, _SIGHT_S, _UE_S = 1.2, 3e-4, 2e-3, 1e-4
_BANK_TICK_S, _LIST_UE_SECOND_S = 2.5e-7, 8e-6
_START_BYTES, _CELL_BYTES, _UE_BYTES = 320e6, 8e3, 4e3

_SURVEYED_UES, _SURVEYED_PLACES, _SURVEYED_LINKS, _MOST_WAYPOINTS = 100, 4000, 4_000_000, 500
_FADING_MARGIN_DB = 3.0  # How far filtered samples stray from the mean.
_UNITS = {"rsrp": "dBm", "sinr": "dB", "rsrq": "dB"}


class Estimate(NamedTuple):
    seconds: float
    memory_bytes: float


def check(
    scenario: ScenarioLike,
    policy: PolicyLike | None = None,
    seed: int | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    plot: str | os.PathLike[str] | None = None,
) -> dict[str, Any]:
    """Validate a scenario and its policy, count, estimate the cost and list warnings. Faults raise InputError.

    `plot` is a file in which to draw all the layers.
    """
    resolved, choice = resolve(scenario, policy, seed, settings)
    world, handover = World(resolved), resolved.handover
    cost, gamma = estimate(world), math.nan
    if cost.memory_bytes > MAX_MEMORY_BYTES:
        warnings = [
            f"a run needs more than {MAX_MEMORY_BYTES // 2**30} GiB of memory, so nothing more was checked; "
            "use fewer UEs, carriers or radio.tracked_cells"
        ]
    else:
        propagation = Propagation(world)
        Cells(propagation, choice)  # Makes every cell's policy, which is when bad options show.
        gamma = resolve_gamma(propagation)
        survey = _Survey(propagation)
        warnings = [
            *_list_warnings(resolved, len(world.cells)),
            *_coverage_warnings(resolved, survey),
            *_gamma_warnings(resolved, survey, gamma),
            *_start_warnings(resolved, survey, gamma),
        ]
        if plot is not None:
            from udn_sim.plots.coverage import draw_layers
            from udn_sim.plots.figures import save_figure

            save_figure(draw_layers(propagation, survey.routes_m), Path(plot))
    width_m, height_m = world.area.size_m.tolist()
    return {
        "name": resolved.name,
        "cells": len(world.cells),
        "sites": int(world.cells.site.nunique()),
        "ues": len(world.ues),
        "width_m": width_m,
        "height_m": height_m,
        "duration_s": resolved.duration_s,
        "seed": resolved.seed,
        "event": handover.event,
        "policy": choice.label if handover.uses_lists else None,
        "gamma": None if math.isnan(gamma) else gamma,
        "gamma_unit": _UNITS[handover.quantity],
        "estimated_seconds": round(cost.seconds, 1),
        "estimated_memory_mb": round(cost.memory_bytes / 1e6),
        "notes": list(world.notes),
        "warnings": warnings,
    }


def neighbour_graph(
    scenario: ScenarioLike, seed: int | None = None, *, settings: Mapping[str, Any] | None = None
) -> nx.DiGraph:
    """An edge from each cell to each of its candidates, as in `Run.neighbour_graph` but without what a run adds."""
    resolved, choice = resolve(scenario, None, seed, settings)
    world = World(resolved)
    edges = [
        (neighbours.serving.id, target, arm, distance_m)
        for neighbours in Cells(Propagation(world), choice).neighbourhoods
        for arm, (target, distance_m) in enumerate(zip(neighbours.ids, neighbours.distances_m, strict=True))
    ]
    return graph_of(world.cells, pd.DataFrame(edges, columns=["source", "target", "arm", "distance_m"]))


def estimate(world: World) -> Estimate:
    """A run's time on one core and its peak memory, from counts alone. Compiling is left out."""
    scenario, cells, ues = world.scenario, world.cells, world.ues.table
    banks = banks_per_ue(world)
    sight_grids = cells.site.nunique() * ues.height_m.nunique() if len(world.city.footprints) else 0
    ue_second_s = banks * _BANK_TICK_S * 1000 / scenario.measurement.period_ms
    ue_second_s += _LIST_UE_SECOND_S * scenario.handover.uses_lists
    start_s = _START_S + len(cells) * _CELL_S + sight_grids * _SIGHT_S + len(ues) * _UE_S
    fixed_bytes = _START_BYTES + len(cells) * _CELL_BYTES + sight_grids * sight.RINGS * sight.RAYS
    return Estimate(
        float(start_s + (ues.leave_s - ues.enter_s).sum() * ue_second_s),
        float(fixed_bytes + len(ues) * (_UE_BYTES + banks * BANK.itemsize)),
    )


def _routes_m(world: World, ues: list[int], steps: int) -> np.ndarray:
    """Where these UEs are at evenly spaced times: [UE, step, xy]."""
    routes_m, duration_s = [], world.scenario.duration_s
    for path in world.ues.paths(ues):
        waypoints = []
        for waypoint in itertools.islice(path, _MOST_WAYPOINTS):
            waypoints.append(waypoint)
            if waypoint[0] >= duration_s:
                break
        moments_s = np.linspace(max(waypoints[0][0], 0), min(waypoints[-1][0], duration_s), steps)
        routes_m.append(places_at(waypoints, moments_s))
    return world.area.wrapped(np.array(routes_m))


class _Survey:
    """Mean levels along the routes of some UEs, by quantity. RSRQ is not surveyed."""

    def __init__(self, propagation: Propagation) -> None:
        world, channel = propagation.world, propagation.channel
        ues = np.unique(np.linspace(0, len(world.ues) - 1, _SURVEYED_UES).astype(int))
        steps = max(min(_SURVEYED_PLACES, _SURVEYED_LINKS // len(world.cells)) // len(ues), 2)
        routes_m, carriers = _routes_m(world, ues.tolist(), steps), channel.cells["carrier"]
        self.routes_m = routes_m
        self.best: dict[str, list[np.ndarray]] = {"rsrp": [], "sinr": []}
        """Of the best cell at each step."""
        self.lowest = dict.fromkeys(self.best, math.inf)
        """The lowest that any UE would meet if it kept its first cell."""
        self.to_site_m: list[float] = []
        for ue, route_m in zip(ues, routes_m, strict=True):
            rsrp_dbm = propagation.rsrp_dbm(route_m, propagation.kind_of_ue[ue]) - propagation.walls_db[ue, carriers]
            for quantity, levels in (("rsrp", rsrp_dbm), ("sinr", propagation.sinr_db(rsrp_dbm))):
                self.best[quantity].append(levels.max(axis=1))
                self.lowest[quantity] = min(self.lowest[quantity], levels[:, rsrp_dbm[0].argmax()].min())
            offsets_m = world.area.nearest_offsets(route_m[steps // 2], world.cells_m)
            self.to_site_m.append(np.linalg.norm(offsets_m, axis=1).min())

    def share_under(self, quantity: str, level: float) -> float:
        return float(np.less(self.best[quantity], level).mean())


def _list_warnings(scenario: Scenario, cells: int) -> Iterator[str]:
    if cells < 2:
        yield "there is only one cell, so no handover can happen"
    for key in ("candidates", "max_length"):
        if scenario.handover.uses_lists and getattr(scenario.ncl, key) == 0:
            yield f"ncl.{key} is 0, so every list is empty"


def _coverage_warnings(scenario: Scenario, survey: _Survey) -> Iterator[str]:
    if (share := survey.share_under("sinr", scenario.link.qout_db)) > 0.2:
        yield (
            f"at {share:.0%} of the UEs' places no cell reaches link.qout_db, and the nearest site is typically "
            f"{np.median(survey.to_site_m):,.0f} m away; check where sites and UEs are, the powers and radio.activity"
        )


def _gamma_warnings(scenario: Scenario, survey: _Survey, gamma: float) -> Iterator[str]:
    handover = scenario.handover
    quantity, unit = handover.quantity, _UNITS[handover.quantity]
    if quantity in survey.best and (share := survey.share_under(quantity, gamma + handover.hysteresis_db)) > 0.5:
        yield (
            f"at {share:.0%} of the UEs' places no cell reaches γ = {gamma:g} {unit}; "
            f"lower handover.gamma_{unit.lower()} to about {np.percentile(survey.best[quantity], 5):.0f}, "
            "the best cell's 5th percentile"
        )


def _start_warnings(scenario: Scenario, survey: _Survey, gamma: float) -> Iterator[str]:
    start = scenario.start
    if start is None:
        return
    table = "ncl" if scenario.handover.uses_lists else "measurement"
    stated = f"{table}.start ({start.quantity.upper()} under {start.threshold:g} {_UNITS[start.quantity]})"
    holds_below = start.threshold - start.hysteresis_db
    if holds_below < survey.lowest.get(start.quantity, -math.inf) - _FADING_MARGIN_DB:
        yield f"{stated} will hardly ever hold: the serving cell stays above {survey.lowest[start.quantity]:.0f}"
    elif start.quantity == "sinr" and holds_below <= scenario.link.qout_db:
        yield f"{stated} holds only below link.qout_db, when the link is already failing; try 3 to 6 dB"
    if start.quantity == scenario.handover.quantity == "rsrp" and start.threshold < gamma + _FADING_MARGIN_DB:
        yield (
            f"{stated} is near or under γ = {gamma:g} dBm, so rounds start where few cells can reach γ; "
            "start on SINR under 3 to 6 dB, or lower γ"
        )
