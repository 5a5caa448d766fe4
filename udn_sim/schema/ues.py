"""Schema of `[[ues]]`."""

import math
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from udn_sim.schema.base import AnyCase, Plugin, Point, Section, Share, fault, one_of
from udn_sim.schema.limits import MAX_DURATION_S, MAX_UES, MIN_ROUTE_M
from udn_sim.schema.propagation import FixedLoss, Penetration

Speed = Annotated[float, Field(ge=0, le=1000)]


class Moving(Section):
    speed_kmh: Speed | Annotated[list[Speed], Field(min_length=2, max_length=2)] = Field(
        30.0, description="A speed, or [lowest, highest] from which each UE draws its own."
    )

    @model_validator(mode="after")
    def _range_is_in_order(self) -> Self:
        if isinstance(self.speed_kmh, list) and self.speed_kmh[0] > self.speed_kmh[1]:
            raise fault("speed_kmh", "give the lowest speed first")
        return self


class Waypoint(Moving):
    """Random waypoint: straight to one random place after another."""

    kind: Literal["waypoint"] = "waypoint"
    pause_s: float = Field(0, ge=0, le=MAX_DURATION_S, description="Rest at each place.")


class Static(Section):
    """UEs that stand still."""

    kind: Literal["static"] = "static"
    xy_m: list[Point] | None = Field(None, min_length=1, description="Places, taken in turn; random if unset.")


class Straight(Moving):
    """A straight line from a random place, reflected at the edge unless the area wraps around."""

    kind: Literal["straight"] = "straight"
    heading_deg: float | None = Field(None, description="Clockwise from north; random if unset.")


class OnStreets(Moving):
    """Along the streets of `area.map`, turning at random. UEs turn back only at dead ends."""

    kind: Literal["streets"] = "streets"
    straight_share: Share = Field(0.5, description="Chance of taking the straightest way on at a junction.")


class Route(Moving):
    """Along a given line."""

    kind: Literal["route"] = "route"
    xy_m: list[Point] = Field(min_length=2, description="Corners [x, y].")
    at_end: Annotated[Literal["stop", "loop", "reverse"], AnyCase] = Field(
        "stop", description="What a UE does at the last corner."
    )
    spread: bool = Field(False, description="Start each UE at a random place on the line, not at its first corner.")

    @model_validator(mode="after")
    def _has_room_for_laps(self) -> Self:
        if self.at_end != "stop" and 0 < sum(math.dist(*leg) for leg in pairwise(self.xy_m)) < MIN_ROUTE_M:
            raise fault("xy_m", f"the route is under {MIN_ROUTE_M} m long; the unit is metres, not degrees")
        return self


class GaussMarkov(Moving):
    """Speed and heading drift about their means, in steps of one second."""

    kind: Literal["gauss-markov"] = "gauss-markov"
    memory: Share = Field(0.85, description="Correlation from step to step: 1 is a straight line.")
    speed_spread: Share = Field(0.2, description="Deviation of speed, as a share of its mean.")
    heading_spread_deg: float = Field(45, ge=0, le=360, description="Deviation of heading.")


class TraceFile(Section):
    """Recorded movement. The trace gives the number of UEs, so `count` is not used; they enter and leave as it says."""

    kind: Literal["trace"] = "trace"
    path: str = Field(description="SUMO FCD, an ns-2 movement file, GPX or CSV.")
    units: Annotated[Literal["metres", "degrees"], AnyCase] | None = Field(
        None, description="If the file does not say."
    )
    columns: dict[str, str] = Field({}, description="Our name to a CSV file's header.")
    encoding: str | None = Field(None, description="Of a CSV file that is not UTF-8, such as `cp1252`.")
    network: str | None = Field(None, description="SUMO's `.net.xml`, which places an FCD file's metres on the globe.")
    start_s: float = Field(0, description="The trace's time at which the run starts.")


if TYPE_CHECKING:
    Mobility = Waypoint | Static | Straight | OnStreets | Route | GaussMarkov | TraceFile | Plugin
else:
    Mobility = one_of(Waypoint, Static, Straight, OnStreets, Route, GaussMarkov, TraceFile, Plugin)


class UeGroup(Section):
    """UEs that move alike. UEs are numbered from 0 through the groups in order."""

    count: int = Field(100, ge=0, le=MAX_UES, description="Number of UEs.")
    height_m: float = Field(1.5, ge=0, le=300, description="Antenna height.")
    mobility: Mobility = Field(Waypoint(), description="How they move.")
    penetration: Penetration = Field(FixedLoss(kind="none"), description="Loss through walls; a bare number is in dB.")
