"""Past a limit the refusal is quick and clear, and slips of unit are named."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import udn_sim
from udn_sim import InputError
from udn_sim.schema import limits
from udn_sim.world.world import World

SMALL = {"duration_s": 1, "area": {"width_m": 300, "height_m": 300}, "ues": [{"count": 3}]}
HUGE_AREA = {"area.width_m": 500_000, "area.height_m": 500_000}
CROWD = {"mobility": {"kind": "trace", "path": "crowd.csv"}}
TOO_MUCH = {
    "cells": ({**HUGE_AREA, "cells.0.layout.spacing_m": 1}, "over the limit of 20,000 cells"),
    "density": ({**HUGE_AREA, "cells.0.layout": {"kind": "poisson", "density_per_km2": 1e6}}, "limit of 20,000 cells"),
    "sectors": ({"cells.0.layout.count": 20_000, "cells.0.antenna": "sector"}, "over the limit of 20,000"),
    "offsets": ({"cells.0.layout": {"count": 20_000, "offsets_m": [[0, 0]] * 20_000}}, "limit of 20,000 cells"),
    "groups": ({"cells": [{"layout": {"count": 20_000}}] * 1000}, "over the limit of 20,000"),
    "one list often": ({"cells": [{"layout": {"kind": "file", "path": "sites.csv"}}] * 1000}, "limit of 20,000 cells"),
    "carriers": ({"cells": [{"carrier_ghz": ghz} for ghz in range(1, 10)]}, "over the limit of 8"),
    "blocks": ({**HUGE_AREA, "area.map": "manhattan"}, "limit of 250,000 blocks"),
    "ues": ({"ues.0.count": 10**12}, "less than or equal to 200000"),
    "ues in all": ({"ues": [{"count": 200_000}] * 2}, "between 1 and 200,000 UEs"),
    "one trace often": ({"ues": [CROWD] * 10_000}, "over the limit of 200,000"),
    "links": (
        {"ues.0.count": 200_000, "radio.tracked_cells": 4096, "cells.0.layout": {"count": 4096, "spacing_m": 4}},
        "use fewer UEs",
    ),
    "duration": ({"duration_s": 1e9}, "less than or equal to 2678400"),
    "period": ({"measurement.period_ms": 1e-9}, "greater than or equal to 1"),
    "sliver": ({"area": {"polygon_m": [[0, 0], [5000, 0], [0, 0.001]]}}, "narrower than 1 m"),
    "tiny laps": ({"ues.0.mobility": {"kind": "route", "xy_m": [[0, 0], [0, 0.001]], "at_end": "loop"}}, "under 0.1 m"),
    "endless spell": ({"cells.0.switch_off": [{"from_s": 1e308}]}, "less than or equal to 2678400"),
    "map": ({"area.map": "huge.osm"}, "over the limit of 1000 MB"),
    "buildings": ({"area.buildings": "huge.geojson"}, "over the limit of 200 MB"),
    "site list": ({"cells.0.layout": {"kind": "file", "path": "huge.csv"}}, "over the limit of 1000 MB"),
    "trace": ({"ues.0.mobility": {"kind": "trace", "path": "huge.csv"}}, "over the limit of 2000 MB"),
    "learned": ({"ncl.start_from": "huge.csv"}, "limit of 1000 MB"),
    "radio map": ({"radio.map": "huge.csv"}, "limit of 4000 MB"),
}
CALLS = {name: (["run", SMALL, {"settings": settings}], words) for name, (settings, words) in TOO_MUCH.items()} | {
    "runs": (["compare", SMALL, {"seeds": 10**12}], "between 1 and 100,000 runs"),
    "scenario": (["run", "huge.csv", {}], "limit of 5 MB"),
    "extends": (["run", "0.toml", {}], "more than 16 scenarios deep"),
    "dotted key": (["run", "dots.toml", {}], "nested too deeply"),
}
CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
import udn_sim
for name, (verb, scenario, options) in json.load(sys.stdin).items():
    try:
        getattr(udn_sim, verb)(scenario, **options)
    except udn_sim.InputError as error:
        print(json.dumps([name, str(error)]), flush=True)
"""


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    """One process tries them all, under a cap on memory and time."""
    folder = tmp_path_factory.mktemp("limits")
    for suffix in ("osm", "geojson", "csv"):
        with (folder / f"huge.{suffix}").open("wb") as sparse:
            sparse.truncate(4_000_000_001)
    for depth in range(20):
        (folder / f"{depth}.toml").write_text(f'extends = "{depth + 1}.toml"')
    (folder / "dots.toml").write_text("a." * 1_000_000 + "a = 1")
    (folder / "sites.csv").write_text("x_m,y_m\n" + "".join(f"{n % 150},{n // 150}\n" for n in range(15_000)))
    (folder / "crowd.csv").write_text("time_s,id,x_m,y_m\n" + "".join(f"0,{n},0,0\n1,{n},9,9\n" for n in range(9000)))
    calls = json.dumps({name: call for name, (call, _) in CALLS.items()})
    command = [sys.executable, "-c", CAPPED]
    done = subprocess.run(command, input=calls, stdout=subprocess.PIPE, text=True, cwd=folder, timeout=180, check=True)
    return dict(map(json.loads, done.stdout.splitlines()))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory, and sparse files")
@pytest.mark.parametrize("name", CALLS)
def test_too_much_is_refused_within_a_cap_on_memory_and_time(refusals, name):
    assert CALLS[name][1] in refusals[name]


@pytest.mark.parametrize(
    ("key", "value", "hint"),
    [
        ("cells.0.carrier_ghz", 3500, "3500 MHz is 3.5"),
        ("cells.0.bandwidth_mhz", 20e6, "MHz, not Hz"),
        ("cells.0.bandwidth_mhz", 0.1, "MHz, not GHz"),
        ("cells.0.power_dbm", 250, "not watts"),
        ("cells.0.power_w", 40, "'power_dbm'. Its unit is dBm"),
        ("handover.gamma_dbm", 95, "levels are negative"),
        ("handover.time_to_trigger_ms", 0.16, "milliseconds"),
        ("link.t310_s", 1, "'t310_ms'. Its unit is milliseconds"),
        ("link.qin_db", -10, r"Qin \(-10 dB\) must not be under Qout \(-8 dB\)"),
        ("measurement.period_ms", 0.04, "milliseconds"),
        ("area.width_m", 0.5, "metres, not kilometres"),
        ("radio.activity", 25, "per cent"),
        ("ues.0.mobility.speed_kmh", [3, 3000], "km/h"),
    ],
)
def test_a_slip_of_unit_gets_a_hint(key, value, hint):
    with pytest.raises(InputError, match=hint):
        udn_sim.load_scenario(SMALL, {key: value})


def test_groups_that_share_a_trace_in_degrees_follow_it_alike(tmp_path):
    (tmp_path / "walk.csv").write_text("time_s,id,lon,lat\n0,a,10,50\n9,a,10.001,50.001\n")
    group = {"mobility": {"kind": "trace", "path": str(tmp_path / "walk.csv")}}
    first, second = map(list, World(udn_sim.load_scenario({**SMALL, "ues": [group] * 2})).ues.paths())
    assert first == second and first[-1] == pytest.approx((9, 71.7, 111.2), abs=0.1)


def test_the_docs_name_every_limit():
    page = (Path(__file__).parents[1] / "docs/limits.md").read_text(encoding="utf-8")
    assert {name for name in vars(limits) if name.isupper()} == set(re.findall(r"`(M[AI][XN]_\w+)`", page))
