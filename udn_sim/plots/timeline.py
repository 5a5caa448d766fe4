"""What one UE heard and did, which shows why a handover or a link failed."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from udn_sim.plots import charts
from udn_sim.plots.figures import FONT_PT, INK, RED, VERBATIM, figure_of
from udn_sim.plots.names import cell_names
from udn_sim.results.episode import Episode, find_episode
from udn_sim.results.run import Run
from udn_sim.results.wording import OUTCOME_NAMES, title_of

if TYPE_CHECKING:
    from udn_sim.resampling import Samples
    from udn_sim.schema.scenario import Scenario

_CELL_COLOURS, _MOST_ROWS = charts.COLOURS[:6], 10
_OTHERS, _SCAN, _T310, _OUTAGE = "#c9c9c9", "#9a9a9a", "#fbe9c6", "#e6e6e6"
_SHOWN_DB, _STORY_CHARACTERS = 45, 74


def ue_timeline(
    run: Run,
    ax: charts.Panels | None = None,
    ue: int | None = None,
    from_s: float | None = None,
    until_s: float | None = None,
) -> Figure:
    """One UE's RSRP, SINR, scans, handovers and failures, by default around a failure. `ax` is three Axes."""
    from udn_sim.playback import Playback
    from udn_sim.resampling import resample

    episode, playback = find_episode(run, ue, from_s, until_s), Playback(run)
    samples, scenario = resample(playback, episode.ue, episode.from_s, episode.until_s), playback.world.scenario
    cells, names = _cells_of_note(episode, samples), cell_names(run.cells)
    colours = dict(zip(cells, [*_CELL_COLOURS, *[_SCAN] * len(cells)], strict=False))
    rows_in = 0.22 * (len(cells) + 1.5)
    levels, quality, events = axes = charts.panels(ax, 3, 1, 4.7 + rows_in, height_ratios=[2.4, 1.3, rows_in])
    key = _draw_levels(levels, samples, colours)
    if scenario.handover.quantity != "rsrq":
        threshold_panel = levels if scenario.handover.quantity == "rsrp" else quality
        key += _draw_threshold(threshold_panel, run, scenario, episode, samples)
    _leave_out_weak_levels(levels, samples)
    key += _draw_quality(quality, samples, scenario)
    key += _draw_events(events, episode, samples, colours, run.ues.leave_s[episode.ue])
    events.set_yticks(range(len(cells) + 1), [*(f"cell {names[cell]}" for cell in cells), "others"], **VERBATIM)
    key += _shade_trouble(axes, episode, samples)
    for panel in axes:
        panel.set_xlim(episode.from_s, episode.until_s)
    story = textwrap.fill(episode.in_words(run.neighbours, names), _STORY_CHARACTERS, break_on_hyphens=False)
    levels.set_title(story, loc="left", fontsize=FONT_PT, color=INK, **VERBATIM)
    title = f"{title_of(run.summary)}: UE {episode.ue}, seed {run.summary['seed']}"
    charts.finish(axes, ax is None, title, key)
    return figure_of(levels)


def _cells_of_note(episode: Episode, samples: "Samples") -> list[int]:
    """Those that served or were tried, nearest to the failure first, and then the strongest of the others."""
    served = samples.link.cell[samples.link.cell >= 0]
    tried = pd.Series(episode.handovers.target.to_numpy(int), episode.handovers.time_s.to_numpy(float))
    times_s, cells = np.append(served.index, tried.index), np.append(served, tried)
    involved = list(dict.fromkeys(cells[np.argsort(abs(times_s - episode.focus_s), kind="stable")].tolist()))
    lead_db = samples.rsrp_dbm.sub(samples.rsrp_dbm.max(axis=1), axis=0).fillna(-np.inf)
    strongest = (10 ** (lead_db / 10)).mean().drop(involved, errors="ignore").nlargest(len(_CELL_COLOURS)).index
    return [*involved, *strongest[: max(len(_CELL_COLOURS) - 1 - len(involved), 1)]][:_MOST_ROWS]


