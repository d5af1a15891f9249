"""A sensor on a serial port, sending text lines or frames. Which of the two is found by listening."""

import logging
import math
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import serial

from ...common import units
from ...common.errors import InputError
from .. import frames
from ..record import Channel, default_names
from ..rig.quantities import Quantity
from ..rig.settings import ChannelSettings, Rig
from .base import READS_PER_SECOND, Array, Device, DeviceError, GapError
from .text_lines import TextLines, find_probe

if sys.platform == "win32":
    PORT_ERRORS = (OSError,)
else:
    import termios

    PORT_ERRORS = (OSError, termios.error)

log = logging.getLogger(__name__)

_READ_BYTES = 2**16
_RATE_CHECK_SECONDS, _RATE_TOLERANCE = 10.0, 0.05


class FramedSamples:
    """Counts from frames, as channels x samples, with a `GapError` wherever the sample index jumps."""

    def __init__(self, stream: frames.Stream) -> None:
        self._stream, self._decoder = stream, frames.Decoder()
        self._next: int | None = None
        self.columns = len(stream.channels)

    def feed(self, received: bytes) -> Iterator[Array | GapError]:
        run: list[Array] = []
        for frame in self._decoder.feed(received):
            if frame.type == frames.STREAM and frames.decode_stream(frame) != self._stream:
                raise InputError("the sensor changed its rate, scale or channels in mid-stream")
            if frame.type not in frames.SAMPLE_TYPES:
                continue
            first, counts = frames.decode_samples(frame, self.columns)
            if self._next not in (None, first):
                if run:
                    yield np.hstack(run)
                yield GapError(f"samples were lost: the sensor's counter went from {self._next} to {first}")
                run = []
            run.append(counts)
            self._next = (first + counts.shape[1]) % 2**32
        if run:
            yield np.hstack(run)


