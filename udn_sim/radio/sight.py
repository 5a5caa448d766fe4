"""Line of sight among buildings, worked out once for each mast on a polar grid.

A grid point holds how deep it lies in a shadow, so that a link fades round a corner instead of dropping at once. Depths
outside a shadow are negative, which puts its edge half-way between two grid points.
"""

import math

import numpy as np
import shapely
from numpy import float32

from udn_sim.compiled import inlined, kernel
from udn_sim.errors import InputError
from udn_sim.radio.fast_math import ZERO, lesser
from udn_sim.schema.limits import MAX_MEMORY_BYTES
from udn_sim.world.city import City

RAYS, RINGS = 512, 128
LONGEST_REACH_M = 1200.0
METRES_PER_STEP = 0.25
EDGE_STEP = 64
_DEEPEST_M = float32(255 * METRES_PER_STEP)


def shadow_depths(city: City, masts_m: np.ndarray, ue_heights_m: np.ndarray, reach_m: float) -> np.ndarray:
    """Depths in steps above `EDGE_STEP`, [mast, UE height, ring, ray].

    Ring i lies at reach x (i / (RINGS - 1))².
    `masts_m` is [mast, x y height]. A mast within a footprint stands on that building, which then hides nothing.
    """
    shape = (len(masts_m), len(ue_heights_m), RINGS, RAYS)
    if math.prod(shape) > MAX_MEMORY_BYTES / 4:
        raise InputError(f"line of sight for {shape[0]:,} sites and {shape[1]} UE heights needs too much memory")
    rings, ring_owners = shapely.get_rings(city.footprints, return_index=True)
    corners_m, corner_rings = shapely.get_coordinates(rings, return_index=True)
    is_wall = corner_rings[1:] == corner_rings[:-1]
    owners = ring_owners[corner_rings[1:][is_wall]]
    walls_m = np.column_stack([corners_m[:-1][is_wall], corners_m[1:][is_wall], city.heights_m[owners]])
    wall_index = shapely.STRtree(shapely.linestrings(walls_m[:, :4].reshape(-1, 2, 2)))
    footprint_index = shapely.STRtree(city.footprints)
    depths, shadows = np.empty(shape, np.uint8), np.empty((RAYS, RINGS), np.int32)
    to_light_m, to_shadow_m = np.empty((2, RAYS, RINGS), float32)
    turns = np.arange(RAYS) * math.tau / RAYS - math.pi
    headings = np.column_stack([np.sin(turns), np.cos(turns)])
    for mast, (x_m, y_m, height_m) in enumerate(masts_m.tolist()):
        near = wall_index.query(shapely.box(x_m - reach_m, y_m - reach_m, x_m + reach_m, y_m + reach_m))
        hosts = footprint_index.query(shapely.Point(x_m, y_m), predicate="intersects")
        seen_m = walls_m[near[~np.isin(owners[near], hosts)]] - [x_m, y_m, x_m, y_m, 0]
        for kind, ue_height_m in enumerate(ue_heights_m.tolist()):
            shadows[:] = 0
            _cast_shadows(seen_m, headings, height_m, ue_height_m, reach_m, shadows)
            _measure_depths(shadows, reach_m, to_light_m, to_shadow_m, depths[mast, kind])
    return depths


@kernel
def _cast_shadows(
    walls_m: np.ndarray, headings: np.ndarray, mast_m: float, ue_m: float, reach_m: float, shadows: np.ndarray
) -> None:
    """Count the shadows that begin and end at each grid point, then sum the counts outwards."""
    for wall in range(len(walls_m)):
        x0_m, y0_m, x1_m, y1_m = walls_m[wall, 0], walls_m[wall, 1], walls_m[wall, 2], walls_m[wall, 3]
        roof_m = walls_m[wall, 4]
        if roof_m <= min(mast_m, ue_m):
            continue
        # The wall hides UEs that are between so many times as far away as it is.
        nearest = (ue_m - mast_m) / (roof_m - mast_m) if roof_m < ue_m else 1.0
        farthest = (mast_m - ue_m) / (mast_m - roof_m) if roof_m < mast_m else 1e9
        cross_m2 = x0_m * y1_m - y0_m * x1_m
        start = math.atan2(x0_m, y0_m)
        end = start - math.atan2(cross_m2, x0_m * x1_m + y0_m * y1_m)
        first, last = (min(start, end) / math.tau + 0.5) * RAYS, (max(start, end) / math.tau + 0.5) * RAYS
        for turn in range(math.ceil(first - 1e-9), math.floor(last + 1e-9) + 1):
            ray = turn % RAYS
            wall_m = cross_m2 / (headings[ray, 0] * (y1_m - y0_m) - headings[ray, 1] * (x1_m - x0_m))
            if 0 < wall_m * nearest < reach_m:
                shadows[ray, math.ceil((RINGS - 1) * math.sqrt(wall_m * nearest / reach_m))] += 1
                if wall_m * farthest < reach_m:
                    shadows[ray, math.ceil((RINGS - 1) * math.sqrt(wall_m * farthest / reach_m))] -= 1
    for ray in range(RAYS):
        for ring in range(1, RINGS):
            shadows[ray, ring] += shadows[ray, ring - 1]


@kernel
def _measure_depths(
    shadows: np.ndarray, reach_m: float, to_light_m: np.ndarray, to_shadow_m: np.ndarray, depths: np.ndarray
) -> None:
    for ray in range(RAYS):
        for ring in range(RINGS):
            to_light_m[ray, ring] = _DEEPEST_M if shadows[ray, ring] > 0 else ZERO
            to_shadow_m[ray, ring] = _DEEPEST_M - to_light_m[ray, ring]
    _measure_ways(to_light_m, reach_m)
    _measure_ways(to_shadow_m, reach_m)
    for ray in range(RAYS):
        for ring in range(RINGS):
            depth_m = to_light_m[ray, ring] - to_shadow_m[ray, ring]
            steps = depth_m / float32(METRES_PER_STEP) + float32(EDGE_STEP + 0.5)
            depths[ring, ray] = min(max(np.int32(steps), 0), 255)


@inlined
def _measure_ways(way_m: np.ndarray, reach_m: float) -> None:
    """Lower each entry [ray, ring] to the way to the nearest zero: along the rings, then along the rays."""
    ring_m = float32(reach_m / (RINGS - 1) ** 2)
    arc_m = ring_m * float32(math.tau / RAYS)
    for direction in (1, RAYS - 1):
        for turn in range(2 * RAYS):
            here_m, before_m = way_m[turn * direction % RAYS], way_m[(turn + RAYS - 1) * direction % RAYS]
            for ring in range(RINGS):
                here_m[ring] = lesser(here_m[ring], before_m[ring] + arc_m * float32(np.int32(ring * ring)))
    for first_ray in range(0, RAYS, 8):  # Eight rays at a time hide the wait for each one's last result.
        for outwards in (True, False):
            for step in range(1, RINGS):
                ring, before = (step, step - 1) if outwards else (RINGS - 1 - step, RINGS - step)
                gap_m = ring_m * float32(ring + before)
                for ray in range(first_ray, first_ray + 8):
                    way_m[ray, ring] = lesser(way_m[ray, ring], way_m[ray, before] + gap_m)
