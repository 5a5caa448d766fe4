"""Which column of a site list holds what, and in which unit."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from udn_sim.errors import did_you_mean
from udn_sim.formats.tables import Table, fold, squash

Convert = Callable[[pd.Series], pd.Series]


def _times(factor: float) -> Convert:
    return lambda values: values * factor


def _over(divisor: float) -> Convert:
    return lambda values: values / divisor


def _to_dbm(unit_mw: float) -> Convert:
    # The floor makes no power at all a value out of range, not a blank.
    return lambda values: 10 * np.log10((values * unit_mw).clip(lower=1e-30))


_SAME = _times(1)
_DEGREES = dict.fromkeys(["deg", "degree", "degrees", "dd"], _SAME)
_ANGLES = _DEGREES | {"rad": _times(180 / math.pi)}
_METRES = dict.fromkeys(["m", "metres", "meters"], _SAME)
_LENGTHS = _METRES | {"cm": _over(100), "km": _times(1000), "ft": _times(0.3048), "feet": _times(0.3048)}
_POWERS: dict[str, Convert] = {"dbm": _SAME, "dbw": lambda values: values + 30, "mw": _to_dbm(1), "kw": _to_dbm(1e6)}
_POWERS |= dict.fromkeys(["w", "watt", "watts"], _to_dbm(1e3))
_FREQUENCIES = {"ghz": _SAME, "mhz": _over(1e3), "khz": _over(1e6), "hz": _over(1e9)}


@dataclass(frozen=True)
class Quantity:
    """What a column can hold. `titles` matches a header's letters and digits, less any prefix and unit."""

    titles: str
    units: Mapping[str, Convert] = field(default_factory=dict)
    low: float = -math.inf
    high: float = math.inf


# Elevation, altitude, EIRP, band and a bare "carrier" (often the operator) are left out: they mean other things.
QUANTITIES = {
    "lon": Quantity("(?:lon|long|lng|longitude)(?:wgs84)?", _DEGREES, -180, 180),
    "lat": Quantity("(?:lat|latitude)(?:wgs84)?", _DEGREES, -90, 90),
    "lat_lon": Quantity("geopoint(?:2d)?|lat(?:itude)?(?:lon|long|lng|longitude)"),
    "lon_lat": Quantity("(?:lon|long|lng|longitude)lat(?:itude)?"),
    "x_m": Quantity("x|posx|xpos|xcoord|easting", _LENGTHS, -1e8, 1e8),
    "y_m": Quantity("y|posy|ypos|ycoord|northing", _LENGTHS, -1e8, 1e8),
    "azimuth_deg": Quantity("az|azi|azimuth?|bearing", _ANGLES, -360, 360),
    "tilt_deg": Quantity("(?:total)?(?:down)?tilt", _ANGLES, -90, 90),
    "height_m": Quantity("height(?:agl)?", _LENGTHS, 0.1, 1000),
    "power_dbm": Quantity("power|pwr|ptx", _POWERS, -30, 80),
    "carrier_ghz": Quantity("(?:carrier|dl)?freq(?:uency)?|fc|carrier(?=.?hz)", _FREQUENCIES, 0.1, 100),
    "capacity": Quantity("capacity", low=0, high=100_000),
}
_PREFIXES = "(?:cell|site|sector|antenna|ant|bs|tx|transmit)*"
# A table often has several of these; the one that names the cell wins over the one that names its site.
_ID_TITLES = ("cellid", "cell", "cid", "eci", "nci", "sectorid", "id", "cellname", "siteid", "sitecode", "codesite")
_POSITIONS = (("lon", "lat"), ("lat_lon",), ("lon_lat",), ("x_m", "y_m"))
POSITION_KEYS = frozenset(name for position in _POSITIONS for name in position)

# The keys of a `columns` table, each with its quantity and the unit to assume where the header states none.
_KEYS = {name: (name, name.partition("_")[2]) for name in ("id", *QUANTITIES)} | {
    "height_ft": ("height_m", "ft"),
    "power_w": ("power_dbm", "w"),
    "carrier_mhz": ("carrier_ghz", "mhz"),
}

_OPENCELLID = "radio,mcc,net,area,cell,unit,lon,lat,range,samples,changeable,created,updated,averageSignal".split(",")  # noqa: SIM905


@dataclass(frozen=True)
class Column:
    """A column's number, from 0, and the unit that its header or the user states, if any."""

    number: int
    unit: str = ""


def opencellid_header(row: Sequence[str]) -> Sequence[str] | None:
    """The header that OpenCelliD leaves out of its country exports, if this is a row of one."""
    fits = len(row) == len(_OPENCELLID) and row[0].upper() in ("GSM", "UMTS", "CDMA", "LTE", "NR", "NBIOT")
    return _OPENCELLID if fits and all(cell.isdigit() for cell in row[1:5]) else None


