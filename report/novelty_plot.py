"""A model's verdicts in the order that they came."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from numpy.typing import NDArray

from ..models.prediction import Prediction
from ..models.verdict import SENSOR_FAULT, UNKNOWN, Verdict
from . import style

Array = NDArray[Any]

_KINDS = {
    "healthy": (style.BLUE, "o"),
    "named damage": (style.BLACK, "s"),
    UNKNOWN: (style.RED, "^"),
    SENSOR_FAULT: (style.GREEN, "x"),
}
_LOWEST, _HIGHEST = 1e-3, 1e4
_MOST_VECTOR_POINTS = 4000
_MOST_RUNS_NAMED = 24
_DAY = 86400


def plot_novelty(predictions: Sequence[Prediction], *, ax: Axes | None = None) -> Axes:
    """Each record's novelty, marked by its verdict, with the threshold and the stretches under alarm.

    Records stand at their times if these rise without a long pause, and otherwise at their numbers.
    """
    ax, verdicts = style.axes(ax), [each.verdict for each in predictions]
    x = _place(ax, predictions)
    novelty = np.clip([each.novelty for each in verdicts], _LOWEST, _HIGHEST)
    kinds, many = np.array([_kind(each) for each in verdicts]), len(x) > _MOST_VECTOR_POINTS
    for kind, (colour, marker) in _KINDS.items():
        if (chosen := kinds == kind).any():
            look = {"color": colour, "markersize": 2.5 if len(x) > 200 else 4, "markeredgewidth": 0.6}
            ax.plot(x[chosen], novelty[chosen], marker, label=kind, rasterized=many, **look)
    ax.axhline(1, color=style.RED, linestyle="--", linewidth=1, label="threshold")
    ax.set_ylim(min(novelty.min(), 0.5) / 1.3, max(novelty.max(), 2) * 1.3)
    style.logarithmic(ax, "y")
    ax.set_ylabel("Novelty (1 is the threshold)")

    edges = np.r_[x[0], (x[1:] + x[:-1]) / 2, x[-1]]
    changes = edges[np.flatnonzero(np.diff([False, *(each.alarm for each in verdicts), False]))]
    if len(changes):
        bars = list(zip(changes[::2], changes[1::2] - changes[::2], strict=True))
        shade = {"color": style.SHADE, "zorder": 0, "rasterized": many}
        ax.broken_barh(bars, (0, 1), transform=ax.get_xaxis_transform(), label="under alarm", **shade)
    ax.set_xmargin(0.01)
    _name_runs(ax, [each.tags.label for each in predictions], edges)
    style.legend(ax, markerscale=1.5)
    return ax


def _kind(verdict: Verdict) -> str:
    if verdict.reason:
        return verdict.verdict
    return "healthy" if verdict.healthy else "named damage"


def _place(ax: Axes, predictions: Sequence[Prediction]) -> Array:
    days = np.array([each.tags.time for each in predictions], float) / _DAY
    steps = np.diff(days)
    # Times near zero count from the start of a test, not from 1970.
    if (
        len(steps)
        and days[0] > 365
        and days[-1] < 1e5
        and steps.min() > 0
        and steps.max() < 0.2 * steps.sum()
    ):
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=8))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        ax.set_xlabel("Time (UTC)")
        return days
    ax.locator_params("x", integer=True)
    ax.set_xlabel("Record, in the order taken")
    return np.arange(1.0, len(days) + 1)


def _name_runs(ax: Axes, labels: list[str], edges: Array) -> None:
    """The actual states along the top, if they come in a few runs."""
    runs = [(label, len(list(run))) for label, run in groupby(labels)]
    if 1 < len(runs) <= _MOST_RUNS_NAMED:
        ends = edges[np.cumsum([0, *(length for _, length in runs)])]
        for end in ends[1:-1]:
            ax.axvline(end, color=style.GREY, linewidth=0.5)
        names = [style.state_name(label) for label, _ in runs]
        crowded = max(map(len, names)) > 90 * np.diff(ends).min() / np.ptp(ends)
        look = {"rotation": 35, "ha": "left", "rotation_mode": "anchor"} if crowded else {}
        top = ax.secondary_xaxis("top")
        top.set_xticks((ends[1:] + ends[:-1]) / 2, names, size="small", **look)
        top.tick_params(length=0)
