"""From the report to the outcome. With a first hit, the report is at 1040 ms, the command at 1090, access at 1130."""

import pytest
from scripted import A3, FADES_AT_1000, GOOD, SILENT, attempts, ms, rounds

FULL = {1: {"capacity": 0}}
TR36839 = {"handover.failure_rule": "tr36839"}
VANISHES_AT_1000 = {0: -80, 1000: SILENT}  # T310 runs from 1160 to 2160 ms.


@pytest.mark.parametrize(("preparation_ms", "execution_ms"), [(50, 40), (0, 0), (12.345, 1.001), (400, 80)])
def test_a_handover_takes_preparation_and_execution_and_only_execution_interrupts(script, preparation_ms, execution_ms):
    settings = {"handover.preparation_ms": preparation_ms, "handover.execution_ms": execution_ms}
    run = script(FADES_AT_1000, GOOD, settings=settings)
    assert attempts(run) == [(1040, 1, "success", round(1040 + preparation_ms + execution_ms, 3))]
    assert run.summary["outage_s"] == pytest.approx(execution_ms / 1e3)


def test_an_attempt_is_recorded_as_it_was_at_its_trigger(script):
    run = script({**FADES_AT_1000, 1080: -110}, {0: GOOD, 1080: -70})
    row = run.handovers.iloc[0]
    assert (row.x_m, row.y_m, row.source, row.target_load) == (pytest.approx(26), 0, 0, 0)
    assert (row.source_rsrp_dbm, row.target_rsrp_dbm) == pytest.approx((-100, -85), abs=0.01)


def test_the_target_is_held_from_admission_and_the_source_until_access(script):
    run = script(FADES_AT_1000, GOOD, cells={0: {"capacity": 1}, 1: {"capacity": 2}})
    assert run.cells.mean_load.tolist() == pytest.approx([1130 / 3000, (3000 - 1090) / 3000 / 2])


def test_a_cell_that_rejects_is_skipped_for_bar_ms(script):
    run = script(FADES_AT_1000, GOOD, SILENT, cells=FULL, duration_ms=3500)
    assert attempts(run) == [(1040, 1, "rejected", 1090), (3330, 1, "rejected", 3380)]
    assert rounds(run)[1:-1] == [(start_ms, [2], "no_hit", start_ms + 40) for start_ms in range(1330, 3090, 280)]
    first, second = run.feedback[:2]
    assert (first.succeeded, first.outcome, first.request.barred.tolist()) == (False, "rejected", [False, False])
    assert (second.proposed, second.examined, second.request.barred.tolist()) == ([0, 1], [1], [True, False])
    assert run.summary["outage_s"] == 0


@pytest.mark.parametrize(("bar_ms", "again_ms"), [(0, 1370), (240, 1370), (241, 1610)])
def test_a_bar_ends_on_time(script, bar_ms, again_ms):
    run = script(FADES_AT_1000, GOOD, cells=FULL, settings={"handover.bar_ms": bar_ms})
    assert ms(run.handovers.time_s)[:2] == [1040, again_ms]


@pytest.mark.parametrize(("bar_ms", "again_ms"), [(1000, 2080), (0, 1290)])
def test_a3_tries_again_after_both_the_bar_and_the_retry_wait(script, bar_ms, again_ms):
    run = script(-80, {0: -90, 1000: -70}, cells=FULL, settings={**A3, "handover.bar_ms": bar_ms})
    assert attempts(run)[:2] == [(1000, 1, "rejected", 1050), (again_ms, 1, "rejected", again_ms + 50)]


def test_a3_turns_to_the_next_best_cell_after_a_rejection(script):
    run = script(-80, {0: -90, 1000: -60}, {0: -90, 1000: -70}, cells=FULL, settings=A3)
    assert attempts(run) == [(1000, 1, "rejected", 1050), (1290, 2, "success", 1380)]


