"""The part of a sector's pattern that depends on elevation, TR 38.901 7.3. The kernel adds the horizontal part."""

import numpy as np

from udn_sim.schema.propagation import Sector

_DEEPEST_NULL_DB = -50.0


def vertical_attenuation_db(below_horizon_deg: np.ndarray, antenna: Sector, tilt_deg: float) -> np.ndarray:
    """Table 7.3-1. In a column the elements face the horizon, and the tilt steers the column."""
    off_axis_deg = below_horizon_deg - (tilt_deg if antenna.elements == 1 else 0)
    return np.minimum(12 * (off_axis_deg / antenna.vertical_beamwidth_deg) ** 2, antenna.side_lobe_db)


def array_gain_db(below_horizon_deg: np.ndarray, elements: int, tilt_deg: float) -> np.ndarray:
    """Eq. 7.3-1 for elements half a wavelength apart; the peak is 10 lg(elements)."""
    phase_step = np.pi * (np.sin(np.radians(below_horizon_deg)) - np.sin(np.radians(tilt_deg)))
    field = np.exp(1j * np.outer(phase_step, np.arange(elements))).sum(axis=1)
    return 10 * np.log10(np.maximum(np.abs(field) ** 2 / elements, 10 ** (_DEEPEST_NULL_DB / 10)))
