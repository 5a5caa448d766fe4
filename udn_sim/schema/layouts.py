"""Schema of `cells.layout`."""

from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, model_validator

from udn_sim.schema.base import Bounds, Point, Section, Seed, fault, one_of
from udn_sim.schema.limits import MAX_CELLS, MAX_SIDE_M


class _Layout(Section):
    seed: Seed | None = Field(None, description="Pins random sites, and which cells are hot, across run seeds.")


class Hex(_Layout):
    """A hexagonal lattice, centred on the area. It fills the area unless `count` or `rings` is given."""

    kind: Literal["hex"] = "hex"
    spacing_m: float = Field(100, ge=1, le=MAX_SIDE_M, description="Distance between neighbouring sites.")
    count: int | None = Field(None, ge=1, le=MAX_CELLS, description="So many sites, filling a square.")
    rings: int | None = Field(None, ge=0, le=80, description="Rings around the central site: 2 gives 19 sites.")
    offsets_m: list[Point] = Field(
        [[0, 0]], min_length=1, description="One site at each of these shifts [x, y] from every lattice point."
    )

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        if self.count is not None and self.rings is not None:
            raise fault("rings", "give either count or rings")
        return self


class Poisson(_Layout):
    """Sites placed independently and uniformly."""

    kind: Literal["poisson"] = "poisson"
    density_per_km2: float = Field(100, gt=0, le=1e6, description="Mean density; the number of sites is random.")
    count: int | None = Field(None, ge=1, le=MAX_CELLS, description="Exactly so many sites, whatever the density.")


class AlongStreets(_Layout):
    """Sites at random places on the streets of `area.map`, never closer than 3/4 of the spacing."""

    kind: Literal["streets"] = "streets"
    spacing_m: float = Field(100, ge=5, le=MAX_SIDE_M, description="Mean distance between sites on a lone street.")


class Points(_Layout):
    """Listed sites."""

    kind: Literal["points"] = "points"
    xy_m: list[Point] = Field(min_length=1, max_length=MAX_CELLS, description="Positions [x, y].")


class SiteFile(_Layout):
    """Your own site list. Values in a row override the group's."""

    kind: Literal["file"] = "file"
    path: str = Field(description="The file.")
    columns: dict[str, str] = Field({}, description='Our name to the file\'s header, as in `{ lat = "Breite" }`.')
    bbox: Bounds | None = Field(None, description="Keep rows within [west, south, east, north].")
    encoding: str | None = Field(None, description="Of a CSV file that is not UTF-8, such as `cp1252`.")
    sheet: str | None = Field(None, description="Of an Excel workbook.")
    where: dict[str, Any] = Field({}, description="Keep rows whose column has this value, or one of these values.")


if TYPE_CHECKING:
    Layout = Hex | Poisson | AlongStreets | Points | SiteFile
else:
    Layout = one_of(Hex, Poisson, AlongStreets, Points, SiteFile)
