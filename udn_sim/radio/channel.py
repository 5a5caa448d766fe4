"""Build the kernels' view of a world."""

from functools import cached_property
from pathlib import Path

import numpy as np

from udn_sim.draws import keys
from udn_sim.errors import InputError
from udn_sim.formats.radio_maps import read_radio_map
from udn_sim.radio import fields, laws, sight, tracking
from udn_sim.radio.penetration import penetration_db
from udn_sim.radio.records import BANK, CELL, CHANNEL_SETTINGS, LANES, Channel, allocate
from udn_sim.schema.limits import MAX_MEMORY_BYTES
from udn_sim.schema.radio import NoFading, Rician
from udn_sim.world.world import World

_LIGHT_M_S = 299_792_458.0
_THERMAL_DBM_HZ = -174.0
_USED_BANDWIDTH = 0.9
_ABRUPT = 1e6
_CORNER_DB = 20.0
_LINKS_AT_ONCE = 1_000_000
_TYPICAL_PLACES_PER_CELL = 150


def banks_per_ue(world: World) -> int:
    return len(tracking.bank_carriers(world.cells.carrier_ghz.to_numpy(), world.scenario.radio.tracked_cells))


def _require_room_for_links(world: World) -> None:
    if len(world.ues) * (banks := banks_per_ue(world)) * BANK.itemsize > MAX_MEMORY_BYTES:
        raise InputError(
            f"ues: {len(world.ues):,} UEs with {banks * LANES:,} links each need more than the limit of "
            f"{MAX_MEMORY_BYTES // 2**30} GiB; use fewer UEs, carriers or radio.tracked_cells"
        )


