"""`udn_sim.bandit`."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from udn_sim.game.play import marks_of, play, rules_by_step
from udn_sim.policy.loader import PolicyChoice, as_table, by_label, load_policy
from udn_sim.policy.theory import best_list, regret_lower_bound
from udn_sim.results import provenance
from udn_sim.results.directory import produce, write_summary
from udn_sim.results.game import CURVES, GAME, GAME_FILES, REGRET_PLOT, GameResult
from udn_sim.schema.game import Game
from udn_sim.schema.loading import as_tables, load_section


def bandit(
    game: str | os.PathLike[str] | Mapping[str, Any],
    policies: Any = ("cc-ucb",),
    seed: int | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Callable[[float], None] | None = None,
) -> GameResult:
    """Play the abstract game of a file or dictionary. `policies` is a list, or a dictionary that names them."""
    resolved = load_section(Game, game, {**(settings or {}), **({} if seed is None else {"seed": seed})})
    labelled = by_label(policies)
    choices = {label: load_policy(policy) for label, policy in labelled.items()}

    def write(folder: Path) -> None:
        provenance.keep_inputs({"ncl": {"policy": [as_table(policy)[0] for policy in labelled.values()]}}, folder)
        provenance.write_toml(as_tables(resolved), folder / GAME)
        _play_all(resolved, choices, folder, progress)

    return produce(out, GAME_FILES, overwrite, GameResult, write, _draw_regret)


def _draw_regret(result: GameResult) -> None:
    from udn_sim.plots import plot

    plot(result, out=result.directory / REGRET_PLOT)


def _play_all(
    game: Game, choices: dict[str, PolicyChoice], folder: Path, progress: Callable[[float], None] | None
) -> None:
    played, marks = 0, marks_of(game)

    def advance(steps: int) -> None:
        nonlocal played
        played += steps
        if progress:
            progress(played / (game.steps * game.runs * len(choices)))

    totals = np.array([[play(game, choice, run, advance) for run in range(game.runs)] for choice in choices.values()])
    index = pd.MultiIndex.from_product([list(choices), range(game.runs), marks], names=["policy", "run", "step"])
    curves = pd.DataFrame(totals.reshape(-1, 3), index, ["regret", "examined", "successes"])
    curves.astype({"examined": int, "successes": int}).reset_index().to_parquet(folder / CURVES)
    figures: dict[str, dict[str, Any]] = {}
    for (label, choice), finals in zip(choices.items(), totals[:, :, -1] / [1, game.steps, game.steps], strict=True):
        figures[label] = {"privileged": choice.cls.privileged, "policy_sha256": choice.source_sha256}
        for name, by_run in zip(("regret", "examined_per_step", "success_per_step"), finals.T, strict=True):
            figures[label] |= {name: by_run.mean(), f"{name}_std": by_run.std(ddof=1) if game.runs > 1 else 0.0}
    rules = rules_by_step(game)[0]
    p, q, cost = rules.instance
    summary = {
        "name": game.name,
        "steps": game.steps,
        "runs": game.runs,
        "seed": game.seed,
        "changes": [change.step for change in game.changes if change.step < game.steps],
        "best_list": best_list(p, q, cost, rules.max_length),
        "best_value": rules.best_value,
        "lower_bound_per_ln_t": None if game.changes or rules.max_length < len(p) else regret_lower_bound(p, q, cost),
        "policies": figures,
        "versions": provenance.versions(),
    }
    write_summary(folder, GameResult.kind, summary)
