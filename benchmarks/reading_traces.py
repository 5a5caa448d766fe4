"""Print what reading SUMO FCD costs, at 500 MB and at a tenth: `python reading_traces.py`.

Inputs are generated in a temporary folder. Each is read in a fresh process, and imports are left out. Needs Linux.
"""

import tempfile
from pathlib import Path

import numpy as np
from reading_cost import cost_of, run_script

from udn_sim.formats.traces import read_trace

FULL_MB = 500
VEHICLES = 1000
STEPS_PER_TRIP = 300


def write_fcd(path: Path, size_mb: int) -> None:
    """Rows with SUMO's default attributes. All the vehicles make way for new ones after each trip."""
    places_m = np.random.default_rng(1).uniform(0, 5000, (VEHICLES, 2))
    step = "".join(
        f'        <vehicle id="TRIP.{number}" x="{x_m:.2f}" y="{y_m:.2f}" angle="161.52" type="DEFAULT_VEHTYPE" '
        f'speed="13.89" pos="20.20" lane="297058655#1_0" slope="0.00"/>\n'
        for number, (x_m, y_m) in enumerate(places_m)
    )
    with path.open("w") as stream:
        stream.write("<fcd-export>\n")
        time_s = 0
        while stream.tell() < size_mb * 1e6:
            rows = step.replace("TRIP", str(time_s // STEPS_PER_TRIP))
            stream.write(f'    <timestep time="{time_s}.00">\n{rows}    </timestep>\n')
            time_s += 1
        stream.write("</fcd-export>\n")


def read(path: Path) -> list[float]:
    trace = read_trace(path)
    return [len(trace.time_s), (trace.time_s.nbytes + trace.xy.nbytes) / 1e6]


def main() -> None:
    print(f"{'file MB':>8}{'CPU s':>8}{'peak MB':>9}{'rows':>12}{'arrays MB':>11}")
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for size_mb in (FULL_MB // 10, FULL_MB):
            path = Path(folder, "fcd.xml")
            write_fcd(path, size_mb)
            costs.append(cost_of(path))
            print("{:8}{:8.2f}{:9.0f}{:12,}{:11.0f}".format(size_mb, *costs[-1]))
    print("{:>8}{:8.1f}{:9.1f}{:12.1f}{:11.1f}".format("ratio", *np.divide(costs[1], costs[0])))


if __name__ == "__main__":
    run_script(main, read)