def names_a_position(row: Sequence[str], mapping: Mapping[str, str]) -> bool:
    """Whether a row can be the header."""
    titles = {fold(title) for title in row}
    names = {_KEYS[key][0] for key, title in mapping.items() if key in _KEYS and title and fold(title) in titles}
    names.update(match[0] for match in map(_recognise, row) if match)
    return any(names.issuperset(position) for position in _POSITIONS)


def match_columns(table: Table, mapping: Mapping[str, str]) -> dict[str, Column]:
    """The columns to read, by our name: one form of position, and whatever else the table has."""
    chosen = _mapped(table, mapping)
    taken = {column.number for column in chosen.values()}
    settled = {_KEYS[key][0] for key in mapping}
    free = {number: title for number, title in enumerate(table.header) if number not in taken}

    found: dict[str, list[Column]] = {}
    for number, title in free.items():
        if (match := _recognise(title)) and match[0] not in settled:
            found.setdefault(match[0], []).append(Column(number, match[1]))
    ids = [number for wanted in _ID_TITLES for number, title in free.items() if squash(title) == wanted]
    if ids and "id" not in settled:
        chosen["id"] = Column(ids[0])

    unused = POSITION_KEYS - set(_position(table, set(chosen), set(found)))
    for name, candidates in found.items():
        if name not in unused:
            chosen[name] = _only(table, name, candidates)
    return {name: column for name, column in chosen.items() if name not in unused}


def _mapped(table: Table, mapping: Mapping[str, str]) -> dict[str, Column]:
    chosen: dict[str, Column] = {}
    for key, title in mapping.items():
        if key not in _KEYS:
            raise table.error(f"columns has the unknown key '{key}': {did_you_mean(key, _KEYS)}")
        if not title:
            continue
        name, unit = _KEYS[key]
        number = table.column(title)
        if name in chosen:
            raise table.error(f"columns gives {name} twice, the second time as {key}")
        if name != "id":
            if any(column.number == number for other, column in chosen.items() if other != "id"):
                raise table.error(f"columns names '{title}' twice; for a whole position use lat_lon or lon_lat")
            stated = [*re.findall(r"[^\W_]+", fold(title))[1:], (_recognise(title) or ("", ""))[1]]
            unit = next((word for word in reversed(stated) if word in QUANTITIES[name].units), unit)
        chosen[name] = Column(number, unit)
    return chosen


def _position(table: Table, mapped: set[str], found: set[str]) -> tuple[str, ...]:
    """The form of position to use. One that the user began to map rules out the others."""
    forms = [form for form in _POSITIONS if mapped.intersection(form)] or list(_POSITIONS)
    for form in forms:
        if (mapped | found).issuperset(form):
            return form
    halves = [name for form in forms if (mapped | found).intersection(form) for name in form]
    missing = [name for name in halves if name not in mapped | found][:1] or ["lat", "lon"]
    example = ", ".join(f'{name} = "..."' for name in missing)
    raise table.error(
        f"found no {missing[0] if halves else 'position'} column among {', '.join(map(repr, table.header))[:300]}; "
        f"the header must name latitude and longitude, or x and y, or else set columns = {{ {example} }}",
        table.header_line,
    )


def _only(table: Table, name: str, candidates: list[Column]) -> Column:
    """The one column recognised as `name`, provided that its meaning is beyond doubt."""
    column, *others = candidates
    title = table.header[column.number]
    fix = f'columns = {{ {name} = "{title}" }}'
    if others:
        titles = " and ".join(f"'{table.header[each.number]}'" for each in candidates)
        raise table.error(f"{titles} could each be {name}; choose one, as in {fix}")
    if name == "power_dbm" and not column.unit:
        # 20 and 40 are usual values in both units.
        raise table.error(
            f'the power may be in dBm or in watts; set {fix} or {{ power_w = "{title}" }}', column=column.number
        )
    units = QUANTITIES[name].units
    if column.unit and units and column.unit not in units:
        raise table.error(
            f'the unit is none of {", ".join(units)}; set {fix} to read it as it is, or {name} = "" to ignore it',
            column=column.number,
        )
    return column


def _recognise(title: str) -> tuple[str, str] | None:
    """A header's quantity and unit. Whatever stands in brackets is a unit, known or not."""
    stem, bracketed = re.split(r"[(\[]|$", title + " ", maxsplit=1)
    unit = re.sub("wgs84|agl", "", squash(bracketed))
    for name, quantity in QUANTITIES.items():
        pattern = f"{_PREFIXES}(?:{quantity.titles})(?:in)?({'|'.join(quantity.units)})?"
        if match := re.fullmatch(pattern, squash(stem) + unit):
            return name, match[1] or ""
        if re.fullmatch(pattern, squash(stem)):
            return name, unit
    return None
