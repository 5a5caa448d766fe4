"""Kernels for the mean power of a bank of links at one place: path loss, antenna, LOS state and shadowing.

Table reads have loops of their own, since they would stop the arithmetic around them from vectorising.
"""

import numpy as np
from numpy import float32, int32, uint32, uint64

from udn_sim.compiled import inlined
from udn_sim.radio import laws, sight
from udn_sim.radio.fast_math import HALF, ONE, PI, ZERO, angle, blend, from_db, greater, lesser
from udn_sim.radio.fields import SIGMAS_PER_TILE_STEP, TILE_SIDE
from udn_sim.radio.records import LANES, NO_CELL, Channel, Record

SILENT_DBM = float32(-1000)
_NO_LOS_LAW_DB = float32(-5000)


@inlined
def load_link(channel: Channel, bank: Record, lane: int, index: int, ue_kind: int) -> None:
    """Give a lane the constants of one cell's link. An empty lane is a silent copy of cell 0."""
    cell = channel.cells[max(index, 0)]
    ue_kinds = channel.settings[0].ue_kinds
    law_index = cell.profile * ue_kinds + ue_kind
    law = channel.laws[law_index]
    bank.cell[lane] = index
    bank.site_key[lane] = cell.site_key
    bank.law_row[lane] = law_index * laws.ROWS
    bank.sight_row[lane] = cell.mast * ue_kinds + ue_kind
    bank.x_m[lane], bank.y_m[lane] = cell.x_m, cell.y_m
    bank.power_dbm[lane] = SILENT_DBM if index == NO_CELL else cell.power_dbm
    bank.activity[lane] = cell.activity
    bank.azimuth[lane], bank.narrowness[lane] = cell.azimuth, cell.narrowness
    bank.front_to_back_db[lane] = cell.front_to_back_db
    bank.nlos_shadowing_db[lane], bank.los_shadowing_db[lane] = law.nlos_shadowing_db, law.los_shadowing_db
    bank.los_texels_per_m[lane] = law.los_texels_per_m
    bank.nlos_texels_per_m[lane] = law.nlos_texels_per_m
    bank.state_texels_per_m[lane] = law.state_texels_per_m


@inlined
def evaluate(
    channel: Channel, bank: Record, work: Record, x_m: float32, y_m: float32, depth_m: float32, wall_db: float32
) -> None:
    """Fill `bank.ahead_mw` for a UE at (x, y), `depth_m` inside a building."""
    settings = channel.settings[0]
    if settings.has_map:
        _read_map(channel, bank, x_m, y_m, wall_db)
        return
    _find_offsets(channel, bank, work, x_m, y_m)
    _read_laws(channel, bank, work, depth_m)
    if settings.has_sectors or settings.has_buildings:
        for lane in range(LANES):
            work.bearing[lane] = angle(work.east_m[lane], work.north_m[lane])
    if settings.has_sectors:
        _apply_sectors(channel, bank, work)
    if settings.has_buildings:
        _los_among_buildings(channel, bank, work)
    else:
        _los_by_chance(channel, bank, work)
    _shadow_and_mix(channel, bank, work, _common_shadowing(channel, x_m, y_m), wall_db)


@inlined
def _find_offsets(channel: Channel, bank: Record, work: Record, x_m: float32, y_m: float32) -> None:
    """From the nearest copy of each site to the UE."""
    for lane in range(LANES):
        east_m, north_m = x_m - bank.x_m[lane], y_m - bank.y_m[lane]
        work.east_m[lane], work.north_m[lane] = east_m, north_m
        work.square_m2[lane] = east_m * east_m + north_m * north_m
    for copy in range(len(channel.shifts_m)):
        copy_x_m, copy_y_m = x_m + float32(channel.shifts_m[copy, 0]), y_m + float32(channel.shifts_m[copy, 1])
        for lane in range(LANES):
            east_m, north_m = copy_x_m - bank.x_m[lane], copy_y_m - bank.y_m[lane]
            square_m2 = east_m * east_m + north_m * north_m
            closer = square_m2 < work.square_m2[lane]
            work.east_m[lane] = east_m if closer else work.east_m[lane]
            work.north_m[lane] = north_m if closer else work.north_m[lane]
            work.square_m2[lane] = lesser(square_m2, work.square_m2[lane])


