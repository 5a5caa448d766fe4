"""The polynomials keep to the errors that they state."""

import numba
import numpy as np

from udn_sim.radio.fast_math import angle, from_db, to_db


@numba.njit
def _apply(ratios, levels_db, across, along):
    results = np.empty((3, len(ratios)))
    for i in range(len(ratios)):
        results[0, i], results[1, i], results[2, i] = (
            to_db(ratios[i]),
            from_db(levels_db[i]),
            angle(across[i], along[i]),
        )
    return results


def test_the_polynomials_match_numpy(error_figures):
    rng = np.random.default_rng(0)
    levels_db = rng.uniform(-250, 100, 200_000).astype(np.float32)
    ratios = (10 ** (levels_db.astype(float) / 10)).astype(np.float32)
    across, along = (rng.standard_normal((2, len(ratios))) * 10 ** rng.uniform(-3, 3, (2, len(ratios)))).astype("f4")
    across[:5], along[:5] = [0, 0, 1, -1, 0], [1, -1, 0, 0, 0]
    decibels, powers, angles = _apply(ratios, levels_db, across, along)
    for what, errors, bound in [
        ("to_db", decibels - 10 * np.log10(ratios.astype(float)), 2e-4),
        ("from_db", 10 * np.log10(powers) - levels_db, 1e-4),
        ("angle", angles - np.arctan2(across.astype(float), along.astype(float)), 2e-5),
    ]:
        error_figures(errors, what)
        assert np.abs(errors).max() < bound
