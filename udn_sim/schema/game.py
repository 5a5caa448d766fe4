"""Schema of the abstract game's files."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from udn_sim.schema.base import Section, Seed, Share, fault
from udn_sim.schema.limits import MAX_CANDIDATES, MAX_GAME_STEPS, MAX_RUNS

ByArm = Annotated[list[Share], Field(min_length=1, max_length=MAX_CANDIDATES)]


class Change(Section):
    """New parameters, which hold once `step` steps have been played."""

    step: int = Field(ge=1, description="Steps before the change.")
    p: ByArm | None = None
    q: ByArm | None = None
    cost: Share | ByArm | None = None


class Game(Section):
    """The paper's two-level cascading bandit."""

    name: str = "game"
    steps: int = Field(200_000, ge=1, le=MAX_GAME_STEPS)
    runs: int = Field(20, ge=1, le=MAX_RUNS)
    seed: Seed = 1
    p: ByArm
    q: ByArm
    cost: Share | ByArm
    cost_spread: Share = 0
    max_length: int | None = Field(None, ge=0)
    changes: list[Change] = Field([], max_length=10_000)

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        parts: dict[str, Game | Change] = {"": self, **{f"changes.{i}.": c for i, c in enumerate(self.changes)}}
        for prefix, part in parts.items():
            for key in ("p", "q", "cost"):
                if isinstance(values := getattr(part, key), list) and len(values) != len(self.p):
                    raise fault(prefix + key, f"has {len(values)} entries, but p has {len(self.p)} arms")
            costs = part.cost if isinstance(part.cost, list) else [0.5 if part.cost is None else part.cost]
            if min(min(costs), 1 - max(costs)) < self.cost_spread - 1e-12:
                raise fault(f"{prefix}cost", f"with cost_spread = {self.cost_spread:g}, costs would leave [0, 1]")
        steps = [change.step for change in self.changes]
        if steps != sorted(set(steps)):
            raise fault("changes", "must be in order of step, one for each")
        return self
