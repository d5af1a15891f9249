"""Plots of a modal fit."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from ..dsp.modal.fit import Modes
from . import style

_MOST_POINTS_NAMED = 30


def plot_stabilisation(modes: Modes, *, ax: Axes | None = None) -> Axes:
    """The poles of each model order, over the measured and the fitted response; true modes form columns."""
    ax, diagram = style.axes(ax), modes.stabilisation
    for name, chosen, marker, colour, size in (
        ("stable pole", diagram.stable, "+", style.BLUE, 3.5),
        ("unstable pole", ~diagram.stable, ".", "#bbbbbb", 1.5),
    ):
        points = diagram.frequency[chosen], diagram.order[chosen]
        ax.plot(*points, marker, color=colour, markersize=size, markeredgewidth=0.7, label=name)
    top = 1.04 * diagram.order.max(initial=1)
    ax.plot(modes.frequency, np.full(len(modes), top), "v", color=style.RED, markersize=5, label="mode")
    ax.set(xlabel="Frequency (Hz)", ylabel="Model order", xlim=modes.lines[[0, -1]], ylim=(0, 1.03 * top))

    response = ax.twinx()
    for name, frfs, colour, dashes in (
        ("measured", modes.measured, style.BLACK, "-"),
        ("fitted", modes.synthesise(), style.ORANGE, "--"),
    ):
        line = style.thinned(modes.lines, style.decibels(np.linalg.norm(frfs, axis=0)))
        response.plot(*line, color=colour, linestyle=dashes, linewidth=0.9, label=name)
    response.set_ylabel("All FRFs together (dB)")
    response.spines["top"].set_visible(False)
    place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0}
    ax.legend(handles=[*ax.lines, *response.lines], ncols=5, frameon=False, fontsize="small", **place)
    return ax


def plot_mode_shapes(
    modes: Modes, points: Sequence[str] = (), *, most: int = 10, ax: Axes | None = None
) -> Axes:
    """The real part of the lowest `most` shapes, one above another. `points` names the FRFs' rows."""
    ax, shapes = style.axes(ax), modes.shapes.real.T[:most]
    across = np.arange(len(modes.measured))
    for index, shape in enumerate(shapes):
        line = index + 0.42 * shape / np.abs(shape).max()
        ax.fill_between(across, index, line, color=style.SKY, alpha=0.3, linewidth=0)
        ax.axhline(index, color=style.GREY, linewidth=0.5)
        ax.plot(across, line, "o-", color=style.BLUE, linewidth=1, markersize=3)
    names = [
        f"{hertz:.5g} Hz, {ratio:.2%}" for hertz, ratio in zip(modes.frequency, modes.damping, strict=True)
    ]
    ax.set_yticks(range(len(shapes)), names[:most])
    step = -(-len(across) // _MOST_POINTS_NAMED)
    labels = [style.plain(each) for each in points or map(str, across + 1)][::step]
    ax.set_xticks(across[::step], labels, **style.slant(labels))
    ax.set(xlabel="Measured point", ylabel="Mode: frequency, damping")
    return ax
