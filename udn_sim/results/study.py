"""A finished comparison, read from its directory."""

import html
import itertools
import json
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from udn_sim.errors import InputError, did_you_mean
from udn_sim.results import statistics
from udn_sim.results.directory import SUMMARY
from udn_sim.results.run import Run
from udn_sim.results.stored import StoredResult, read_parquet
from udn_sim.results.wording import plural

RUN_TABLE, RUN_FOLDERS, REPORT = "runs.parquet", "runs", "report.html"
STUDY_FILES = (SUMMARY, RUN_TABLE, REPORT, "runs.csv", "means.csv", "differences.csv", "means.tex", "differences.tex")
_HEADLINE_FIGURES = dict(zip(statistics.FIGURES, (".1%", ",.2f", ".3f", ".3f"), strict=False))


def as_column(values: list[Any]) -> list[Any]:
    """A varied key's values as a table holds them: as they are if all are numbers or all flags, else as text."""
    if len({type(value) is bool for value in values}) == 1 and all(isinstance(value, int | float) for value in values):
        return values
    return [value if isinstance(value, str) else json.dumps(value) for value in values]


def rows_of(table: pd.DataFrame, policies: list[str], setting: Mapping[str, Any]) -> pd.DataFrame:
    """Of a study's runs, means or differences."""
    is_chosen = table.policy.isin(policies)
    for key, value in setting.items():
        is_chosen &= table[key] == value
    return table[is_chosen]


class Study(StoredResult):
    """`runs`, `means` and `differences` are pandas frames."""

    kind = "study"

    @cached_property
    def runs(self) -> pd.DataFrame:
        """One row for each finished run."""
        return read_parquet(self.directory / RUN_TABLE).to_pandas()

    @cached_property
    def means(self) -> pd.DataFrame:
        return statistics.means(self.runs, list(self.summary["vary"]))

    @cached_property
    def differences(self) -> pd.DataFrame:
        return statistics.differences(self.runs, list(self.summary["vary"]), self.summary["baseline"])

    @property
    def settings(self) -> list[dict[str, Any]]:
        """Each combination of the varied values, as the tables hold them."""
        vary = self.summary["vary"]
        return [dict(zip(vary, values, strict=True)) for values in itertools.product(*map(as_column, vary.values()))]

    def check_policy(self, policy: str) -> None:
        if policy not in self.summary["policies"]:
            raise InputError(f"this study has no policy '{policy}'; {did_you_mean(policy, self.summary['policies'])}")

    def whole_setting(self, setting: Mapping[str, Any] | None) -> dict[str, Any]:
        """The one of `settings` with these values. A varied key that `setting` leaves out has its first value."""
        if not isinstance(setting, Mapping | None):
            raise InputError(f"setting must be a dictionary of varied keys and their values, not {setting!r}")
        vary, whole = self.summary["vary"], self.settings[0]
        for key, value in (setting or {}).items():
            if key not in vary:
                raise InputError(f"this study does not vary '{key}'; {did_you_mean(key, vary)}")
            shown = as_column(vary[key])
            if value not in vary[key] and value not in shown:
                raise InputError(f"this study has no {key} = {value}; choose from: {', '.join(map(str, shown))}")
            whole[key] = shown[(shown if value in shown else vary[key]).index(value)]
        return whole

    def runs_of(self, policy: str, setting: Mapping[str, Any] | None = None) -> list[Run]:
        """One for each finished seed. A varied key that `setting` leaves out has its first value."""
        self.check_policy(policy)
        rows = rows_of(self.runs, [policy], self.whole_setting(setting))
        return [Run(self.directory / RUN_FOLDERS / name, self._keep_alive) for name in rows.directory]

    def table(self) -> pd.DataFrame:
        """The main figures as text: mean ± half the interval, with * for a significant difference from the baseline."""
        keys = ["policy", *self.summary["vary"]]
        rows = self.means.merge(self.differences[[*keys, "phase", "figure", "significant"]], how="left")
        rows = rows[(rows.phase == "whole") & rows.figure.isin(list(_HEADLINE_FIGURES))]
        texts: dict[Any, dict[str, str]] = {}
        for row in rows.to_dict("records"):
            form = _HEADLINE_FIGURES[row["figure"]]
            text = "-" if not row["n"] else format(row["mean"], form)
            text += f" ± {row['high'] - row['mean']:{form}}" if row["n"] > 1 else ""
            label = statistics.FIGURES[row["figure"]].label
            texts.setdefault(tuple(row[key] for key in keys), {})[label] = text + "*" * (row["significant"] is True)
        return pd.DataFrame([dict(zip(keys, group, strict=True)) | figures for group, figures in texts.items()])

    def _words(self) -> tuple[str, list[str]]:
        summary, failures = self.summary, self.summary["failures"]
        title = f"{summary['name']}: {plural(len(self.runs), 'run')}, {plural(len(summary['seeds']), 'seed')}"
        interval = f"{100 * statistics.CONFIDENCE:g} % interval"
        notes = [f"± is half the {interval}; * differs significantly from {summary['baseline']}."]
        if len(self.runs):
            first = Run(self.directory / RUN_FOLDERS / self.runs.directory[0])
            notes += [f"In the first run: {note}" for note in first.summary["notes"]]
        kinds = Counter((failure["policy"], failure["error"]) for failure in failures)
        return title, notes + [
            f"{plural(n, 'run')} of {policy} failed: {error}" for (policy, error), n in kinds.most_common(5)
        ]

    def __repr__(self) -> str:
        title, notes = self._words()
        return "\n".join([title, *([self.table().to_string(index=False)] if len(self.runs) else []), *notes])

    def _repr_html_(self) -> str:
        title, notes = self._words()
        paragraphs = "".join(f"<p>{html.escape(note)}</p>" for note in notes)
        return f"<p><b>{html.escape(title)}</b></p>{self.table().to_html(index=False, border=0)}{paragraphs}"
