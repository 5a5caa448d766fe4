"""A run in motion, as an offline page or a GIF."""

import os
from pathlib import Path

from udn_sim.errors import InputError
from udn_sim.plots.figures import write_file
from udn_sim.results.run import Run


def replay(
    run: Run,
    out: str | os.PathLike[str] | None,
    from_s: float | None = None,
    until_s: float | None = None,
    max_ues: int | None = None,
    ue: int | None = None,
) -> Path:
    """Write `out`, an .html or .gif file in which UEs move, scan their lists and hand over. Returns its path.

    The window starts after the warm-up and lasts 60 s on a page, 15 s in a GIF. At most `max_ues` are shown, drawn at
    random. `ue` is always among them, and is followed.
    """
    # These load the engine, which other plots do without.
    from udn_sim.plots.animation import gif, page
    from udn_sim.plots.animation.scene import stage

    path = Path(out or "")
    medium = {".html": page, ".gif": gif}.get(path.suffix.lower())
    if medium is None:
        raise InputError(f"{out or 'out'}: a replay needs a file whose name ends in .html or .gif")
    write_file(path, medium.rendered(stage(run, medium.budget(run), from_s, until_s, max_ues, ue)))
    return path
