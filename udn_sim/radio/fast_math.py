"""Single-precision functions written as polynomials, since calls to libm stop a loop from vectorising."""

from collections.abc import Callable

import numpy as np
from numpy import float32, int32
from numpy.polynomial import Chebyshev, Polynomial

from udn_sim.compiled import inlined


def _fit(function: Callable[[np.ndarray], np.ndarray], low: float, high: float, degree: int) -> tuple[float32, ...]:
    """Coefficients, highest power first."""
    return tuple(map(float32, Chebyshev.interpolate(function, degree, [low, high]).convert(kind=Polynomial).coef[::-1]))


_DB_PER_OCTAVE = float32(10 * np.log10(2))
_OCTAVES_PER_DB = float32(1 / _DB_PER_OCTAVE)
_SQRT_HALF_BITS = float32(np.sqrt(0.5)).view(int32)
_DB_NEAR_ONE = _fit(lambda t: 10 * np.log10(1 + t), np.sqrt(0.5) - 1, np.sqrt(2) - 1, 5)
_EXP2_OF_FRACTION = _fit(np.exp2, 0, 1, 4)
_ATAN_OVER_X = _fit(lambda square: np.arctan(np.sqrt(square)) / np.sqrt(square), 0, 1, 5)
PI = float32(np.pi)
ZERO, HALF, ONE = float32(0), float32(0.5), float32(1)


@inlined
def _horner(coefficients: tuple[float32, ...], x: float32) -> float32:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@inlined
def greater(a: float32, b: float32) -> float32:
    return a if a > b else b


@inlined
def lesser(a: float32, b: float32) -> float32:
    return a if a < b else b


@inlined
def to_db(ratio: float32) -> float32:
    """10 lg(ratio), within 0.0002 dB."""
    bits = float32(ratio).view(int32)
    octaves = int32(int32(bits - _SQRT_HALF_BITS) >> 23)
    mantissa = int32(bits - int32(octaves << 23)).view(float32)
    return float32(octaves) * _DB_PER_OCTAVE + _horner(_DB_NEAR_ONE, mantissa - ONE)


@inlined
def from_db(level_db: float32) -> float32:
    """10^(level/10), within 0.0001 dB, held between -250 and 100 dB."""
    octaves = lesser(greater(level_db, float32(-250)), float32(100)) * _OCTAVES_PER_DB
    whole = np.floor(octaves)
    return int32((int32(whole) + 127) << 23).view(float32) * _horner(_EXP2_OF_FRACTION, octaves - whole)


@inlined
def angle(across: float32, along: float32) -> float32:
    """atan2(across, along), within 0.00002 radians."""
    wide, deep = abs(across), abs(along)
    slope = lesser(wide, deep) / greater(greater(wide, deep), float32(1e-20))
    turn = slope * _horner(_ATAN_OVER_X, slope * slope)
    turn = HALF * PI - turn if wide > deep else turn
    turn = PI - turn if along < ZERO else turn
    return -turn if across < ZERO else turn


@inlined
def blend(start: float32, end: float32, share: float32) -> float32:
    return start + (end - start) * share
