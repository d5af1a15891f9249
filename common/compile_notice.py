"""Saying why the first run pauses. Modules with numba kernels call `announce_compiling` when imported."""

import logging
from functools import cache

from numba.core import event

log = logging.getLogger(__name__)


class _Notice(event.Listener):
    said = False

    def on_start(self, event: event.Event) -> None:
        if (
            not self.said
            and event.data
            and event.data["dispatcher"].py_func.__module__.startswith("edgeshm.")
        ):
            self.said = True
            log.info("Compiling for this processor. This takes some seconds, on the first run only.")

    def on_end(self, event: event.Event) -> None:
        pass


@cache
def announce_compiling() -> None:
    event.register("numba:compile", _Notice())
