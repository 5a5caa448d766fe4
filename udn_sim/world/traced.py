"""UEs that follow a trace."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from udn_sim.errors import InputError
from udn_sim.schema.ues import TraceFile
from udn_sim.world.movement import Mover, Waypoints

if TYPE_CHECKING:
    from udn_sim.formats.traces import Trace

_ROWS_AT_ONCE = 32


def presence_in(trace: "Trace", model: TraceFile, duration_s: float, notes: list[str]) -> dict[str, np.ndarray]:
    """The trace's UEs that are there for some of the run: their `number` in it, `id`, `enter_s` and `leave_s`."""
    first_s, last_s = trace.time_s[trace.starts[:-1]], trace.time_s[trace.starts[1:] - 1]
    spans_s = np.array([first_s, last_s]) - model.start_s + trace.stays * np.array([[-1e18], [1e18]])
    enter_s, leave_s = spans_s.clip(0, duration_s).round(6)
    numbers, name = np.flatnonzero(enter_s < leave_s), Path(model.path).name
    if not len(numbers):
        raise InputError(
            f"{name}: no UE is present during the run; the trace goes from {first_s.min():,.10g} to "
            f"{last_s.max():,.10g} s, so set mobility.start_s or duration_s"
        )
    if left_out := len(enter_s) - len(numbers):
        notes.append(f"{name}: left out {left_out:,} UEs that are outside the run's time, or have one position only")
    if last_s.max() - model.start_s > duration_s:
        notes.append(f"{name}: the run ends before the trace, which goes on to {last_s.max():,.10g} s")
    ids = np.array(trace.ids, object)
    return {"number": numbers, "id": ids[numbers], "enter_s": enter_s[numbers], "leave_s": leave_s[numbers]}


def trace_mover(trace: "Trace", start_s: float) -> Mover:
    def follow(_: np.random.Generator, number: int) -> Waypoints:
        rows = slice(trace.starts[number], trace.starts[number + 1])
        times_s, xy_m = trace.time_s[rows], trace.xy[rows]
        first = int(times_s.searchsorted(start_s, side="right"))
        if first:
            yield 0.0, float(np.interp(start_s, times_s, xy_m[:, 0])), float(np.interp(start_s, times_s, xy_m[:, 1]))
        for row in range(first, len(times_s), _ROWS_AT_ONCE):
            piece = slice(row, row + _ROWS_AT_ONCE)
            yield from zip((times_s[piece] - start_s).tolist(), *xy_m[piece].T.tolist(), strict=True)

    return follow
