"""What a node and its host say to each other, in the frames of `acquisition.frames`.

The host asks and the node answers, one request at a time. Every request begins with a uint32 that is one
more than the last, and its answer begins with the same. The node does a repeated request only once, and a
request out of step ends a replay, so no record is ever judged from samples that were lost or came twice.

    0x10 ASK_STATUS     -> TELL_STATUS
    0x11 ASK_SELF_TEST  -> TELL_STATUS, after the test has run again
    0x12 ASK_START      float32 rate and scales; begins a replay -> TELL_OUTCOME
    0x13 ASK_TAKE       float32 condition, uint32 gap, then whole samples or features -> TELL_OUTCOME
    0x20 TELL_STATUS    the fields of `Status`; also sent after a reset, as the answer to request 0
    0x21 TELL_OUTCOME   uint32 `Outcome`, and the verdict struct if that is JUDGED
    0x22 TELL_VERDICT   unasked, on each record from the node's own sensor: hash, uint32 count of records
                        since reset, the verdict struct, and label, nearest, channel and driver as C strings
"""

import struct
from enum import IntEnum
from typing import NamedTuple

from ...common.errors import EdgeshmError
from ...models.verdict import Reason, Verdict
from ..replay import VERDICT_FORMAT, NodeVerdict

BAUD = 115200
VERSION = 1
MAX_REQUEST = 480  # bytes of payload
ASK_STATUS, ASK_SELF_TEST, ASK_START, ASK_TAKE = range(0x10, 0x14)
TELL_STATUS, TELL_OUTCOME, TELL_VERDICT = range(0x20, 0x23)

NUMBER = struct.Struct("<I")
TAKE = struct.Struct("<fI")
_VERDICT = struct.Struct(VERDICT_FORMAT)
_STATUS = struct.Struct("<4I2f16sf2IB??B")
_OUTCOME = struct.Struct(f"<2I{_VERDICT.size}s")
_LIVE = struct.Struct(f"<16sI{_VERDICT.size}s")


class NodeError(EdgeshmError):
    """A node cannot be reached, or did not do as it was asked."""


class Outcome(IntEnum):
    TAKEN = 0
    JUDGED = 1
    REFUSED = 2


class Hook(IntEnum):
    """How the node's own sensor is doing."""

    ABSENT = 0
    BEING_TIMED = 1
    RUNNING = 2
    OFF_PACE = 3
    DEAD = 4
    BADLY_DESCRIBED = 5
    LACKS_CHANNEL = 6
    OTHER_UNIT = 7
    TOO_WIDE = 8
    OTHER_RATE = 9

    @property
    def text(self) -> str:
        return _HOOK_TEXT[self]


_HOOK_TEXT = {
    Hook.ABSENT: "it has no sensor, and takes samples only over its link",
    Hook.BEING_TIMED: "its sensor is still being timed",
    Hook.RUNNING: "its sensor is running",
    Hook.OFF_PACE: "its sensor does not keep to the right rate",
    Hook.DEAD: "its sensor did not start",
    Hook.BADLY_DESCRIBED: (
        "its sensor hook must state a rate, a tick_hz of 20 or more, and 1 to 64 channels, "
        "each with a name, a unit, a scale and a full scale"
    ),
    Hook.LACKS_CHANNEL: "its sensor hook lacks a channel that the model reads",
    Hook.OTHER_UNIT: "its sensor hook has a channel in another unit than the model's",
    Hook.TOO_WIDE: "its sensor's counts are wider than the export's; export with --count-bits 24",
    Hook.OTHER_RATE: "its sensor hook states a rate outside the model's tolerance",
}


class Status(NamedTuple):
    request: int
    version: int
    ticks: int  # of its timer since reset, modulo 2^32
    samples: int  # from its sensor in that time
    tick_hz: float
    rate_hz: float  # as the hook states it
    hash: str  # of the model; "" if the node only streams
    record_seconds: float
    records: int  # judged from its own sensor since reset
    stack_bytes: int  # at its deepest, as of the last self-test
    count_bytes: int  # 0 if it takes features
    self_test: bool
    replaying: bool
    hook: Hook

    def rate_since(self, earlier: "Status") -> float:
        """Samples a second, by the node's crystal."""
        ticks = (self.ticks - earlier.ticks) % 2**32
        return (self.samples - earlier.samples) % 2**32 * self.tick_hz / max(ticks, 1)


class LiveVerdict(NamedTuple):
    hash: str
    record: int
    verdict: Verdict


def decode_status(payload: bytes) -> Status:
    """Like the decoders below, it raises ValueError or struct.error on what this firmware never sends."""
    status = Status(*_STATUS.unpack(payload))
    if status.version != VERSION:
        raise ValueError(f"version {status.version}")
    return status._replace(hash=_text(_STATUS.unpack(payload)[6]), hook=Hook(status.hook))


def decode_outcome(payload: bytes) -> tuple[Outcome, NodeVerdict]:
    _, outcome, verdict = _OUTCOME.unpack(payload)
    return Outcome(outcome), NodeVerdict(*_VERDICT.unpack(verdict))


def decode_verdict(payload: bytes) -> LiveVerdict:
    model, record, packed = _LIVE.unpack_from(payload)
    label, nearest, channel, driver, _ = map(_text, payload[_LIVE.size :].split(b"\0"))
    told = NodeVerdict(*_VERDICT.unpack(packed))
    reason, drivers = Reason(told.reason).text, (driver,) if driver else ()
    verdict = Verdict(
        label, told.healthy, nearest, told.confidence, told.novelty, told.alarm, reason, channel, drivers
    )
    return LiveVerdict(_text(model), record, verdict)


def _text(stored: bytes) -> str:
    return stored.rstrip(b"\0").decode(errors="replace")
