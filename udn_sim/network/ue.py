"""One UE's state. Every place that it takes or frees in a cell goes through here."""

import math
from typing import NamedTuple

import simpy

from udn_sim.clock import NEVER_US
from udn_sim.network.services import Services
from udn_sim.radio.records import NO_CELL
from udn_sim.radio.ue_records import BARS, NOTHING


class Failure(NamedTuple):
    """A link failure, until re-establishment shows its class."""

    time_us: int
    cell: int
    x_m: float
    y_m: float
    cause: str
    sinr_db: float
    came_from: int | None


class Ue:
    process: simpy.Process

    def __init__(self, index: int, services: Services) -> None:
        self.index, self.services, self.settings = index, services, services.settings
        self.env, self.signals, self.places = services.env, services.signals, services.cells.places
        self.serving = NO_CELL
        self.previous_cell: int | None = None
        self.reserved: set[int] = set()
        self.barred_until_us: dict[int, int] = {}
        self.handed_over_us: int | None = None
        """When a handover brought the UE to its serving cell."""
        self.failure: Failure | None = None
        self.has_left = False
        self.wake, self.woken_by = self.env.event(), NOTHING
        self._outage_from_us: int | None = None
        self._bars = 0

    def position_m(self) -> tuple[float, float]:
        """As of the latest tick."""
        signals, index = self.signals, self.index
        return signals.x_m[index] + signals.centre_x_m, signals.y_m[index] + signals.centre_y_m

    def waits_for(self, condition: int) -> simpy.Event:
        """Arm a condition in the tick. The network takes the process off this event again, and sets `woken_by`."""
        self.signals.awaits[self.index] = condition
        return self.wake

    def sleeps(self, delay_us: int) -> simpy.Event:
        """A timeout that the UE's ticks need not wait for."""
        self.signals.sleeps_until_us[self.index] = self.env.now + delay_us
        return self.env.timeout(delay_us)

    def begin_outage(self) -> None:
        if self._outage_from_us is None:
            self._outage_from_us = max(self.env.now, self.settings.warmup_us)

    def end_outage(self) -> None:
        if self._outage_from_us is not None:
            self.services.outage_us += max(0, self.env.now - self._outage_from_us)
            self._outage_from_us = None

    def reserve(self, cell: int) -> bool:
        """Ask for admission. A cell that refuses is barred for a while."""
        now_us = self.env.now
        if self.services.cells.admit(cell, now_us):
            self.reserved.add(cell)
            return True
        until_us = self.barred_until_us[cell] = now_us + self.settings.bar_us
        slot, self._bars = (self.index, self._bars % BARS), self._bars + 1
        self.signals.barred_cells[slot], self.signals.barred_until_us[slot] = cell, until_us
        self.signals.stale[self.index] = True
        return False

    def barred_cells(self) -> dict[int, int]:
        if self.barred_until_us:
            now_us = self.env.now
            self.barred_until_us = {cell: until for cell, until in self.barred_until_us.items() if until > now_us}
        return self.barred_until_us

    def release(self, *cells: int) -> None:
        for cell in cells:
            self.reserved.remove(cell)
            self.places.release(cell, self.env.now)

    def connect(self, cell: int) -> None:
        """First attachment and re-establishment, which no cell refuses."""
        self.places.hold(cell, self.env.now)
        self._tune(cell)

    def switch_to(self, target: int) -> None:
        """Complete a handover. The place in the source becomes a reserved one, for the procedure to free or keep."""
        self.reserved.remove(target)
        self.reserved.add(self.serving)
        self.previous_cell, self.handed_over_us = self.serving, self.env.now
        self._tune(target)

    def _tune(self, cell: int) -> None:
        signals, index = self.signals, self.index
        self.serving = signals.serving[index] = cell
        signals.monitored[index], signals.start_holds[index], signals.length[index] = cell != NO_CELL, False, 0
        if cell != NO_CELL:
            self.end_outage()

    def stop_monitoring(self) -> None:
        self.signals.monitored[self.index], self.signals.t310_us[self.index] = False, NEVER_US

    def disconnect(self) -> None:
        self.signals.awaits[self.index], self.signals.sleeps_until_us[self.index] = NOTHING, 0
        self.stop_monitoring()
        if self.serving != NO_CELL:
            self.reserved.add(self.serving)
            self.previous_cell, self.handed_over_us = self.serving, None
        self.release(*self.reserved)
        self._tune(NO_CELL)

    def lose_link(self, cause: str, target: int | None = None) -> None:
        """The serving link has failed or, with `target`, the access to that cell."""
        signals, index, now_us = self.signals, self.index, self.env.now
        if target is None:
            is_recent = self.handed_over_us is not None and now_us - self.handed_over_us < self.settings.recent_us
            cell, sinr, came_from = self.serving, signals.mean_sinr[index], self.previous_cell if is_recent else None
        else:
            cell, sinr, came_from = target, signals.target_sinr[index], self.serving
        self.failure = Failure(now_us, cell, *self.position_m(), cause, 10 * math.log10(max(sinr, 1e-25)), came_from)
        self.begin_outage()
        self.disconnect()
