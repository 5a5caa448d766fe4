"""The replay as a GIF."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.text import Text
from PIL import Image

from udn_sim.plots import basemap
from udn_sim.plots.animation.marks import STYLES, Style
from udn_sim.plots.animation.scene import Budget, Scene
from udn_sim.plots.figures import INK, VERBATIM, NotebookFigure, shortened
from udn_sim.results.binning import places_of
from udn_sim.results.run import Run
from udn_sim.results.wording import title_of

_DPI, _FRAME_MS, _FONT_PT = 100, 80, 11
_MAP_IN, _SIDE_IN, _TOP_IN, _LEGEND_ROW_IN = 5.8, 0.1, 0.58, 0.25
_PT_PER_PX = 72 / _DPI
_SHADES = 4  # Of each colour, for smooth edges. More would make the file larger.


def budget(run: Run) -> Budget:
    """About one UE for each site keeps the picture legible."""
    ues = int(np.clip(run.cells.site.nunique(), 30, 150))
    return Budget(window_s=15, ues=ues, events=6_000, step_s=0.1, most_steps=300)


def _dot(hollow: bool) -> dict[str, Any]:
    return {"marker": "o", "ms": 4, "ls": "none", "mec": INK, "mfc": "white" if hollow else INK}


def _glyph(style: Style) -> dict[str, Any]:
    return {"marker": style.glyph, "ms": 8 if style.glyph == "D" else 10, "mfc": style.colour, "mec": "white"}


def _line(style: Style) -> dict[str, Any]:
    dashes = (0, (2.5, 1.5)) if style.dashed else "-"
    return {"color": style.colour, "linewidth": style.width_px * _PT_PER_PX, "linestyle": dashes}


class _Picture:
    """The map is drawn once, and what moves is drawn over a copy of it."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.sites_m = scene, places_of(scene.run.cells)
        self.counted = {name: style for name, style in scene.styles.items() if style.glyph}
        self.canvas, self.ax = self._lay_out()
        self.lines = {name: LineCollection([], **_line(style)) for name, style in scene.styles.items()}
        self.glyphs = {name: Line2D([], [], ls="none", **_glyph(style)) for name, style in self.counted.items()}
        self.served, self.unserved = Line2D([], [], **_dot(False)), Line2D([], [], **_dot(True))
        self.ring = Line2D([], [], marker="o", ms=18, mfc="none", mec=INK, mew=1.5, ls="none")
        self.moving: list[Artist] = [*self.lines.values(), self.served, self.unserved, *self.glyphs.values(), self.ring]
        for artist in self.moving:
            self.ax.add_artist(artist)
        self.clock = self._text(_MAP_IN, 0.32, "", ha="right", weight="bold")
        self.counts = self._draw_legend()
        self.moving += [self.clock, *self.counts.values()]
        self._draw_map()
        for artist in self.moving:
            artist.set_animated(True)
        self.canvas.draw()
        self.background = self.canvas.copy_from_bbox(self.ax.figure.bbox)

    def _lay_out(self) -> tuple[FigureCanvasAgg, Axes]:
        map_in = _MAP_IN * self.scene.frame.size_m[1] / self.scene.frame.size_m[0]
        below_in = 0.32 + 3 * _LEGEND_ROW_IN
        width_in, height_in = _MAP_IN + 2 * _SIDE_IN, round(below_in + map_in + _TOP_IN, 2)
        figure = NotebookFigure((width_in, height_in), _DPI, facecolor="white")
        figure.set_layout_engine("none")
        ax = figure.add_axes((_SIDE_IN / width_in, below_in / height_in, _MAP_IN / width_in, map_in / height_in))
        return FigureCanvasAgg(figure), ax

    def _inches(self, right_in: float, up_in: float) -> np.ndarray:
        """A place on the figure, from the map's top left corner."""
        return np.array([self.ax.bbox.x0, self.ax.bbox.y1]) / _DPI + (right_in, up_in)

    def _text(self, right_in: float, up_in: float, text: str, **style: Any) -> Text:
        x_in, y_in = self._inches(right_in, up_in)
        usual: dict[str, Any] = {"fontsize": _FONT_PT, "color": INK, "transform": self.canvas.figure.dpi_scale_trans}
        return self.canvas.figure.text(x_in, y_in, text, **usual | style | VERBATIM)

    def _draw_map(self) -> None:
        scene, ax, summary = self.scene, self.ax, self.scene.run.summary
        pt_per_m, scenery = scene.frame.apply(ax), scene.run.scenery
        basemap.draw_backdrop(ax, scenery)
        if sites := basemap.draw_sites(ax, scene.run.cells, scenery.area, pt_per_m)[:3]:
            spacing: dict[str, Any] = {"borderpad": 0, "borderaxespad": 0.2, "handletextpad": 0.2, "columnspacing": 0.6}
            names = [shortened(name, 44 // len(sites) + 2) for _, name in sites]
            place: dict[str, Any] = {"loc": "upper right", "bbox_to_anchor": (0.99, 0), "ncols": 3, "frameon": False}
            legend = ax.legend([shape for shape, _ in sites], names, fontsize=9, handlelength=1, **place, **spacing)
            for text in legend.get_texts():
                text.set(color=INK, **VERBATIM)
        basemap.draw_scale_bar(ax, scene.frame)
        self._text(0.08, 0.32, shortened(title_of(summary), 44), weight="bold")
        self._text(0.08, 0.08, scene.extent + ("" if scene.followed is None else f"; UE {scene.followed} is ringed"))

    def _draw_legend(self) -> dict[str, Text]:
        """Returns the texts that hold the running counts."""
        others = [(style.label, _line(style)) for style in self.scene.styles.values() if not style.glyph]
        columns = [
            [("UE", _dot(False)), ("UE, no link", _dot(True)), others[0]],
            others[1:],
            [(style.label, _line(style) | _glyph(style)) for style in self.counted.values()],
        ]
        figure, tops_in = self.canvas.figure, -self.ax.bbox.height / _DPI - 0.42 - _LEGEND_ROW_IN * np.arange(3)
        for left_in, column in zip((0.08, 1.38, 3.42), columns, strict=True):
            for up_in, (label, look) in zip(tops_in, column, strict=False):
                ends = np.transpose([self._inches(left_in + along_in, up_in) for along_in in (0, 0.12, 0.24)])
                figure.add_artist(Line2D(*ends, markevery=[1], transform=figure.dpi_scale_trans, **look))
                self._text(left_in + 0.3, up_in, label, va="center_baseline", fontsize=_FONT_PT - 1)
        style: dict[str, Any] = {"ha": "right", "va": "center_baseline", "weight": "bold"}
        return {
            name: self._text(_MAP_IN, up_in, "", **style) for name, up_in in zip(self.counted, tops_in, strict=True)
        }

    def at(self, step: int) -> Image.Image:
        scene, now_s, places_m = self.scene, self.scene.times_s[step], self.scene.places_m[:, step]
        begun = scene.marks[scene.marks.start_s <= now_s]
        current = begun[begun.end_s > now_s]
        styles, rows = current["style"].to_numpy(), scene.ues.searchsorted(current.ue)
        starts_m = places_m[rows]
        ends_m = starts_m + scene.area.nearest_offsets(starts_m, self.sites_m[current.cell])
        for name, lines in self.lines.items():
            lines.set_segments(list(np.stack([starts_m, ends_m], axis=1)[styles == name]))
        totals = begun["style"][begun.start_s >= scene.times_s[0]].value_counts()
        for name, glyphs in self.glyphs.items():
            glyphs.set_data(*starts_m[styles == name].T)
            self.counts[name].set_text(f"{totals.get(name, 0):,}")
        is_served = np.isin(np.arange(len(places_m)), rows[styles == "link"])
        self.served.set_data(*places_m[is_served].T)
        self.unserved.set_data(*places_m[~is_served].T)
        self.ring.set_data(*places_m[scene.ues == scene.followed].T)
        self.clock.set_text(f"{now_s:,.1f} s")
        self.canvas.restore_region(self.background)
        for artist in self.moving:
            self.canvas.figure.draw_artist(artist)
        return Image.fromarray(np.asarray(self.canvas.buffer_rgba())).convert("RGB")


def _palette(first: Image.Image) -> Image.Image:
    """The same for every frame, so that what stands still is stored once."""
    inks = np.array([to_rgb(style.colour) for style in STYLES.values()])
    shades = 255 * (1 - np.linspace(1, 0, _SHADES, endpoint=False)[:, None, None] * (1 - inks))
    # Pillow cannot tell very near colours apart, so an off-white would tint the background.
    seen = np.array([colour for _, colour in sorted(first.getcolors(first.width * first.height) or [])])
    backdrop = [(255, 255, 255), *seen[seen.min(axis=1) < 245][-3:]]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.rint(np.vstack([backdrop, shades.reshape(-1, 3)])).astype(np.uint8).tobytes())
    return palette


def _frames(scene: Scene) -> Iterator[Image.Image]:
    picture = _Picture(scene)
    palette = _palette(picture.at(0))
    for step in range(len(scene.times_s)):
        yield picture.at(step).quantize(palette=palette, dither=Image.Dither.NONE)


def rendered(scene: Scene) -> bytes:
    frames, buffer = _frames(scene), io.BytesIO()
    next(frames).save(buffer, "GIF", save_all=True, append_images=frames, duration=_FRAME_MS, loop=0, optimize=True)
    return buffer.getvalue()
