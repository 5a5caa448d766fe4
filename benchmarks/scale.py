"""Whole commands: start-up, a run ten times as long, threads, workers, and a study ten times as large."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

UDN_SIM = [sys.executable, "-m", "udn_sim"]
# What any short run must pay, with the garbage collector as quiet as a command keeps it.
NO_RUN = [
    sys.executable,
    "-c",
    "import gc; gc.disable(); import numba, pandas, pyarrow.parquet, shapely, simpy, typer, pydantic.main; "
    "from matplotlib.figure import Figure; figure = Figure((6.7, 7.1)); figure.add_subplot(); "
    "figure.savefig('empty.png', dpi=200, pil_kwargs={'compress_level': 2}); gc.freeze()",
]


class Cost(NamedTuple):
    wall_s: float
    peak_kb: float


def cost(command: list[str]) -> Cost:
    """In a folder of its own. The peak is that of the largest process."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/city.toml", "w") as file:
            file.write("[area]\nwidth_m = 2000\nheight_m = 2000\n[[ues]]\ncount = 8000\n")
        start_s = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, command
        return Cost(time.perf_counter() - start_s, usage.ru_maxrss)


def show(what: str, command: list[str], against: list[str], target: str, repeats: int = 1) -> None:
    turns = [(cost(command), cost(against)) for _ in range(repeats)]
    wall, peak = (
        statistics.median(a[part] for a, _ in turns) / statistics.median(b[part] for _, b in turns) for part in (0, 1)
    )
    print(f"{what}: time {wall:.2f}x, memory {peak:.2f}x (target: {target})", flush=True)


def importing(modules: str) -> list[str]:
    return [sys.executable, "-c", f"import {modules}"]


def run(scenario: str, duration_s: int, *more: str) -> list[str]:
    return [*UDN_SIM, "run", scenario, f"--set=duration_s={duration_s}", *more]


def study(seeds: int, duration_s: int, workers: int) -> list[str]:
    return [
        *UDN_SIM,
        "compare",
        "downtown",
        f"--seeds={seeds}",
        f"--set=duration_s={duration_s}",
        f"--workers={workers}",
    ]


def main() -> None:
    cost(run("downtown", 1))  # Compiles.
    cost(run("city.toml", 1))
    show("--help / importing NumPy", [*UDN_SIM, "--help"], importing("numpy"), "time 2 at most", 7)
    libraries = importing("numba, pandas, matplotlib")
    show("a 1 s run / importing numba, pandas, matplotlib", run("downtown", 1), libraries, "time 1.5 at most", 15)
    show("no run, but its libraries and an empty picture / the same", NO_RUN, libraries, "none; a floor", 15)
    show("a run of 12,000 s / of 1,200 s", run("downtown", 12_000), run("downtown", 1200), "time 10, memory 1")
    for event in ("a3", "a4"):
        commands = (run("city.toml", 60, f"--set=handover.event={event}", f"--threads={n}") for n in (1, 2))
        show(f"8,000 UEs under {event} on one thread / on two", *commands, "time over 1", 3)
    show("a study on one worker / on two", study(32, 600, 1), study(32, 600, 2), "time 1.7 at least", 3)
    show("a study of 100 runs / of 10", study(100, 5, 2), study(10, 5, 2), "memory 1")


if __name__ == "__main__":
    main()
