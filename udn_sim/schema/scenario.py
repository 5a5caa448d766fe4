"""Schema of a whole scenario."""

from typing import Self

from pydantic import Field, model_validator

from udn_sim.schema.area import Area
from udn_sim.schema.base import Section, Seed, fault
from udn_sim.schema.cells import CellGroup, Traffic
from udn_sim.schema.layouts import AlongStreets
from udn_sim.schema.limits import MAX_DURATION_S, MAX_UES, MAX_WINDOW_SAMPLES
from udn_sim.schema.protocol import Handover, Ncl, Robustness
from udn_sim.schema.radio import Link, Measurement, Radio, Start
from udn_sim.schema.ues import OnStreets, TraceFile, UeGroup


class Scenario(Section):
    """The top level. `extends` names a scenario to start from."""

    name: str = Field("scenario", description="Its title in plots; the file's name if unset.")
    duration_s: float = Field(60, ge=0.001, le=MAX_DURATION_S, description="Simulated time.")
    warmup_s: float = Field(0, ge=0, description="Time at the start that the summary and the maps leave out.")
    seed: Seed = Field(1, description="Decides everything that is random.")
    area: Area = Area()
    cells: list[CellGroup] = Field([CellGroup()], min_length=1, max_length=1000)
    ues: list[UeGroup] = Field([UeGroup()], min_length=1, max_length=10_000)
    radio: Radio = Radio()
    measurement: Measurement = Measurement()
    link: Link = Link()
    ncl: Ncl = Ncl()
    handover: Handover = Handover()
    robustness: Robustness = Robustness()
    traffic: Traffic = Traffic()

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if self.warmup_s >= self.duration_s:
            raise fault("warmup_s", f"must be less than duration_s ({self.duration_s:g})")
        if not 1 <= sum(1 if isinstance(g.mobility, TraceFile) else g.count for g in self.ues) <= MAX_UES:
            raise fault("ues", f"there must be between 1 and {MAX_UES:,} UEs in all")
        for key in ("qout_window_ms", "qin_window_ms"):
            if getattr(self.link, key) > MAX_WINDOW_SAMPLES * self.measurement.period_ms:
                raise fault(f"link.{key}", f"must not exceed {MAX_WINDOW_SAMPLES:,} measurement periods")
        if self.needs_streets and self.area.map is None:
            raise fault(self.needs_streets, 'needs streets: set area.map, for example to "manhattan"')
        return self

    @property
    def needs_streets(self) -> str | None:
        """The first key that does."""
        keys = [f"cells.{i}.layout" for i, g in enumerate(self.cells) if isinstance(g.layout, AlongStreets)]
        keys += [f"ues.{i}.mobility" for i, g in enumerate(self.ues) if isinstance(g.mobility, OnStreets)]
        return keys[0] if keys else None

    @property
    def start(self) -> Start | None:
        """The condition under which UEs measure neighbours; None if they always do."""
        return self.ncl.start if self.handover.uses_lists else self.measurement.start

    @property
    def scans_serially(self) -> bool:
        return self.ncl.scan == "serial" if self.ncl.scan else not self.handover.prepares
