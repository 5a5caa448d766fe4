"""Path-loss laws, as pure functions of ground distance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import log10

Floats = np.ndarray
_LIGHT_M_S = 3.0e8  # As TR 38.901 rounds it.
_CLOSEST_OUTDOORS_M = 10.0


@dataclass(frozen=True)
class LargeScale:
    """What a law says about a link at each ground distance. Without `los_db` no link has line of sight."""

    nlos_db: Floats
    nlos_shadowing_db: float = 0.0
    nlos_decorrelation_m: float = 25.0
    los_db: Floats | None = None
    los_shadowing_db: Floats | float = 0.0
    los_decorrelation_m: float = 25.0
    los_probability: Floats | float = 0.0
    los_state_decorrelation_m: float = 50.0
    indoor_shadowing: tuple[float, float] | None = None
    """Deviation in dB and decorrelation distance in metres for UEs in buildings."""


def _urban_los_db(
    ground_m: Floats, carrier_ghz: float, bs_height_m: float, ue_height_m: float, at_1m_db: float, slope_db: float
) -> Floats:
    """The two-slope form that UMa and UMi share, with an environment height of 1 m."""
    drop_m = bs_height_m - ue_height_m
    breakpoint_m = 4 * max(bs_height_m - 1, 0.1) * max(ue_height_m - 1, 0.1) * carrier_ghz * 1e9 / _LIGHT_M_S
    direct_m = np.hypot(ground_m, drop_m)
    beyond_db = (40 - slope_db) * log10(np.maximum(direct_m / np.hypot(breakpoint_m, drop_m), 1))
    return at_1m_db + slope_db * log10(direct_m) + 20 * log10(carrier_ghz) + beyond_db


def _urban_los_probability(ground_m: Floats, decay_m: float) -> Floats:
    near = 18 / np.maximum(ground_m, 18)
    return near + (1 - near) * np.exp(-ground_m / decay_m)


def umi(ground_m: Floats, carrier_ghz: float, bs_height_m: float, ue_height_m: float) -> LargeScale:
    """UMi street canyon: TR 38.901 Tables 7.4.1-1, 7.4.2-1 and 7.5-6. Closer UEs are held at 10 m."""
    ground_m = np.maximum(ground_m, _CLOSEST_OUTDOORS_M)
    direct_m = np.hypot(ground_m, bs_height_m - ue_height_m)
    los_db = _urban_los_db(ground_m, carrier_ghz, bs_height_m, ue_height_m, 32.4, 21)
    nlos_db = 22.4 + 35.3 * log10(direct_m) + 21.3 * log10(carrier_ghz) - 0.3 * (ue_height_m - 1.5)
    probability = _urban_los_probability(ground_m, 36)
    return LargeScale(np.maximum(los_db, nlos_db), 7.82, 13, los_db, 4, 10, probability, 50, (7, 7))


def uma(ground_m: Floats, carrier_ghz: float, bs_height_m: float, ue_height_m: float) -> LargeScale:
    """UMa, from the same tables. The environment height, random for UEs above 13 m, is always 1 m here."""
    ground_m = np.maximum(ground_m, _CLOSEST_OUTDOORS_M)
    direct_m = np.hypot(ground_m, bs_height_m - ue_height_m)
    los_db = _urban_los_db(ground_m, carrier_ghz, bs_height_m, ue_height_m, 28, 22)
    nlos_db = 13.54 + 39.08 * log10(direct_m) + 20 * log10(carrier_ghz) - 0.6 * (ue_height_m - 1.5)
    high_up = (np.clip(ue_height_m - 13, 0, 10) / 10) ** 1.5 * 1.25 * (ground_m / 100) ** 3 * np.exp(-ground_m / 150)
    probability = np.minimum(_urban_los_probability(ground_m, 63) * (1 + high_up), 1)
    return LargeScale(np.maximum(los_db, nlos_db), 6, 50, los_db, 4, 37, probability, 50, (7, 7))


def rma(
    ground_m: Floats,
    carrier_ghz: float,
    bs_height_m: float,
    ue_height_m: float,
    *,
    building_height_m: float = 5,
    street_width_m: float = 20,
) -> LargeScale:
    """RMa, from the same tables. Antennas lower than 1 m are held there."""
    ground_m = np.maximum(ground_m, _CLOSEST_OUTDOORS_M)
    bs_height_m, ue_height_m, roofs_m = max(bs_height_m, 1), max(ue_height_m, 1), building_height_m
    direct_m = np.hypot(ground_m, bs_height_m - ue_height_m)
    breakpoint_m = 2 * np.pi * bs_height_m * ue_height_m * carrier_ghz * 1e9 / _LIGHT_M_S
    near_m = np.where(ground_m <= breakpoint_m, direct_m, breakpoint_m)
    los_db = (
        20 * log10(40 * np.pi * near_m * carrier_ghz / 3)
        + min(0.03 * roofs_m**1.72, 10) * log10(near_m)
        - min(0.044 * roofs_m**1.72, 14.77)
        + 0.002 * near_m * log10(roofs_m)
        + 40 * log10(direct_m / near_m)
    )
    nlos_db = (
        161.04
        - 7.1 * log10(street_width_m)
        + 7.5 * log10(roofs_m)
        - (24.37 - 3.7 * (roofs_m / bs_height_m) ** 2) * log10(bs_height_m)
        + (43.42 - 3.1 * log10(bs_height_m)) * (log10(direct_m) - 3)
        + 20 * log10(carrier_ghz)
        - (3.2 * log10(11.75 * ue_height_m) ** 2 - 4.97)
    )
    los_shadowing_db = np.where(ground_m <= breakpoint_m, 4.0, 6.0)
    probability = np.exp(-(ground_m - 10) / 1000)
    return LargeScale(np.maximum(los_db, nlos_db), 8, 120, los_db, los_shadowing_db, 37, probability, 60, (8, 120))


def _office(ground_m: Floats, carrier_ghz: float, drop_m: float, los_probability: Floats) -> LargeScale:
    direct_m = np.maximum(np.hypot(ground_m, drop_m), 1)
    los_db = 32.4 + 17.3 * log10(direct_m) + 20 * log10(carrier_ghz)
    nlos_db = 17.3 + 38.3 * log10(direct_m) + 24.9 * log10(carrier_ghz)
    return LargeScale(np.maximum(los_db, nlos_db), 8.03, 6, los_db, 3, 10, np.minimum(los_probability, 1), 10)


def open_office(ground_m: Floats, carrier_ghz: float, bs_height_m: float, ue_height_m: float) -> LargeScale:
    """InH with the open office's LOS probability, from the same tables. Closer UEs are held at 1 m."""
    probability = np.where(ground_m <= 49, np.exp(-(ground_m - 5) / 70.8), 0.54 * np.exp(-(ground_m - 49) / 211.7))
    return _office(ground_m, carrier_ghz, bs_height_m - ue_height_m, probability)


