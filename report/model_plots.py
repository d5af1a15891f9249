"""Plots of how a model was trained and how it does."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from ..models.inspection.components import Components
from . import style

_MOST_COUNTS_WRITTEN = 32  # columns
_MOST_NAMED = 64


def plot_components(components: Components, *, order: Sequence[str] = (), ax: Axes | None = None) -> Axes:
    """Records on their first two principal components, marked by state."""
    ax, labels = style.axes(ax), np.array(components.labels, object)
    for state, look in style.looks(components.labels, order).items():
        ax.plot(
            *components.scores[labels == state].T,
            look.marker,
            color=look.color,
            markerfacecolor=look.color if look.linestyle == "-" else "none",
            markersize=3.5,
            markeredgewidth=0.7,
            alpha=0.75,
            label=style.state_name(state),
        )
    first, second = (
        f"Component {n} ({share:.0%} of variance)" for n, share in enumerate(components.shares, 1)
    )
    ax.set(xlabel=first, ylabel=second)
    ax.set_title(style.plain(components.name), loc="left")
    style.legend(ax, markerscale=1.6)
    return ax


def plot_loss(
    history: Mapping[str, Any], scratch: Mapping[str, Any] | None = None, *, ax: Axes | None = None
) -> Axes:
    """`Model.training["history"]`, and beside a transfer's, its `["scratch"]`."""
    ax = style.axes(ax)
    runs = {"": history} if scratch is None else {"transfer, ": history, "from scratch, ": scratch}
    for (name, run), colour, marker in zip(runs.items(), (style.BLUE, style.RED), "os", strict=False):
        for part, dashes in (("training", "-"), ("validation", "--")):
            if len(run[part]):
                ax.plot(run[part], color=colour, linestyle=dashes, linewidth=1.2, label=name + part)
        stopped, watched = run["stopped"], run["validation"] if len(run["validation"]) else run["training"]
        ax.axvline(stopped, color=colour, linewidth=0.6, linestyle=":")
        ax.plot(stopped, watched[stopped], marker, color=colour, label=f"{name}weights kept at {stopped}")
    style.logarithmic(ax, "y")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Iteration", ylabel="Mean loss")
    style.legend(ax)
    return ax


def plot_confusion(
    counts: ArrayLike,
    actual: Sequence[str],
    predicted: Sequence[str] = (),
    *,
    expected: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Records by actual state (rows) and what they were called: blue if `expected`, else orange and bold.

    The columns are by default the rows' states, and the expected cells those where the two agree.
    """
    ax, counts, predicted = style.axes(ax), np.asarray(counts), predicted or actual
    right = np.array([[a == b for b in predicted] for a in actual] if expected is None else expected)
    share = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    depth = np.where(counts > 0, 0.15 + 0.85 * share, 0)[..., None]
    hues = np.where(right[..., None], to_rgb(style.BLUE), to_rgb(style.ORANGE))
    hues[[not each for each in actual]] = to_rgb(style.GREY)  # records with no label are neither
    colours = 1 - depth * (1 - hues)
    edges = (np.arange(len(names) + 1) - 0.5 for names in (predicted, actual))
    small = len(predicted) <= _MOST_COUNTS_WRITTEN
    ax.pcolormesh(*edges, colours, edgecolor="#e4e4e4", linewidth=0.5 * small, rasterized=not small)
    size = "medium" if len(predicted) <= 14 else "x-small"
    for row, column in np.argwhere(counts) if small else ():
        ink = "white" if right[row, column] and share[row, column] > 0.6 else "black"
        look: dict[str, Any] = {
            "color": ink,
            "size": size,
            "weight": "normal" if right[row, column] else "bold",
        }
        ax.text(column, row, str(counts[row, column]), ha="center", va="center", in_layout=False, **look)
    step = -(-max(counts.shape) // _MOST_NAMED)
    rows, columns = ([style.state_name(each) for each in names[::step]] for names in (actual, predicted))
    ax.set_yticks(range(0, len(actual), step), rows, size=size)
    ax.set_xticks(range(0, len(predicted), step), columns, size=size, **style.slant(columns))
    ax.set(xlabel="Called (number of records)", ylabel="Actual state", ylim=(len(actual) - 0.5, -0.5))
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    return ax


def plot_cost(
    ranking: Sequence[Mapping[str, Any]], memory: Literal["flash", "ram"] = "flash", *, ax: Axes | None = None
) -> Axes:
    """Accuracy against memory for `Model.training["ranking"]`, numbered from 1, which is the one chosen."""
    ax = style.axes(ax)
    sizes, accuracies = np.array([(row[memory] / 1024, row["accuracy"]) for row in ranking]).T
    ax.plot(sizes[0], accuracies[0], "*", color=style.RED, markersize=13, zorder=3, label="chosen")
    ax.plot(sizes[1:], accuracies[1:], "o", color=style.BLUE, markersize=5, label="also tried")
    style.logarithmic(ax, "x")
    ax.margins(0.12)
    # Points that fall together share one caption.
    places = np.column_stack([np.log(sizes), accuracies])
    places /= np.ptp(places, axis=0) + 1e-9
    leaders = (np.abs(places[:, None] - places) < (0.1, 0.06)).all(axis=2).argmax(axis=1)
    for leader in np.unique(leaders):
        text = ", ".join(str(each + 1) for each in np.flatnonzero(leaders == leader))
        where = {"xytext": (0, 7), "textcoords": "offset points", "ha": "center"}
        ax.annotate(text, (sizes[leader], accuracies[leader]), size="small", **where)
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_yticks([tick for tick in ax.get_yticks()[1:-1] if tick < 1.0001])
    ax.set(xlabel="Flash (kB)" if memory == "flash" else "RAM (kB)", ylabel="Cross-validated accuracy")
    style.legend(ax)
    return ax
