import json
import math

import numpy as np
import pandas as pd
import pytest
from bandits import feedback, guarded, request
from scipy import optimize, special, stats

import udn_sim
from udn_sim.cli import main
from udn_sim.game.paper import INSTANCE
from udn_sim.policy.index import ATTEMPTS, EXAMINED, HEARD
from udn_sim.policy.loader import as_table, load_policy

SHORT = INSTANCE | {"steps": 2000, "runs": 3}


class Fixed(udn_sim.Policy):
    def propose(self, request):
        return [3, 1]


def figures(game, policy):
    return udn_sim.bandit(game, policy).table.iloc[0]


def test_a_fixed_list_meets_its_expectations():
    played = figures(INSTANCE | {"steps": 20_000, "runs": 2}, Fixed)
    value = 0.5 * 0.55 - 0.3 + 0.5 * (0.75 * 0.7 - 0.3)
    assert played.regret == pytest.approx(20_000 * (0.384375 - value))
    assert played.examined_per_step == pytest.approx(1.5, abs=0.01)
    assert played.success_per_step == pytest.approx(0.5 * 0.55 + 0.5 * 0.75 * 0.7, abs=0.01)


@pytest.mark.parametrize("more", [{}, {"max_length": 1}, {"changes": [{"step": 777, "p": [0.1, 0.2, 0.9, 0.9, 0.9]}]}])
def test_the_oracle_has_no_regret(more):
    assert figures(SHORT | more, "oracle").regret == 0


def test_the_genie_succeeds_whenever_any_arm_would():
    expected = 1 - np.prod(1 - np.multiply(INSTANCE["p"], INSTANCE["q"]))
    assert figures(SHORT, "genie").success_per_step == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("policy", ["cc-ucb", "cc-ucb,algorithm=2,window=50", "thompson,discount=0.99", "kl-ucb"])
def test_the_compiled_loop_plays_as_the_class_does_in_python(policy):
    base = load_policy(policy).cls

    class InPython(base):
        def propose(self, request):
            return super().propose(request)

    game = SHORT | {"max_length": 3, "changes": [{"step": 900, "q": [0.1, 0.9, 0.9, 0.9, 0.9]}]}
    curves = udn_sim.bandit(game, {"compiled": policy, "python": as_table(policy)[0] | {"kind": InPython}}).curves
    compiled, python = (rows.drop(columns="policy").reset_index(drop=True) for _, rows in curves.groupby("policy"))
    pd.testing.assert_frame_equal(compiled, python)


def test_the_published_tables_are_reproduced(tmp_path, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["paper", "--out", str(tmp_path)])
    assert "Table II" in capsys.readouterr().out
    assert (tmp_path / "fig1.png").stat().st_size > 10_000
    table = udn_sim.load(tmp_path).table
    assert (table.delay - table.published_delay).abs().max() < 0.008
    assert (table.success - table.published_success).abs().max() < 0.003
    # An independent implementation's figures.
    assert table.regret[1].tolist() == pytest.approx([1320, 1280, 1400, 1565], rel=0.05)
    assert (table.regret[2] / table.regret[1]).mean() == pytest.approx(1.1, abs=0.04)


def test_cc_ucbs_regret_grows_with_the_logarithm_once_poor_arms_are_told_apart():
    game = {"p": [0.8, 0.3], "q": [0.9, 0.3], "cost": 0.5, "steps": 4_000_000, "runs": 3}
    regret = udn_sim.bandit(game).curves.groupby("step").regret.mean()
    first, second = regret[400_000] - regret[40_000], regret[4_000_000] - regret[400_000]
    assert second / first == pytest.approx(1, abs=0.3)  # A square root would give 3.2, and linear growth 10.


def test_thompson_has_a_twentieth_of_cc_ucbs_regret():
    regret = udn_sim.bandit(INSTANCE, ["cc-ucb", "thompson"]).table.regret
    assert regret["thompson"] < regret["cc-ucb"] / 20


