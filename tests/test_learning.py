"""The learners and yardsticks in a network."""

import functools
import json

import pytest

import udn_sim

UNTUNED = {"seed": 21, "cells.0.layout.seed": 21, "ues.1.mobility.speed_kmh": 35}


@functools.cache
def downtown(policy):
    return udn_sim.run("downtown", policy, settings=UNTUNED).summary


def test_downtown_is_a_believable_network():
    summary = udn_sim.run("downtown", "most-used").summary
    assert 65 <= summary["cells"] <= 75
    assert 0.8 < summary["success_per_attempt"] < 0.98
    assert min(summary["outcomes"]["rejected"], summary["outcomes"]["command_lost"]) > 0
    assert 0 < summary["link_failures_per_ue_minute"] < 1


def test_contextual_beats_the_paper_and_the_operators_table():
    best, table, paper = map(downtown, ("contextual", "most-used", "cc-ucb"))
    assert best["measurements_per_success"] < paper["measurements_per_success"] / 2.5
    assert best["measurements_per_success"] < table["measurements_per_success"] / 1.5
    assert 1 - best["success_per_attempt"] < 0.75 * (1 - table["success_per_attempt"])
    assert best["outage_s"] < 1.05 * table["outage_s"]


def test_the_yardsticks_are_flagged_and_lead():
    oracle, genie, table = map(downtown, ("oracle", "genie", "most-used"))
    assert (oracle["privileged"], genie["privileged"], table["privileged"]) == (True, True, False)
    assert genie["measurements_per_success"] < 1.5
    assert genie["outcomes"]["rejected"] < 0.1 * table["outcomes"]["rejected"]
    assert oracle["net_reward_per_round"] > downtown("cc-ucb")["net_reward_per_round"]


def test_forgetting_recovers_sooner_when_hotspots_move():
    def rejected_share(policy):
        attempts = udn_sim.run("moving-hotspots", policy, 21, settings={"duration_s": 840}).handovers
        return (attempts[attempts.time_s > 660].outcome == "rejected").mean()

    assert rejected_share(None) < 0.85 * rejected_share("thompson")


@pytest.mark.parametrize("policy", ["thompson", "contextual"])
def test_a_run_starts_better_from_what_another_learned(policy):
    first = udn_sim.run("downtown", policy, settings={"duration_s": 200})
    cold, warm = (
        udn_sim.run("downtown", policy, 2, settings={"duration_s": 20, **more}).summary["measurements_per_success"]
        for more in ({}, {"ncl.start_from": first.directory / "learned.json"})
    )
    assert warm < cold


def test_counters_carry_on_from_run_to_run():
    first = udn_sim.run("downtown", "most-used", settings={"duration_s": 20})
    more = {"duration_s": 20, "ncl.start_from": first.directory / "learned.json"}
    second = udn_sim.run("downtown", "most-used", 2, settings=more)
    cells = json.loads((second.directory / "learned.json").read_text())["cells"]
    successes = first.summary["handover_successes"] + second.summary["handover_successes"]
    assert sum(sum(cell["state"]["$array"]) for cell in cells) == successes


@pytest.mark.parametrize(
    ("policy", "change", "message"),
    [("kl-ucb", {}, "learned by Thompson"), ("thompson", {"cells.0.layout.seed": 5}, "other sites")],
)
def test_learning_from_elsewhere_is_refused(policy, change, message):
    small = {"duration_s": 1, "area.width_m": 220, "area.height_m": 220}
    first = udn_sim.run("downtown", "thompson", settings=small)
    with pytest.raises(udn_sim.InputError, match=message):
        udn_sim.run(
            "downtown", policy, settings={**small, **change, "ncl.start_from": first.directory / "learned.json"}
        )
