"""Kernels that move one UE and sample its links."""

import math

import numpy as np
from numpy import float32, int32, uint64

from udn_sim.compiled import inlined, prefetch
from udn_sim.draws import scramble64
from udn_sim.radio.fast_math import ONE, ZERO, greater, to_db
from udn_sim.radio.fields import ERROR_COUNT, FADING_LENGTH, STEP_STRIDE
from udn_sim.radio.large_scale import evaluate
from udn_sim.radio.records import LANES, NO_CELL, Channel, Record
from udn_sim.radio.tracking import enter_tile, tile_at
from udn_sim.radio.ue_records import RSRP, SINR, UNSET

NO_SLOT = -1
NO_SIGNAL_MW = float32(1e-25)
_LONGEST_KNOT_TICKS = 1e6
_REFERENCE_SIGNAL_SHARE = float32(1 / 6)


@inlined
def move(ue: Record, path: np.ndarray, now_us: int) -> None:
    while path[ue.leg + 1, 0] <= now_us:
        ue.leg += 1
    leg = ue.leg
    per_us = 1 / (path[leg + 1, 0] - path[leg, 0])
    share = max(now_us - path[leg, 0], 0.0) * per_us
    ue.x_m = path[leg, 1] + share * (path[leg + 1, 1] - path[leg, 1]) + ue.wrap_x_m
    ue.y_m = path[leg, 2] + share * (path[leg + 1, 2] - path[leg, 2]) + ue.wrap_y_m


@inlined
def _wrap(ue: Record, shifts_m: np.ndarray) -> None:
    """Bring the UE back to the copy of the area around the origin."""
    copy = 0
    while copy < len(shifts_m):
        east_m, north_m = shifts_m[copy, 0], shifts_m[copy, 1]
        times = np.floor(0.5 - 1e-9 - (ue.x_m * east_m + ue.y_m * north_m) / (east_m**2 + north_m**2))
        copy += 1
        if times > 0:
            ue.x_m, ue.wrap_x_m = ue.x_m + times * east_m, ue.wrap_x_m + times * east_m
            ue.y_m, ue.wrap_y_m = ue.y_m + times * north_m, ue.wrap_y_m + times * north_m
            copy = 0


@inlined
def place(channel: Channel, ue: Record, path: np.ndarray, now_us: int) -> None:
    move(ue, path, now_us)
    _wrap(ue, channel.shifts_m)


@inlined
def set_knot(
    channel: Channel,
    rules: Record,
    ue: Record,
    banks: np.ndarray,
    path: np.ndarray,
    work: Record,
    marks: np.ndarray,
    tick: int,
) -> None:
    """Aim each link's mean power at its value `update_m` further along the present leg."""
    tile = tile_at(channel, ue.x_m, ue.y_m)
    if tile != ue.tile:
        enter_tile(channel, banks, marks, tile, ue.kind)
        ue.tile, ue.ahead_is_known, ue.stale, ue.activity_epoch = tile, False, True, -1
    if ue.power_epoch != rules.power_epoch:
        ue.power_epoch, ue.ahead_is_known = rules.power_epoch, False
        for index in range(len(banks)):
            for lane in range(LANES):
                if banks[index].cell[lane] != NO_CELL:
                    banks[index].power_dbm[lane] = channel.cells[banks[index].cell[lane]].power_dbm
    leg = ue.leg
    ticks_in_leg = (path[leg + 1, 0] - path[leg, 0]) / rules.period_us
    east_m, north_m = (path[leg + 1, 1] - path[leg, 1]) / ticks_in_leg, (path[leg + 1, 2] - path[leg, 2]) / ticks_in_leg
    step_m = math.sqrt(east_m * east_m + north_m * north_m)
    ue.speed_m_s = step_m * 1e6 / rules.period_us
    ticks_left = min(path[leg + 1, 0] / rules.period_us - tick, _LONGEST_KNOT_TICKS)
    ticks = int(min(ticks_left, rules.update_m / step_m + 0.5 if step_m > 0 else ticks_left))
    for index in range(len(banks)):
        bank = banks[index]
        # First here, unless the last knot aimed here; then ahead, unless the very next tick is a knot anyway.
        for stage in range(1 if ue.ahead_is_known else 0, 2):
            if stage == 1:
                for lane in range(LANES):
                    bank.mean_mw[lane] = bank.ahead_mw[lane]
            if stage == 0 or ticks > 1:
                x_m, y_m = ue.x_m + stage * ticks * east_m, ue.y_m + stage * ticks * north_m
                evaluate(channel, bank, work, float32(x_m), float32(y_m), ue.depth_m, ue.wall_db[bank.carrier])
        per_tick = ONE / float32(max(ticks, 1))
        for lane in range(LANES):
            bank.slope_mw[lane] = (bank.ahead_mw[lane] - bank.mean_mw[lane]) * per_tick
    ue.knot_tick, ue.next_knot_tick, ue.ahead_is_known = tick, tick + max(ticks, 1), ticks > 1


@inlined
def update_activity(channel: Channel, rules: Record, ue: Record, banks: np.ndarray) -> None:
    ue.activity_epoch = rules.activity_epoch
    for index in range(len(banks)):
        bank, carrier = banks[index], banks[index].carrier
        for lane in range(LANES):
            bank.activity[lane] = channel.cells[max(bank.cell[lane], 0)].activity
        far_mw = channel.far_mw[ue.tile, carrier] * rules.mean_activity * ue.wall_gain[carrier]
        ue.floor_mw[carrier] = channel.settings[0].noise_mw[carrier] + far_mw


