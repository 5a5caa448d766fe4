"""Measure p, q and cost for every cell and arm, in a run of the same world with lists in random order."""

import numpy as np

from udn_sim.compiled import kernel
from udn_sim.network.network import Network
from udn_sim.policy.index import ATTEMPTS, COST, EXAMINED, HEARD, NOMINAL_COST, SUCCESSES, IndexPolicy
from udn_sim.policy.interface import read_only
from udn_sim.policy.loader import PolicyChoice
from udn_sim.policy.theory import Array
from udn_sim.radio.channel import Propagation
from udn_sim.results.recorder import Recorder


@kernel
def _all_tied(
    counts: Array, rounds: float, length: int, settings: Array, stream: Array, work: Array, scores: Array
) -> None:
    for arm in range(len(scores)):
        scores[arm] = 0


class _Pilot(IndexPolicy):
    score = _all_tied


def pilot_statistics(propagation: Propagation, threads: int) -> np.ndarray:
    """[p q or cost, cell, arm]. Half a hit, one success and one nominal cost stand in where there is no evidence."""
    network = Network(propagation, PolicyChoice(_Pilot, {}, "pilot", None), Recorder(None, 0), threads)
    network.run()
    counts = np.stack([guarded.policy.counts for guarded in network.cells.policies], axis=1)
    looks = counts[EXAMINED] + 1
    q = (counts[SUCCESSES] + 1) / (counts[ATTEMPTS] + 1)
    return read_only(np.array([(counts[HEARD] + 0.5) / looks, q, (counts[COST] + counts[NOMINAL_COST]) / looks]))
