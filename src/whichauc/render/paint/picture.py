"""Paints a chart with matplotlib, as a picture that explains itself away from the page."""

import io
import textwrap
import warnings
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from whichauc.render.charts.shapes import Chart, Mark, Plot, Scale
from whichauc.render.phrases import printable

_COLOURS = {
    "ink": "#1c2430",
    "soft": "#667080",
    "grid": "#e3e6eb",
    "blue": "#1259a3",
    "orange": "#b84e00",
    "green": "#00775a",
    "purple": "#9a3f8f",
    "pale-blue": "#e2edf9",
    "amber": "#f7bd63",
}
INK, GREY, GRID, BLUE, ORANGE, PALE_BLUE = (
    _COLOURS[name] for name in ("ink", "soft", "grid", "blue", "orange", "pale-blue")
)
_STYLE: dict[str, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "whichauc",  # or the ids in an SVG are random
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": GRID,
}
_NO_METADATA: dict[str, dict[str, Any]] = {"png": {"Software": None}, "svg": {"Date": None, "Creator": None}}
_POINTS_PER_PIXEL = 0.75


def pictures(chart: Chart) -> dict[str, bytes]:
    """The chart by file extension. The caller's matplotlib settings neither count nor change."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure()
        axes = figure.add_axes((0, 0, 1, 1))
        if isinstance(chart, Plot):
            _plot(figure, axes, chart)
        else:
            _scale(figure, axes, chart)
        axes.set_title(_wrapped(chart.title, 60), loc="left", fontweight="bold", pad=12)
        axes.annotate(
            _wrapped(chart.about, 80, 6),
            (0, 0),
            (0, -44),
            xycoords="axes fraction",
            textcoords="offset points",
            va="top",
            fontsize=9,
            color=GREY,
        )
        saved = {}
        for form, metadata in _NO_METADATA.items():
            file = io.BytesIO()
            figure.savefig(file, format=form, dpi=160, bbox_inches="tight", pad_inches=0.2, metadata=metadata)
            saved[form] = file.getvalue()
    return saved


def _wrapped(text: str, width: int, lines: int = 3) -> str:
    """What is too long loses its middle, since long names tend to differ at the end."""
    text, half = printable(text), width * lines // 2
    return textwrap.fill(text if len(text) <= 2 * half else f"{text[:half]}…{text[-half:]}", width)


def _plot(figure: Figure, axes: Axes, plot: Plot) -> None:
    figure.set_size_inches(5.4, 2.8 if plot.shape == "wide" else 4)
    handles = [(mark, _mark(axes, mark, order)) for order, mark in enumerate(plot.marks, 3)]
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel=plot.x_label, ylabel=plot.y_label)
    for axis, ticks in ((axes.xaxis, plot.x_ticks), (axes.yaxis, plot.y_ticks)):
        axis.set_ticks([place for place, _ in ticks], [printable(text) for _, text in ticks])
    axes.grid()
    named = [(handle, _wrapped(mark.label, 36, 4)) for mark, handle in reversed(handles) if mark.label]
    legend = axes.legend(
        [handle for handle, _ in named],
        [""] * len(named),
        loc="upper left",
        bbox_to_anchor=(1.03, 1),
        frameon=False,
        handlelength=3,
        labelspacing=0.9,
    )
    for text, (_, label) in zip(legend.get_texts(), named, strict=True):
        text.set_text(label)  # passed directly, a name that starts with "_" would be left out


def _mark(axes: Axes, mark: Mark, order: int) -> Any:
    x, y = zip(*mark.xy, strict=True)
    size = mark.size * _POINTS_PER_PIXEL
    if mark.kind == "area":
        return axes.fill(x, y, color=_COLOURS[mark.colour], linewidth=0, zorder=order)[0]
    looks: dict[str, dict[str, Any]] = {
        "line": {"linewidth": size, "dashes": [dash / mark.size for dash in mark.dashes]},
        "points": {"linestyle": "", "marker": "o", "markersize": size, "markeredgewidth": 0},
        "ring": {
            "linestyle": "",
            "marker": "o",
            "markersize": size,
            "fillstyle": "none",
            "markeredgewidth": 2,
        },
    }
    return axes.plot(x, y, color=_COLOURS[mark.colour], zorder=order, clip_on=False, **looks[mark.kind])[0]


def _scale(figure: Figure, axes: Axes, scale: Scale) -> None:
    depth, heading, side = 0.0, None, axes.get_yaxis_transform()
    for row in scale.rows:
        if row.heading != heading:
            heading, depth = row.heading, depth + 2
            axes.text(
                -0.03, depth - 0.8, heading or "", transform=side, ha="right", va="center", weight="bold"
            )
        label, note = _wrapped(row.label, 44), _wrapped(row.note or "", 48, 4)
        height = max(label.count("\n"), note.count("\n")) + 2
        y, depth = depth + height / 2, depth + height
        axes.text(-0.03, y, label, transform=side, ha="right", va="center")
        axes.text(1.03, y, printable(row.text), transform=side, va="center", weight="bold")
        axes.text(
            1.1 + 0.025 * max(len(each.text) for each in scale.rows),
            y,
            note,
            transform=side,
            va="center",
            fontsize=9,
            color=GREY,
        )
        if row.span:
            axes.plot(row.span, (y, y), color=BLUE, linewidth=2, clip_on=False)
        marker = "D" if row.marker == "diamond" else "o"
        colour = ORANGE if row.marker == "diamond" else BLUE
        if row.start is not None:
            axes.plot((row.start, row.value), (y, y), color=BLUE, linewidth=2, clip_on=False)
            marker = ">" if row.value > row.start else "<"
        face = "white" if row.marker == "hollow" else colour
        axes.plot(
            row.value,
            y,
            marker,
            color=colour,
            markerfacecolor=face,
            markeredgewidth=1.5,
            clip_on=False,
            zorder=4,
        )
    if scale.band:
        axes.axvspan(*scale.band, color=PALE_BLUE, zorder=0)
    if scale.line is not None:
        axes.axvline(scale.line, color=INK, linewidth=1, linestyle="--", clip_on=False)
    ticks, labels = zip(*scale.ticks, strict=True)
    axes.set_xticks(ticks, labels)
    axes.set(xlim=(ticks[0], ticks[-1]), ylim=(depth, 0), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    figure.set_size_inches(4.4, 0.18 * depth)
