"""The success map as GeoJSON, for GIS tools."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from udn_sim.errors import InputError
from udn_sim.plots.figures import write_file
from udn_sim.plots.success import MIN_ATTEMPTS
from udn_sim.results.binning import count_successes, places_of
from udn_sim.results.run import Run

_DECIMALS = 7  # About a centimetre.


def write_success_map(
    run: Run, path: Path, per: str = "attempt", bin_m: float | None = None, min_attempts: int = MIN_ATTEMPTS, **_: Any
) -> None:
    """A square for each bin in which anything happened, and a point for each cell. `layer` tells them apart."""
    projection = run.projection
    if projection is None:
        raise InputError("this run has no place on the globe; give its scenario area.origin = [longitude, latitude]")

    def features(layer: str, shapes: np.ndarray, properties: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        in_degrees = shapely.transform(shapes, lambda xy_m: projection.to_degrees(xy_m).round(_DECIMALS))
        for shape, values in zip(in_degrees, properties, strict=True):
            known = {key: None if isinstance(v, float) and math.isnan(v) else v for key, v in values.items()}
            yield {"type": "Feature", "geometry": shape.__geo_interface__, "properties": {"layer": layer, **known}}

    counts = count_successes(run, per, bin_m)
    (xs_m, ys_m), used = counts.grid.edges_m, np.nonzero(counts.tried + counts.link_failures)
    grids = counts.tried, counts.succeeded, counts.rates(min_attempts), counts.link_failures
    names = f"{per}s", "successes", "success_rate", "link_failures"
    by_bin = [dict(zip(names, row, strict=True)) for row in zip(*(g[used].tolist() for g in grids), strict=True)]
    squares = shapely.box(xs_m[used[1]], ys_m[used[0]], xs_m[used[1] + 1], ys_m[used[0] + 1])
    sites = shapely.points(places_of(run.cells))
    everything = [*features("bin", squares, by_bin), *features("cell", sites, run.cells.to_dict("records"))]
    write_file(path, json.dumps({"type": "FeatureCollection", "features": everything}).encode())
