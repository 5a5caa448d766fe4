"""The simulation's clock counts whole microseconds, so that equal times compare equal however long a run is."""

NEVER_US = 2**62


def ms_to_us(milliseconds: float) -> int:
    return round(milliseconds * 1e3)


def s_to_us(seconds: float) -> int:
    return round(seconds * 1e6)
