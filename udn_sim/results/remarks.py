"""Why a run's figures may not be what the user meant to get."""

from typing import Any

_SUSPICIOUS_OUTAGE, _SUSPICIOUS_LOSS = 0.1, 0.35


def why_no_handovers(summary: dict[str, Any], uses_lists: bool, attachments: int) -> str | None:
    """The first step of the chain that never happened."""
    if summary["handover_attempts"]:
        return None
    ends = summary["rounds_ended_by"]
    if summary["cells"] < 2:
        reason = "there is only one cell"
    elif not attachments:
        reason = "no UE found a cell whose SINR reaches link.qout_db; check powers, path loss and where the sites are"
    elif not uses_lists:
        reason = "no neighbour met the event; check that UEs move, and the thresholds under [handover]"
    elif not summary["rounds"]:
        reason = "no round started, as the serving cell never fell below the threshold of ncl.start"
    elif ends["empty_list"] + ends["unfinished"] == summary["rounds"]:
        reason = "every list was empty; check the policy, ncl.candidates, ncl.max_length and the cells' capacity"
    else:
        reason = "no listed cell met the event; check γ (handover.gamma_dbm), the guard and ncl.start"
    return f"No handover was attempted: {reason}."


def why_so_poor(summary: dict[str, Any]) -> str | None:
    """A remark on figures that more often come from a slip than from a network."""
    if (share := (summary["outage_s_per_ue_minute"] or 0) / 60) > _SUSPICIOUS_OUTAGE:
        return (
            f"UEs had no link for {share:.0%} of the time; `udn-sim check` can tell whether powers or places are wrong."
        )
    lost = summary["outcomes"]["report_lost"] + summary["outcomes"]["command_lost"]
    if summary["failure_rule"] == "protocol" and lost > max(_SUSPICIOUS_LOSS * summary["handover_attempts"], 50):
        return (
            f"{lost / summary['handover_attempts']:.0%} of attempts came when the source link was already too poor, "
            "and each retry counts. Interference (radio.activity), slow filters and slow lists cause that."
        )
    return None
