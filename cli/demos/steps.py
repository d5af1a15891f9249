"""What the demos share."""

import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from threadpoolctl import threadpool_limits

from ...acquisition.record import Record
from ...acquisition.writer import write_records
from ...common.errors import InputError

log = logging.getLogger(__name__)

NOTE = "Simulated data. These figures show how the method behaves, not how a real structure would."
_MARKER = ".edgeshm-demo"


def claim(folder: Path) -> None:
    """A demo replaces its own earlier data, so it runs only in a new folder or one that a demo made."""
    if folder.is_dir() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise InputError(f"{folder}: holds other files. Give the demo a new folder with -o.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()


def simulate(folder: Path, records: Iterable[Record]) -> Path:
    log.info("Simulating %s.", folder)
    if folder.exists():
        shutil.rmtree(folder)
    with threadpool_limits(1, "blas"):  # threads slow the small eigenproblems threefold
        write_records(folder, records)
    return folder


def show(command: str) -> None:
    """The command that does the next step."""
    print(f"\n$ edgeshm {command}", flush=True)


@contextmanager
def quietly(doing: str) -> Iterator[None]:
    """One line of progress in place of training's many."""
    log.info("%s", doing)
    training = logging.getLogger("edgeshm.models")
    training.setLevel(logging.WARNING)
    try:
        yield
    finally:
        training.setLevel(logging.NOTSET)
