"""Python's garbage collector, which would take a fifth of a run or of a short command."""

import contextlib
import gc
from collections.abc import Iterator

_CALM = 500_000


@contextlib.contextmanager
def calm_collector() -> Iterator[None]:
    """Rows and events are freed by their reference counts, and modules never: frequent searches only cost time."""
    thresholds = gc.get_threshold()
    if thresholds[0] >= _CALM:  # Whoever made it so, perhaps in another thread, will undo it.
        yield
        return
    gc.set_threshold(_CALM, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
