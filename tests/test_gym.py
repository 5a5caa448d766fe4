import numpy as np
import pytest

import udn_sim

gymnasium = pytest.importorskip("gymnasium")
SMALL = {"duration_s": 20, "area.width_m": 320, "area.height_m": 320, "ues.0.count": 20, "ues.1.count": 40}


def environment(**settings):
    return gymnasium.make("udn_sim.gym:udn_sim/Ncl-v0", settings=SMALL | settings)


def test_it_passes_gymnasiums_checker():
    from gymnasium.utils.env_checker import check_env

    env = environment().unwrapped
    check_env(env)
    assert env.reset(seed=1)[0] in env.observation_space


@pytest.mark.parametrize("procedure", ["baseline", "conditional"])
def test_stepping_from_outside_equals_the_same_policy_inside(procedure):
    settings = {"handover.procedure": procedure}
    env = environment(**settings)
    (observation, _), total, truncated = env.reset(seed=3), 0, False
    while not truncated:
        observation, reward, _, truncated, info = env.step(np.float32(1 / (1 + observation["distances_m"])))
        total += reward
    run = udn_sim.run("downtown", "nearest", 3, settings=SMALL | settings)
    assert info["summary"] == {key: run.summary[key] for key in info["summary"]}
    finished = run.rounds[(run.rounds.ended_by != "unfinished") & (run.rounds.outcome != "unfinished")]
    assert total == pytest.approx((finished.outcome == "success").sum() - finished.cost.sum())
