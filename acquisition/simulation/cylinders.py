"""A simulated population of seam-welded steel cylinders, tested with a roving hammer.

The wall is divided into three parts of 120 degrees. A label's three bits say which parts have a hole.
The seam and the accelerometer split each pair of the perfect shell's modes by a few per cent.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from ...common.errors import InputError
from ..frf_estimate import FrfAverage
from ..record import Channel, Layout, Record, Tags, Window
from .shell import Material, Shell, Wall
from .structure import Structure

RATE = 16384.0
SAMPLES = 4096
HIGHEST = 5600.0  # Hz: where the FRFs end
SPECIMENS = 20
LABELS = ("000", "100", "010", "001", "110", "101", "011", "111")
HEALTHY = LABELS[0]
SENSOR_POINT = "sensor"

RADIUS, LENGTH, THICKNESS = 0.05, 0.11, 1.75e-3
STEEL = Material(young=205e9, poisson=0.29, density=7850.0)

# Positions are (fraction of the length, degrees from the seam).
_HAMMER = [(0.05, 40 * n + 10) for n in range(9)] + [(0.95, 40 * n + 30) for n in range(9)] + [(0.5, 180)]
HAMMER_POINTS = tuple(str(n + 1) for n in range(len(_HAMMER)))
_SENSOR, _SENSOR_MASS = (0.03, 13), 0.0005
_HOLES = ((0.5, 60), (0.5, 180), (0.5, 300))
_HOLE_DIAMETER = (0.010, 0.015)
# A small hole also unloads the wall around it, which smooth modes cannot show. In a plate bent one way,
# the energy lost is this many times what the disc itself held.
_HOLE_RELIEF = (1 + STEEL.poisson) / (1 - STEEL.poisson) + 2 * (1 - STEEL.poisson) / (3 + STEEL.poisson)
_SEAM_WIDTH, _SEAM_THICKNESS = 0.006, 2 * THICKNESS  # a lap joint


@dataclass(frozen=True)
class _Support:
    """Springs and dashpots that act in every direction, at `positions`."""

    positions: tuple[tuple[float, float], ...]
    stiffness: float  # N/m
    dashpot: float  # N s/m


_SUPPORTS = {
    "hung": _Support(((0.0, 100), (0.0, 280), (1.0, 190)), 150.0, 0.3),
    "lying": _Support(((0.1, 235), (0.9, 235), (0.1, 265), (0.9, 265)), 1500.0, 0.6),
    "standing": _Support(((1.0, 20), (1.0, 140), (1.0, 260)), 2500.0, 0.8),
}
BOUNDARIES = tuple(_SUPPORTS)
_DAMPING = 0.002

# Standard deviations. Between specimens:
_GAUGE_SCATTER = 0.008  # of the mean thickness
_UNEVENNESS = 0.002  # of each wave of thickness around and along the wall
_SEAM_SCATTER = 0.1  # of the seam's width
_HOLE_SCATTER = 0.002  # m, of a hole's centre
# Between tests:
_SUPPORT_SCATTER = 0.15
_DAMPING_SCATTER = 0.1
_AIM_SCATTER = 0.001  # m, of each hit
_HIT_SCATTER = 0.15  # of a hit's impulse and of its duration

_IMPULSE, _CONTACT = 0.005, 1.2e-4  # N s, s
_NOISE = np.array([[0.02], [0.5]])  # N and m/s^2, rms
_PRETRIGGER = 64
_WINDOW = Window(decay=12.0, force_seconds=0.01)


@dataclass(frozen=True)
class Case:
    specimen: int  # from 1
    boundary: str = BOUNDARIES[0]
    label: str = HEALTHY

    def __post_init__(self) -> None:
        if self.specimen < 1 or self.boundary not in BOUNDARIES or self.label not in LABELS:
            raise InputError(
                f"{self}: specimens count from 1, boundaries are {', '.join(BOUNDARIES)}, "
                "and a label is three bits such as 010"
            )


def cylinder_cases() -> list[Case]:
    """264 cases: every specimen with no hole and with three, and eight specimens of each other class."""
    everyone = range(SPECIMENS)
    return [
        Case(number % SPECIMENS + 1, boundary, label)
        for place, label in enumerate(LABELS)
        for number in (everyone if label in ("000", "111") else range(8 * place, 8 * place + 8))
        for boundary in BOUNDARIES
    ]


def cylinder_structure(case: Case, *, seed: int = 0) -> Structure:
    """One test's structure. `seed` picks the population; a specimen is the same in all of its cases."""
    shell, rng = _shell(), _generator(case, seed, 0)
    stiffness, mass, holes = _specimen(seed, case.specimen)
    drilled = holes[[bit == "1" for bit in case.label]].sum(axis=0)

    support = _SUPPORTS[case.boundary]
    held = shell.wall(*_located(support.positions)).motion
    spread = np.einsum("p,pdi,pdj->ij", rng.lognormal(0, _SUPPORT_SCATTER, len(held)), held, held)
    squares, modes = scipy.linalg.eigh(stiffness - drilled[0] + support.stiffness * spread, mass - drilled[1])
    omega = np.sqrt(squares)
    damping = _DAMPING * rng.lognormal(0, _DAMPING_SCATTER, len(omega))
    damping += support.dashpot * np.diag(modes.T @ spread @ modes) / (2 * omega)

    x, angle = np.hstack([_located(_HAMMER, rng, _AIM_SCATTER), _located([_SENSOR])])
    radial = shell.wall(x, angle).motion[:, 2] @ modes
    return Structure.from_modes(omega / (2 * np.pi), damping, radial, [*HAMMER_POINTS, SENSOR_POINT])


