"""One map projection for all of a scenario's layers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Projection:
    """Transverse Mercator on WGS 84, true to scale at (`lon`, `lat`), which lies at (`x_m`, `y_m`)."""

    lon: float
    lat: float
    x_m: float = 0.0
    y_m: float = 0.0

    @cached_property
    def _proj(self) -> Any:
        import pyproj

        return pyproj.Proj(proj="tmerc", ellps="WGS84", lon_0=self.lon, lat_0=self.lat, x_0=self.x_m, y_0=self.y_m)

    def to_metres(self, lon_lat: np.ndarray) -> np.ndarray:
        return np.column_stack(self._proj(lon_lat[:, 0], lon_lat[:, 1]))

    def to_degrees(self, xy_m: np.ndarray) -> np.ndarray:
        return np.column_stack(self._proj(xy_m[:, 0], xy_m[:, 1], inverse=True))
