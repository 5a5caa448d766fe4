"""Closed forms for whole runs: handover rates, event A3 on a line, and Erlang B."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from scipy import integrate, stats

from udn_sim.api import run
from udn_sim.verification import probes
from udn_sim.verification.checks import STANDARD_ERRORS, Check
from udn_sim.world.calls import Occupancy

_SPEED_M_S, _UES, _DURATION_S = 50, 400, 40
# For one layout's own length of boundaries, and for corners that are cut between two samples.
_GEOMETRY_ERROR = 0.01
# The strongest cell serves at once. Cells do not interfere, so no link fails.
_IDEAL = {
    "radio": {**probes.BARE_RADIO, "activity": 0},
    "measurement": {"period_ms": 40, "filter_k": 0, "error_db": 0},
    "handover": {"event": "a3", "offset_db": 0, "hysteresis_db": 0, "preparation_ms": 0, "execution_ms": 0},
}


def _rate(name: str, per_m: float, area: probes.Tables, *cells: probes.Tables) -> Check:
    ues = [probes.straight_ues(_UES, _SPEED_M_S)]
    summary = run({**_IDEAL, "duration_s": _DURATION_S, "area": area, "cells": cells, "ues": ues}).summary
    travelled_m = _UES * _SPEED_M_S * _DURATION_S
    error = _GEOMETRY_ERROR + STANDARD_ERRORS / math.sqrt(per_m * travelled_m)
    measured_per_km = 1e3 * summary["handover_successes"] / travelled_m
    return Check(f"Handovers per km, {name}", 1e3 * per_m, measured_per_km, 1e3 * per_m * error)


def _tiers_per_m(densities_per_m2: np.ndarray, powers_dbm: np.ndarray, exponent: float) -> float:
    """Bao and Liang 2015, summed over all pairs of Poisson tiers."""
    weights, per_m = 10 ** (powers_dbm / 10 / exponent), 0.0
    for source, target in itertools.product(range(len(weights)), repeat=2):
        ratio = weights[source] / weights[target]
        shape = integrate.quad(lambda turn, b=ratio: math.sqrt(b * b + 1 - 2 * b * math.cos(turn)), 0, math.pi)[0]
        crowding = (densities_per_m2 * (weights / weights[source]) ** 2).sum()
        per_m += densities_per_m2[source] * densities_per_m2[target] * shape / ratio**2 / (math.pi * crowding**1.5)
    return per_m


def grid_rates() -> Iterator[Check]:
    """(2 / pi) x the length of cell boundaries in a unit of area. Sites are 100 m apart."""
    hexagons = probes.planar_cells({"kind": "hex", "spacing_m": 100, "rings": 2})
    squares = probes.planar_cells(probes.points(*itertools.product(range(50, 600, 100), repeat=2)))
    yield _rate("hexagons", 4 / (math.pi * 100), {"wrap_around": True}, hexagons)
    yield _rate("squares", 4 / (math.pi * 100), probes.torus(600), squares)


def poisson_rates() -> Iterator[Check]:
    """Baccelli and Zuyev 1997, at 100 sites per km²."""

    def sites(count: int, **keys: object) -> probes.Tables:
        return {**probes.planar_cells({"kind": "poisson", "count": count}), **keys}

    yield _rate("Poisson", 4 * 0.01 / math.pi, probes.torus(3000), sites(900))
    # A pattern so shallow that it picks the sector and leaves the choice of site to distance.
    ideal_sectors = {"kind": "sector", "beamwidth_deg": 360}
    yield _rate("Poisson sectors", 7 * 0.01 / math.pi, probes.torus(2000), sites(400, antenna=ideal_sectors))
    per_m = _tiers_per_m(np.array([1e-5, 1e-4]), np.array([76, 60]), 4)
    yield _rate("two Poisson tiers", per_m, probes.torus(3000), sites(90, power_dbm=76), sites(900))


def a3_on_a_line() -> Iterator[Check]:
    """Between equal sites D apart, a margin of m dB is met at D q / (1 + q), where q = 10^(m / 10 exponent)."""
    scenario = {
        **_IDEAL,
        "duration_s": 30,
        "area": {"width_m": 500, "height_m": 10},
        "cells": [probes.planar_cells(probes.points([0, 5], [500, 5]), exponent=3.76)],
        "ues": [{"count": 1, "mobility": {"kind": "route", "xy_m": [[100, 5], [400, 5]], "speed_kmh": 36}}],
    }
    ratio, step_m = 10 ** (3 / 37.6), 0.4
    for hold_ms in (0, 480):
        settings = {"handover.offset_db": 2, "handover.hysteresis_db": 1, "handover.time_to_trigger_ms": hold_ms}
        reports_m = run(scenario, settings=settings).handovers.x_m
        x_m = 500 * ratio / (1 + ratio) + hold_ms / 100
        measured_m = reports_m[0] if len(reports_m) == 1 else math.nan
        yield Check(f"A3 report with a TTT of {hold_ms} ms (m)", x_m, measured_m, 0.01, spread=(x_m, x_m + step_m))


def erlang_b() -> Iterator[Check]:
    erlang, capacity = np.array([1, 2, 5, 10, 20, 50, 100]), np.array([1, 4, 10, 10, 30, 60, 100])
    cases = [f"{offered} Erlang, {places} places" for offered, places in zip(erlang, capacity, strict=True)]
    blocking = stats.poisson.pmf(capacity, erlang) / stats.poisson.cdf(capacity, erlang)

    # Admission is asked directly: in a run, the UEs that it lets in would add to the load.
    cells, visits_us = 500, range(5_000_000, 105_000_000, 5_000_000)  # Five holding times apart.
    occupancy = Occupancy(1, capacity.repeat(cells), np.ones(len(cases) * cells), erlang.repeat(cells).astype(float))
    refusals = np.zeros((len(cases), cells))
    for now_us, cell in itertools.product(visits_us, range(refusals.size)):
        if occupancy.admit(cell, now_us):
            occupancy.release(cell, now_us)
        else:
            refusals.flat[cell] += 1 / len(visits_us)
    tolerance = STANDARD_ERRORS * np.sqrt(blocking * (1 - blocking) / (cells * len(visits_us)))
    yield Check("Erlang B, share refused", blocking, refusals.mean(axis=1), tolerance, cases=cases)

    cells, duration_s = 20, 300
    groups = [
        {"layout": {"kind": "poisson", "count": cells}, "capacity": places, "background_erlang": load, "holding_s": 1}
        for load, places in zip(erlang, capacity, strict=True)
    ]
    # The one UE stays on a cell of its own.
    own = {"layout": probes.points([0, 0]), "power_dbm": 80}
    ue = {"count": 1, "mobility": {"kind": "static", "xy_m": [[0, 0]]}}
    scenario = {**_IDEAL, "duration_s": duration_s, "area": probes.torus(1000), "cells": [*groups, own], "ues": [ue]}
    carried = run(scenario).cells.mean_load.to_numpy()[:-1].reshape(-1, cells).mean(axis=1) * capacity
    tolerance = STANDARD_ERRORS * np.sqrt(2 * erlang / (cells * duration_s))  # As without blocking, which is more.
    yield Check("Erlang B, carried load", erlang * (1 - blocking), carried, tolerance, cases=cases)


def checks() -> list[Check]:
    return [*grid_rates(), *poisson_rates(), *a3_on_a_line(), *erlang_b()]
