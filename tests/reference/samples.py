"""One tick's fading, measurement error and SINR. Only the random tables and the keys come from the product."""

import numpy as np

NOISE_MW = 15e3 * 10 ** ((-174 + 9) / 10)
STEPS_PER_WAVELENGTH, LANE_STRIDE, ERROR_COUNT = 32, 81_007, 4096


def splitmix64(key, counter):
    word = (int(key) + counter * 0x9E3779B97F4A7C15) % 2**64
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
    return word ^ word >> 31


def fading_db(trace, banks, travelled_m, carriers_ghz, steady_share=0.0):
    """By cell, for one UE: the mean over branches of |sqrt(s) + sqrt(1 - s) g|², with a steady share s."""
    starts = {
        cell: int(bank["key"]) + lane * LANE_STRIDE for bank in banks for lane, cell in enumerate(bank["cell"].tolist())
    }
    steps = (travelled_m * STEPS_PER_WAVELENGTH * carriers_ghz / 0.299792458).astype(int).tolist()
    places = [(starts[cell] + step) % trace.shape[1] for cell, step in enumerate(steps)]
    power, in_phase = trace[:, places].astype(float)
    beat = 2 * np.sqrt(steady_share * (1 - steady_share)) * in_phase
    return 10 * np.log10(steady_share + (1 - steady_share) * power + beat)


def error_db(errors_db, bank_key, lane, tick):
    return errors_db[(splitmix64(bank_key, tick) + lane) % ERROR_COUNT]


def sinr_db(rsrp_dbm, carriers_ghz, activity):
    """By cell, against every other cell on its carrier."""
    powers_mw = 10 ** (np.asarray(rsrp_dbm, float) / 10)
    totals_mw = {ghz: powers_mw[carriers_ghz == ghz].sum() for ghz in set(carriers_ghz)}
    others_mw = np.array([totals_mw[ghz] for ghz in carriers_ghz]) - powers_mw
    return 10 * np.log10(powers_mw / (activity * others_mw + NOISE_MW))
