"""Time of stay and ping-pongs, TR 36.839 5.2.2, and what the warm-up leaves out."""

import pytest
from scripted import A3, FADES_AT_1000, GOOD, SILENT, ms

RISES_AT_1000 = {0: -90, 1000: -70}  # The handover to it ends at 1090 ms.


@pytest.mark.parametrize(("back_ms", "stay_ms", "ping_pongs"), [(1960, 960, 1), (2000, 1000, 0)])
def test_a_ping_pong_is_a_return_strictly_within_the_minimum_stay(script, back_ms, stay_ms, ping_pongs):
    run = script({0: -80, back_ms: -60}, RISES_AT_1000, settings=A3)
    assert run.handovers.stay_s.isna().tolist() == [True, False]
    assert ms(run.handovers.stay_s)[1] == stay_ms
    assert (run.summary["ping_pongs"], run.summary["short_stays"]) == (ping_pongs, ping_pongs)


def test_moving_on_soon_is_a_short_stay_but_no_ping_pong(script):
    summary = script(-80, RISES_AT_1000, {0: -90, 1400: -60}, settings=A3).summary
    assert (summary["handover_successes"], summary["short_stays"], summary["ping_pongs"]) == (2, 1, 0)


def test_a_failed_return_is_neither(script):
    run = script({0: -80, 1400: -60, 1480: SILENT}, RISES_AT_1000, settings=A3)
    assert run.handovers.outcome.tolist() == ["success", "access_failed"]
    assert run.handovers.stay_s.isna().all()
    assert (run.summary["short_stays"], run.summary["ping_pongs"]) == (0, 0)


def test_the_next_request_names_the_previous_cell(script):
    run = script(FADES_AT_1000, {0: GOOD, 2000: -100})
    requests = [feedback.request for feedback in run.feedback[:2]]
    assert [(r.time_s, r.previous_cell, r.speed_kmh) for r in requests] == [(1, None, 90), (2, 0, 90)]


def test_the_warmup_is_left_out_of_the_summary_but_not_of_the_tables(script):
    run = script({0: -80, 2200: -60}, RISES_AT_1000, settings={**A3, "warmup_s": 1.07})
    assert ms(run.handovers.time_s) == [1000, 2200]
    assert run.summary["handover_successes"] == 1
    assert run.summary["outage_s"] == pytest.approx(0.02 + 0.04)
    assert run.summary["handover_successes_per_ue_minute"] == pytest.approx(60 / 1.93)


def test_a_policy_learns_during_the_warmup(script):
    run = script(FADES_AT_1000, GOOD, settings={"warmup_s": 2})
    assert len(run.feedback) == 1
    assert (run.summary["rounds"], run.summary["measurements"], run.summary["success_per_round"]) == (0, 0, None)