@inlined
def _law_place(first_row: uint32, square_m2: float32) -> tuple[uint32, float32]:
    bits = float32(lesser(greater(square_m2, laws.NEAREST_M2), laws.FARTHEST_M2)).view(int32)
    along = float32(int32(bits & (2**laws.ROW_SHIFT - 1))) * float32(2.0**-laws.ROW_SHIFT)
    return uint32(first_row + int32(bits >> laws.ROW_SHIFT) - laws.FIRST_ROW), along


@inlined
def _law_entry(channel: Channel, row: uint32, column: int) -> uint64:
    return channel.law_table[uint64(row) * uint64(laws.COLUMNS) + uint64(column)]


@inlined
def _between(pair: uint64, along: float32) -> float32:
    """Interpolate in an entry of the law table, which holds a value and the next row's."""
    return blend(uint32(pair).view(float32), uint32(pair >> uint64(32)).view(float32), along)


@inlined
def _read_laws(channel: Channel, bank: Record, work: Record, depth_m: float32) -> None:
    for lane in range(LANES):
        work.row[lane], work.along[lane] = _law_place(bank.law_row[lane], work.square_m2[lane])
        work.los_shadowing_db[lane] = bank.los_shadowing_db[lane]
    for lane in range(LANES):
        row = work.row[lane]
        work.los_pair[lane], work.nlos_pair[lane] = (
            _law_entry(channel, row, laws.LOS_DB),
            _law_entry(channel, row, laws.NLOS_DB),
        )
        work.threshold_pair[lane] = _law_entry(channel, row, laws.LOS_THRESHOLD)
    for lane in range(LANES if channel.settings[0].los_shadowing_varies else 0):
        work.los_shadowing_db[lane] = _between(_law_entry(channel, work.row[lane], laws.LOS_SHADOWING_DB), ZERO)
    for lane in range(LANES):
        work.los_db[lane] = _between(work.los_pair[lane], work.along[lane])
        work.nlos_db[lane] = _between(work.nlos_pair[lane], work.along[lane])
        work.threshold[lane] = _between(work.threshold_pair[lane], work.along[lane])
    if depth_m > 0:  # Only the outdoor part of the way counts towards the LOS probability.
        for lane in range(LANES):
            outdoors_m = greater(np.sqrt(work.square_m2[lane]) - depth_m, ZERO)
            row, along = _law_place(bank.law_row[lane], outdoors_m * outdoors_m)
            work.threshold[lane] = _between(_law_entry(channel, row, laws.LOS_THRESHOLD), along)


@inlined
def _apply_sectors(channel: Channel, bank: Record, work: Record) -> None:
    """TR 38.901 Table 7.3-1: the horizontal and vertical attenuation together stop at the front-to-back ratio."""
    for lane in range(LANES):
        work.vertical_db[lane] = _between(_law_entry(channel, work.row[lane], laws.VERTICAL_DB), work.along[lane])
    for lane in range(LANES):
        turn = abs(work.bearing[lane] - bank.azimuth[lane])
        turn = lesser(turn, PI + PI - turn)
        loss_db = lesser(bank.narrowness[lane] * turn * turn + work.vertical_db[lane], bank.front_to_back_db[lane])
        work.los_db[lane] -= loss_db
        work.nlos_db[lane] -= loss_db


