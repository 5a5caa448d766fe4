"""Each cell's candidates: the cells whose coverage meets its own most, and after those the nearest."""

import numpy as np
import pandas as pd

from udn_sim.policy.interface import Neighbours, ServingCell, read_only
from udn_sim.radio.channel import Propagation
from udn_sim.radio.records import NO_CELL
from udn_sim.world.world import World


def coverage_overlap(propagation: Propagation) -> pd.Series:
    """By (source, target), symmetric. A place ties its best cell to the next three by 1, 1/4 and 1/9."""
    ranked, _ = propagation.typical_ranking
    best, rivals = np.broadcast_arrays(ranked[:, :1], ranked[:, 1:])
    weights = np.broadcast_to(1 / np.arange(1, ranked.shape[1]) ** 2 / len(ranked), rivals.shape)
    real = rivals != NO_CELL
    pairs = [np.concatenate([best[real], rivals[real]]), np.concatenate([rivals[real], best[real]])]
    return pd.Series(np.tile(weights[real], 2)).groupby(pairs).sum()


def choose_candidates(propagation: Propagation) -> np.ndarray:
    """Cell ids in rising order: [cell, arm]."""
    world = propagation.world
    cells = len(world.cells)
    count = min(world.scenario.ncl.candidates, cells - 1)
    overlap = coverage_overlap(propagation)
    sources, targets = (overlap.index.get_level_values(level).to_numpy() for level in (0, 1))
    targets = targets[np.lexsort((-overlap.to_numpy(), sources))]
    candidates = np.empty((cells, count), np.int64)
    for cell, overlapping in enumerate(np.split(targets, sources.searchsorted(np.arange(1, cells)))):
        chosen = overlapping[:count]
        if len(chosen) < count:
            square_m2 = (world.area.nearest_offsets(world.cells_m[cell], world.cells_m) ** 2).sum(axis=1)
            square_m2[[cell, *chosen]] = np.inf
            near = np.flatnonzero(square_m2 <= np.partition(square_m2, count - 1)[count - 1])
            chosen = np.append(chosen, near[np.argsort(square_m2[near], kind="stable")])[:count]
        candidates[cell] = np.sort(chosen)
    return candidates


def neighbourhoods(world: World, candidates: np.ndarray) -> list[Neighbours]:
    """What each cell's policy is told of its candidates."""
    offsets_m = world.area.nearest_offsets(world.cells_m[:, None], world.cells_m[candidates])
    tiers = world.cells.tier.to_numpy(object)
    by_arm = [
        candidates.copy(),
        np.linalg.norm(offsets_m, axis=2),
        np.degrees(np.arctan2(offsets_m[..., 0], offsets_m[..., 1])) % 360,
        tiers[candidates],
        world.cells.cost.to_numpy()[candidates],
    ]
    return [
        Neighbours(ServingCell(cell, x_m, y_m, tiers[cell]), *(read_only(values[cell]) for values in by_arm))
        for cell, (x_m, y_m) in enumerate(world.cells_m.tolist())
    ]
