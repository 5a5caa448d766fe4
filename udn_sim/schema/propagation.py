"""Schema of `cells.path_loss`, `cells.antenna` and `ues.penetration`."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from udn_sim.schema.base import Plugin, Section, Share, one_of


class Tr38901(Section):
    """TR 38.901 Table 7.4.1-1, with its LOS probability and shadowing. `inh` is the open office."""

    kind: Literal["umi", "uma", "inh", "inh-mixed"] = "umi"


class Rma(Section):
    """TR 38.901 rural macro."""

    kind: Literal["rma"] = "rma"
    building_height_m: float = Field(5, ge=5, le=50, description="Mean building height.")
    street_width_m: float = Field(20, ge=5, le=50, description="Mean street width.")


class Tr36814(Section):
    """The macro and pico laws of TR 36.814, for 2 GHz."""

    kind: Literal["tr36814-macro", "tr36814-pico"] = "tr36814-macro"


class LogDistance(Section):
    """One slope over the 3D distance, whatever the carrier and the line of sight."""

    kind: Literal["log-distance"] = "log-distance"
    exponent: float = Field(3.5, ge=1, le=10, description="Loss grows by 10 x this, in dB, for each decade.")
    loss_at_1m_db: float = Field(40, ge=0, le=200, description="Loss at 1 m and closer.")
    shadowing_db: float = Field(8, ge=0, le=30, description="Deviation of shadowing.")
    decorrelation_m: float = Field(25, ge=1, le=10_000, description="Distance at which its correlation is 1/e.")


class Omni(Section):
    """The same gain everywhere. Under `auto`, a row of a site list that has an azimuth is a default sector."""

    kind: Literal["auto", "omni"] = "auto"
    gain_db: float = Field(0, ge=-30, le=40, description="Gain in dBi.")


class Sector(Section):
    """Evenly spaced sectors with the pattern of TR 38.901 Table 7.3-1. Each sector is a cell."""

    kind: Literal["sector"] = "sector"
    sectors: int = Field(3, ge=1, le=12, description="Sectors at each site.")
    azimuth_deg: float = Field(60, ge=-360, le=360, description="Boresight of the first, clockwise from north.")
    tilt_deg: float = Field(
        0, ge=-90, le=90, description="Downtilt: it steers a column of elements, or turns a single element."
    )
    elements: int = Field(1, ge=1, le=64, description="Elements in the column, half a wavelength apart.")
    gain_db: float = Field(8, ge=-30, le=40, description="Peak gain of one element in dBi.")
    beamwidth_deg: float = Field(65, ge=1, le=360, description="Horizontal 3 dB width.")
    vertical_beamwidth_deg: float = Field(65, ge=1, le=180, description="Vertical 3 dB width.")
    front_to_back_db: float = Field(30, ge=0, le=60, description="Greatest attenuation in all.")
    side_lobe_db: float = Field(30, ge=0, le=60, description="Greatest vertical attenuation.")


class FixedLoss(Section):
    """The same loss on every link; `none` is outdoors."""

    kind: Literal["none", "fixed"] = "fixed"
    loss_db: float = Field(0, ge=0, le=100, description="The loss.")


class InCar(Section):
    """TR 38.901 7.4.3.2: a Gaussian loss for each UE, with a deviation of 5 dB."""

    kind: Literal["car"] = "car"
    metallised: bool = Field(False, description="Metallised windows: a mean of 20 dB in place of 9 dB.")


class InBuilding(Section):
    """TR 38.901 7.4.3.1: wall loss, indoor depth and indoor shadowing, drawn once for each UE."""

    kind: Literal["building"] = "building"
    high_loss_share: Share | None = Field(
        None, description="Share of UEs behind high-loss walls. If unset: 0.5, or 0 where every cell is `rma`."
    )
    floors: bool = Field(False, description="Spread UEs over 1 to 8 floors of 3 m, from `height_m` up.")
    release: Literal[14, 19] = Field(19, description="The release whose infrared-reflecting glass applies.")


if TYPE_CHECKING:
    PathLoss = Tr38901 | Rma | Tr36814 | LogDistance | Plugin
    Antenna = Omni | Sector
    Penetration = FixedLoss | InCar | InBuilding
else:
    PathLoss = one_of(Tr38901, Rma, Tr36814, LogDistance, Plugin)
    Antenna = one_of(Omni, Sector)
    Penetration = one_of(FixedLoss, InCar, InBuilding, number_is="loss_db")
