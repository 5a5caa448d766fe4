"""Scans of a list against γ. Rounds start at 1000 ms; a hit needs more than -94 dBm. Arm i is cell i + 1."""

import pytest
from scripted import FADES_AT_1000, GOOD, SILENT, attempts, ms, rounds

from udn_sim import Proposal

PARALLEL = {"ncl.scan": "parallel"}


@pytest.mark.parametrize(("measure_ms", "report_ms"), [(40, 1120), (100, 1300), (50, 1150), (80, 1240)])
def test_each_examination_takes_measure_ms(script, measure_ms, report_ms):
    run = script(FADES_AT_1000, SILENT, SILENT, GOOD, GOOD, settings={"ncl.measure_ms": measure_ms})
    assert rounds(run) == [(1000, [1, 2, 3], "report", report_ms)]
    assert attempts(run) == [(report_ms, 3, "success", report_ms + 90)]


def test_examinations_shorter_than_the_period_begin_with_the_first_fresh_sample(script):
    run = script(FADES_AT_1000, *[SILENT] * 5, GOOD, settings={"ncl.measure_ms": 10})
    assert rounds(run) == [(1000, [1, 2, 3, 4, 5, 6], "report", 1040 + 5 * 10)]


def test_the_scan_stops_at_the_first_hit_in_the_policys_order(script):
    run = script(FADES_AT_1000, GOOD, -88, SILENT, lists=[2, 1, 0])
    assert rounds(run) == [(1000, [3, 2], "report", 1080)]
    assert run.rounds.proposed[0].tolist() == [3, 2, 1]
    (feedback,) = run.feedback
    assert (feedback.examined, feedback.heard, feedback.target, feedback.succeeded) == ([2, 1], [1], 1, True)
    assert feedback.rsrp_dbm == pytest.approx(-88, abs=0.01)


def test_a_hit_needs_gamma_plus_the_hysteresis(script):
    assert attempts(script(FADES_AT_1000, -94.1, -93.9))[0][:2] == (1080, 2)


def test_a_cell_offset_counts_towards_a_hit(script):
    run = script(FADES_AT_1000, -93, -96, cells={1: {"offset_db": -2}, 2: {"offset_db": 3}})
    assert attempts(run)[0][:2] == (1080, 2)


def test_an_undetectable_cell_is_no_hit(script):
    run = script(FADES_AT_1000, -90.1, -89.9, settings={"measurement.detect_sinr_db": 30})
    assert attempts(run)[0][:2] == (1080, 2)


def test_each_cell_is_judged_as_it_is_when_its_turn_comes(script):
    too_late, too_early, in_time = {0: SILENT, 1080: GOOD}, {0: GOOD, 1080: SILENT}, {0: SILENT, 1120: GOOD}
    run = script(FADES_AT_1000, too_late, too_early, in_time, settings={"measurement.filter_k": 0})
    assert attempts(run) == [(1120, 3, "success", 1210)]


def test_each_examination_costs_its_tiers_mean(script):
    run = script(FADES_AT_1000, SILENT, SILENT, GOOD, SILENT, cells={2: {"cost": 0.3}})
    assert run.feedback[0].costs == pytest.approx([0.05, 0.3, 0.05])
    assert (run.summary["measurements"], run.rounds.cost[0]) == (3, pytest.approx(0.4))
    assert run.summary["net_reward_per_round"] == pytest.approx(0.6)


@pytest.mark.parametrize(("mean", "low", "high"), [(0.3, 0.2, 0.4), (0.05, 0, 0.1), (0.98, 0.96, 1)])
def test_costs_are_uniform_about_their_mean_and_within_0_and_1(script, mean, low, high):
    settings = {"ncl.cost": mean, "ncl.cost_spread": 0.1, "ncl.measure_ms": 1, "handover.retry_ms": 0}
    run = script(FADES_AT_1000, *[SILENT] * 12, settings=settings)
    shares = sorted((cost - low) / (high - low) for feedback in run.feedback for cost in feedback.costs)
    assert len(shares) > 500 and shares[0] >= 0 and shares[-1] <= 1
    kolmogorov = max(abs(share - rank / len(shares)) for rank, share in enumerate(shares))
    assert kolmogorov < 1.95 / len(shares) ** 0.5  # The 0.1 % level.


def test_no_hit_is_followed_by_the_retry_wait(script):
    run = script(FADES_AT_1000, SILENT, {0: SILENT, 1400: GOOD}, settings={"handover.retry_ms": 250})
    assert rounds(run) == [(1000, [1, 2], "no_hit", 1080), (1330, [1, 2], "report", 1410)]


@pytest.mark.parametrize(("retry_ms", "starts_ms"), [(240, [1000, 1240, 1480]), (0, [1000, 1040, 1080])])
def test_an_empty_list_is_followed_by_the_retry_wait_or_one_period(script, retry_ms, starts_ms):
    run = script(FADES_AT_1000, GOOD, lists=[], settings={"handover.retry_ms": retry_ms})
    assert rounds(run)[:3] == [(start_ms, [], "empty_list", start_ms) for start_ms in starts_ms]


