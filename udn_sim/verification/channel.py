"""Closed forms for coverage, fading, shadowing and the layer-3 filter."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from udn_sim.verification import probes
from udn_sim.verification.checks import STANDARD_ERRORS, Check

_ONE_BRANCH = {"kind": "rayleigh", "branches": 1}
# All links read one trace of 4,096 wavelengths, so more links add no precision beyond that many samples.
_FADES = 4096
_FADE_ERROR = STANDARD_ERRORS / math.sqrt(_FADES)
_TICKS_PER_WAVELENGTH = 32


def _poisson_sir(fading: probes.Tables | str) -> np.ndarray:
    scenario = {
        "area": probes.torus(3000),
        "cells": [probes.planar_cells({"kind": "poisson", "count": 900})],
        "ues": [probes.straight_ues(1000, 250)],
        "radio": {**probes.BARE_RADIO, "fading": fading, "activity": 1},
        "measurement": {"period_ms": 1000},
        "duration_s": 20,
    }
    sampled = probes.ticks(probes.propagation_of(scenario), 20)
    return 10 ** (np.hstack([probes.levels_db(now, probes.best_cells(now), "sinr") for now in sampled]) / 10)


def coverage() -> Iterator[Check]:
    """Andrews, Baccelli and Ganti 2011: the nearest Poisson site serves, and loss grows with r⁴."""
    thresholds_db = np.array([-10, -8, -6, -5, 0, 5, 10, 20])
    sir, root = _poisson_sir(_ONE_BRANCH), 10 ** (thresholds_db / 20)
    expected, covered = 1 / (1 + root * np.arctan(root)), (sir[:, None] > root**2).mean(axis=0)
    tolerance = _FADE_ERROR * np.sqrt(expected * (1 - expected))
    yield Check("Poisson coverage", expected, covered, tolerance, cases=[f"{db} dB" for db in thresholds_db])
    yield Check("Poisson mean of ln(1 + SIR)", 1.489, np.log1p(sir).mean(), _FADE_ERROR * 1.8)  # 1.8: its deviation
    yield Check("Poisson coverage at 0 dB, no fading", 2 / np.pi, (_poisson_sir("none") > 1).mean(), _FADE_ERROR / 2)


def fading() -> Iterator[Check]:
    """Clarke's model of one branch. Distances are in wavelengths, which is Doppler frequency x time."""
    step_m = 0.299792458 / 3.5 / _TICKS_PER_WAVELENGTH * (1 + 1e-6)  # A hair more, so that no tick rounds down.
    scenario = {
        "area": probes.torus(1000),
        "cells": [probes.planar_cells({"kind": "poisson", "count": 64}, carrier_ghz=3.5)],
        "ues": [probes.straight_ues(40, step_m / 0.04)],
        "radio": {**probes.BARE_RADIO, "fading": _ONE_BRANCH},
        "measurement": {"period_ms": 40},
    }
    sampled = (now.fleet.banks for now in probes.ticks(probes.propagation_of(scenario), 320))
    power = np.array([(links["sample_mw"] / links["mean_mw"]).ravel() for links in sampled], float)  # [tick, link]
    power_db = 10 * np.log10(power)
    yield Check("Rayleigh mean (dB)", -2.51, power_db.mean(), _FADE_ERROR * 5.57)
    yield Check("Rayleigh deviation (dB)", 5.57, power_db.std(), _FADE_ERROR * 5.57)

    lags = np.array([3, 8, 12, 16, 32])
    correlations = [np.corrcoef(power[lag:].ravel(), power[:-lag].ravel())[0, 1] for lag in lags]
    wavelengths = lags / _TICKS_PER_WAVELENGTH
    expected, cases = special.j0(2 * np.pi * wavelengths) ** 2, [f"{lag:.2f} wavelengths" for lag in wavelengths]
    yield Check("Rayleigh power correlation", expected, correlations, _FADE_ERROR, cases=cases)

    # Fades of 20 dB last about one step of the trace, so their number cannot be right; their share of time can.
    levels_db = np.array([-20, -10, -3, 0, 3])
    level, below, cases = 10 ** (levels_db / 10), power_db[..., None] < levels_db, [f"{db} dB" for db in levels_db]
    share = 1 - np.exp(-level)
    tolerance = _FADE_ERROR * np.sqrt(share * (1 - share))
    yield Check("Rayleigh share of time below", share, below.mean(axis=(0, 1)), tolerance, cases=cases)
    rate = (np.sqrt(2 * np.pi * level) * np.exp(-level))[1:]
    crossings = (below[:-1] & ~below[1:]).mean(axis=(0, 1))[1:] * _TICKS_PER_WAVELENGTH
    yield Check("Rayleigh crossings per wavelength", rate, crossings, _FADE_ERROR * np.sqrt(rate), cases=cases[1:])


