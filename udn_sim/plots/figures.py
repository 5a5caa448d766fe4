"""Figures that need no pyplot, and their files."""

import io
import logging
import warnings
from pathlib import Path
from typing import Any, cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from udn_sim.errors import InputError

INK, RED = "#222222", "#e8391d"
FONT_PT = 8.5
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Properties for any text that may hold a user's words."""

# No dates, so that the same results give the same bytes.
_OPTIONS_BY_FORMAT: dict[str, dict[str, Any]] = {
    "png": {"dpi": 200, "pil_kwargs": {"compress_level": 2}},
    "svg": {"dpi": 400, "metadata": {"Date": None}},
    "pdf": {"dpi": 400, "metadata": {"CreationDate": None}},
}
# Publishers refuse Type 3 fonts, matplotlib's default, and savefig has no argument for these.
_WHILE_SAVING: Any = {"pdf.fonttype": 42, "svg.hashsalt": "udn-sim"}


class NotebookFigure(Figure):
    """Jupyter shows a plain Figure as a picture only after pyplot has been loaded."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return rendered(self, "png"), {"width": round(100 * self.get_figwidth())}


def figure_of(ax: Axes) -> Figure:
    """The whole figure, even where `ax` is in a subfigure."""
    return cast(Figure, ax.figure.figure)


def shortened(text: str, characters: int) -> str:
    """One line, cut in the middle, since names tend to differ at their ends."""
    line, half = " ".join(text.split()), characters // 2
    return line if len(line) <= characters else f"{line[: half - 1]}…{line[-half:]}"


def rendered(figure: Figure, file_format: str) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.rc_context(_WHILE_SAVING), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph")
        figure.savefig(buffer, format=file_format, **_OPTIONS_BY_FORMAT[file_format])
    # A name in a script that the font lacks raises one warning for each letter; the first says enough.
    if caught:
        logging.getLogger("udn_sim").warning("While drawing: %s", caught[0].message)
    return buffer.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    """The file is touched only once the picture is complete."""
    file_format = path.suffix.lower().removeprefix(".")
    if file_format not in _OPTIONS_BY_FORMAT:
        raise InputError(f"{path}: a picture's name must end in one of .{', .'.join(_OPTIONS_BY_FORMAT)}")
    write_file(path, rendered(figure, file_format))


def write_file(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
