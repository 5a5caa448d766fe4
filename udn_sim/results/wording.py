"""A run's summary in words, for the terminal, notebooks and the titles of plots."""

from typing import Any

from udn_sim.results.summary import FAILURE_CLASSES

OUTCOME_NAMES = {
    "rejected": "rejected",
    "report_lost": "report lost",
    "link_failed": "link failed",
    "command_lost": "command lost",
    "access_failed": "access failed",
}
NOT_BACK = "not_back"
"""In place of the class of a link failure after which the UE never re-established."""
FAILURE_CLASS_NAMES = {name: name.replace("_", " ") for name in (*FAILURE_CLASSES, NOT_BACK)}


def title_of(summary: dict[str, Any]) -> str:
    """The scenario with its policy, or the event where no policy is asked, and any procedure but the usual one."""
    title = f"{summary['name']} with {summary['policy'] or summary['event'].upper()}"
    return title if summary["procedure"] == "baseline" else f"{title}, {summary['procedure']}"


def headline(summary: dict[str, Any]) -> str:
    size = f"{plural(summary['cells'], 'cell')}, {plural(summary['ues'], 'UE')}, {summary['duration_s']:,.10g} s"
    return f"{title_of(summary)}: {size}, seed {summary['seed']}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _shown(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def summary_rows(summary: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Each figure's name, its amount, and its amount per UE-minute."""

    def counted(name: str, amount: float) -> tuple[str, str, str]:
        return name, f"{amount:,.0f}", _shown(amount / summary["ue_minutes"] if summary["ue_minutes"] else None, ",.2f")

    failures = [(f"  {name}", summary["outcomes"][outcome]) for outcome, name in OUTCOME_NAMES.items()]
    amounts = [
        *([("rounds", summary["rounds"])] if summary["policy"] else []),
        ("measurements", summary["measurements"]),
        ("handover attempts", summary["handover_attempts"]),
        ("  succeeded", summary["handover_successes"]),
        *[failure for failure in failures if failure[1]],
        ("ping-pongs", summary["ping_pongs"]),
        ("link failures", summary["link_failures"]),
        ("outage, s", summary["outage_s"]),
    ]
    ratios = [("success per attempt", ".1%"), ("measurements per success", ",.1f")]
    ratios += [("success per round", ".1%"), ("net reward per round", ".3f")] if summary["policy"] else []
    return [counted(*entry) for entry in amounts] + [
        (name, _shown(summary[name.replace(" ", "_")], form), "") for name, form in ratios
    ]
