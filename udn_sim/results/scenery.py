"""The shapes that a map is drawn on, stored with a run so that plotting needs no input file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

from udn_sim.results.stored import read_parquet


@dataclass(frozen=True)
class Scenery:
    area: shapely.Polygon
    streets: np.ndarray
    """Line strings."""
    buildings: np.ndarray
    """Polygons."""

    def save(self, path: Path) -> None:
        kinds = ["area"] + ["street"] * len(self.streets) + ["building"] * len(self.buildings)
        shapes = shapely.to_wkb([self.area, *self.streets, *self.buildings])
        pq.write_table(pa.table({"kind": kinds, "wkb": pa.array(shapes, pa.binary())}), path)

    @classmethod
    def load(cls, path: Path) -> "Scenery":
        table = read_parquet(path)
        kinds, shapes = table["kind"].to_numpy(), shapely.from_wkb(table["wkb"].to_numpy())
        return cls(shapes[0], shapes[kinds == "street"], shapes[kinds == "building"])