@pytest.mark.parametrize(("hold_ms", "measurements"), [(40, 2), (80, 3), (100, 4), (160, 5)])
def test_a_hit_is_held_through_the_time_to_trigger_and_charged_for_it(script, hold_ms, measurements):
    run = script(FADES_AT_1000, GOOD, settings={"handover.time_to_trigger_ms": hold_ms})
    assert rounds(run) == [(1000, [1], "report", 1040 + hold_ms)]
    assert run.summary["measurements"] == measurements
    assert run.feedback[0].costs == pytest.approx([0.05 * measurements])


def test_one_failing_sample_ends_the_hold_and_the_next_cell_starts_afresh(script):
    dips = {0: GOOD, 1120: -94.5, 1160: GOOD}
    run = script(FADES_AT_1000, dips, GOOD, settings={"handover.time_to_trigger_ms": 160})
    assert attempts(run) == [(1120 + 40 + 160, 2, "success", 1410)]
    assert run.feedback[0].costs == pytest.approx([3 * 0.05, 5 * 0.05])
    assert run.feedback[0].heard == [1]


@pytest.mark.parametrize(("guard_db", "gamma_dbm", "target"), [(None, -95, 1), (-10, -95, 1), (0, -92, 2), (3, -89, 3)])
def test_the_guard_lifts_gamma_above_the_serving_cell(script, guard_db, gamma_dbm, target):
    run = script({0: -80, 1000: -92}, -93, -90.5, GOOD, settings={"handover.guard_db": guard_db})
    assert run.handovers.target[0] == target
    assert run.rounds.gamma[0] == pytest.approx(gamma_dbm, abs=0.01)


def test_a_round_keeps_the_guard_that_it_started_with(script):
    run = script({0: -80, 1000: -92, 1040: -110}, -93, settings={"handover.guard_db": 0})
    assert rounds(run)[:2] == [(1000, [1], "no_hit", 1040), (1280, [1], "report", 1320)]


@pytest.mark.parametrize(("gamma_dbm", "guard_db", "target"), [(-110, None, 1), (-88, None, 3), (-110, 0, 2)])
def test_a_proposal_sets_its_own_gamma_under_the_guard(script, gamma_dbm, guard_db, target):
    proposal = Proposal(arms=[0, 1, 2], gamma_dbm=gamma_dbm)
    run = script(FADES_AT_1000, -105, -90, GOOD, lists=proposal, settings={"handover.guard_db": guard_db})
    assert attempts(run)[0][:2] == (1000 + 40 * target, target)


@pytest.mark.parametrize("measure_ms", [40, 50, 100])
def test_a_parallel_scan_measures_the_whole_list_at_once_and_takes_its_first_hit(script, measure_ms):
    run = script(FADES_AT_1000, SILENT, -88, GOOD, settings={**PARALLEL, "ncl.measure_ms": measure_ms})
    assert rounds(run) == [(1000, [1, 2, 3], "report", 1000 + measure_ms)]
    assert (run.feedback[0].heard, run.feedback[0].target, run.summary["measurements"]) == ([1, 2], 1, 3)


def test_a_parallel_scan_hears_only_listed_cells(script):
    run = script(FADES_AT_1000, SILENT, GOOD, SILENT, lists=[2, 0], settings=PARALLEL)
    assert rounds(run)[:2] == [(1000, [3, 1], "no_hit", 1040), (1280, [3, 1], "no_hit", 1320)]


@pytest.mark.parametrize(("measure_ms", "hold_ms", "times"), [(40, 80, 3), (40, 100, 4), (50, 100, 3)])
def test_a_parallel_scan_holds_its_hits_through_the_time_to_trigger(script, measure_ms, hold_ms, times):
    settings = {**PARALLEL, "ncl.measure_ms": measure_ms, "handover.time_to_trigger_ms": hold_ms}
    run = script(FADES_AT_1000, {0: GOOD, 1080: SILENT, 1120: GOOD}, GOOD, settings=settings)
    assert attempts(run)[0][:2] == (1000 + measure_ms + hold_ms, 2)
    assert run.summary["measurements"] == 2 * times


def test_a_round_that_a_link_failure_cuts_short_reports_only_what_was_measured(script):
    run = script({0: -80, 1000: SILENT}, SILENT, SILENT, GOOD, settings={"ncl.measure_ms": 500})
    assert rounds(run) == [(1000, [1, 2], "link_failure", 2160)]
    assert ms(run.link_failures.time_s) == [2160]
    assert [(f.examined, f.target, f.ended_by) for f in run.feedback] == [([0, 1], None, "link_failure")]


def test_a_round_that_the_end_cuts_short_is_recorded_but_teaches_nothing(script):
    run = script(FADES_AT_1000, SILENT, SILENT, GOOD, duration_ms=1100)
    assert rounds(run) == [(1000, [1, 2], "unfinished", 1100)]
    assert run.feedback == []
