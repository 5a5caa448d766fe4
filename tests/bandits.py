"""What it takes to play a policy without a network."""

import numpy as np

from udn_sim import Feedback, Neighbours, Request
from udn_sim.policy.guard import instantiate
from udn_sim.policy.interface import ServingCell
from udn_sim.policy.loader import load_policy


def guarded(policy, distances_m=(30, 10, 50, 20, 40), seed=0):
    arms = len(distances_m)
    by_arm = np.arange(1, arms + 1), np.array(distances_m, float), np.zeros(arms), np.full(arms, ""), np.full(arms, 0.3)
    return instantiate(load_policy(policy), [Neighbours(ServingCell(0, 0, 0, ""), *by_arm)], seed)[0]


def request(max_length=5):
    return Request(0, 0.0, 0, max_length, -90.0, 0.0, None, 0.0, np.zeros(5, bool), np.zeros(5))


def feedback(examined, target=None, succeeded=None, costs=None):
    heard, ended_by = ([], "no_hit") if target is None else ([target], "report")
    outcome = {None: None, True: "success", False: "rejected"}[succeeded]
    costs = costs or [0.3] * len(examined)
    return Feedback(request(), examined, examined, costs, heard, target, None, succeeded, outcome, ended_by)
