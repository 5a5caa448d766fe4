import numpy as np
import pytest

import udn_sim


def test_a_simulated_day_stays_exact_in_time_and_position():
    """A UE shuttles at 10 m/s, and passes the middle between two sites 25.03 s into every leg of 50 s."""
    sites = {
        "layout": {"kind": "points", "xy_m": [[0.3, 20], [500.3, 20]]},
        "path_loss": "log-distance",
        "power_dbm": 60,
    }
    scenario = {
        "duration_s": 86_400,
        "area": {"width_m": 500, "height_m": 40},
        "cells": [sites],
        "ues": [
            {
                "count": 1,
                "mobility": {"kind": "route", "xy_m": [[0, 0], [500, 0]], "speed_kmh": 36, "at_end": "reverse"},
            }
        ],
        "radio": {"shadowing": False, "fading": "none"},
        "measurement": {"filter_k": 0, "error_db": 0},
        "handover": {"event": "a3", "offset_db": 0, "hysteresis_db": 0},
    }
    handovers = udn_sim.run(scenario).handovers
    legs = np.arange(86_400 // 50)
    first_tick_past_s = np.where(legs % 2, 25.0, 25.04)  # Westwards it passes 24.97 s into the leg.
    assert handovers.time_s.tolist() == (50 * legs + first_tick_past_s).round(6).tolist()
    assert handovers.x_m.to_numpy() == pytest.approx(np.where(legs % 2, 250.0, 250.4), abs=1e-6)
