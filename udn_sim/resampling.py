"""The very samples that one UE of a stored run met, from ticking its receiver again."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from udn_sim.clock import NEVER_US, s_to_us
from udn_sim.errors import InputError
from udn_sim.playback import Playback
from udn_sim.radio.receivers import Receivers
from udn_sim.radio.records import NO_CELL
from udn_sim.radio.ue_records import NEEDS_WAYPOINTS
from udn_sim.world import traffic
from udn_sim.world.world import World

MAX_TICKS = 20_000
_WEAKEST_DBM = -200  # Below any signal, and above a cell that is switched off.
_FIELDS = ["serving", "rsrp_dbm", "reference", "sample_sinr", "mean_sinr", "t310_us"]


@dataclass(frozen=True)
class Samples:
    """The first two frames have a row for each measurement tick, indexed by `time_s`."""

    rsrp_dbm: pd.DataFrame
    """A column for each cell: with fading, without measurement error. NaN while it is off or not tracked."""
    link: pd.DataFrame
    """The serving `cell`, or -1, with its layer-3 filtered `rsrp_dbm` and `event_level`, its `sinr_db` and the
    `mean_sinr_db` that is compared with Qout, and whether `t310_runs`."""
    serving_changes: pd.DataFrame
    """From `Playback`, for the whole run: their times fall between ticks."""
    has_exact_sinr: bool
    """No table holds the loads over time, so interference that follows load takes each cell's mean."""


class _OneReceiver(Receivers):
    """A tick that passes over one UE only, and so costs the same however many the run had."""

    def __init__(self, playback: Playback, ue: int) -> None:
        super().__init__(playback.propagation)
        self.schedule.queue["first_ue"], self.schedule.queue["end_ue"], self._next_tick = ue, ue + 1, 0
        self.ue, self.record = ue, self.ues[ue]

    def advance(self, last_tick: int) -> None:
        while self._next_tick <= last_tick:
            done, wakes = self.run(self._next_tick, last_tick)
            self._next_tick = done + 1
            if any(why == NEEDS_WAYPOINTS for _, why, _ in wakes):
                self.feed.refill(self.ue)

    def enter(self, _: None) -> None:
        self.set_present(self.ue)

    def tune(self, cell: int) -> None:
        self.record["serving"], self.record["monitored"] = cell, cell != NO_CELL
        self.record["t310_us"], self.record["start_holds"] = NEVER_US, False


def _last_tick_before(time_us: int, period_us: int) -> int:
    """A tick comes before all else in its microsecond, except at the very start."""
    return time_us // period_us if time_us else -1


def _changes(world: World, serving: pd.DataFrame, receiver: _OneReceiver) -> Iterator[tuple[int, Callable, Any]]:
    """What the run did to the receiver, each with the tick after which it did so."""
    period_us = receiver.period_us
    return heapq.merge(
        [(_last_tick_before(s_to_us(world.ues.table.enter_s.iloc[receiver.ue]), period_us), receiver.enter, None)],
        (
            (_last_tick_before(time_us, period_us), receiver.switch_off, off)
            for time_us, off in traffic.switching(world.scenario, world.cells)
        ),
        (
            (s_to_us(time_s) // period_us, receiver.tune, cell)
            for time_s, cell in zip(serving.time_s, serving.cell, strict=True)
        ),
        key=lambda change: change[0],
    )


def _ticks_within(playback: Playback, ue: int, period_us: int, from_s: float, until_s: float) -> range:
    enter_s, leave_s = playback.world.ues.table[["enter_s", "leave_s"]].iloc[ue]
    first = max(-(-s_to_us(from_s) // period_us), _last_tick_before(s_to_us(enter_s), period_us) + 1)
    last_us = min(s_to_us(min(until_s, leave_s)), s_to_us(playback.world.scenario.duration_s) - 1)
    ticks = range(first, last_us // period_us + 1)
    if not ticks:
        raise InputError(
            f"UE {ue} took no sample from {from_s:g} to {until_s:g} s; it is present from {enter_s:g} to {leave_s:g} s"
        )
    if len(ticks) > MAX_TICKS:
        raise InputError(f"from_s and until_s may be at most {MAX_TICKS * period_us / 1e6:g} s apart in this run")
    return ticks


def resample(playback: Playback, ue: int, from_s: float, until_s: float) -> Samples:
    """Fading follows the way travelled, so all earlier ticks run too, but in compiled code and for this UE alone."""
    receiver = _OneReceiver(playback, ue)
    ticks = _ticks_within(playback, ue, receiver.period_us, from_s, until_s)
    follows_load = playback.world.scenario.radio.activity == "load"
    if follows_load:
        receiver.set_activity(playback.run.cells.mean_load.to_numpy())
    serving = playback.serving_changes([ue])
    changes, banks = _changes(playback.world, serving, receiver), receiver.fleet.banks[ue]
    change = next(changes, None)
    records = np.empty(len(ticks), receiver.ues.dtype)
    cells, powers_mw = (np.empty((len(ticks), *banks["cell"].shape), kind) for kind in (np.int32, np.float32))
    for row, tick in enumerate(ticks):
        while change and change[0] < tick:
            after_tick, apply, subject = change
            receiver.advance(after_tick)
            apply(subject)
            change = next(changes, None)
        receiver.advance(tick)
        records[row], cells[row], powers_mw[row] = receiver.record, banks["cell"], banks["sample_mw"]
    times_us = np.array(ticks) * receiver.period_us
    link = _serving_link(pd.DataFrame(records[_FIELDS]), times_us)
    return Samples(
        _by_cell(cells, 10 * np.log10(powers_mw), link.index), link, serving, has_exact_sinr=not follows_load
    )


def _by_cell(cells: np.ndarray, levels_dbm: np.ndarray, times_s: pd.Index) -> pd.DataFrame:
    """From [tick, bank, lane], where a lane changes its cell as the UE moves on."""
    is_link = (cells != NO_CELL) & (levels_dbm > _WEAKEST_DBM)
    met, columns = np.unique(cells[is_link], return_inverse=True)
    table_dbm = np.full((len(times_s), len(met)), np.nan, np.float32)
    table_dbm[np.nonzero(is_link)[0], columns] = levels_dbm[is_link]
    return pd.DataFrame(table_dbm, times_s, met)


def _serving_link(records: pd.DataFrame, times_us: np.ndarray) -> pd.DataFrame:
    served = records.where(records.serving != NO_CELL)
    columns = {
        "cell": records.serving,
        "rsrp_dbm": served.rsrp_dbm,
        "event_level": served.reference,
        "sinr_db": 10 * np.log10(served.sample_sinr),
        "mean_sinr_db": 10 * np.log10(served.mean_sinr),
        "t310_runs": (records.t310_us != NEVER_US) & (times_us <= records.t310_us),
    }
    return pd.DataFrame(columns).set_axis(pd.Index(times_us / 1e6, name="time_s"))
