"""The game's compiled steps. Every draw depends on the run, step and arm alone, so all policies meet the same ones."""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from udn_sim import draws
from udn_sim.compiled import inlined, kernel
from udn_sim.policy.index import count, forget, rank
from udn_sim.policy.theory import MEAN_COST, Array, P, Q, expected_reward

REGRET, EXAMINED, SUCCESSES = range(3)


@inlined
def _draw(key: np.uint64, step: int, arm: int, row: int, instance: Array) -> float:
    return draws.uniform(key, (step * instance.shape[1] + arm) * 3 + row)


@kernel
def reveal(instance: Array, key: np.uint64, step: int, states: Array) -> None:
    """Rows P and Q of `states`: which arms would be hits in this step, and which attempts would succeed."""
    for row in (P, Q):
        for arm in range(instance.shape[1]):
            states[row, arm] = _draw(key, step, arm, row, instance) < instance[row, arm]


@kernel
def play_list(
    arms: Array,
    length: int,
    instance: Array,
    best: float,
    spread: float,
    key: np.uint64,
    step: int,
    costs: Array,
    totals: Array,
) -> tuple[int, bool, bool]:
    """Returns how many arms were examined, whether the last was a hit, and whether its attempt succeeded."""
    totals[REGRET] += best - expected_reward(arms, length, instance)
    for place in range(length):
        arm = arms[place]
        costs[place] = instance[MEAN_COST, arm] + spread * (2 * _draw(key, step, arm, MEAN_COST, instance) - 1)
        totals[EXAMINED] += 1
        if _draw(key, step, arm, P, instance) < instance[P, arm]:
            succeeded = _draw(key, step, arm, Q, instance) < instance[Q, arm]
            totals[SUCCESSES] += succeeded
            return place + 1, True, succeeded
    return length, False, False


@kernel
def _play_scored(
    score: Callable[..., None],
    learner: tuple[Array, Array, Array, Array, float, float],
    space: tuple[Array, Array, Array],
    rules: tuple[Array, float, float, int],
    key: np.uint64,
    first_step: int,
    end_step: int,
    totals: Array,
) -> None:
    """What `IndexPolicy.propose` and `observe` do, for many steps and without returning to Python."""
    memory, settings, stream, work, discount, longest_memory = learner
    scores, costs, arms = space
    instance, best, spread, max_length = rules
    for step in range(first_step, end_step):
        score(memory[0], min(step + 1.0, longest_memory), max_length, settings, stream, work, scores)
        length = min(rank(scores, stream, arms), max_length)
        examined, hit, succeeded = play_list(arms, length, instance, best, spread, key, step, costs, totals)
        page = forget(memory, step + 1, discount) if longest_memory < np.inf else 0
        for place in range(examined):
            is_target = hit and place == examined - 1
            count(memory, page, arms[place], costs[place], is_target, is_target, succeeded)


@functools.cache
def scored_player() -> Any:
    """Compiled for a pointer to the score, not for each score, so that the cache serves every policy."""
    row, table, real, whole, keys = numba.f8[::1], numba.f8[:, ::1], numba.f8, numba.i8, numba.u8[::1]
    score = numba.types.FunctionType(numba.void(table, real, whole, row, keys, table, row))
    learner = numba.types.Tuple((numba.f8[:, :, ::1], row, keys, table, real, real))
    space, rules = numba.types.Tuple((row, row, whole[::1])), numba.types.Tuple((table, real, real, whole))
    return _play_scored.compile((score, learner, space, rules, numba.u8, whole, whole, row))  # type: ignore[attr-defined]
