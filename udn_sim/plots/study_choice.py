"""The part of a study that a plot or a table shows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from udn_sim.errors import InputError, did_you_mean
from udn_sim.results.run import Run
from udn_sim.results.statistics import FIGURES, PHASES
from udn_sim.results.study import Study, rows_of

Policies = str | Sequence[str] | None
Figures = str | Sequence[str] | None
Setting = Mapping[str, Any] | None
MAIN_FIGURES = (
    "success_per_attempt",
    "measurements_per_success",
    "link_failures_per_ue_minute",
    "net_reward_per_round",
)
PHASE_NAMES = {"whole": "whole run", "learning": "while learning", "steady": "steady state"}


def _listed(names: str | Sequence[str] | None, default: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names or default))


def in_words(setting: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in setting.items())


def is_share(figure: str) -> bool:
    return figure == "success_per_attempt"


def no_rival_for(baseline: str) -> InputError:
    return InputError(f"a difference needs a policy with finished runs besides the baseline, {baseline}")


@dataclass(frozen=True)
class Choice:
    study: Study
    policies: list[str]
    setting: dict[str, Any]
    """The varied keys that are held, with their values as the tables have them."""

    @classmethod
    def of(cls, study: Study, policies: Policies = None, setting: Setting = None) -> "Choice":
        """A varied key that `setting` leaves out has its first value."""
        chosen = _listed(policies, study.summary["policies"])
        for policy in chosen:
            study.check_policy(policy)
        return cls(study, chosen, study.whole_setting(setting))

    def rows(self, table: pd.DataFrame) -> pd.DataFrame:
        return rows_of(table, self.policies, self.setting)

    def finished(self) -> list[str]:
        """The policies with a finished run."""
        present = set(self.rows(self.study.runs).policy)
        if not present:
            raise InputError(f"no run of {', '.join(self.policies)} finished, so there is nothing to draw")
        return [policy for policy in self.policies if policy in present]

    def runs(self) -> dict[str, list[Run]]:
        return {policy: self.study.runs_of(policy, self.setting) for policy in self.finished()}

    def figures(self, names: Figures, phase: str) -> list[str]:
        """By default the main ones, without any that no chosen run has."""
        if phase not in PHASES:
            raise InputError(f"there is no phase '{phase}'; {did_you_mean(str(phase), PHASES)}")
        self.finished()
        means = self.rows(self.study.means)
        means = means[means.phase == phase]
        known = [name for name in MAIN_FIGURES if means.n[means.figure == name].any()]
        chosen, valid = _listed(names, known or MAIN_FIGURES[:1]), set(means.figure)
        for name in chosen:
            if name not in valid:
                where = f" for the phase '{phase}'" if name in FIGURES else ""
                raise InputError(f"there is no figure '{name}'{where}; {did_you_mean(str(name), valid)}")
        return chosen

    def estimates(self, figure: str, phase: str = "whole", paired: bool = False) -> pd.DataFrame:
        """Means, or else differences from the baseline, indexed by policy."""
        rows = self.rows(self.study.differences if paired else self.study.means)
        return rows[(rows.figure == figure) & (rows.phase == phase)].set_index("policy")

    def ranked(self, figure: str, phase: str = "whole") -> list[str]:
        """The best first, and last those without a value."""
        means = self.estimates(figure, phase)["mean"].reindex(self.policies)
        return means.sort_values(ascending=not FIGURES[figure].higher_is_better, kind="stable").index.tolist()

    def is_privileged(self, policy: str) -> bool:
        runs = self.study.runs
        return "privileged" in runs and bool(runs.privileged[runs.policy == policy].any())

    def label(self, policy: str) -> str:
        return f"{policy} (privileged)" if self.is_privileged(policy) else policy

    def number(self, policy: str) -> int:
        """Its place in the study, so that it has one colour in every plot."""
        return self.study.summary["policies"].index(policy)

    def title(self, what: str) -> str:
        """With the setting on a second line."""
        return f"{self.study.summary['name']}: {what}\n{in_words(self.setting)}".strip()
