"""Requests to stop: they must reach the clean-up code, and must not cut it short."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_TERMINATIONS = [
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK") if hasattr(signal, name)
]


@contextmanager
def exit_on_termination() -> Iterator[None]:
    """Python dies at once on these signals. Inside the block they raise SystemExit instead."""

    def leave(number: int, frame: Any) -> None:
        raise SystemExit(128 + number)

    with _handled([each for each in _TERMINATIONS if signal.getsignal(each) == signal.SIG_DFL], leave):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C and the like take effect only after the block."""
    pending: list[int] = []
    try:
        with _handled([signal.SIGINT, *_TERMINATIONS], lambda number, frame: pending.append(number)):
            yield
    finally:
        if pending:
            signal.raise_signal(pending[0])


@contextmanager
def _handled(numbers: list[int], handler: Callable[[int, Any], None]) -> Iterator[None]:
    # Only the main thread may set handlers, and only it is interrupted. One set from C cannot be put back.
    in_main = threading.current_thread() is threading.main_thread()
    ours = [number for number in numbers if in_main and signal.getsignal(number) is not None]
    before = {number: signal.signal(number, handler) for number in ours}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