class SerialDevice(Device):
    def __init__(self, rig: Rig) -> None:
        self._settings, self._name = rig.serial, rig.serial.port
        self._waiting: deque[Array | GapError] = deque()
        try:
            self._port = serial.serial_for_url(self._name, rig.serial.baud, timeout=1 / READS_PER_SECOND)
        except (*PORT_ERRORS, ValueError) as error:
            raise DeviceError(
                f"{self._name}: cannot be opened ({error}). Close any serial monitor that holds it; "
                "`edgeshm devices` lists the ports."
            ) from error
        try:
            if sys.platform == "win32" and isinstance(self._port, serial.Serial):
                self._port.set_buffer_size(2**20)  # the usual 4 kB would overflow while a record is saved
            with self._explained():
                self._listen(rig)
        except BaseException:
            self._port.close()
            raise
        self._timed_from: float | None = time.monotonic()
        self._received = 0

    def read(self, wanted: int) -> Array:
        deadline = time.monotonic() + self._settings.timeout
        while not self._waiting:
            if time.monotonic() > deadline:
                self._waiting.append(GapError("read time-out: the sensor stopped sending samples"))
                break
            with self._explained():
                self._take(self._port.read(_READ_BYTES))
            self._check_rate()
        block = self._waiting.popleft()
        if isinstance(block, GapError):
            raise block
        return block[self._columns] * self._scales

    def close(self) -> None:
        self._port.close()

    def _take(self, received: bytes) -> None:
        self._waiting.extend(
            item for item in self._parser.feed(received) if isinstance(item, GapError) or item.size
        )

    def _check_rate(self) -> None:
        """The host's clock is too rough to time samples by, but it shows a rate that was stated wrongly."""
        if self._timed_from is None:
            return
        self._received += sum(item.shape[1] for item in self._waiting if not isinstance(item, GapError))
        if (elapsed := time.monotonic() - self._timed_from) > _RATE_CHECK_SECONDS:
            self._timed_from, arriving = None, self._received / elapsed
            if abs(arriving / self.rate - 1) > _RATE_TOLERANCE:
                log.warning(
                    "%s: about %.4g samples a second arrive, not %g. Every frequency rests on that rate.",
                    self._name, arriving, self.rate,
                )  # fmt: skip

    def _listen(self, rig: Rig) -> None:
        """Opening the port resets many boards, so silence and boot text come before the samples."""
        received, decoder, framed = b"", frames.Decoder(), False
        deadline = time.monotonic() + self._settings.timeout
        while time.monotonic() < deadline:
            fresh = self._port.read(_READ_BYTES)
            received = received[-4 * _READ_BYTES :] + fresh
            for frame in decoder.feed(fresh):
                framed = True
                if frame.type == frames.STREAM:
                    self._use_frames(rig, frames.decode_stream(frame))
                    # Samples from before this description may have had another.
                    return self._take(received[received.index(frames.encode(*frame)) :])
            if not framed and (probe := find_probe(received)):
                self._use_text(rig, probe[0])
                return self._take(probe[1])
        heard = f"only {received[-40:]!r}" if received else "nothing"
        raise DeviceError(
            f"{self._name}: no samples in {self._settings.timeout:g} s; it sent "
            f"{'frames, but no stream description' if framed else heard}. "
            f"Check the sketch, and serial.baud = {self._settings.baud}."
        )

    def _use_frames(self, rig: Rig, stream: frames.Stream) -> None:
        if not (
            0 < stream.rate < math.inf
            and stream.channels
            and all(0 < abs(c.scale) < math.inf for c in stream.channels)
        ):
            raise InputError(f"its stream description needs a rate, channels and their scales: {stream}")
        self._parser, self.rate = FramedSamples(stream), stream.rate
        if rig.rate and not math.isclose(rig.rate, self.rate, rel_tol=1e-6):
            log.info("%s samples at %.6g S/s, not %g.", self._name, self.rate, rig.rate)
        scales = [Quantity(c.scale * units.to_si(c.unit)[1], units.to_si(c.unit)[0]) for c in stream.channels]
        self._map_columns(rig, list(scales), [channel.full_scale_counts for channel in stream.channels])

    def _use_text(self, rig: Rig, probe: list[bytes]) -> None:
        picked = any(channel.column for channel in rig.channels)
        self._parser = TextLines(probe, rig.serial.counter, 0 if picked else len(rig.channels))
        if not rig.rate:
            raise InputError("text lines do not say their rate. Give it in the rig file: rate = 200, say")
        self.rate = rig.rate
        if not self._parser.has_counter:
            log.warning(
                "%s: its lines have no counter, so a line that is lost whole goes unseen.", self._name
            )
        self._map_columns(rig, [None] * self._parser.columns, [0] * self._parser.columns)

    def _map_columns(self, rig: Rig, sent_scales: list[Quantity | None], clip_counts: list[int]) -> None:
        count = len(sent_scales)
        listed = rig.channels or [
            _unlisted(name, sent or rig.serial.scale)
            for name, sent in zip(default_names(count), sent_scales, strict=True)
        ]
        self._columns = [each.column - 1 if each.column else row for row, each in enumerate(listed)]
        unpicked = not any(each.column for each in listed)
        if not count or max(self._columns) >= count or (unpicked and len(listed) != count):
            raise InputError(
                f"it sends {count} channels, but the rig file asks for {max(self._columns, default=0) + 1}. "
                "List them all in order, or give each its column"
            )
        channels: list[Channel] = []
        scales: list[float] = []
        for each, column in zip(listed, self._columns, strict=True):
            scale = each.scale or sent_scales[column] or rig.serial.scale
            if scale is None or scale.unit != each.unit:
                raise InputError(
                    f"channel {each.name} is in {each.unit}; give the size of 1 in its column, "
                    'such as scale = "1 g", with the channel or under [serial]'
                )
            channels.append(each.channel(clip_counts[column] * abs(scale.value)))
            scales.append(scale.value)
        self.channels, self._scales = tuple(channels), np.array(scales)[:, None]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except PORT_ERRORS as error:
            raise DeviceError(f"{self._name}: the port was unplugged or failed. Check its cable.") from error
        except InputError as error:
            raise DeviceError(f"{self._name}: {error}.") from error


def _unlisted(name: str, scale: Quantity | None) -> ChannelSettings:
    kinds = {"m/s^2": "accelerometer", "N": "force"}
    kind = kinds.get(scale.unit, "voltage") if scale else "accelerometer"
    return ChannelSettings(name=name).model_copy(update={"type": kind, "scale": scale})
