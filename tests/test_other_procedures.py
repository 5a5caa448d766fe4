"""Conditional handover, DAPS, LTM, A5, offsets, gaps, failure classes and their optimisation, on scripted signals."""

import pytest
from scripted import A3, FADES_AT_1000, GOOD, SILENT, attempts, ms, rounds

import udn_sim

CONDITIONAL, LTM, DAPS = ({"handover.procedure": name} for name in ("conditional", "ltm", "daps"))
# A round starts at 1000 ms and has prepared its list by 1050; at 1400 the source falls under Qout as cell 1 appears.
COLLAPSES = {0: -80, 1000: -100, 1400: -135}, {0: SILENT, 1400: GOOD}


def test_a_conditional_handover_needs_no_message_once_prepared(script):
    assert attempts(script(*COLLAPSES, settings=CONDITIONAL)) == [(1400, 1, "success", 1440)]
    assert {outcome for _, _, outcome, _ in attempts(script(*COLLAPSES))} == {"report_lost"}


def test_a_lost_configuration_prepares_nothing(script):
    run = script({0: -80, 1000: -135}, GOOD, settings=CONDITIONAL, duration_ms=1200)
    assert rounds(run) == [(1000, [], "empty_list", 1050)]
    assert run.cells.mean_load[1] == 0


def test_prepared_cells_hold_a_place_until_the_handover(script):
    run = script(*COLLAPSES, SILENT, settings=CONDITIONAL, cells={2: {"capacity": 1}})
    assert run.cells.mean_load[2] == pytest.approx((1440 - 1050) / 3000)
    assert (run.summary["preparations"], run.summary["preparations_rejected"]) == (2, 0)


def test_only_listed_cells_that_admit_are_prepared(script):
    run = script(
        FADES_AT_1000,
        GOOD,
        GOOD,
        {0: SILENT, 1000: -70},
        settings=CONDITIONAL,
        lists=[0, 1],
        cells={1: {"capacity": 0}},
    )
    assert attempts(run)[0] == (1080, 2, "success", 1120)
    assert run.feedback[0].examined == [1]
    assert run.summary["preparations_rejected"] == 1


def test_a_watch_ends_on_time_and_counts_every_measurement(script):
    run = script(FADES_AT_1000, SILENT, SILENT, settings=CONDITIONAL)
    assert rounds(run)[0] == (1000, [1, 2], "no_hit", 2000)
    assert run.rounds.measurements[0] == 2 * 1000 / 40
    assert run.feedback[0].costs == [0.05, 0.05]
    assert run.summary["preparations"] == 2  # The next round lists the same cells, which stay prepared.


def test_ltm_acts_on_unfiltered_reports_and_keeps_its_candidates(script):
    settings = LTM | {"measurement.filter_k": 8, "handover.time_to_trigger_ms": 640, "ncl.start.threshold_dbm": -60}
    run = script(-100, {0: SILENT, 400: GOOD}, SILENT, settings=settings, cells={0: {"capacity": 1}}, duration_ms=600)
    assert attempts(run) == [(440, 1, "success", 440 + 5 + 20)]
    assert run.summary["outage_s"] == pytest.approx(0.020)
    assert run.cells.mean_load[0] == 1  # The source has become a candidate.
    assert run.summary["preparations"] == 2


def test_daps_has_no_interruption(script):
    plain, daps = script(FADES_AT_1000, GOOD), script(FADES_AT_1000, GOOD, settings=DAPS)
    assert attempts(plain) == attempts(daps) == [(1040, 1, "success", 1130)]
    assert (plain.summary["outage_s"], daps.summary["outage_s"]) == (pytest.approx(0.040), 0)


def test_daps_falls_back_to_the_source(script):
    run = script(FADES_AT_1000, {0: GOOD, 1120: SILENT}, settings=DAPS)
    assert attempts(run) == [(1040, 1, "access_failed", 1130)]
    assert run.link_failures.empty


def test_a5_needs_both_thresholds(script):
    settings = {"handover.event": "a5", "handover.serving_below_dbm": -105, "handover.neighbours": "all"}
    run = script({0: -80, 400: -105.5, 800: -106.5}, GOOD, settings=settings)
    assert attempts(run)[0][:2] == (800, 1)


