"""Writes an evaluation as JSON and as one self-contained HTML page."""

import base64
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure
from PIL import Image

from inference.media.confusion import draw_confusion


@dataclass(frozen=True)
class Section:
    heading: str
    text: str = ""
    rows: Sequence[Sequence[str]] = ()
    chart: str = ""
    pictures: Sequence[tuple[str, str]] = ()


def write_report(stem: Path, title: str, figures: object, sections: Sequence[Section]) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    stem.with_suffix(".json").write_text(json.dumps(figures, indent=1, allow_nan=False), "utf-8")
    template = jinja2.Template(
        Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True
    )
    stem.with_suffix(".html").write_text(template.render(title=title, sections=sections), "utf-8")


def table(records: Mapping[str, Mapping[str, Any]]) -> list[list[str]]:
    columns = list(dict.fromkeys(column for record in records.values() for column in record))
    rows = ([name, *(shown(record.get(x)) for x in columns)] for name, record in records.items())
    return [["", *(column.replace("_", " ") for column in columns)], *rows]


def listing(figures: Mapping[str, Any]) -> list[list[str]]:
    return [["", ""], *([name.replace("_", " "), shown(x)] for name, x in figures.items())]


def shown(value: Any) -> str:
    match value:
        case {"value": middle, "interval": (low, high)} if middle is not None:
            return f"{middle:.3f} ({low:.2f}–{high:.2f})"
        case None | {"value": None}:
            return "–"
        case float():
            return f"{value:.3f}"
    return str(value)


def line_chart(
    curves: Mapping[str, tuple[Sequence[float], Sequence[float]]], across: str, up: str
) -> str:
    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, (x, y) in curves.items():
        axes.plot(x, y, label=name, marker="." if len(x) < 30 else "")
    axes.set(xlabel=across, ylabel=up, xlim=(0, 1), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper")
    return embedded_figure(figure)


def confusion_chart(labels: Sequence[str], counts: Sequence[Sequence[int]]) -> str:
    figure = Figure((9, 8), layout="constrained")
    draw_confusion(figure.subplots(), counts, labels, labels)
    return embedded_figure(figure)


def embedded_photo(image: Image.Image) -> str:
    image.save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"


def embedded_figure(figure: Figure) -> str:
    figure.savefig(png := io.BytesIO(), format="png", dpi=100)
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
