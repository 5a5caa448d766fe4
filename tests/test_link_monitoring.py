"""Radio link failure, TS 38.331 5.3.10. At 40 ms, the Qout window holds five samples and the Qin window three."""

import pytest
from scripted import GOOD, SILENT, ms

NO_ROUNDS = {"ncl.start.threshold_dbm": -190}
DROPS_AT_1000 = {0: -120, 1000: SILENT}  # SINR falls from 1 to 0.01; Qout is 0.158 and Qin 0.251.


@pytest.mark.parametrize(
    ("serving", "settings", "failure_ms"),
    [
        (DROPS_AT_1000, {}, 2160),  # Even one good sample keeps the mean at 0.208.
        ({0: -125, 1000: SILENT}, {}, 2080),  # From 0.316 the means are 0.255, 0.194, 0.132.
        (DROPS_AT_1000, {"link.qout_window_ms": 400}, 2320),
        (DROPS_AT_1000, {"link.qout_window_ms": 0}, 2000),
        (DROPS_AT_1000, {"link.n310": 3}, 2240),
        (DROPS_AT_1000, {"link.t310_ms": 50}, 1210),
        (DROPS_AT_1000, {"link.t310_ms": 0}, 1160),
        ({0: -127.9, 1000: -128.3}, {}, 2040),
    ],
)
def test_t310_starts_after_n310_windows_below_qout(script, serving, settings, failure_ms):
    failures = script(serving, settings=NO_ROUNDS | settings).link_failures
    assert (ms(failures.time_s), failures.cause.tolist(), failures.cell.tolist()) == ([failure_ms], ["t310"], [0])


@pytest.mark.parametrize(
    ("level_dbm", "settings", "last_chance_ms"),
    [
        (-123, {}, 2120),  # Two samples of 0.501 lift the Qin mean to 0.337. A tick comes before a timer.
        (-125, {}, 2080),  # It takes three of 0.316.
        (-123, {"link.qin_window_ms": 200}, 2080),
        (-123, {"link.n311": 3}, 2040),
    ],
)
def test_n311_windows_above_qin_stop_t310(script, level_dbm, settings, last_chance_ms):
    def failures_ms(recovery_ms):
        return ms(script({**DROPS_AT_1000, recovery_ms: level_dbm}, settings=NO_ROUNDS | settings).link_failures.time_s)

    assert failures_ms(last_chance_ms) == []
    assert failures_ms(last_chance_ms + 40) == [2160]


def test_a_level_between_qout_and_qin_does_not_stop_t310(script):
    failures = script({**DROPS_AT_1000, 1200: -126.1}, settings=NO_ROUNDS).link_failures
    assert ms(failures.time_s) == [2160]
    assert failures.sinr_db[0] == pytest.approx(-6.1, abs=0.01)


# Six indications come between 1160 and 1360 ms, and the seventh at 2040 ms; after an in-sync one, the first at 2160 ms.
@pytest.mark.parametrize(("between_dbm", "failure_ms"), [(-127, 3160), (-120, 3520)])
def test_only_an_in_sync_indication_breaks_a_run_of_out_of_sync_ones(script, between_dbm, failure_ms):
    serving = {**DROPS_AT_1000, 1280: between_dbm, 2000: SILENT}
    run = script(serving, settings={**NO_ROUNDS, "link.n310": 10}, duration_ms=4000)
    assert ms(run.link_failures.time_s) == [failure_ms]


def test_measurement_error_and_the_filter_do_not_reach_link_monitoring(script):
    run = script(DROPS_AT_1000, settings={**NO_ROUNDS, "measurement.error_db": 10, "measurement.filter_k": 19})
    assert ms(run.link_failures.time_s) == [2160]


@pytest.mark.parametrize(("wait_ms", "back_ms"), [(250, 2440), (500, 2680), (0, 2200)])
def test_the_ue_joins_the_strongest_cell_at_the_first_sample_after_the_wait(script, wait_ms, back_ms):
    others = {0: SILENT, 400: -100}, {0: SILENT, 400: GOOD}
    run = script(DROPS_AT_1000, *others, settings={**NO_ROUNDS, "link.reestablishment_ms": wait_ms})
    assert (ms(run.attachments.time_s), run.attachments.cell.tolist()) == ([0, back_ms], [0, 2])
    assert run.link_failures.failure_class.tolist() == ["too_late"]
    assert run.summary["outage_s"] == pytest.approx((back_ms - 2160) / 1e3)


def test_an_outage_lasts_until_a_cell_reaches_qout(script):
    run = script({**DROPS_AT_1000, 2400: -128.1, 2800: -127.9}, settings=NO_ROUNDS)
    assert (ms(run.link_failures.end_s), run.link_failures.failure_class.tolist()) == ([2800], ["same_cell"])
    assert run.summary["outage_s"] == pytest.approx(0.64)


def test_outage_includes_the_first_search_and_one_that_never_ends(script):
    run = script({0: SILENT, 200: -120, 1000: SILENT}, settings=NO_ROUNDS)
    assert run.summary["outage_s"] == pytest.approx(0.2 + 0.84)
    assert run.link_failures.reconnected_cell.isna().tolist() == [True]
