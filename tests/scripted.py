"""One UE that hears scripted signals: it crosses a radio map at one grid step a tick.

A signal is a constant RSRP in dBm, or {from this millisecond on: RSRP}. Noise is -120 dBm and nothing interferes, so
SINR is RSRP + 120: Qout lies at -128 dBm and Qin at -126 dBm.
"""

import math
from types import SimpleNamespace

import numpy as np

import udn_sim

PERIOD_MS = 40
SILENT, GOOD = -140, -85
FADES_AT_1000 = {0: -80, 1000: -100}
"""A serving cell that starts a round at 1000 ms, and can still carry messages."""
A3 = {"handover.event": "a3", "handover.offset_db": 3}


def ms(seconds):
    return (seconds * 1e3).round(3).tolist()


def run_script(folder, signals, settings=None, *, lists=None, cells=None, duration_ms=3000):
    """Cell 0 proposes `lists`, by default every other cell in order; `cells` has further keys for a cell's group."""
    ticks = duration_ms // PERIOD_MS + 2
    rsrp_dbm = np.empty((len(signals), 2, ticks + 1))
    for cell, signal in enumerate(signals):
        for from_ms, level_dbm in (signal if isinstance(signal, dict) else {0: signal}).items():
            assert from_ms % PERIOD_MS == 0
            rsrp_dbm[cell, :, from_ms // PERIOD_MS :] = level_dbm
    np.savez(folder / "map.npz", gain_db=rsrp_dbm, origin_m=[0, 0], step_m=1)
    one_mw_a_subcarrier = {"bandwidth_mhz": 20, "power_dbm": 10 * math.log10(1200)}
    scenario = {
        "duration_s": duration_ms / 1e3,
        "area": {"width_m": ticks, "height_m": 1},
        "cells": [
            {"layout": {"kind": "points", "xy_m": [[cell, 0]]}, **one_mw_a_subcarrier, **(cells or {}).get(cell, {})}
            for cell in range(len(signals))
        ],
        "ues": [{"count": 1, "mobility": {"kind": "route", "xy_m": [[0, 0], [ticks, 0]], "speed_kmh": 90}}],
        "radio": {
            "map": folder / "map.npz",
            "update_m": 0,
            "fading": "none",
            "activity": 0,
            "noise_figure_db": 174 - 120 - 10 * math.log10(15e3),
        },
        "measurement": {"period_ms": PERIOD_MS, "filter_k": 0, "error_db": 0},
        "ncl": {
            "start": {"quantity": "rsrp", "threshold_dbm": -90, "hysteresis_db": 1},
            "measure_ms": 40,
            "cost": 0.05,
            "cost_spread": 0,
        },
        "handover": {"gamma_dbm": -95, "hysteresis_db": 1, "preparation_ms": 50, "execution_ms": 40, "retry_ms": 240},
    }
    feedback = []

    class Listed(udn_sim.Policy):
        def propose(self, request):
            return range(len(self.neighbours)) if lists is None or self.neighbours.serving.id else lists

        def observe(self, heard):
            feedback.append(heard)

    run = udn_sim.run(scenario, Listed, settings=settings)
    tables = {
        name: run.table(name) for name in ("cells", "neighbours", "rounds", "handovers", "link_failures", "attachments")
    }
    return SimpleNamespace(**tables, summary=run.summary, feedback=feedback)


def attempts(run):
    """(triggered at, target, outcome, ended at) for each attempt, in milliseconds."""
    table = run.handovers
    return list(zip(ms(table.time_s), table.target, table.outcome, ms(table.end_s), strict=True))


def rounds(run):
    """(started at, examined cells, ended by, scan ended at) for each round, in milliseconds."""
    table = run.rounds
    examined = [cells.tolist() for cells in table.examined]
    return list(zip(ms(table.time_s), examined, table.ended_by, ms(table.scan_end_s), strict=True))
