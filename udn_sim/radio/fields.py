"""The random tables from which every link reads its shadowing, LOS state and fading, each at its own offset."""

import statistics

import numpy as np

from udn_sim.draws import generator
from udn_sim.radio.records import LANES

TILE_SIDE = 512
TEXELS_PER_DECORRELATION = 10
TILE_STEPS_PER_SIGMA = 32
ERROR_COUNT = 2**12
FADING_LENGTH = 2**17
FADING_STEPS_PER_WAVELENGTH = 32
# Neighbouring lanes of a bank read the trace this far apart. The golden section keeps all 64 well away from each other.
LANE_STRIDE = 81_007
STEP_STRIDE = pow(LANE_STRIDE, -1, FADING_LENGTH)

_NEXT_TEXEL = np.exp(-1 / TEXELS_PER_DECORRELATION)
# The mean variance of a bilinear blend of four unit texels.
_BLENDED_VARIANCE = (4 + 4 * _NEXT_TEXEL + _NEXT_TEXEL ** np.sqrt(2)) / 9
SIGMAS_PER_TILE_STEP = 1 / TILE_STEPS_PER_SIGMA / np.sqrt(_BLENDED_VARIANCE)


def normal_quantiles(shares: np.ndarray) -> np.ndarray:
    """Infinite at 0 and 1. SciPy's would add a tenth to the start-up of every run."""
    quantiles, inside = np.where(shares > 0, np.inf, -np.inf), (shares > 0) & (shares < 1)
    quantiles[inside] = list(map(statistics.NormalDist().inv_cdf, shares[inside].tolist()))
    return quantiles


def gaussian_tile(seed: int) -> np.ndarray:
    """A periodic Gaussian field with correlation exp(-distance), as bytes centred on 127.5: [TILE_SIDE, TILE_SIDE].

    Only the phases are random, so that every tile has the right correlation, not just their mean.
    """
    rng = generator(seed, "shadowing")
    lags = np.fft.fftfreq(TILE_SIDE, 1 / TILE_SIDE) / TEXELS_PER_DECORRELATION
    spectrum = np.fft.rfft2(np.exp(-np.hypot(lags[:, None], lags))).real.clip(0)
    noise = np.fft.rfft2(rng.standard_normal((TILE_SIDE, TILE_SIDE)))
    field = np.fft.irfft2(np.sqrt(spectrum) * noise / np.abs(noise)).ravel()
    field[np.argsort(field)] = np.sort(rng.standard_normal(field.size))  # A finite tile's tails are not quite normal.
    return np.floor(field * TILE_STEPS_PER_SIGMA + 128).clip(0, 255).astype(np.uint8).reshape(TILE_SIDE, TILE_SIDE)


def with_next_row(tile: np.ndarray) -> np.ndarray:
    """Each texel with the one below it, and one more column: two adjacent entries hold a bilinear read's corners."""
    pairs = tile | np.roll(tile, -1, axis=0).astype(np.uint16) << 8
    return np.column_stack([pairs, pairs[:, 0]]).ravel()


def fading_trace(seed: int, branches: int) -> np.ndarray:
    """Power and in-phase part, each averaged over the branches, along a periodic path: [2, FADING_LENGTH].

    Each branch has Clarke's spectrum, so its correlation over x wavelengths is J0(2 pi x).
    """
    rng = generator(seed, "fading")
    doppler_bin = FADING_LENGTH // FADING_STEPS_PER_WAVELENGTH
    bins = np.arange(-doppler_bin, doppler_bin + 1)
    edges = np.append(bins - 0.5, doppler_bin + 0.5) / doppler_bin
    amplitudes = np.sqrt(np.diff(np.arcsin(edges.clip(-1, 1))) / np.pi)
    # A power's spectrum is twice as wide as its gain's, so a quarter of the steps say all about it.
    spectrum, coarse = np.zeros(FADING_LENGTH // 4, complex), np.zeros((2, FADING_LENGTH // 4))
    for _ in range(branches):
        spectrum[bins] = amplitudes * np.exp(2j * np.pi * rng.random(len(bins)))
        gain = np.fft.ifft(spectrum, norm="forward")
        coarse[0] += gain.real**2 + gain.imag**2
        coarse[1] += gain.real
    trace = np.fft.irfft(np.fft.rfft(coarse / branches, norm="forward"), FADING_LENGTH, norm="forward")
    return trace.astype(np.float32)


def by_lane(trace: np.ndarray) -> np.ndarray:
    """The trace reordered so that a bank's lanes lie side by side, from entry step x STEP_STRIDE on: no gathering."""
    return np.ascontiguousarray(trace[:, np.arange(FADING_LENGTH + LANES) * LANE_STRIDE % FADING_LENGTH])


def measurement_errors_db(seed: int, sigma_db: float) -> np.ndarray:
    """A Gaussian's quantiles in random order, and the first few again. A bank reads `LANES` from a random start."""
    errors_db = generator(seed, "errors").permutation(
        sigma_db * normal_quantiles((np.arange(ERROR_COUNT) + 0.5) / ERROR_COUNT)
    )
    return np.append(errors_db, errors_db[:LANES]).astype(np.float32)
