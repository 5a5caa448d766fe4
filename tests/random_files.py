"""Hypothesis strategies for the files that a random scenario names, all within its corner of 130 m."""

import numpy as np
from hypothesis import strategies as st

from udn_sim.formats.radio_maps import RadioMap, write_radio_map

ORIGIN = [10, 0]
_METRES_PER_DEGREE = 111_320
_METRES = st.integers(1, 129)

OWN_LOSS = """
import numpy as np
from udn_sim import LargeScale

def loss(ground_m, carrier_ghz, bs_height_m, ue_height_m, *, sight=False):
    loss_db = 40 + 33 * np.log10(ground_m + 1)
    return LargeScale(loss_db, 6, 12, los_db=loss_db - 15, los_probability=0.4) if sight else loss_db
"""
OWN_MOVEMENT = """
def move(area, streets, rng, *, leg_s=1, legs=9):
    for leg in range(legs):
        yield leg * leg_s, *rng.uniform(0, 130, 2)
"""


def _degrees(x_m, y_m):
    return ORIGIN[0] + x_m / _METRES_PER_DEGREE, ORIGIN[1] + y_m / _METRES_PER_DEGREE


def _csv(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


@st.composite
def site_lists(draw):
    """Rows may leave any of their own values to the group."""
    own = [st.sampled_from(["", *values]) for values in ([0, 200], [4, 30], [20, 40], [2, 3.5], [0, 5])]
    rows = draw(st.lists(st.tuples(_METRES, _METRES, *own), min_size=1, max_size=12, unique_by=lambda row: row[:2]))
    if in_degrees := draw(st.booleans()):
        rows = [(*_degrees(*row[:2]), *row[2:]) for row in rows]
    return _csv(("lon,lat" if in_degrees else "x_m,y_m") + ",azimuth_deg,height_m,power_dbm,carrier_ghz,capacity", rows)


@st.composite
def traces(draw):
    """UEs enter and leave on ticks and between them. The first is sure to be there for a while."""
    moments_s = st.lists(
        st.sampled_from([0, 0.04, 0.5, 0.55, 1, 1.013, 1.02, 2, 2.777, 3.3, 6]), min_size=2, unique=True
    )
    rows = [
        (time_s, f"ue{number}", draw(_METRES), draw(_METRES))
        for number, times_s in enumerate([[0.5, 2.4], *draw(st.lists(moments_s, max_size=12))])
        for time_s in sorted(times_s)
    ]
    return _csv("time_s,id,x_m,y_m", rows)


@st.composite
def osm_maps(draw):
    """Streets that may cross, loop and leave the area, and buildings that may overlap them and each other."""
    places = st.tuples(st.integers(-40, 300), st.integers(-40, 300))
    streets = [[(10, 10), (120, 10), (120, 120)], *draw(st.lists(st.lists(places, min_size=2, max_size=5), max_size=5))]
    ways = [(street, '<tag k="highway" v="residential"/>') for street in streets]
    for x_m, y_m in draw(st.lists(places, max_size=6)):
        height = draw(st.sampled_from(["", '<tag k="height" v="3"/>', '<tag k="building:levels" v="12"/>']))
        outline = [(x_m, y_m), (x_m + 30, y_m), (x_m + 30, y_m + 45), (x_m, y_m)]
        ways.append((outline, f'<tag k="building" v="yes"/>{height}'))
    ids = {place: number for number, place in enumerate(sorted({p for line, _ in ways for p in line}), 1)}
    text = ['<node id="{}" lon="{}" lat="{}"/>'.format(number, *_degrees(*place)) for place, number in ids.items()]
    for number, (line, tags) in enumerate(ways, 1):
        nodes = "".join(f'<nd ref="{ids[place]}"/>' for place in line)
        text.append(f'<way id="{number}">{nodes}{tags}</way>')
    return f'<osm version="0.6">{"".join(text)}</osm>'


def write_patchy_radio_map(path, cells, side_m, seed):
    """Gains with no order at all, and holes."""
    gain_db = np.random.default_rng(seed).uniform(-125, -65, (cells, 7, 7))
    write_radio_map(path, RadioMap(np.where(gain_db < -120, np.nan, gain_db), np.zeros(2), side_m / 6))
