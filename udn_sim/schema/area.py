"""Schema of `[area]`."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from udn_sim.schema.base import Point, Section, fault
from udn_sim.schema.limits import MAX_SIDE_M


class Manhattan(Section):
    """A square street grid that fills the rectangle. Its blocks cut line of sight."""

    kind: Literal["manhattan"] = "manhattan"
    block_m: float = Field(100, ge=20, description="Distance between the centre lines of parallel streets.")
    street_m: float = Field(20, gt=0, description="Width of a street, from wall to wall.")
    building_height_m: float = Field(25, gt=0, le=1000, description="Height of every block.")

    @model_validator(mode="after")
    def _leaves_room_for_blocks(self) -> Self:
        if self.street_m >= self.block_m:
            raise fault("street_m", f"must be less than block_m ({self.block_m:g})")
        return self


class Area(Section):
    """Where UEs move. Without a size or a polygon it is the hull of the sites."""

    width_m: float | None = Field(None, ge=1, le=MAX_SIDE_M, description="West to east.")
    height_m: float | None = Field(None, ge=1, le=MAX_SIDE_M, description="South to north.")
    polygon_m: list[Point] | None = Field(None, min_length=3, description="Corners [x, y], in place of a size.")
    wrap_around: bool = Field(
        False, description="Join opposite edges: of the rectangle or, with no size, of a hex layout with `rings`."
    )
    map: Manhattan | None = Field(None, description="Streets and buildings.")

    @field_validator("map", mode="before")
    @classmethod
    def _name_as_table(cls, value: Any) -> Any:
        return {"kind": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if (self.width_m is None) != (self.height_m is None):
            raise fault("width_m" if self.width_m is None else "height_m", "give both width_m and height_m")
        if self.polygon_m and self.width_m:
            raise fault("polygon_m", "give either a polygon or width_m and height_m")
        if self.wrap_around and (self.polygon_m or self.map):
            raise fault("wrap_around", "a polygon or a map cannot wrap around")
        if isinstance(self.map, Manhattan) and self.polygon_m:
            raise fault("map", "a Manhattan grid fills a rectangle: give width_m and height_m, not a polygon")
        return self
