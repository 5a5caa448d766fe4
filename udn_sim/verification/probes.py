"""Build a scenario as a run does, and read its receivers without the protocol."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from udn_sim.radio.channel import Propagation
from udn_sim.radio.receivers import Receivers
from udn_sim.radio.records import NO_CELL
from udn_sim.radio.ue_records import NEEDS_WAYPOINTS
from udn_sim.schema.loading import load_scenario
from udn_sim.world.world import World

Tables = dict[str, Any]
UE_HEIGHT_M = 1.5
BARE_RADIO: Tables = {"shadowing": False, "fading": "none", "update_m": 0}


def propagation_of(scenario: Tables, settings: Mapping[str, Any] | None = None, seed: int | None = None) -> Propagation:
    return Propagation(World(load_scenario(scenario, settings, seed)))


def torus(side_m: float) -> Tables:
    return {"width_m": side_m, "height_m": side_m, "wrap_around": True}


def points(*xy_m: Any) -> Tables:
    return {"kind": "points", "xy_m": xy_m}


def planar_cells(layout: Tables, exponent: float = 4, **keys: Any) -> Tables:
    """Cells as the closed forms have them: one slope, level with the UEs, and far above the noise."""
    law = {"kind": "log-distance", "exponent": exponent, "loss_at_1m_db": 0}
    return {"layout": layout, "path_loss": law, "height_m": UE_HEIGHT_M, "power_dbm": 60, **keys}


def straight_ues(count: int, speed_m_s: float, **keys: Any) -> Tables:
    return {"count": count, "mobility": {"kind": "straight", "speed_kmh": 3.6 * speed_m_s}, **keys}


def ticks(propagation: Propagation, count: int, serving: int = NO_CELL) -> Iterator[Receivers]:
    """The receivers after each measurement tick."""
    receivers = Receivers(propagation)
    receivers.set_present(slice(None))
    receivers.ues["serving"] = serving
    for tick in range(count):
        for ue, why, _ in receivers.run(tick, tick)[1]:
            if why == NEEDS_WAYPOINTS:
                receivers.feed.refill(ue)
        yield receivers


def places_m(propagation: Propagation, receivers: Receivers) -> np.ndarray:
    return np.column_stack([receivers.ues["x_m"], receivers.ues["y_m"]]) + propagation.world.area.centre_m


def best_cells(receivers: Receivers, bank: int = 0) -> np.ndarray:
    """Each UE's strongest cell by mean power, among one bank of its links."""
    links = receivers.fleet.banks[:, bank]
    return links["cell"][np.arange(len(links)), links["mean_mw"].argmax(axis=1)]


def levels_db(receivers: Receivers, cells: np.ndarray, quantity: str = "rsrp") -> np.ndarray:
    """The latest samples of `cells` [ue] or [ue, cell], in the same shape."""
    by_ue = cells.reshape(len(cells), -1)
    return np.reshape([receivers.latest_db(ue, own, quantity) for ue, own in enumerate(by_ue)], cells.shape)


def element_power_dbm(propagation: Propagation) -> np.ndarray:
    """What each cell sends on one resource element: RSRP less this is the coupling gain."""
    return propagation.channel.cells["power_dbm"]
