"""Automatic modal analysis: its accuracy on random structures, and LSCF's speed beside sdypy-EMA."""

import contextlib
import io
import time

import numpy as np

from edgeshm.acquisition.simulation.structure import Structure
from edgeshm.dsp.modal.fit import fit_modes
from edgeshm.dsp.modal.lscf import cluster, stabilisation
from edgeshm.dsp.modal.pairing import MISSING, mac, pair_modes

STRUCTURES = 200
NOISES = ("each value", "each row's rms")


def random_case(seed, noise):
    """4-20 modes with 0.2-3% damping and 1% noise, and one more mode on each side of the band.

    Every second structure has two pairs 0.5 to 2 half-power bandwidths apart; every third band starts high.
    """
    rng = np.random.default_rng(seed)
    low, high = (2000, 4000) if seed % 3 == 0 else (0, 2000)
    count, points = rng.integers(4, 21), rng.integers(4, 20)
    slots = np.linspace(low + 60, high - 60, count + 1)
    frequency = slots[:-1] + np.diff(slots) * rng.uniform(0.1, 0.9, count)
    damping = np.exp(rng.uniform(np.log(0.002), np.log(0.03), count))
    if seed % 2:
        for first in (0, count // 2):
            frequency[first + 1] = frequency[first] * (1 + rng.uniform(1, 4) * damping[first])
    outside = [0.9 * low or 0.2, 1.1 * high]
    shapes = rng.normal(size=(points, count + 2))
    shapes[0] = rng.choice([-1, 1], count + 2) * rng.uniform(0.3, 1.5, count + 2)  # the drive is on no node
    structure = Structure.from_modes([*frequency, *outside], [*damping, 0.01, 0.01], shapes)
    lines = np.linspace(low, high, 4001)
    frfs = structure.frf(lines, 0, range(points))
    size = np.abs(frfs) if noise == "each value" else np.sqrt(np.mean(np.abs(frfs) ** 2, 1, keepdims=True))
    frfs += 0.01 * size * (rng.normal(size=frfs.shape) + 1j * rng.normal(size=frfs.shape)) / np.sqrt(2)
    inside = (structure.frequency > low + 1) & (structure.frequency < high)
    return lines, frfs, structure.frequency[inside], structure.damping[inside], structure.shapes[:, inside]


def score(seed, noise):
    """Counts of true modes, those found to every tolerance, modes reported, and the spurious among them."""
    lines, frfs, frequency, damping, shapes = random_case(seed, noise)
    modes = fit_modes(lines, frfs)
    partners = pair_modes(frequency, shapes, modes.frequency, modes.shapes, min_mac=0.8, max_shift=0.01)
    true, found = np.flatnonzero(partners != MISSING), partners[partners != MISSING]
    right = (
        (np.abs(modes.frequency[found] / frequency[true] - 1) < 1e-3)
        & (np.abs(modes.damping[found] / damping[true] - 1) < 0.1)
        & (mac(shapes, modes.shapes)[true, found] > 0.99)
    )
    return np.array([len(frequency), right.sum(), len(modes), len(modes) - len(found)])


def accuracy_rows():
    for noise in NOISES:
        true, right, reported, spurious = sum(score(seed, noise) for seed in range(1000, 1000 + STRUCTURES))
        met = right >= 0.95 * true and spurious <= 0.05 * reported
        yield (
            f"Modes of {STRUCTURES} simulated structures, noise 1% of {noise}",
            "95% found, 5% spurious",
            f"{right} of {true} found, {spurious} spurious",
            "met" if met else "missed",
        )


def fastest(job):
    times = []
    for _ in range(5):
        start = time.process_time()
        result = job()
        times.append(time.process_time() - start)
    return min(times), result


def speed_row(order):
    """The peer is timed on its poles alone, without its stabilisation; ours includes that and clustering."""
    from sdypy import EMA

    rng = np.random.default_rng(0)
    frequency, lines = np.linspace(150, 1850, 12), np.arange(4000) * 0.5
    frfs = Structure.from_modes(frequency, 0.005, rng.uniform(0.5, 1.5, (57, 12))).frf(lines, 0, range(57))
    frfs *= 1 + 0.01 * rng.normal(size=frfs.shape)

    def peer():
        model = EMA.Model(frfs, lines, lower=10, upper=lines[-1], pol_order_high=order)
        model.get_poles(show_progress=False)
        return model

    peer_time, model = fastest(peer)
    our_time, poles = fastest(lambda: cluster(stabilisation(lines, frfs, order), 0.5))
    with contextlib.redirect_stderr(io.StringIO()):
        model.select_closest_poles(frequency)
    ours = np.abs(poles) / (2 * np.pi)
    np.testing.assert_allclose(
        [ours[np.abs(ours - f).argmin()] for f in model.nat_freq], model.nat_freq, 1e-3
    )
    return (
        f"LSCF with stabilisation, 57 FRFs x 4000 lines, up to {order} modes",
        f"sdypy-EMA {peer_time * 1e3:.0f} ms",
        f"{our_time * 1e3:.1f} ms",
        f"{peer_time / our_time:.1f}x (target 3x)",
    )


def rows():
    return [speed_row(30), speed_row(60), *accuracy_rows()]


if __name__ == "__main__":
    for row in rows():
        print(*row, sep=" | ")
