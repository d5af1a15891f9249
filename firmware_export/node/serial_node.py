"""Replaying records to a node on a serial port: hardware in the loop."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from ...acquisition.dataset import DataSet
from ...common.errors import InputError
from ...common.files import StrPath
from ...models.model_file import model_hash
from ..export import Export, open_export
from ..replay import NodeVerdict, Sensor, Stimulus
from ..verification import Verification, compare
from . import messages
from .link import PATIENCE, Link
from .messages import BAUD, NodeError, Outcome, Status

_ROOM = messages.MAX_REQUEST - messages.NUMBER.size - messages.TAKE.size


class SerialNode:
    """A `replay.Node`. While it replays, the node ignores its own sensor."""

    def __init__(self, link: Link) -> None:
        self._link = link

    def self_test(self) -> bool:
        return self._link.ask(messages.ASK_SELF_TEST, b"", messages.decode_status).self_test

    def start(self, sensor: Sensor | None) -> None:
        numbers = () if sensor is None else (sensor.rate, *sensor.scales)
        self._send(messages.ASK_START, struct.pack(f"<{len(numbers)}f", *numbers), Outcome.TAKEN)

    def judge(self, stimulus: Stimulus) -> NodeVerdict:
        content, sample = stimulus.values.tobytes(), stimulus.values[0].nbytes
        if sample > _ROOM:
            raise InputError(
                f"one sample of every channel takes {sample} bytes; a node's link holds {_ROOM}."
            )
        step = _ROOM // sample * sample
        requests = [
            messages.TAKE.pack(stimulus.condition, stimulus.gap and not start) + content[start : start + step]
            for start in range(0, len(content), step)
        ]
        for request in requests[:-1]:
            self._send(messages.ASK_TAKE, request, Outcome.TAKEN)
        return self._send(messages.ASK_TAKE, requests[-1], Outcome.JUDGED)

    def _send(self, request_type: int, payload: bytes, expected: Outcome) -> NodeVerdict:
        outcome, verdict = self._link.ask(request_type, payload, messages.decode_outcome)
        if outcome != expected:
            raise NodeError(
                f"{self._link.port}: the node lost its place in the replay, as it does when it is reset. "
                "Check its power, and run this again."
            )
        return verdict


def check_model(status: Status, export: Export, port: str) -> None:
    count_bytes = 0 if not export.takes_samples else 2 if export.count_bits == 16 else 4
    if status.hash != (wanted := model_hash(export.model)):
        runs = f"model {status.hash}" if status.hash else "no model"
        raise NodeError(
            f"{port}: the node runs {runs}, but {export.folder} holds {wanted}. Check the port, or flash it."
        )
    if status.count_bytes != count_bytes:
        raise NodeError(
            f"{port}: the node was exported with other --count-bits than {export.folder}. Flash it again."
        )


@contextmanager
def serial_node(
    folder: Export | StrPath, port: str, *, baud: int = BAUD, patience: float = PATIENCE
) -> Iterator[SerialNode]:
    """The node on `port`, which must run the export's model. `patience` is how long an answer may take."""
    export = open_export(folder)
    with Link(port, baud, patience) as link:
        check_model(link.status(), export, port)
        try:
            yield SerialNode(link)
        finally:
            with suppress(NodeError):
                link.fall_out_of_step()
                link.poll()


def verify_node(
    folder: Export | StrPath,
    data: DataSet | StrPath,
    port: str,
    *,
    baud: int = BAUD,
    scales: float | Sequence[float] | None = None,
) -> Verification:
    """Replay every record to the node on `port`, and compare its verdicts with the host's."""
    export = open_export(folder)
    with serial_node(export, port, baud=baud) as node:
        return compare(export, data, node, scales=scales)
