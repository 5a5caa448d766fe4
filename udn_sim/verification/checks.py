"""One comparison with an outside figure, and the outcome of them all."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

STANDARD_ERRORS = 4
"""The tolerance of a sampled figure. A right model exceeds it once in 16,000 times."""


def outside_figures(name: str) -> dict[str, Any]:
    return tomllib.loads(resources.files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


class Check:
    """One case or several. Each passes if `measured` lies from `lowest` to `highest`."""

    def __init__(
        self,
        name: str,
        expected: ArrayLike,
        measured: ArrayLike,
        tolerance: ArrayLike,
        *,
        spread: tuple[ArrayLike, ArrayLike] | None = None,
        cases: Sequence[str] = (),
    ) -> None:
        """Where the outside figures have a `spread` of their own, the tolerance widens that."""
        self.name, self.cases, self.spread = name, cases, spread
        self.expected, self.measured = np.atleast_1d(expected), np.atleast_1d(measured)
        lowest, highest = spread or (self.expected, self.expected)
        self.lowest, self.highest = np.atleast_1d(np.subtract(lowest, tolerance), np.add(highest, tolerance))

    @property
    def strain(self) -> np.ndarray:
        """Each case's distance from the middle of its range: 1 at either end, and infinite for a NaN."""
        strain = np.abs(2 * self.measured - self.lowest - self.highest) / (self.highest - self.lowest)
        return np.where(np.isnan(strain), np.inf, strain)

    @property
    def passed(self) -> bool:
        return bool((self.strain <= 1).all())

    def __repr__(self) -> str:
        worst = int(self.strain.argmax())
        expected = self.expected[worst]
        below, above = expected - self.lowest[worst], self.highest[worst] - expected
        tolerance = f"±{above:.2g}" if np.isclose(below, above) else f"-{below:.2f} +{above:.2f}"
        case = f"worst of {len(self.cases)}: {self.cases[worst]}" if self.cases else ""
        verdict = "ok" if self.passed else "MISS"
        return _line(verdict, self.name, f"{expected:.4f}", f"{self.measured[worst]:.4f}", tolerance, case)


def _line(verdict: str, name: str, expected: str, measured: str, tolerance: str, case: str) -> str:
    return f"{verdict:<5}{name:<40}{expected:>10}{measured:>11}{tolerance:>13}  {case}".rstrip()


@dataclass(frozen=True, repr=False)
class Verification:
    """What `udn_sim.verify` found. Printing it shows expected beside measured."""

    parts: dict[str, list[Check]]

    @property
    def checks(self) -> list[Check]:
        return [check for checks in self.parts.values() for check in checks]

    @property
    def misses(self) -> list[Check]:
        return [check for check in self.checks if not check.passed]

    @property
    def passed(self) -> bool:
        return not self.misses

    def __repr__(self) -> str:
        lines = []
        for part, checks in self.parts.items():
            lines += [_line("", part.upper(), "expected", "measured", "tolerance", ""), *map(repr, checks), ""]
        figures = sum(check.measured.size for check in self.checks)
        verdict = f"{len(self.misses)} MISSED" if self.misses else "all passed"
        return "\n".join([*lines, f"{len(self.checks)} checks of {figures} figures: {verdict}."])
