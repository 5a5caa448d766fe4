"""The ground that UEs move on."""

import math
from functools import cached_property

import numpy as np
import shapely

Xy = tuple[float, float]
_BOUNCE_BACK_M = 1e-6


class Area:
    """A polygon. Where it wraps around, `shifts_m` lead to the copies of it that surround it."""

    def __init__(self, shape: shapely.Polygon, shifts_m: np.ndarray | None = None) -> None:
        self.shape = shape
        self.shifts_m = np.zeros((0, 2)) if shifts_m is None else shifts_m
        self.wraps = len(self.shifts_m) > 0
        west, south, east, north = shape.bounds
        self.corner_m = np.array([west, south])
        self.size_m = np.array([east - west, north - south])
        self.centre_m = self.corner_m + self.size_m / 2
        self.is_convex = shape.area >= shape.convex_hull.area * (1 - 1e-9)
        shapely.prepare(shape)

    @classmethod
    def rectangle(cls, width_m: float, height_m: float, wraps: bool = False) -> "Area":
        shifts_m = [(i * width_m, j * height_m) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]
        return cls(shapely.box(0, 0, width_m, height_m), np.array(shifts_m) if wraps else None)

    @classmethod
    def hex_cluster(cls, rings: int, spacing_m: float) -> "Area":
        """The hexagon with which copies of a cluster of hex rings tile the plane, with its corner at the origin."""
        first_shift = spacing_m * complex(1.5 * rings + 1, rings * math.sqrt(3) / 2)
        shifts = first_shift * np.exp(1j * np.radians(np.arange(0, 360, 60)))
        corners = shifts * np.exp(1j * np.radians(30)) / math.sqrt(3)
        corners_m = np.column_stack([corners.real, corners.imag])
        return cls(shapely.Polygon(corners_m - corners_m.min(axis=0)), np.column_stack([shifts.real, shifts.imag]))

    def contains(self, xy_m: np.ndarray) -> np.ndarray:
        return shapely.intersects_xy(self.shape, xy_m[:, 0], xy_m[:, 1])

    @cached_property
    def _triangles(self) -> tuple[np.ndarray, np.ndarray]:
        """Corners [triangle, corner, xy], and the cumulative share of the area."""
        triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(self.shape))
        areas_m2 = np.cumsum(shapely.area(triangles))
        return shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3], areas_m2 / areas_m2[-1]

    def random_points(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Uniform points, [count, xy]."""
        corners_m, shares = self._triangles
        draws = rng.random((count, 3))
        a, b, c = corners_m[shares.searchsorted(draws[:, 0])].transpose(1, 0, 2)
        return a + np.sqrt(draws[:, 1:2]) * (b - a + draws[:, 2:] * (c - b))

    def nearest_offsets(self, from_m: np.ndarray, to_m: np.ndarray) -> np.ndarray:
        """From one point to the nearest copy of another; the last axis is xy."""
        direct_m = best_m = to_m - from_m
        for shift_m in self.shifts_m:
            other_m = direct_m + shift_m
            closer = (other_m**2).sum(axis=-1, keepdims=True) < (best_m**2).sum(axis=-1, keepdims=True)
            best_m = np.where(closer, other_m, best_m)
        return best_m

    def wrapped(self, xy_m: np.ndarray) -> np.ndarray:
        """The same places within the area's own copy; the last axis is xy."""
        if self.wraps:  # Any two neighbouring shifts span the lattice of copies.
            xy_m = xy_m - np.round((xy_m - self.centre_m) @ np.linalg.inv(self.shifts_m[:2])) @ self.shifts_m[:2]
        return self.centre_m + self.nearest_offsets(self.centre_m, xy_m)

    @cached_property
    def _edges(self) -> list[list[float]]:
        """Start and direction of each edge, with the inside on its left."""
        rings = shapely.get_rings(shapely.orient_polygons(self.shape))
        corners = [shapely.get_coordinates(ring) for ring in rings]
        return np.vstack([np.hstack([ring[:-1], np.diff(ring, axis=0)]) for ring in corners]).tolist()

    def travel(self, start_m: Xy, heading: Xy, distance_m: float) -> tuple[float, Xy, Xy]:
        """Go straight until `distance_m` or the edge. Returns the distance gone, the place and the new heading."""
        (x_m, y_m), (east, north) = start_m, heading
        wall = None
        for corner_x_m, corner_y_m, along_x_m, along_y_m in () if self.wraps else self._edges:
            outward = east * along_y_m - north * along_x_m
            if outward > 1e-12:
                to_x_m, to_y_m = corner_x_m - x_m, corner_y_m - y_m
                reach_m = (to_x_m * along_y_m - to_y_m * along_x_m) / outward
                on_edge = (to_x_m * north - to_y_m * east) / outward
                if -_BOUNCE_BACK_M <= reach_m < distance_m and -1e-9 <= on_edge <= 1 + 1e-9:
                    distance_m, wall = max(reach_m, 0.0), complex(along_x_m, along_y_m)
        place_m = (x_m + east * distance_m, y_m + north * distance_m)
        if wall is None:
            return distance_m, place_m, heading
        mirrored = complex(east, -north) * wall / wall.conjugate()
        return distance_m, place_m, (mirrored.real, mirrored.imag)
