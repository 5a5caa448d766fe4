"""Line of sight among buildings, from shapely."""

import numpy as np
import shapely


def is_clear(footprints, roof_m, mast_m, xy_m, ue_height_m):
    """By place: whether the part of the line from the mast (x, y, height) that is under the roofs meets none."""
    above_roofs = max(mast_m[2] - roof_m, 0) / (mast_m[2] - ue_height_m)
    starts_m = mast_m[:2] + above_roofs * (xy_m - mast_m[:2])
    return ~shapely.intersects(shapely.union_all(footprints), shapely.linestrings(np.stack([starts_m, xy_m], axis=1)))
