"""A user's path-loss function, and the checks on what it returns."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from udn_sim import plugins
from udn_sim.errors import InputError
from udn_sim.radio.path_loss import LargeScale
from udn_sim.schema.base import Plugin

_BY_DISTANCE = ("nlos_db", "los_db", "los_shadowing_db", "los_probability")
# For a user's law, by the end of a field's name. The floor on losses catches a gain that is given in place of one.
_LIMITS = {"shadowing_db": (0, 30), "los_db": (-50, np.inf), "_m": (1, np.inf), "probability": (0, 1)}


def own_law(model: Plugin) -> Callable[..., LargeScale]:
    function = plugins.load(model.kind, "path-loss function", inspect.isfunction)
    plugins.check_options(function, model.options, f"path-loss model {model.kind}")

    def checked(ground_m: np.ndarray, *link: float) -> LargeScale:
        try:
            answer = function(ground_m.copy(), *link, **model.options)
            return _sane_law(answer if isinstance(answer, LargeScale) else LargeScale(answer), ground_m)
        except (Exception, SystemExit) as error:
            raise InputError(f"path-loss model {model.kind} failed: {plugins.describe(error)}") from error

    return checked


def _sane_law(law: LargeScale, ground_m: np.ndarray) -> LargeScale:
    """A user's law with arrays for its lists, or a ValueError that names the field at fault."""
    given = {name: value for name, value in vars(law).items() if name not in ("los_db", "indoor_shadowing")}
    if law.los_db is not None:
        given["los_db"] = law.los_db
    sane: dict[str, Any] = {name: _sane_values(name, value, ground_m) for name, value in given.items()}
    if law.indoor_shadowing is not None:
        if np.shape(law.indoor_shadowing) != (2,):
            raise ValueError("indoor_shadowing must be a pair: a deviation in dB and a distance in metres")
        names = ("indoor_shadowing_db", "indoor_decorrelation_m")
        sane["indoor_shadowing"] = tuple(map(_sane_values, names, law.indoor_shadowing, [ground_m] * 2))
    return replace(law, **sane)


def _sane_values(name: str, given: Any, ground_m: np.ndarray) -> np.ndarray:
    if given is None:
        raise ValueError(f"{name} is None; the function must return the loss in dB at each distance")
    values, by_distance = np.asarray(given, dtype=float), name in _BY_DISTANCE
    if values.shape != () and not (by_distance and values.shape == ground_m.shape):
        raise ValueError(f"{name} must be one number{', or one for each distance' if by_distance else ''}")
    lowest, highest = next(limits for ending, limits in _LIMITS.items() if name.endswith(ending))
    wrong = np.broadcast_to(~(np.isfinite(values) & (values >= lowest) & (values <= highest)), ground_m.shape)
    if wrong.any():
        row = wrong.argmax()
        found = f"{values[row]:g} at {ground_m[row]:.2f} m" if values.ndim else f"{values:g}"
        raise ValueError(f"{name} is {found}, but must be finite and from {lowest:g} to {highest:g}")
    return values
