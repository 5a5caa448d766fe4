"""Whole runs against closed forms."""

import math

import pandas as pd
import pytest

import udn_sim


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a3_on_a_line_triggers_where_the_path_losses_differ_by_the_offset(shared_file, seed):
    (handover,) = udn_sim.run(shared_file("acceptance/a3-line.toml"), seed=seed).handovers.itertuples()
    assert (handover.source, handover.target, handover.outcome) == (0, 1, "success")
    assert handover.x_m == pytest.approx(272.9, abs=1)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_handover_rate_among_poisson_sites_is_4_v_root_density_over_pi(shared_file, seed):
    summary = udn_sim.run(shared_file("acceptance/poisson-rate.toml"), seed=seed).summary
    expected = 4 * (30 / 3.6) * math.sqrt(summary["cells"] / 2000**2) / math.pi
    print(f"rate over expected: {summary['handover_successes'] / (300 * 300) / expected:.4f}")
    assert summary["handover_successes"] / (300 * 300) == pytest.approx(expected, rel=0.04)
    assert (summary["handover_failures"], summary["link_failures"]) == (0, 0)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_fresh_attempts_are_rejected_at_the_rate_of_erlang_b(shared_file, seed):
    handovers = udn_sim.run(shared_file("acceptance/erlang.toml"), seed=seed).handovers
    since_s = handovers.groupby(["ue", "target"]).time_s.diff()
    fresh = handovers[pd.isna(since_s) | (since_s > 30)]
    print(f"rejected: {(fresh.outcome == 'rejected').mean():.4f} of {len(fresh)}")
    assert (fresh.outcome == "rejected").mean() == pytest.approx(0.2146, abs=0.03)


def test_cc_ucb_runs_on_the_sites_of_melbourne(shared_file):
    run = udn_sim.run(shared_file("acceptance/melbourne.toml"), settings={"duration_s": 60})
    assert (run.summary["cells"], run.summary["ues"], run.summary["policy"]) == (125, 400, "cc-ucb")
    assert run.summary["outcomes"]["success"] > run.summary["outcomes"]["rejected"] > 0
    assert run.handovers.lon.between(144.9, 145).all() and run.handovers.lat.between(-37.83, -37.8).all()
