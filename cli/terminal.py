"""What the operator sees and hears during a test: levels, progress, coherence and a beep."""

import logging
import math
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ..acquisition.record import Layout, Record
from ..acquisition.rig.observer import Coherence, Observer

log = logging.getLogger(__name__)

_METER_DECIBELS = 60
_FALL_PER_BLOCK = 0.8  # a peak stays on its meter long enough to be read
_BARS = " ▁▂▃▄▅▆▇█"


class Terminal(Observer):
    """Meters are drawn only on a real terminal. `window` is told everything too."""

    def __init__(self, window: Observer | None = None, *, keyboard: bool = False) -> None:
        self._window, self._keyboard = window or Observer(), keyboard
        self._console = Console(stderr=True)
        self._levels: tuple[Layout, NDArray[Any], NDArray[Any]] | None = None
        self._done, self._total, self._point = 0, 0, ""
        self._redo = threading.Event()
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._exits.enter_context(
                Live(console=self._console, get_renderable=self._meters, transient=True)
            )
            self._exits.enter_context(_log_above_meters())
        if self._keyboard and sys.stdin and sys.stdin.isatty():
            log.info("To take back the last hit, type r and Enter.")
            threading.Thread(target=self._listen, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._exits.close()

    def samples(self, block: NDArray[Any], layout: Layout) -> None:
        self._window.samples(block, layout)
        if self._console.is_terminal:
            held = _FALL_PER_BLOCK * self._levels[1] if self._levels else 0
            self._levels = (layout, np.maximum(np.abs(block).max(axis=1), held), block.std(axis=1))

    def prompt(self, point: str) -> None:
        self._point = point

    def rejected(self, reason: str) -> None:
        self._console.bell()

    def progress(self, done: int, total: int) -> None:
        self._done, self._total = done, total

    def saved(self, record: Record, coherence: Coherence | None) -> None:
        self._window.saved(record, coherence)
        if coherence is not None and np.isfinite(coherence.values).any():
            log.info("  %s", _summary(coherence, bars=self._console.is_terminal))

    def wants_redo(self) -> bool:
        wanted = self._redo.is_set()
        self._redo.clear()
        return wanted

    def _listen(self) -> None:
        # Unbuffered, or this thread would hold a lock that Python needs in order to exit.
        with suppress(OSError), open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keys:
            for line in keys:
                if line.strip().lower() == b"r":
                    self._redo.set()

    def _meters(self) -> Group:
        table = Table("channel", "rms", "peak", "unit", "of range", box=None)
        if self._levels:
            layout, peaks, levels = self._levels
            for channel, peak, level in zip(layout.channels, peaks, levels, strict=True):
                cells = (Text(text) for text in (channel.name, f"{level:9.3g}", f"{peak:9.3g}", channel.unit))
                table.add_row(*cells, _meter(peak / channel.full_scale) if channel.full_scale else "")
        status = Table.grid(padding=(0, 1))
        status.add_row(
            ProgressBar(max(self._total, 1), self._done, width=30),
            f"{self._done} of {self._total}",
            Text(f"Hit point {self._point}" if self._point else "", style="bold"),
        )
        return Group(table, status)


def _meter(share: float) -> ProgressBar:
    decibels = 20 * math.log10(max(share, 1e-9))
    colour = "red" if share > 0.9 else "green"
    return ProgressBar(
        _METER_DECIBELS, _METER_DECIBELS + decibels, 30, complete_style=colour, finished_style="red"
    )


def _summary(coherence: Coherence, bars: bool) -> str:
    values = np.nan_to_num(coherence.values)
    worst = int(values.mean(axis=1).argmin())
    text = f"coherence {values.mean():.3f}, lowest {values[worst].mean():.3f} on {coherence.names[worst]}"
    if not bars:
        return text
    parts = np.array_split(values[worst], min(24, values.shape[1]))
    shape = "".join(_BARS[round(part.mean() * (len(_BARS) - 1))] for part in parts)
    return f"{text}  {coherence.frequency[0]:.0f} {shape} {coherence.frequency[-1]:.0f} Hz"


@contextmanager
def _log_above_meters() -> Iterator[None]:
    """Live has put its own stream in the place of stderr; handlers still hold the old one."""
    handlers = [each for each in logging.getLogger("edgeshm").handlers if type(each) is logging.StreamHandler]
    before = [handler.setStream(sys.stderr) for handler in handlers]
    try:
        yield
    finally:
        for handler, stream in zip(handlers, before, strict=True):
            if stream is not None:
                handler.setStream(stream)
