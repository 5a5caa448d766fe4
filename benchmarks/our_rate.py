"""Print udn-sim's rate on a scenario as one JSON line: `python our_rate.py SCENARIO [KEY=VALUE]...`.

The rate leaves out imports and building the world, as HandoverLab's does. It includes writing the tables.
"""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path

from udn_sim.api import resolve
from udn_sim.results.run import Run
from udn_sim.schema.text import parse_setting
from udn_sim.simulation import Simulation


def measure(scenario: str, settings: dict[str, object]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        start_s = time.process_time()
        simulation = Simulation(*resolve(scenario, None, None, settings), Path(folder), threads=1)
        built_s = time.process_time()
        simulation.run()
        cpu_s = time.process_time() - built_s
        summary = Run(Path(folder)).summary
    return {
        "ue_s_per_cpu_s": round(summary["ue_minutes"] * 60 / cpu_s, 1),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
        "set_up_s": round(built_s - start_s, 3),
        "attempts": summary["handover_attempts"],
    }


if __name__ == "__main__":
    overrides = dict(map(parse_setting, sys.argv[2:]))
    measure(sys.argv[1], {**overrides, "duration_s": 2, "warmup_s": 0})  # Loads the compiled code: that is start-up.
    print(json.dumps(measure(sys.argv[1], overrides)))
