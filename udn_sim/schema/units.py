"""Hints for slips of unit. A key's last word is its unit."""

from collections.abc import Iterable

_IF_TOO_HIGH = {
    "carrier_ghz": "the unit is GHz, so 3500 MHz is 3.5",
    "bandwidth_mhz": "the unit is MHz, not Hz or kHz",
    "subcarrier_khz": "the unit is kHz, not Hz",
    "power_dbm": "the unit is dBm, not watts or milliwatts: 40 W is 46",
    "_dbm": "the unit is dBm, in which received levels are negative",
    "_db": "the unit is dB, not a linear ratio",
    "duration_s": "the unit is seconds",
    "_kmh": "the unit is km/h",
    "share": "a share runs from 0 to 1, not in per cent",
    "activity": "a share runs from 0 to 1, not in per cent",
}
IN_MILLISECONDS = "the unit is milliseconds, so 0.16 s is 160"
_IF_TOO_LOW = {
    "bandwidth_mhz": "the unit is MHz, not GHz",
    "_ms": IN_MILLISECONDS,
    "_m": "the unit is metres, not kilometres or degrees",
}
_NAMES = {"s": "seconds", "ms": "milliseconds", "m": "metres", "kmh": "km/h", "deg": "degrees"} | {
    name.lower(): name for name in ("dB", "dBm", "kHz", "MHz", "GHz")
}
_FOREIGN = ("w", "mw", "watts", "dbw", "hz", "km", "ft", "mph", "mps", "m_s", "us", "sec", "min", "h", "rad")


def hint_for_value(key: str, value: float, is_too_high: bool) -> str | None:
    hints = _IF_TOO_HIGH if is_too_high else _IF_TOO_LOW
    return next((hint for ending, hint in hints.items() if key.endswith(ending) and value > 0), None)


def hint_for_key(key: str, valid: Iterable[str]) -> str | None:
    """For a known key with another unit, where renaming it alone would give a wrong value."""
    for name in valid:
        stem, _, unit = name.rpartition("_")
        if unit in _NAMES and key.lower() in (f"{stem}_{other}" for other in (*_NAMES, *_FOREIGN) if other != unit):
            return f"did you mean '{name}'? Its unit is {_NAMES[unit]}"
    return None
