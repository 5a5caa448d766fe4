"""Path loss, LOS probability and the antenna element against two other programs: the formulas, then the kernel."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from udn_sim.radio import antenna
from udn_sim.radio.path_loss import LAWS
from udn_sim.schema.propagation import Sector
from udn_sim.verification import probes
from udn_sim.verification.checks import STANDARD_ERRORS, Check, outside_figures

_FORMULA_LOSS_DB, _FORMULA_PROBABILITY, _FORMULA_GAIN_DB = 0.01, 1e-6, 0.001
# Rows of the kernel's table lie up to 1.6 % apart, so it cuts the corner of a breakpoint by up to 0.04 dB.
_KERNEL_LOSS_DB = _FORMULA_LOSS_DB + 0.04
# Straight above or below a mast has no azimuth. The table starts 0.25 m aside, which is 0.025 dB off at this range.
_NEAREST_M, _ANTENNA_RANGE_M, _KERNEL_GAIN_DB = 0.25, 300, 0.03
_KERNEL_PROBABILITY = 0.005  # For the table, and a field that is blended from bytes. Sampling error comes on top.
_LOS_SITES = 4096
_CENTRE_M = 10_000
_AREA = {"width_m": 2 * _CENTRE_M, "height_m": 2 * _CENTRE_M}
_ONE_SITE = probes.points([_CENTRE_M, _CENTRE_M])


def _places_m(ground_m: np.ndarray | pd.Series, bearing_deg: np.ndarray | pd.Series) -> np.ndarray:
    bearing = np.radians(bearing_deg)
    return _CENTRE_M + np.column_stack([ground_m * np.sin(bearing), ground_m * np.cos(bearing)])


def _coupling_db(cells: list[probes.Tables], links: pd.DataFrame, los: str) -> np.ndarray:
    """A UE stands at the end of each link and samples its cell."""
    ues = [
        {"count": 1, "height_m": height_m, "mobility": {"kind": "static", "xy_m": [xy_m]}}
        for height_m, xy_m in zip(links.ue_m, _places_m(links.ground_m, links.bearing_deg), strict=True)
    ]
    radio = {**probes.BARE_RADIO, "los": los}
    propagation = probes.propagation_of({"area": _AREA, "cells": cells, "ues": ues, "radio": radio})
    rsrp_dbm = probes.levels_db(next(probes.ticks(propagation, 1)), links.cell.to_numpy())
    return rsrp_dbm - probes.element_power_dbm(propagation)[links.cell]


def path_loss() -> Iterator[Check]:
    rows = outside_figures("vectors")["path_loss"]
    cells = [{"layout": _ONE_SITE, "path_loss": law, "carrier_ghz": ghz, "height_m": m} for law, ghz, m, *_ in rows]
    table = pd.DataFrame(rows, columns=["law", "ghz", "site_m", "ue_m", "ground_m", "always", "never"])
    table = table.assign(cell=table.index, bearing_deg=90).explode(["ground_m", "always", "never"]).infer_objects()
    for los, state, field in (("always", "LOS", "los_db"), ("never", "NLOS", "nlos_db")):
        links = table.dropna(subset=los)
        formula_db = [
            getattr(LAWS[link.law](link.ground_m, link.ghz, link.site_m, link.ue_m), field)
            for link in links.itertuples()
        ]
        cases = [f"{link.law}, {link.ghz:g} GHz, {link.ground_m:g} m" for link in links.itertuples()]
        kernel_db = -_coupling_db(cells, links, los)
        yield Check(f"{state} loss, formula (dB)", links[los], formula_db, _FORMULA_LOSS_DB, cases=cases)
        yield Check(f"{state} loss, kernel (dB)", links[los], kernel_db, _KERNEL_LOSS_DB, cases=cases)


def _los_shares(law: str, site_m: float, ue_m: float, ground_m: np.ndarray) -> np.ndarray:
    """Sites a hair apart each have their own fields. A link is LOS if forcing that state leaves it unchanged."""
    sites = probes.points(*([_CENTRE_M + 1e-7 * site, _CENTRE_M] for site in range(_LOS_SITES)))
    scenario = {
        "area": _AREA,
        "cells": [{"layout": sites, "path_loss": law, "height_m": site_m}],
        "ues": [{"count": 1, "height_m": ue_m}],
        "radio": {"fading": "none", "tracked_cells": _LOS_SITES},
    }
    bearings_deg = np.arange(10, 360, 50)
    xy_m = _places_m(ground_m.repeat(len(bearings_deg)), np.tile(bearings_deg, len(ground_m)))
    drawn, forced = (probes.propagation_of(scenario, {"radio.los": los}).rsrp_dbm(xy_m) for los in ("hard", "always"))
    return (np.abs(drawn - forced) < 0.005).reshape(len(ground_m), -1).mean(axis=1)


def los_probability() -> Iterator[Check]:
    expected, formula, kernel, cases = [], [], [], []
    for law, site_m, ue_m, distances_m, probabilities in outside_figures("vectors")["los_probability"]:
        ground_m = np.array(distances_m, float)
        expected += probabilities
        formula.append(LAWS[law](ground_m, 3.5, site_m, ue_m).los_probability)
        kernel.append(_los_shares(law, site_m, ue_m, ground_m))
        cases += [f"{law}, UE {ue_m:g} m high, {distance_m:g} m" for distance_m in distances_m]
    share = np.array(expected)
    tolerance = _KERNEL_PROBABILITY + STANDARD_ERRORS * np.sqrt(share * (1 - share) / _LOS_SITES)
    yield Check("LOS probability, formula", share, np.hstack(formula), _FORMULA_PROBABILITY, cases=cases)
    yield Check("Share of LOS links, kernel", share, np.hstack(kernel), tolerance, cases=cases)


def antenna_element() -> Iterator[Check]:
    figures, sector = outside_figures("vectors")["antenna"], Sector(sectors=1, azimuth_deg=0)
    zenith_deg, azimuth_deg = np.array(figures["zenith_deg"]), np.array(figures["azimuth_deg"])
    gain_dbi = np.array(figures["gain_dbi"])
    # Only the vertical cut exists as a formula; the horizontal one is in the kernel.
    formula_dbi = sector.gain_db - antenna.vertical_attenuation_db(zenith_deg - 90, sector, 0)
    ahead_dbi, cases = gain_dbi[:, azimuth_deg == 0].ravel(), [f"zenith {zenith:g}°" for zenith in zenith_deg]
    yield Check("Antenna, vertical formula (dBi)", ahead_dbi, formula_dbi, _FORMULA_GAIN_DB, cases=cases)

    rise_m, ground_m = (_ANTENNA_RANGE_M * part(np.radians(zenith_deg)) for part in (np.cos, np.sin))
    links = pd.DataFrame({"cell": range(len(rise_m)), "ue_m": rise_m.clip(0), "ground_m": ground_m.clip(_NEAREST_M)})
    links = links.merge(pd.DataFrame({"bearing_deg": azimuth_deg}), how="cross")
    sectored_db, plain_db = (
        _coupling_db([{"layout": _ONE_SITE, "height_m": m, "antenna": kind} for m in (-rise_m).clip(0)], links, "never")
        for kind in (sector.model_dump(), "omni")
    )
    cases = [f"{case}, azimuth {azimuth:g}°" for case in cases for azimuth in azimuth_deg]
    yield Check("Antenna, kernel (dBi)", gain_dbi.ravel(), sectored_db - plain_db, _KERNEL_GAIN_DB, cases=cases)


def checks() -> list[Check]:
    return [*path_loss(), *los_probability(), *antenna_element()]
