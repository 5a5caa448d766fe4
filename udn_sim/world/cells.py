"""The table of cells: sites from each group's layout, split into sectors, with every parameter filled in."""

import numpy as np
import pandas as pd

from udn_sim.draws import generator
from udn_sim.errors import InputError
from udn_sim.schema.cells import CellGroup
from udn_sim.schema.layouts import AlongStreets, Hex, Poisson
from udn_sim.schema.limits import MAX_CARRIERS, MAX_CELLS
from udn_sim.schema.propagation import Sector
from udn_sim.schema.scenario import Scenario
from udn_sim.world import sites
from udn_sim.world.ground import Ground

_FROM_ROW_OR_GROUP = ("height_m", "power_dbm", "carrier_ghz", "capacity")
_MILLIMETRE_WAVE_GHZ = 24


def layout_seed(scenario: Scenario, group: CellGroup) -> int:
    return scenario.seed if group.layout.seed is None else group.layout.seed


def place_cells(scenario: Scenario, ground: Ground) -> pd.DataFrame:
    """One row a cell. `azimuth_deg` is NaN for an omnidirectional one."""
    tables = []
    for index, group in enumerate(scenario.cells):
        try:
            tables.append(_group_cells(scenario, index, ground.layers.sites.get(index), ground))
        except InputError as error:
            raise InputError(f"cells.{index}.layout: {error}") from None
        if (count := sum(map(len, tables))) > MAX_CELLS:
            raise InputError(
                f"cells: {count:,} cells with group {group.tier or index}, over the limit of {MAX_CELLS:,}"
            )
    cells = pd.concat(tables, ignore_index=True)
    if cells.empty:
        raise InputError("cells: no site falls in the area; raise the density or enlarge the area")
    if cells.carrier_ghz.nunique() > MAX_CARRIERS:
        raise InputError(f"cells: {cells.carrier_ghz.nunique()} different carriers, over the limit of {MAX_CARRIERS}")
    if cells.groupby("carrier_ghz").subcarrier_khz.nunique().max() > 1:
        raise InputError("cells: groups on one carrier need the same subcarrier_khz")
    cells.insert(0, "cell", np.arange(len(cells)))
    cells.insert(1, "site", cells.groupby(["x_m", "y_m"], sort=False).ngroup())
    if projection := ground.layers.projection:
        projected = projection.to_degrees(cells[["x_m", "y_m"]].to_numpy())
        for column, values in zip(("lon", "lat"), projected.T, strict=True):
            cells[column] = cells[column].fillna(pd.Series(values)) if column in cells else values
    return cells


def _group_cells(scenario: Scenario, index: int, rows: pd.DataFrame | None, ground: Ground) -> pd.DataFrame:
    group = scenario.cells[index]
    if rows is None:
        rng = generator(layout_seed(scenario, group), "sites", index)
        rows = pd.DataFrame(_generated_sites(group, ground, rng), columns=["x_m", "y_m"])
    rows = _split_into_sectors(rows, group)
    for column in _FROM_ROW_OR_GROUP:
        rows[column] = _column(rows, column).fillna(getattr(group, column))
    return rows.astype({"capacity": int}).assign(
        group=index,
        tier=group.tier or f"tier-{index}",
        bandwidth_mhz=group.bandwidth_mhz,
        subcarrier_khz=group.subcarrier_khz or np.where(rows.carrier_ghz < _MILLIMETRE_WAVE_GHZ, 15.0, 120.0),
        cost=scenario.ncl.cost if group.cost is None else group.cost,
        offset_db=group.offset_db,
    )


def _generated_sites(group: CellGroup, ground: Ground, rng: np.random.Generator) -> np.ndarray:
    layout = group.layout
    if isinstance(layout, Hex):
        return sites.hex_sites(layout, ground.area)
    if isinstance(layout, Poisson):
        return sites.poisson_sites(layout, ground.area, rng)
    assert isinstance(layout, AlongStreets) and ground.city.streets
    return sites.street_sites(layout, ground.city.streets, rng)


def _column(rows: pd.DataFrame, name: str) -> pd.Series:
    return rows[name].astype(float) if name in rows else pd.Series(np.nan, index=rows.index)


def _split_into_sectors(rows: pd.DataFrame, group: CellGroup) -> pd.DataFrame:
    """A row with an azimuth is one sector; a row without one gets the group's antenna."""
    antenna = group.antenna
    azimuth_deg = _column(rows, "azimuth_deg") * (np.nan if antenna.kind == "omni" else 1)
    tilt_deg = _column(rows, "tilt_deg").fillna(antenna.tilt_deg if isinstance(antenna, Sector) else 0.0)
    rows = rows.assign(azimuth_deg=azimuth_deg, tilt_deg=tilt_deg)
    if isinstance(antenna, Sector):
        rows = rows.loc[rows.index.repeat(np.where(azimuth_deg.isna(), antenna.sectors, 1))]
        turn_deg = rows.groupby(level=0).cumcount().to_numpy() * 360 / antenna.sectors
        rows["azimuth_deg"] = np.where(rows.azimuth_deg.isna(), antenna.azimuth_deg + turn_deg, rows.azimuth_deg)
    return rows.assign(azimuth_deg=rows.azimuth_deg % 360).reset_index(drop=True)
