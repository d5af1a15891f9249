"""A window that follows a test: the signals now, and the spectrum and coherence of what was saved."""

import time
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ..acquisition.record import Layout, Record
from ..acquisition.rig.observer import Coherence, Observer
from ..common.errors import EdgeshmError
from ..dsp.spectra import power_spectrum
from .style import plain

Array = NDArray[Any]

_SECONDS_SHOWN = 1.0
_POINTS = 1000
_MOST_IN_LEGEND = 16
_IDLE_PER_DRAW = 4  # drawing gets a fifth of the time at most, so that the device's buffer never fills


class LivePlot(Observer):
    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        panels = figure.subplot_mosaic([["force", "spectrum"], ["response", "coherence"]])
        self._panels: dict[str, Axes] = dict(panels.items())
        for name, across in zip(panels, ("Time (s)", "Frequency (Hz)") * 2, strict=True):
            panels[name].set(xlabel=across, title=name.capitalize())
        panels["spectrum"].set(yscale="log", ylabel="Response density (unit²/Hz)")
        panels["coherence"].set_ylim(0, 1.02)
        self._recent: list[Array] = []
        self._hammer = False
        self._next_draw = 0.0
        self._closed = False
        figure.canvas.mpl_connect("close_event", lambda event: setattr(self, "_closed", True))

    @classmethod
    def on_screen(cls) -> "LivePlot":
        import matplotlib.pyplot as plt

        figure = plt.figure("edgeshm", figsize=(11, 6.5), layout="constrained")
        if figure.canvas.required_interactive_framework is None:
            plt.close(figure)
            raise EdgeshmError("--plot needs a display, and tkinter or PyQt. Leave it out to record without.")
        plot = cls(figure)
        plt.show(block=False)
        return plot

    def samples(self, block: Array, layout: Layout) -> None:
        self._recent.append(block)
        while sum(each.shape[1] for each in self._recent[1:]) >= _SECONDS_SHOWN * layout.rate:
            del self._recent[0]
        if time.monotonic() >= self._next_draw and not self._closed:
            # The last hit stays in view: between hits there is only noise.
            if not self._hammer:
                self._show_time(np.hstack(self._recent), layout)
            self._draw()

    def saved(self, record: Record, coherence: Coherence | None) -> None:
        layout, length = record.layout, record.values.shape[1]
        self._hammer = layout.excitation == "hammer"
        self._show_time(record.values, layout)
        rows, steady = layout.rows("response"), layout.excitation in ("", "random")
        segment, window = (min(length, 2048), "hann") if steady else (length, "rectangular")
        spectrum = power_spectrum(record.values[rows], layout.rate, segment, window=window)
        names = [layout.names[row] for row in rows]
        self._show("spectrum", spectrum.frequency[1:], spectrum.values[:, 1:])
        if coherence is not None:
            self._show("coherence", coherence.frequency, coherence.values)
        if not self.figure.legends and len(names) <= _MOST_IN_LEGEND:
            self.figure.legend(self._panels["spectrum"].lines, map(plain, names), loc="outside right upper")

    def _show_time(self, values: Array, layout: Layout) -> None:
        # The least and greatest of each stretch, so that no peak is lost between points.
        starts = np.arange(0, values.shape[1], max(1, values.shape[1] // _POINTS))
        ends = [extreme.reduceat(values, starts, axis=1) for extreme in (np.minimum, np.maximum)]
        envelope = np.stack(ends, axis=2).reshape(len(values), -1)
        for role in ("force", "response"):
            if rows := layout.rows(role):
                self._show(role, starts.repeat(2) / layout.rate, envelope[rows])
                self._panels[role].set_ylabel(
                    plain(", ".join(sorted({layout.channels[r].unit for r in rows})))
                )

    def _show(self, panel: str, across: Array, rows: Array) -> None:
        axes = self._panels[panel]
        if not axes.lines:
            axes.plot(np.empty((0, len(rows))), linewidth=0.8)
        for line, row in zip(axes.lines, rows, strict=True):
            line.set_data(across, row)
        axes.relim()
        axes.autoscale_view()

    def _draw(self) -> None:
        began = time.monotonic()
        self.figure.canvas.draw_idle()
        self.figure.canvas.flush_events()
        self._next_draw = began + max(0.1, (1 + _IDLE_PER_DRAW) * (time.monotonic() - began))
