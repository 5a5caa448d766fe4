"""Mean RSRP of UMi cells, TR 38.901 7.3, 7.4 and 7.6.3. Only the random tile and the keys come from the product."""

import numpy as np
from scipy import ndimage, stats

from udn_sim.draws import keys

SIDE, TEXELS_PER_DECORRELATION, STEPS_PER_SIGMA = 512, 10, 32
STATE, LOS, NLOS = 0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35


def umi_loss_db(ground_m, ghz, bs_m, ue_m):
    """With and without line of sight, Table 7.4.1-1."""
    ground_m = np.maximum(ground_m, 10)
    direct_m = np.sqrt(ground_m**2 + (bs_m - ue_m) ** 2)
    break_m = 4 * (bs_m - 1) * (ue_m - 1) * ghz * 1e9 / 3e8
    near_db = 32.4 + 21 * np.log10(direct_m) + 20 * np.log10(ghz)
    far_db = 32.4 + 40 * np.log10(direct_m) + 20 * np.log10(ghz) - 9.5 * np.log10(break_m**2 + (bs_m - ue_m) ** 2)
    los_db = np.where(ground_m <= break_m, near_db, far_db)
    return los_db, np.maximum(los_db, 22.4 + 35.3 * np.log10(direct_m) + 21.3 * np.log10(ghz) - 0.3 * (ue_m - 1.5))


def umi_los_probability(ground_m):
    return np.where(ground_m <= 18, 1, 18 / ground_m + (1 - 18 / ground_m) * np.exp(-ground_m / 36))


def element_gain_db(zenith_deg, azimuth_deg):
    vertical_db = np.minimum(12 * ((zenith_deg - 90) / 65) ** 2, 30)
    horizontal_db = np.minimum(12 * (((azimuth_deg + 180) % 360 - 180) / 65) ** 2, 30)
    return 8 - np.minimum(vertical_db + horizontal_db, 30)


def field(tile, site_key, name, offsets_m, decorrelation_m):
    """A bilinear read of the tile, scaled to make up for the variance that blending loses on average."""
    row, column = divmod((int(site_key) * name % 2**32) >> 14, SIDE)
    east, north = offsets_m.T * TEXELS_PER_DECORRELATION / decorrelation_m
    steps = ndimage.map_coordinates(tile, [row + north, column + east], order=1, mode="grid-wrap")
    variance = (4 + 4 * np.exp(-1 / TEXELS_PER_DECORRELATION) + np.exp(-np.sqrt(2) / TEXELS_PER_DECORRELATION)) / 9
    return (steps - 127.5) / STEPS_PER_SIGMA / np.sqrt(variance)


def nearest_offsets_m(site_m, xy_m, torus_m):
    offsets_m = xy_m - site_m
    return offsets_m if torus_m is None else offsets_m - torus_m * np.round(offsets_m / torus_m)


def rsrp_dbm(propagation, xy_m):
    """[place, cell], for outdoor UEs at 1.5 m and 20 MHz of 15 kHz subcarriers."""
    scenario, cells = propagation.world.scenario, propagation.world.cells
    tile = (propagation.channel.tile & 255).reshape(SIDE, SIDE + 1)[:, :SIDE].astype(float)
    site_keys = keys(scenario.seed, "site fields", len(cells)).astype(np.uint32)
    torus_m = np.array([scenario.area.width_m, scenario.area.height_m]) if scenario.area.wrap_around else None
    columns = []
    for cell in cells.itertuples():
        key, offsets_m = site_keys[cell.site], nearest_offsets_m([cell.x_m, cell.y_m], xy_m, torus_m)
        ground_m = np.hypot(*offsets_m.T)
        los_db, nlos_db = umi_loss_db(ground_m, cell.carrier_ghz, cell.height_m, 1.5)
        if scenario.radio.shadowing:
            los_db = los_db - 4 * field(tile, key, LOS, offsets_m, 10)
            nlos_db = nlos_db - 7.82 * field(tile, key, NLOS, offsets_m, 13)
        margin = field(tile, key, STATE, offsets_m, 50) + stats.norm.ppf(umi_los_probability(ground_m))
        soft = 0.5 + np.arctan(np.sqrt(20 * cell.carrier_ghz / 0.299792458) * margin) / np.pi
        state = {"soft": soft, "hard": margin > 0, "always": 1, "never": 0}[scenario.radio.los]
        gain_db = 10 * np.log10(state**2 * 10 ** (-los_db / 10) + (1 - state**2) * 10 ** (-nlos_db / 10))
        if not np.isnan(cell.azimuth_deg):
            zenith_deg = 90 + np.degrees(np.arctan2(cell.height_m - 1.5, ground_m))
            gain_db += element_gain_db(zenith_deg, np.degrees(np.arctan2(*offsets_m.T)) - cell.azimuth_deg)
        columns.append(cell.power_dbm - 10 * np.log10(1200) + gain_db)
    return np.column_stack(columns)
