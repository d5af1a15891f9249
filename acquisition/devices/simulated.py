"""The simulated device: the wing, or a structure from the rig file. It runs as fast as it can."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import scipy.signal

from ...common.errors import InputError
from ...dsp.signals import half_sine
from ..rig.settings import ChannelSettings, Rig
from ..simulation import wing
from .base import Array, Device
from .bench import Bench, own_structure, shaker_point

log = logging.getLogger(__name__)

_NOISE = 0.001  # m/s^2 rms, as from an IEPE accelerometer
_FORCE_NOISE = 0.001  # N rms
_AMBIENT_BAND = (0.012, 0.44)  # of the rate
_ROOM = 20.0  # what a condition channel reads


class SimulatedDevice(Device):
    """Without a shaker or a hammer, random force of 1 N rms stands in for the surroundings.

    The wing is in the state that `label` names, and is refitted, with its scatter, for each record.
    """

    def __init__(self, rig: Rig, label: str, conditions: Mapping[str, float], seed: list[int] | None) -> None:
        self._rig, self._conditions, self._rng = rig, conditions, np.random.default_rng(seed)
        self._own = own_structure(rig.simulated)
        self._state = label if label in wing.STATES else "healthy"
        if self._own is None and label and label != self._state:
            states = ", ".join(wing.STATES)
            log.warning(
                "The simulated wing has no state %r, so it is healthy. Its states: %s.", label, states
            )
        if self._own and not rig.rate:
            raise InputError("rate is missing from the rig file; give it in samples a second")
        self.rate = self.output_rate = rig.rate or wing.RATE
        self._structure = self._own or wing.wing_structure()
        points = self._own.points if self._own else wing.SENSORS
        self._settings = rig.channels or [ChannelSettings(name=point) for point in points]
        self._shaker_point = shaker_point(rig, self._structure)
        self.channels = tuple(
            replace(each.channel(), point=self._shaker_point) if each.type == "force" else each.channel()
            for each in self._settings
        )
        self._sensors = [
            row for row, each in enumerate(self._settings) if each.type in ("accelerometer", "voltage")
        ]
        for row in self._sensors:
            if self.channels[row].unit != "m/s^2":
                raise InputError(f"{self.channels[row].name}: the simulator's responses are accelerations")
        self._structure.frf(
            [], self._shaker_point, rig.hammer.points if rig.hammer else []
        )  # names a bad point
        usual_noise = _NOISE if self._own else wing.SENSOR_NOISE
        self._noise = usual_noise if rig.simulated.noise is None else rig.simulated.noise
        self._drive = np.zeros(0)
        self._colour = np.asarray(scipy.signal.butter(4, _AMBIENT_BAND, "bandpass", fs=1, output="sos"))
        self._colour_state = np.zeros((len(self._colour), 2))
        self._set_up()

    def cue(self, hammer_point: str | None = None) -> bool:
        if self._own is None:
            temperature = self._conditions.get("temperature")
            self._structure = wing.wing_structure(self._state, temperature=temperature, rng=self._rng)
        elif not (self._rig.hammer or self._rig.shaker):
            return False
        self._set_up()
        if hammer_point is not None and (hammer := self._rig.hammer):
            peak = 5 * max(hammer.trigger, hammer.min_peak) * self._rng.uniform(0.8, 1.2)
            seconds = self._rig.samples / self.rate if self._rig.samples else self._rig.seconds
            pulse = peak * half_sine(0.7 / hammer.band, self.rate)
            self._bench.queue_hit(hammer_point, pulse, wait=0.2 + hammer.pretrigger * seconds)
        return True

    def play(self, volts: Array) -> None:
        self._drive = volts

    def silence(self) -> None:
        self._drive = np.zeros(0)

    def read(self, wanted: int) -> Array:
        count = self.block_length(wanted)
        volts, self._drive = self._drive[:count], self._drive[count:]
        volts = np.pad(volts, (0, count - len(volts)))
        excited = self._rig.shaker or self._rig.hammer
        force = volts * self._rig.simulated.newtons_per_volt if excited else self._ambient(count)
        force, acceleration = self._bench.advance(force)
        block = np.empty((len(self.channels), count))
        block[self._sensors] = acceleration + self._noise * self._rng.standard_normal(acceleration.shape)
        for row, settings in enumerate(self._settings):
            if settings.type == "force":
                block[row] = force + _FORCE_NOISE * self._rng.standard_normal(count)
            elif settings.type == "drive":
                block[row] = force / self._rig.simulated.newtons_per_volt
            elif settings.type == "condition":
                block[row] = self._conditions.get(settings.name, _ROOM) - settings.offset
            if settings.full_scale:
                block[row] = block[row].clip(-settings.full_scale.value, settings.full_scale.value)
        return block

    def _set_up(self) -> None:
        sensors = [self.channels[row].point for row in self._sensors]
        self._bench = Bench(self._structure, self.rate, self._shaker_point, sensors)
        if not (self._rig.shaker or self._rig.hammer):
            slowest = max(-self._structure.poles.real.max(), 0.1)
            for _ in range(int(np.ceil(3 / slowest * self.rate / 4096))):
                self._bench.advance(self._ambient(4096))  # until the vibration is steady

    def _ambient(self, count: int) -> Array:
        white = self._rng.standard_normal(count) / np.sqrt(2 * (_AMBIENT_BAND[1] - _AMBIENT_BAND[0]))
        force, self._colour_state = scipy.signal.sosfilt(self._colour, white, zi=self._colour_state)
        return force
