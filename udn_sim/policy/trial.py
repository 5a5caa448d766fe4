"""A few made-up cells that put a policy through chosen kinds of round, without a network."""

import time
from dataclasses import dataclass

import numpy as np

from udn_sim.draws import generator
from udn_sim.policy.guard import instantiate
from udn_sim.policy.interface import Feedback, Neighbours, Request, ServingCell, Truth, read_only
from udn_sim.policy.loader import PolicyChoice

_SEED, _GAMMA_DBM, _UES, _ROUND_S = 1, -90.0, 20, 0.5
_FAILURES = ("rejected", "report_lost", "link_failed", "command_lost", "access_failed")


@dataclass(frozen=True)
class Conditions:
    """The defaults are the mildest, so that a fault shows under the one condition that causes it."""

    arms: int = 12
    serving_cells: int = 1
    max_lengths: tuple[int, ...] = (12,)
    """Taken in turn, as are `barred_shares`."""
    barred_shares: tuple[float, ...] = (0.0,)
    from_afar: bool = False
    """Whether a UE's previous cell may be no candidate."""
    rounds_in_flight: int = 1
    in_order: bool = True
    cut_share: float = 0.0
    empty_share: float = 0.0
    parallel: bool = False


def _neighbours(cell: int, places_m: np.ndarray, arms: int) -> Neighbours:
    # The cells with the highest ids are the candidates, so that no id equals its arm's number.
    ids = np.delete(np.arange(len(places_m)), cell)[len(places_m) - 1 - arms :]
    east_m, north_m = (places_m[ids] - places_m[cell]).T
    by_arm = ids, np.hypot(east_m, north_m), np.degrees(np.arctan2(east_m, north_m)) % 360
    serving = ServingCell(cell, float(places_m[cell, 0]), float(places_m[cell, 1]), "small")
    return Neighbours(serving, *map(read_only, (*by_arm, np.full(arms, "small"), np.full(arms, 0.05))))


class Trial:
    """Equal conditions give equal rounds. The policy's faults come out as `PolicyError`."""

    def __init__(self, choice: PolicyChoice, conditions: Conditions) -> None:
        self._choice, self._conditions, self._rng = choice, conditions, generator(_SEED, "trial")
        self.places_m = self._rng.uniform(0, 300, (conditions.arms + 2, 2))
        self.neighbourhoods = [_neighbours(cell, self.places_m, conditions.arms) for cell in range(len(self.places_m))]
        self.policies = instantiate(choice, self.neighbourhoods, _SEED)
        self._p, self._q = self._rng.uniform((0.02, 0.3), (0.5, 1), (conditions.arms, 2)).T
        self.policy_s = 0.0
        """The time spent in `propose` and `observe`."""

    def play(self, rounds: int) -> list[tuple[list[int], float | None]]:
        """Returns each round's list and γ."""
        conditions, answers = self._conditions, []
        waiting: list[tuple[int, Feedback]] = []
        for number in range(rounds):
            cell = number % conditions.serving_cells
            truth = self._truth(cell)
            request = self._request(number, cell, truth)
            start_s = time.perf_counter()
            answers.append(self.policies[cell].propose(request))
            self.policy_s += time.perf_counter() - start_s
            waiting.append((cell, self._feedback(request, list(answers[-1][0]), truth)))
            while len(waiting) >= (conditions.rounds_in_flight if number < rounds - 1 else 1):
                cell, feedback = waiting.pop(0 if conditions.in_order else self._rng.integers(len(waiting)))
                start_s = time.perf_counter()
                self.policies[cell].observe(feedback)
                self.policy_s += time.perf_counter() - start_s
        return answers

    def _truth(self, cell: int) -> Truth:
        hits, has_room = self._rng.random((2, len(self._p))) < (self._p, self._q)
        rsrp_dbm = _GAMMA_DBM + np.where(hits, 1, -1) * self._rng.uniform(2, 15, len(hits))
        statistics = np.array([self._p, self._q, self.neighbourhoods[cell].costs])
        if not self._choice.cls.needs_pilot:
            statistics[:] = np.nan
        return Truth(*map(read_only, (rsrp_dbm, hits, has_room, *statistics)))

    def _request(self, number: int, cell: int, truth: Truth) -> Request:
        conditions, rng, ids = self._conditions, self._rng, self.neighbourhoods[cell].ids.tolist()
        others = [other for other in range(len(self.places_m)) if other != cell]
        previous = [None, *(others if conditions.from_afar else ids)]
        return Request(
            round_id=number,
            time_s=number * _ROUND_S,
            ue=number % _UES,
            max_length=conditions.max_lengths[number % len(conditions.max_lengths)],
            serving_rsrp_dbm=rng.uniform(-125, -60),
            serving_sinr_db=rng.uniform(-12, 8),
            previous_cell=previous[number // conditions.serving_cells % len(previous)],
            speed_kmh=10.0 * int(rng.integers(13)),
            barred=read_only(rng.random(len(ids)) < conditions.barred_shares[number % len(conditions.barred_shares)]),
            loads=read_only(np.where(truth.has_room, rng.integers(10, size=len(ids)) / 10, 1.0)),
            truth=truth if self._choice.cls.privileged else None,
        )

    def _feedback(self, request: Request, proposed: list[int], truth: Truth) -> Feedback:
        conditions, rng = self._conditions, self._rng
        examined = [arm for arm in proposed if not request.barred[arm]]
        heard = [arm for arm in examined if truth.hits[arm]]
        if heard and not conditions.parallel:
            examined, heard = examined[: examined.index(heard[0]) + 1], heard[:1]
        ended_by = "report" if heard else "no_hit" if examined else "empty_list"
        is_cut, is_empty = rng.random(2) < (conditions.cut_share, conditions.empty_share)
        is_unfinished = is_cut and rng.random() < 0.3
        if examined and (is_empty or (is_cut and not is_unfinished)):
            examined, heard = [] if is_empty else examined[: max(len(examined) // 2, 1)], []
            ended_by = str(rng.choice(["a2_cleared", "link_failure", "unfinished"]))
        costs = rng.uniform(0, 0.1, len(examined)).tolist()
        feedback = Feedback(request, proposed, examined, costs, heard, None, None, None, None, ended_by)
        if heard:
            target = feedback.target = max(heard, key=lambda arm: truth.rsrp_dbm[arm])
            feedback.rsrp_dbm, feedback.outcome = float(truth.rsrp_dbm[target]), "unfinished"
            if not is_unfinished:
                feedback.succeeded = bool(truth.has_room[target])
                feedback.outcome = "success" if feedback.succeeded else str(rng.choice(_FAILURES))
        return feedback
