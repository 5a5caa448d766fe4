"""udn-sim: a handover simulator for ultra-dense cellular networks."""

import importlib
from typing import TYPE_CHECKING, Any

from udn_sim.collector import calm_collector

if TYPE_CHECKING:
    from udn_sim.api import run, save
    from udn_sim.errors import InputError, PolicyError
    from udn_sim.export import export_radio_map
    from udn_sim.game.api import bandit
    from udn_sim.game.paper import paper
    from udn_sim.inspection import check, neighbour_graph
    from udn_sim.plots import plot
    from udn_sim.policy.checker import check_policy
    from udn_sim.policy.interface import Feedback, Neighbours, Policy, Proposal, Request
    from udn_sim.policy.theory import best_list, best_value, list_value, regret_lower_bound
    from udn_sim.radio.path_loss import LargeScale
    from udn_sim.results.loading import load
    from udn_sim.results.run import Run
    from udn_sim.schema.loading import load_scenario
    from udn_sim.study.api import compare
    from udn_sim.verification.api import verify

# Each name is imported when it is first used, so that a command pays only for what it needs.
_NAMES_BY_MODULE = {
    "api": "run save",
    "errors": "InputError PolicyError",
    "game.api": "bandit",
    "game.paper": "paper",
    "export": "export_radio_map",
    "inspection": "check neighbour_graph",
    "plots": "plot",
    "policy.checker": "check_policy",
    "policy.interface": "Feedback Neighbours Policy Proposal Request",
    "policy.theory": "best_list best_value list_value regret_lower_bound",
    "radio.path_loss": "LargeScale",
    "results.loading": "load",
    "results.run": "Run",
    "schema.loading": "load_scenario",
    "study.api": "compare",
    "verification.api": "verify",
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("udn-sim")
    if name not in _MODULES:
        raise AttributeError(f"module 'udn_sim' has no attribute '{name}'")
    with calm_collector():
        return getattr(importlib.import_module(f"udn_sim.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
