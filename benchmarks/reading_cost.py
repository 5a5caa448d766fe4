"""What reading one file costs, for `reading_maps.py` and `reading_traces.py`. Needs Linux."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

Read = Callable[[Path], list[float]]
"""Reads a file, and returns figures about what it held."""


def cost_of(path: Path) -> list[float]:
    """CPU seconds, peak megabytes and the reader's own figures, from a fresh process of the running script."""
    return json.loads(subprocess.check_output([sys.executable, sys.argv[0], path]))


def run_script(main: Callable[[], None], read: Read) -> None:
    """`main`, or in a process that `cost_of` started, the measurement."""
    if not sys.argv[1:]:
        return main()
    start_mb, start_s = _peak_mb(), time.process_time()
    figures = read(Path(sys.argv[1]))
    print(json.dumps([time.process_time() - start_s, _peak_mb() - start_mb, *figures]))


def _peak_mb() -> float:
    """Not `ru_maxrss`, which starts at the parent's peak."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6
