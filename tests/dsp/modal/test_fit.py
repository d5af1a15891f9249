import numpy as np
import pytest
import scipy.io

from edgeshm.acquisition.simulation.structure import Structure
from edgeshm.common.errors import InputError
from edgeshm.dsp.modal.fit import fit_modes
from edgeshm.dsp.modal.pairing import mac

LINES = np.linspace(0, 1000, 2001)


def structure(frequency, damping, points=6, seed=0):
    rng = np.random.default_rng(seed)
    size = (points, len(frequency))
    return Structure.from_modes(frequency, damping, rng.choice([-1, 1], size) * rng.uniform(0.3, 1.5, size))


def measured(true, lines=LINES, kind="accelerance", noise=0.01, seed=0):
    frfs = true.frf(lines, 0, range(len(true.points)), kind)
    return frfs * (1 + noise * np.random.default_rng(seed).normal(size=(*frfs.shape, 2)) @ [1, 1j] / 2**0.5)


def assert_found(modes, true, inside=slice(None)):
    assert modes.frequency == pytest.approx(true.frequency[inside], rel=1e-3)
    assert modes.damping == pytest.approx(true.damping[inside], rel=0.1)
    assert np.diag(mac(modes.shapes, true.shapes[:, inside])).min() > 0.99


def test_random_structures_need_no_settings():
    true_count = right = reported = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        low = 3000 * (seed % 2)
        frequency = low + np.linspace(100, 900, 8) + rng.uniform(-40, 40, 8)
        damping = np.exp(rng.uniform(np.log(0.002), np.log(0.03), 8))
        frequency[3] = frequency[2] * (1 + 2 * damping[2])
        true = structure(frequency, damping, seed=seed)
        modes = fit_modes(low + LINES, measured(true, low + LINES, seed=seed))
        matches = (
            (np.abs(modes.frequency / true.frequency[:, None] - 1) < 1e-3)
            & (np.abs(modes.damping / true.damping[:, None] - 1) < 0.1)
            & (mac(true.shapes, modes.shapes) > 0.99)
        )
        true_count, right, reported = true_count + 8, right + matches.any(1).sum(), reported + len(modes)
    assert right >= 0.95 * true_count
    assert reported - right <= 0.05 * reported


def test_pair_under_one_peak_is_separated():
    true = structure([200, 500, 502], 0.01)
    assert_found(fit_modes(LINES, measured(true)), true)


def test_more_modes_than_the_order_are_found():
    true = structure(np.linspace(100, 950, 40), 0.003)
    assert_found(fit_modes(LINES, measured(true), order=30), true)


@pytest.mark.parametrize("noise", [0, 0.05])
def test_one_frf_is_enough(noise):
    true = structure([150, 420, 800], 0.01, points=1)
    assert_found(fit_modes(LINES, measured(true, noise=noise)[0]), true)


def test_lines_need_not_be_evenly_spaced():
    true, lines = structure([30, 150, 800], 0.01), np.geomspace(10, 1000, 1500)
    assert_found(fit_modes(lines, measured(true, lines)), true)


@pytest.mark.parametrize("kind", ["receptance", "mobility", "accelerance"])
def test_every_kind_gives_the_same_modes_with_others_outside_the_band(kind):
    true = structure([20, 170, 260, 410, 600, 730, 1500], [0.02, 0.01, 0.004, 0.02, 0.01, 0.01, 0.01])
    modes = fit_modes(LINES, measured(true, kind=kind), kind=kind, band=(200, 700))
    assert_found(modes, true, slice(2, 5))
    np.testing.assert_allclose(modes.residues, (true.shapes * true.participation[0])[:, 2:5], rtol=0.02)
    exact = true.frf(modes.lines, 0, range(6), kind)

    def error(frfs):
        return np.linalg.norm(frfs - exact) / np.linalg.norm(exact)

    assert error(modes.synthesise()) < 0.003 < 0.05 < error(modes.synthesise(residuals=False))


def test_exponential_windows_damping_is_removed():
    rate, samples, decay = 2560, 4096, 4.0
    true = structure([110, 330, 720], 0.0005)
    respond = true.responder(rate, 0, range(6))
    force = np.pad([0.4, 1, 0.4], (10, samples - 13))
    response = respond(force)
    response += 0.01 * response.std() * np.random.default_rng(0).normal(size=response.shape)
    window = np.exp(-decay * np.arange(samples) / rate)
    frfs = np.fft.rfft(response * window) / np.fft.rfft(np.roll(force, respond.latency) * window)
    lines = np.fft.rfftfreq(samples, 1 / rate)
    assert_found(fit_modes(lines, frfs, band=(0, 1000), decay=decay), true)
    unaware = fit_modes(lines, frfs, band=(0, 1000))
    assert unaware.damping == pytest.approx(true.damping + decay / np.abs(true.poles), rel=0.05)


def test_lines_that_an_analyser_filled_with_zeros_are_left_out():
    true, lines = structure([150, 420, 800], 0.01), np.arange(0, 5000, 0.5)
    assert_found(fit_modes(lines, measured(true, lines) * (lines < 1000)), true)


def test_complex_modes_keep_their_phase():
    stiffness = 4e6 * np.array([[2.0, -1, 0], [-1, 2, -1], [0, -1, 1]])
    true = Structure.from_matrices(np.eye(3), np.diag([300.0, 0, 0]), stiffness)
    modes = fit_modes(LINES, measured(true))
    assert_found(modes, true)
    assert np.abs(modes.shapes.imag).max() > 0.05


def test_noise_hum_and_a_dead_row_are_not_modes():
    noise = np.random.default_rng(0).normal(size=(3, len(LINES), 2)) @ [1, 1j]
    assert len(fit_modes(LINES, noise)) == 0
    true = structure([120, 420, 800], 0.01)
    frfs = measured(true)
    frfs[:, [100, 300, 500]] += 3
    frfs[2] = 0
    frfs[:, 1900] = np.nan
    assert fit_modes(LINES, frfs).frequency == pytest.approx(true.frequency, rel=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"band": (500, 505)}, "Widen the band"),
        ({"kind": "inertance"}, "kind must be"),
        ({"decay": -1}, "decay=-1"),
        ({"order": 5000}, "order=5000"),
        ({"frfs": np.ones((2, len(LINES)))}, "no phase"),
        ({"frfs": np.ones((len(LINES), 2))}, "rows x 2001 lines"),
        ({"frequency": LINES[::-1]}, "must rise"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        fit_modes(**{"frequency": LINES, "frfs": measured(structure([100], 0.01))} | options)


@pytest.mark.parametrize(
    ("name", "band"), [("transfer_function_grid", None), ("ruler_grid_acc_3", (0, 2000))]
)
def test_synthesised_frfs_overlay_measured_ones(real_data, name, band):
    stored = scipy.io.loadmat(real_data / "frf-grids" / f"{name}.mat")
    frfs = stored["yspec"].T
    lines = np.arange(frfs.shape[1]) * stored["freq"].item() / stored["npts"].item()
    modes = fit_modes(lines, frfs, band=band)
    assert modes.correlation.min() > 0.95
    assert np.median(np.abs(20 * np.log10(np.abs(modes.synthesise() / modes.measured)))) < 0.5
