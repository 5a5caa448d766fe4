"""Schema of `[area]`."""

from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from udn_sim.schema.base import Bounds, Point, Section, fault, one_of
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


class MapFile(Section):
    """Real streets and buildings, from `.osm`, `.osm.pbf` or OSMnx GraphML. A bare file name means this."""

    kind: Literal["osm", "graphml"] = "osm"
    path: str = Field(description="The file; its suffix tells the format.")
    bbox: Bounds | None = Field(None, description="Use only [west, south, east, north], in degrees.")
    building_height_m: float = Field(15, gt=0, le=1000, description="Height of buildings that state none.")


if TYPE_CHECKING:
    Map = Manhattan | MapFile
else:
    Map = one_of(Manhattan, MapFile)


def map_with_kind(value: Any) -> Any:
    """A file's name, or a table with a `path`, need not say that it is no Manhattan grid."""
    if isinstance(value, str) and value.lower() != "manhattan":
        value = {"path": value}
    return {"kind": "osm"} | value if isinstance(value, dict) and "path" in value else value


class Area(Section):
    """Where UEs move. Without a size or a polygon it is that of the map, or else the hull of the sites and traces."""

    width_m: float | None = Field(None, ge=1, le=MAX_SIDE_M, description="West to east.")
    height_m: float | None = Field(None, ge=1, le=MAX_SIDE_M, description="South to north.")
    polygon_m: list[Point] | None = Field(None, min_length=3, description="Corners [x, y], in place of a size.")
    wrap_around: bool = Field(
        False, description="Join opposite edges: of the rectangle or, with no size, of a hex layout with `rings`."
    )
    map: Map | None = Field(None, description="Streets and buildings.")
    buildings: str | None = Field(None, description="A GeoJSON or OSM file of buildings, in place of the map's own.")
    origin: Point | None = Field(
        None, description="[longitude, latitude] of x = y = 0. If unset, the south-west corner of the files' contents."
    )

    _map_with_kind = field_validator("map", mode="before")(map_with_kind)

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if (self.width_m is None) != (self.height_m is None):
            raise fault("width_m" if self.width_m is None else "height_m", "give both width_m and height_m")
        if self.polygon_m and self.width_m:
            raise fault("polygon_m", "give either a polygon or width_m and height_m")
        if self.wrap_around and (self.polygon_m or self.map or self.buildings):
            raise fault("wrap_around", "a polygon or a map cannot wrap around")
        if isinstance(self.map, Manhattan) and self.polygon_m:
            raise fault("map", "a Manhattan grid fills a rectangle: give width_m and height_m, not a polygon")
        if isinstance(self.map, Manhattan) and self.buildings:
            raise fault("buildings", "a Manhattan grid has its own")
        if self.origin and (abs(self.origin[0]) > 180 or abs(self.origin[1]) > 89):
            raise fault("origin", "must be [longitude, latitude], in degrees")
        return self
