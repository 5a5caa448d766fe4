"""Maps over many seeds: their sum, and the test of a difference. Runs are read one at a time, and nothing draws."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from udn_sim.results.binning import Grid, SuccessCounts, count_on
from udn_sim.results.run import Run

FALSE_DISCOVERY_RATE = 0.05
_SITE_COLUMNS = ["site", "tier", "x_m", "y_m", "azimuth_deg"]


def pooled_counts(grid: Grid, runs: Sequence[Run], per: str) -> SuccessCounts:
    return sum((count_on(grid, run, per) for run in runs[1:]), count_on(grid, runs[0], per))


def common_cells(runs: Iterable[Run]) -> tuple[pd.DataFrame, bool]:
    """The cells that stand in the same place in every run, and whether that is all of them."""
    tables = (run.table("cells", _SITE_COLUMNS) for run in runs)
    common, are_all = next(tables), True
    for cells in tables:
        if not cells.equals(common):
            # Not by site: its number shifts when a group before it has a random count.
            places = cells.drop(columns="site").drop_duplicates()
            common, are_all = common.merge(places), False
    return common, are_all


@dataclass(frozen=True)
class BinDifferences:
    """Each array is [row, column]."""

    seeds: np.ndarray
    """In how many both policies tried there."""
    mean: np.ndarray
    """Over those seeds, of one policy's success rate less the other's."""
    p_values: np.ndarray
    """NaN where there is too little to test."""
    significant: np.ndarray


def paired_differences(
    grid: Grid, pairs: Iterable[tuple[SuccessCounts, SuccessCounts]], min_attempts: int
) -> BinDifferences:
    """A paired t-test in each bin, from a pair of counts for each seed, corrected for the number of bins.

    Attempts of one run share its shadowing and loads, so the seed is the unit of evidence, not the attempt.
    """
    from scipy.special import stdtr

    totals = np.zeros((7, grid.rows, grid.columns))
    for one, other in pairs:
        both = (one.tried > 0) & (other.tried > 0)
        difference = np.where(both, one.rates(1) - other.rates(1), 0)
        weight = 1 / one.tried.clip(1) + 1 / other.tried.clip(1)
        terms = both, difference, difference**2, weight, one.tried, other.tried, one.succeeded + other.succeeded
        totals += both * np.array(terms)
    seeds, sums, squares, weights, tried, other_tried, succeeded = totals
    n, rate = seeds.clip(2), succeeded / (tried + other_tried).clip(1)
    mean = sums / seeds.clip(1)
    # Rates of a few attempts often agree by chance. A variance of zero would make that look certain.
    variance = np.maximum((squares - sums * mean) / (n - 1), rate * (1 - rate) * weights / n)
    t = abs(mean) / np.sqrt(variance.clip(1e-300) / n)
    is_tested = (seeds >= 2) & (np.minimum(tried, other_tried) >= min_attempts)
    p_values = np.where(is_tested, 2 * stdtr(n - 1, -t), np.nan)
    return BinDifferences(seeds.astype(int), mean, p_values, discoveries(p_values))


def discoveries(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's step-up rule, over the values that are not NaN."""
    rising = np.sort(p_values[~np.isnan(p_values)])
    passing = rising[rising * len(rising) <= FALSE_DISCOVERY_RATE * np.arange(1, len(rising) + 1)]
    return p_values <= passing.max(initial=-1)
