"""A seed fixes a run, and the world does not depend on the policy."""

import numpy as np
import pandas as pd
import pytest
from building import latest_db

import udn_sim
from udn_sim import simulation
from udn_sim.api import resolve
from udn_sim.radio import crew, receivers
from udn_sim.results.recorder import Recorder
from udn_sim.results.run import TABLES

BUSY = {
    "duration_s": 10,
    "area": {"width_m": 700, "height_m": 700},
    "cells": [{"layout": {"kind": "poisson", "count": 90}, "capacity": 10, "background_erlang": 7, "holding_s": 2}],
    "ues": [{"count": 90, "mobility": {"kind": "waypoint", "speed_kmh": [10, 120]}}],
    "handover": {"contention": 0.1},
}


def assert_same(first, second):
    assert first.summary["handover_attempts"] > 100
    assert first.summary == second.summary
    for name in TABLES:
        pd.testing.assert_frame_equal(first.table(name), second.table(name), check_exact=True)


@pytest.mark.parametrize(
    "settings", [{}, {"handover.event": "a3"}, {"handover.procedure": "conditional", "radio.activity": "load"}], ids=str
)
def test_threads_change_nothing(monkeypatch, settings):
    alone = udn_sim.run(BUSY, settings=settings, threads=1)
    monkeypatch.setattr(crew, "UES_PER_THREAD", 10)
    assert_same(alone, udn_sim.run(BUSY, settings=settings, threads=4))


def test_batch_sizes_change_nothing(monkeypatch):
    whole, flush = udn_sim.run(BUSY), Recorder.flush
    monkeypatch.setattr("udn_sim.network.network._UE_TICKS_PER_SLICE", 270)
    monkeypatch.setattr(Recorder, "flush", lambda self, at_least_rows=1: flush(self, 1))
    assert_same(whole, udn_sim.run(BUSY))


@pytest.mark.parametrize(
    "settings",
    [
        {"handover.event": "a3", "warmup_s": 2.01},
        {"handover.event": "a3", "robustness.enabled": True},
        {"handover.procedure": "conditional", "radio.activity": "load", "ncl.load_report_ms": 330},
        {"cells.0.switch_off": [{"share": 0.3, "from_s": 1.03, "until_s": 2, "every_s": 3}]},
    ],
    ids=str,
)
def test_receivers_that_run_ahead_change_nothing(monkeypatch, settings):
    ahead, run = udn_sim.run(BUSY, settings=settings), receivers.Receivers.run
    monkeypatch.setattr(receivers.Receivers, "run", lambda self, first, *_: run(self, first, first))
    assert_same(ahead, udn_sim.run(BUSY, settings=settings))


def test_a_longer_run_begins_like_a_shorter_one():
    short, long = (udn_sim.run(BUSY, settings={"duration_s": s}).handovers.query("end_s < 5") for s in (5, 10))
    assert len(short) > 50
    pd.testing.assert_frame_equal(short.reset_index(drop=True), long.reset_index(drop=True), check_exact=True)


def test_the_saved_scenario_gives_the_same_run():
    first = udn_sim.run(BUSY, "cc-ucb,alpha=0.5", seed=7)
    assert_same(first, udn_sim.run(first.directory / "scenario.toml"))


def test_another_seed_gives_another_world():
    first, second = (udn_sim.run(BUSY, seed=seed, settings={"duration_s": 1}) for seed in (1, 2))
    assert not np.isin(first.cells.x_m, second.cells.x_m).any()
    assert not np.isin(first.rounds.x_m, second.rounds.x_m).any()


def test_policies_meet_the_same_positions_channel_and_background_calls(tmp_path_factory):
    def history(policy, settings):
        network = simulation.Simulation(*resolve(BUSY, policy, 1, settings), tmp_path_factory.mktemp("run")).network
        seen = []
        for time_us in range(10**6, 10**7, 10**6):
            network.run_until(time_us)
            network.cells.places.loads(time_us)
            seen += [network.receivers.ues[axis].copy() for axis in ("x_m", "y_m")]
            seen += [latest_db(network.receivers, 90, quantity).ravel() for quantity in ("rsrp", "sinr")]
            seen.append(network.cells.places.cells["calls"].copy())
        return np.concatenate(seen), [ue.serving for ue in network.ues]

    world, serving = history("cc-ucb", {})
    for other in [("random,length=2", {}), ("nearest", {"handover.event": "a3"})]:
        other_world, other_serving = history(*other)
        np.testing.assert_array_equal(world, other_world)
        assert serving != other_serving
