"""What a replay shows: a window of time, a sample of UEs, their places and their marks."""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from udn_sim.errors import InputError
from udn_sim.playback import Playback
from udn_sim.plots.animation.marks import COLUMNS, OUTCOME_LINGERS_S, STYLES, Style, marks_of
from udn_sim.plots.basemap import Frame
from udn_sim.results.episode import rows_within
from udn_sim.results.run import Run
from udn_sim.results.wording import plural
from udn_sim.world.area import Area

_MOST_UE_SECONDS = 36_000


@dataclass(frozen=True)
class Budget:
    """A medium's default window and sample, and how finely it needs the UEs' places."""

    window_s: float
    ues: int
    events: int
    """Rounds, examinations, attempts and link failures."""
    step_s: float
    most_steps: int


@dataclass(frozen=True)
class Scene:
    run: Run
    area: Area
    frame: Frame
    times_s: np.ndarray
    """Evenly spaced over the window."""
    ues: np.ndarray
    """Their numbers, in rising order."""
    followed: int | None
    places_m: np.ndarray
    """[UE, time, xy]; NaN while a UE is not present."""
    marks: pd.DataFrame
    rounds: pd.DataFrame
    extent: str
    """How much of the run this is, in words."""

    @property
    def styles(self) -> dict[str, Style]:
        """Those that this run can show: without a policy there are no lists."""
        has_lists = bool(self.run.summary["policy"])
        return {name: style for name, style in STYLES.items() if has_lists or name not in ("examined", "examining")}


def _window_s(run: Run, length_s: float, from_s: float | None, until_s: float | None) -> tuple[float, float]:
    duration_s, warmup_s = run.summary["duration_s"], run.summary["warmup_s"]
    if from_s is None:
        from_s = warmup_s if until_s is None or warmup_s < until_s else 0
    if not 0 <= from_s < duration_s:
        raise InputError(f"from_s must be at least 0 and before the run's end at {duration_s:g} s, not {from_s:g}")
    if until_s is not None and not until_s > from_s:
        raise InputError(f"until_s must be after from_s, {from_s:g} s, not {until_s:g}")
    return from_s, min(from_s + length_s if until_s is None else until_s, duration_s)


def _present(run: Run, from_s: float, until_s: float, first: int | None) -> np.ndarray:
    """The UEs of the window in a fixed random order, so that any number from the front is a fair sample."""
    table = run.table("ues", ["ue", "enter_s", "leave_s"])
    ues = np.random.default_rng(0).permutation(table.ue[(table.enter_s < until_s) & (table.leave_s > from_s)])
    if first is None:
        return ues
    if first not in ues:
        raise InputError(
            f"UE {first} is not present from {from_s:g} to {until_s:g} s; the run has UEs 0 to {len(table) - 1}"
        )
    return ues[np.argsort(ues != first, kind="stable")]


def _affordable(ues: np.ndarray, tables: dict[str, pd.DataFrame], most_events: int) -> np.ndarray:
    """As many from the front as keep the file small, however busy they are."""
    rounds = tables["rounds"]
    events = np.concatenate([np.repeat(rounds.ue, [*map(len, rounds.examined)]), *(t.ue for t in tables.values())])
    totals = pd.Series(events).value_counts().reindex(ues, fill_value=0).cumsum()
    return ues[: max((totals <= most_events).sum(), 1)]


def _in_words(run: Run, from_s: float, until_s: float, shown: int, present: int) -> str:
    who = f"a random {shown:,} of {present:,} UEs" if shown < present else plural(shown, "UE")
    return f"{from_s:,.10g} to {until_s:,.10g} s of {run.summary['duration_s']:,.10g} s, {who}"


def stage(
    run: Run, budget: Budget, from_s: float | None, until_s: float | None, max_ues: int | None, followed: int | None
) -> Scene:
    if max_ues is not None and not (isinstance(max_ues, Integral) and max_ues >= 1):
        raise InputError(f"max_ues must be a whole number of at least 1, not {max_ues}")
    from_s, until_s = _window_s(run, budget.window_s, from_s, until_s)
    present = _present(run, from_s, until_s, followed)
    ues = present[: max_ues or min(budget.ues, math.ceil(_MOST_UE_SECONDS / (until_s - from_s)))]
    tables = rows_within(run, COLUMNS, ues, from_s - OUTCOME_LINGERS_S, until_s)
    ues = np.sort(ues if max_ues else _affordable(ues, tables, budget.events))
    tables = {table: rows[rows.ue.isin(ues)] for table, rows in tables.items()}

    playback = Playback(run)
    scenario = playback.world.scenario
    # Prepared candidates are watched over and over until one triggers, which no single sweep would show.
    one_by_one = scenario.scans_serially and not scenario.handover.prepares
    marks = marks_of(tables, playback.serving_changes(ues.tolist()), one_by_one)
    steps = min(max(round((until_s - from_s) / budget.step_s), 1), budget.most_steps)
    times_s = np.linspace(from_s, until_s, steps + 1)
    return Scene(
        run=run,
        area=playback.world.area,
        frame=Frame.around(run.scenery.area, run.cells),
        times_s=times_s,
        ues=ues,
        followed=None if followed is None else int(followed),
        places_m=playback.places_m(ues.tolist(), times_s),
        marks=marks[(marks.start_s <= until_s) & ((marks.end_s > from_s) | (marks["style"] != "link"))],
        rounds=tables["rounds"],
        extent=_in_words(run, from_s, until_s, len(ues), len(present)),
    )
