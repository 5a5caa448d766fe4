import os
from pathlib import Path

import numpy as np
import pytest
from browser import open_page  # noqa: F401
from hypothesis import HealthCheck, settings
from scripted import run_script

SHARED = Path(__file__).parents[2] / "shared"

# UDN_SIM_EXAMPLES=1000 pytest tests/test_invariants.py searches further.
settings.register_profile(
    "udn-sim",
    max_examples=int(os.environ.get("UDN_SIM_EXAMPLES", 25)),
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("udn-sim")


@pytest.fixture(scope="session")
def shared_file():
    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"{name} is not distributed with the project, and is not in ../shared")
        return SHARED / name

    return find


@pytest.fixture
def script(tmp_path):
    return lambda *signals, **options: run_script(tmp_path, signals, **options)


@pytest.fixture
def error_figures(request):
    """The median and 99th percentile of absolute errors. `pytest -s` shows them."""

    def figures(errors, what=""):
        median, high, worst = np.percentile(np.abs(errors), [50, 99, 100])
        print(f"\n{request.node.name} {what}: median {median:.2g}, 99th percentile {high:.2g}, worst {worst:.2g}")
        return median, high

    return figures
