import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_rgb

from edgeshm.acquisition.record import Record, Tags
from edgeshm.dsp.modal.fit import fit_modes
from edgeshm.models.inspection.curves import Curves
from edgeshm.models.prediction import Prediction
from edgeshm.models.verdict import Verdict
from edgeshm.report import style
from edgeshm.report.modal_plots import plot_mode_shapes, plot_stabilisation
from edgeshm.report.model_plots import plot_confusion, plot_cost, plot_loss
from edgeshm.report.novelty_plot import plot_novelty
from edgeshm.report.signal_plots import plot_coherence, plot_curves, plot_record


def named(ax, label):
    (artist,) = (each for each in ax.get_children() if each.get_label() == label)
    return artist


def shaded(ax, label):
    return [(path.vertices[:, 0].min(), path.vertices[:, 0].max()) for path in named(ax, label).get_paths()]


def test_states_differ_without_colour():
    looks = list(style.looks(map(str, range(100))).values())
    assert len({look.marker for look in looks[:11]}) == 11
    assert len({(look.marker, look.linestyle) for look in looks[:28]}) == 28
    assert len(set(looks)) == 100
    assert style.looks(["c"], order="abc")["c"] == looks[2]


def test_curves_are_in_decibels_with_their_unit_and_bands(ax):
    ones = np.ones(5)
    curves = Curves(np.arange(5.0), {"a": 10j * ones, "b": ones}, {"b": ones / 2}, unit="g/N", bands=[(1, 2)])
    assert plot_curves(curves, ax=ax) is ax
    assert named(ax, "a").get_ydata() == pytest.approx(20)
    assert "dB re 1 g/N" in ax.get_ylabel() and ax.get_xlabel() == "Frequency (Hz)"
    assert shaded(ax, "chosen bands") == [(1, 2)]
    below = plot_coherence(curves, ax=ax.figure.add_subplot())
    assert named(below, "b").get_color() == named(ax, "b").get_color()


def test_a_long_record_is_light_and_keeps_a_spike():
    values = np.zeros(1_000_001)
    values[123_457] = 3
    ax = plot_record(Record.from_samples(values, 1000, names=["tip"], unit="m/s^2"))
    pyplot.close(ax.figure)
    seconds, heights = ax.lines[0].get_data()
    assert len(seconds) < 2000 and seconds[heights.argmax()] == 123.457
    assert ax.get_yticklabels()[0].get_text() == "tip  ±3 m/s²"


def test_modal_plots_show_the_modes(ax):
    hertz, shapes = np.arange(1.0, 400), np.array([[1, 1], [2, 0.1], [3, -1]])
    natural = np.array([[80], [250]])
    noise = 1e-3 * np.random.default_rng(0).standard_normal((3, len(hertz)))
    modes = fit_modes(
        hertz, shapes @ (-(hertz**2) / (natural**2 - hertz**2 + 0.04j * natural * hertz)) + noise
    )
    assert named(plot_stabilisation(modes, ax=ax), "mode").get_xdata() == pytest.approx([80, 250], rel=1e-3)
    ax = plot_mode_shapes(modes, ["root", "middle", "tip"], ax=ax.figure.add_subplot())
    assert ax.lines[1].get_ydata() == pytest.approx(0.42 * shapes[:, 0] / 3, abs=0.01)
    assert ax.get_yticklabels()[1].get_text() == "250 Hz, 2.00%"


def test_loss_marks_where_each_run_stopped(ax):
    transfer = {"training": [3, 2, 1], "validation": [3, 2.2, 2.5], "stopped": 1}
    plot_loss(transfer, {"training": [4, 3, 2, 1], "validation": [], "stopped": 3}, ax=ax)
    assert named(ax, "transfer, weights kept at 1").get_xydata().tolist() == [[1, 2.2]]
    assert named(ax, "from scratch, weights kept at 3").get_xydata().tolist() == [[3, 1]]


def test_confusion_has_actual_states_in_rows_and_errors_in_bold(ax):
    plot_confusion([[7, 0], [2, 5]], ["a", "b"], ax=ax)
    cells = {each.get_position(): (each.get_text(), each.get_weight()) for each in ax.texts}
    assert cells == {(0, 0): ("7", "normal"), (0, 1): ("2", "bold"), (1, 1): ("5", "normal")}
    assert ax.collections[0].get_array()[0, 0].tolist() == pytest.approx(to_rgb(style.BLUE))


def test_cost_marks_the_chosen_recipe(ax):
    ranking = [{"accuracy": 0.9, "flash": 1, "ram": 2048}, {"accuracy": 0.95, "flash": 1, "ram": 8192}]
    assert named(plot_cost(ranking, "ram", ax=ax), "chosen").get_xydata().tolist() == [[2, 0.9]]
    assert ax.get_xlabel() == "RAM (kB)"


@pytest.mark.parametrize("start", [None, 1.7e9])
def test_novelty_shows_the_threshold_and_the_alarm(ax, start):
    def prediction(n):
        verdict = Verdict("unknown", False, "a", 1, 1e30, n < 8, "unlike") if n >= 5 else None
        return Prediction(
            Tags(time=start and start + 86400 * n), verdict or Verdict("a", True, "a", 1, 0, False)
        )

    plot_novelty([prediction(n) for n in range(10)], ax=ax)
    first = start / 86400 if start else 1
    assert ("UTC" in ax.get_xlabel()) == bool(start)
    assert shaded(ax, "under alarm") == [pytest.approx((first + 4.5, first + 7.5))]
    assert list(named(ax, "threshold").get_ydata()) == [1, 1]
    low, high = ax.get_ylim()
    assert low < named(ax, "healthy").get_ydata().min() and named(ax, "unknown").get_ydata().max() < high