def cylinder_hits(case: Case, *, seed: int = 0) -> Iterator[Record]:
    """One hit at each hammer point: force in N, and acceleration at the sensor in m/s^2."""
    rng, structure = _generator(case, seed, 1), cylinder_structure(case, seed=seed)
    tags = Tags(
        case.label,
        source=f"cylinders/{seed}/{case.specimen}/{case.boundary}/{case.label}",
        specimen=f"cylinder-{case.specimen:02}",
    )
    response = Channel("accelerometer", "m/s^2", point=SENSOR_POINT)
    for point in HAMMER_POINTS:
        force = _pulse(*np.array([_IMPULSE, _CONTACT]) * rng.lognormal(0, _HIT_SCATTER, 2))
        respond = structure.responder(RATE, point, [SENSOR_POINT])
        values = np.vstack([np.roll(force, respond.latency), respond(force)])
        values += _NOISE * rng.standard_normal(values.shape)
        channels = (Channel("hammer", "N", "force", point), response)
        layout = Layout("time", channels, RATE, excitation="hammer", window=_WINDOW)
        yield Record(values.astype(np.float32), layout, tags)


def cylinder_frfs(cases: Sequence[Case] | None = None, *, seed: int = 0) -> Iterator[Record]:
    """For each case (all 264 by default), accelerances estimated from its hits: a row for each point."""
    for case in cylinder_cases() if cases is None else cases:
        record = FrfAverage(cylinder_hits(case, seed=seed)).result().record
        lines = np.searchsorted(record.layout.frequency, HIGHEST, side="right")
        layout = replace(record.layout, frequency=record.layout.frequency[:lines])
        yield Record(record.values[:, :lines].astype(np.complex64), layout, record.tags)


def _pulse(impulse: float, contact: float) -> NDArray[np.float64]:
    """A half-sine of force, as it leaves the anti-alias filter."""
    cycles = np.fft.rfftfreq(2 * _PRETRIGGER)
    half_sine = np.pi / 4 * np.sinc(cycles * RATE * contact + np.array([[-0.5], [0.5]])).sum(axis=0)
    anti_alias = np.sin(np.pi / 2 * np.clip((0.5 - cycles) / 0.15, 0, 1)) ** 2
    pulse = np.fft.fftshift(np.fft.irfft(impulse * RATE * half_sine * anti_alias))
    return np.pad(pulse, (0, SAMPLES - len(pulse)))


@cache
def _shell() -> Shell:
    return Shell(RADIUS, LENGTH, THICKNESS, STEEL, highest=2.5 * HIGHEST)


@cache
def _whole_wall() -> tuple[NDArray, NDArray, Wall]:
    x, angle, area = _shell().grid(12, 48)
    return x, angle, _shell().wall(x, angle, area)


@cache
def _specimen(seed: int, number: int) -> tuple[NDArray, NDArray, NDArray]:
    """Stiffness and mass with the seam and the sensor, and what each of the three holes takes from both."""
    shell, rng = _shell(), np.random.default_rng([seed, number])
    gauge = THICKNESS * rng.lognormal(0, _GAUGE_SCATTER)
    x, angle, wall = _whole_wall()
    waves = np.cos(np.arange(1, 13)[:, None] * angle + rng.uniform(0, 2 * np.pi, (2, 12, 1)))
    waves[1] *= 2 * x / LENGTH - 1
    uneven = 1 + np.tensordot(rng.normal(0, _UNEVENNESS, (2, 12)), waves)
    matrices = np.array(wall.matrices(STEEL, gauge * uneven))

    x, angle, area = shell.grid(12, 1)
    seam = shell.wall(x, angle, area * _SEAM_WIDTH * rng.lognormal(0, _SEAM_SCATTER) / (2 * np.pi * RADIUS))
    matrices += np.subtract(seam.matrices(STEEL, _SEAM_THICKNESS), seam.matrices(STEEL, gauge))
    (sensor,) = shell.wall(*_located([_SENSOR])).motion
    matrices[1] += _SENSOR_MASS * sensor.T @ sensor

    holes, ring = [], np.exp(2j * np.pi * np.arange(6) / 6)
    for x, angle in _located(_HOLES, rng, _HOLE_SCATTER).T:
        radius = rng.uniform(*_HOLE_DIAMETER) / 2
        nodes = ring * radius / np.sqrt(2)  # quadrature over a disc
        disc = shell.wall(x + nodes.real, angle + nodes.imag / RADIUS, np.pi * radius**2 / len(nodes))
        lost_stiffness, lost_mass = disc.matrices(STEEL, gauge)
        holes.append((_HOLE_RELIEF * lost_stiffness, lost_mass))
    return matrices[0], matrices[1], np.array(holes)


def _located(
    positions: Sequence[tuple[float, float]], rng: np.random.Generator | None = None, scatter: float = 0.0
) -> NDArray[np.float64]:
    """A row of x in metres and a row of angles in radians."""
    exact = np.transpose(positions) * [[LENGTH], [np.pi / 180]]
    return exact if rng is None else exact + rng.normal(0, scatter, exact.shape) / [[1], [RADIUS]]


def _generator(case: Case, seed: int, purpose: int) -> np.random.Generator:
    place = [BOUNDARIES.index(case.boundary), LABELS.index(case.label)]
    return np.random.default_rng([seed, case.specimen, *place, purpose + 1])