def test_a_report_is_lost_below_qout(script):
    run = script({**FADES_AT_1000, 1040: -128.1, 1080: -127.9}, GOOD)
    assert attempts(run) == [(1040, 1, "report_lost", 1040), (1320, 1, "success", 1410)]


def test_a_command_is_lost_below_qout_and_frees_its_place(script):
    run = script({**FADES_AT_1000, 1080: -128.1, 1120: -100}, GOOD, cells={1: {"capacity": 1}})
    assert attempts(run) == [(1040, 1, "command_lost", 1090), (1370, 1, "success", 1460)]


@pytest.mark.parametrize(("preparation_ms", "outcome", "end_ms"), [(119, "success", 1199), (120, "command_lost", 1160)])
def test_tr36839_loses_a_command_only_while_t310_runs(script, preparation_ms, outcome, end_ms):
    run = script(VANISHES_AT_1000, GOOD, settings={**TR36839, "handover.preparation_ms": preparation_ms})
    assert attempts(run)[0] == (1040, 1, outcome, end_ms)


@pytest.mark.parametrize(
    ("rule", "outcome", "failures_ms"), [("protocol", "success", []), ("tr36839", "command_lost", [2160])]
)
def test_the_rules_differ_on_a_command_that_can_be_decoded_while_t310_runs(script, rule, outcome, failures_ms):
    settings = {"handover.failure_rule": rule, "ncl.measure_ms": 200}
    run = script({**VANISHES_AT_1000, 1200: -127}, GOOD, settings=settings)
    assert attempts(run)[0][:3] == (1200, 1, outcome)
    assert ms(run.link_failures.time_s) == failures_ms


def test_a_command_stops_t310(script):
    run = script(
        {**VANISHES_AT_1000, 1200: -127}, GOOD, settings={"ncl.measure_ms": 200, "handover.execution_ms": 1000}
    )
    assert attempts(run) == [(1200, 1, "success", 2250)]
    assert run.link_failures.empty


def test_t310_can_expire_during_preparation(script):
    run = script(VANISHES_AT_1000, GOOD, settings={**TR36839, "handover.preparation_ms": 1500})
    assert attempts(run) == [(1040, 1, "link_failed", 2160)]
    assert [(feedback.succeeded, feedback.outcome) for feedback in run.feedback] == [(False, "link_failed")]


@pytest.mark.parametrize(
    ("target", "contention", "sinr_db", "new_cell"), [({0: GOOD, 1120: -128.1}, 0, -8.1, 0), (GOOD, 1, 35, 1)]
)
def test_failed_access_leads_to_reestablishment(script, target, contention, sinr_db, new_cell):
    run = script(FADES_AT_1000, target, settings={"handover.contention": contention})
    assert attempts(run) == [(1040, 1, "access_failed", 1130)]
    (failure,) = run.link_failures.itertuples()
    assert (failure.time_s, failure.cell, failure.cause) == (1.13, 1, "access_failed")
    assert failure.sinr_db == pytest.approx(sinr_db, abs=0.01)
    assert (ms(run.attachments.time_s), run.attachments.cell.tolist()) == ([0, 1400], [0, new_cell])
    assert run.summary["outage_s"] == pytest.approx(1.4 - 1.09)


def test_access_is_judged_when_execution_ends(script):
    run = script(FADES_AT_1000, {0: GOOD, 1080: SILENT, 1120: -127.9})
    assert attempts(run)[0] == (1040, 1, "success", 1130)


@pytest.mark.parametrize(("end_ms", "outage_s"), [(1080, 0), (1100, 0.01)])
def test_an_attempt_under_way_at_the_end_is_unfinished(script, end_ms, outage_s):
    run = script(FADES_AT_1000, GOOD, duration_ms=end_ms)
    assert attempts(run) == [(1040, 1, "unfinished", end_ms)]
    assert (run.summary["handover_attempts"], run.summary["success_per_attempt"]) == (1, None)
    assert (run.summary["handover_failures"], run.summary["outage_s"]) == (0, pytest.approx(outage_s))
