"""Print what reading site lists and maps costs, at full size and at a tenth: `python reading_maps.py`.

Inputs are generated in a temporary folder. Each is read in a fresh process, and imports are left out. Needs Linux.
"""

import json
import math
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import osmium
from reading_cost import cost_of, run_script

from udn_sim.formats.maps import read_map
from udn_sim.formats.sites import read_sites

CITY = (13.0, 52.0, 13.6, 52.6)
PLOT_DEG = 0.0004


def write_sites(path: Path, rows: int) -> None:
    """An OpenCelliD export of a country, with 0.5 % of its rows in the city."""
    places = np.random.default_rng(1).uniform((6, 47), (15, 55), (rows, 2))
    with path.open("w") as stream:
        stream.write("radio,mcc,net,area,cell,unit,lon,lat,range,samples,changeable,created,updated,averageSignal\n")
        for cell, (lon, lat) in enumerate(places):
            stream.write(f"LTE,262,1,801,{cell},,{lon:.6f},{lat:.6f},900,12,1,1459692000,1659692000,0\n")


def plots(count: int) -> Iterator[list[list[float]]]:
    """For each plot of a square town, two points of its street and then the eight corners of its building."""
    corners = [
        (0.5 + 0.3 * math.cos(step * math.pi / 4), 0.5 + 0.3 * math.sin(step * math.pi / 4)) for step in range(8)
    ]
    for plot in range(count):
        row, column = divmod(plot, math.isqrt(count))
        points = CITY[:2] + PLOT_DEG * (np.array([(0, 0), (1, 0), *corners]) + np.array([column, row]))
        yield points.round(7).tolist()


def write_osm(path: Path, buildings: int) -> None:
    with osmium.SimpleWriter(path) as writer:
        for node, (lon, lat) in enumerate(point for plot in plots(buildings) for point in plot):
            writer.add_node(osmium.osm.mutable.Node(id=node + 1, location=(lon, lat)))
        for first in range(1, 10 * buildings, 10):
            ring = [*range(first + 2, first + 10), first + 2]
            writer.add_way(osmium.osm.mutable.Way(id=first, nodes=[first, first + 1], tags={"highway": "residential"}))
            writer.add_way(osmium.osm.mutable.Way(id=first + 1, nodes=ring, tags={"building": "yes", "height": "15"}))


def write_geojson(path: Path, buildings: int) -> None:
    outlines = ({"type": "Polygon", "coordinates": [[*plot[2:], plot[2]]]} for plot in plots(buildings))
    features = [{"type": "Feature", "geometry": outline, "properties": {"height": 15}} for outline in outlines]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


CASES: dict[str, tuple[Callable[[Path, int], None], int]] = {
    "sites.csv": (write_sites, 1_000_000),
    "town.osm": (write_osm, 20_000),
    "town.osm.pbf": (write_osm, 20_000),
    "town.geojson": (write_geojson, 20_000),
}


def read(path: Path) -> list[float]:
    return [len(read_sites(path, bbox=CITY).rows if path.suffix == ".csv" else read_map(path).footprints)]


def main() -> None:
    print(f"{'file':14}{'size':>10}{'kept':>8}{'CPU s':>8}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as folder:
        for name, (write, full) in CASES.items():
            costs = []
            for size in (full // 10, full):
                path = Path(folder, f"{size}-{name}")
                write(path, size)
                cpu_s, memory_mb, kept = cost_of(path)
                costs.append(np.array([cpu_s, memory_mb]))
                print(f"{name:14}{size:10,}{kept:8,}{cpu_s:8.2f}{memory_mb:9.0f}")
            cpu_ratio, memory_ratio = costs[1] / costs[0]
            print(f"{'  ratio':14}{10:10}{cpu_ratio:16.1f}{memory_ratio:9.1f}")


if __name__ == "__main__":
    run_script(main, read)
