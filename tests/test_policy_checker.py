"""`check_policy`, with one faulty policy for each check."""

import random

import numpy as np
import pytest

from udn_sim import Policy, PolicyError, Proposal, check_policy
from udn_sim.policy.loader import shipped_policies


class Sound(Policy):
    def propose(self, request):
        return self.rng.permutation(len(self.neighbours))[: request.max_length]


class TakesNoShared(Sound):
    @classmethod
    def shared(cls, rng):
        return {}


class ListsIds(Policy):
    def propose(self, request):
        return self.neighbours.ids[: request.max_length]


class ReadsTheTruth(Policy):
    def propose(self, request):
        return np.flatnonzero(request.truth.hits)[: request.max_length]


class SlicesFromTheEnd(Policy):
    def propose(self, request):
        return np.arange(len(self.neighbours))[-request.max_length :]


class ExpectsNoSkips(Sound):
    def observe(self, feedback):
        assert feedback.examined == feedback.proposed[: len(feedback.examined)]


class LooksUpThePreviousCell(Sound):
    def observe(self, feedback):
        if len(self.neighbours) > 1:
            [None, *self.neighbours.ids].index(feedback.request.previous_cell)


class DividesByTheOthers(Sound):
    def observe(self, feedback):
        self.share = 1 / (len(self.neighbours) - 1)


class NeedsANearest(Sound):
    def observe(self, feedback):
        self.nearest = self.neighbours.distances_m.argmin()


class RemembersOneRound(Sound):
    def propose(self, request):
        self.round_id = request.round_id
        return super().propose(request)

    def observe(self, feedback):
        assert feedback.request.round_id == self.round_id


class ExpectsOrder(Sound):
    time_s = 0

    def observe(self, feedback):
        assert feedback.request.time_s >= self.time_s
        self.time_s = feedback.request.time_s


class ExpectsEveryAttemptToEnd(Sound):
    def observe(self, feedback):
        if feedback.target is not None:
            self.reward = int(feedback.succeeded)


class ReadsTheLastCost(Sound):
    def observe(self, feedback):
        if feedback.ended_by != "empty_list":
            self.cost = feedback.costs[-1]


class ExpectsOneHit(Sound):
    def observe(self, feedback):
        if feedback.heard:
            (self.heard,) = feedback.heard


class SharesByRoundNumber(Sound):
    @classmethod
    def shared(cls, rng):
        return {}

    def __init__(self, neighbours, rng, *, shared):
        super().__init__(neighbours, rng)
        self.shared, self.rounds = shared, 0

    def observe(self, feedback):
        self.rounds += 1
        assert self.shared.setdefault(self.rounds, self) is self


class SeedsNumpy(Sound):
    def __init__(self, neighbours, rng):
        super().__init__(neighbours, rng)
        np.random.seed(0)  # noqa: NPY002


class DrawsFromRandom(Sound):
    def observe(self, feedback):
        random.random()


class MakesItsOwnGenerator(Sound):
    def propose(self, request):
        return Proposal(arms=super().propose(request), gamma_dbm=np.random.default_rng().normal(-90))


class OnlySaves(Sound):
    rounds = 0

    def observe(self, feedback):
        self.rounds += 1

    def state(self):
        return self.rounds


class RestoresNothing(OnlySaves):
    def restore(self, state):
        pass


class SavesASet(RestoresNothing):
    def state(self):
        return {self.rounds}


class EstimatesOnlyP(Sound):
    def estimates(self):
        return np.zeros(len(self.neighbours))


FAULTS = [
    (TakesNoShared, ["construction"], "unexpected keyword argument 'shared'"),
    (ListsIds, ["valid lists"], "not cell ids"),
    (ReadsTheTruth, ["valid lists"], "'NoneType' object has no attribute 'hits'"),
    (SlicesFromTheEnd, ["short lists"], "max_length, which is 0"),
    (ExpectsNoSkips, ["barred arms"], "failed in observe"),
    (LooksUpThePreviousCell, ["distant previous cell"], "ValueError"),
    (DividesByTheOthers, ["one arm"], "ZeroDivisionError"),
    (NeedsANearest, ["no arm"], "empty sequence"),
    (RemembersOneRound, ["late feedback", "out-of-order feedback"], "failed in observe"),
    (ExpectsOrder, ["out-of-order feedback"], "failed in observe"),
    (ExpectsEveryAttemptToEnd, ["cut-short feedback"], "TypeError"),
    (ReadsTheLastCost, ["empty feedback"], "IndexError"),
    (ExpectsOneHit, ["parallel feedback"], "too many values"),
    (SharesByRoundNumber, ["several cells"], "failed in observe"),
    (SeedsNumpy, ["no global random state"], "generator of numpy.random"),
    (DrawsFromRandom, ["no global random state"], "generator of random"),
    (MakesItsOwnGenerator, ["determinism"], "with the same seed, round 0"),
    (OnlySaves, ["state and restore"], "defines no restore"),
    (RestoresNothing, ["state and restore"], "returns something else"),
    (SavesASet, ["state and restore"], "cannot be saved"),
    (EstimatesOnlyP, ["estimates"], "one number for every arm"),
]


@pytest.mark.parametrize(("policy", "checks", "cause"), FAULTS)
def test_a_fault_fails_its_own_check_and_no_other(policy, checks, cause):
    report = check_policy(policy)
    assert not report and list(report.failed) == checks
    assert cause in report.failed[checks[0]] and f"FAILED   {checks[0]}: " in repr(report)


def test_a_sound_policy_passes_and_every_check_has_a_faulty_one():
    report = check_policy(Sound)
    assert report and report.round_us is not None and list(report.skipped) == ["state and restore", "estimates"]
    assert {*report.passed, *report.skipped} == {checks[0] for _, checks, _ in FAULTS}


def test_a_privileged_policy_is_told_the_truth():
    class Allowed(ReadsTheTruth):
        privileged = True

        def observe(self, feedback):
            assert feedback.ended_by != "no_hit"

    report = check_policy(Allowed)
    assert report and "privileged" in repr(report)


@pytest.mark.parametrize("name", shipped_policies())
def test_every_shipped_policy_passes(name):
    assert check_policy(name).failed == {}


def test_an_unknown_policy_is_an_error():
    with pytest.raises(PolicyError, match="did you mean 'nearest'"):
        check_policy("neerest")
