"""Schema of `[radio]`, `[measurement]` and `[link]`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from udn_sim.schema.base import AnyCase, Milliseconds, Section, Share, fault, one_of

Dbm = Annotated[float, Field(ge=-200, le=30)]
Ratio = Annotated[float, Field(ge=-100, le=100)]
Quantity = Annotated[Literal["sinr", "rsrp", "rsrq"], AnyCase]


class Rayleigh(Section):
    """The mean power of independent branches, each with Clarke's spectrum."""

    kind: Literal["rayleigh"] = "rayleigh"
    branches: int = Field(8, ge=1, le=64, description="Branches in one sample; 1 is the textbook case.")


class Rician(Section):
    """As `rayleigh`, with a steady ray in the line-of-sight part of each link."""

    kind: Literal["rician"] = "rician"
    branches: int = Field(8, ge=1, le=64, description="Branches in one sample.")
    k_db: float = Field(9, ge=-20, le=40, description="Steady over scattered power on a LOS link.")


class NoFading(Section):
    """No fast fading."""

    kind: Literal["none"] = "none"


if TYPE_CHECKING:
    Fading = Rayleigh | Rician | NoFading
else:
    Fading = one_of(Rayleigh, Rician, NoFading)


class Radio(Section):
    """The channel."""

    shadowing: bool = Field(True, description="Spatially consistent shadowing.")
    site_correlation: Share = Field(0, description="Correlation between the shadowing of different sites.")
    los: Annotated[Literal["soft", "hard", "always", "never"], AnyCase] = Field(
        "soft", description="The line-of-sight state: blended, switched or fixed."
    )
    corner_m: float = Field(10, ge=1, le=20, description="Depth of a building's shadow that takes 20 dB off LOS.")
    fading: Fading = Field(Rayleigh(), description="Fast fading.")
    activity: Share | Literal["load"] = Field(
        0.25, description='Share of its power with which a cell interferes; `"load"` ties it to the cell\'s load.'
    )
    noise_figure_db: float = Field(9, ge=0, le=50, description="Of the UE's receiver.")
    update_m: float = Field(
        1, ge=0, le=100, description="Path loss and shadowing are evaluated this far apart and interpolated."
    )
    tracked_cells: int = Field(
        64, ge=64, le=4096, multiple_of=64, description="Links of a UE on each carrier; the rest only interfere."
    )
    map: str | None = Field(None, description="A radio map (`.npz`) in place of path loss, antennas and shadowing.")

    @property
    def first_activity(self) -> float:
        """Activity that follows load is full until the cells first report."""
        return 1.0 if self.activity == "load" else self.activity


class Start(Section):
    """Event A2 on the serving cell starts measurements, and event A1 ends them."""

    quantity: Quantity = Field("sinr", description="What is compared.")
    threshold_db: Ratio | None = Field(None, description="For SINR (6 if unset) and RSRQ.")
    threshold_dbm: Dbm | None = Field(None, description="For RSRP.")
    hysteresis_db: float = Field(1, ge=0, le=30, description="On both sides of the threshold.")
    time_to_trigger_ms: Milliseconds = Field(0, description="How long A2, or A1, must hold.")
    stop_margin_db: float = Field(0, ge=0, le=100, description="A1's threshold lies this far above A2's.")

    @model_validator(mode="before")
    @classmethod
    def _default_threshold(cls, table: Any) -> Any:
        if isinstance(table, dict) and str(table.get("quantity", "sinr")).lower() == "sinr":
            return {"threshold_db": 6.0} | table
        return table

    @model_validator(mode="after")
    def _unit_fits_quantity(self) -> Self:
        require_unit(self, self.quantity, "threshold")
        return self

    @property
    def threshold(self) -> float:
        return level(self, "threshold")


def require_unit(section: Section, quantity: str, stem: str) -> None:
    """RSRP levels are stated as `<stem>_dbm`, and ratios as `<stem>_db`."""
    right, wrong = (f"{stem}_dbm", f"{stem}_db") if quantity == "rsrp" else (f"{stem}_db", f"{stem}_dbm")
    if getattr(section, wrong) not in (None, "auto"):
        raise fault(wrong, f"{quantity.upper()} takes {right}")
    if getattr(section, right) is None:
        raise fault(right, f"is needed with quantity = '{quantity}'")


def level(section: Section, stem: str) -> Any:
    """Whichever of `<stem>_db` and `<stem>_dbm` is set."""
    ratio = getattr(section, f"{stem}_db")
    return getattr(section, f"{stem}_dbm") if ratio is None else ratio


class Measurement(Section):
    """What the UE's receiver delivers."""

    period_ms: float = Field(40, ge=1, le=10_000, description="Time between samples.")
    filter_k: float = Field(4, ge=0, le=19, description="Layer-3 filter coefficient, referred to 200 ms; 0 is off.")
    error_db: float = Field(1, ge=0, le=20, description="Deviation of each sample's error.")
    detect_sinr_db: Ratio = Field(-10, description="A cell is detectable at this mean SINR or more.")
    start: Start | None = Field(None, description="Where no list is used, measure neighbours only while this holds.")
    gap_period_ms: float = Field(40, ge=1, le=10_000, description="Other carriers are sampled in turn, one a gap.")
    gap_ms: Milliseconds = Field(6, description="Length of a measurement gap.")

    @model_validator(mode="after")
    def _gap_fits_its_period(self) -> Self:
        if self.gap_ms > self.gap_period_ms:
            raise fault("gap_ms", f"must not exceed gap_period_ms ({self.gap_period_ms:g})")
        return self


class Link(Section):
    """Radio link monitoring, TS 38.331 5.3.10."""

    qout_db: Ratio = Field(-8, description="Out of sync below this mean SINR. Messages are lost below it too.")
    qin_db: Ratio = Field(-6, description="In sync above this mean SINR.")
    qout_window_ms: Milliseconds = Field(200, description="Averaging time for Qout.")
    qin_window_ms: Milliseconds = Field(100, description="Averaging time for Qin.")
    n310: int = Field(1, ge=1, le=1000, description="Out-of-sync indications in a row that start T310.")
    n311: int = Field(1, ge=1, le=1000, description="In-sync indications in a row that stop it.")
    t310_ms: Milliseconds = Field(1000, description="The link fails when T310 expires.")
    reestablishment_ms: Milliseconds = Field(250, description="From a failure to the first search for a new cell.")

    @model_validator(mode="after")
    def _qin_is_above_qout(self) -> Self:
        if self.qin_db < self.qout_db:
            raise fault("qin_db", f"Qin ({self.qin_db:g} dB) must not be under Qout ({self.qout_db:g} dB)")
        return self