def _draw_levels(ax: Axes, samples: "Samples", colours: dict[int, str]) -> charts.Key:
    link, shown_dbm = samples.link, samples.rsrp_dbm.reindex(columns=list(colours))
    others_dbm = samples.rsrp_dbm.drop(columns=list(colours), errors="ignore").max(axis=1)
    others = ax.plot(others_dbm, color=_OTHERS, linewidth=0.5)[0]
    for cell, colour in colours.items():
        ax.plot(shown_dbm[cell], color=colour, linewidth=0.6, alpha=0.75, gid=f"cell {cell}")
        serving_dbm = link.rsrp_dbm.where(link.cell == cell)
        ax.plot(serving_dbm, color="white", linewidth=3.4, zorder=3)
        ax.plot(serving_dbm, color=colour, linewidth=2.2, zorder=3)
    charts.label_axes(ax, "Time, s", "RSRP, dBm")
    return [
        (Line2D([], [], color=_CELL_COLOURS[0], linewidth=2.2), "serving RSRP, filtered"),
        (Line2D([], [], color=_CELL_COLOURS[0], linewidth=0.6), "RSRP samples"),
        (others, "best other cell"),
    ]


def _leave_out_weak_levels(ax: Axes, samples: "Samples") -> None:
    """What lies far below both the best and the serving cell has no part in the story."""
    if (best_dbm := samples.rsrp_dbm.max(axis=1)).notna().any():
        lowest_dbm = np.fmin(best_dbm.quantile(0.02), samples.link.rsrp_dbm.min()) - 8
        ax.set_ylim(max(lowest_dbm, best_dbm.min() - _SHOWN_DB), ax.dataLim.y1 + 2)


def _draw_threshold(ax: Axes, run: Run, scenario: "Scenario", episode: Episode, samples: "Samples") -> charts.Key:
    """What a neighbour had to exceed, before the hysteresis and its own offsets."""
    style: dict[str, Any] = {"color": "black", "lw": 1, "linestyle": (0, (3, 1)), "zorder": 4, "gid": "threshold"}
    link, rounds = samples.link, episode.rounds
    if scenario.handover.event == "a3":
        offsets_db = run.cells.offset_db.to_numpy()[link.cell] + scenario.handover.offset_db
        return [(ax.plot(link.event_level + offsets_db, **style)[0], "serving + A3 offset")]
    if not scenario.handover.uses_lists:
        return [(ax.axhline(run.summary["gamma"], **style), "γ")]
    if rounds.empty:
        return []
    ax.hlines(rounds.gamma, rounds.time_s, rounds.scan_end_s, **style)
    return [(Line2D([], [], **style), "γ of a round")]


def _draw_quality(ax: Axes, samples: "Samples", scenario: "Scenario") -> charts.Key:
    ax.plot(samples.link.sinr_db, color=_SCAN, linewidth=0.6, gid="sinr")
    mean = ax.plot(samples.link.mean_sinr_db, color=INK, linewidth=1.6, gid="mean sinr")[0]
    for name, level_db, side in (("Qout", scenario.link.qout_db, "top"), ("Qin", scenario.link.qin_db, "bottom")):
        ax.axhline(level_db, color=INK, linewidth=0.7, linestyle="--" if name == "Qout" else ":")
        ax.text(1.005, level_db, name, transform=ax.get_yaxis_transform(), va=side, size=FONT_PT - 1, color=INK)
    if not samples.has_exact_sinr:
        note = "SINR and T310 are approximate: interference follows load, taken here at each cell's mean."
        ax.set_title(note, loc="left", fontsize=FONT_PT, color=INK)
    charts.label_axes(ax, "Time, s", "Serving SINR, dB")
    return [(mean, "mean SINR")]


def _spells_s(holds: pd.Series) -> list[tuple[float, float]]:
    """The start and length of each stretch of ticks in which something holds."""
    times_s = holds.index.to_numpy()
    bounds = np.flatnonzero(np.diff(holds.to_numpy(), prepend=False, append=False)).clip(max=len(times_s) - 1)
    return [(start_s, end_s - start_s) for start_s, end_s in times_s[bounds].reshape(-1, 2)]


