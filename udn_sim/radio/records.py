"""The memory that the channel's kernels work on.

Links are kept in banks of `LANES`, as records of fixed-size arrays: the compiler then knows every length and
offset, and turns each loop over a bank into a few vector instructions.
"""

from typing import Any, NamedTuple

import numpy as np

from udn_sim.compiled import CACHE_LINE
from udn_sim.schema.limits import MAX_CARRIERS

Record = np.record
LANES = 64
NO_CELL = -1


def record(*groups: str) -> np.dtype:
    """A record type, padded to whole cache lines, from groups such as "f4: a b" and "i8[64]: c d"."""
    fields: list[Any] = []
    for group in groups:
        kind, names = group.split(":")
        scalar, _, length = kind.rstrip("]").partition("[")
        fields += [(name, scalar, (int(length),) if length else ()) for name in names.split()]
    spare = -np.dtype(fields, align=True).itemsize % CACHE_LINE
    return np.dtype([*fields, ("padding", "u1", (spare or CACHE_LINE,))], align=True)


def allocate(shape: int | tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Zeros that start on a cache line."""
    size = int(np.prod(shape)) * dtype.itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


# Powers are those of one resource element, in mW. First what each tick reads, then each knot, then some scenarios.
BANK = record(
    "i8: carrier",
    "u8: key",
    "u1[48]: rest_of_line",
    f"f4[{LANES}]: mean_mw slope_mw sample_mw activity filtered bias_db",
    f"i4[{LANES}]: held",
    f"f4[{LANES}]: ahead_mw x_m y_m power_dbm",
    f"f4[{LANES}]: nlos_shadowing_db los_shadowing_db los_texels_per_m nlos_texels_per_m state_texels_per_m",
    f"i4[{LANES}]: cell",
    f"u4[{LANES}]: site_key law_row sight_row",
    f"f4[{LANES}]: direct_share azimuth narrowness front_to_back_db",
)
_FIELDS: Any = BANK.fields
KNOT_BYTE, RARE_BYTE = _FIELDS["ahead_mw"][1], _FIELDS["sight_row"][1]

CELL = record(
    "f8: cost cost_spread",
    "f4: x_m y_m power_dbm azimuth narrowness front_to_back_db activity offset_db",
    "u4: site_key",
    "i4: profile mast carrier offset_epoch",
)

# One for each pair of a cell profile and a kind of UE.
LAW = record("f4: nlos_shadowing_db los_shadowing_db los_texels_per_m nlos_texels_per_m state_texels_per_m")

CHANNEL_SETTINGS = record(
    "i8: ue_kinds",
    "b1: has_sectors has_buildings has_map los_shadowing_varies",
    f"f4[{MAX_CARRIERS}]: los_steepness noise_mw",
    f"f8[{MAX_CARRIERS}]: fading_steps_per_m",
    "f4: site_correlation direct_share shadow_db_per_m sight_reach_m map_step_m",
    "f4[2]: map_corner_m",
    "f8: tile_m",
    "f8[2]: tile_corner_m",
    "i8[2]: tile_counts",
)

# Working space of one thread.
SCRATCH = record(
    f"f4[{LANES}]: east_m north_m square_m2 bearing along los_db nlos_db threshold los_shadowing_db vertical_db "
    "los_right los_down nlos_right nlos_down state_right state_down los_weight los_mw",
    f"u4[{LANES}]: row los_texel nlos_texel state_texel",
    f"u8[{LANES}]: los_pair nlos_pair threshold_pair",
)


class Channel(NamedTuple):
    """All that the kernels know of the radio world. Positions are relative to the area's centre."""

    settings: np.ndarray
    cells: np.ndarray
    laws: np.ndarray
    law_table: np.ndarray  # flat [law, distance, column]: two float32 in a word
    tile: np.ndarray
    fading: np.ndarray  # [power or in-phase part, step and lane]
    errors_db: np.ndarray
    shifts_m: np.ndarray  # [copy, xy]
    sight: np.ndarray  # flat [mast and UE kind, ring, ray]
    map_db: np.ndarray  # [cell, y, x]
    tracked: np.ndarray  # [tile, bank, lane]
    far_mw: np.ndarray  # [tile, carrier]
