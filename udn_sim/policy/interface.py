"""What a policy is, and what it sees. Arrays "by arm" are read-only and have one entry for each neighbour."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

Arms = Sequence[int] | np.ndarray


@dataclass(frozen=True, slots=True)
class ServingCell:
    id: int
    x_m: float
    y_m: float
    tier: str


@dataclass(frozen=True, slots=True)
class Neighbours:
    """A serving cell's candidates, fixed for the run. Arm i is the candidate with the i-th lowest cell id."""

    serving: ServingCell
    ids: np.ndarray
    distances_m: np.ndarray
    bearings_deg: np.ndarray
    tiers: np.ndarray
    costs: np.ndarray
    """The nominal mean cost of one measurement."""

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True, slots=True)
class Truth:
    """What no base station knows, by arm. Only a policy with `privileged = True` is told."""

    rsrp_dbm: np.ndarray
    """The UE's latest samples, without measurement error."""
    hits: np.ndarray
    """Whether those samples meet the event."""
    has_room: np.ndarray
    p: np.ndarray
    """The chance of a hit. It and the next two are NaN in a network, unless the policy sets `needs_pilot = True`."""
    q: np.ndarray
    """The chance that an attempt succeeds."""
    costs: np.ndarray


@dataclass(slots=True)
class Request:
    """A UE needs a list."""

    round_id: int
    time_s: float
    ue: int
    max_length: int
    serving_rsrp_dbm: float
    serving_sinr_db: float
    previous_cell: int | None
    speed_kmh: float
    """To the nearest 10."""
    barred: np.ndarray
    """By arm: the UE will skip this cell, which rejected it lately."""
    loads: np.ndarray
    """By arm: between 0 and 1, as last reported."""
    truth: Truth | None = None


@dataclass(slots=True)
class Feedback:
    """How a round went. It can come after later proposals, and out of order."""

    request: Request
    proposed: list[int]
    examined: list[int]
    costs: list[float]
    """One for each examined arm."""
    heard: list[int]
    """The arms that met the event: at most the target, unless the scan is parallel."""
    target: int | None
    rsrp_dbm: float | None
    succeeded: bool | None
    outcome: str | None
    ended_by: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Proposal:
    """A list with more to say. `gamma_dbm` replaces the scenario's γ for this round; the guard still applies."""

    arms: Arms
    gamma_dbm: float | None = None


class Policy:
    """One instance serves one cell. Take options by keyword, and draw only from `rng`, so that runs repeat.

    A subclass may also define a classmethod `shared(rng, **options)`. It runs once a run, and its result reaches
    each instance as the keyword `shared`.
    """

    privileged: ClassVar[bool] = False
    needs_pilot: ClassVar[bool] = False

    def __init__(self, neighbours: Neighbours, rng: np.random.Generator) -> None:
        self.neighbours = neighbours
        self.rng = rng

    def propose(self, request: Request) -> Arms | Proposal:
        """Distinct arms, best first, at most `request.max_length` of them."""
        raise NotImplementedError("a policy must define propose(self, request)")

    def observe(self, feedback: Feedback) -> None:
        """Learn from a round. Called once for each proposal."""

    def state(self) -> Any:
        """What has been learned, as numbers, text, lists, dictionaries and NumPy arrays; None if nothing."""
        return None

    def restore(self, state: Any) -> None:
        """Take up what `state()` returned in an earlier run."""
        raise NotImplementedError("this policy cannot start from an earlier run: it defines no restore(self, state)")

    def estimates(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The present guesses at p and q by arm, for plots; None if the policy keeps none."""
        return None


def read_only(values: np.ndarray) -> np.ndarray:
    values.flags.writeable = False
    return values


def list_length(length: int | None) -> int | None:
    """Check a policy's `length` option, which is None for no limit."""
    if length is not None and (not isinstance(length, int) or length < 0):
        raise ValueError(f"length must be a whole number from 0 up, not {length!r}")
    return length
