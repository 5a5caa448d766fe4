"""A scenario's measurement settings, in the units that the tick works in."""

import math

import numpy as np

from udn_sim.clock import ms_to_us
from udn_sim.radio.records import allocate
from udn_sim.radio.ue_records import QUANTITIES, RULES
from udn_sim.schema.radio import level
from udn_sim.schema.scenario import Scenario

_FILTER_REFERENCE_MS = 200


def filter_weight(filter_k: float, period_ms: float) -> float:
    """TS 38.331 5.5.3.2, adapted so that the filter decays as fast at any sampling period."""
    return 1 - (1 - 2 ** (-filter_k / 4)) ** (period_ms / _FILTER_REFERENCE_MS)


def guard_db(scenario: Scenario) -> float:
    """How far γ must lie above the serving cell's level; minus infinity for plain A4."""
    handover = scenario.handover
    if handover.guard_db is not None:
        return handover.guard_db
    return 0.0 if level(handover, "gamma") == "auto" else -math.inf


def tick_rules(scenario: Scenario, carriers: int) -> np.ndarray:
    measurement, link, handover, start = scenario.measurement, scenario.link, scenario.handover, scenario.start
    period_us = ms_to_us(measurement.period_ms)

    def ticks(time_ms: float) -> int:
        return -(-ms_to_us(time_ms) // period_us)

    on_layer_1 = handover.procedure == "ltm"  # The layer-3 filter and the time-to-trigger belong to RRC.
    event_k = 0 if on_layer_1 else measurement.filter_k
    gap_ticks = ticks(measurement.gap_period_ms)
    values = {
        "period_us": period_us,
        "update_m": scenario.radio.update_m,
        "carriers": carriers,
        "mean_activity": scenario.radio.first_activity,
        "detect_ratio": 10 ** (measurement.detect_sinr_db / 10),
        "filter_weight": filter_weight(measurement.filter_k, measurement.period_ms),
        "event_weight": filter_weight(event_k, measurement.period_ms),
        "gap_weight": filter_weight(event_k, measurement.period_ms * gap_ticks * max(carriers - 1, 1)),
        "gap_ticks": gap_ticks,
        "gap_period_us": gap_ticks * period_us,
        "gap_share": measurement.gap_ms / measurement.gap_period_ms,
        "qout": 10 ** (link.qout_db / 10),
        "qin": 10 ** (link.qin_db / 10),
        "qout_samples": max(ticks(link.qout_window_ms), 1),
        "qin_samples": max(ticks(link.qin_window_ms), 1),
        "n310": link.n310,
        "n311": link.n311,
        "t310_us": ms_to_us(link.t310_ms),
        "start_quantity": QUANTITIES[start.quantity if start else "rsrp"],
        "start_below": start.threshold - start.hysteresis_db if start else math.inf,
        "stop_above": start.threshold + start.stop_margin_db + start.hysteresis_db if start else math.inf,
        "start_ticks": ticks(start.time_to_trigger_ms) if start else 0,
        "uses_lists": handover.uses_lists,
        "serial": handover.uses_lists and scenario.scans_serially,
        "prepares": handover.prepares,
        "measure_us": ms_to_us(scenario.ncl.measure_ms),
        "watch_us": ms_to_us(handover.watch_ms) if handover.prepares else 0,
        "quantity": QUANTITIES[handover.quantity],
        "is_a3": handover.event == "a3",
        "offset_db": handover.offset_db,
        "hysteresis_db": handover.hysteresis_db,
        "time_to_trigger_us": ms_to_us(handover.ltm_hold_ms if on_layer_1 else handover.time_to_trigger_ms),
        "serving_below": level(handover, "serving_below") if handover.event == "a5" else math.inf,
        "live_guard_db": -math.inf if has_round_guard(scenario) else guard_db(scenario),
        "has_pair_offsets": scenario.robustness.enabled,
    }
    rules = allocate(1, RULES)
    for name, value in values.items():
        rules[name] = value
    return rules


def has_round_guard(scenario: Scenario) -> bool:
    """A list that is scanned once keeps the γ that it started with. A long watch follows the serving cell."""
    return scenario.handover.uses_lists and not scenario.handover.prepares
