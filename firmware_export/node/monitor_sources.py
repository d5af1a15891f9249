"""What a `Monitor` can watch: a node on a serial port, or a model on a rig's device."""

import math
import time
from collections import deque
from collections.abc import Generator
from contextlib import closing, suppress
from functools import partial
from threading import Event

from ...acquisition.devices.base import Array
from ...acquisition.record import Layout
from ...acquisition.rig.file import open_rig
from ...acquisition.rig.observer import Observer
from ...acquisition.rig.settings import Rig
from ...acquisition.rig.stream import Dropped, stream_records
from ...common.errors import InputError
from ...common.files import StrPath
from ...models.model import Model
from ...models.model_file import model_hash
from ...models.monitoring import Heard, Silence, Source
from ...models.prediction import Judge
from .link import Link
from .messages import BAUD, TELL_STATUS, TELL_VERDICT, Hook, NodeError, Status, decode_status, decode_verdict

Events = Generator[Heard | Silence, None, None]

_POLL_SECONDS = 1.0
_POLLS_UNANSWERED = 5
_REPEATS_SEEN = 64


def node_source(port: str, *, name: str | None = None, baud: int = BAUD) -> Source:
    """The verdicts that a node makes from its own sensor."""
    return Source(name or port, partial(_node_events, port, baud))


def rig_source(
    model: Model | StrPath,
    rig: Rig | StrPath,
    *,
    name: str | None = None,
    label: str = "",
    paced: bool = True,
) -> Source:
    """`model`, run here on the rig's records. Its trend and alarm carry on when the device is reconnected.

    The simulator is in the state that `label` names, and keeps to real time unless `paced` is false.
    """
    judge, settings = Judge(model), open_rig(rig)
    if judge.model.inputs.kind != "time":
        raise InputError(
            "this model does not read time records, so it cannot run on a device. Use `edgeshm predict`."
        )
    events = partial(_rig_events, judge, settings, label, paced and settings.device == "simulated")
    return Source(name or (settings.device if isinstance(rig, Rig) else str(rig)), events)


def _node_events(port: str, baud: int, stop: Event) -> Events:
    with Link(port, baud, patience=_POLLS_UNANSWERED * _POLL_SECONDS) as link:
        seconds, records, samples, unanswered, next_poll = 0.0, 0, -1, 0, 0.0
        recent: deque[bytes] = deque(maxlen=_REPEATS_SEEN)
        while not stop.is_set():
            if time.monotonic() >= next_poll:
                if unanswered == _POLLS_UNANSWERED:
                    raise NodeError(f"{port}: no answer. Check its power, and that it runs at {baud} baud.")
                if unanswered > 1:
                    link.forget_cut_frame()
                link.poll()
                unanswered, next_poll = unanswered + 1, time.monotonic() + _POLL_SECONDS
            for frame in link.listen():
                if frame.type == TELL_STATUS:
                    status = link.decoded(frame, decode_status)
                    if status.records < records:
                        recent.clear()
                        yield Silence("it was reset, and has forgotten its trend and its alarm")
                    if trouble := _trouble(status, samples):
                        yield Silence(trouble)
                    seconds, records, samples = status.record_seconds, status.records, status.samples
                    unanswered = 0
                elif frame.type == TELL_VERDICT and frame.payload not in recent:
                    recent.append(frame.payload)  # it holds the record's number
                    told = link.decoded(frame, decode_verdict)
                    records, unanswered = max(records, told.record), 0
                    yield Heard(told.verdict, told.hash, seconds)


def _trouble(status: Status, earlier_samples: int) -> str:
    """Why the node gives no verdicts, or "". A sensor that is off pace gives faults, which are verdicts."""
    if not status.hash:
        return "it streams raw samples; monitor it with a model and a rig file"
    if not status.self_test:
        return "it failed its self-test; flash it again"
    if status.hook == Hook.OFF_PACE and status.samples == earlier_samples:
        return "its sensor gives no samples"
    return "" if status.hook in (Hook.RUNNING, Hook.OFF_PACE) else status.hook.text


class _StoppedError(Exception):
    pass


class _Stopper(Observer):
    """Ends a record in its middle, so that a shaker stops at once."""

    def __init__(self, stop: Event, paced: bool) -> None:
        self._stop, self._paced, self._due = stop, paced, time.monotonic()

    def samples(self, block: Array, layout: Layout) -> None:
        self._due += block.shape[1] / layout.rate
        if self._stop.wait(max(0, self._due - time.monotonic()) if self._paced else 0):
            raise _StoppedError


def _rig_events(judge: Judge, rig: Rig, label: str, paced: bool, stop: Event) -> Events:
    model = model_hash(judge.model)
    # A shaker's drive is made for the rig's own record length.
    samples = None if rig.shaker else _record_samples(judge.model, rig)
    extra = 2 * rig.shaker.ramp + rig.shaker.lead_in if rig.shaker else 0.0
    records = stream_records(rig, samples=samples, label=label, observer=_Stopper(stop, paced))
    with closing(records), suppress(_StoppedError):
        for record in records:
            if isinstance(record, Dropped):
                yield Silence(f"a record was dropped: {record.cause}")
            else:
                seconds = record.values.shape[1] / record.layout.rate + extra
                yield from (Heard(each.verdict, model, seconds) for each in judge(record))
            if stop.is_set():
                return


def _record_samples(model: Model, rig: Rig) -> int:
    """As many of the device's samples as make one of the model's records, so that none goes unjudged."""
    inputs = model.inputs
    near = rig.rate or inputs.rig_rate  # the device may round it
    rate = min(inputs.rate, inputs.rig_rate or inputs.rate, key=lambda accepted: abs(accepted - near))
    return math.ceil(inputs.length * rate / inputs.rate - 1e-6)
