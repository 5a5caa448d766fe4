"""Run the same deterministic handovers in ns-3's LTE module and in udn-sim: `python benchmarks/ns3.py`.

Prints them side by side and exits with 1 on a disagreement. docs/ns3.md has the method and the packages it needs.
"""

import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import udn_sim

PERIOD_MS = 200
POWER_DBM, EXPONENT, LOSS_AT_1M_DB, NOISE_FIGURE_DB = 46, 3.76, 15.3, 9
START_M, ROAD_M = 10, 200
# ns-3 sums the RSSI over 2 resource elements of each block, and udn-sim over all 12.
RSRQ_SHIFT_DB = 10 * math.log10(12 / 2)

Sites = tuple[tuple[float, float], ...]
PAIR: Sites = ((0, 200), (500, 200))
# Cells 1 and 2 rise together: 1 is the first to beat cell 0, and 2 overtakes it soon after.
FORK: Sites = ((0, 200), (380, 340), (450, 190))
STREET: Sites = ((0, 230), (610, 240), (290, 160), (880, 150), (450, 400))


class Handover(NamedTuple):
    time_ms: int
    source: int
    target: int


@dataclass(frozen=True)
class Case:
    """A3 on RSRP; with `a2_range`, an A2 gate and then A4 on RSRQ. Ranges are those of TS 36.133 9.1.7."""

    name: str
    sites_m: Sites = PAIR
    end_m: float = 460
    speed_kmh: float = 36
    offset_db: float = 0
    """A3's offset or, after A2, the neighbour's lead over the serving cell."""
    hysteresis_db: float = 0
    time_to_trigger_ms: int = 0
    filter_k: int = 0
    a2_range: int | None = None
    a4_range: int | None = None
    """A fixed threshold for the neighbour, in place of a lead."""

    @property
    def duration_s(self) -> float:
        return (self.end_m - START_M) * 3.6 / self.speed_kmh


CASES = (
    Case("A3 offset 3", offset_db=3),
    Case("A3 offset 1, hysteresis 4", offset_db=1, hysteresis_db=4),
    Case("A3 offset 3, TTT 256", offset_db=3, time_to_trigger_ms=256),
    Case("A3 offset 3, TTT 1024", offset_db=3, time_to_trigger_ms=1024),
    Case("A3 offset 3, k 4", offset_db=3, filter_k=4),
    Case("A3 offset 3, k 11", offset_db=3, filter_k=11),
    Case("A3 offset 3, k 8, TTT 480, 120 km/h", offset_db=3, filter_k=8, time_to_trigger_ms=480, speed_kmh=120),
    Case("A3 fork, offset 0", FORK, 420),
    Case("A3 fork, offset 6", FORK, 420, offset_db=6),
    Case("A3 fork, offset 9", FORK, 420, offset_db=9),
    Case("A3 fork, TTT 5120, 60 km/h", FORK, 420, 60, time_to_trigger_ms=5120),
    Case("A3 street, hysteresis 2, k 4, TTT 160, 90 km/h", STREET, 860, 90, 0, 2, 160, 4),
    Case("A2 30, lead 0.5", a2_range=30, offset_db=0.5),
    Case("A2 30, lead 3, k 4, 120 km/h", a2_range=30, offset_db=3, filter_k=4, speed_kmh=120),
    Case("A2 22, lead 1, k 4", a2_range=22, offset_db=1, filter_k=4),
    Case("A2 30, lead 0.5, fork", FORK, 420, a2_range=30, offset_db=0.5),
    Case("A2 18, lead 1, fork", FORK, 420, a2_range=18, offset_db=1),
    Case("A2 12, lead 1, k 4, fork", FORK, 420, a2_range=12, offset_db=1, filter_k=4),
    Case("A2 28, lead 2, street, k 4, 90 km/h", STREET, 860, 90, a2_range=28, offset_db=2, filter_k=4),
    Case("A2 26, A4 30, TTT 320", a2_range=26, a4_range=30, time_to_trigger_ms=320),
    Case("A2 24, A4 27, street, k 4, 90 km/h", STREET, 860, 90, a2_range=24, a4_range=27, filter_k=4),
)


def ns3_rsrq_db(rsrq_range: int) -> float:
    return (rsrq_range - 40) / 2


