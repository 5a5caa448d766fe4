"""The receivers of all UEs: the Python face of the measurement tick."""

import numpy as np

from udn_sim.clock import NEVER_US
from udn_sim.compiled import bind
from udn_sim.draws import keys
from udn_sim.radio import crew, tick
from udn_sim.radio.channel import Propagation
from udn_sim.radio.large_scale import SILENT_DBM
from udn_sim.radio.records import BANK, NO_CELL, SCRATCH, allocate
from udn_sim.radio.rules import tick_rules
from udn_sim.radio.schedule import ABSENT, QUEUE, Schedule, run_ticks
from udn_sim.radio.tracking import bank_carriers
from udn_sim.radio.ue_records import MOST_WAKES, QUANTITIES, SCAN, UE, WAYPOINTS, Fleet
from udn_sim.radio.waypoints import WaypointFeed


class Receivers:
    """`ues` and `scans` are the records of `ue_records`, which the UEs' processes read and write between ticks."""

    def __init__(self, propagation: Propagation, candidates: np.ndarray | None = None, threads: int = 1) -> None:
        world, self._power_dbm = propagation.world, propagation.channel.cells["power_dbm"]
        self.channel = propagation.channel._replace(cells=propagation.channel.cells.copy())  # A run changes them.
        scenario, count = world.scenario, len(world.ues)
        rules = tick_rules(scenario, len(propagation.carriers_ghz))
        self.rules, self.period_us = rules[0], int(rules[0]["period_us"])
        carriers = bank_carriers(self.channel.cells["carrier"], scenario.radio.tracked_cells)
        banks = allocate((count, len(carriers)), BANK)
        banks["carrier"], banks["cell"] = carriers, NO_CELL
        banks["key"] = keys(scenario.seed, "banks", banks.size).reshape(banks.shape)
        candidates = np.zeros((len(world.cells), 0), np.int64) if candidates is None else candidates
        window = 1 << int(max(self.rules["qout_samples"], self.rules["qin_samples"]) - 1).bit_length()
        self.ues, self.scans = _ue_records(propagation), allocate(count, SCAN)
        banks["key"][:, 0] = self.ues["key"]  # So that fetching ahead need not wait for the bank.
        self.fleet = Fleet(
            rules,
            self.ues,
            banks,
            self.scans,
            paths=np.zeros((count, WAYPOINTS, 3)),
            sinr_windows=np.zeros((count, window), np.float32),
            candidates=candidates,
            pair_offsets_db=np.zeros(candidates.shape, np.float32),
        )
        self.feed = WaypointFeed(world, self.fleet)
        self.schedule = _schedule(count)
        marks = np.zeros((max(1, min(threads, count // crew.UES_PER_THREAD)), len(world.cells) + 1), np.int8)
        spaces = [tick.Workspace(allocate(1, SCRATCH), own_marks) for own_marks in marks]
        self._crew = crew.Crew(self.channel, self.fleet, self.schedule, spaces) if len(spaces) > 1 else None
        if self._crew is None:
            self._arrays = self.channel, self.fleet, self.schedule, spaces[0]
            self._run_ticks = bind(run_ticks, *self._arrays, 0, 0, 0)

    def set_present(self, ues: int | slice, is_present: bool = True) -> None:
        self.schedule.next_ticks[ues] = 0 if is_present else ABSENT

    def run(self, first_tick: int, last_tick: int, last_quiet_tick: int = 0) -> tuple[int, list[list[int]]]:
        """Run `first_tick`, and maybe more while none wakes a process. Returns the last one run and its wakes."""
        if self._crew:
            done, count = first_tick, self._crew.run_tick(first_tick, last_quiet_tick)
        else:
            done, count = self._run_ticks(*self._arrays, first_tick, last_tick, last_quiet_tick)
        return done, self.schedule.wakes[:count].tolist() if count else []

    def close(self) -> None:
        if self._crew:
            self._crew.close()

    def set_activity(self, activity: np.ndarray) -> None:
        self.channel.cells["activity"] = activity
        self.rules["mean_activity"] = activity.mean()
        self.rules["activity_epoch"] += 1

    def switch_off(self, off: np.ndarray) -> None:
        """Silence the cells of this mask, and only those, from the next tick on."""
        self.channel.cells["power_dbm"] = np.where(off, SILENT_DBM, self._power_dbm)
        self.rules["power_epoch"] += 1

    def set_pair_offset(self, cell: int, arm: int, offset_db: float) -> None:
        self.fleet.pair_offsets_db[cell, arm] = offset_db
        self.channel.cells["offset_epoch"][cell] += 1

    def latest_db(self, ue: int, cells: np.ndarray, quantity: str = "rsrp") -> np.ndarray:
        """The UE's latest samples of these cells, without measurement error."""
        levels_db = np.empty(len(cells))
        tick.latest_levels(self.fleet, ue, np.array(cells, np.int64), QUANTITIES[quantity], levels_db)
        return levels_db


def _schedule(ues: int) -> Schedule:
    queue = allocate(1, QUEUE)
    queue["end_ue"] = ues
    wakes = np.zeros((MOST_WAKES * ues, 3), np.int64)
    return Schedule(np.full(ues, ABSENT), queue, np.zeros(ues, np.int64), np.zeros(1, np.int64), wakes)


def _ue_records(propagation: Propagation) -> np.ndarray:
    world = propagation.world
    table, ues = world.ues.table, allocate(len(world.ues), UE)
    for name in ("serving", "tuned_to", "target", "tile", "applied_us", "armed_us"):
        ues[name] = NO_CELL
    ues["t310_us"] = ues["unbar_us"] = NEVER_US
    ues["key"], ues["kind"] = keys(world.scenario.seed, "links", len(ues)), propagation.kind_of_ue
    ues["depth_m"] = table.depth_m
    ues["leave_us"] = np.round(table.leave_s * 1e6)
    ues["wall_db"][:, : len(propagation.carriers_ghz)] = propagation.walls_db
    ues["wall_gain"] = 10 ** (-ues["wall_db"] / 10)
    return ues
