"""Watching sources of verdicts: their present states, and a log that survives being killed.

A verdict is good only until the next is overdue. After that its source is `SILENT`, whatever it last said.
"""

import json
import math
import os
import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

from ..common.errors import EdgeshmError, InputError
from ..common.files import StrPath
from .verdict import Verdict

SILENT = "silent"
_RECONNECT_SECONDS = 1.0
_RECORDS_OVERDUE, _LEAST_PATIENCE = 3, 5.0


class Heard(NamedTuple):
    verdict: Verdict
    model: str  # its hash
    seconds: float  # from one verdict to the next


class Silence(NamedTuple):
    reason: str


class Source(NamedTuple):
    """`connect` yields until its event is set. If it raises `EdgeshmError`, it is called again."""

    name: str
    connect: Callable[[threading.Event], Generator[Heard | Silence, None, None]]


@dataclass(frozen=True)
class State:
    source: str
    verdict: Verdict | None = None  # None while it is silent
    silence: str = "no verdict yet"
    alarm: bool = False  # as last heard: silence does not clear it
    records: int = 0
    heard: float | None = None  # by time.monotonic
    patience: float = math.inf  # seconds for which `verdict` holds

    @property
    def word(self) -> str:
        return self.verdict.verdict if self.verdict else SILENT

    @property
    def explanation(self) -> str:
        return self.verdict.explanation if self.verdict else self.silence

    @property
    def age(self) -> float | None:
        return None if self.heard is None else time.monotonic() - self.heard

    def now(self) -> "State":
        if self.verdict and (self.age or 0) > self.patience:
            return replace(self, verdict=None, silence=f"no verdict for over {self.patience:.3g} s")
        return self


class Journal:
    """JSON lines. Each reaches the operating system in one write, and the disk at the next `sync`."""

    def __init__(self, path: StrPath) -> None:
        self._path = Path(path)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._file, self._unsynced = self._path.open("a+b", buffering=0), False
        if self._file.seek(0, os.SEEK_END):
            self._file.seek(0)
            ours = b'{"time": '.startswith(self._file.read(9))
            self._file.seek(-1, os.SEEK_END)
            if not ours:
                self._file.close()
                raise InputError(
                    f"{path}: is not a monitor's log, so nothing is added to it. Name another file."
                )
            if self._file.read(1) != b"\n":
                self._write(b"\n")  # a kill or a power cut left half a line; it must not spoil the next

    def add(self, entry: dict[str, Any]) -> None:
        self._write(json.dumps(entry, allow_nan=False).encode() + b"\n")

    def sync(self) -> None:
        if self._unsynced:
            self._unsynced = False
            os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file:
            self.sync()

    def _write(self, line: bytes) -> None:
        try:
            while line:
                line = line[self._file.write(line) :]
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from error
        self._unsynced = True


class Monitor:
    """Inside `with`, each source runs in a thread of its own; call `wait` in a loop.

    Every verdict and every silence goes to the `log` file, and only then to `on_entry` and `states`. A source
    stops after `records` verdicts. It is silent after `silent_after` seconds without one: by default three
    records' time, and at least 5 s.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        log: StrPath | None = None,
        *,
        records: int | None = None,
        silent_after: float | None = None,
        on_entry: Callable[[dict[str, Any]], None] | None = None,
    ) -> None:
        self._states = {source.name: State(source.name) for source in sources}
        if not sources or len(self._states) < len(sources):
            raise InputError("a monitor needs one or more sources, each named only once")
        if silent_after is not None and not 0 < silent_after < 1e9:
            raise InputError(f"the time until a source is silent is a positive number, not {silent_after:g}")
        self._log, self._on_entry = log, on_entry
        self._records, self._silent_after = records or math.inf, silent_after
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._journal: Journal | None = None
        self._failure: Exception | None = None
        self._threads = [threading.Thread(target=self._follow, args=(each,), daemon=True) for each in sources]

    def __enter__(self) -> Self:
        self._journal = None if self._log is None else Journal(self._log)
        # If the last monitor was killed, its log may end in a healthy verdict.
        for state in self.states():
            self._enter(state, {"reason": state.silence})
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, error_type: object, *error: object) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()
        try:
            for name in self._states:
                self._hear(name, Silence("the monitor has stopped"))
        finally:
            if self._journal:
                self._journal.close()
        if self._failure and error_type is None:
            raise self._failure

    def states(self) -> list[State]:
        return [state.now() for state in list(self._states.values())]

    def wait(self, seconds: float = 0.2) -> bool:
        """Returns False once every source has given its `records`. Raises what no reconnecting can mend."""
        self._stop.wait(seconds)
        if self._failure:
            raise self._failure
        with self._lock:
            for state in list(self._states.values()):
                if (present := state.now()) is not state:
                    self._enter(present, {"reason": present.silence})
        if self._journal:
            self._journal.sync()
        return any(thread.is_alive() for thread in self._threads) or self._failure is not None

    def _follow(self, source: Source) -> None:
        try:
            while not self._stop.is_set() and not self._connection(source):
                self._stop.wait(_RECONNECT_SECONDS)
        except Exception as error:
            self._failure = error
            self._stop.set()

    def _connection(self, source: Source) -> bool:
        """Whether the source has given all that is wanted of it."""
        try:
            with closing(source.connect(self._stop)) as events:
                for event in events:
                    self._hear(source.name, event)
                    if self._states[source.name].records >= self._records:
                        return True
        except EdgeshmError as error:
            # A rig that has never suited the model is a mistake; one that did may come right again.
            if isinstance(error, InputError) and not self._states[source.name].records:
                raise
            self._hear(source.name, Silence(str(error).removeprefix(f"{source.name}: ")))
        return False

    def _hear(self, name: str, event: Heard | Silence) -> None:
        with self._lock:
            state = self._states[name]
            if isinstance(event, Silence):
                if state.verdict or state.silence != event.reason:
                    self._enter(replace(state, verdict=None, silence=event.reason), {"reason": event.reason})
                return
            patience = self._silent_after or max(_RECORDS_OVERDUE * event.seconds, _LEAST_PATIENCE)
            state = State(
                name, event.verdict, "", event.verdict.alarm, state.records + 1, time.monotonic(), patience
            )
            details = {key: _finite(value) for key, value in vars(event.verdict).items()}
            self._enter(state, {**details, "model": event.model, "valid_until": _stamp(patience)})

    def _enter(self, state: State, details: dict[str, Any]) -> None:
        entry = {
            "time": _stamp(),
            "source": state.source,
            "verdict": SILENT,
            "healthy": False,
            "alarm": state.alarm,
        }
        entry |= details
        if self._journal:
            self._journal.add(entry)
        self._states[state.source] = state
        if self._on_entry:
            self._on_entry(entry)


def _stamp(seconds_on: float = 0.0) -> str:
    return datetime.fromtimestamp(time.time() + seconds_on, UTC).isoformat(timespec="milliseconds")


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value
