"""Call a policy and hold it to the rules, so that its faults are reported as its own."""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from udn_sim import plugins
from udn_sim.draws import generator
from udn_sim.errors import PolicyError
from udn_sim.policy.interface import Feedback, Neighbours, Proposal, Request
from udn_sim.policy.loader import PolicyChoice

_FAULTS = (Exception, SystemExit)


def _attempt(label: str, step: str, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    try:
        return function(*arguments, **options)
    except _FAULTS as error:
        raise _blame(label, step, error) from error


def _blame(label: str, step: str, error: BaseException) -> PolicyError:
    return PolicyError(f"policy {label} failed in {step}: {plugins.describe(error)}")


class GuardedPolicy:
    """One cell's instance."""

    __slots__ = ("_arms", "label", "policy")

    def __init__(self, choice: PolicyChoice, neighbours: Neighbours, rng: np.random.Generator, shared: dict) -> None:
        self.label, self._arms = choice.label, frozenset(range(len(neighbours)))
        self.policy = _attempt(self.label, "__init__", choice.cls, neighbours, rng, **choice.options, **shared)

    def call(self, method: str, *arguments: Any) -> Any:
        return _attempt(self.label, method, getattr(self.policy, method), *arguments)

    def propose(self, request: Request) -> tuple[list[int], float | None]:
        """The arms, and the round's own γ if it has one."""
        max_length = request.max_length
        try:
            answer = self.policy.propose(request)
        except _FAULTS as error:
            raise _blame(self.label, "propose", error) from error
        return self.checked(answer, max_length)

    def checked(self, answer: Any, max_length: int) -> tuple[list[int], float | None]:
        gamma_dbm = None
        if isinstance(answer, Proposal):
            answer, gamma_dbm = answer.arms, answer.gamma_dbm
            if gamma_dbm is not None and not (
                isinstance(gamma_dbm, float | int | np.number) and math.isfinite(gamma_dbm)
            ):
                raise PolicyError(f"policy {self.label} proposed gamma_dbm = {gamma_dbm!r}; it must be a finite number")
        try:
            if isinstance(answer, np.ndarray) and answer.ndim == 1 and answer.dtype.kind in "iu":
                arms = answer.tolist()
            else:
                arms = list(map(operator.index, answer[:]))
                if arms and isinstance(answer[0], bool):  # A mask, which would pass for arms 0 and 1.
                    raise TypeError
        except (TypeError, KeyError, IndexError):
            shown = " ".join(repr(answer).split())[:80]
            raise PolicyError(f"policy {self.label} proposed {shown}; it must be a list of whole numbers") from None
        if len(arms) > max_length or len(self._arms.intersection(arms)) < len(arms):
            raise PolicyError(f"policy {self.label} proposed {arms[:70]}: {self._flaw(arms, max_length)}")
        return arms, gamma_dbm

    def _flaw(self, arms: list[int], max_length: int) -> str:
        if unknown := [arm for arm in arms if arm not in self._arms]:
            return f"arm {unknown[0]} is unknown; this cell has {len(self._arms)} arms, numbered from 0 (not cell ids)"
        if len(set(arms)) < len(arms):
            return f"arm {next(arm for arm in arms if arms.count(arm) > 1)} is repeated"
        return f"{len(arms)} arms are more than request.max_length, which is {max_length}"

    def observe(self, feedback: Feedback) -> None:
        try:
            self.policy.observe(feedback)
        except _FAULTS as error:
            raise _blame(self.label, "observe", error) from error


def instantiate(
    choice: PolicyChoice, neighbourhoods: Iterable[Neighbours], seed: int, run: int = 0
) -> list[GuardedPolicy]:
    """One instance for each serving cell of a run, each with a random stream of its own."""
    shared = {}
    if (make_shared := getattr(choice.cls, "shared", None)) is not None:
        rng = generator(seed, "shared policy", run)
        shared["shared"] = _attempt(choice.label, "shared", make_shared, rng, **choice.options)
    return [GuardedPolicy(choice, n, generator(seed, "policy", run, n.serving.id), shared) for n in neighbourhoods]
