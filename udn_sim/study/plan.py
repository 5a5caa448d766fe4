"""From what the user asked for to the study's runs. Every combination is validated before any of them starts."""

import functools
import itertools
import json
import math
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from udn_sim import plugins
from udn_sim.api import method_label, resolve
from udn_sim.errors import InputError, did_you_mean
from udn_sim.policy.loader import PolicyLike, as_table, by_label
from udn_sim.results import provenance
from udn_sim.results.study import as_column
from udn_sim.schema.files import named_files, with_files
from udn_sim.schema.limits import MAX_RUNS
from udn_sim.schema.loading import ScenarioLike, as_tables, load_scenario, plain
from udn_sim.schema.text import policy_label
from udn_sim.study import identity
from udn_sim.study.jobs import Job
from udn_sim.world.layers import Layers


@dataclass(frozen=True)
class Case:
    """A policy under one setting."""

    policy: str
    setting: dict[str, Any]
    tables: dict[str, Any]
    policy_digest: str
    policy_pickle: bytes | None

    @classmethod
    def of(
        cls,
        label: str,
        shown: dict[str, Any],
        scenario: ScenarioLike,
        policy: PolicyLike | None,
        settings: Mapping[str, Any],
        is_remote: bool,
    ) -> "Case":
        table, given_class = as_table(policy) if policy else ({}, None)
        for option in table:
            if f"ncl.policy.{option}" in settings:
                raise InputError(f"policy {label} sets {option}, and so does ncl.policy.{option}; leave out one")
        resolved, choice = resolve(scenario, policy, None, settings)
        is_object = given_class is not None
        # A local worker imports a named policy afresh. A remote one has only what we send.
        must_pickle = is_object or (is_remote and _needs_unsent_modules(choice.cls, resolved.ncl.policy.kind))
        code = identity.pickled(choice.cls) if must_pickle else None
        return cls(label, shown, as_tables(resolved), identity.policy_digest(choice, is_object), code)


class Plan:
    def __init__(
        self,
        scenario: ScenarioLike,
        policies: Any,
        vary: Mapping[str, Sequence[Any]],
        seeds: int | Sequence[int],
        baseline: str | None,
        settings: Mapping[str, Any],
        is_remote: bool,
    ) -> None:
        self.vary = {key: _values_of(key, plain(values)) for key, values in vary.items()}
        first_setting = {key: values[0] for key, values in self.vary.items() if not key.startswith("ncl.policy")}
        shared = {key: value for key, value in settings.items() if not (policies and key.startswith("ncl.policy."))}
        self.scenario = load_scenario(scenario, shared | first_setting)
        may_ask_policy = self.vary.keys() & {"handover", "handover.event", "handover.neighbours", "handover.procedure"}
        own_label = policy_label(as_tables(self.scenario.ncl.policy)) if may_ask_policy else method_label(self.scenario)
        labelled = by_label(policies) if policies else {own_label: None}
        self.policies, self.baseline = list(labelled), baseline or next(iter(labelled))
        if self.baseline not in labelled:
            raise InputError(
                f"the baseline '{baseline}' is not among the policies; {did_you_mean(self.baseline, labelled)}"
            )
        self.seeds = _seeds_of(seeds, self.scenario.seed, len(labelled) * math.prod(map(len, self.vary.values())))
        choices = [zip(values, as_column(values), strict=True) for values in self.vary.values()]
        self.cases = []
        for (label, policy), pairs in itertools.product(labelled.items(), itertools.product(*choices)):
            setting = {key: value for key, (value, _) in zip(self.vary, pairs, strict=True)}
            shown = {key: value for key, (_, value) in zip(self.vary, pairs, strict=True)}
            self.cases.append(Case.of(label, shown, scenario, policy, {**settings, **setting}, is_remote))
        # Each file's reader knows its limit, and must have its say before the file is copied.
        for case in {tuple(named_files(case.tables)): case for case in self.cases}.values():
            Layers(load_scenario(case.tables))

    def jobs(self, inputs_folder: Path) -> Iterator[tuple[Case, Job]]:
        """Files are first copied into `inputs_folder`, where an edit during the study cannot reach them."""

        @functools.cache
        def by_content(file: Path) -> Path:
            members = plugins.bundle(file)
            hashes = {name.as_posix(): provenance.sha256_of(member) for name, member in members.items()}
            home = identity.digest(hashes)
            for name, member in members.items():
                copy = inputs_folder / home / name
                if not copy.exists() or provenance.sha256_of(copy) != hashes[name.as_posix()]:
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(member, copy.with_name(".partial")).replace(copy)
            return Path(home, file.name)

        portable = [with_files(case.tables | {"seed": 0}, by_content) for case in self.cases]
        for case, tables in zip(self.cases, portable, strict=True):
            digest = identity.digest(tables, case.policy_digest, provenance.versions(), identity.engine_digest())
            located = with_files(tables, inputs_folder.joinpath)
            yield from ((case, Job(f"{digest}-seed{seed}", located, seed, case.policy_pickle)) for seed in self.seeds)


def _needs_unsent_modules(cls: type, reference: str) -> bool:
    file = plugins.file_of(reference)
    sent = {member.resolve() for member in plugins.bundle(file).values()} if file else set()
    return any(Path(getattr(module, "__file__", "")).resolve() not in sent for module in identity.own_modules(cls))


def _seeds_of(seeds: int | Sequence[int], first_seed: int, cases: int) -> list[int]:
    runs = cases * (seeds if isinstance(seeds, int) else len(seeds))
    if not 1 <= runs <= MAX_RUNS:
        raise InputError(f"a study must have between 1 and {MAX_RUNS:,} runs, not {runs:,}")
    listed = plain(range(first_seed, first_seed + seeds) if isinstance(seeds, int) else seeds)
    if len(set(listed)) < len(listed) or not all(type(seed) is int and 0 <= seed < 2**63 for seed in listed):
        raise InputError("seeds must be a number of seeds, or different whole numbers from 0 up")
    return listed


def _values_of(key: str, values: Any) -> list[Any]:
    if key in ("seed", "ncl.policy", "ncl.policy.kind"):
        raise InputError(f"--vary {key}: use --{'seeds' if key == 'seed' else 'policy'} for that")
    if not isinstance(values, list) or not values:
        raise InputError(f"--vary {key}: expected a list of values, as in {key}=[1,2], not {values!r}")
    try:
        json.dumps(values, allow_nan=False)  # As the summary will.
    except (TypeError, ValueError):
        raise InputError(f"--vary {key}: use finite numbers or text, with dates in quotes, not {values!r}") from None
    if len(set(as_column(values))) < len(values):
        raise InputError(f"--vary {key}: a value is repeated")
    return values
