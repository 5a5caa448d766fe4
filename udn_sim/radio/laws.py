"""Tabulate path loss and the vertical antenna pattern by distance, so that one kernel serves every model.

Rows are evenly spaced in the bits of the squared distance as a float32: the kernel finds its row with a shift.
"""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from udn_sim.errors import InputError
from udn_sim.radio.antenna import array_gain_db, vertical_attenuation_db
from udn_sim.radio.fields import TEXELS_PER_DECORRELATION, normal_quantiles
from udn_sim.radio.own_laws import own_law
from udn_sim.radio.path_loss import LAWS, LargeScale
from udn_sim.radio.records import LAW, allocate
from udn_sim.schema.base import Plugin
from udn_sim.schema.cells import CellGroup
from udn_sim.schema.limits import MAX_MEMORY_BYTES
from udn_sim.schema.propagation import Sector
from udn_sim.schema.scenario import Scenario

ROW_SHIFT = 18  # 32 rows for each doubling of the square
NEAREST_M2, FARTHEST_M2 = np.float32(2.0**-4), np.float32(2.0**40)
FIRST_ROW = int(NEAREST_M2.view(np.int32)) >> ROW_SHIFT
ROWS = (int(FARTHEST_M2.view(np.int32)) >> ROW_SHIFT) - FIRST_ROW + 2
GROUND_M = np.sqrt(((FIRST_ROW + np.arange(ROWS, dtype=np.int32)) << ROW_SHIFT).view(np.float32).astype(float))
LOS_DB, NLOS_DB, LOS_THRESHOLD, LOS_SHADOWING_DB, VERTICAL_DB = range(5)
COLUMNS = 5
_CERTAIN = 1e3  # In sigmas: far enough for the soft state to reach 0 or 1.


def sector_of(group: CellGroup) -> Sector:
    return group.antenna if isinstance(group.antenna, Sector) else Sector()


def tabulate(scenario: Scenario, cells: pd.DataFrame, ue_kinds: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each cell's profile, and the laws and their table for every profile and kind (height, indoors) of UE."""
    sectored = cells.azimuth_deg.notna()
    traits = [cells.group, cells.carrier_ghz, cells.height_m.round(2), sectored, cells.tilt_deg * sectored]
    profiles, profile_of_cell = np.unique(np.column_stack(traits).astype(float), axis=0, return_inverse=True)
    count = len(profiles) * len(ue_kinds)
    if count * ROWS * COLUMNS * 16 > MAX_MEMORY_BYTES / 4:
        raise InputError(f"{count:,} combinations of cell height, tilt and UE height are too many; round them")
    laws, table = allocate(count, LAW), np.zeros((count, ROWS, COLUMNS), np.float32)
    functions = [_law_function(group.path_loss) for group in scenario.cells]
    for profile, (group_number, carrier_ghz, bs_height_m, is_sector, tilt_deg) in enumerate(profiles.tolist()):
        group = scenario.cells[int(group_number)]
        for kind, (ue_height_m, indoors) in enumerate(ue_kinds.tolist()):
            index = profile * len(ue_kinds) + kind
            law = functions[int(group_number)](GROUND_M, carrier_ghz, bs_height_m, ue_height_m)
            _enter_law(_adapted(law, scenario, indoors), laws[index], table[index])
            below_horizon_deg = np.degrees(np.arctan2(bs_height_m - ue_height_m, GROUND_M))
            gain_db = np.full(ROWS, group.antenna.gain_db)
            if is_sector:
                sector = sector_of(group)
                gain_db = sector.gain_db + array_gain_db(below_horizon_deg, sector.elements, tilt_deg)
                table[index, :, VERTICAL_DB] = vertical_attenuation_db(below_horizon_deg, sector, tilt_deg)
            table[index, :, [LOS_DB, NLOS_DB]] += gain_db
    with_next_row = np.stack([table, np.roll(table, -1, axis=1)], axis=-1).view(np.uint64)
    return profile_of_cell.ravel(), laws, with_next_row.ravel()


def _adapted(law: LargeScale, scenario: Scenario, indoors: bool) -> LargeScale:
    if indoors and law.indoor_shadowing:
        sigma_db, distance_m = law.indoor_shadowing
        law = replace(law, los_shadowing_db=sigma_db, los_decorrelation_m=distance_m)
        law = replace(law, nlos_shadowing_db=sigma_db, nlos_decorrelation_m=distance_m)
    if not scenario.radio.shadowing:
        law = replace(law, los_shadowing_db=0.0, nlos_shadowing_db=0.0)
    if scenario.radio.los in ("always", "never"):
        law = replace(law, los_probability=float(scenario.radio.los == "always"))
    return law


def _enter_law(law: LargeScale, record: Any, rows: np.ndarray) -> None:
    has_los = law.los_db is not None
    # Without a LOS law, a clear view between buildings must change nothing: the kernel takes this as "no LOS part".
    rows[:, LOS_DB] = -law.los_db if law.los_db is not None else -1e4
    rows[:, NLOS_DB] = -law.nlos_db
    rows[:, LOS_THRESHOLD] = np.clip(
        normal_quantiles(np.full(ROWS, has_los) * law.los_probability), -_CERTAIN, _CERTAIN
    )
    rows[:, LOS_SHADOWING_DB] = law.los_shadowing_db
    # NaN marks a deviation that changes with distance, and so has to be read from the table.
    record["los_shadowing_db"] = np.nan if np.ptp(law.los_shadowing_db) else np.max(law.los_shadowing_db)
    record["nlos_shadowing_db"] = law.nlos_shadowing_db
    record["los_texels_per_m"] = TEXELS_PER_DECORRELATION / law.los_decorrelation_m
    record["nlos_texels_per_m"] = TEXELS_PER_DECORRELATION / law.nlos_decorrelation_m
    record["state_texels_per_m"] = TEXELS_PER_DECORRELATION / law.los_state_decorrelation_m


def _law_function(model: Any) -> Callable[..., LargeScale]:
    if isinstance(model, Plugin):
        return own_law(model)
    return functools.partial(LAWS[model.kind], **model.model_dump(exclude={"kind"}))
