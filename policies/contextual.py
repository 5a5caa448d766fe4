"""The recommended policy for networks: Theorem 1's list for a p and a q that depend on this round's context.

Each is a Bayesian probit regression on indicator features, learned by assumed density filtering (Graepel, Candela,
Borchert and Herbrich 2010). With m and v the sums of the active weights' means and variances:

    chance = Φ((m + optimism sqrt(v)) / sqrt(1 + v))

Some weights belong to one arm of one cell, such as "after that previous cell, at this RSRP". The rest are pooled over
all cells, such as "the third nearest", "90 % loaded" or "this UE missed it just now", so that every cell starts well.
A failed attempt counts as -caution, and as the link nears failure a success is worth up to 1 + urgency.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from udn_sim.compiled import inlined, kernel
from udn_sim.policy.index import rank
from udn_sim.policy.interface import Feedback, Neighbours, Policy, Request
from udn_sim.policy.theory import MEAN_COST, Array, P, Q, score_by_theorem, work_space

# What each feature predicts, whether it is pooled, its number of values, and the prior variance of their weights.
_FEATURES = (
    (P, False, 1, 0.15),  # the arm itself
    (P, False, 14, 0.25),  # previous cell
    (P, False, 16, 0.12),  # serving RSRP
    (P, False, 14 * 8, 0.15),  # both
    (P, False, 4 * 3, 0.05),  # serving SINR and pace
    (P, True, 16, 0.1),  # rank by distance
    (P, True, 16 * 3, 0.1),  # serving SINR and pace
    (P, True, 8 * 16, 0.1),  # the turn from the previous cell's bearing, and rank by distance
    (P, True, 8 * 7 * 3, 0.1),  # how long ago this UE missed the arm, how far its SINR has fallen since, and pace
    (P, True, 8 * 4, 0.1),  # how long ago, and how often in a row
    (P, True, 2 * 16, 0.1),  # whether the arm is the previous cell, and serving SINR
    (Q, False, 1, 0.05),  # the arm itself
    (Q, False, 14, 0.05),  # previous cell
    (Q, True, 10, 0.1),  # reported load
    (Q, True, 16 * 3, 0.1),  # serving SINR and pace
    (Q, True, 1, 0.1),  # any attempt
)
_PREDICTS, _IS_POOLED, _SIZES, _PRIORS = (np.array(column) for column in zip(*_FEATURES, strict=True))
_STARTS = np.where(_IS_POOLED, np.cumsum(_SIZES * _IS_POOLED), np.cumsum(_SIZES * ~_IS_POOLED)) - _SIZES
_BY_RANK, _ANY_ATTEMPT = _STARTS[5], _STARTS[-1]
_MEAN, _VARIANCE = range(2)
_MISSED_S, _MISSED_SINR_DB, _MISSES = range(3)
_LONG_AGO_S, _URGENT_SINR_DB = -1e9, -2.0


def _prior_weights(pooled: bool) -> Array:
    variances = np.repeat(_PRIORS[pooled == _IS_POOLED], _SIZES[pooled == _IS_POOLED])
    return np.column_stack([np.zeros_like(variances), variances]).astype(np.float32)


@inlined
def _bin(value: float, lowest: float, width: float, bins: int) -> int:
    return int(min(max((value - lowest) / width, 0), bins - 1))


@inlined
def _describe(context: tuple, geometry: Array, misses: Array, load: float, arm: int, weights: Array) -> None:
    """Fill in where each feature's active weight lies."""
    time_s, rsrp_dbm, sinr_db, speed_kmh, slot, came_from = context
    near, pace, sinr = _bin(geometry[0, arm], 0, 1, 16), _bin(speed_kmh, -15, 20, 3), _bin(sinr_db, -14, 2, 16)
    turn = 6 if came_from < 0 else 7
    if came_from >= 0 and came_from != arm:
        turn = _bin(abs((geometry[1, arm] - geometry[1, came_from]) % 360 - 180), 0, 30, 6)
    gone = (time_s - misses[_MISSED_S, arm]) * (1 + speed_kmh / 5)  # Roughly in metres.
    age = 7 if gone >= 64 else _bin(math.log2(max(gone, 0.1)), -1, 1, 8)
    fall = _bin(misses[_MISSED_SINR_DB, arm] - sinr_db, -3, 1.5, 7) if age < 7 else 0
    values = (
        *(0, slot, int(rsrp_dbm // 3) % 16, slot * 8 + int(rsrp_dbm // 5) % 8, _bin(sinr_db, -6, 4, 4) * 3 + pace),
        *(near, sinr * 3 + pace, turn * 16 + near, (age * 7 + fall) * 3 + pace),
        *(age * 4 + int(min(misses[_MISSES, arm], 3)), (came_from == arm) * 16 + sinr),
        *(0, slot, _bin(math.log(1.02 - load), -4, 0.4, 10), sinr * 3 + pace, 0),
    )
    for feature in range(len(values)):
        weights[feature] = _STARTS[feature] + values[feature]


@inlined
def _belief(own: Array, pooled: Array, weights: Array, row: int) -> tuple[float, float]:
    mean = variance = 0.0
    for feature in range(len(_PREDICTS)):
        if _PREDICTS[feature] == row:
            weight = (pooled if _IS_POOLED[feature] else own)[weights[feature]]
            mean, variance = mean + weight[_MEAN], variance + weight[_VARIANCE]
    return mean, variance


@inlined
def _normal_cdf(x: float) -> float:
    return 0.5 * math.erfc(-x / math.sqrt(2))


@kernel
def _score(
    model: tuple, context: tuple, misses: Array, loads: Array, barred: Array, length: int, weights: Array
) -> None:
    own, pooled, geometry, (optimism, caution, urgency), work, scores = model
    worth = 1 + urgency / (1 + math.exp(min(context[2] - _URGENT_SINR_DB, 100) / 1.5))
    for arm in range(len(scores)):
        _describe(context, geometry, misses, loads[arm], arm, weights[arm])
        for row in (P, Q):
            mean, variance = _belief(own[arm], pooled, weights[arm], row)
            work[row, arm] = _normal_cdf((mean + optimism * math.sqrt(variance)) / math.sqrt(1 + variance))
        work[Q, arm] = 0 if barred[arm] else work[Q, arm] - caution * (1 - work[Q, arm]) / worth
        work[MEAN_COST, arm] = geometry[2, arm] / worth
    score_by_theorem(work, length, scores)


@kernel
def _learn(own: Array, pooled: Array, weights: Array, arm: int, row: int, happened: bool) -> None:
    mean, variance = _belief(own[arm], pooled, weights[arm], row)
    sign, spread = 1 if happened else -1, math.sqrt(1 + variance)
    surprise = max(sign * mean / spread, -8.0)
    pull = math.exp(-(surprise**2) / 2) / math.sqrt(math.tau) / _normal_cdf(surprise)
    for feature in range(len(_PREDICTS)):
        if _PREDICTS[feature] == row:
            weight = (pooled if _IS_POOLED[feature] else own[arm])[weights[arm, feature]]
            weight[_MEAN] += sign * weight[_VARIANCE] / spread * pull
            weight[_VARIANCE] *= 1 - weight[_VARIANCE] / spread**2 * pull * (pull + surprise)


class _Pool(NamedTuple):
    weights: Array
    visits: dict[int, tuple[int, Array]]
    """By UE: its serving cell, and what it has missed there."""


class Contextual(Policy):
    """Learns from the previous cell, serving signal, loads and geometry, pooled over cells. Recommended."""

    @classmethod
    def shared(cls, rng: np.random.Generator, **options: Any) -> _Pool:
        weights = _prior_weights(pooled=True)
        weights[_BY_RANK : _BY_RANK + 16, _MEAN] = -0.3 - 0.07 * np.arange(16)  # Nearer cells are heard more often,
        weights[_ANY_ATTEMPT, _MEAN] = 1  # and most attempts succeed.
        return _Pool(weights, {})

    def __init__(
        self,
        neighbours: Neighbours,
        rng: np.random.Generator,
        *,
        shared: _Pool,
        optimism: float = 0.2,
        caution: float = 0.5,
        urgency: float = 1.5,
        discount: float = 1.0,
    ) -> None:
        super().__init__(neighbours, rng)
        if not (min(optimism, caution, urgency) >= 0 and optimism + caution + urgency < math.inf and 0 < discount <= 1):
            raise ValueError("optimism, caution and urgency must not be negative, and discount must be in (0, 1]")
        arms = len(neighbours)
        self.pool, self.discount, self.prior = shared, discount, _prior_weights(pooled=False)
        self.own = np.tile(self.prior, (arms, 1, 1))
        self.arm_of = {cell: arm for arm, cell in enumerate(neighbours.ids.tolist())}
        self.open_rounds: dict[int, tuple[Array, Array]] = {}
        self.scores, self.stream = np.zeros(arms), np.array([rng.bit_generator.random_raw(), 0], np.uint64)
        nearer = (neighbours.distances_m[:, None] > neighbours.distances_m).sum(axis=1)
        geometry = np.array([nearer, neighbours.bearings_deg, neighbours.costs], float)
        temper = float(optimism), float(caution), float(urgency)
        self.model = self.own, shared.weights, geometry, temper, work_space(arms), self.scores

    def propose(self, request: Request) -> Array:
        arms, serving = len(self.scores), self.neighbours.serving.id
        cell, misses = self.pool.visits.get(request.ue, (None, None))
        if misses is None or cell != serving:
            misses = np.zeros((3, arms))
            misses[_MISSED_S] = _LONG_AGO_S
            self.pool.visits[request.ue] = serving, misses
        came_from = self.arm_of.get(request.previous_cell, -1)
        slot = 0 if request.previous_cell is None else 1 if came_from < 0 else 2 + came_from % 12
        context = request.time_s, request.serving_rsrp_dbm, request.serving_sinr_db, request.speed_kmh, slot, came_from
        weights, order = np.empty((arms, len(_FEATURES)), np.int64), np.empty(arms, np.int64)
        _score(self.model, context, misses, request.loads, request.barred, request.max_length, weights)
        self.open_rounds[request.round_id] = weights, misses
        return order[: rank(self.scores, self.stream, order)]

    def observe(self, feedback: Feedback) -> None:
        request = feedback.request
        weights, misses = self.open_rounds.pop(request.round_id)
        if self.discount < 1:
            self.own += (1 - self.discount) * (self.prior - self.own)
        for arm in feedback.examined:
            heard = arm in feedback.heard
            _learn(self.own, self.pool.weights, weights, arm, P, heard)
            misses[_MISSED_S, arm] = _LONG_AGO_S if heard else request.time_s
            misses[_MISSED_SINR_DB, arm] = request.serving_sinr_db
            misses[_MISSES, arm] = 0 if heard else misses[_MISSES, arm] + 1
        if feedback.target is not None and feedback.succeeded is not None:
            _learn(self.own, self.pool.weights, weights, feedback.target, Q, feedback.succeeded)

    def state(self) -> Any:
        """Only the weights that have moved, as few have; and cell 0 keeps the pool."""
        moved = np.flatnonzero(self.own != self.prior)
        pooled = self.pool.weights if self.neighbours.serving.id == 0 else None
        return {"moved": moved, "values": self.own.ravel()[moved], "pooled": pooled}

    def restore(self, state: Any) -> None:
        self.own.ravel()[state["moved"]] = state["values"]
        if state["pooled"] is not None:
            self.pool.weights[:] = state["pooled"]
