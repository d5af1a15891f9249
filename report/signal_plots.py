"""Plots of what was measured: time records, hits, and curves against frequency."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from numpy.typing import NDArray

from ..acquisition.record import Channel, Record
from ..common.errors import InputError
from ..models.inspection.curves import BandsRead, Curves
from ..models.inspection.hits import Hit
from . import style

Array = NDArray[Any]

_MARKERS_ON_A_LINE = 6


def plot_record(record: Record, *, most: int = 12, ax: Axes | None = None) -> Axes:
    """The first `most` channels one above another, each about its mean and scaled to its own peak."""
    if record.layout.kind != "time":
        raise InputError(f"plot_record draws time records, but this one holds {record.layout.kind}")
    ax, names = style.axes(ax), []
    seconds = np.arange(record.values.shape[1]) / record.layout.rate
    for row, channel in enumerate(record.layout.channels[:most]):
        values = np.ma.masked_invalid(record.values[row].astype(float))
        centred = (values - values.mean()).filled(np.nan)
        peak = np.fmax.reduce(np.abs(centred), initial=0)
        colour = style.BLUE if channel.role == "response" else style.RED
        ax.plot(*style.thinned(seconds, 0.45 * centred / (peak or 1) - row), color=colour, linewidth=0.6)
        names.append(style.plain(f"{channel.name}  ±{peak:.3g} {style.unit_name(channel.unit)}".strip(), 40))
    ax.set_yticks(-np.arange(len(names)), names)
    ax.set(xlabel="Time (s)", ylim=(0.5 - len(names), 0.5), xmargin=0.005)
    return ax


def plot_hits(hits: Iterable[Hit], *, ax: Axes | None = None) -> Axes:
    """Force pulses laid over each other at their peaks; those that fail the check are dashed."""
    ax, named = style.axes(ax), set()
    for hit in hits:
        name, colour, dashes = (
            ("good hit", style.BLUE, "-") if hit.check.ok else ("faulty hit", style.RED, "--")
        )
        label = None if name in named else name
        ax.plot(1000 * hit.seconds, hit.force, color=colour, linestyle=dashes, linewidth=0.9, label=label)
        ax.set_ylabel(style.plain(f"Force ({hit.unit or 'no stated unit'})"))
        named.add(name)
    ax.set(xlabel="Time from the peak (ms)", xmargin=0)
    style.legend(ax)
    return ax


def plot_curves(curves: Curves, *, order: Sequence[str] = (), ax: Axes | None = None) -> Axes:
    """Each state's spectrum, transmissibility or FRF in decibels, with the chosen bands shaded."""
    ax = style.axes(ax)
    _by_state(ax, curves, {state: style.decibels(each) for state, each in curves.values.items()}, order)
    scale = f"dB re 1 {style.unit_name(curves.unit)}" if curves.unit else "dB"
    ax.set_ylabel(f"{style.plain(curves.quantity)}\n({style.plain(scale)})")
    ax.set_title(style.plain(curves.name, 60), loc="left")
    style.legend(ax, handlelength=3)
    return ax


def plot_coherence(curves: Curves, *, order: Sequence[str] = (), ax: Axes | None = None) -> Axes:
    """Drawn as `plot_curves` draws the same states, to go beneath it; it has no legend of its own."""
    ax = style.axes(ax)
    _by_state(ax, curves, curves.coherence, [*order, *curves.values])
    ax.set(ylabel="Coherence", ylim=(0, 1.05), yticks=[0, 0.5, 1])
    return ax


def plot_bands(read: Sequence[BandsRead], *, ax: Axes | None = None) -> Axes:
    """Which frequencies a model reads, one row for each sensor or pair of sensors."""
    ax = style.axes(ax)
    for part, half, colour in (("watched", 0.18, style.ORANGE), ("deciding", 0.36, style.BLUE)):
        boxes = [
            [(low, row - half), (high, row - half), (high, row + half), (low, row + half)]
            for row, each in enumerate(read)
            for low, high in getattr(each, part)
        ]
        ax.add_collection(PolyCollection(boxes, color=colour, linewidth=0.4))
    ax.autoscale_view()
    ax.set_yticks(range(len(read)), [style.plain(each.name) for each in read])
    ax.set(xlabel="Frequency (Hz)", xlim=(0, None), ylim=(len(read) - 0.5, -0.5), axisbelow=True)
    ax.grid(axis="y", color="#e4e4e4")
    if any(each.watched for each in read):
        keys = {"names the state": style.BLUE, "only watched\nfor anything new": style.ORANGE}
        style.legend(ax, handles=[Patch(color=colour, label=name) for name, colour in keys.items()])
    return ax


def plot_feature(values: Array, labels: Sequence[str], feature: Channel, *, ax: Axes | None = None) -> Axes:
    """One ready-made feature by state: its range, its middle half and its median."""
    ax, states = style.axes(ax), style.looks(labels)
    for row, (state, look) in enumerate(states.items()):
        ends = np.quantile(values[np.array(labels, object) == state], [0, 0.25, 0.5, 0.75, 1])
        ax.plot(ends[::4], [row, row], color=look.color, linewidth=1)
        ax.plot(ends[1::2], [row, row], color=look.color, linewidth=8, solid_capstyle="butt")
        ax.plot(ends[2], row, look.marker, color="white", markeredgecolor=look.color, markersize=5)
    ax.set_yticks(range(len(states)), [style.state_name(each) for each in states])
    unit = f" ({style.unit_name(feature.unit)})" * bool(feature.unit)
    ax.set(xlabel=style.plain(feature.name, 20) + style.plain(unit, 16), ylim=(len(states) - 0.5, -0.5))
    ax.locator_params("x", nbins=3)
    return ax


def _by_state(ax: Axes, curves: Curves, lines: Mapping[str, Array], order: Sequence[str]) -> None:
    shown = curves.frequency > 0
    for index, (state, look) in enumerate(style.looks(lines, order).items()):
        x, y = style.thinned(curves.frequency[shown], lines[state][shown])
        # Staggered, so that states which lie on each other all show their markers.
        places = (np.arange(_MARKERS_ON_A_LINE) + (index + 0.5) / len(lines)) / _MARKERS_ON_A_LINE
        ax.plot(
            x,
            y,
            **look._asdict(),
            markevery=(places * len(x)).astype(int).tolist() if len(lines) > 1 else [],
            markersize=4.5,
            linewidth=0.9,
            zorder=3 if index == 0 else 2,
            label=style.state_name(state),
        )
    if curves.bands:
        bars, across = [(low, high - low) for low, high in curves.bands], ax.get_xaxis_transform()
        limits = ax.get_ylim()
        ax.broken_barh(bars, (0, 1), transform=across, color=style.SHADE, zorder=0, label="chosen bands")
        ax.set_ylim(limits)
    ax.set(xlabel="Frequency (Hz)", xmargin=0)
    ax.grid(color="#000000", alpha=0.08)