@inlined
def mean_mw(ue: Record, bank: Record, lane: int, tick: int) -> float32:
    return bank.mean_mw[lane] + bank.slope_mw[lane] * float32(tick - ue.knot_tick)


@inlined
def _first_fade(channel: Channel, key: uint64, carrier: int, travelled_m: float) -> uint64:
    step = key + uint64(np.int64(travelled_m * channel.settings[0].fading_steps_per_m[carrier]))
    return step * uint64(STEP_STRIDE) & uint64(FADING_LENGTH - 1)


@inlined
def fetch_fading(channel: Channel, rules: Record, ue: Record) -> None:
    """Start loading the next tick's fades."""
    travelled_m = ue.travelled_m + ue.speed_m_s * rules.period_us * 1e-6
    prefetch(channel.fading[0], _first_fade(channel, ue.key, 0, travelled_m), 0, 4 * LANES + 1)


@inlined
def sample(channel: Channel, ue: Record, banks: np.ndarray, tick: int) -> None:
    """Fade every link, and sum each carrier's interference and noise."""
    settings = channel.settings[0]
    since_knot, is_rician = float32(tick - ue.knot_tick), settings.direct_share > 0
    carrier = -1
    for index in range(len(banks)):
        bank = banks[index]
        if bank.carrier != carrier:
            carrier = bank.carrier
            ue.total_mw[carrier] = ue.mean_total_mw[carrier] = ue.floor_mw[carrier]
        first = _first_fade(channel, bank.key, carrier, ue.travelled_m)
        total_mw = mean_total_mw = ZERO
        for lane in range(LANES):
            gain = channel.fading[0, first + uint64(lane)]
            if is_rician:  # With a steady share s of the power, the gain is |sqrt(s) + sqrt(1 - s) g|².
                steady = bank.direct_share[lane]
                beat = np.sqrt(steady * (ONE - steady)) * channel.fading[1, first + uint64(lane)]
                gain = steady + (ONE - steady) * gain + beat + beat
            link_mw = bank.mean_mw[lane] + bank.slope_mw[lane] * since_knot
            faded_mw = greater(link_mw * gain, NO_SIGNAL_MW)
            bank.sample_mw[lane] = faded_mw
            total_mw += bank.activity[lane] * faded_mw
            mean_total_mw += bank.activity[lane] * link_mw
        ue.total_mw[carrier] += total_mw
        ue.mean_total_mw[carrier] += mean_total_mw


@inlined
def slot_of(banks: np.ndarray, cell: int) -> int:
    """Bank x LANES + lane of the link to `cell`, or NO_SLOT."""
    wanted = int32(cell)
    for index in range(len(banks)):
        found, bank = int32(0), banks[index]
        for lane in range(LANES):
            found = int32(found | (int32(lane + 1) if bank.cell[lane] == wanted else int32(0)))
        if found:
            return index * LANES + int(found) - 1
    return NO_SLOT


@inlined
def level(quantity: int, signal_mw: float32, activity: float32, total_mw: float32, floor_mw: float32) -> float32:
    """RSRP in mW, or SINR or RSRQ as a ratio. A cell's reference signals are in the RSSI however idle it is."""
    others_mw = greater(total_mw - activity * signal_mw, floor_mw)
    rssi_mw = float32(12) * (others_mw + greater(activity, _REFERENCE_SIGNAL_SHARE) * signal_mw)
    return signal_mw / (ONE if quantity == RSRP else others_mw if quantity == SINR else rssi_mw)


@inlined
def first_error(bank: Record, tick: int) -> uint64:
    """Where this tick's measurement errors for the bank's lanes begin in `channel.errors_db`."""
    return scramble64(bank.key, tick) & uint64(ERROR_COUNT - 1)


@inlined
def true_level(ue: Record, banks: np.ndarray, slot: int, quantity: int) -> float32:
    """A link's latest sample, without measurement error."""
    if slot == NO_SLOT:
        return NO_SIGNAL_MW
    bank, lane = banks[slot // LANES], slot % LANES
    total_mw, floor_mw = ue.total_mw[bank.carrier], ue.floor_mw[bank.carrier]
    return level(quantity, bank.sample_mw[lane], bank.activity[lane], total_mw, floor_mw)


@inlined
def error_db(channel: Channel, banks: np.ndarray, slot: int, tick: int) -> float32:
    return channel.errors_db[first_error(banks[max(slot, 0) // LANES], tick) + uint64(slot % LANES)]


@inlined
def measured_db(channel: Channel, ue: Record, banks: np.ndarray, slot: int, quantity: int, tick: int) -> float32:
    return to_db(true_level(ue, banks, slot, quantity)) + error_db(channel, banks, slot, tick)


@inlined
def reaches(ratio: float32, signal_mw: float32, activity: float32, total_mw: float32, floor_mw: float32) -> bool:
    """Whether a link's SINR is `ratio` or more."""
    return bool(signal_mw >= ratio * greater(total_mw - activity * signal_mw, floor_mw))


@inlined
def mean_sinr_reaches(ratio: float32, ue: Record, bank: Record, lane: int, tick: int) -> bool:
    total_mw, floor_mw = ue.mean_total_mw[bank.carrier], ue.floor_mw[bank.carrier]
    return reaches(ratio, mean_mw(ue, bank, lane, tick), bank.activity[lane], total_mw, floor_mw)


@inlined
def filtered(before_db: float32, sample_db: float32, weight: float32) -> float32:
    """The layer-3 filter, TS 38.331 5.5.3.2."""
    return sample_db if before_db == UNSET else before_db + weight * (sample_db - before_db)
