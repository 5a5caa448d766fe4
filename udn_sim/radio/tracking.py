"""Which cells a UE has links to: those that are strongest in its tile of the area. The rest only interfere."""

import math

import numpy as np
from numpy import float32

from udn_sim.compiled import inlined, kernel
from udn_sim.radio.large_scale import evaluate, load_link
from udn_sim.radio.records import BANK, LANES, NO_CELL, SCRATCH, Channel, allocate

_TILES_PER_CELL = 4
_MOST_TILES = 30_000
_AFFORDABLE_LINKS = 3e7


def survey(channel: Channel, xy_m: np.ndarray, cells: np.ndarray, ue_kind: int = 0) -> np.ndarray:
    """Mean RSRP in mW, before any wall, at places relative to the area's centre: [place, cell]."""
    powers_mw = np.empty((len(xy_m), len(cells)), float32)
    places_m, scratch = np.ascontiguousarray(xy_m, float32), allocate(1, SCRATCH)
    _survey(channel, places_m, cells.astype(np.int64), ue_kind, allocate(1, BANK), scratch, powers_mw)
    return powers_mw


@kernel
def _survey(
    channel: Channel,
    xy_m: np.ndarray,
    cells: np.ndarray,
    ue_kind: int,
    banks: np.ndarray,
    scratch: np.ndarray,
    powers_mw: np.ndarray,
) -> None:
    """Cells of one carrier must come together."""
    bank, first = banks[0], 0
    while first < len(cells):
        bank.carrier, count = channel.cells[cells[first]].carrier, 0
        for lane in range(LANES):
            fits = count == lane and first + lane < len(cells)
            fits = fits and channel.cells[cells[first + lane]].carrier == bank.carrier
            load_link(channel, bank, lane, cells[first + lane] if fits else NO_CELL, ue_kind)
            count += fits
        for place in range(len(xy_m)):
            evaluate(channel, bank, scratch[0], xy_m[place, 0], xy_m[place, 1], float32(0), float32(0))
            for lane in range(count):
                powers_mw[place, first + lane] = bank.ahead_mw[lane]
        first += count


