"""Run the checks."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from udn_sim.errors import InputError, did_you_mean
from udn_sim.verification import calibration, channel, network, vectors
from udn_sim.verification.checks import Verification

PARTS = {
    "vectors": vectors.checks,
    "calibration": calibration.checks,
    "channel": channel.checks,
    "network": network.checks,
}
REPORT, CURVES = "verification.txt", "calibration.png"


def verify(
    out: str | os.PathLike[str] | None = None,
    *,
    parts: Sequence[str] | None = None,
    progress: Callable[[float], None] | None = None,
) -> Verification:
    """Compare the models with outside figures: all of `PARTS`, unless some are named. A miss raises nothing.

    With `out`, the table and the calibration curves are written to that directory, in place of earlier ones.
    """
    names = list(dict.fromkeys([parts] if isinstance(parts, str) else parts or PARTS))
    for name in names:
        if name not in PARTS:
            raise InputError(f"there is no part '{name}' to verify; {did_you_mean(name, PARTS)}")
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)  # First, so that a bad place fails before the wait.
    result = Verification({})
    for done, name in enumerate(names):
        if progress:
            progress(done / len(names))
        result.parts[name] = PARTS[name]()
    if out is not None:
        _write(result, Path(out))
    return result


def _write(result: Verification, directory: Path) -> None:
    from udn_sim.plots.figures import save_figure
    from udn_sim.verification.picture import calibration_figure

    (directory / REPORT).write_text(f"{result!r}\n", encoding="utf-8")
    if "calibration" in result.parts:
        save_figure(calibration_figure(result.parts["calibration"]), directory / CURVES)
