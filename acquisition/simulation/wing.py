"""A simulated wing on a shaker, with nine inspection panels that are removed one at a time.

The wing box is an equivalent plate (two aluminium skins a fixed depth apart) with three spars and five ribs,
clamped at the root. Every accuracy figure for the wing rests on these numbers, so they do not change.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft
import scipy.linalg
from numpy.typing import NDArray

from ...common.errors import InputError
from ..record import Channel, Layout, Record, Tags
from .plate import Beam, Plate
from .structure import Structure

RATE = 4096.0
SAMPLES = 4096
SHAKER_POINT = "shaker"
GROUPS = (("AR", "A1", "A2", "A3"), ("BR", "B1", "B2", "B3"), ("CR", "C1", "C2", "C3"))
SENSORS = tuple(name for group in GROUPS for name in group)

# Metres: x from the root, y from the leading edge.
SPAN, CHORD = 2.4, 1.1
PANELS = {
    "panel-1": ((0.14, 0.32), (0.30, 0.42)),
    "panel-2": ((0.58, 0.90), (0.26, 0.42)),
    "panel-3": ((1.02, 1.12), (0.37, 0.45)),
    "panel-4": ((0.52, 0.92), (0.60, 0.80)),
    "panel-5": ((1.04, 1.32), (0.66, 0.80)),
    "panel-6": ((1.02, 1.12), (0.55, 0.63)),
    "panel-7": ((1.52, 1.84), (0.26, 0.42)),
    "panel-8": ((1.56, 1.80), (0.62, 0.78)),
    "panel-9": ((2.02, 2.22), (0.28, 0.42)),
}
POSITIONS = {
    "AR": (0.52, 0.46), "A1": (0.24, 0.22), "A2": (0.76, 0.16), "A3": (1.18, 0.33),
    "BR": (0.98, 0.72), "B1": (0.64, 0.90), "B2": (1.30, 0.92), "B3": (1.18, 0.58),
    "CR": (1.88, 0.54), "C1": (1.62, 0.17), "C2": (1.70, 0.88), "C3": (2.26, 0.24),
    SHAKER_POINT: (1.44, 0.20),
}  # fmt: skip
STATES = ("healthy", *PANELS)

_YOUNG, _POISSON, _DENSITY = 70e9, 0.33, 2780.0
_SKIN, _DEPTH = 1.6e-3, 0.04
_RIGIDITY = _YOUNG * _SKIN * _DEPTH**2 / (2 * (1 - _POISSON**2))
_SPARS = {0.20: Beam(2.4e4, 2e3, 1.6), 0.50: Beam(1.6e4, 1.5e3, 1.2), 0.85: Beam(1.0e4, 1e3, 0.9)}
_RIBS = dict.fromkeys((0.46, 0.96, 1.44, 1.94, 2.40), Beam(5e3, 5e2, 0.6))
_PANEL_SHARE = 0.6  # of the box's rigidity at a panel, carried through that panel's screws
_PANEL_MASS = 1.5 * _DENSITY * _SKIN  # kg/m^2, with its doubler and screws
_DAMPING = 0.012
_MODES = 64  # up to about twice the highest frequency driven

_ROOM = 20.0  # degrees Celsius
_SKIN_SOFTENING, _JOINT_SOFTENING = 4.5e-4, 9e-4  # per kelvin: aluminium; riveted and screwed joints

# Standard deviations between repeats, as fractions.
_REFIT_SCATTER = 0.08  # of each panel's stiffness
_JOINT_SCATTER = 0.003  # of each stiffener's
_DAMPING_SCATTER = 0.08  # of each mode's
_DRIVE_SCATTER = 0.1

_DRIVE = 1.0  # N rms
_DRIVE_BAND = (50.0, 1800.0)
SENSOR_NOISE = 0.125  # m/s^2 rms: 280 micro-g per root hertz, as from a MEMS accelerometer
_PERIOD = 5120  # the drive repeats only after the record ends


@dataclass(frozen=True, eq=False)
class _Parts:
    """Each part's matrices in the healthy wing's modes, in which the whole mass is the identity."""

    skin: NDArray[np.float64]
    stiffeners: NDArray[np.float64]
    panels: NDArray[np.float64]
    panel_masses: NDArray[np.float64]
    shapes: NDArray[np.float64]


@cache
def _parts() -> _Parts:
    plate = Plate(SPAN, CHORD, (24, 14), _POISSON)
    box, box_mass = plate.skin(_RIGIDITY, 2 * _DENSITY * _SKIN)
    beams = [plate.spar(beam, y) for y, beam in _SPARS.items()]
    beams += [plate.rib(beam, x) for x, beam in _RIBS.items()]
    stiffeners, stiffener_masses = np.swapaxes(beams, 0, 1)
    patches = [plate.skin(_PANEL_SHARE * _RIGIDITY, _PANEL_MASS, x, y) for x, y in PANELS.values()]
    panels, panel_masses = np.swapaxes(patches, 0, 1)
    # Solved for 1 / frequency^2, because polynomials make the mass the worse conditioned of the two.
    compliance, vectors = scipy.linalg.eigh(box_mass + stiffener_masses.sum(0), box + stiffeners.sum(0))
    modes = vectors[:, -_MODES:] / np.sqrt(compliance[-_MODES:])
    matrices = (box - panels.sum(0), stiffeners, panels, panel_masses)
    return _Parts(
        *(modes.T @ matrix @ modes for matrix in matrices),
        shapes=plate.deflection(list(POSITIONS.values())) @ modes,
    )


def wing_structure(
    state: str = "healthy", *, temperature: float | None = None, rng: np.random.Generator | None = None
) -> Structure:
    """The wing at `temperature` (20 degrees Celsius by default). `rng` adds the scatter of one repeat."""
    _check_state(state)
    parts = _parts()

    def scatter(deviation: float, count: int) -> NDArray[np.float64]:
        return np.ones(count) if rng is None else rng.lognormal(0, deviation, count)

    removed = np.array([name == state for name in PANELS])
    joints = np.tensordot(scatter(_JOINT_SCATTER, len(parts.stiffeners)), parts.stiffeners, 1)
    joints += np.tensordot(scatter(_REFIT_SCATTER, len(PANELS)) * ~removed, parts.panels, 1)
    warming = 0.0 if temperature is None else temperature - _ROOM
    stiffness = parts.skin * (1 - _SKIN_SOFTENING * warming) + joints * (1 - _JOINT_SOFTENING * warming)
    squares, modes = scipy.linalg.eigh(stiffness, np.eye(_MODES) - parts.panel_masses[removed].sum(0))
    damping = _DAMPING * scatter(_DAMPING_SCATTER, _MODES)
    return Structure.from_modes(np.sqrt(squares) / (2 * np.pi), damping, parts.shapes @ modes, [*POSITIONS])


def wing_records(
    repeats: int,
    *,
    states: Sequence[str] = STATES,
    seed: int = 0,
    temperature: tuple[float, float] | None = None,
) -> Iterator[Record]:
    """`repeats` one-second records of each state, under band-limited Gaussian noise from the shaker.

    With `temperature=(low, high)`, each record is taken at its own temperature, drawn evenly from that range.
    A record depends only on the seed, its state and its number, so other seeds give fresh records.
    """
    for state in states:
        _check_state(state)
    layout = Layout(
        "time", tuple(Channel(name, "m/s^2", point=name) for name in SENSORS), RATE, excitation="random"
    )
    for state in states:
        for repeat in range(repeats):
            rng = np.random.default_rng([seed, STATES.index(state), repeat])
            conditions = {} if temperature is None else {"temperature": rng.uniform(*temperature)}
            wing = wing_structure(state, temperature=conditions.get("temperature"), rng=rng)
            tags = Tags(state, source=f"wing/{seed}/{state}/{repeat}", conditions=conditions)
            yield Record(_shaken(wing, rng), layout, tags)


def _shaken(wing: Structure, rng: np.random.Generator) -> NDArray[np.float32]:
    """The steady response, with sensor noise."""
    frequency = np.fft.rfftfreq(_PERIOD, 1 / RATE)
    band = slice(*np.searchsorted(frequency, _DRIVE_BAND))
    lines = band.stop - band.start
    level = _DRIVE * rng.lognormal(0, _DRIVE_SCATTER) * _PERIOD / (2 * np.sqrt(lines))
    force = level * rng.standard_normal(2 * lines).view(complex)
    spectrum = np.zeros((len(SENSORS), len(frequency)), np.complex64)
    spectrum[:, band] = wing.frf(frequency[band], SHAKER_POINT, SENSORS) * force
    response = np.asarray(scipy.fft.irfft(spectrum, _PERIOD))[:, :SAMPLES]
    return response + SENSOR_NOISE * rng.standard_normal(response.shape, np.float32)


def _check_state(state: str) -> None:
    if state not in STATES:
        raise InputError(f"the wing has no state {state!r}. Choose from {', '.join(STATES)}.")
