"""The best list and the least regret, from Cheng, Huang, Shen and Yang 2022.

By arm, p is the chance of a hit, q the chance that the attempt then succeeds, and cost the mean cost of a look.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from udn_sim.compiled import inlined, kernel
from udn_sim.errors import InputError

Array = np.ndarray
LEAVE_OUT = -math.inf
# The rows of a work space. The caller fills the first three.
P, Q, MEAN_COST, _ORDER, _VALUES = range(5)


def work_space(arms: int) -> Array:
    return np.zeros((_VALUES + arms + 1, arms))


@kernel
def score_by_theorem(work: Array, max_length: int, scores: Array) -> None:
    """Theorem 1: list the arms with q - c/p > 0, by that score. Under a cap, keep the order and choose the subset by

    V(i, k) = max(V(i + 1, k), p q - c + (1 - p) V(i + 1, k - 1)), since cutting the list short is not optimal.
    """
    worthwhile = 0
    for arm in range(len(scores)):
        gains = work[P, arm] * work[Q, arm] > work[MEAN_COST, arm]
        scores[arm] = work[Q, arm] - work[MEAN_COST, arm] / work[P, arm] if gains else LEAVE_OUT
        worthwhile += gains
    if worthwhile > max_length:
        _keep_best_subset(work, worthwhile, max_length, scores)


@inlined
def _keep_best_subset(work: Array, worthwhile: int, max_length: int, scores: Array) -> None:
    for arm in range(len(scores)):
        place = 0
        for other in range(len(scores)):
            place += scores[other] > scores[arm] or (scores[other] == scores[arm] and other < arm)
        work[_ORDER, place] = arm
    for room in range(max_length + 1):
        work[_VALUES + worthwhile, room] = 0
    for place in range(worthwhile - 1, -1, -1):
        arm, values, later = int(work[_ORDER, place]), work[_VALUES + place], work[_VALUES + place + 1]
        values[0] = 0
        for room in range(1, max_length + 1):
            taken = work[P, arm] * work[Q, arm] - work[MEAN_COST, arm] + (1 - work[P, arm]) * later[room - 1]
            values[room] = max(later[room], taken)
    room = max_length
    for place in range(worthwhile):
        if work[_VALUES + place, room] > work[_VALUES + place + 1, room]:
            room -= 1
        else:
            scores[int(work[_ORDER, place])] = LEAVE_OUT


@kernel
def expected_reward(arms: Array, length: int, instance: Array) -> float:
    """Of the first `length` arms, on an instance whose rows are P, Q and MEAN_COST."""
    value = 0.0
    for place in range(length - 1, -1, -1):
        p = instance[P, arms[place]]
        value = p * instance[Q, arms[place]] - instance[MEAN_COST, arms[place]] + (1 - p) * value
    return value


def _instance(p: ArrayLike, q: ArrayLike, cost: ArrayLike) -> Array:
    try:
        instance = np.array(np.broadcast_arrays(p, q, cost), float)
    except ValueError:
        raise InputError("p, q and cost must have one number for each arm") from None
    if instance.ndim != 2 or not ((instance >= 0).all() and (instance[:MEAN_COST] <= 1).all()):
        raise InputError("p and q must be lists of numbers between 0 and 1, and cost must not be negative")
    return instance


def best_list(p: ArrayLike, q: ArrayLike, cost: ArrayLike, max_length: int | None = None) -> list[int]:
    """The list with the highest expected net reward, of at most `max_length` arms."""
    instance = _instance(p, q, cost)
    if max_length is not None and max_length < 0:
        raise InputError(f"max_length must not be negative, not {max_length}")
    work, scores = work_space(instance.shape[1]), np.empty(instance.shape[1])
    work[: len(instance)] = instance
    score_by_theorem(work, len(scores) if max_length is None else max_length, scores)
    return np.argsort(-scores, kind="stable")[: (scores > LEAVE_OUT).sum()].tolist()


def list_value(arms: Sequence[int], p: ArrayLike, q: ArrayLike, cost: ArrayLike) -> float:
    """A list's expected net reward for one step."""
    instance = _instance(p, q, cost)
    if len(set(arms) & set(range(instance.shape[1]))) < len(arms):
        raise InputError(f"{list(arms)} must be distinct arms, numbered from 0 to {instance.shape[1] - 1}")
    return expected_reward(np.array(arms, np.int64), len(arms), instance)


def best_value(p: ArrayLike, q: ArrayLike, cost: ArrayLike, max_length: int | None = None) -> float:
    return list_value(best_list(p, q, cost, max_length), p, q, cost)


@kernel
def divergence(mean: float, other: float) -> float:
    """Kullback-Leibler, between two Bernoulli laws."""
    hits = mean * math.log(mean / other) if mean > 0 else 0.0
    return hits + ((1 - mean) * math.log((1 - mean) / (1 - other)) if mean < 1 else 0.0)


def regret_lower_bound(p: ArrayLike, q: ArrayLike, cost: ArrayLike) -> float:
    """Theorem 3: the factor of ln T below which no consistent policy's regret stays for ever.

    The nearest law under which a poor arm would pay is the one that raises p q to c and keeps the odds of its two
    ways to fail, which leaves the divergence of two Bernoulli laws.
    """
    return sum((c - p * q) / divergence(p * q, c) for p, q, c in _instance(p, q, cost).T.tolist() if p * q < c < 1)