def scenario(case: Case) -> dict[str, Any]:
    measurement = {"period_ms": PERIOD_MS, "filter_k": case.filter_k, "error_db": 0, "detect_sinr_db": -100}
    event: dict[str, Any] = {"event": "a3", "offset_db": case.offset_db}
    if case.a2_range is not None:
        a2_db = ns3_rsrq_db(case.a2_range) - RSRQ_SHIFT_DB
        measurement["start"] = {"quantity": "rsrq", "threshold_db": a2_db, "hysteresis_db": 0}
        event = {"event": "a4", "quantity": "rsrq", "gamma_db": ns3_rsrq_db(case.a4_range or 0) - RSRQ_SHIFT_DB}
        if case.a4_range is None:
            event["guard_db"] = case.offset_db
    path_loss = {"kind": "log-distance", "exponent": EXPONENT, "loss_at_1m_db": LOSS_AT_1M_DB}
    route = {"kind": "route", "xy_m": [[START_M, ROAD_M], [case.end_m, ROAD_M]], "speed_kmh": case.speed_kmh}
    return {
        "duration_s": case.duration_s,
        "area": {"width_m": 1000, "height_m": 400},
        "cells": [
            {
                "layout": {"kind": "points", "xy_m": [list(site) for site in case.sites_m]},
                "height_m": 1.5,
                "power_dbm": POWER_DBM,
                "bandwidth_mhz": 5,
                "antenna": "omni",
                "path_loss": path_loss,
            }
        ],
        "ues": [{"count": 1, "height_m": 1.5, "mobility": route}],
        "radio": {"shadowing": False, "fading": "none", "activity": 1.0, "noise_figure_db": NOISE_FIGURE_DB},
        "measurement": measurement,
        "link": {"qout_db": -100, "qin_db": -99},
        "handover": {
            **event,
            "neighbours": "all",
            "hysteresis_db": case.hysteresis_db,
            "time_to_trigger_ms": case.time_to_trigger_ms,
            "preparation_ms": 0,
            "execution_ms": 0,
        },
    }


def run_udn_sim(case: Case) -> list[Handover]:
    run = udn_sim.run(scenario(case), threads=1)
    return [Handover(round(row.time_s * 1000), row.source, row.target) for row in run.handovers.itertuples()]


def compile_driver(folder: Path) -> Path:
    source, program = Path(__file__).with_name("ns3_drive.cc"), folder / "ns3_drive"
    libraries = [f"-lns3-{module}" for module in ("lte", "internet", "mobility", "network", "core")]
    try:
        subprocess.run(["g++", "-std=c++17", source, "-o", program, *libraries], check=True)
    except (FileNotFoundError, subprocess.CalledProcessError):
        sys.exit(f"Cannot compile {source.name}. docs/ns3.md lists the packages that it needs.")
    return program


def event_options(case: Case) -> dict[str, object]:
    """The driver's own rule, which acts on the UE's events at once."""
    names = ("offset_db", "hysteresis_db", "time_to_trigger_ms", "a2_range", "a4_range")
    return {name: getattr(case, name) for name in names if getattr(case, name) is not None}


def algorithm_options(case: Case) -> dict[str, object] | None:
    """The algorithm that ships with ns-3, if one can express the case."""
    if case.a4_range is not None:
        return None
    if case.a2_range is None:
        # It has no offset, but offset and hysteresis add up in A3's entering condition.
        name = "ns3::A3RsrpHandoverAlgorithm"
        values = {"Hysteresis": case.offset_db + case.hysteresis_db, "TimeToTrigger": f"{case.time_to_trigger_ms}ms"}
    else:
        name = "ns3::A2A4RsrqHandoverAlgorithm"
        values = {"ServingCellThreshold": case.a2_range, "NeighbourCellOffset": round(2 * case.offset_db)}
    return {"algorithm": name} | {f"{name}::{key}": value for key, value in values.items()}


def run_ns3(program: Path, case: Case, rule: dict[str, object]) -> list[Handover]:
    options = rule | {
        "sites_m": ",".join(f"{x_m},{y_m}" for x_m, y_m in case.sites_m),
        "start_m": START_M,
        "road_m": ROAD_M,
        "speed_kmh": case.speed_kmh,
        "duration_s": case.duration_s,
        "ns3::LogDistancePropagationLossModel::Exponent": EXPONENT,
        "ns3::LogDistancePropagationLossModel::ReferenceLoss": LOSS_AT_1M_DB,
        "ns3::LteEnbPhy::TxPower": POWER_DBM,
        "ns3::LteUePhy::NoiseFigure": NOISE_FIGURE_DB,
        "ns3::LteUePhy::UeMeasurementsFilterPeriod": f"{PERIOD_MS}ms",
        "ns3::LteEnbRrc::RsrpFilterCoefficient": case.filter_k,
        "ns3::LteEnbRrc::RsrqFilterCoefficient": case.filter_k,
        # Only the decision is compared, so nothing may delay, lose or veto it.
        "ns3::LteHelper::UseIdealRrc": "true",
        "ns3::LteHelper::AnrEnabled": "false",
        "ns3::LteUePhy::EnableRlfDetection": "false",
        "ns3::LteSpectrumPhy::CtrlErrorModelEnabled": "false",
        "ns3::LteSpectrumPhy::DataErrorModelEnabled": "false",
    }
    command = [program, *(f"--{key}={value}" for key, value in options.items())]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    return [Handover(*map(int, line.split())) for line in lines]


