"""What must hold in any scenario."""

import dataclasses
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from random_scenarios import laid_out, scenarios

import udn_sim
from udn_sim.policy.loader import load_policy
from udn_sim.radio import crew
from udn_sim.simulation import Simulation

OUTCOMES = {"success", "rejected", "report_lost", "link_failed", "command_lost", "access_failed", "unfinished"}
CHECK_EVERY_US = 37_000


def spied_on(choice, requests, feedback):
    class Spy(choice.cls):
        def propose(self, request):
            requests.append(request)
            return super().propose(request)

        def observe(self, heard):
            feedback.append(heard)
            super().observe(heard)

    return dataclasses.replace(choice, cls=Spy)


def check_places(network, handover):
    held = Counter(cell for ue in network.ues for cell in [ue.serving, *ue.reserved] if cell >= 0)
    assert network.cells.places.cells["held"].tolist() == [held[cell] for cell in range(len(network.world.cells))]
    for ue in network.ues:
        assert ue.serving not in ue.reserved
        assert len(ue.reserved) <= (0 if ue.serving < 0 else handover.max_prepared if handover.prepares else 1)


def check_positions(network):
    world, ues = network.world, network.receivers.ues
    places = shapely.points(np.column_stack([ues["x_m"], ues["y_m"]]) + world.area.centre_m)
    assert shapely.distance(world.area.shape, places).max() < 1e-3
    on_streets = [world.scenario.ues[group].mobility.kind == "streets" for group in world.ues.table.group]
    if any(on_streets):
        assert shapely.distance(shapely.multilinestrings(world.city.streets.lines()), places[on_streets]).max() < 1e-3


def check_one_serving_cell(run):
    """Replay each UE's rows: every one must start from the cell in which the last one left the UE."""
    steps = [(row.ue, row.time_s, 0, row.cell, None) for row in run.attachments.itertuples()]
    steps += [(row.ue, row.time_s, 1, row.source, row) for row in run.handovers.itertuples()]
    serving, busy_until_s = {}, {}
    for ue, time_s, _, cell, attempt in sorted(steps, key=lambda step: step[:3]):
        assert time_s >= busy_until_s.get(ue, 0)
        if attempt is None:
            failures = run.link_failures
            assert ue not in serving or ((failures.ue == ue) & (failures.end_s == time_s)).sum() >= 1
            serving[ue] = cell
        else:
            assert serving[ue] == cell != attempt.target
            busy_until_s[ue] = attempt.end_s
            serving[ue] = attempt.target if attempt.outcome == "success" else cell
    for failure in run.link_failures.itertuples():
        for table in (run.rounds, run.handovers):
            times_s = table.time_s[table.ue == failure.ue]
            assert not times_s.between(failure.time_s, failure.end_s, inclusive="neither").any()


def check_outcomes(run, uses_lists):
    handovers, rounds = run.handovers, run.rounds
    assert set(handovers.outcome) <= OUTCOMES
    ues = run.table("ues")
    assert ((handovers.outcome == "unfinished") == (handovers.end_s == ues.leave_s.to_numpy()[handovers.ue])).all()
    for table in (rounds, handovers, run.attachments, run.link_failures):
        assert table.time_s.between(ues.enter_s.to_numpy()[table.ue], ues.leave_s.to_numpy()[table.ue]).all()
    if uses_lists:
        reported = rounds[rounds.ended_by == "report"]
        assert sorted(zip(reported.round_id, reported.scan_end_s, reported.outcome, strict=True)) == sorted(
            zip(handovers.round_id, handovers.time_s, handovers.outcome, strict=True)
        )


def check_feedback(run, requests, feedback):
    rounds = run.rounds.set_index("round_id")
    assert sorted(request.round_id for request in requests) == sorted(rounds.index) == list(range(len(rounds)))
    unfinished = (rounds.ended_by == "unfinished") | (rounds.outcome == "unfinished")
    stays_to_the_end = run.table("ues").leave_s.to_numpy()[rounds.ue] == run.summary["duration_s"]
    assert sorted(heard.request.round_id for heard in feedback) == sorted(
        rounds.index[~(unfinished & stays_to_the_end)]
    )
    for heard in feedback:
        assert heard.examined == [arm for arm in heard.proposed if arm in heard.examined]
        assert not heard.request.barred[heard.examined].any()
        assert len(heard.costs) == len(heard.examined) and min(heard.costs, default=0) >= 0
        assert set(heard.heard) <= set(heard.examined)
        assert (heard.target in heard.heard) == (heard.ended_by == "report") == (heard.outcome is not None)
        assert (heard.succeeded is None) == (heard.outcome in (None, "unfinished"))
        assert np.isfinite([heard.request.serving_rsrp_dbm, heard.request.serving_sinr_db]).all()


