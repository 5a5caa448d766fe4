"""What every map reader hands over, and what OpenStreetMap's tags mean to us."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import shapely

STOREY_M = 3.0
MAX_HEIGHT_M = 1000.0
HEIGHT_KEYS = ("height", "building:levels")

UNUSABLE = "ways that are unbuilt, underground or indoors"
NO_OUTLINE = "buildings without a complete outline"

_NOT_STREETS = {"proposed", "planned", "construction", "abandoned", "disused", "razed", "no", "corridor", "elevator"}
_NUMBER = r"(\d{1,9}(?:[.,]\d+)?)"
_METRES = re.compile(rf"{_NUMBER} ?(?:m|metres?|meters?)?")
_FEET = re.compile(rf"{_NUMBER} ?(?:'|ft|feet)(?: ?{_NUMBER} ?(?:\"|in))?")
_LEVELS = re.compile(_NUMBER)


@dataclass
class Features:
    """A file's streets and buildings in degrees, not yet repaired or cut to a box."""

    pieces: np.ndarray = field(default_factory=lambda: np.empty((0, 2, 2)))  # [piece, end, lon and lat]
    outlines: list[shapely.Geometry] = field(default_factory=list)
    heights_m: list[float] = field(default_factory=list)
    bounds: tuple[float, float, float, float] | None = None
    skipped: Counter[str] = field(default_factory=Counter)

    def add_building(self, outline: shapely.Geometry, tags: Mapping[str, str]) -> None:
        """The height comes from `height`, or else from `building:levels`."""
        height_m = math.nan
        for key, read_m in zip(HEIGHT_KEYS, (_length_m, _storeys_m), strict=True):
            if text := tags.get(key, "").strip().lower():
                if 0 < (value_m := read_m(text)) <= MAX_HEIGHT_M:
                    height_m = value_m
                    break
                self.skipped[f"unreadable or impossible values of {key}"] += 1
        self.outlines.append(outline)
        self.heights_m.append(height_m)


def is_usable(tags: Mapping[str, str]) -> bool:
    """Whether a street or path exists and is out of doors. A passage through a building counts as that."""
    return not (
        tags.get("highway") in _NOT_STREETS
        or tags.get("tunnel", "no") not in ("no", "building_passage")
        or tags.get("indoor", "no") != "no"
        or tags.get("location") in ("underground", "indoor")
        or all(level.startswith("-") for level in tags.get("level", "0").split(";"))
    )


def stands_above_ground(tags: Mapping[str, str]) -> bool:
    return tags.get("building") != "no" and tags.get("location") != "underground"


def _length_m(text: str) -> float:
    if feet := _FEET.fullmatch(text):
        return 0.3048 * (_number(feet[1]) + _number(feet[2] or "0") / 12)
    return _number(metres[1]) if (metres := _METRES.fullmatch(text)) else math.nan


def _storeys_m(text: str) -> float:
    return STOREY_M * _number(text) if _LEVELS.fullmatch(text) else math.nan


def _number(text: str) -> float:
    return float(text.replace(",", "."))
