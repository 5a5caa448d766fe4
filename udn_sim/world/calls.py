"""Background calls: an Erlang loss process in each cell, which ignores the simulated UEs."""

import math

import numpy as np

from udn_sim import draws
from udn_sim.clock import NEVER_US
from udn_sim.compiled import bind, inlined, kernel

CELL_LOAD = np.dtype(
    [
        ("key", "u8"),
        ("draws", "i8"),
        ("capacity", "i8"),
        ("calls", "i8"),
        ("held", "i8"),  # places of simulated UEs, reserved ones included
        ("now_us", "i8"),
        ("next_change_us", "i8"),
        ("erlang", "f8"),
        ("holding_us", "f8"),
        ("load", "f8"),
        ("load_integral_us", "f8"),
    ],
    align=True,
)


class Occupancy:
    """Each cell's places. A cell is brought up to date only when asked, which never changes its history."""

    def __init__(self, seed: int, capacity: np.ndarray, holding_s: np.ndarray, erlang: np.ndarray) -> None:
        cells = self.cells = np.zeros(len(capacity), CELL_LOAD)
        cells["key"] = draws.keys(seed, "calls", len(cells))
        cells["capacity"], cells["holding_us"] = capacity, holding_s * 1e6
        cells["calls"] = _stationary_calls(capacity, erlang, draws.generator(seed, "first calls").random(len(cells)))
        cells["next_change_us"], cells["erlang"] = NEVER_US, -1
        self._change = bind(_change_held, cells, 0, 0, 0, False)
        self.offer(0, erlang)

    def offer(self, now_us: int, erlang: np.ndarray) -> None:
        _offer(self.cells, now_us, erlang)

    def admit(self, cell: int, now_us: int) -> bool:
        """Reserve a place if one is free."""
        return self._change(self.cells, cell, now_us, 1, True) >= 0

    def hold(self, cell: int, now_us: int) -> None:
        """Take a place even in a full cell, as a UE does when it connects."""
        self._change(self.cells, cell, now_us, 1, False)

    def release(self, cell: int, now_us: int) -> None:
        self._change(self.cells, cell, now_us, -1, False)

    def load(self, cell: int, now_us: int) -> float:
        return self._change(self.cells, cell, now_us, 0, False)

    def loads(self, now_us: int) -> np.ndarray:
        _catch_up_all(self.cells, now_us)
        return self.cells["load"].copy()

    def load_integrals_us(self, now_us: int) -> np.ndarray:
        _catch_up_all(self.cells, now_us)
        return self.cells["load_integral_us"].copy()


def _stationary_calls(capacity: np.ndarray, erlang: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """The steady state: Poisson(erlang), cut off at the capacity."""
    calls = np.zeros(len(capacity), dtype=int)
    for cell in np.flatnonzero(erlang > 0):
        log_weights = np.concatenate([[0], np.cumsum(np.log(erlang[cell] / np.arange(1, capacity[cell] + 1)))])
        reach = np.cumsum(np.exp(log_weights - log_weights.max()))
        calls[cell] = reach.searchsorted(quantiles[cell] * reach[-1])
    return calls


@inlined
def _draw(cell: np.record) -> float:
    cell.draws += 1
    return draws.uniform(cell.key, cell.draws)


@inlined
def _arrival_erlang(cell: np.record) -> float:
    return cell.erlang if cell.calls < cell.capacity else 0.0


@inlined
def _plan_next_change(cell: np.record) -> None:
    changes_per_holding = _arrival_erlang(cell) + cell.calls
    wait_us = -math.log(_draw(cell)) * cell.holding_us / max(changes_per_holding, 1e-300)
    cell.next_change_us = cell.now_us + int(min(wait_us + 0.5, float(NEVER_US)))


@inlined
def _update_load(cell: np.record) -> None:
    cell.load = min((cell.calls + cell.held) / cell.capacity, 1.0) if cell.capacity else 1.0


@inlined
def _catch_up(cell: np.record, now_us: int) -> None:
    while True:
        until_us = min(cell.next_change_us, now_us)
        cell.load_integral_us += cell.load * (until_us - cell.now_us)
        cell.now_us = until_us
        if cell.next_change_us > now_us:
            return
        arrivals = _arrival_erlang(cell)
        cell.calls += 1 if _draw(cell) * (arrivals + cell.calls) < arrivals else -1
        _update_load(cell)
        _plan_next_change(cell)


@kernel
def _change_held(cells: np.ndarray, index: int, now_us: int, change: int, only_if_free: bool) -> float:
    """Returns the load before the change, or -1 if the cell refuses it."""
    cell = cells[index]
    _catch_up(cell, now_us)
    before = cell.load
    if only_if_free and cell.calls + cell.held >= cell.capacity:
        return -1.0
    cell.held += change
    _update_load(cell)
    return before


@kernel
def _catch_up_all(cells: np.ndarray, now_us: int) -> None:
    for index in range(len(cells)):
        _catch_up(cells[index], now_us)


@kernel
def _offer(cells: np.ndarray, now_us: int, erlang: np.ndarray) -> None:
    for index in range(len(cells)):
        cell = cells[index]
        if cell.erlang != erlang[index]:
            _catch_up(cell, now_us)
            cell.erlang = erlang[index]
            _update_load(cell)
            _plan_next_change(cell)  # Waits have no memory, so drawing anew is exact.
