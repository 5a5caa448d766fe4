"""A base for policies that give each arm a score from its counts, and list the arms by score.

Such a policy is one small compiled function. The counting, forgetting and ranking are here, and the abstract game
runs all of it without returning to Python.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from udn_sim import draws
from udn_sim.compiled import inlined, kernel
from udn_sim.policy.interface import Feedback, Neighbours, Policy, Request
from udn_sim.policy.theory import LEAVE_OUT, work_space

# The rows of `counts`. NOMINAL_COST is a constant, not a count.
EXAMINED, HEARD, COST, ATTEMPTS, SUCCESSES, NOMINAL_COST = range(6)
FIRST = math.inf
LONGEST_WINDOW = 100_000


class IndexPolicy(Policy):
    """Set `score` to a kernel `score(counts, rounds, max_length, settings, stream, work, scores)` that fills `scores`.

    `counts` is [row, arm]; `rounds` counts this cell's proposals, this one included; `settings` holds the numbers
    given to `__init__`; `stream` feeds `next_uniform` and `next_beta`; `work` is for `theory.score_by_theorem`.

    To forget, give `discount` (each round keeps this share of the counts) or `window` (only so many rounds count).
    `rounds` then stops growing at the length of the memory, as in Garivier and Moulines 2011.
    """

    score: ClassVar[Callable[..., None]]

    def __init__(
        self,
        neighbours: Neighbours,
        rng: np.random.Generator,
        settings: Sequence[float] = (),
        /,
        *,
        discount: float = 1.0,
        window: int = 0,
    ) -> None:
        super().__init__(neighbours, rng)
        if not 0 < discount <= 1 or not isinstance(window, int) or not 0 <= window <= LONGEST_WINDOW:
            raise ValueError(f"discount must be in (0, 1], and window a whole number up to {LONGEST_WINDOW:,}")
        if window and discount < 1:
            raise ValueError("give either discount or window")
        self.settings, self.discount = np.array(settings, dtype=float), float(discount)
        self.longest_memory = float(window or (1 / (1 - discount) if discount < 1 else math.inf))
        self.memory = np.zeros((1 + window, NOMINAL_COST + 1, len(neighbours)))
        """The counts, and then what each round of the window added to them."""
        self.counts = self.memory[0]
        self.counts[NOMINAL_COST] = neighbours.costs
        self.stream = np.array([rng.bit_generator.random_raw(), 0], np.uint64)
        self.proposals = self.observations = 0
        self.work = work_space(len(neighbours))
        self._scores, self._order = np.zeros(len(neighbours)), np.zeros(len(neighbours), np.int64)

    def propose(self, request: Request) -> np.ndarray:
        self.proposals += 1
        rounds = min(float(self.proposals), self.longest_memory)
        type(self).score(self.counts, rounds, request.max_length, self.settings, self.stream, self.work, self._scores)
        return self._order[: min(rank(self._scores, self.stream, self._order), request.max_length)].copy()

    def observe(self, feedback: Feedback) -> None:
        self.observations += 1
        page = 0 if self.longest_memory == math.inf else forget(self.memory, self.observations, self.discount)
        attempted = None if feedback.succeeded is None else feedback.target
        for arm, cost in zip(feedback.examined, feedback.costs, strict=True):
            count(self.memory, page, arm, cost, arm in feedback.heard, arm == attempted, feedback.succeeded is True)

    def _used_pages(self) -> np.ndarray:
        return self.memory[: self.observations + 2]

    def state(self) -> Any:
        return {"memory": self._used_pages(), "proposals": self.proposals, "observations": self.observations}

    def restore(self, state: Any) -> None:
        self.proposals, self.observations = state["proposals"], state["observations"]
        if state["memory"].shape != self._used_pages().shape:
            raise ValueError("the earlier run had another window")
        self._used_pages()[:, :NOMINAL_COST] = state["memory"][:, :NOMINAL_COST]

    def estimates(self) -> tuple[np.ndarray, np.ndarray]:
        with np.errstate(invalid="ignore"):
            return self.counts[HEARD] / self.counts[EXAMINED], self.counts[SUCCESSES] / self.counts[ATTEMPTS]


@kernel
def forget(memory: np.ndarray, observation: int, discount: float) -> int:
    """Age the counts by one round. Returns the page of the window for the new round, or 0 without a window."""
    page = 1 + observation % (len(memory) - 1) if len(memory) > 1 else 0
    for row in range(NOMINAL_COST):
        for arm in range(memory.shape[2]):
            left = memory[0, row, arm] - memory[page, row, arm] if page else memory[0, row, arm] * discount
            memory[page, row, arm] = 0
            memory[0, row, arm] = left if left > 1e-9 else 0.0
    return page


@kernel
def count(memory: np.ndarray, page: int, arm: int, cost: float, heard: bool, attempted: bool, succeeded: bool) -> None:
    """Add one examination to the counts, and to the window's page."""
    for target in range(0, page + 1, max(page, 1)):
        memory[target, EXAMINED, arm] += 1
        memory[target, COST, arm] += cost
        memory[target, HEARD, arm] += heard
        memory[target, ATTEMPTS, arm] += attempted
        memory[target, SUCCESSES, arm] += attempted and succeeded


@kernel
def rank(scores: np.ndarray, stream: np.ndarray, order: np.ndarray) -> int:
    """Put the arms that are not left out into `order`, highest score first, ties at random. Returns their number."""
    length = 0
    for arm in range(len(scores)):
        if not scores[arm] > LEAVE_OUT:
            continue
        place = length
        while place > 0 and scores[order[place - 1]] < scores[arm]:
            place -= 1
        ties = 0
        while ties < place and scores[order[place - ties - 1]] == scores[arm]:
            ties += 1
        if ties:
            place -= int(next_uniform(stream) * (ties + 1))
        for later in range(length, place, -1):
            order[later] = order[later - 1]
        order[place] = arm
        length += 1
    return length


@inlined
def mean_cost(counts: np.ndarray, arm: int) -> float:
    """With the nominal cost counted as one more examination."""
    return (counts[COST, arm] + counts[NOMINAL_COST, arm]) / (counts[EXAMINED, arm] + 1)


@inlined
def next_uniform(stream: np.ndarray) -> float:
    stream[1] += np.uint64(1)
    return draws.uniform(stream[0], stream[1])


@inlined
def _next_gamma(stream: np.ndarray, shape: float) -> float:
    """Marsaglia and Tsang 2000, with a normal draw by the polar method."""
    boost = next_uniform(stream) ** (1 / shape) if shape < 1 else 1.0
    centre = shape + (shape < 1) - 1 / 3
    while True:
        x, y = 2 * next_uniform(stream) - 1, 2 * next_uniform(stream) - 1
        radius = x * x + y * y
        if radius >= 1:
            continue
        normal = x * math.sqrt(-2 * math.log(radius) / radius)
        cube, test = (1 + normal / math.sqrt(9 * centre)) ** 3, next_uniform(stream)
        if cube > 0 and (
            test < 1 - 0.0331 * normal**4 or math.log(test) < normal**2 / 2 + centre * (1 - cube + math.log(cube))
        ):
            return boost * centre * cube


@inlined
def next_beta(stream: np.ndarray, successes: float, failures: float) -> float:
    """A draw from Beta(successes, failures), kept off zero so that it can divide."""
    good = _next_gamma(stream, successes) + 1e-300
    return good / (good + _next_gamma(stream, failures))
