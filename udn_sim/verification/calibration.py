"""The large-scale calibration of TR 38.901 7.8.1 (Tables 7.8-1, 7.2-1 and 7.2-2), against the results of 2016."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from udn_sim.verification import probes
from udn_sim.verification.checks import Check, outside_figures

PERCENTILES = np.arange(5, 100, 5)
CARRIERS_GHZ = (6, 30)
METRICS = {"coupling_gain": "coupling gain", "sinr": "SINR", "sir": "SIR"}
_BANDWIDTHS_MHZ = (20, 100)
_BEYOND_RANGE_DB = 0.5
# 40,000 places leave a standard error of about 0.3 dB in the widest tails. Each seed brings new fields and walls.
_SEEDS, _UES, _PLACES_PER_UE = range(1, 6), 2000, 4


class Setup(NamedTuple):
    law: str
    spacing_m: float | None  # None in the hall
    site_height_m: float
    closest_m: float
    tilt_deg: float
    powers_dbm: tuple[float, float]


SETUPS = {
    "UMa": Setup("uma", 500, 25, 35, 12, (49, 35)),
    "UMi": Setup("umi", 200, 10, 10, 12, (44, 35)),
    "Indoor": Setup("inh", None, 3, 0, 20, (24, 24)),
}


def scenario_of(setup: Setup) -> probes.Tables:
    """Both carriers at once. UEs go so far in a tick that each one is a fresh drop."""
    if setup.spacing_m:
        area: probes.Tables = {"wrap_around": True}
        layout = {"kind": "hex", "spacing_m": setup.spacing_m, "rings": 2}
        walls = {"kind": "building", "high_loss_share": 0.5, "floors": True, "release": 14}
        ues = [probes.straight_ues(_UES // 5, 250), probes.straight_ues(_UES * 4 // 5, 250, penetration=walls)]
    else:
        area = {"width_m": 120, "height_m": 50}
        layout = probes.points(*([x_m, y_m] for x_m in range(10, 120, 20) for y_m in (15, 35)))
        ues = [probes.straight_ues(_UES, 25, height_m=1)]
    sites = {
        "layout": layout,
        "height_m": setup.site_height_m,
        "path_loss": setup.law,
        "antenna": {"kind": "sector", "azimuth_deg": 60, "elements": 10, "tilt_deg": setup.tilt_deg},
    }
    return {
        "duration_s": _PLACES_PER_UE,
        "area": area,
        "cells": [
            {**sites, "carrier_ghz": ghz, "bandwidth_mhz": mhz, "power_dbm": dbm}
            for ghz, mhz, dbm in zip(CARRIERS_GHZ, _BANDWIDTHS_MHZ, setup.powers_dbm, strict=True)
        ],
        "ues": ues,
        "radio": {"los": "hard", "fading": "none", "activity": 1, "noise_figure_db": 9, "update_m": 0},
        "measurement": {"period_ms": 1000},
    }


def _drops_db(setup: Setup, seed: int) -> Iterator[np.ndarray]:
    """[carrier, metric, UE] for each tick, without the UEs that are closer to a site than the set-up allows."""
    propagation = probes.propagation_of(scenario_of(setup), seed=seed)
    sites_m = np.unique(propagation.world.cells_m, axis=0)
    for receivers in probes.ticks(propagation, _PLACES_PER_UE):
        offsets_m = propagation.world.area.nearest_offsets(sites_m, probes.places_m(propagation, receivers)[:, None])
        outdoors_m = np.linalg.norm(offsets_m, axis=2).min(axis=1) - receivers.ues["depth_m"]
        best = np.column_stack([probes.best_cells(receivers, bank) for bank in range(len(CARRIERS_GHZ))])
        links_mw = np.sort(receivers.fleet.banks["sample_mw"].astype(float), axis=2)  # [ue, carrier, link]
        coupling_db = 10 * np.log10(links_mw[..., -1]) - probes.element_power_dbm(propagation)[best]
        sir_db = 10 * np.log10(links_mw[..., -1] / links_mw[..., :-1].sum(axis=2))
        metrics_db = np.stack([coupling_db, probes.levels_db(receivers, best, "sinr"), sir_db], axis=1)
        yield metrics_db[outdoors_m >= setup.closest_m].T


def name_of(setup: str, carrier_ghz: int, metric: str) -> str:
    return f"{setup} {carrier_ghz} GHz, {METRICS[metric]} (dB)"


def curves(name: str) -> Iterator[Check]:
    drops_db = np.concatenate([drop for seed in _SEEDS for drop in _drops_db(SETUPS[name], seed)], axis=2)
    companies, cases = outside_figures("calibration")[name], [f"{percentile} %" for percentile in PERCENTILES]
    for ghz, metrics_db in zip(CARRIERS_GHZ, drops_db, strict=True):
        for metric, values_db in zip(METRICS, metrics_db, strict=True):
            theirs, ours_db = companies[str(ghz)][metric], np.percentile(values_db, PERCENTILES)
            spread = theirs["lowest"], theirs["highest"]
            yield Check(
                name_of(name, ghz, metric), theirs["mean"], ours_db, _BEYOND_RANGE_DB, spread=spread, cases=cases
            )


def checks() -> list[Check]:
    return [check for name in SETUPS for check in curves(name)]