# TR 38.901 Tables 7.4.1-1 and 7.5-6: law, LOS state, deviation in dB and decorrelation distance in metres.
_SHADOWING = [
    ("uma", "always", 4, 37),
    ("uma", "never", 6, 50),
    ("umi", "always", 4, 10),
    ("umi", "never", 7.82, 13),
    ("rma", "never", 8, 120),
    ("inh", "always", 3, 10),
    ("inh", "never", 8.03, 6),
]
# Blending a field's texels takes 5 % off its variance but not its covariance, which is then scaled back up.
_CORRELATION_ERROR = 0.05


def _shadowing_db(law: str, los: str, steps_m: np.ndarray) -> np.ndarray:
    """[step, place, site], at random places and the given distances on from them."""
    cells = [{"layout": {"kind": "poisson", "count": 32}, "path_loss": law}]
    scenario = {"area": {"width_m": 5000, "height_m": 5000}, "cells": cells, "radio": {"los": los, "fading": "none"}}
    shadowed, bare = (probes.propagation_of(scenario, {"radio.shadowing": on}) for on in (True, False))
    rows_m = shadowed.world.typical_places(4000) + np.outer(steps_m, [0.6, 0.8])[:, None]
    return np.array([shadowed.rsrp_dbm(xy_m) - bare.rsrp_dbm(xy_m) for xy_m in rows_m], float)


def shadowing() -> Iterator[Check]:
    """Gudmundson 1991: Gaussian in dB, with correlation exp(-distance / decorrelation distance)."""
    cases = [f"{law} {'LOS' if los == 'always' else 'NLOS'}" for law, los, *_ in _SHADOWING]
    sigma_db, alike = np.array([row[2] for row in _SHADOWING]), np.ones(len(cases))
    fields = [_shadowing_db(law, los, np.array([0, math.log(2), 1]) * m) for law, los, _, m in _SHADOWING]
    deviations_db = [here.std() for here, _, _ in fields]
    between_db = [np.diff(here).std() for here, _, _ in fields]
    correlations = [np.corrcoef(here.ravel(), far.ravel())[0, 1] for here, _, far in fields]
    flips = [(here * near < 0).mean() for here, near, _ in fields]
    yield Check("Shadowing deviation (dB)", sigma_db, deviations_db, 0.02 * sigma_db, cases=cases)
    yield Check("Shadowing between two sites (dB)", 2**0.5 * sigma_db, between_db, 0.03 * sigma_db, cases=cases)
    yield Check("Shadowing correlation at 1/e distance", alike / math.e, correlations, _CORRELATION_ERROR, cases=cases)
    # arccos(r) / pi, whose slope at r = 0.5 is 0.37.
    yield Check("Shadowing sign changes at r = 0.5", alike / 3, flips, 0.37 * _CORRELATION_ERROR, cases=cases)


def layer_3_filter() -> Iterator[Check]:
    """TS 38.331 5.5.3.2 with k = 4, so a = 1/2 at 200 ms."""
    scenario = {
        "area": {"width_m": 10_000, "height_m": 10},
        "cells": [probes.planar_cells(probes.points([0, 5]))],
        "ues": [{"count": 1, "mobility": {"kind": "static", "xy_m": [[5000, 5]]}}],
        "radio": probes.BARE_RADIO,
        "measurement": {"period_ms": 200, "filter_k": 4, "error_db": 0},
    }

    def outputs_dbm(settings: probes.Tables, count: int, off_after_first: bool = False) -> np.ndarray:
        """[filtered or sampled, tick, ue]."""
        rows = []
        for now in probes.ticks(probes.propagation_of(scenario, settings), count, serving=0):
            rows.append([now.ues["rsrp_dbm"].copy(), probes.levels_db(now, np.zeros(len(now.ues), int))])
            now.switch_off(np.array([off_after_first]))
        return np.array(rows).swapaxes(0, 1)

    for period_ms in (200, 40):
        filtered, sampled = outputs_dbm({"measurement.period_ms": period_ms}, 1 + 400 // period_ms, True)[..., 0]
        covered = (filtered[-1] - sampled[0]) / (sampled[-1] - sampled[0])
        yield Check(f"Filter 400 ms into a step, at {period_ms} ms", 0.75, covered, 0.001)
    # So far out, the loss is a ramp to within 0.1 % over the filter's memory.
    away = {"kind": "route", "xy_m": [[5000, 5], [10_000, 5]], "speed_kmh": 72}
    filtered, sampled = outputs_dbm({"ues.0.mobility": away}, 30)[..., 0]
    yield Check("Filter lag on a ramp (ms)", 200, 200 * (filtered[-1] - sampled[-1]) / (sampled[-2] - sampled[-1]), 2)
    filtered, sampled = outputs_dbm({"ues.0.count": 200, "measurement.error_db": 1}, 110)[:, 10:]
    error = STANDARD_ERRORS * math.sqrt(2 * (5 / 3) / filtered.size)  # Correlated outputs count for 3/5 each.
    yield Check("Filter's share of noise variance", 1 / 3, (filtered - sampled).var(), error / 3)


def checks() -> list[Check]:
    return [*coverage(), *fading(), *shadowing(), *layer_3_filter()]
