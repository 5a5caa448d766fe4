"""Python's garbage collector, which would take a fifth of a run or of a short command."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def calm_collector() -> Iterator[None]:
    """Rows and events are freed by their reference counts, and modules never: frequent searches only cost time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(500_000, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
