"""Cutting a device's stream into records, never across a gap."""

import secrets
import time
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...common.errors import EdgeshmError, InputError
from ...common.limits import MAX_WHOLE_FILE_BYTES, check_limit
from ...dsp.overload import is_overloaded
from ..devices.base import Array, Device, GapError
from ..record import Layout, Record, Tags
from .observer import Observer
from .settings import Rig


class RejectedError(EdgeshmError):
    """A record that is whole, but not fit to keep."""

    def __init__(self, reason: str, record: Record) -> None:
        super().__init__(reason)
        self.record = record


class Recorder:
    def __init__(self, rig: Rig, device: Device, tags: Tags, observer: Observer) -> None:
        """Each unbroken stretch of the stream gets its own source, which begins with that of `tags`."""
        self.device, self.observer, self.tags = device, observer, tags
        self.length = rig.samples or round(rig.seconds * device.rate)
        if self.length < 16:
            raise InputError(
                f"seconds = {rig.seconds:g} gives records of {self.length} samples; 16 is the least"
            )
        size = 4 * self.length * len(device.channels)
        way_out = "Use shorter records and more repeats; they follow one another without a gap."
        check_limit("one record", "bytes", size, MAX_WHOLE_FILE_BYTES, way_out)
        self._slow = {row: each for row, each in enumerate(rig.channels) if each.type == "condition"}
        self._fast = [row for row in range(len(device.channels)) if row not in self._slow]
        self.layout = Layout("time", tuple(device.channels[row] for row in self._fast), device.rate)
        self.restart()

    def restart(self) -> None:
        """What is read next does not join on to what was read before."""
        self._ahead = np.empty((len(self.device.channels), 0))
        self._stretch, self._position = secrets.token_hex(4), 0
        self._began: float | None = None

    def cue(self, hammer_point: str | None = None) -> None:
        if self.device.cue(hammer_point):
            self.restart()

    def read(self, wanted: int) -> Array:
        """Up to `wanted` samples of every channel of the device."""
        while not self._ahead.shape[1]:
            try:
                self._ahead = self.device.read(wanted)
            except GapError:
                self.restart()
                raise
            if self._ahead.shape[1]:
                self._began = self._began or time.time() - self._ahead.shape[1] / self.device.rate
                self.observer.samples(self._ahead[self._fast] if self._slow else self._ahead, self.layout)
        block, self._ahead = self._ahead[:, :wanted], self._ahead[:, wanted:]
        self._position += block.shape[1]
        return block

    def unread(self, block: Array) -> None:
        self._ahead = np.hstack([block, self._ahead])
        self._position -= block.shape[1]

    def skip(self, count: int) -> None:
        while count > 0:
            count -= self.read(count).shape[1]

    def record(self, layout: Layout) -> Record:
        """The next `length` samples. Slow channels become conditions."""
        values = np.empty((len(self.device.channels), self.length), np.float32)
        filled = 0
        while filled < self.length:
            block = self.read(self.length - filled)
            values[:, filled : filled + block.shape[1]] = block
            filled += block.shape[1]
        measured: Mapping[str, float] = {
            each.name: float(values[row].mean(dtype=float)) + each.offset for row, each in self._slow.items()
        }
        offset = self._position - self.length
        tags = replace(
            self.tags,
            time=(self._began or 0.0) + offset / self.device.rate,
            source=f"{self.tags.source}/{self._stretch}",
            offset=offset,
            conditions={**self.tags.conditions, **measured},
        )
        return Record(values[self._fast] if self._slow else values, layout, tags)


def reject_overload(record: Record) -> Record:
    clipped = [
        channel.name
        for channel, samples in zip(record.layout.channels, record.values, strict=True)
        if is_overloaded(samples, channel.full_scale)
    ]
    if clipped:
        raise RejectedError(f"overload on {', '.join(clipped)}; lower the level", record)
    return record