def test_a1_stops_measurements_only_above_its_own_threshold(script):
    run = script({0: -80, 400: -100, 1000: -87, 2000: -83}, SILENT, settings={"ncl.start.stop_margin_db": 5})
    assert 1720 <= ms(run.rounds.time_s)[-1] < 2000


@pytest.mark.parametrize(("offset_db", "at_ms"), [(0, 800), (2, 400)])
def test_a_cell_offset_brings_the_event_forward(script, offset_db, at_ms):
    run = script(-90, {0: -100, 400: -87, 800: -85}, settings=A3, cells={1: {"offset_db": offset_db}})
    assert attempts(run)[0][:2] == (at_ms, 1)


def test_an_event_on_sinr(script):
    settings = {"handover.quantity": "sinr", "handover.gamma_db": 30, "handover.neighbours": "all"}
    run = script(-100, {0: -110, 400: -89.5, 800: -88.5}, settings=settings)
    assert attempts(run)[0][:2] == (800, 1)


def test_another_carrier_is_sampled_only_in_gaps(script):
    settings, cells = {"measurement.gap_period_ms": 160, "measurement.gap_ms": 8}, {1: {"carrier_ghz": 2}}
    watching = script(-90, {0: SILENT, 1000: -80}, settings=A3 | settings, cells=cells)
    assert attempts(watching)[0][:2] == (1120, 1)
    assert watching.summary["gap_s"] == pytest.approx(3 * 8 / 160, rel=0.03)
    assert attempts(script(FADES_AT_1000, GOOD, settings=settings, cells=cells))[0][:2] == (1160, 1)


def test_a_cell_that_is_off_is_not_heard(script):
    run = script(FADES_AT_1000, {0: SILENT, 40: GOOD}, cells={1: {"switch_off": [{"from_s": 0.5, "until_s": 2}]}})
    assert 2000 < attempts(run)[0][0] <= 2000 + 240 + 80


FAILURES = {
    "too_late": ({0: -80, 400: SILENT}, {0: SILENT, 400: GOOD}, SILENT),
    "too_early": (-90, {0: SILENT, 400: -80, 480: SILENT}, SILENT),
    "wrong_cell": ({0: -90, 480: SILENT}, {0: SILENT, 400: -80, 520: SILENT}, {0: SILENT, 1600: GOOD}),
    "same_cell": ({0: -80, 400: SILENT, 1680: -80}, SILENT, SILENT),
}
MOVED_DB = {"too_late": [0.5, 0], "too_early": [-0.5, 0], "wrong_cell": [-0.5, 0.5], "same_cell": [0, 0]}


@pytest.mark.parametrize("failure_class", FAILURES)
def test_each_class_of_failure_moves_the_offsets_that_are_to_blame(script, failure_class):
    run = script(*FAILURES[failure_class], settings=A3 | {"robustness.enabled": True})
    assert run.link_failures.failure_class.tolist() == [failure_class]
    assert run.neighbours.offset_db.tolist() == [*MOVED_DB[failure_class], 0, 0, 0, 0]


def test_trends_on_the_speed_workload(shared_file):
    scenario = shared_file("acceptance/speed-small.toml")
    baseline, conditional, ltm, daps = (
        udn_sim.run(scenario, settings=settings).summary for settings in ({}, CONDITIONAL, LTM, DAPS)
    )
    assert max(conditional["link_failures"], ltm["link_failures"]) < baseline["link_failures"]
    assert daps["outage_s"] < baseline["outage_s"]


def test_trends_in_the_hetnet():
    sets = [udn_sim.run(f"hetnet-set{number}").summary for number in range(1, 6)]
    speeds = [udn_sim.run("hetnet", settings={"ues.0.mobility.speed_kmh": kmh}).summary for kmh in (120, 60, 30, 3)]
    for summaries, rising in ((sets, "success_per_attempt"), (sets, "ping_pongs"), (speeds, "success_per_attempt")):
        values = [summary[rising] for summary in summaries]
        assert values == sorted(set(values))


def test_optimising_offsets_cures_late_handovers():
    plain, optimised = (
        udn_sim.run("hetnet-set1", settings={"duration_s": 400, "warmup_s": 200, "robustness.enabled": enabled}).summary
        for enabled in (False, True)
    )
    assert optimised["failure_classes"]["too_late"] < 0.8 * plain["failure_classes"]["too_late"]
