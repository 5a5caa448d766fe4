"""Wall time of the same jobs from the command line and from a notebook, over that from a Python script.

Each job has a fresh process, and shows and saves its result. A notebook's time is that of its cell.
"""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import nbclient
import nbformat
import pandas as pd
from reading_maps import write_geojson, write_osm, write_sites
from reading_traces import write_fcd
from traitlets.config import Config

REPEATS = 3
NO_PORTS = Config({"KernelManager": {"transport": "ipc"}})
HUNDRED_CELLS = "duration_s = 5\n[[cells]]\nlayout = { kind = 'poisson', count = 100 }\n"
SCENARIOS = {
    "small": "duration_s = 60\n[area]\nwidth_m = 400\nheight_m = 400\n[[ues]]\ncount = 50",
    "large": "duration_s = 60\n[area]\nwidth_m = 2500\nheight_m = 2500\n[[ues]]\ncount = 3000",
    "sites": "duration_s = 5\n[[cells]]\nlayout = { kind = 'file', path = 'sites.csv', bbox = [13, 52, 13.2, 52.2] }",
    "osm": HUNDRED_CELLS + "[area]\nmap = { kind = 'osm', path = 'town.osm.pbf' }",
    "geojson": HUNDRED_CELLS + "[area]\nbuildings = 'town.geojson'",
    "trace": HUNDRED_CELLS + "[[ues]]\nmobility = { kind = 'trace', path = 'fcd.xml' }",
}
# A command, and the call that does the same. Both write to OUT, which is new each time.
JOBS = {
    **{f"run {name}": (f"run {name}.toml --out OUT", f"run('{name}.toml', out='OUT')") for name in SCENARIOS},
    **{
        f"plot {kind}, {size}": (
            f"plot {size} --kind {kind} --out OUT.{suffix}",
            f"plot('{size}', '{kind}', 'OUT.{suffix}')",
        )
        for kind, suffix in (("success-map", "png"), ("coverage", "png"), ("replay", "html"))
        for size in ("small", "large")
    },
    "check large": ("check large.toml", "check('large.toml')"),
    "compare 8 small runs": ("compare small.toml --seeds 8 --out OUT", "compare('small.toml', seeds=8, out='OUT')"),
}


def process_s(*arguments: str) -> float:
    start_s = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start_s


def cell_s(source: str) -> float:
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    moments = nbclient.NotebookClient(notebook, config=NO_PORTS).execute().cells[0].metadata.execution
    start, end = (datetime.fromisoformat(moments[f"iopub.status.{state}"]) for state in ("busy", "idle"))
    return (end - start).total_seconds()


def times_s(command: str, call: str) -> list[float]:
    with tempfile.TemporaryDirectory() as out:
        return [
            process_s("-c", f"import udn_sim\nprint(udn_sim.{call})".replace("OUT", f"{out}/script")),
            process_s("-m", "udn_sim", *command.replace("OUT", f"{out}/command").split()),
            cell_s(f"import udn_sim\nudn_sim.{call}".replace("OUT", f"{out}/notebook")),
        ]


def write_inputs() -> None:
    write_sites(Path("sites.csv"), 300_000)
    write_osm(Path("town.osm.pbf"), 5000)
    write_geojson(Path("town.geojson"), 5000)
    write_fcd(Path("fcd.xml"), 30)
    for name, text in SCENARIOS.items():
        Path(f"{name}.toml").write_text(text)
        process_s("-m", "udn_sim", "run", f"{name}.toml", "--out", name)  # For the plots; and it compiles.


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    rows = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_inputs()
        for name, job in JOBS.items():
            script_s, *others_s = map(statistics.median, zip(*(times_s(*job) for _ in range(REPEATS)), strict=True))
            rows[name] = [script_s, *(other_s / script_s for other_s in others_s)]
    table = pd.DataFrame.from_dict(rows, "index", columns=["script", "command / script", "notebook / script"])
    table["script"] /= table["script"].iloc[0]
    print(table.rename(columns={"script": "script / first script"}).round(2).to_string())


if __name__ == "__main__":
    main()
