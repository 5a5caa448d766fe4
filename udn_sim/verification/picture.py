"""The calibration curves, against the companies' range."""

from matplotlib.figure import Figure

from udn_sim.plots.figures import FONT_PT, NotebookFigure
from udn_sim.verification.calibration import CARRIERS_GHZ, METRICS, PERCENTILES, SETUPS, name_of
from udn_sim.verification.checks import Check

_COLOURS = ("#0072B2", "#D55E00")


def calibration_figure(checks: list[Check]) -> Figure:
    by_name = {check.name: check for check in checks}
    figure = NotebookFigure(figsize=(8, 6.4), layout="constrained")
    grid = figure.subplots(len(SETUPS), len(METRICS), sharey=True)
    for setup, row in zip(SETUPS, grid, strict=True):
        row[0].set_ylabel(f"{setup}: UEs below (%)", fontsize=FONT_PT)
        for (metric, label), ax in zip(METRICS.items(), row, strict=True):
            for ghz, colour in zip(CARRIERS_GHZ, _COLOURS, strict=True):
                check = by_name[name_of(setup, ghz, metric)]
                assert check.spread
                ax.fill_betweenx(
                    PERCENTILES, *check.spread, color=colour, alpha=0.3, lw=0, label=f"Companies, {ghz} GHz"
                )
                ax.plot(check.measured, PERCENTILES, color=colour, lw=0.9, label=f"udn-sim, {ghz} GHz")
                missed = check.strain > 1
                ax.plot(check.measured[missed], PERCENTILES[missed], "kx")
            ax.set_xlabel(f"{label[0].upper()}{label[1:]} (dB)", fontsize=FONT_PT)
            ax.set_ylim(0, 100)
            ax.tick_params(labelsize=FONT_PT)
            ax.grid(alpha=0.25)
    entries = grid[0, 0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside upper center", ncols=4, fontsize=FONT_PT, frameon=False)
    return figure
