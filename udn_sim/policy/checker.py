"""Test a policy against the interface's rules, in the kinds of round that a run meets only now and then."""

import pickle
import random
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from udn_sim.errors import InputError, PolicyError
from udn_sim.policy.interface import Policy
from udn_sim.policy.loader import PolicyChoice, PolicyLike, load_policy
from udn_sim.policy.memory import Learned, learned_text
from udn_sim.policy.trial import Conditions, Trial

_ROUNDS, _TIMED_ROUNDS = 120, 400
_MILD, _SEVERAL_CELLS = Conditions(), Conditions(serving_cells=3)


@dataclass(frozen=True, repr=False)
class PolicyReport:
    """True if no check failed."""

    policy: str
    privileged: bool
    passed: list[str]
    failed: dict[str, str]
    """The cause, by the name of the check."""
    skipped: dict[str, str]
    """The reason, by the name of the check."""
    round_us: float | None
    """The mean time in `propose` and `observe`; None if the policy cannot play."""

    def __bool__(self) -> bool:
        return not self.failed

    def __repr__(self) -> str:
        lines = [f"{self.policy}{' (privileged: it sees the truth)' if self.privileged else ''}"]
        lines += [f"  passed   {name}" for name in self.passed]
        lines += [f"  FAILED   {name}: {cause}" for name, cause in self.failed.items()]
        for reason in dict.fromkeys(self.skipped.values()):
            lines.append(f"  skipped  {', '.join(n for n, its in self.skipped.items() if its == reason)}: {reason}")
        if self.round_us is not None:
            lines.append(f"A round with {_MILD.arms} arms takes {self.round_us:,.1f} microseconds.")
        return "\n".join(lines)


def _starts(choice: PolicyChoice) -> None:
    Trial(choice, _MILD)


def _plays(conditions: Conditions, choice: PolicyChoice) -> None:
    Trial(choice, conditions).play(_ROUNDS)


def _round_us(choice: PolicyChoice) -> float:
    _plays(_MILD, choice)  # Untimed, as the policy may compile or load something when it is first used.
    trial = Trial(choice, _MILD)
    trial.play(_TIMED_ROUNDS)
    return 1e6 * trial.policy_s / _TIMED_ROUNDS


def _global_random_states() -> dict[str, bytes]:
    states = {"random": random.getstate(), "numpy.random": np.random.get_state()}  # noqa: NPY002
    return {module: pickle.dumps(state) for module, state in states.items()}


def _leaves_global_generators_alone(choice: PolicyChoice) -> None:
    # Moved on first, or a policy that seeds one would leave it just where the last check did.
    random.random(), np.random.random()  # noqa: NPY002
    before = _global_random_states()
    _plays(_MILD, choice)
    for module, state in _global_random_states().items():
        if state != before[module]:
            raise PolicyError(f"it uses the global generator of {module}; draw from self.rng, so that runs repeat")


def _repeats(choice: PolicyChoice) -> None:
    first, second = (Trial(choice, _MILD).play(_ROUNDS) for _ in range(2))
    for number, answers in enumerate(zip(first, second, strict=True)):
        if answers[0] != answers[1]:
            one, other = (f"{arms}{'' if gamma is None else f' at {gamma} dBm'}" for arms, gamma in answers)
            raise PolicyError(
                f"with the same seed, round {number} got {one} and then {other}; "
                "draw only from self.rng, and keep what is learned on the instance or in shared()"
            )


def _restores(choice: PolicyChoice) -> None:
    """By the same file and code as `ncl.start_from`."""
    earlier, later = Trial(choice, _SEVERAL_CELLS), Trial(choice, _SEVERAL_CELLS)
    earlier.play(_ROUNDS)
    if (saved := learned_text(earlier.policies, earlier.neighbourhoods)) is None:
        raise PolicyError("state() returned None, so there is nothing to restore")
    with tempfile.TemporaryDirectory(prefix="udn-sim-") as folder:
        path = Path(folder, "learned.json")
        path.write_text(saved, encoding="utf-8")
        Learned(path, later.places_m).restore(later.policies)
    if learned_text(later.policies, later.neighbourhoods) != saved:
        raise PolicyError("after restore(state), state() returns something else")
    later.play(_ROUNDS)


def _estimates(choice: PolicyChoice) -> None:
    trial = Trial(choice, _MILD)
    trial.play(_ROUNDS)
    for policy in trial.policies:  # All but the first have seen no round.
        if (estimates := policy.call("estimates")) is None:
            continue
        try:
            if np.array(estimates, float).shape != (2, _MILD.arms):
                raise ValueError
        except (TypeError, ValueError):
            raise PolicyError("estimates() must return p̂ and q̂, each with one number for every arm") from None


_Check = Callable[[PolicyChoice], float | None]
"""Raises the cause of a failure. One of them also returns the time per round."""
# After a failure in one of these, every other check would only repeat it.
_BASIC: dict[str, _Check] = {"construction": _starts, "valid lists": _round_us}
_FURTHER: dict[str, _Check] = {
    "short lists": partial(_plays, Conditions(max_lengths=(0, 1, 12, 3))),
    "barred arms": partial(_plays, Conditions(barred_shares=(0.3, 0.6, 1))),
    "distant previous cell": partial(_plays, Conditions(from_afar=True)),
    "one arm": partial(_plays, Conditions(arms=1)),
    "no arm": partial(_plays, Conditions(arms=0)),
    "late feedback": partial(_plays, Conditions(rounds_in_flight=8)),
    "out-of-order feedback": partial(_plays, Conditions(rounds_in_flight=8, in_order=False)),
    "cut-short feedback": partial(_plays, Conditions(cut_share=0.5)),
    "empty feedback": partial(_plays, Conditions(empty_share=0.5)),
    "parallel feedback": partial(_plays, Conditions(parallel=True)),
    "several cells": partial(_plays, _SEVERAL_CELLS),
    "no global random state": _leaves_global_generators_alone,
    "determinism": _repeats,
    "state and restore": _restores,
    "estimates": _estimates,
}
_OPTIONAL_METHODS = {"state and restore": ("state", "restore"), "estimates": ("estimates",)}


def check_policy(policy: PolicyLike) -> PolicyReport:
    """Run every check. A policy that cannot even be loaded raises `PolicyError`."""
    choice = load_policy(policy)
    passed: list[str] = []
    failed: dict[str, str] = {}
    skipped: dict[str, str] = {}
    round_us = None
    for name, check in (_BASIC | _FURTHER).items():
        methods = _OPTIONAL_METHODS.get(name)
        if failed.keys() & _BASIC:
            skipped[name] = "mend the failure first"
        elif methods and all(getattr(choice.cls, method) is getattr(Policy, method) for method in methods):
            skipped[name] = "not defined"
        else:
            try:
                round_us = check(choice) or round_us
                passed.append(name)
            except InputError as error:
                failed[name] = str(error).replace(f"policy {choice.label}", "it", 1).removeprefix("it: ")
    return PolicyReport(choice.label, choice.cls.privileged, passed, failed, skipped, round_us)
