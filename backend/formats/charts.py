"""Drawing a chart as a PNG picture."""

import io
import itertools
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from typing import Any, Literal

ChartKind = Literal["bar", "horizontal_bar", "stacked_bar", "line", "pie", "scatter"]

COLOURS = ["#4353d0", "#e08a1e", "#1f9d6b", "#c8453b", "#8a5cc7", "#2a9bc4", "#b8568f", "#7a8b2c", "#8c6a4f", "#6b7280"]
TRADITIONAL_CHINESE = 3  # its place among the faces of the collection
LABELS_SHOWN = 24
FIGURES_SHOWN = 16


@dataclass(frozen=True)
class Chart:
    title: str
    kind: ChartKind
    labels: Sequence[str]
    series: Sequence[tuple[str, Sequence[float | None]]]
    label_axis: str
    value_axis: str


def draw(chart: Chart) -> bytes:
    from matplotlib import font_manager, rc_context
    from matplotlib.figure import Figure

    # The font comes with Cowork, since a server seldom has one for Chinese.
    font = metadata.distribution("noto-cjk-sans-otc").locate_file("noto_cjk_sans_otc/NotoSansCJK-Regular.ttc")
    entry = font_manager.FontEntry(str(font), TRADITIONAL_CHINESE, "Cowork")
    font_manager.fontManager.ttflist.insert(0, entry)
    look = {"font.family": "Cowork", "text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}
    with rc_context(look):  # pyright: ignore[reportArgumentType]
        height = min(max(len(chart.labels) * 0.32 + 1.5, 4.5), 16) if chart.kind == "horizontal_bar" else 4.5
        figure = Figure((8, height), layout="constrained")
        axes = figure.subplots()
        axes.set_title(textwrap.fill(chart.title, 70 if chart.title.isascii() else 36), size=14, pad=12)
        (_pie if chart.kind == "pie" else _on_axes)(axes, chart)
        figure.savefig(content := io.BytesIO(), format="png", dpi=160)
    return content.getvalue()


def _pie(axes: Any, chart: Chart) -> None:
    values = [each or 0 for each in chart.series[0][1]]
    wedges, *_ = axes.pie(values, colors=COLOURS, startangle=90, counterclock=False, wedgeprops={"edgecolor": "white"})
    names = [f"{label}  {value / sum(values):.1%}" for label, value in zip(chart.labels, values, strict=True)]
    axes.legend(wedges, names, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _on_axes(axes: Any, chart: Chart) -> None:
    sideways = chart.kind == "horizontal_bar"
    across, up = (axes.yaxis, axes.xaxis) if sideways else (axes.xaxis, axes.yaxis)
    marks = list(_marks(axes, chart))
    if chart.kind != "scatter":
        step = math.ceil(len(chart.labels) / (LABELS_SHOWN * (2 if sideways else 1)))
        crowded = not sideways and sum(len(each.encode()) for each in chart.labels[::step]) > 100  # noqa: PLR2004
        slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        across.set_ticks(range(0, len(chart.labels), step), chart.labels[::step], **slant)
    across.set_inverted(sideways)
    across.set_label_text(chart.label_axis)
    up.set_label_text(chart.value_axis)
    up.set_major_formatter(lambda value, _: _figure(value))
    up.grid(color="#e4e4e8")
    axes.set_axisbelow(True)
    if marks[1:]:
        axes.figure.legend(
            marks, [name for name, _ in chart.series], loc="outside lower center", ncols=5, frameon=False
        )


def _marks(axes: Any, chart: Chart) -> Any:
    places, count = range(len(chart.labels)), len(chart.series)
    above, below = [0.0] * len(places), [0.0] * len(places)
    for number, ((_, given), colour) in enumerate(zip(chart.series, itertools.cycle(COLOURS))):
        values = [math.nan if each is None else each for each in given]
        if chart.kind == "scatter":
            yield axes.scatter(list(map(float, chart.labels)), values, color=colour)
        elif chart.kind == "line":
            yield axes.plot(places, values, color=colour, marker="o" if len(values) <= LABELS_SHOWN else "")[0]
        elif chart.kind == "stacked_bar":
            sides = [below if value < 0 else above for value in values]
            yield axes.bar(places, values, 0.7, bottom=[side[at] for at, side in enumerate(sides)], color=colour)
            for at, side in enumerate(sides):
                side[at] += given[at] or 0
        else:
            centres = [place + (number + 0.5 - count / 2) * 0.7 / count for place in places]
            yield (bars := (axes.bar if chart.kind == "bar" else axes.barh)(centres, values, 0.7 / count, color=colour))
            if len(values) * count <= FIGURES_SHOWN:
                axes.bar_label(bars, ["" if each is None else _figure(each) for each in given], padding=2, size=9)


def _figure(value: float) -> str:
    return f"{value:,.10g}" if abs(value) < 1e10 else f"{value:,.0f}"  # noqa: PLR2004
