"""A study's report: one page that needs no other file, and its tables for LaTeX."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jinja2
from matplotlib.figure import Figure

from udn_sim.errors import InputError
from udn_sim.plots import study_charts, study_maps
from udn_sim.plots.figures import rendered
from udn_sim.plots.pages import allowed, asset
from udn_sim.plots.study_choice import MAIN_FIGURES, Choice, in_words
from udn_sim.plots.study_tables import RANKED_BY, heading, latex_table, table_rows
from udn_sim.results.statistics import CONFIDENCE, FIGURES
from udn_sim.results.study import REPORT, Study
from udn_sim.results.wording import plural

_MOST_SETTINGS, _MOST_FAILURES = 48, 50


@dataclass(frozen=True)
class _Picture:
    png_base64: str = ""
    why_missing: str = ""


def write_report(study: Study) -> None:
    """Write report.html, means.tex and differences.tex in the study's directory."""
    for name, paired in (("means.tex", False), ("differences.tex", True)):
        (study.directory / name).write_text(latex_table(study, paired), encoding="utf-8")
    (study.directory / REPORT).write_text(_page(study), encoding="utf-8")


def _page(study: Study) -> str:
    summary, style = study.summary, asset("report.css")
    choices = [Choice(study, summary["policies"], setting) for setting in study.settings]
    pictured = next((choice for choice in choices if len(choice.rows(study.runs))), None)
    templates = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return templates.from_string(asset("report.html")).render(
        summary=summary,
        finished=len(study.runs),
        style=style,
        allowed_style=allowed(style),
        confidence=f"{100 * CONFIDENCE:g}",
        ranked_by=FIGURES[RANKED_BY].label.lower(),
        figures=FIGURES,
        main_figures=MAIN_FIGURES,
        setting_count=len(choices),
        tables=[_tables(choice, choice is pictured) for choice in choices[:_MOST_SETTINGS]] if pictured else [],
        privileged=[policy for policy in summary["policies"] if choices[0].is_privileged(policy)],
        pictured=in_words(pictured.setting) if pictured else "",
        pictures=_pictures(pictured) if pictured else {},
        failures=summary["failures"][:_MOST_FAILURES],
        heading=heading,
        in_words=in_words,
        plural=plural,
    )


def _tables(choice: Choice, is_pictured: bool) -> dict[str, Any]:
    whole = [(figure, "whole") for figure in FIGURES]
    phases = [(figure, phase) for figure in MAIN_FIGURES for phase in ("learning", "steady")]
    return {
        "setting": in_words(choice.setting),
        "is_open": is_pictured,
        "means": table_rows(choice, whole),
        "differences": table_rows(choice, whole, paired=True),
        "phase_means": table_rows(choice, phases),
        "phase_differences": table_rows(choice, phases, paired=True),
    }


def _pictures(choice: Choice) -> dict[str, Any]:
    def picture(draw: Callable[..., Figure], **options: Any) -> _Picture:
        try:
            figure = draw(choice.study, setting=choice.setting, **options)
        except InputError as error:
            return _Picture(why_missing=str(error))
        return _Picture(base64.b64encode(rendered(figure, "png")).decode())

    return {
        "intervals": picture(study_charts.intervals),
        "paired": picture(study_charts.intervals, paired=True),
        "trade_off": picture(study_charts.trade_off),
        "failures": picture(study_charts.study_failures),
        "learning": picture(study_charts.study_learning),
        "sweeps": {key: picture(study_charts.sweep, along=key) for key in choice.setting},
        "maps": picture(study_maps.success_maps),
        "difference": picture(study_maps.difference_maps),
    }
