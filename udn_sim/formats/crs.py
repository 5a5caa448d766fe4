"""Coordinates in the reference system that a file names, as longitude and latitude."""

from pathlib import Path

import numpy as np

from udn_sim.errors import InputError


def to_degrees(path: Path, points: np.ndarray, crs: str | None) -> np.ndarray:
    """Points [n, 2], east before north, in WGS 84. Without a `crs` they must be that already."""
    degrees = points
    if crs is not None:
        import pyproj

        try:
            source = pyproj.CRS(crs)
            if not (source.is_geographic or source.is_projected):
                raise pyproj.exceptions.CRSError(crs)
            transformer = pyproj.Transformer.from_crs(source, "EPSG:4326", always_xy=True)
        except pyproj.exceptions.ProjError:
            raise InputError(f"{path}: unknown crs {crs[:80]!r}; export the file in WGS 84 (EPSG:4326)") from None
        degrees = np.column_stack(transformer.transform(*points.T))
    possible = (np.abs(degrees) <= (180, 90)).all(axis=1)
    if not possible.all():
        x, y = points[possible.argmin()]
        raise InputError(
            f"{path}: ({x:.9g}, {y:.9g}) is not a longitude and latitude; "
            "the two may be swapped, or be metres in a crs that the file does not name"
        )
    return degrees
