"""The plots of a metric report. They use the labels' English names, as the database does."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from inference.media.confusion import draw_confusion

Rows = list[dict[str, Any]]


def draw_plots(by_model: Mapping[str, Rows], earlier: Rows, path: Path) -> None:
    figure = Figure((10, 12), layout="tight")
    panels = figure.subplot_mosaic(
        [["use", "time"], ["mix", "calibration"], ["confusion"] * 2], height_ratios=(2, 3, 4)
    )
    rows = [row for part in by_model.values() for row in part]
    _use(panels["use"], rows)
    _mix(panels["mix"], {"period before": earlier, **by_model})
    for model, its_rows in by_model.items():
        panels["time"].ecdf([row["seconds"] for row in its_rows], label=model)
        _calibration(panels["calibration"], model, its_rows)
    panels["time"].set(title="Reply time", xlabel="seconds", ylabel="share answered")
    panels["calibration"].plot((0, 1), (0, 1), ":", color="grey", label="ideal")
    panels["calibration"].set(
        title="Calibration, reviewed cases", xlabel="confidence", ylabel="right"
    )
    for name in ("use", "time", "mix", "calibration"):
        panels[name].legend(fontsize=8)
    latest = max(rows, key=lambda row: (row["expert_label"] is not None, row["created"]))["model"]
    _confusion(panels["confusion"], latest, by_model[latest])
    figure.savefig(path, dpi=100)


def _use(axes: Axes, rows: Rows) -> None:
    dated = [
        (datetime.fromtimestamp(x["created"], UTC).astimezone().date(), x["farmer_id"])
        for x in rows
    ]
    first, last = min(dated)[0], max(dated)[0]
    days = [first + timedelta(number) for number in range((last - first).days + 1)]
    for name, counted in (("scans", dated), ("farmers", set(dated))):
        counts = Counter(day for day, _ in counted)
        axes.bar(range(len(days)), [counts[day] for day in days], label=name)
    named = range(0, len(days), len(days) // 7 + 1)
    axes.set_xticks(named, [f"{days[number]:%m-%d}" for number in named])
    axes.set(title="Use each day")


def _mix(axes: Axes, groups: Mapping[str, Rows]) -> None:
    counts = {name: Counter(row["answer"] for row in rows) for name, rows in groups.items() if rows}
    answers = [answer for answer, _ in sum(counts.values(), Counter[str]()).most_common(10)]
    for number, (name, count) in enumerate(counts.items()):
        places = np.arange(len(answers)) + 0.8 * (number + 0.5) / len(counts) - 0.4
        axes.barh(
            places, [count[x] / count.total() for x in answers], 0.8 / len(counts), label=name
        )
    axes.set_yticks(range(len(answers)), answers, fontsize=8)
    axes.invert_yaxis()
    axes.set(title="Drift: share of each answer")


def _calibration(axes: Axes, model: str, rows: Rows) -> None:
    judged = [x for x in rows if x["expert_label"] and x["verdict"] in ("diagnosis", "unsure")]
    if judged:
        points = np.array(
            sorted((x["confidence"], x["label"] == x["expert_label"]) for x in judged)
        )
        means = np.array(
            [part.mean(0) for part in np.array_split(points, 1 + min(5, len(points) // 15))]
        )
        axes.plot(*means.T, marker="o", label=model)


def _confusion(axes: Axes, model: str, rows: Rows) -> None:
    pairs = Counter((row["expert_label"], row["answer"]) for row in rows if row["expert_label"])
    axes.set(title=f"Reviewed cases, model {model}" if pairs else "No reviewed cases yet")
    if not pairs:
        axes.set_axis_off()
        return
    true, said = (sorted(set(side)) for side in zip(*pairs, strict=True))
    counts = [[pairs[row, column] for column in said] for row in true]
    draw_confusion(axes, counts, true, said)
    axes.set(xlabel="model", ylabel="expert")
