"""The simple shipped policies, users' own, and the rules that all are held to."""

from collections import Counter

import numpy as np
import pytest
from bandits import feedback, guarded, request
from scipy import stats

import udn_sim
from udn_sim import InputError, Policy, PolicyError, Proposal

SMALL = {
    "duration_s": 10,
    "cells": [{"layout": {"rings": 2}}],
    "ues": [{"count": 30, "mobility": {"speed_kmh": 60}}],
}
MOST_HEARD = '''
import numpy as np
from udn_sim import Policy

class MostHeard(Policy):
    """List first the neighbours that most often reach γ."""

    def __init__(self, neighbours, rng, *, length=4):
        super().__init__(neighbours, rng)
        self.length = length
        self.tried = np.ones(len(neighbours))
        self.heard = np.ones(len(neighbours))

    def propose(self, request):
        return np.argsort(-self.heard / self.tried)[: min(self.length, request.max_length)]

    def observe(self, feedback):
        for arm in feedback.examined:
            self.tried[arm] += 1
        if feedback.target is not None:
            self.heard[feedback.target] += 1
'''


def test_nearest_lists_by_distance():
    assert guarded("nearest").propose(request())[0] == [1, 3, 0, 4, 2]
    assert guarded("nearest,length=3").propose(request())[0] == [1, 3, 0]
    assert guarded("nearest,length=3").propose(request(max_length=2))[0] == [1, 3]


def test_most_used_lists_by_successes_and_then_by_distance():
    policy = guarded("most-used")
    for target, succeeded in [(2, True), (2, True), (4, True), (0, True), (3, False), (3, False), (3, False)]:
        policy.observe(feedback([target], target, succeeded))
    assert policy.propose(request())[0] == [2, 0, 4, 1, 3]


def test_random_draws_every_list_equally_often():
    policy = guarded("random,length=2")
    lists = Counter(tuple(policy.propose(request())[0]) for _ in range(2000))
    assert len(lists) == 20 and stats.chisquare(list(lists.values())).pvalue > 0.001


@pytest.mark.parametrize(("suffix", "length"), [("", 4), (":MostHeard,length=2", 2)])
def test_a_policy_runs_from_a_users_file(tmp_path, suffix, length):
    (tmp_path / "mine.py").write_text(MOST_HEARD, encoding="utf-8")
    run = udn_sim.run(SMALL, f"{tmp_path / 'mine.py'}{suffix}")
    assert set(run.rounds.proposed.map(len)) == {length}
    assert run.summary["handover_successes"] > 0 and run.summary["policy"] == f"mine.py{suffix}"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ([5], "arm 5 is unknown"),
        ([-1], "arm -1 is unknown"),
        (np.array([1, 1]), "arm 1 is repeated"),
        ([0, 1, 2, 3], "more than request.max_length"),
        ([0.5], "whole numbers"),
        (None, "whole numbers"),
        ({0, 1}, "whole numbers"),
        (np.zeros((1, 2), int), "whole numbers"),
        (np.array([True, False]), "whole numbers"),
        ([True, False], "whole numbers"),
        (Proposal(arms=[0], gamma_dbm=float("nan")), "finite"),
    ],
)
def test_a_faulty_list_is_refused_in_the_policys_name(answer, cause):
    class Faulty(Policy):
        def propose(self, request):
            return answer

    with pytest.raises(PolicyError, match=f"Faulty.*{cause}"):
        guarded(Faulty).propose(request(max_length=3))


def test_an_exception_in_a_policy_stops_the_run_in_its_name():
    class Broken(Policy):
        def propose(self, request):
            return [0]

        def observe(self, feedback):
            raise KeyError("oops")

    with pytest.raises(PolicyError, match="Broken failed in observe: KeyError"):
        udn_sim.run(SMALL, Broken)


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ("cc-ubc", "did you mean 'cc-ucb'"),
        ("cc-ucb,alhpa=1", "did you mean 'alpha'"),
        ("cc-ucb,alpha=-1", "alpha must be above 0"),
        ("nearest,length=-1", "length must be"),
        ("missing.py", "no such"),
    ],
)
def test_a_policy_that_cannot_be_built_is_explained(policy, cause):
    with pytest.raises(InputError, match=cause):
        guarded(policy)


def test_each_cell_has_its_own_instance_and_all_share_one_model():
    made = []

    class Pooled(Policy):
        @classmethod
        def shared(cls, rng):
            made.append([])
            return made[-1]

        def __init__(self, neighbours, rng, *, shared):
            super().__init__(neighbours, rng)
            shared.append(neighbours)

        def propose(self, request):
            return []

    cells = udn_sim.run(SMALL, Pooled, settings={"duration_s": 0.1, "ncl.candidates": 6}).cells
    (neighbourhoods,) = made
    assert [neighbours.serving.id for neighbours in neighbourhoods] == list(range(19))
    for neighbours in neighbourhoods:
        offsets_m = cells.loc[neighbours.ids, ["x_m", "y_m"]] - [neighbours.serving.x_m, neighbours.serving.y_m]
        assert neighbours.ids.tolist() == sorted(set(neighbours.ids) - {neighbours.serving.id})
        bearings = np.radians(neighbours.bearings_deg)
        np.testing.assert_allclose(
            neighbours.distances_m * [np.sin(bearings), np.cos(bearings)], offsets_m.T, atol=1e-6
        )


def test_learning_carries_over_to_another_run():
    first = udn_sim.run(SMALL, "most-used")
    second = udn_sim.run(SMALL, "most-used", settings={"ncl.start_from": first.directory / "learned.json"})
    successes = first.handovers.query("outcome == 'success'").groupby(["source", "target"]).size()
    opening = second.rounds.drop_duplicates("source")
    opening = opening[opening.source.isin(successes.index.get_level_values("source"))]
    assert len(opening) > 5
    for row in opening.itertuples():
        assert successes[row.source].get(row.proposed[0]) == successes[row.source].max()


def test_what_a_policy_shares_is_no_option():
    with pytest.raises(PolicyError, match="has no option 'shared'"):
        udn_sim.check_policy("contextual,shared=1")


def test_a_name_too_long_for_a_file_is_no_policy():
    with pytest.raises(PolicyError, match="no such Policy subclass file"):
        udn_sim.check_policy("x" * 300 + ".py")
