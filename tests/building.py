"""Short ways to the parts of a simulation."""

import numpy as np

from udn_sim import load_scenario
from udn_sim.radio.channel import Propagation
from udn_sim.radio.receivers import Receivers
from udn_sim.world.world import World


def world_of(scenario, settings=None, seed=None):
    return World(load_scenario(scenario, settings, seed))


def propagation_of(scenario, settings=None, seed=None):
    return Propagation(world_of(scenario, settings, seed))


def ticking(propagation, ticks):
    """The receivers, and the UEs' places [ue, xy], after each tick. No UE may turn more than a few times."""
    receivers = Receivers(propagation)
    receivers.set_present(slice(None))
    for tick in range(ticks):
        assert receivers.run(tick, tick) == (tick, [])
        yield receivers, np.column_stack([receivers.ues["x_m"], receivers.ues["y_m"]]) + propagation.world.area.centre_m


def latest_db(receivers, cells, quantity="rsrp"):
    """[ue, cell]."""
    return np.array([receivers.latest_db(ue, np.arange(cells), quantity) for ue in range(len(receivers.ues))])