class Propagation:
    """The channel of one world, and what can be asked of it without running UEs."""

    def __init__(self, world: World) -> None:
        _require_room_for_links(world)
        self.world = world
        scenario, cells, ues = world.scenario, world.cells, world.ues.table
        self.carriers_ghz, carrier_of_cell = np.unique(cells.carrier_ghz, return_inverse=True)
        kinds, kind_of_ue = np.unique(ues[["height_m", "indoors"]].to_numpy(float), axis=0, return_inverse=True)
        self.kind_of_ue = kind_of_ue.ravel()
        self.walls_db = np.column_stack([penetration_db(scenario.ues, ues, ghz) for ghz in self.carriers_ghz])
        settings, records = self._settings(len(kinds)), self._cell_records()
        records["carrier"] = carrier_of_cell
        records["profile"], law_records, law_table = laws.tabulate(scenario, cells, kinds)
        settings["los_shadowing_varies"] = np.isnan(law_records["los_shadowing_db"]).any()
        channel = Channel(
            settings,
            records,
            law_records,
            law_table,
            tile=fields.with_next_row(fields.gaussian_tile(scenario.seed)),
            fading=self._fading(),
            errors_db=fields.measurement_errors_db(scenario.seed, scenario.measurement.error_db),
            shifts_m=world.area.shifts_m.astype(float),
            sight=self._sight(settings[0], records, kinds[:, 0]),
            map_db=self._map_db(settings[0]),
            tracked=np.zeros((1, 1, LANES), np.int32),
            far_mw=np.zeros((1, 1), np.float32),
        )
        self.channel = tracking.with_tiles(channel, world.area.size_m, scenario.radio.tracked_cells)

    def rsrp_dbm(self, xy_m: np.ndarray, ue_kind: int = 0) -> np.ndarray:
        """Mean RSRP of every cell, before any wall, for the lowest UEs unless told otherwise: [place, cell]."""
        order = np.argsort(self.channel.cells["carrier"], kind="stable")
        powers_mw = tracking.survey(self.channel, xy_m - self.world.area.centre_m, order, ue_kind)
        return 10 * np.log10(powers_mw[:, np.argsort(order)])

    def sinr_db(self, rsrp_dbm: np.ndarray) -> np.ndarray:
        """From the mean RSRP of every cell, [place, cell]. Activity that follows load counts as full."""
        cells, noise_mw = self.channel.cells, self.channel.settings[0]["noise_mw"]
        sent_mw, carriers = 10 ** (rsrp_dbm.astype(float) / 10) * cells["activity"], cells["carrier"]
        carrier_mw = sent_mw @ np.eye(len(self.carriers_ghz))[carriers]
        return rsrp_dbm - 10 * np.log10((carrier_mw[:, carriers] - sent_mw).clip(0) + noise_mw[carriers])

    def coverage(self, xy_m: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """At each place: the strongest cell, its mean RSRP in dBm and its mean SINR in dB."""
        best = []
        for places_m in np.array_split(xy_m, len(xy_m) * len(self.world.cells) // _LINKS_AT_ONCE + 1):
            rsrp_dbm = self.rsrp_dbm(places_m)
            strongest = np.arange(len(places_m)), rsrp_dbm.argmax(axis=1)
            best.append((strongest[1], rsrp_dbm[strongest], self.sinr_db(rsrp_dbm)[strongest]))
        cells, rsrp_dbm, sinr_db = map(np.concatenate, zip(*best, strict=True))
        return cells, rsrp_dbm, sinr_db

    @cached_property
    def typical_ranking(self) -> tuple[np.ndarray, np.ndarray]:
        """The four strongest cells, and their mean RSRP in dBm, at places where UEs can be: two of [place, rank]."""
        places_m = self.world.typical_places(int(np.clip(_TYPICAL_PLACES_PER_CELL * len(self.world.cells), 4e3, 4e5)))
        tracked_cells = self.world.scenario.radio.tracked_cells
        cells, powers_mw = tracking.strongest(self.channel, places_m - self.world.area.centre_m, tracked_cells, 4)
        return cells, 10 * np.log10(np.maximum(powers_mw, 1e-30))

    def best_rsrp_dbm(self, percentile: float) -> float:
        """A percentile of the best cell's mean RSRP, behind the UEs' walls."""
        cells, rsrp_dbm = self.typical_ranking
        ues = np.arange(len(cells)) * len(self.walls_db) // len(cells)
        walls_db = self.walls_db[ues, self.channel.cells["carrier"][cells[:, 0]]]
        return round(float(np.percentile(rsrp_dbm[:, 0] - walls_db, percentile)), 1)

    def _settings(self, ue_kinds: int) -> np.ndarray:
        radio, cells = self.world.scenario.radio, self.world.cells
        settings = np.zeros(1, CHANNEL_SETTINGS)
        entry, carriers = settings[0], slice(len(self.carriers_ghz))
        wavelengths_m = _LIGHT_M_S / (self.carriers_ghz * 1e9)
        subcarriers_hz = 1e3 * cells.groupby("carrier_ghz").subcarrier_khz.first().to_numpy()
        entry["ue_kinds"], entry["has_sectors"] = ue_kinds, cells.azimuth_deg.notna().any()
        entry["los_steepness"][carriers] = np.sqrt(20 / wavelengths_m) if radio.los == "soft" else _ABRUPT
        entry["site_correlation"] = radio.site_correlation
        entry["shadow_db_per_m"] = _CORNER_DB / (radio.corner_m if radio.los == "soft" else 1)
        entry["noise_mw"][carriers] = subcarriers_hz * 10 ** ((_THERMAL_DBM_HZ + radio.noise_figure_db) / 10)
        entry["fading_steps_per_m"][carriers] = fields.FADING_STEPS_PER_WAVELENGTH / wavelengths_m
        if isinstance(radio.fading, Rician):
            entry["direct_share"] = 1 / (1 + 10 ** (-radio.fading.k_db / 10))
        return settings

    def _cell_records(self) -> np.ndarray:
        scenario, cells = self.world.scenario, self.world.cells
        records = allocate(len(cells), CELL)
        sectors = [laws.sector_of(group) for group in scenario.cells]
        group, sectored = cells.group.to_numpy(), cells.azimuth_deg.notna().to_numpy()
        subcarriers = _USED_BANDWIDTH * 1e3 * cells.bandwidth_mhz / cells.subcarrier_khz
        records["x_m"], records["y_m"] = (self.world.cells_m - self.world.area.centre_m).T
        records["power_dbm"] = cells.power_dbm - 10 * np.log10(subcarriers)
        records["azimuth"] = np.radians((cells.azimuth_deg.fillna(0) + 180) % 360 - 180)
        records["narrowness"] = sectored * 12 / np.radians([sector.beamwidth_deg for sector in sectors])[group] ** 2
        records["front_to_back_db"] = np.array([sector.front_to_back_db for sector in sectors])[group]
        records["activity"] = scenario.radio.first_activity
        records["site_key"] = keys(scenario.seed, "site fields", len(cells))[cells.site].astype(np.uint32)
        records["offset_db"], records["cost"] = cells.offset_db, cells.cost
        records["cost_spread"] = np.minimum(scenario.ncl.cost_spread, np.minimum(cells.cost, 1 - cells.cost))
        return records

    def _fading(self) -> np.ndarray:
        scenario = self.world.scenario
        if isinstance(scenario.radio.fading, NoFading):
            return fields.by_lane(np.ones((2, fields.FADING_LENGTH), np.float32))
        return fields.by_lane(fields.fading_trace(scenario.seed, scenario.radio.fading.branches))

    def _sight(self, settings: np.void, records: np.ndarray, ue_heights_m: np.ndarray) -> np.ndarray:
        world, radio = self.world, self.world.scenario.radio
        if not len(world.city.footprints) or radio.los not in ("soft", "hard") or radio.map:
            return np.zeros(1, np.uint8)
        masts_m, mast_of_cell = np.unique(world.cells[["x_m", "y_m", "height_m"]], axis=0, return_inverse=True)
        span_m = np.ptp(np.vstack([world.cells_m, np.reshape(world.area.shape.bounds, (2, 2))]), axis=0)
        reach_m = min(float(np.hypot(*span_m)), sight.LONGEST_REACH_M)
        records["mast"], settings["has_buildings"], settings["sight_reach_m"] = mast_of_cell.ravel(), True, reach_m
        return sight.shadow_depths(world.city, masts_m, ue_heights_m, reach_m).ravel()

    def _map_db(self, settings: np.void) -> np.ndarray:
        world = self.world
        if world.scenario.radio.map is None:
            return np.zeros((1, 2, 2), np.float32)
        radio_map = read_radio_map(Path(world.scenario.radio.map), len(world.cells), world.area.shape.bounds)
        settings["has_map"], settings["map_step_m"] = True, radio_map.step_m
        settings["map_corner_m"] = radio_map.origin_m - world.area.centre_m
        return radio_map.gain_db
