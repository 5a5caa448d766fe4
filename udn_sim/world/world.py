"""The world of one scenario and seed."""

import numpy as np

from udn_sim.draws import generator
from udn_sim.schema.scenario import Scenario
from udn_sim.schema.ues import OnStreets
from udn_sim.world.cells import place_cells
from udn_sim.world.ground import lay_ground
from udn_sim.world.population import Population


class World:
    def __init__(self, scenario: Scenario) -> None:
        ground = lay_ground(scenario)
        self.scenario = scenario
        self.area, self.city = ground.area, ground.city
        self.projection, self.notes = ground.layers.projection, ground.layers.notes
        self.cells = place_cells(scenario, ground)
        self.cells_m = self.cells[["x_m", "y_m"]].to_numpy()
        self.ues = Population(scenario, ground)

    def typical_places(self, count: int) -> np.ndarray:
        """Points [count, xy] where UEs can be: on their traces or streets if all keep to those, else anywhere."""
        rng = generator(0, "typical places")
        if len(self.ues.traces) == len(self.scenario.ues):
            return np.vstack(
                [rng.choice(trace.xy, count // len(self.ues.traces)) for trace in self.ues.traces.values()]
            )
        if self.city.streets and all(isinstance(group.mobility, OnStreets) for group in self.scenario.ues):
            return self.city.streets.random_places(rng, count)[0]
        return self.area.random_points(rng, count)
