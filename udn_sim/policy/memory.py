"""Carry what a policy learned from one run to another, as JSON: a file from elsewhere cannot run code."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from udn_sim.errors import InputError, PolicyError
from udn_sim.policy.guard import GuardedPolicy
from udn_sim.policy.interface import Neighbours

FORMAT_VERSION = 1


def _encoded(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return {"$array": value.ravel().tolist(), "shape": value.shape, "dtype": value.dtype.str}
    if isinstance(value, dict) and not all(isinstance(key, str) for key in value):
        return {"$pairs": [[_encoded(key), _encoded(item)] for key, item in value.items()]}
    if isinstance(value, dict):
        return {key: _encoded(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return {"$tuple": [_encoded(item) for item in value]}
    return [_encoded(item) for item in value] if isinstance(value, list) else value


def _decoded(table: dict[str, Any]) -> Any:
    if "$array" in table:
        return np.array(table["$array"], table["dtype"]).reshape(table["shape"])[()]
    if "$pairs" in table:
        return dict(table["$pairs"])
    return tuple(table["$tuple"]) if "$tuple" in table else table


def _identity(neighbours: Neighbours) -> list[Any]:
    return [round(neighbours.serving.x_m, 1), round(neighbours.serving.y_m, 1)]


def learned_text(policies: list[GuardedPolicy], neighbourhoods: list[Neighbours]) -> str | None:
    """None if the policy keeps no state."""
    states = [policy.call("state") for policy in policies]
    if all(state is None for state in states):
        return None
    cells = [
        {"xy_m": _identity(neighbours), "candidates": neighbours.ids.tolist(), "state": _encoded(state)}
        for neighbours, state in zip(neighbourhoods, states, strict=True)
    ]
    try:
        return json.dumps(
            {"format_version": FORMAT_VERSION, "policy": type(policies[0].policy).__name__, "cells": cells}
        )
    except TypeError as error:
        raise PolicyError(f"policy {policies[0].label}: state() returned what cannot be saved: {error}") from None


class Learned:
    """An earlier run's file. Its candidates replace this run's, since the states are numbered by them."""

    def __init__(self, path: Path, cells_m: np.ndarray) -> None:
        self._name = path.name
        try:
            stored = json.loads(path.read_bytes(), object_hook=_decoded)
            self._policy, self._states = stored["policy"], [cell["state"] for cell in stored["cells"]]
            self.candidates = np.array([cell["candidates"] for cell in stored["cells"]], np.int64)
            stored_m = np.array([cell["xy_m"] for cell in stored["cells"]], float)
            if self.candidates.ndim != 2 or not np.isin(self.candidates, np.arange(len(stored_m))).all():
                raise ValueError
        except (ValueError, KeyError, TypeError, RecursionError, OverflowError, SyntaxError):
            raise InputError(f"ncl.start_from: {path.name} is not the learned.json of a run") from None
        if stored_m.shape != cells_m.shape or not np.allclose(stored_m, cells_m, rtol=0, atol=0.1):
            raise InputError(
                f"ncl.start_from: {path.name} was learned on other sites; keep random sites the same with layout.seed"
            )

    def restore(self, policies: list[GuardedPolicy]) -> None:
        if (name := type(policies[0].policy).__name__) != self._policy:
            raise InputError(f"ncl.start_from: {self._name} was learned by {self._policy}, not by {name}")
        for policy, state in zip(policies, self._states, strict=True):
            if state is not None:
                policy.call("restore", state)
