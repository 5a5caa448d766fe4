"""Schema of `[[cells]]` and `[traffic]`."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from udn_sim.schema.base import Section, Share, fault, one_of
from udn_sim.schema.layouts import Hex, Layout
from udn_sim.schema.limits import MAX_DURATION_S
from udn_sim.schema.propagation import Antenna, Omni, PathLoss, Tr38901

Erlang = Annotated[float, Field(ge=0, le=100_000)]


class EvenLoad(Section):
    """The same offered traffic in every cell. A bare number means this."""

    kind: Literal["even"] = "even"
    erlang: Erlang = Field(0, description="Offered traffic.")


class Hotspots(Section):
    """A random share of the cells is congested."""

    kind: Literal["hotspots"] = "hotspots"
    share: Share = Field(0.2, description="Share of the group's cells that are hot.")
    hot: Erlang = Field(100, description="Offered traffic of a hot cell.")
    rest: Erlang = Field(0, description="Offered traffic of the others.")
    move_every_s: float | None = Field(None, ge=1, description="Draw the hot cells anew this often.")


class Crowds(Section):
    """Round hotspots that wander over the area."""

    kind: Literal["crowds"] = "crowds"
    count: int = Field(3, ge=1, le=1000, description="Number of crowds.")
    radius_m: float = Field(100, gt=0, description="Cells this close to a crowd's centre are hot.")
    speed_kmh: float = Field(3, ge=0, le=1000, description="Speed of the crowds.")
    hot: Erlang = Field(100, description="Offered traffic of a hot cell.")
    rest: Erlang = Field(0, description="Offered traffic of the others.")


class SwitchOff(Section):
    """A spell in which cells neither transmit nor admit."""

    from_s: float = Field(0, ge=0, le=MAX_DURATION_S, description="Start.")
    until_s: float | None = Field(None, gt=0, le=MAX_DURATION_S, description="End; without it they stay off.")
    every_s: float | None = Field(None, ge=1, le=MAX_DURATION_S, description="Repeat with this period.")
    share: Share = Field(1, description="A random share of the group's cells.")
    cells: list[Annotated[int, Field(ge=0)]] | None = Field(
        None, description="These cells, counted within the group, in place of a share."
    )

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.until_s is not None and self.until_s <= self.from_s:
            raise fault("until_s", "must be later than from_s")
        if self.every_s is not None and (self.until_s is None or self.until_s - self.from_s >= self.every_s):
            raise fault("every_s", "needs until_s, and must be longer than the spell")
        return self


if TYPE_CHECKING:
    Background = EvenLoad | Hotspots | Crowds
else:
    Background = one_of(EvenLoad, Hotspots, Crowds, number_is="erlang")


class CellGroup(Section):
    """A tier of cells. Cells are numbered from 0 through the groups in order."""

    tier: str | None = Field(None, min_length=1, description="Its name in results; `tier-0` and so on if unset.")
    layout: Layout = Field(Hex(), description="Where the sites are.")
    height_m: float = Field(10, ge=0, le=1000, description="Antenna height.")
    power_dbm: float = Field(30, ge=-30, le=80, description="Power over the whole carrier.")
    carrier_ghz: float = Field(3.5, ge=0.1, le=100, description="Only cells on the same carrier interfere.")
    bandwidth_mhz: float = Field(20, ge=1, le=2000, description="Subcarriers fill 90 % of it.")
    subcarrier_khz: float | None = Field(None, ge=1, le=960, description="If unset: 15, or 120 from 24 GHz up.")
    antenna: Antenna = Field(Omni(), description="Antenna pattern.")
    path_loss: PathLoss = Field(Tr38901(), description="Path-loss model.")
    capacity: int = Field(100, ge=0, le=100_000, description="Places for background calls and UEs together.")
    background_erlang: Background = Field(EvenLoad(), description="Background calls.")
    holding_s: float = Field(60, ge=0.1, le=1e6, description="Mean length of a background call.")
    cost: Share | None = Field(None, description="Mean cost of measuring one of these cells; `ncl.cost` if unset.")
    offset_db: float = Field(0, ge=-24, le=24, description="Cell individual offset in events A3, A4 and A5.")
    switch_off: list[SwitchOff] = Field([], description="Spells in which cells are off.")


class Traffic(Section):
    """How background traffic changes through the day."""

    daily_profile: list[Annotated[float, Field(ge=0, le=100)]] = Field(
        [1.0], min_length=1, description="Factors on all offered traffic, evenly spaced from midnight and interpolated."
    )
    start_hour: float = Field(0, ge=0, le=24, description="Time of day at the start of the run.")
    day_s: float = Field(86_400, ge=10, description="Length of a day; shorten it to see a whole day sooner.")