def test_ignoring_outcomes_costs_linear_regret_where_they_matter():
    game = {"p": [0.9, 0.6], "q": [0.1, 0.9], "cost": 0.2, "steps": 100_000, "runs": 2}
    regret = udn_sim.bandit(game, ["cc-ucb", "cc-ucb,levels=1"]).table.regret
    gap = (0.6 * 0.9 - 0.2) - (0.09 - 0.2 + 0.1 * 0.34)
    assert regret["cc-ucb,levels=1"] == pytest.approx(100_000 * gap, rel=0.05)
    assert regret["cc-ucb"] < 1000


@pytest.mark.parametrize("learner", ["cc-ucb", "thompson", "kl-ucb"])
@pytest.mark.parametrize("forgetting", ["discount=0.9995", "window=2000"])
def test_forgetting_helps_after_a_change(learner, forgetting):
    game = {"p": [0.9, 0.9], "q": [0.95, 0.4], "cost": 0.1, "steps": 60_000, "runs": 3}
    game["changes"] = [{"step": 50_000, "q": [0.1, 0.4]}]
    regret = udn_sim.bandit(game, [learner, f"{learner},{forgetting}"]).curves.groupby(["step", "policy"]).regret.mean()
    stationary, forgetful = regret[60_000] - regret[50_000]
    assert forgetful < stationary / 2


def test_a_window_counts_only_its_rounds_and_a_discount_is_geometric():
    windowed, discounted = guarded("thompson,window=3"), guarded("thompson,discount=0.5")
    for examined in ([0], [0], [0, 1], [1], [1]):
        for policy in (windowed, discounted):
            policy.observe(feedback(examined, examined[-1], True))
    assert windowed.policy.counts[[EXAMINED, ATTEMPTS], :2].tolist() == [[1, 3], [0, 3]]
    assert discounted.policy.counts[EXAMINED, :2].tolist() == [1 / 16 + 1 / 8 + 1 / 4, 1 / 4 + 1 / 2 + 1]


@pytest.mark.parametrize(("hits", "looks"), [(0, 0), (3, 10), (0, 50), (999, 1000)])
def test_thompson_draws_from_the_beta_posterior(hits, looks):
    learner = guarded("thompson")
    learner.policy.counts[HEARD], learner.policy.counts[EXAMINED] = hits, looks
    draws = [(learner.propose(request()), learner.policy.work[0].copy())[1] for _ in range(800)]
    assert stats.kstest(np.ravel(draws), stats.beta(1 + hits, 1 + looks - hits).cdf).pvalue > 0.001


@pytest.mark.parametrize(("hits", "looks"), [(0, 1), (0, 500), (3, 10), (9, 10), (5000, 100_000)])
def test_kl_ucbs_bound_solves_its_equation(hits, looks):
    learner = guarded("kl-ucb")
    learner.policy.counts[HEARD], learner.policy.counts[EXAMINED], learner.policy.proposals = hits, looks, 99
    learner.propose(request())
    mean = hits / looks

    def excess(upper):
        return looks * special.rel_entr([mean, 1 - mean], [upper, 1 - upper]).sum() - math.log(100)

    assert learner.policy.work[0, 0] == pytest.approx(optimize.brentq(excess, mean + 1e-12, 1 - 1e-15), abs=1e-6)


def test_the_command_plays_a_users_file(shared_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(
        "import udn_sim\nclass Mine(udn_sim.Policy):\n    def propose(self, request):\n        return [0, 1]\n"
    )
    game = str(shared_file("acceptance/paper-game.toml"))
    with pytest.raises(SystemExit, match="0"):
        main(["bandit", game, "--policy", "mine.py", "--policy", "cc-ucb,alpha=2", "--set", "steps=500", "--out", "o"])
    policies = json.loads((tmp_path / "o/summary.json").read_text())["policies"]
    assert policies["mine.py"]["regret"] == 0 < policies["cc-ucb,alpha=2"]["regret"]
    assert policies["mine.py"]["examined_per_step"] == pytest.approx(1.125, abs=0.015)
    assert (tmp_path / "o/inputs/mine.py").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"q": [0.5]}, "q: has 1 entries"),
        ({"cost": 0.05}, "cost: with cost_spread"),
        ({"step": 5}, "did you mean 'steps'"),
        ({"changes": [{"step": 5}, {"step": 2}]}, "in order"),
    ],
)
def test_a_faulty_game_is_refused(change, message):
    with pytest.raises(udn_sim.InputError, match=message):
        udn_sim.bandit(SHORT | change)
