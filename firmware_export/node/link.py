"""A serial port with a node on it: requests that are repeated until they are answered."""

import secrets
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self, TypeVar

import serial

from ...acquisition import frames
from ...acquisition.devices.serial_port import PORT_ERRORS
from .messages import ASK_STATUS, BAUD, NUMBER, TELL_OUTCOME, TELL_STATUS, NodeError, Status, decode_status

T = TypeVar("T")

PATIENCE = 30.0  # seconds; a self-test on a slow core takes several
_READ_SECONDS = 0.1
_RETRY_SECONDS = 0.5  # longer than the node waits for the end of a frame that was cut


class Link:
    """`port` is a device such as COM3, or a URL such as socket://host:port."""

    def __init__(self, port: str, baud: int = BAUD, patience: float = PATIENCE) -> None:
        self.port, self._patience = port, patience
        self._decoder = frames.Decoder()
        self.fall_out_of_step()
        try:
            self._serial = serial.serial_for_url(
                port, baud, timeout=_READ_SECONDS, write_timeout=patience, exclusive=True
            )
        except (*PORT_ERRORS, ValueError) as error:
            cause = getattr(error.__context__, "strerror", None) or error
            raise NodeError(
                f"{port}: cannot be opened ({cause}). Close any program that holds it; "
                "`edgeshm devices` lists the ports."
            ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._serial.close()

    def fall_out_of_step(self) -> None:
        """The next request will end any replay, and so send the node back to its own sensor."""
        self._request = 1 + secrets.randbelow(2**31)

    def status(self) -> Status:
        return self.ask(ASK_STATUS, b"", decode_status)

    def ask(self, request_type: int, payload: bytes, decode: Callable[[bytes], T]) -> T:
        request, number = self._next_request(request_type, payload)
        deadline = time.monotonic() + self._patience
        while time.monotonic() < deadline:
            self._write(request)
            retry = time.monotonic() + _RETRY_SECONDS + 10 * len(request) / self._serial.baudrate
            while time.monotonic() < retry:
                with self._port_failure():
                    received = self._serial.read(max(1, self._serial.in_waiting))
                for frame in self._decoder.feed(received):
                    if frame.type in (TELL_STATUS, TELL_OUTCOME) and frame.payload.startswith(number):
                        return self.decoded(frame, decode)
            self.forget_cut_frame()
        raise NodeError(
            f"{self.port}: no answer in {self._patience:g} s. Check that it is the node's port, that the "
            f"node has been flashed, and that it runs at {self._serial.baudrate} baud."
        )

    def poll(self) -> None:
        """Ask for the status without waiting; it comes through `listen`."""
        self._write(self._next_request(ASK_STATUS, b"")[0])

    def listen(self) -> list[frames.Frame]:
        """The frames that end in the next tenth of a second."""
        with self._port_failure():
            return self._decoder.feed(self._serial.read(2**16))

    def forget_cut_frame(self) -> None:
        """Its stated length would otherwise hold back all that follows, until that many bytes had come."""
        self._decoder = frames.Decoder()

    def decoded(self, frame: frames.Frame, decode: Callable[[bytes], T]) -> T:
        try:
            return decode(frame.payload)
        except (ValueError, struct.error) as error:
            raise NodeError(
                f"{self.port}: the node has another version of the firmware. Flash it again."
            ) from error

    def _next_request(self, request_type: int, payload: bytes) -> tuple[bytes, bytes]:
        self._request = (self._request + 1) % 2**32
        number = NUMBER.pack(self._request)
        return frames.encode(request_type, self._request, number + payload), number

    def _write(self, request: bytes) -> None:
        with self._port_failure():
            self._serial.write(request)

    @contextmanager
    def _port_failure(self) -> Iterator[None]:
        try:
            yield
        except PORT_ERRORS as error:
            raise NodeError(f"{self.port}: the port was unplugged or failed. Check its cable.") from error
