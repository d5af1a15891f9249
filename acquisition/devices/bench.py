"""A simulated structure with sensors on it, which the simulated device and the mock DAQ both measure."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from ...common.errors import InputError
from ..rig.settings import Rig, Simulated
from ..simulation import wing
from ..simulation.responder import Responder
from ..simulation.structure import Structure
from .base import Array


class Bench:
    """Takes force in, block by block, from a shaker or from hits that are queued."""

    def __init__(self, structure: Structure, rate: float, shaker_point: str, sensors: Sequence[str]) -> None:
        self._structure, self._rate, self._sensors = structure, rate, sensors
        self._responders = deque([structure.responder(rate, shaker_point, sensors)], maxlen=2)
        self._unreported = np.zeros(Responder.latency)
        self._hits: deque[tuple[int, str, Array]] = deque()
        self._pulse = np.zeros(0)
        self._since_hit = 0

    def queue_hit(self, point: str, pulse: Array, wait: float) -> None:
        """The pulse, in newtons, lands `wait` seconds after the hit before, or after now if that is over."""
        if not self._hits:
            self._since_hit = 0
        self._hits.append((round(wait * self._rate), point, pulse))

    def advance(self, shaker_force: Array) -> tuple[Array, Array]:
        """The force as a sensor reads it, and the accelerations as sensors x samples."""
        parts = []
        while self._hits and (due := self._hits[0][0] - self._since_hit) < len(shaker_force):
            parts.append(self._respond(shaker_force[:due]))
            _, point, self._pulse = self._hits.popleft()
            # The point hit before goes on ringing beside the new one.
            self._responders.append(self._structure.responder(self._rate, point, self._sensors))
            shaker_force, self._since_hit = shaker_force[due:], 0
        last = self._respond(shaker_force)
        if not parts:
            return last
        forces, accelerations = zip(*parts, last, strict=True)
        return np.hstack(forces), np.hstack(accelerations)

    def _respond(self, shaker_force: Array) -> tuple[Array, Array]:
        force, count = shaker_force.astype(float), len(shaker_force)
        force[: len(self._pulse)] += self._pulse[:count]
        self._pulse = self._pulse[count:]
        self._since_hit += count
        acceleration = self._responders[-1](force)
        if len(self._responders) > 1:
            acceleration += self._responders[0](np.zeros(count))
        late, self._unreported = np.split(np.concatenate([self._unreported, force]), [count])
        return late, acceleration


def own_structure(settings: Simulated) -> Structure | None:
    """The structure that a rig file spells out, or None if it means the wing."""
    try:
        if modes := settings.modes:
            return Structure.from_modes(modes.frequency, modes.damping, modes.shapes, settings.points)
        if given := settings.matrices:
            return Structure.from_matrices(given.mass, given.damping, given.stiffness, settings.points)
    except ValueError as error:
        cause = error if isinstance(error, InputError) else "the rows of a matrix differ in length"
        raise InputError(f"[simulated]: {cause}") from error
    return None


def shaker_point(rig: Rig, structure: Structure) -> str:
    """Where the force sensor is; else the wing's usual place, or a structure's first point."""
    stated = [channel.point for channel in rig.channels if channel.type == "force" and channel.point]
    if stated:
        return stated[0]
    return wing.SHAKER_POINT if wing.SHAKER_POINT in structure.points else structure.points[0]
