"""The memory that the UEs' processes share with the measurement tick: what each has armed, and what was found."""

from typing import NamedTuple

import numpy as np

from udn_sim.radio.records import record
from udn_sim.schema.limits import MAX_CARRIERS, MAX_LIST_LENGTH

# What a UE's process waits for.
NOTHING, SUITABLE_CELL, START, SCAN_END = range(4)
# Why the tick wakes it.
FOUND_CELL, STARTED, HIT, NO_HIT, START_CLEARED, T310_EXPIRES, NEEDS_WAYPOINTS = range(7)
RSRP, SINR, RSRQ = range(3)
QUANTITIES = {"rsrp": RSRP, "sinr": SINR, "rsrq": RSRQ}
WAYPOINTS = 24
BARS = 32
MOST_WAKES = 3  # For one UE in one tick.
UNSET = np.float32(-np.inf)  # A filter that has had no sample yet.

UE = record(
    # Written by the UE's process.
    "i8: awaits serving armed_us length t310_us sleeps_until_us leave_us",
    "f8: gamma",
    "b1: monitored stale start_holds",
    # Movement. `wrap_*` is how far wrap-around has moved the UE in all.
    "f8: x_m y_m speed_m_s travelled_m wrap_x_m wrap_y_m gap_us",
    "i8: leg waypoints tile knot_tick next_knot_tick power_epoch activity_epoch offset_epoch",
    "b1: ahead_is_known watching",
    # The serving link. `reference` is its filtered level in the event's quantity.
    "i8: tuned_to serving_slot samples out_of_sync in_sync start_run unbar_us applied_us detections target",
    "f4: sample_sinr mean_sinr rsrp_dbm sinr_db start_level reference target_rsrp_dbm target_sinr",
    # What its latest tick found, kept until the clock gets there.
    "i8: wakes",
    f"i8[{MOST_WAKES}]: wake_why wake_us",
    # Constants.
    "u8: key",
    "i8: kind",
    "f4: depth_m",
    f"f4[{MAX_CARRIERS}]: wall_db wall_gain floor_mw total_mw mean_total_mw",
)

# A list and its scan, by place in the list.
SCAN = record(
    "i8: position examined measurements due_us hold_until_us charge_us closes_us",
    "f4: level",
    f"i8[{MAX_LIST_LENGTH}]: arms",
    f"f8[{MAX_LIST_LENGTH}]: costs",
    f"u1[{MAX_LIST_LENGTH}]: heard",
    f"i8[{BARS}]: barred_cells barred_until_us",
)

RULES = record(
    "i8: period_us measure_us time_to_trigger_us watch_us t310_us gap_period_us gap_ticks "
    "quantity start_quantity start_ticks qout_samples qin_samples n310 n311 "
    "carriers power_epoch activity_epoch",
    "f8: update_m gap_share",
    "f4: filter_weight event_weight gap_weight detect_ratio qout qin mean_activity start_below stop_above "
    "hysteresis_db offset_db live_guard_db serving_below",
    "b1: uses_lists serial prepares is_a3 has_pair_offsets",
)


class Fleet(NamedTuple):
    rules: np.ndarray
    ues: np.ndarray
    banks: np.ndarray  # [ue, bank]
    scans: np.ndarray
    paths: np.ndarray  # [ue, waypoint, time_us x_m y_m]
    sinr_windows: np.ndarray  # [ue, sample]
    candidates: np.ndarray  # [cell, arm]
    pair_offsets_db: np.ndarray  # [cell, arm]
