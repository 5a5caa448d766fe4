"""udn-sim beside HandoverLab: one thread each, UE-seconds per CPU second, the median of interleaved runs."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).parent
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
HUGE = ["ues.0.count=20000", "cells.0.layout.count=5000", "area.width_m=6580", "area.height_m=6580"]
# Ours, what it is set against, and the ratio that we aim for.
RATIOS = [
    ("speed-small", "HandoverLab, 57 cells", 20),
    ("speed-large", "HandoverLab, 500 cells", 150),
    ("melbourne", "HandoverLab, 57 cells", 10),
    ("5,000 cells", "speed-large", 0.5),
]


def peer_python() -> Path:
    folder = HERE.parent / ".venv-handoverlab"
    if not (folder / "installed").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", "--quiet", "handoverlab==2.8.0"], check=True)
        (folder / "installed").touch()
    return folder / "bin/python"


def figures_of(command: list) -> dict[str, float]:
    done = subprocess.run(command, env=os.environ | ONE_THREAD, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def main(shared: Path, repeats: int, peer_large_s: float) -> None:
    peer = [peer_python(), shared / "peers/handoverlab_rate.py"]
    ours, scenarios = [sys.executable, HERE / "our_rate.py"], shared / "acceptance"
    commands = {
        "HandoverLab, 57 cells": peer,
        "speed-small": [*ours, scenarios / "speed-small.toml"],
        "melbourne": [*ours, scenarios / "melbourne.toml"],
        "HandoverLab, 500 cells": [*peer, "--cells=500", "--ues=2000", f"--seconds={peer_large_s}"],
        "speed-large": [*ours, scenarios / "speed-large.toml"],
        "5,000 cells": [*ours, scenarios / "speed-large.toml", *HUGE],
    }
    figures_of(commands["melbourne"] + ["duration_s=2"])  # Compiling must not count towards a peak of memory.
    turns = [{name: figures_of(command) for name, command in commands.items()} for _ in range(repeats)]
    rates = {name: [turn[name]["ue_s_per_cpu_s"] for turn in turns] for name in commands}
    print(f"{'':<24}{'UE-s per CPU s':>16}{'lowest':>10}{'highest':>10}{'peak MB':>10}")
    for name, values in rates.items():
        peak_mb = max(turn[name]["peak_mb"] for turn in turns)
        print(f"{name:<24}{statistics.median(values):>16,.0f}{min(values):>10,.0f}{max(values):>10,.0f}{peak_mb:>10}")
    for name, rival, target in RATIOS:
        ratio = statistics.median(rates[name]) / statistics.median(rates[rival])
        print(f"{name} / {rival}: {ratio:.3g}x (target {target}x)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=HERE.parents[1] / "shared", help="has acceptance/ and peers/")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peer-large-s", type=float, default=30, help="simulated seconds of HandoverLab's 500 cells")
    main(**vars(parser.parse_args()))
