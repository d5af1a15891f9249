import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import binomtest, gmean
from sklearn import metrics

from edgeshm.common.errors import InputError
from edgeshm.models import scores

CYLINDERS = ["000", "100", "010", "001", "110", "101", "011", "111"]
TESTED = [39, 3, 3, 3, 3, 3, 3, 39]


@pytest.mark.parametrize(
    ("mistakes", "right", "published"),
    [
        ({("111", "001"): 6, ("111", "011"): 4, ("101", "110"): 1}, 85, 0.70),
        ({("111", "001"): 5, ("111", "011"): 1}, 90, 0.92),
        ({("111", "001"): 1, ("111", "110"): 1, ("111", "011"): 2}, 92, 0.95),
    ],
    ids=["mlp", "svm", "gmm"],
)
def test_the_cylinder_tables_give_their_published_scores(mistakes, right, published):
    actual = np.repeat(CYLINDERS, TESTED)
    predicted = actual.copy()
    for (label, taken_for), count in mistakes.items():
        predicted[np.flatnonzero((actual == label) & (predicted == label))[:count]] = taken_for
    confusion = scores.confusion_matrix(actual, predicted, CYLINDERS)
    assert confusion.sum(axis=1).tolist() == TESTED
    assert scores.accuracy(confusion) == right / 96
    assert round(scores.square_root_accuracy(confusion), 2) == published
    assert scores.geometric_accuracy(confusion) == pytest.approx(
        scores.square_root_accuracy(confusion) ** 0.25
    )


def test_the_wing_table_for_the_two_small_panels_gives_its_published_score():
    assert 100 * scores.accuracy([[65, 1], [2, 64]]) == pytest.approx(97.72, abs=0.01)


def test_scores_match_scikit_learn():
    random = np.random.default_rng(0)
    actual = random.choice(5, 400, p=[0.5, 0.2, 0.1, 0.1, 0.1])
    predicted = np.where(random.random(400) < 0.7, actual, random.choice(5, 400))
    order = [3, 0, 4, 1, 2]
    confusion = scores.confusion_matrix(actual, predicted, order)
    recalls = metrics.recall_score(actual, predicted, labels=order, average=None)
    np.testing.assert_array_equal(confusion, metrics.confusion_matrix(actual, predicted, labels=order))
    np.testing.assert_allclose(scores.recalls(confusion), recalls)
    assert scores.balanced_accuracy(confusion) == pytest.approx(
        metrics.balanced_accuracy_score(actual, predicted)
    )
    assert scores.geometric_accuracy(confusion) == pytest.approx(gmean(recalls))


@pytest.mark.parametrize(("right", "total"), [(0, 10), (27, 27), (59, 60), (1, 3)])
@pytest.mark.parametrize("confidence", [0.95, 0.8])
def test_the_interval_matches_scipy(right, total, confidence):
    expected = binomtest(right, total).proportion_ci(confidence, method="wilson")
    interval = scores.accuracy_interval([[right, total - right], [0, 0]], confidence)
    assert interval == pytest.approx(tuple(expected), abs=1e-12)


@pytest.mark.filterwarnings("error")
def test_an_absent_class_is_left_out_and_a_missed_one_is_not():
    absent = [[1, 0, 3], [0, 4, 0], [0, 0, 0]]
    np.testing.assert_array_equal(scores.recalls(absent), [0.25, 1, np.nan])
    assert scores.geometric_accuracy(absent) == pytest.approx(0.5)
    assert scores.geometric_accuracy([[0, 2], [0, 5]]) == scores.square_root_accuracy([[0, 2], [0, 5]]) == 0


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: scores.confusion_matrix(["a"], ["unknown"], ["a", "b"]), "unknown is not among"),
        (lambda: scores.confusion_matrix(["a", "b"], ["a"], ["a", "b"]), "2 actual labels"),
        (lambda: scores.accuracy([[0, 0], [0, 0]]), "no records"),
        (lambda: scores.accuracy([[1, 0, 0], [0, 1, 0]]), "square"),
        (lambda: scores.wilson_interval(5, 4), "not a proportion"),
        (lambda: scores.wilson_interval(3, 4, 95), "between 0 and 1"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_scores_load_no_heavy_library():
    code = "import sys, edgeshm.models.scores; assert not {'scipy', 'sklearn', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
