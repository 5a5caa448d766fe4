"""What a privileged policy is told."""

from udn_sim.network.ue import Ue
from udn_sim.policy.interface import Truth
from udn_sim.radio.scans import hits_now


def tell_truth(ue: Ue, gamma: float) -> Truth:
    cells, receivers = ue.services.cells, ue.services.receivers
    candidates = cells.candidates[ue.serving]
    ue.signals.gamma[ue.index] = gamma
    hits = cells.none_barred.copy()
    hits_now(receivers.channel, receivers.fleet, ue.index, ue.env.now // receivers.period_us, hits)
    has_room = cells.none_barred.copy()
    has_room[:] = [not cells.off[cell] and cells.places.load(cell, ue.env.now) < 1 for cell in candidates.tolist()]
    return Truth(receivers.latest_db(ue.index, candidates), hits, has_room, *cells.statistics[:, ue.serving])
