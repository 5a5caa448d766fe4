"""Radio maps: a grid of gains for each cell, in a NumPy `.npz` file."""

import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from udn_sim.errors import InputError, did_you_mean

MAX_UNPACKED_BYTES = 4_000_000_000
NO_SIGNAL_DB = -250.0


class RadioMap(NamedTuple):
    gain_db: np.ndarray
    """[cell, y, x], from the transmitter's port to the UE's: antennas less all loss but the UE's own walls."""
    origin_m: np.ndarray
    """Where [:, 0, 0] lies: the south-west point."""
    step_m: float


def write_radio_map(path: Path, radio_map: RadioMap) -> None:
    with path.open("wb") as file:
        np.savez(file, gain_db=radio_map.gain_db, origin_m=radio_map.origin_m, step_m=radio_map.step_m)


def read_radio_map(path: Path, cells: int, bounds_m: tuple[float, ...]) -> RadioMap:
    """The map in `path`, which must have `cells` grids that reach to within a step of the bounds."""
    try:
        gain_db, origin_m, step_m = _arrays(path)
        if gain_db.ndim != 3 or min(gain_db.shape[1:]) < 2:
            raise ValueError(f"gain_db must have the shape [cell, y, x], at least 2 x 2, not {gain_db.shape}")
        if len(gain_db) != cells:
            raise ValueError(f"it has grids for {len(gain_db)} cells, but the scenario has {cells}")
        if origin_m.shape != (2,) or step_m.size != 1 or not np.isfinite(origin_m).all() or not 0 < step_m < np.inf:
            raise ValueError("origin_m must be [x, y] and step_m one positive number")
        gain_db = np.fmax(np.ascontiguousarray(gain_db, np.float32), np.float32(NO_SIGNAL_DB))
        heard = gain_db > NO_SIGNAL_DB
        if not heard.any() or gain_db.max() > 50 or gain_db.min(initial=0, where=heard) >= 0:
            raise ValueError("gain_db must hold gains in dB, such as -90; not losses, nor linear ratios")
        far_m = origin_m + step_m.item() * (np.array(gain_db.shape[:0:-1]) - 1)
        if (origin_m - step_m > bounds_m[:2]).any() or (far_m + step_m < bounds_m[2:]).any():
            covered, needed = np.round([*origin_m, *far_m]).tolist(), np.round(bounds_m).tolist()
            raise ValueError(f"it covers [west, south, east, north] = {covered} m, but the area is {needed} m")
    except (ValueError, TypeError, MemoryError) as error:
        raise InputError(f"{path.name}: not a usable radio map: {error}") from None
    return RadioMap(gain_db, origin_m, step_m.item())


def _arrays(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"larger than the limit of {MAX_UNPACKED_BYTES // 10**9} GB unpacked")
        with np.load(path, allow_pickle=False) as arrays:
            for name in RadioMap._fields:
                if name not in arrays:
                    raise ValueError(f"it has no array '{name}'; {did_you_mean(name, arrays)}")
            return np.asarray(arrays["gain_db"]), arrays["origin_m"].astype(float), arrays["step_m"].astype(float)
    except ValueError:
        raise
    except Exception as error:  # Damage surfaces from zipfile, zlib, tokenize or NumPy, each in its own way.
        raise ValueError(f"the file cannot be read ({error})") from None
