"""An NI-DAQmx device: all inputs in one continuous task, and a shaker output started in step with it."""

import logging
import math

import numpy as np
from nidaqmx import Task
from nidaqmx.constants import AcquisitionType, TaskMode
from nidaqmx.stream_readers import AnalogMultiChannelReader
from nidaqmx.system import PhysicalChannel

from ...dsp.delay import ChannelDelay
from ..rig.settings import Rig, Shaker
from .base import Array, Device, DeviceError, GapError
from .interrupts import uninterrupted
from .ni_errors import explained
from .ni_inputs import configure_inputs, filter_delays, module_of

log = logging.getLogger(__name__)

_READ_TIMEOUT = 3.0
_ZEROS = np.zeros(256)  # enough to flush the filter of a delta-sigma output


class NiDevice(Device):
    def __init__(self, rig: Rig) -> None:
        self._name = ", ".join(dict.fromkeys(each.input.strip("/").split("/")[0] for each in rig.channels))
        self._shaker, self._asked_rate = rig.shaker, rig.rate or 0.0
        self._output: Task | None = None
        self._running = False
        with explained(self._name):
            self._input = Task()
        try:
            self._set_up(rig)
        except BaseException:
            self._input.close()
            raise

    def _set_up(self, rig: Rig) -> None:
        if self._shaker:
            # A killed run may have left the output at its last value.
            self.output_rate = self._zero(self._shaker)
        for each in rig.channels:
            if each.sensitivity == "teds":
                with explained(each.input):
                    PhysicalChannel(each.input).configure_teds()
        with explained(self._name):
            self.channels, self._scales = configure_inputs(self._input, rig)
            self.rate = self._input.timing.samp_clk_rate
            self._delays = filter_delays(self._input, rig, self.rate)
            # A committed task keeps the device, and its sensors powered, between stop and start.
            self._input.control(TaskMode.TASK_COMMIT)
            self._reader = AnalogMultiChannelReader(self._input.in_stream)
        if not math.isclose(self.rate, self._asked_rate):
            log.info("%s samples at %.6g S/s, as it cannot at %g.", self._name, self.rate, rig.rate)
        settling = round(rig.ni.settle * self.rate) if any(each.powered for each in rig.channels) else 0
        if settling:
            log.info("Letting the sensors settle for %g s.", rig.ni.settle)
        while settling > 0:
            settling -= self.read(settling).shape[1]

    def read(self, wanted: int) -> Array:
        block = np.empty((len(self.channels), self.block_length(wanted)))
        try:
            with explained(self._name):
                if not self._running:
                    self._start()
                self._reader.read_many_sample(block, block.shape[1], _READ_TIMEOUT)
        except GapError:
            with explained(self._name):
                self._stop()
            raise
        block *= self._scales
        return self._align(block)

    def play(self, volts: Array) -> None:
        if not self._shaker:
            return super().play(volts)
        with explained(self._shaker.output):
            self._stop()
            self._output = Task()
            self._add_output(self._output, self._shaker, len(volts))
            self._output.triggers.start_trigger.cfg_dig_edge_start_trig(
                self._input.triggers.start_trigger.term
            )
            self._output.write(volts.clip(-self._shaker.limit, self._shaker.limit))
            self._output.start()  # armed: it waits for the input's start
        with explained(self._name):
            self._start()

    def silence(self) -> None:
        with uninterrupted():
            output, self._output = self._output, None
            if output is None or self._shaker is None:
                return
            try:
                with explained(self._shaker.output):
                    output.close()
                self._zero(self._shaker)
            except DeviceError as error:
                raise DeviceError(
                    f"{error} The output could not be set to 0 V: switch the amplifier off."
                ) from error

    def close(self) -> None:
        try:
            self.silence()
        finally:
            with explained(self._name):
                self._input.close()

    def _start(self) -> None:
        self._input.start()
        self._running, self._align = True, ChannelDelay(self._delays.max() - self._delays)

    def _stop(self) -> None:
        self._running = False
        self._input.stop()

    def _zero(self, shaker: Shaker) -> float:
        """With a clock, because delta-sigma outputs cannot be written on demand. Returns its true rate."""
        with explained(shaker.output), Task() as task:
            self._add_output(task, shaker, len(_ZEROS))
            task.write(_ZEROS)
            task.start()
            task.wait_until_done()
            return task.timing.samp_clk_rate

    def _add_output(self, task: Task, shaker: Shaker, length: int) -> None:
        module = module_of(shaker.output)
        span = min(shaker.limit, max(module.ao_voltage_rngs, default=shaker.limit))
        task.ao_channels.add_ao_voltage_chan(shaker.output, min_val=-span, max_val=span)
        if span < shaker.limit:
            raise DeviceError(f"{shaker.output} gives at most {span:g} V. Lower shaker.limit to that.")
        rate = min(self._asked_rate, module.ao_max_rate)
        task.timing.cfg_samp_clk_timing(rate, sample_mode=AcquisitionType.FINITE, samps_per_chan=length)
