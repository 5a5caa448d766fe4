"""Generated site layouts."""

import math

import numpy as np

from udn_sim.errors import InputError
from udn_sim.schema.layouts import AlongStreets, Hex, Poisson
from udn_sim.schema.limits import MAX_CELLS
from udn_sim.world.area import Area
from udn_sim.world.city import Streets

# Points dropped at random on a line, none closer than d, end up d / 0.7476 apart on average (Rényi's parking constant).
_PARKING = 0.7476
_TRIES_PER_SITE = 20


def _require_few_enough(sites: float) -> None:
    if sites > MAX_CELLS:
        raise InputError(f"about {sites:,.0f} sites, over the limit of {MAX_CELLS:,} cells")


def _lattice(spacing_m: float, columns: int, rows: int) -> np.ndarray:
    row, column = np.mgrid[-rows : rows + 1, -columns : columns + 1].transpose(0, 2, 1).reshape(2, -1)
    return spacing_m * np.column_stack([column + row % 2 / 2, row * math.sqrt(3) / 2])


def hex_lattice(layout: Hex) -> np.ndarray:
    """The points of a layout with `count` or `rings`, centred on the origin and from the centre outwards."""
    rings = layout.rings or 0
    count = layout.count or 3 * rings * (rings + 1) + 1
    points_m = _lattice(layout.spacing_m, math.isqrt(count) + 2, math.isqrt(count) + 2)
    x_m, y_m = np.abs(points_m).T
    rank_m = np.maximum(x_m, y_m) if layout.count else np.maximum(x_m + y_m / math.sqrt(3), 2 * y_m / math.sqrt(3))
    points_m = points_m[np.argsort(rank_m.round(6), kind="stable")[:count]]
    return points_m - (points_m.min(axis=0) + points_m.max(axis=0)) / 2


def hex_sites(layout: Hex, area: Area) -> np.ndarray:
    if layout.count or layout.rings is not None:
        points_m = area.centre_m + hex_lattice(layout)
    else:
        _require_few_enough(area.size_m.prod() / (layout.spacing_m**2 * math.sqrt(3) / 2))
        columns, rows = (area.size_m / layout.spacing_m / [2, math.sqrt(3)]).astype(int) + 1
        points_m = area.centre_m + _lattice(layout.spacing_m, columns, rows)
        points_m = points_m[area.contains(points_m)]
        if area.wraps:  # A site on the far edge is the one on the near edge again.
            points_m = points_m[(points_m < area.corner_m + area.size_m - 1e-6).all(axis=1)]
    _require_few_enough(len(points_m) * len(layout.offsets_m))
    return (points_m[:, None] + np.array(layout.offsets_m)).reshape(-1, 2)


def poisson_sites(layout: Poisson, area: Area, rng: np.random.Generator) -> np.ndarray:
    mean = layout.count or layout.density_per_km2 * area.shape.area / 1e6
    _require_few_enough(mean)
    return area.random_points(rng, layout.count or rng.poisson(mean))


def street_sites(layout: AlongStreets, streets: Streets, rng: np.random.Generator) -> np.ndarray:
    _require_few_enough(streets.length_m / layout.spacing_m / 4)
    gap_m = _PARKING * layout.spacing_m
    tries_m, _ = streets.random_places(rng, _TRIES_PER_SITE * math.ceil(streets.length_m / gap_m))
    kept: dict[tuple[int, int], list[list[float]]] = {}
    for point_m, (i, j) in zip(tries_m.tolist(), (tries_m // gap_m).astype(int).tolist(), strict=True):
        near = (other for di in (0, -1, 1) for dj in (0, -1, 1) for other in kept.get((i + di, j + dj), ()))
        if all(math.dist(point_m, other_m) >= gap_m for other_m in near):
            kept.setdefault((i, j), []).append(point_m)
    return np.array([point_m for square in sorted(kept) for point_m in kept[square]])