def bank_carriers(carrier_of_cell: np.ndarray, tracked_cells: int) -> np.ndarray:
    """The carrier of each of a UE's banks."""
    carriers, sizes = np.unique(carrier_of_cell, return_counts=True)
    return np.repeat(carriers, -(-np.minimum(sizes, tracked_cells) // LANES))


def with_tiles(channel: Channel, size_m: np.ndarray, tracked_cells: int) -> Channel:
    """Rank the cells by their mean power over a few places in each tile, through the same channel as UEs meet."""
    carriers, banks = channel.cells["carrier"], bank_carriers(channel.cells["carrier"], tracked_cells)
    crowded = np.bincount(carriers).max() > tracked_cells
    tile_m = math.sqrt(size_m.prod() / min(_TILES_PER_CELL * len(carriers), _MOST_TILES)) if crowded else size_m.max()
    columns, rows = np.ceil(size_m / tile_m).astype(int).tolist()
    settings = channel.settings[0]
    settings["tile_corner_m"], settings["tile_m"], settings["tile_counts"] = -size_m / 2, tile_m, (columns, rows)
    tracked = np.full((rows, columns, len(banks) * LANES), NO_CELL, np.int32)
    far_mw = np.zeros((rows, columns, banks.max() + 1), float32)
    steps = int(np.clip(math.sqrt(_AFFORDABLE_LINKS / (rows * columns * len(carriers))), 1, 4))
    xs_m = np.arange(columns * steps + 1) * tile_m / steps - size_m[0] / 2
    for carrier in range(banks.max() + 1):
        cells, first = np.flatnonzero(carriers == carrier), banks.searchsorted(carrier) * LANES
        if len(cells) <= tracked_cells:
            tracked[:, :, first : first + len(cells)] = cells
            continue

        def line_mw(y_m: float, cells: np.ndarray = cells) -> np.ndarray:
            """Summed over the places on one line through each tile of a row: [column, cell]."""
            powers_mw = survey(channel, np.column_stack([xs_m, np.full_like(xs_m, y_m)]), cells)
            return powers_mw[:-1].reshape(columns, steps, -1).sum(axis=1) + powers_mw[steps::steps]

        edge_mw = line_mw(-size_m[1] / 2)
        for row in range(rows):
            lines_mw = [line_mw((row + (step + 1) / steps) * tile_m - size_m[1] / 2) for step in range(steps)]
            mean_mw, edge_mw = sum(lines_mw, edge_mw) / float32((steps + 1) ** 2), lines_mw[-1]
            weakest_mw = np.partition(mean_mw, -tracked_cells, axis=1)[:, -tracked_cells]
            _split(mean_mw, weakest_mw, cells, tracked[row, :, first : first + tracked_cells], far_mw[row, :, carrier])
    return channel._replace(
        tracked=tracked.reshape(rows * columns, -1, LANES), far_mw=far_mw.reshape(rows * columns, -1)
    )


@kernel
def _split(
    mean_mw: np.ndarray, weakest_mw: np.ndarray, cells: np.ndarray, tracked: np.ndarray, far_mw: np.ndarray
) -> None:
    for tile in range(len(mean_mw)):
        count, rest_mw = 0, 0.0
        for index in range(len(cells)):
            if mean_mw[tile, index] > weakest_mw[tile]:
                tracked[tile, count] = cells[index]
                count += 1
            else:
                rest_mw += mean_mw[tile, index]
        for index in range(len(cells)):
            if mean_mw[tile, index] == weakest_mw[tile] and count < tracked.shape[1]:
                tracked[tile, count] = cells[index]
                count += 1
                rest_mw -= weakest_mw[tile]
        far_mw[tile] = max(rest_mw, 0.0)


@inlined
def tile_at(channel: Channel, x_m: float, y_m: float) -> int:
    settings = channel.settings[0]
    columns, rows = settings.tile_counts[0], settings.tile_counts[1]
    column = min(max(int((x_m - settings.tile_corner_m[0]) / settings.tile_m), 0), columns - 1)
    row = min(max(int((y_m - settings.tile_corner_m[1]) / settings.tile_m), 0), rows - 1)
    return row * columns + column


@inlined
def enter_tile(channel: Channel, banks: np.ndarray, marks: np.ndarray, tile: int, ue_kind: int) -> None:
    """Swap the links that the tile does not track for those that it does. Links that stay keep their lane and state.

    `marks` has a zero for each cell, before and after.
    """
    wanted = channel.tracked[tile]
    for bank in range(len(banks)):
        for lane in range(LANES):
            marks[wanted[bank, lane]] = 1
    for bank in range(len(banks)):
        for lane in range(LANES):
            cell = banks[bank].cell[lane]
            if cell != NO_CELL and marks[cell]:
                marks[cell] = 0
            else:
                banks[bank].cell[lane] = NO_CELL
    marks[NO_CELL] = 0
    newcomer = 0  # Both lists hold the carriers in the same order, with as many lanes for each.
    for bank in range(len(banks)):
        for lane in range(LANES):
            if banks[bank].cell[lane] != NO_CELL:
                continue
            while newcomer < wanted.size and not marks[wanted[newcomer // LANES, newcomer % LANES]]:
                newcomer += 1
            cell = wanted[newcomer // LANES, newcomer % LANES] if newcomer < wanted.size else NO_CELL
            cell = cell if cell != NO_CELL and channel.cells[cell].carrier == banks[bank].carrier else NO_CELL
            marks[cell] = 0
            load_link(channel, banks[bank], lane, cell, ue_kind)
            banks[bank].filtered[lane], banks[bank].held[lane] = -np.inf, 0


def strongest(channel: Channel, xy_m: np.ndarray, tracked_cells: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` strongest cells at each place and their mean RSRP in mW, best first: two of [place, count]."""
    carriers = bank_carriers(channel.cells["carrier"], tracked_cells)
    banks, marks = allocate(len(carriers), BANK), np.zeros(len(channel.cells) + 1, np.int8)
    banks["carrier"], banks["cell"] = carriers, NO_CELL
    cells, powers_mw = np.full((len(xy_m), count), NO_CELL), np.zeros((len(xy_m), count), float32)
    tiles = (xy_m - channel.settings[0]["tile_corner_m"]) // channel.settings[0]["tile_m"]
    order = np.lexsort(tiles.T)
    _strongest(channel, xy_m.astype(float32), order, banks, allocate(1, SCRATCH), marks, cells, powers_mw)
    return cells, powers_mw


@kernel
def _strongest(
    channel: Channel,
    xy_m: np.ndarray,
    order: np.ndarray,
    banks: np.ndarray,
    scratch: np.ndarray,
    marks: np.ndarray,
    cells: np.ndarray,
    powers_mw: np.ndarray,
) -> None:
    last_tile = -1
    for place in order:
        tile = tile_at(channel, xy_m[place, 0], xy_m[place, 1])
        if tile != last_tile:
            enter_tile(channel, banks, marks, tile, 0)
            last_tile = tile
        for index in range(len(banks)):
            bank = banks[index]
            evaluate(channel, bank, scratch[0], xy_m[place, 0], xy_m[place, 1], float32(0), float32(0))
            for lane in range(LANES):
                rank = cells.shape[1]
                while bank.cell[lane] != NO_CELL and rank > 0 and bank.ahead_mw[lane] > powers_mw[place, rank - 1]:
                    if rank < cells.shape[1]:
                        cells[place, rank], powers_mw[place, rank] = cells[place, rank - 1], powers_mw[place, rank - 1]
                    rank -= 1
                    cells[place, rank], powers_mw[place, rank] = bank.cell[lane], bank.ahead_mw[lane]