@inlined
def _tile_place(
    east_m: float32, north_m: float32, texels_per_m: float32, site_key: uint32, field: uint32
) -> tuple[uint32, float32, float32]:
    """The texel and the way into it. Fields move with their site, so they stay smooth across a wrapped edge."""
    offset = uint32(uint32(site_key * field) >> 14)
    across, down = east_m * texels_per_m, north_m * texels_per_m
    left, top = np.floor(across), np.floor(down)
    column = uint32(uint32(int32(left) + offset) & uint32(TILE_SIDE - 1))
    row = uint32(uint32(int32(top) + uint32(offset // uint32(TILE_SIDE))) & uint32(TILE_SIDE - 1))
    return uint32(row * uint32(TILE_SIDE + 1) + column), across - left, down - top


@inlined
def _corners(channel: Channel, texel: uint32) -> uint32:
    """The compiler makes one load of the two."""
    return uint32(uint32(channel.tile[uint64(texel)]) | uint32(channel.tile[uint64(texel) + uint64(1)]) << uint32(16))


@inlined
def _bilinear(corners: uint32, right: float32, down: float32) -> float32:
    """The bytes are top left, bottom left, top right and bottom right."""
    left = blend(float32(int32(corners & 255)), float32(int32((corners >> 8) & 255)), down)
    beside = blend(float32(int32((corners >> 16) & 255)), float32(int32(corners >> 24)), down)
    return blend(left, beside, right)


@inlined
def _gaussian(corners: uint32, right: float32, down: float32) -> float32:
    return (_bilinear(corners, right, down) - float32(127.5)) * float32(SIGMAS_PER_TILE_STEP)


# Odd multipliers that turn one site key into a tile offset for each field.
STATE_FIELD, LOS_FIELD, NLOS_FIELD = uint32(0x9E3779B1), uint32(0x85EBCA6B), uint32(0xC2B2AE35)


@inlined
def _los_by_chance(channel: Channel, bank: Record, work: Record) -> None:
    """TR 38.901 Eq. 7.6-18. The weight of the LOS power is the square of the soft state."""
    steepness = channel.settings[0].los_steepness[bank.carrier]
    for lane in range(LANES):
        work.state_texel[lane], work.state_right[lane], work.state_down[lane] = _tile_place(
            work.east_m[lane], work.north_m[lane], bank.state_texels_per_m[lane], bank.site_key[lane], STATE_FIELD
        )
    for lane in range(LANES):
        work.state_texel[lane] = _corners(channel, work.state_texel[lane])
    for lane in range(LANES):
        field = _gaussian(work.state_texel[lane], work.state_right[lane], work.state_down[lane])
        state = angle(ONE, -steepness * (field + work.threshold[lane])) / PI
        work.los_weight[lane] = state * state


@inlined
def _los_among_buildings(channel: Channel, bank: Record, work: Record) -> None:
    settings = channel.settings[0]
    rings_per_root_m = float32(sight.RINGS - 1) / np.sqrt(settings.sight_reach_m)
    for lane in range(LANES):
        ring = lesser(np.sqrt(np.sqrt(work.square_m2[lane])) * rings_per_root_m, float32(sight.RINGS - 1.001))
        ray = (work.bearing[lane] / PI + ONE) * HALF * float32(sight.RAYS)
        work.state_down[lane], work.state_right[lane] = ring - np.floor(ring), ray - np.floor(ray)
        work.state_texel[lane] = int32(ring) * sight.RAYS + (int32(np.floor(ray)) & (sight.RAYS - 1))
    for lane in range(LANES):
        here = np.int64(bank.sight_row[lane]) * sight.RINGS * sight.RAYS + work.state_texel[lane]
        beside = (here & -sight.RAYS) | ((here + 1) & (sight.RAYS - 1))
        left = channel.sight[np.uint64(here)] | channel.sight[np.uint64(here + sight.RAYS)] << 8
        right = channel.sight[np.uint64(beside)] | channel.sight[np.uint64(beside + sight.RAYS)] << 8
        work.state_texel[lane] = left | right << 16
    db_per_step = settings.shadow_db_per_m * float32(sight.METRES_PER_STEP)
    for lane in range(LANES):
        steps = _bilinear(work.state_texel[lane], work.state_right[lane], work.state_down[lane])
        weight = from_db(db_per_step * (float32(sight.EDGE_STEP) - steps))
        work.los_weight[lane] = lesser(weight, ONE) if work.los_db[lane] > _NO_LOS_LAW_DB else ZERO


@inlined
def _common_shadowing(channel: Channel, x_m: float32, y_m: float32) -> float32:
    """The part, in deviations, that all sites share. It has the first law's decorrelation distance."""
    correlation = channel.settings[0].site_correlation
    if correlation == 0:
        return ZERO
    texel, right, down = _tile_place(x_m, y_m, channel.laws[0].nlos_texels_per_m, uint32(1), NLOS_FIELD)
    return np.sqrt(correlation) * _gaussian(_corners(channel, texel), right, down)


@inlined
def _shadow_and_mix(channel: Channel, bank: Record, work: Record, common: float32, wall_db: float32) -> None:
    for lane in range(LANES):
        work.los_texel[lane], work.los_right[lane], work.los_down[lane] = _tile_place(
            work.east_m[lane], work.north_m[lane], bank.los_texels_per_m[lane], bank.site_key[lane], LOS_FIELD
        )
        work.nlos_texel[lane], work.nlos_right[lane], work.nlos_down[lane] = _tile_place(
            work.east_m[lane], work.north_m[lane], bank.nlos_texels_per_m[lane], bank.site_key[lane], NLOS_FIELD
        )
    for lane in range(LANES):
        work.los_texel[lane] = _corners(channel, work.los_texel[lane])
        work.nlos_texel[lane] = _corners(channel, work.nlos_texel[lane])
    direct_share, own = channel.settings[0].direct_share, np.sqrt(ONE - channel.settings[0].site_correlation)
    for lane in range(LANES):
        power_dbm, weight = bank.power_dbm[lane] - wall_db, work.los_weight[lane]
        los = common + own * _gaussian(work.los_texel[lane], work.los_right[lane], work.los_down[lane])
        nlos = common + own * _gaussian(work.nlos_texel[lane], work.nlos_right[lane], work.nlos_down[lane])
        los_mw = weight * from_db(power_dbm + work.los_db[lane] + work.los_shadowing_db[lane] * los)
        nlos_mw = (ONE - weight) * from_db(power_dbm + work.nlos_db[lane] + bank.nlos_shadowing_db[lane] * nlos)
        bank.ahead_mw[lane], work.los_mw[lane] = los_mw + nlos_mw, los_mw
    for lane in range(LANES if direct_share > 0 else 0):
        bank.direct_share[lane] = direct_share * work.los_mw[lane] / bank.ahead_mw[lane]


@inlined
def _read_map(channel: Channel, bank: Record, x_m: float32, y_m: float32, wall_db: float32) -> None:
    settings, gains_db = channel.settings[0], channel.map_db
    _, rows, columns = gains_db.shape
    across = lesser(greater((x_m - settings.map_corner_m[0]) / settings.map_step_m, ZERO), float32(columns - 1))
    up = lesser(greater((y_m - settings.map_corner_m[1]) / settings.map_step_m, ZERO), float32(rows - 1))
    column, row = min(int(across), columns - 2), min(int(up), rows - 2)
    right, above = across - float32(column), up - float32(row)
    for lane in range(LANES):
        cell = max(bank.cell[lane], 0)
        lower_db = blend(gains_db[cell, row, column], gains_db[cell, row, column + 1], right)
        upper_db = blend(gains_db[cell, row + 1, column], gains_db[cell, row + 1, column + 1], right)
        bank.ahead_mw[lane] = from_db(bank.power_dbm[lane] - wall_db + blend(lower_db, upper_db, above))
