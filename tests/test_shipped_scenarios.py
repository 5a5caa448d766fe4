import pytest

import udn_sim
from udn_sim.schema.loading import shipped_scenarios


@pytest.mark.parametrize("name", shipped_scenarios())
def test_a_shipped_scenario_hands_over(name):
    summary = udn_sim.run(name, settings={"duration_s": 15}).summary
    assert summary["handover_successes"] > 20
    assert summary["outage_s_per_ue_minute"] < 3
