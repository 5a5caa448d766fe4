"""A study's tables as text, for the report and for LaTeX."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from udn_sim.plots.study_choice import MAIN_FIGURES, PHASE_NAMES, Choice, is_share
from udn_sim.results.statistics import CONFIDENCE, FIGURES
from udn_sim.results.study import Study

RANKED_BY = MAIN_FIGURES[0]
_IN_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", '"': r"\texttt{\char34}"}
)


@dataclass(frozen=True)
class Entry:
    mean: str = ""
    """Empty if there is no case."""
    half_interval: str = ""
    mark: str = ""
    """`best` among the means; `better` or `worse` for a significant difference."""
    detail: str = ""


@dataclass(frozen=True)
class Row:
    policy: str
    rank: int | None
    is_privileged: bool
    seeds: int
    entries: list[Entry]


def heading(figure: str) -> str:
    return FIGURES[figure].label + ", %" * is_share(figure)


def table_rows(choice: Choice, columns: Sequence[tuple[str, str]], paired: bool = False) -> list[Row]:
    """Policies in order of rank, with an entry for each figure and phase in `columns`."""
    baseline, seeds = choice.study.summary["baseline"], choice.rows(choice.study.runs).policy.value_counts()
    privileged = {policy for policy in choice.policies if choice.is_privileged(policy)}
    rivals = choice.estimates(RANKED_BY)["mean"].drop(list(privileged), errors="ignore").dropna()
    ranks = rivals.rank(method="min", ascending=not FIGURES[RANKED_BY].higher_is_better).astype(int).to_dict()
    entries = [
        _entries(choice.estimates(figure, phase, paired), figure, privileged, paired) for figure, phase in columns
    ]
    return [
        Row(
            policy,
            ranks.get(policy),
            policy in privileged,
            seeds.get(policy, 0),
            [column.get(policy, Entry()) for column in entries],
        )
        for policy in choice.ranked(RANKED_BY)
        if not (paired and policy == baseline)
    ]


def _entries(estimates: pd.DataFrame, figure: str, privileged: set[str], paired: bool) -> dict[str, Entry]:
    rows = {str(policy): row for policy, row in estimates.to_dict("index").items() if row["n"]}
    unit, sign = 100 if is_share(figure) else 1, 1 if FIGURES[figure].higher_is_better else -1
    # Three digits for the column's largest number, and the same decimals for all.
    largest = unit * max((abs(row["mean"]) for row in rows.values()), default=0)
    decimals = min(max(2 - math.floor(math.log10(largest or 1)), int(is_share(figure))), 4)
    rivals = {policy: sign * row["mean"] for policy, row in rows.items() if policy not in privileged}
    best = max(rivals.values()) if len(set(rivals.values())) > 1 else math.inf
    entries = {}
    for policy, row in rows.items():
        mean = f"{unit * row['mean']:{'+' if paired and row['mean'] else ''},.{decimals}f}"
        half = f"{unit * (row['high'] - row['mean']):,.{decimals}f}" if row["n"] > 1 else ""
        if paired:
            mark = ("better" if sign * row["mean"] > 0 else "worse") if row["significant"] else ""
            detail = f"n = {row['n']}, corrected p = {row['p_holm']:.2g}" if half else "n = 1"
        else:
            mark, detail = "best" if rivals.get(policy) == best else "", f"n = {row['n']}"
        entries[policy] = Entry(mean, half, mark, detail)
    return entries


def latex_text(text: object) -> str:
    """In braces, or a leading [ or * would join the \\\\ that ends the row before."""
    return "{" + " ".join(str(text).split()).translate(_IN_LATEX).replace("--", "-{}-").replace("--", "-{}-") + "}"


def _latex_entry(entry: Entry) -> str:
    if not entry.mean:
        return "--"
    mean = rf"\mathbf{{{entry.mean}}}" if entry.mark == "best" else entry.mean
    half = rf" \pm {entry.half_interval}" if entry.half_interval else ""
    return f"${mean}{half}{'^{*}' * (entry.mark in ('better', 'worse'))}$".replace(",", "{,}")


def latex_table(study: Study, paired: bool) -> str:
    """One tabular that needs no package, with a block for each phase."""
    keys, baseline = list(study.summary["vary"]), latex_text(study.summary["baseline"])
    stacked = (textwrap.wrap(heading(figure), 14, break_on_hyphens=False) for figure in MAIN_FIGURES)
    heads = [r"\shortstack[r]{\strut" + r"\\".join(map(latex_text, words)) + "}" for words in stacked]
    about = (
        f"Each policy less {baseline}, paired by seed. A star: significant after Holm's correction."
        if paired
        else "Means over seeds. Bold: the best that is not privileged."
    )
    lines = [
        f"% {about}",
        f"% After \\pm: half the {100 * CONFIDENCE:g} % interval. A dagger: a privileged policy.",
        rf"\begin{{tabular}}{{{'l' * (1 + len(keys))}{'r' * len(heads)}}}",
        r"\hline",
        " & ".join(["Policy", *map(latex_text, keys), *heads]) + r" \\",
    ]
    for phase, name in PHASE_NAMES.items():
        title = name.capitalize() + f", less {baseline}" * paired
        lines += [r"\hline", rf"\multicolumn{{{1 + len(keys) + len(heads)}}}{{l}}{{\emph{{{title}}}}} \\"]
        for setting in study.settings:
            choice = Choice(study, study.summary["policies"], setting)
            for row in table_rows(choice, [(figure, phase) for figure in MAIN_FIGURES], paired):
                policy = latex_text(row.policy) + r"$^\dagger$" * row.is_privileged
                cells = [policy, *map(latex_text, setting.values()), *map(_latex_entry, row.entries)]
                lines.append(" & ".join(cells) + r" \\")
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])
