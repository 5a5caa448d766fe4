"""Event A2 starts rounds, and A1 ends them: TS 38.331 5.5.4.2 and 5.5.4.3."""

import pytest
from scripted import FADES_AT_1000, GOOD, SILENT, ms, rounds


def test_a_round_starts_only_below_the_threshold_less_the_hysteresis(script):
    run = script({0: -80, 400: -90.9, 1000: -91.1}, GOOD)
    assert ms(run.rounds.time_s) == [1000]


def test_the_start_can_be_on_sinr(script):
    start = {"quantity": "sinr", "threshold_db": 6, "hysteresis_db": 2}
    run = script({0: -80, 400: -115.9, 1000: -116.1}, GOOD, settings={"ncl.start": start})
    assert ms(run.rounds.time_s) == [1000]


def test_the_start_can_be_on_rsrq(script):
    # At full load RSRQ = 1 / (12 (1 + 1 / SINR)): -13.59 dB at an SINR of 0.44 dB, and -14.03 dB at -0.44 dB.
    settings = {"ncl.start": {"quantity": "rsrq", "threshold_db": -13.8, "hysteresis_db": 0}, "radio.activity": 1}
    run = script({0: -80, 400: -84.56, 1000: -85.44}, GOOD, settings=settings)
    assert ms(run.rounds.time_s)[0] == 1000


@pytest.mark.parametrize(
    ("serving", "start_ms"), [(FADES_AT_1000, 1160), ({**FADES_AT_1000, 1080: -90.5, 1120: -100}, 1280)]
)
def test_the_start_must_hold_for_its_time_to_trigger(script, serving, start_ms):
    run = script(serving, GOOD, settings={"ncl.start.time_to_trigger_ms": 160})
    assert ms(run.rounds.time_s) == [start_ms]


def test_the_start_is_on_the_filtered_level(script):
    # With k = 4 the 20 dB step halves every 200 ms. It has 9 dB left, at -91 dBm, after 5.76 samples.
    run = script(FADES_AT_1000, GOOD, settings={"measurement.filter_k": 4})
    assert ms(run.rounds.time_s) == [1200]
    assert run.feedback[0].request.serving_rsrp_dbm == pytest.approx(-100 + 20 * 0.5 ** (6 / 5), abs=0.01)


def test_rounds_go_on_until_the_level_is_above_the_threshold_plus_the_hysteresis(script):
    run = script({**FADES_AT_1000, 1080: -89.1, 1720: -88.9}, SILENT)
    assert ms(run.rounds.time_s) == [1000, 1280, 1560]


def test_a_round_that_recovery_cuts_short_reports_only_what_was_measured(script):
    run = script({**FADES_AT_1000, 1160: -80}, SILENT, SILENT, GOOD, settings={"ncl.measure_ms": 100})
    assert rounds(run) == [(1000, [1], "a2_cleared", 1160)]
    (feedback,) = run.feedback
    assert (feedback.proposed, feedback.examined, feedback.costs) == ([0, 1, 2], [0], [0.05])
    assert (feedback.target, feedback.succeeded, feedback.outcome) == (None, None, None)
