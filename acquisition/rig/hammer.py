"""One hit of a hammer test: wait for it, cut it out with its pre-trigger, and judge it."""

from dataclasses import replace

import numpy as np

from ...common.errors import InputError
from ...dsp.hits import check_hit
from ...dsp.signals import needed_decay
from ..devices.base import DeviceError
from ..record import Record, Window
from .recorder import Recorder, RejectedError, reject_overload
from .settings import Hammer


class RedoRequest(Exception):
    """The operator takes back the last hit."""


class HammerTest:
    def __init__(self, hammer: Hammer, recorder: Recorder, decay: float | None = None) -> None:
        """Unless the rig file or `decay` gives the exponential window, the first good hit settles it."""
        self._hammer, self._recorder = hammer, recorder
        self._decay = decay if hammer.decay is None else hammer.decay
        self._device_row = [channel.role for channel in recorder.device.channels].index("force")
        if hammer.band > (nyquist := recorder.device.rate / 2):
            raise InputError(f"hammer.band goes past {nyquist:g} Hz, half the rate. Lower it, or raise rate.")

    def take(self, point: str) -> Record:
        recorder, hammer = self._recorder, self._hammer
        layout, (row,) = recorder.layout, recorder.layout.rows("force")
        channels = tuple(replace(c, point=point) if c.role == "force" else c for c in layout.channels)
        recorder.observer.prompt(point)
        recorder.cue(point)
        self._await_trigger()
        record = recorder.record(replace(layout, channels=channels, excitation="hammer"))
        hit = check_hit(
            record.values[row],
            layout.rate,
            full_scale=channels[row].full_scale,
            band=hammer.band,
            min_peak=hammer.min_peak,
        )
        if not hit.ok:
            raise RejectedError(hit.reason, record)
        reject_overload(record)
        if self._decay is None:
            self._decay = needed_decay(record.values[layout.rows("response")], layout.rate, hit.start)
        window = Window(self._decay, hit.force_seconds(layout.rate))
        return replace(record, layout=replace(record.layout, window=window))

    def _await_trigger(self) -> None:
        """Leaves the recorder a pre-trigger before the force first passes the trigger level."""
        recorder, hammer = self._recorder, self._hammer
        before = max(4, round(hammer.pretrigger * recorder.length))
        held = np.empty((len(recorder.device.channels), 0))
        waited = 0
        while waited < hammer.timeout * recorder.device.rate:
            if recorder.observer.wants_redo():
                raise RedoRequest
            block = recorder.read(recorder.length)
            waited += block.shape[1]
            held = np.hstack([held[:, -before:], block])
            force = held[self._device_row]
            over = np.flatnonzero(np.abs(force - np.median(force)) > hammer.trigger)
            if len(over):
                recorder.unread(held[:, max(0, over[0] - before) :])
                return
        raise DeviceError(
            f"No hit passed hammer.trigger = {hammer.trigger:g} N in {hammer.timeout:g} s. "
            "Check the hammer's cable and sensitivity."
        )
