"""A user's mobility model, held to the rules of the shipped ones."""

import inspect
import math

import numpy as np

from udn_sim import plugins
from udn_sim.errors import InputError
from udn_sim.schema.base import Plugin
from udn_sim.world.area import Area
from udn_sim.world.city import Streets
from udn_sim.world.movement import Mover, Waypoints


def own_mover(model: Plugin, area: Area, streets: Streets | None) -> Mover:
    """The model is `def move(area, streets, rng, *, options...)`: a shapely polygon, a networkx graph or None."""
    move = plugins.load(model.kind, "mobility function", inspect.isfunction)
    plugins.check_options(move, model.options, f"mobility model {model.kind}")

    def checked(rng: np.random.Generator, _: int) -> Waypoints:
        last_s = None
        try:
            for waypoint in move(area.shape, streets.graph if streets else None, rng, **model.options):
                time_s, x_m, y_m = map(float, waypoint)
                if not math.isfinite(time_s + x_m + y_m) or time_s < (last_s or 0):
                    raise ValueError(f"waypoint {waypoint} must be finite, and no earlier than the one before")
                last_s = time_s
                yield time_s, x_m, y_m
            if last_s is None:
                raise ValueError("it gave no waypoint")
        except Exception as error:
            raise InputError(f"mobility model {model.kind} failed: {plugins.describe(error)}") from error

    return checked