def replay_a2_a4(case: Case) -> list[Handover]:
    """What ns-3's A2-A4 algorithm should do if averaging, 0.5 dB steps and report timers are all that set it apart."""
    assert case.a2_range is not None
    noise_mw = 10 ** ((-174 + NOISE_FIGURE_DB) / 10) * 4.5e6

    def sample_db(time_ms: int) -> np.ndarray:
        x_m = START_M + case.speed_kmh / 3600 * np.arange(time_ms - PERIOD_MS, time_ms, 5)
        sites_m = np.array(case.sites_m)
        distance_m = np.hypot(sites_m[:, :1] - x_m, sites_m[:, 1:] - ROAD_M)
        power_mw = 10 ** ((POWER_DBM - LOSS_AT_1M_DB) / 10) / distance_m**EXPONENT
        return 10 * np.log10(power_mw / (2 * (power_mw.sum(axis=0) + noise_mw))).mean(axis=1)

    handovers, serving, level_db = [], 0, sample_db(PERIOD_MS)
    a2_due_ms = a4_due_ms = table = None
    for time_ms in range(PERIOD_MS, round(case.duration_s * 1000), 40):  # 40 ms divides every timer.
        if time_ms % PERIOD_MS == 0:
            level_db += 2 ** (-case.filter_k / 4) * (sample_db(time_ms) - level_db)
            ranges = np.floor(2 * level_db + 40).clip(0, 34)
            is_heard = (level_db > ns3_rsrq_db(0)) & (np.arange(len(level_db)) != serving)
            a2_due_ms = (a2_due_ms or time_ms) if level_db[serving] < ns3_rsrq_db(case.a2_range) else None
            a4_due_ms = (a4_due_ms or time_ms) if is_heard.any() else None
        if time_ms == a2_due_ms:
            a2_due_ms += 240
            if table is not None and table.max() - ranges[serving] >= 2 * case.offset_db:
                handovers.append(Handover(time_ms, serving, int(table.argmax())))
                serving, a2_due_ms, a4_due_ms, table = handovers[-1].target, None, None, None
        if time_ms == a4_due_ms:
            a4_due_ms, table = time_ms + 480, ranges * is_heard
    return handovers


def agree(ours: list[Handover], theirs: list[Handover]) -> bool:
    """A case with no handover shows nothing, so it does not agree."""
    return 0 < len(ours) == len(theirs) and all(
        (a.source, a.target) == (b.source, b.target) and abs(a.time_ms - b.time_ms) <= PERIOD_MS
        for a, b in zip(ours, theirs, strict=True)
    )


def judge(case: Case, ours: list[Handover], events: list[Handover], algorithm: list[Handover] | None) -> str:
    if not agree(ours, events):
        return "DISAGREE"
    if algorithm is None or agree(ours, algorithm):
        return "agree"
    if case.a2_range is not None and algorithm == replay_a2_a4(case):
        return "explained"
    return "DISAGREE"


def describe(handover: Handover | None, ours: Handover | None = None) -> str:
    if handover is None:
        return "–"
    text = f"{handover.source}→{handover.target} at {handover.time_ms / 1000:.3f}"
    return f"{text} ({handover.time_ms - ours.time_ms:+})" if ours else text


def main() -> int:
    verdicts = []
    with tempfile.TemporaryDirectory() as folder:
        program = compile_driver(Path(folder))
        print(
            "| Case | udn-sim, s | ns-3 events, s (Δ ms) | ns-3 algorithm, s (Δ ms) | Verdict |",
            "|---" * 5 + "|",
            sep="\n",
        )
        for case in CASES:
            ours, events = run_udn_sim(case), run_ns3(program, case, event_options(case))
            options = algorithm_options(case)
            algorithm = run_ns3(program, case, options) if options else None
            verdicts.append(judge(case, ours, events, algorithm))
            name, verdict = case.name, verdicts[-1]
            for our, event, shipped in zip_longest(ours or [None], events, algorithm or []):
                columns = name, describe(our), describe(event, our), describe(shipped, our), verdict
                print("|", " | ".join(columns), "|", flush=True)
                name = verdict = ""
    print("\n" + ", ".join(f"{verdicts.count(word)} {word.lower()}" for word in ("agree", "explained", "DISAGREE")))
    return int("DISAGREE" in verdicts)


if __name__ == "__main__":
    sys.exit(main())
