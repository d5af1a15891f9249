"""Records from a rig, for as long as they are wanted."""

import secrets
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass

from ...common.errors import InputError
from ...common.files import StrPath
from ..devices.base import GapError
from ..devices.opening import open_device
from ..record import Record, Tags
from .file import open_rig
from .observer import Observer
from .recorder import Recorder, RejectedError, reject_overload
from .settings import Rig
from .shaker import ShakerTest


@dataclass(frozen=True)
class Dropped:
    """Stands where a record would have been. An overloaded record is whole, and comes along."""

    cause: str
    record: Record | None = None


def stream_records(
    rig: Rig | StrPath,
    *,
    samples: int | None = None,
    label: str = "",
    conditions: Mapping[str, float] | None = None,
    observer: Observer | None = None,
) -> Generator[Record | Dropped, None, None]:
    """Records of `samples` each (the rig's length by default), without end. Closing it frees the device.

    Without a shaker, each begins where the last ended; with one, each has a drive of its own. The simulated
    wing is in the state that `label` names. A device that cannot go on raises `DeviceError`.
    """
    rig = open_rig(rig)
    if rig.hammer:
        raise InputError(
            "a rig with a [hammer] gives hits, not a stream. Record them with `edgeshm acquire`."
        )
    rig = rig.model_copy(update={"samples": samples or rig.samples})
    tags = Tags(label, source=f"stream-{secrets.token_hex(4)}", conditions=conditions or {})
    with closing(open_device(rig, label, conditions)) as device:
        take = steady_test(rig, Recorder(rig, device, tags, observer or Observer()))
        while True:
            yield attempt(take)


def steady_test(rig: Rig, recorder: Recorder, draw: int = 0) -> Callable[[], Record]:
    """What takes one record of a test without a hammer."""
    if rig.shaker:
        seed = None if rig.simulated.seed is None else [rig.simulated.seed, draw]
        return ShakerTest(rig.shaker, recorder, seed).take

    def listen() -> Record:
        recorder.cue()
        return reject_overload(recorder.record(recorder.layout))

    return listen


def attempt(take: Callable[[], Record]) -> Record | Dropped:
    try:
        return take()
    except GapError as error:
        return Dropped(str(error))
    except RejectedError as error:
        return Dropped(str(error), error.record)
