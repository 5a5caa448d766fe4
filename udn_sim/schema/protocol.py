"""Schema of `[ncl]`, `[handover]` and `[robustness]`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from udn_sim.schema.base import AnyCase, Milliseconds, Plugin, Section, Share, fault
from udn_sim.schema.limits import MAX_CANDIDATES, MAX_LIST_LENGTH
from udn_sim.schema.radio import Dbm, Quantity, Ratio, Start, require_unit
from udn_sim.schema.text import parse_policy


def _as_policy_table(value: Any) -> Any:
    if isinstance(value, str):
        return parse_policy(value)
    return {"kind": "cc-ucb"} | value if isinstance(value, dict) else value


class Ncl(Section):
    """Neighbour cell lists and how they are scanned."""

    policy: Annotated[Plugin, BeforeValidator(_as_policy_table)] = Field(
        Plugin(kind="cc-ucb"), description="A shipped name, `file.py`, `file.py:Class` or `module:Class`."
    )
    start_from: str | None = Field(None, description="An earlier run's `learned.json`, for the policy to start from.")
    start: Start = Field(Start(), description="When a round starts.")
    candidates: int = Field(12, ge=0, le=MAX_CANDIDATES, description="Neighbours that each cell may list.")
    max_length: int = Field(12, ge=0, le=MAX_LIST_LENGTH, description="Longest list.")
    scan: Annotated[Literal["serial", "parallel"], AnyCase] | None = Field(
        None, description="If unset: `parallel` under `conditional` and `ltm`, else `serial`."
    )
    measure_ms: float = Field(40, ge=0.1, le=10_000, description="Time to measure one cell.")
    cost: Share = Field(0.05, description="Mean cost of one measurement, against a reward of 1 for a success.")
    cost_spread: Share = Field(
        0.1, description="Costs are uniform within this of their mean, or as far as fits [0, 1]."
    )
    load_report_ms: float = Field(500, ge=1, le=3_600_000, description="How often cells tell each other their load.")


class Handover(Section):
    """Events and procedures."""

    event: Annotated[Literal["a4", "a3", "a5"], AnyCase] = Field("a4", description="What a neighbour must meet.")
    quantity: Quantity = Field("rsrp", description="What the event compares.")
    neighbours: Annotated[Literal["list", "all"], AnyCase] | None = Field(
        None, description="Measure a policy's list or all detectable cells. If unset: `all` for plain A3, else `list`."
    )
    gamma_dbm: Dbm | Literal["auto"] = Field(
        "auto", description="γ of A4 and A5. `auto` is the 5th percentile of best-cell RSRP, with a guard of 0 dB."
    )
    gamma_db: Ratio | None = Field(None, description="γ when the quantity is SINR or RSRQ.")
    guard_db: Ratio | None = Field(None, description="If set, γ is at least the serving cell's level plus this.")
    serving_below_dbm: Dbm | None = Field(None, description="A5's threshold on the serving cell's RSRP.")
    serving_below_db: Ratio | None = Field(None, description="The same for SINR or RSRQ.")
    offset_db: Ratio = Field(3, description="A3's offset.")
    hysteresis_db: float = Field(1, ge=0, le=30, description="Hysteresis of the event.")
    time_to_trigger_ms: Milliseconds = Field(0, description="How long the event must hold.")
    procedure: Annotated[Literal["baseline", "conditional", "daps", "ltm"], AnyCase] = Field(
        "baseline", description="How the UE moves."
    )
    failure_rule: Annotated[Literal["protocol", "tr36839"], AnyCase] = Field(
        "protocol", description="When the source link loses a message."
    )
    preparation_ms: Milliseconds = Field(50, description="From the report to admission and the command.")
    execution_ms: Milliseconds = Field(40, description="From the command to the end of random access.")
    contention: Share = Field(0, description="Chance that random access fails on a good link.")
    retry_ms: Milliseconds = Field(240, description="Wait after no hit, an empty list or a failed attempt.")
    bar_ms: Milliseconds = Field(2000, description="How long a UE skips a cell that rejected it.")
    min_stay_ms: Milliseconds = Field(1000, description="Shorter stays count as short stays or ping-pongs.")
    recent_ms: Milliseconds = Field(2000, description="A link failure this soon after a handover is blamed on it.")
    max_prepared: int = Field(8, ge=1, le=MAX_LIST_LENGTH, description="Cells that `conditional` and `ltm` prepare.")
    watch_ms: Milliseconds = Field(1000, description="How long prepared cells are watched before the next list.")
    ltm_hold_ms: Milliseconds = Field(
        40, description="How long L1 reports must meet the event; LTM has no time-to-trigger."
    )
    ltm_command_ms: Milliseconds = Field(5, description="From an L1 report to the switch command.")
    ltm_execution_ms: Milliseconds = Field(20, description="Interruption of a switch without random access.")

    @model_validator(mode="after")
    def _thresholds_fit_the_event(self) -> Self:
        if self.event != "a3":
            require_unit(self, self.quantity, "gamma")
        if self.event == "a5":
            require_unit(self, self.quantity, "serving_below")
        if self.prepares and self.neighbours == "all":
            raise fault("neighbours", f"'{self.procedure}' prepares the cells of a policy's list, so it needs 'list'")
        return self

    @property
    def prepares(self) -> bool:
        return self.procedure in ("conditional", "ltm")

    @property
    def uses_lists(self) -> bool:
        return self.neighbours == "list" if self.neighbours else self.event != "a3" or self.prepares


class Robustness(Section):
    """Mobility robustness optimisation: each failure moves the offset of the cell pair that is to blame."""

    enabled: bool = Field(False, description="Switch it on.")
    step_db: float = Field(0.5, gt=0, le=24, description="Change for one failure.")
    ping_pong_step_db: float = Field(0.1, ge=0, le=24, description="Change for one ping-pong.")
    limit_db: float = Field(6, ge=0, le=24, description="Offsets stay within this of zero.")
