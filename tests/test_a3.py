"""Event A3, TS 38.331 5.5.4.4. Against a serving cell at -80 dBm, a neighbour needs more than -76 dBm."""

import pytest
from scripted import A3, SILENT, attempts

RISES_AT_1000 = {0: -90, 1000: -70}


def test_a3_needs_the_offset_plus_the_hysteresis_and_asks_no_policy(script):
    run = script(-80, {0: -90, 400: -76.1, 1000: -75.9}, settings=A3)
    assert attempts(run) == [(1000, 1, "success", 1090)]
    assert run.rounds.empty and run.feedback == [] and run.handovers.round_id.isna().all()


# After n samples the filter has 20 (1 - a)^(n / 5) dB of the step left, and must have under 6 dB left.
@pytest.mark.parametrize(("filter_k", "samples"), [(0, 1), (1, 4), (4, 9), (8, 21)])
def test_the_layer_3_filter_delays_the_report(script, filter_k, samples):
    run = script(-80, RISES_AT_1000, settings={**A3, "measurement.filter_k": filter_k})
    assert [attempt[0] for attempt in attempts(run)] == [1000 + 40 * (samples - 1)]
    left_db = 20 * (1 - 2 ** (-filter_k / 4)) ** (samples / 5)
    assert run.handovers.target_rsrp_dbm[0] == pytest.approx(-70 - left_db, abs=0.01)


@pytest.mark.parametrize("hold_ms", [40, 64, 100, 160, 480])
def test_the_report_comes_one_time_to_trigger_after_the_first_good_sample(script, hold_ms):
    run = script(-80, RISES_AT_1000, settings={**A3, "handover.time_to_trigger_ms": hold_ms})
    assert attempts(run) == [(1000 + hold_ms, 1, "success", 1090 + hold_ms)]


@pytest.mark.parametrize("dip_ms", [1080, 1160])
def test_one_sample_that_fails_to_enter_restarts_the_time_to_trigger(script, dip_ms):
    dips = {**RISES_AT_1000, dip_ms: -76.5, dip_ms + 40: -70}
    run = script(-80, dips, settings={**A3, "handover.time_to_trigger_ms": 160})
    assert attempts(run)[0][0] == dip_ms + 40 + 160


def test_each_cell_has_its_own_time_to_trigger(script):
    run = script(
        -80, {**RISES_AT_1000, 1120: SILENT}, {0: -90, 1080: -70}, settings={**A3, "handover.time_to_trigger_ms": 160}
    )
    assert attempts(run) == [(1240, 2, "success", 1330)]


def test_the_strongest_triggered_cell_is_the_target(script):
    run = script(-80, RISES_AT_1000, {0: -90, 1000: -68}, RISES_AT_1000, settings=A3)
    assert attempts(run) == [(1000, 2, "success", 1090)]


def test_the_offsets_of_both_cells_count(script):
    cells = {0: {"offset_db": 2}, 1: {"offset_db": 5}}
    run = script(-80, {0: -90, 400: -79.1, 1000: -78.9}, cells=cells, settings=A3)
    assert attempts(run)[0][0] == 1000


def test_a3_waits_for_the_start_condition(script):
    start = {"quantity": "rsrp", "threshold_dbm": -90}
    run = script({0: -80, 2000: -100}, RISES_AT_1000, settings={**A3, "measurement.start": start})
    assert attempts(run) == [(2000, 1, "success", 2090)]


def test_measurements_count_detectable_neighbours_in_units_of_measure_ms(script):
    run = script(-80, -90, -100, SILENT, settings={**A3, "ncl.measure_ms": 80, "warmup_s": 0.98})
    assert run.summary["measurements"] == 2 * 2000 / 80
