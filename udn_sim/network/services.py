"""What the processes of all UEs share."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import simpy

from udn_sim.clock import ms_to_us, s_to_us
from udn_sim.draws import keys
from udn_sim.network.cells import Cells
from udn_sim.network.robustness import Robustness
from udn_sim.policy.interface import Request
from udn_sim.radio.channel import Propagation
from udn_sim.radio.receivers import Receivers
from udn_sim.radio.rules import guard_db, has_round_guard
from udn_sim.results.recorder import Recorder
from udn_sim.schema.radio import level

_AUTO_GAMMA_PERCENTILE = 5


def resolve_gamma(propagation: Propagation) -> float:
    """γ in the event's quantity; NaN under A3, which has none."""
    handover = propagation.world.scenario.handover
    if handover.event == "a3":
        return math.nan
    gamma = level(handover, "gamma")
    return propagation.best_rsrp_dbm(_AUTO_GAMMA_PERCENTILE) if gamma == "auto" else gamma


class Settings:
    """The scenario's protocol, with times in microseconds."""

    def __init__(self, propagation: Propagation) -> None:
        scenario = propagation.world.scenario
        handover = scenario.handover
        self.procedure, self.uses_lists, self.prepares = handover.procedure, handover.uses_lists, handover.prepares
        self.max_length = min(scenario.ncl.max_length, handover.max_prepared if handover.prepares else 2**31)
        self.gamma = resolve_gamma(propagation)
        self.round_guard_db = guard_db(scenario) if has_round_guard(scenario) else -math.inf
        self.by_tr36839, self.contention = handover.failure_rule == "tr36839", handover.contention
        self.qout = 10 ** (scenario.link.qout_db / 10)
        self.preparation_us, self.execution_us = ms_to_us(handover.preparation_ms), ms_to_us(handover.execution_ms)
        self.ltm_command_us = ms_to_us(handover.ltm_command_ms)
        self.ltm_execution_us = ms_to_us(handover.ltm_execution_ms)
        self.retry_us, self.bar_us = ms_to_us(handover.retry_ms), ms_to_us(handover.bar_ms)
        self.min_stay_us, self.recent_us = ms_to_us(handover.min_stay_ms), ms_to_us(handover.recent_ms)
        self.reestablishment_us = ms_to_us(scenario.link.reestablishment_ms)
        self.warmup_us, self.end_us = s_to_us(scenario.warmup_s), s_to_us(scenario.duration_s)


class Signals:
    """The tick's records, field by field and indexed by UE. Memory views cost a third of NumPy's indexing."""

    def __init__(self, receivers: Receivers, centre_m: np.ndarray) -> None:
        self.centre_x_m, self.centre_y_m = centre_m.tolist()
        ues, scans = receivers.ues, receivers.scans

        def view(field: str) -> Any:
            return (ues if field in (ues.dtype.names or ()) else scans)[field].data

        self.awaits, self.sleeps_until_us, self.serving = view("awaits"), view("sleeps_until_us"), view("serving")
        self.monitored, self.stale, self.t310_us = view("monitored"), view("stale"), view("t310_us")
        self.armed_us, self.length, self.gamma = view("armed_us"), view("length"), view("gamma")
        self.x_m, self.y_m, self.speed_m_s = view("x_m"), view("y_m"), view("speed_m_s")
        self.start_holds, self.reference = view("start_holds"), view("reference")
        self.rsrp_dbm, self.sinr_db = view("rsrp_dbm"), view("sinr_db")
        self.sample_sinr, self.mean_sinr = view("sample_sinr"), view("mean_sinr")
        self.target, self.target_sinr = view("target"), view("target_sinr")
        self.target_rsrp_dbm = view("target_rsrp_dbm")
        self.examined, self.measurements = view("examined"), view("measurements")
        self.arms, self.costs, self.heard = scans["arms"], scans["costs"], scans["heard"]
        self.barred_cells, self.barred_until_us = view("barred_cells"), view("barred_until_us")


class Services:
    def __init__(self, propagation: Propagation, cells: Cells, receivers: Receivers, log: Recorder) -> None:
        scenario = propagation.world.scenario
        self.env: Any = simpy.Environment()  # Its clock holds whole microseconds, where SimPy's types say float.
        self.settings, self.signals = Settings(propagation), Signals(receivers, propagation.world.area.centre_m)
        self.cells, self.receivers, self.log = cells, receivers, log
        self.robustness = Robustness(scenario.robustness, cells.candidates, receivers)
        self.contention_keys: np.ndarray = keys(scenario.seed, "contention", len(propagation.world.ues))
        self.round_ids = itertools.count()
        self.outage_us = self.preparations = self.preparations_rejected = 0
        self.ask_outside: Callable[[int, Request], simpy.Event] | None = None
        """If set, it gives an event for a cell and request, whose value is the list; policies then only observe."""