def check_summary(run, uses_lists):
    summary = run.summary
    rounds, handovers, failures = (
        table[table.time_s >= summary["warmup_s"]] for table in (run.rounds, run.handovers, run.link_failures)
    )
    counts = {
        "rounds": len(rounds),
        "handover_attempts": len(handovers),
        "handover_successes": (handovers.outcome == "success").sum(),
        "ping_pongs": handovers.ping_pong.sum(),
        "short_stays": handovers.short_stay.sum(),
        "link_failures": len(failures),
        **({"measurements": rounds.measurements.sum()} if uses_lists else {}),
    }
    ue_s = (run.table("ues").leave_s - run.table("ues").enter_s.clip(lower=summary["warmup_s"])).clip(lower=0).sum()
    for name, count in counts.items():
        assert (summary[name], summary[f"{name}_per_ue_minute"]) == (count, pytest.approx(count / ue_s * 60))
    assert counts["ping_pongs"] <= counts["short_stays"] <= counts["handover_successes"]
    assert Counter(summary["outcomes"]) == Counter(handovers.outcome)
    finished = rounds[(rounds.outcome != "unfinished") & (rounds.ended_by != "unfinished")]
    for name, values in {
        "success_per_attempt": handovers.outcome[handovers.outcome != "unfinished"] == "success",
        "success_per_round": finished.outcome == "success",
        "net_reward_per_round": (finished.outcome == "success") - finished.cost,
    }.items():
        assert summary[name] == (pytest.approx(values.mean(), abs=1e-6) if len(values) else None)
    assert (failures.end_s - failures.time_s).sum() - 1e-6 <= summary["outage_s"] <= ue_s + 1e-6
    assert run.cells.mean_load.between(0, 1 + 1e-9).all()
    assert np.isfinite(run.handovers[["source_rsrp_dbm", "target_rsrp_dbm", "target_load"]]).all(axis=None)


def check_invariants(tables):
    scenario, requests, feedback = udn_sim.load_scenario(tables), [], []
    policy = spied_on(load_policy(tables["ncl"]["policy"]), requests, feedback)
    with tempfile.TemporaryDirectory() as folder:
        simulation = Simulation(scenario, policy, Path(folder))
        network = simulation.network
        # Between pauses the kernel runs ahead of SimPy's clock, but never past the next pause.
        for time_us in range(CHECK_EVERY_US, network.end_us, CHECK_EVERY_US):
            network.run_until(time_us)
            check_places(network, scenario.handover)
            check_positions(network)
        simulation.run()
        assert not network.cells.places.cells["held"].any()
        run = udn_sim.load(folder)
        check_one_serving_cell(run)
        check_outcomes(run, scenario.handover.uses_lists)
        check_feedback(run, requests, feedback)
        check_summary(run, scenario.handover.uses_lists)
        with mock.patch.object(crew, "UES_PER_THREAD", 1):
            unpaused = udn_sim.run(tables, threads=3)
        for name in ("rounds", "handovers", "link_failures"):
            pd.testing.assert_frame_equal(run.table(name), unpaused.table(name), check_exact=True)
    return run.summary


@given(scenarios())
def test_the_invariants_hold_in_random_scenarios(scenario):
    with laid_out(*scenario):
        check_invariants(scenario[0])


@pytest.mark.parametrize("event", ["a3", "a4"])
@pytest.mark.parametrize("procedure", ["baseline", "conditional", "daps", "ltm"])
def test_the_invariants_hold_in_a_busy_network(procedure, event):
    """Random scenarios are often quiet. This one is sure to succeed and fail in several ways."""
    summary = check_invariants(
        {
            "duration_s": 4,
            "area": {"width_m": 400, "height_m": 400},
            "cells": [{"layout": {"spacing_m": 60}, "capacity": 12, "background_erlang": 6, "holding_s": 1}],
            "ues": [{"count": 40, "mobility": {"speed_kmh": 150}}],
            "measurement": {"filter_k": 0},  # At this speed a filter would let most links fail first.
            "link": {"t310_ms": 50, "qout_window_ms": 80},
            "ncl": {"policy": "cc-ucb", "measure_ms": 15},
            "handover": {"procedure": procedure, "event": event, "contention": 0.2, "retry_ms": 30},
        }
    )
    assert summary["handover_successes"] > 20 and summary["handover_failures"] > 0 and summary["link_failures"] > 0
    assert summary["outcomes"]["rejected"] + summary["preparations_rejected"] > 0


@settings(max_examples=settings().max_examples // 2)
@given(scenarios())
def test_a_static_ue_in_a_still_channel_never_hands_over(scenario):
    """As long as a target has to beat the serving cell's RSRP, and the strongest cell is fit to camp on."""
    tables, files = scenario
    kept = {key: value for key, value in tables["handover"].items() if not key.startswith(("gamma", "serving_below"))}
    handover = {**kept, "quantity": "rsrp", "guard_db": 0, "offset_db": 0, "hysteresis_db": 0.01}
    still = {
        **tables,
        "cells": [{**group, "switch_off": [], "offset_db": 0} for group in tables["cells"]],
        "ues": [{**group, "mobility": "static"} for group in tables["ues"]],
        "handover": {**handover, "serving_below_dbm": -40},
    }
    changes = {"radio.fading": "none", "measurement.error_db": 0, "link.qout_db": -100, "link.qin_db": -99}
    with laid_out(tables, files):
        summary = udn_sim.run(still, settings=changes).summary
    assert (summary["handover_attempts"], summary["link_failures"]) == (0, 0)