def mixed_office(ground_m: Floats, carrier_ghz: float, bs_height_m: float, ue_height_m: float) -> LargeScale:
    """InH with the mixed office's LOS probability."""
    probability = np.where(ground_m < 6.5, np.exp(-(ground_m - 1.2) / 4.7), 0.32 * np.exp(-(ground_m - 6.5) / 32.6))
    return _office(ground_m, carrier_ghz, bs_height_m - ue_height_m, probability)


_TR36814_DECORRELATION_M = 25 / np.log(2)  # The TR gives the distance at which correlation halves.


def tr36814_macro(ground_m: Floats, carrier_ghz: float, bs_height_m: float, ue_height_m: float) -> LargeScale:
    """TR 36.814 Annex A, for 2 GHz whatever the carrier. Closer UEs are held at 35 m."""
    return LargeScale(128.1 + 37.6 * log10(np.maximum(ground_m, 35) / 1e3), 8, _TR36814_DECORRELATION_M)


def tr36814_pico(ground_m: Floats, carrier_ghz: float, bs_height_m: float, ue_height_m: float) -> LargeScale:
    """The same for pico cells. Closer UEs are held at 10 m."""
    return LargeScale(140.7 + 36.7 * log10(np.maximum(ground_m, 10) / 1e3), 10, _TR36814_DECORRELATION_M)


def log_distance(
    ground_m: Floats,
    carrier_ghz: float,
    bs_height_m: float,
    ue_height_m: float,
    *,
    exponent: float,
    loss_at_1m_db: float,
    shadowing_db: float,
    decorrelation_m: float,
) -> LargeScale:
    direct_m = np.maximum(np.hypot(ground_m, bs_height_m - ue_height_m), 1)
    return LargeScale(loss_at_1m_db + 10 * exponent * log10(direct_m), shadowing_db, decorrelation_m)


LAWS: dict[str, Callable[..., LargeScale]] = {
    "umi": umi,
    "uma": uma,
    "rma": rma,
    "inh": open_office,
    "inh-mixed": mixed_office,
    "tr36814-macro": tr36814_macro,
    "tr36814-pico": tr36814_pico,
    "log-distance": log_distance,
}
