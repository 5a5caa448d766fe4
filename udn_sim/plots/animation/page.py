"""The replay as one HTML file that needs no network."""

import html
import json
from dataclasses import asdict
from string import Template
from typing import Any

import numpy as np
import pandas as pd
import shapely

from udn_sim.plots.animation.scene import Budget, Scene
from udn_sim.plots.names import cell_names
from udn_sim.plots.pages import allowed, asset
from udn_sim.results.binning import places_of
from udn_sim.results.run import Run
from udn_sim.results.wording import headline

_MOST_CORNERS = 60_000  # Of the buildings, and again of the streets.
_LONGEST_NAME = 80


def budget(run: Run) -> Budget:
    return Budget(window_s=60, ues=300, events=60_000, step_s=0.25, most_steps=20_000)


def _decimetres(metres: np.ndarray) -> list[Any]:
    """Nested lists of whole numbers, which are short in JSON, with None for NaN."""
    return np.where(np.isnan(metres), np.array(None), np.rint(10 * np.nan_to_num(metres)).astype(int)).tolist()


def _milliseconds(scene: Scene, times_s: pd.Series) -> list[int]:
    """Since the window's start. What began earlier stays negative, and what ends later stays beyond the end."""
    from_s, until_s = scene.times_s[[0, -1]]
    return np.floor(1000 * (np.minimum(times_s.to_numpy(float), until_s + 1) - from_s) + 1e-6).astype(int).tolist()


def _lines(shapes: np.ndarray, corner_m: np.ndarray) -> list[list[int]]:
    """Each as x, y, x, y and so on. Of a large city only the longest lines are kept."""
    shapes = shapely.simplify(shapes[np.argsort(-shapely.length(shapes), kind="stable")], 0.3)
    kept = shapes[np.cumsum(shapely.get_num_coordinates(shapes)) <= _MOST_CORNERS]
    return [_decimetres((shapely.get_coordinates(shape) - corner_m).ravel()) for shape in kept]


def _map(scene: Scene) -> dict[str, Any]:
    cells, scenery, corner_m = scene.run.cells, scene.run.scenery, scene.frame.corner_m
    tiers, tier_names = pd.factorize(cells.tier)
    return {
        "size_dm": _decimetres(scene.frame.size_m),
        "shifts_dm": _decimetres(scene.area.shifts_m),
        "area_dm": _lines(shapely.get_rings(scenery.area), corner_m),
        "buildings_dm": _lines(shapely.get_rings(scenery.buildings), corner_m),
        "streets_dm": _lines(scenery.streets, corner_m),
        "tiers": tier_names.tolist(),
        "cells": {
            "place_dm": _decimetres(places_of(cells) - corner_m),
            "name": cell_names(cells, _LONGEST_NAME),
            "tier": tiers.tolist(),
            "azimuth_deg": [None if np.isnan(azimuth) else round(azimuth) for azimuth in cells.azimuth_deg],
        },
    }


def _data(scene: Scene) -> dict[str, Any]:
    """Tables go by column. In them a UE is its place in `ues`, a style its place in `styles`, and likewise a note."""
    notes, note_texts = pd.factorize(scene.marks.note)
    return _map(scene) | {
        "from_s": scene.times_s[0],
        "length_ms": max(round(1000 * np.ptp(scene.times_s)), 1),
        "styles": [{"name": name, **asdict(style)} for name, style in scene.styles.items()],
        "notes": note_texts.tolist(),
        "ues": scene.ues.tolist(),
        "followed": scene.followed,
        "tracks_dm": [_decimetres(track_m.ravel()) for track_m in scene.places_m - scene.frame.corner_m],
        "marks": {
            "style": pd.Index(scene.styles).get_indexer(scene.marks["style"]).tolist(),
            "ue": scene.ues.searchsorted(scene.marks.ue).tolist(),
            "cell": scene.marks.cell.tolist(),
            "start_ms": _milliseconds(scene, scene.marks.start_s),
            "end_ms": _milliseconds(scene, scene.marks.end_s),
            "note": notes.tolist(),
        },
        "rounds": {
            "ue": scene.ues.searchsorted(scene.rounds.ue).tolist(),
            "start_ms": _milliseconds(scene, scene.rounds.time_s),
            "end_ms": _milliseconds(scene, scene.rounds.scan_end_s),
            "cells": [cells.tolist() for cells in scene.rounds.proposed],
        },
    }


def rendered(scene: Scene) -> bytes:
    style = asset("animation/page.css")
    script = "".join(asset(f"animation/{name}.js") for name in ("scene", "map", "panel", "player"))
    page = Template(asset("animation/page.html")).substitute(
        policy=f"default-src 'none'; base-uri 'none'; form-action 'none'; "
        f"style-src {allowed(style)}; script-src {allowed(script)}",
        title=html.escape(headline(scene.run.summary)),
        extent=html.escape(scene.extent),
        style=style,
        script=script,
        # Without "<", no name can end the element that holds the data.
        data=json.dumps(_data(scene), separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
    )
    return page.encode()
