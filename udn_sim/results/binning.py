"""Count a run's rows in square bins. Nothing here draws, and memory does not grow with the run."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from udn_sim.errors import InputError, did_you_mean
from udn_sim.results.run import Run
from udn_sim.results.summary import ENDINGS, is_finished

MAX_BINS = 1_000_000
_TABLES = {"attempt": "handovers", "round": "rounds"}
_TOTALS = {"attempt": "handover_attempts", "round": "rounds"}
_ROUND_LENGTHS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)
_TRIES_PER_BIN = 25
_FEWEST_BINS_ACROSS, _MOST_BINS_ACROSS = 16, 60


@dataclass(frozen=True)
class Grid:
    """Counts on equal grids can be added or compared bin by bin."""

    west_m: float
    south_m: float
    bin_m: float
    columns: int
    rows: int

    @classmethod
    def over(cls, area: shapely.Polygon, bin_m: float) -> "Grid":
        west_m, south_m, east_m, north_m = area.bounds
        if not 0 < bin_m < math.inf:
            raise InputError(f"bin_m must be a positive number of metres, not {bin_m}")
        columns, rows = (max(1.0, side_m / bin_m - 1e-9) for side_m in (east_m - west_m, north_m - south_m))
        if columns * rows > MAX_BINS:
            raise InputError(f"bin_m = {bin_m:g} gives more than the limit of {MAX_BINS:,} bins; choose larger ones")
        return cls(west_m, south_m, bin_m, math.ceil(columns), math.ceil(rows))

    @property
    def edges_m(self) -> tuple[np.ndarray, np.ndarray]:
        """Along x, and along y."""
        return (
            self.west_m + self.bin_m * np.arange(self.columns + 1),
            self.south_m + self.bin_m * np.arange(self.rows + 1),
        )

    def locate(self, places_m: np.ndarray) -> np.ndarray:
        """The flat index of each place's bin, by rows from the south-west. Beyond the edge, that of the nearest bin."""
        # Rounded, or float32 noise would pick the side for a street that runs along an edge between bins.
        steps = (places_m - (self.west_m, self.south_m)).round(2) // self.bin_m
        column, row = steps.clip(0, (self.columns - 1, self.rows - 1)).astype(int).T
        return row * self.columns + column

    def count(self, places_m: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """[row, column]."""
        return np.bincount(self.locate(places_m), weights, self.rows * self.columns).reshape(self.rows, -1)


@dataclass(frozen=True)
class SuccessCounts:
    """Each array is [row, column] of the grid."""

    grid: Grid
    per: str
    tried: np.ndarray
    succeeded: np.ndarray
    link_failures: np.ndarray
    link_failure_sums_m: np.ndarray
    """[xy, row, column]. Sums of places, unlike their means, add up over runs."""

    def rates(self, min_attempts: int) -> np.ndarray:
        return success_rates(self.succeeded, self.tried, min_attempts)

    def __add__(self, other: "SuccessCounts") -> "SuccessCounts":
        if (self.grid, self.per) != (other.grid, other.per):
            raise InputError("only counts of the same thing on the same grid can be pooled")
        names = ("tried", "succeeded", "link_failures", "link_failure_sums_m")
        return SuccessCounts(self.grid, self.per, *(getattr(self, name) + getattr(other, name) for name in names))


def success_rates(succeeded: np.ndarray, tried: np.ndarray, min_attempts: int) -> np.ndarray:
    """NaN where the evidence is too thin."""
    return np.where(tried >= max(min_attempts, 1), succeeded / np.maximum(tried, 1), np.nan)


def places_of(rows: pd.DataFrame) -> np.ndarray:
    return rows[["x_m", "y_m"]].to_numpy()


def counted_rows(run: Run, table: str, *columns: str) -> Iterator[pd.DataFrame]:
    for batch in run.batches(table, ["time_s", "x_m", "y_m", *columns]):
        yield batch[batch.time_s >= run.summary["warmup_s"]]


def tries(run: Run, per: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of where attempts or rounds began and whether they succeeded, without warm-up and unfinished ones."""
    table = _TABLES[per]
    for rows in counted_rows(run, table, *ENDINGS[table]):
        finished = is_finished(table, rows)
        yield places_of(rows)[finished], rows.outcome.isin(["success"]).to_numpy()[finished]


def link_failure_places(run: Run) -> Iterator[np.ndarray]:
    """Batches, without the warm-up."""
    return map(places_of, counted_rows(run, "link_failures"))


def total_tries(run: Run, per: str) -> int:
    """Also checks that the run can be counted `per` that."""
    if per not in _TABLES:
        raise InputError(f"per cannot be '{per}'; {did_you_mean(str(per), _TABLES)}")
    if per == "round" and run.summary["policy"] is None:
        raise InputError("this run asked no policy for lists, so it has no rounds; draw it per attempt")
    return run.summary[_TOTALS[per]]


def count_successes(run: Run, per: str = "attempt", bin_m: float | None = None) -> SuccessCounts:
    """`per` is "attempt" or "round". Without `bin_m`, the size suits the amount of evidence."""
    total, area = total_tries(run, per), run.scenery.area
    return count_on(Grid.over(area, fitting_bin_m(area, total) if bin_m is None else bin_m), run, per)


def count_on(grid: Grid, run: Run, per: str) -> SuccessCounts:
    tried, succeeded, link_failures = np.zeros((3, grid.rows, grid.columns), np.int64)
    for places_m, successes in tries(run, per):
        tried += grid.count(places_m)
        succeeded += grid.count(places_m[successes])
    sums_m = np.zeros((2, grid.rows, grid.columns))
    for places_m in link_failure_places(run):
        link_failures += grid.count(places_m)
        sums_m += [grid.count(places_m, weights) for weights in places_m.T]
    return SuccessCounts(grid, per, tried, succeeded, link_failures, sums_m)


def fitting_bin_m(area: shapely.Polygon, total: int, fewest_across: int = _FEWEST_BINS_ACROSS) -> float:
    """A round size at which the average bin has enough evidence, within what the eye can use."""
    west_m, south_m, east_m, north_m = area.bounds
    side_m = max(east_m - west_m, north_m - south_m)
    wanted_m = math.sqrt(area.area * _TRIES_PER_BIN / max(total, 1))
    wanted_m = min(max(wanted_m, side_m / _MOST_BINS_ACROSS), side_m / fewest_across)
    decade_m = 10.0 ** math.floor(math.log10(wanted_m))
    return decade_m * min(_ROUND_LENGTHS, key=lambda length: abs(math.log(length * decade_m / wanted_m)))
