"""A scenario's own channel as a radio map."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from udn_sim.errors import InputError
from udn_sim.formats.radio_maps import MAX_UNPACKED_BYTES, RadioMap, write_radio_map
from udn_sim.radio.channel import Propagation
from udn_sim.schema.loading import ScenarioLike, load_scenario
from udn_sim.world.world import World


def export_radio_map(
    scenario: ScenarioLike,
    out: str | os.PathLike[str],
    step_m: float = 2.0,
    seed: int | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
) -> None:
    """Write each cell's gain over the area, for the lowest UEs, as a file that `radio.map` reads."""
    if Path(out).exists() and not overwrite:
        raise InputError(f"{out} already exists; choose another name, or pass --overwrite")
    if not 0 < step_m < math.inf:
        raise InputError(f"step_m must be a positive number of metres, not {step_m}")
    world = World(load_scenario(scenario, settings, seed))
    counts = np.ceil(world.area.size_m / step_m) + 1
    if 4 * len(world.cells) * counts.prod() > MAX_UNPACKED_BYTES:
        raise InputError(
            f"at {step_m:g} m the map would pass the limit of {MAX_UNPACKED_BYTES // 10**9} GB; take a longer step"
        )
    propagation = Propagation(world)
    xs_m, ys_m = (corner_m + step_m * np.arange(n) for corner_m, n in zip(world.area.corner_m, counts, strict=True))
    gain_db = np.empty((len(world.cells), len(ys_m), len(xs_m)), np.float32)
    for row, y_m in enumerate(ys_m):
        rsrp_dbm = propagation.rsrp_dbm(np.column_stack([xs_m, np.full_like(xs_m, y_m)]))
        gain_db[:, row] = (rsrp_dbm - propagation.channel.cells["power_dbm"]).T
    write_radio_map(Path(out), RadioMap(gain_db, world.area.corner_m, step_m))
