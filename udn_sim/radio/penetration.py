"""Loss into buildings and cars, TR 38.901 7.4.3."""

import numpy as np
import pandas as pd

from udn_sim.schema.propagation import InBuilding, InCar
from udn_sim.schema.ues import UeGroup


def wall_loss_db(carrier_ghz: float, high_loss: bool, release: int) -> float:
    """Tables 7.4.3-1 and 7.4.3-2: the mean loss of an outer wall of glass and concrete."""
    coated_db = 25.4 + 0.11 * carrier_ghz if release >= 19 else 23 + 0.3 * carrier_ghz
    glass_share, glass_db = (0.7, coated_db) if high_loss else (0.3, 2 + 0.2 * carrier_ghz)
    concrete_db = 5 + 4 * carrier_ghz
    return 5 - 10 * np.log10(glass_share * 10 ** (-glass_db / 10) + (1 - glass_share) * 10 ** (-concrete_db / 10))


def penetration_db(groups: list[UeGroup], ues: pd.DataFrame, carrier_ghz: float) -> np.ndarray:
    """Each UE's loss on every link of one carrier."""
    loss_db = np.zeros(len(ues))
    deviations, high_loss, depth_m, owners = (
        ues[column].to_numpy() for column in ("wall_deviations", "high_loss", "depth_m", "group")
    )
    for index, group in enumerate(groups):
        walls, members = group.penetration, owners == index
        if isinstance(walls, InBuilding):
            low_db = wall_loss_db(carrier_ghz, False, walls.release) + 4.4 * deviations[members]
            high_db = wall_loss_db(carrier_ghz, True, walls.release) + 6.5 * deviations[members]
            loss_db[members] = np.where(high_loss[members], high_db, low_db) + 0.5 * depth_m[members]
        elif isinstance(walls, InCar):
            loss_db[members] = (20 if walls.metallised else 9) + 5 * deviations[members]
        else:
            loss_db[members] = walls.loss_db
    return loss_db
