"""One policy through one run of the game."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from udn_sim.compiled import is_kernel
from udn_sim.draws import keys
from udn_sim.game import steps
from udn_sim.policy.guard import GuardedPolicy, instantiate
from udn_sim.policy.index import IndexPolicy
from udn_sim.policy.interface import Feedback, Neighbours, Request, ServingCell, Truth, read_only
from udn_sim.policy.loader import PolicyChoice
from udn_sim.policy.theory import MEAN_COST, P, Q, best_value
from udn_sim.schema.game import Game

NEUTRAL_RSRP_DBM, NEUTRAL_DISTANCE_M = -90.0, 100.0
_EVEN_MARKS, _EARLY_MARKS = 200, 40


class Rules(NamedTuple):
    instance: np.ndarray
    """[p q or cost, arm]."""
    best_value: float
    cost_spread: float
    max_length: int


def rules_by_step(game: Game) -> dict[int, Rules]:
    """The rules from step 0, and from each change."""
    instance, by_step = np.zeros((3, len(game.p))), {}
    max_length = len(game.p) if game.max_length is None else min(game.max_length, len(game.p))
    for step, part in [(0, game), *((change.step, change) for change in game.changes)]:
        instance = instance.copy()
        for row, key in enumerate(("p", "q", "cost")):
            if (values := getattr(part, key)) is not None:
                instance[row] = values
        p, q, cost = instance
        by_step[step] = Rules(instance, best_value(p, q, cost, max_length), game.cost_spread, max_length)
    return by_step


def marks_of(game: Game) -> list[int]:
    """The steps after which the totals are noted."""
    marks = np.append(
        np.linspace(1, _EVEN_MARKS, _EVEN_MARKS) * game.steps / _EVEN_MARKS, np.geomspace(1, game.steps, _EARLY_MARKS)
    )
    return sorted({*marks.round().astype(int).tolist(), *(c.step for c in game.changes if c.step < game.steps)} - {0})


def runs_compiled(cls: type) -> bool:
    """Whether the class leaves everything to its compiled score."""
    is_plain = issubclass(cls, IndexPolicy) and (cls.propose, cls.observe) == (IndexPolicy.propose, IndexPolicy.observe)
    return is_plain and is_kernel(getattr(cls, "score", None))


def play(game: Game, choice: PolicyChoice, run: int, advance: Callable[[int], None]) -> np.ndarray:
    """The totals at each mark: [mark, regret examined or successes]. `advance` is told each batch of steps."""
    by_step, arms, marks = rules_by_step(game), len(game.p), marks_of(game)
    rules = by_step[0]
    by_arm = np.arange(1, arms + 1), np.full(arms, NEUTRAL_DISTANCE_M), np.zeros(arms), np.full(arms, "", object)
    neighbours = Neighbours(ServingCell(0, 0.0, 0.0, ""), *map(read_only, (*by_arm, rules.instance[MEAN_COST].copy())))
    [guarded] = instantiate(choice, [neighbours], game.seed, run)
    play_steps = _compiled_steps if runs_compiled(choice.cls) else _python_steps
    key, totals, curve = keys(game.seed, "game", run + 1)[run], np.zeros(3), []
    for first_step, end_step in itertools.pairwise([0, *marks]):
        rules = by_step.get(first_step, rules)
        play_steps(guarded, rules, key, first_step, end_step, totals)
        curve.append(totals.copy())
        advance(end_step - first_step)
    return np.array(curve)


def _compiled_steps(
    guarded: GuardedPolicy, rules: Rules, key: np.uint64, first_step: int, end_step: int, totals: np.ndarray
) -> None:
    policy, arms = guarded.policy, rules.instance.shape[1]
    learner = policy.memory, policy.settings, policy.stream, policy.work, policy.discount, policy.longest_memory
    space = np.zeros(arms), np.zeros(arms), np.zeros(arms, np.int64)
    steps.scored_player()(type(policy).score, learner, space, tuple(rules), key, first_step, end_step, totals)


def _python_steps(
    guarded: GuardedPolicy, rules: Rules, key: np.uint64, first_step: int, end_step: int, totals: np.ndarray
) -> None:
    instance, best, spread, max_length = rules
    arms = instance.shape[1]
    barred, loads, known = read_only(np.zeros(arms, bool)), read_only(np.zeros(arms)), tuple(read_only(instance.copy()))
    listed, costs, levels_dbm = np.zeros(arms, np.int64), np.zeros(arms), read_only(np.full(arms, NEUTRAL_RSRP_DBM))
    for step in range(first_step, end_step):
        request = Request(step, float(step), 0, max_length, NEUTRAL_RSRP_DBM, 0.0, None, 0.0, barred, loads)
        if guarded.policy.privileged:
            states = np.empty((2, arms), bool)
            steps.reveal(instance, key, step, states)
            request.truth = Truth(levels_dbm, states[P], states[Q], *known)
        proposed, _ = guarded.propose(request)
        listed[: len(proposed)] = proposed
        count, hit, succeeded = steps.play_list(listed, len(proposed), instance, best, spread, key, step, costs, totals)
        seen = request, proposed, proposed[:count], costs[:count].tolist()
        if hit:
            target, outcome = proposed[count - 1], "success" if succeeded else "rejected"
            guarded.observe(Feedback(*seen, [target], target, NEUTRAL_RSRP_DBM, succeeded, outcome, "report"))
        else:
            guarded.observe(Feedback(*seen, [], None, None, None, None, "no_hit" if proposed else "empty_list"))
