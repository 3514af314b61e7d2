"""Draws a confusion matrix, for evaluations and for the metrics of a running server."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike


def draw_confusion(
    axes: Axes, counts: ArrayLike, true_labels: Sequence[str], predicted_labels: Sequence[str]
) -> None:
    """`counts` has a row for each true label. A cell is shaded by its share of that row."""
    cells = np.asarray(counts)
    shares = cells / np.maximum(cells.sum(1, keepdims=True), 1)
    axes.imshow(shares, cmap="Greens", vmin=0, vmax=1, aspect="auto")
    for row, column in np.argwhere(cells):
        ink = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, str(cells[row, column]), ha="center", va="center", color=ink, size=8)
    axes.set_xticks(range(len(predicted_labels)), predicted_labels, rotation=45, ha="right", size=8)
    axes.set_yticks(range(len(true_labels)), true_labels, size=8)
    axes.set(xlabel="predicted", ylabel="true")