def _draw_events(ax: Axes, episode: Episode, samples: "Samples", colours: dict[int, str], leave_s: float) -> charts.Key:
    """A row for each cell of note, and one for all others."""
    rows = {cell: row for row, cell in enumerate(colours)}

    def row_of(cells: Any) -> np.ndarray:
        return np.array([rows.get(cell, len(rows)) for cell in cells], int)

    for cell, row in rows.items():
        # The row's name doubles as the legend of the curves above.
        ax.plot(-0.012, row, "s", ms=5, color=colours[cell], transform=ax.get_yaxis_transform(), clip_on=False)
    stays = samples.serving_changes
    stays = stays.assign(end_s=stays.time_s.shift(-1, fill_value=leave_s))
    stays = stays[(stays.cell >= 0) & (stays.end_s > episode.from_s) & (stays.time_s < episode.until_s)]
    shades = [colours.get(cell, _OTHERS) for cell in stays.cell]
    ax.hlines(row_of(stays.cell), stays.time_s, stays.end_s, colors=shades, linewidth=6, gid="serving")
    key: charts.Key = [(Line2D([], [], color=_CELL_COLOURS[0], linewidth=6, solid_capstyle="butt"), "serving")]
    if len(scans := episode.rounds.explode("examined").dropna(subset="examined")):
        ax.hlines(row_of(scans.examined), scans.time_s, scans.scan_end_s, color=_SCAN, linewidth=2, gid="scans")
        key.append((Line2D([], [], color=_SCAN, linewidth=2), "measured in a round"))

    def mark(name: str, times_s: pd.Series, cells: pd.Series, **style: Any) -> None:
        if len(cells):
            usual: dict[str, Any] = {"ls": "none", "mec": "black", "mew": 0.7, "zorder": 4, "gid": name}
            key.append((ax.plot(times_s.to_numpy(float), row_of(cells), **usual | style)[0], name))

    handovers, failures = episode.handovers, episode.link_failures
    done, failed = handovers[handovers.outcome == "success"], handovers[handovers.outcome.isin(OUTCOME_NAMES)]
    mark("handover", done.time_s, done.target, marker="o", ms=5, mfc="white")
    mark("failed attempt", failed.time_s, failed.target, marker="D", ms=4, mfc="black")
    mark("link failure", failures.time_s, failures.cell, marker="X", ms=8, mfc=RED, mec="white", zorder=5)
    _name_outcomes(ax, failed, row_of(failed.target), episode)
    ax.set_ylim(len(rows) + 0.6, -1)
    ax.tick_params(axis="y", length=0, pad=10)
    charts.label_axes(ax, "Time, s", "")
    return key


def _name_outcomes(ax: Axes, failed: pd.DataFrame, rows: np.ndarray, episode: Episode) -> None:
    """As many as fit side by side."""
    room_s, named_s = (episode.until_s - episode.from_s) / 7, dict.fromkeys(rows, -np.inf)
    style: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "size": FONT_PT - 2, "color": INK}
    for time_s, outcome, row in zip(failed.time_s, failed.outcome, rows, strict=True):
        if time_s >= max(named_s[row] + room_s, episode.from_s):
            ax.annotate(OUTCOME_NAMES[outcome], (time_s, row), (0, 3.5), **style)
            named_s[row] = time_s


def _shade_trouble(axes: list[Axes], episode: Episode, samples: "Samples") -> charts.Key:
    failures = episode.link_failures
    outages_s = list(zip(failures.time_s, failures.end_s - failures.time_s, strict=True))
    key: charts.Key = []
    for name, colour, spells_s in (
        ("T310 runs", _T310, _spells_s(samples.link.t310_runs)),
        ("no link", _OUTAGE, outages_s),
    ):
        for ax in axes:
            ax.broken_barh(spells_s, (0, 1), transform=ax.get_xaxis_transform(), color=colour, linewidth=0, zorder=0)
        key += [(Patch(facecolor=colour), name)] if spells_s else []
    return key
