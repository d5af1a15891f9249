"""One record of a shaker test. The output is finite and ends at 0 V, even if this process is killed."""

import logging
from dataclasses import replace

import numpy as np

from ...common.errors import InputError
from ...dsp import signals
from ..devices.base import Array
from ..devices.interrupts import exit_on_termination
from ..record import Record
from .recorder import Recorder, reject_overload
from .settings import Shaker

log = logging.getLogger(__name__)

_QUIET = 0.02  # of a record, before a burst: it shows the noise
_FILTER_SAMPLES = 128  # more than the converters' filters delay a signal by


class ShakerTest:
    def __init__(self, shaker: Shaker, recorder: Recorder, seed: list[int] | None) -> None:
        self._shaker, self._recorder, self._rng = shaker, recorder, np.random.default_rng(seed)
        device = recorder.device
        self._rate = device.output_rate or device.rate
        if shaker.band[1] > (nyquist := min(self._rate, device.rate) / 2):
            raise InputError(f"shaker.band goes past {nyquist:g} Hz, half the rate. Lower it, or raise rate.")
        excitation = "sweep" if shaker.signal == "log-sweep" else shaker.signal
        if device.output_rate is None:
            log.warning("This device has no output: drive the shaker from a generator of its own.")
            excitation = "random"  # nothing is in step with a record, so it is treated as steady
        self._layout = replace(recorder.layout, excitation=excitation)

    def take(self) -> Record:
        recorder, device = self._recorder, self._recorder.device
        recorder.cue()
        if device.output_rate is None:
            return reject_overload(recorder.record(self._layout))
        volts, lead = self.drive(recorder.length / device.rate)
        with exit_on_termination():
            try:
                recorder.restart()
                device.play(volts)
                recorder.skip(round(lead * device.rate))
                record = recorder.record(self._layout)
                left = len(volts) / self._rate - lead - recorder.length / device.rate
                recorder.skip(int(np.ceil(left * device.rate)))
            finally:
                device.silence()
        return reject_overload(record)

    def drive(self, seconds: float) -> tuple[Array, float]:
        """The output for a record of `seconds`, and the seconds of it that come before the record."""
        shaker, rate = self._shaker, self._rate
        ramp = round(shaker.ramp * rate)
        if shaker.signal == "random":
            lead, quiet = shaker.ramp + shaker.lead_in, 0
            length = round((lead + seconds) * rate) + _FILTER_SAMPLES + ramp
        else:
            lead, quiet = 0.0, round(_QUIET * seconds * rate)
            length = round(shaker.burst * seconds * rate)
            # A long ramp would starve the ends of a sweep's band.
            ramp = min(ramp, length // (4 if shaker.signal == "burst" else 20))
        if "sweep" in shaker.signal:
            unit = signals.sweep(length, rate, shaker.band, logarithmic=shaker.signal == "log-sweep")
        else:
            unit = signals.band_noise(length, rate, shaker.band, self._rng)
        # Turned down as a whole, because clipping would spread it outside its band.
        volts = signals.ramped(unit * min(shaker.volts, shaker.limit / np.abs(unit).max()), ramp)
        return np.pad(volts, (quiet, 8)), lead
