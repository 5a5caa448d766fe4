"""Random numbers that depend on (seed, what, who, when) and never on the order of draws."""

import zlib

import numpy as np
from numpy import uint64

from udn_sim.compiled import inlined, kernel


def generator(seed: int, what: str, *who: int) -> np.random.Generator:
    """An independent stream for one purpose and owner."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(zlib.crc32(what.encode()), *who)))


def keys(seed: int, what: str, count: int) -> np.ndarray:
    """A 64-bit key for each of `count` owners. An owner's key does not depend on `count`."""
    return generator(seed, what).bit_generator.random_raw(count)


@inlined
def scramble64(key: uint64, counter: int) -> uint64:
    """Output number `counter` of the SplitMix64 stream that starts at `key` (Steele, Lea and Flood 2014)."""
    word = uint64(key) + uint64(counter) * uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> uint64(27))) * uint64(0x94D049BB133111EB)
    return word ^ (word >> uint64(31))


@inlined
def uniform(key: uint64, counter: int) -> float:
    """Uniform on the open interval (0, 1)."""
    return (float(np.int64(scramble64(key, counter) >> uint64(12))) + 0.5) * 2.0**-52


@kernel
def uniform_at(key: uint64, counter: int) -> float:
    """`uniform`, for Python to call."""
    return uniform(key, counter)
