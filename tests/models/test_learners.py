"""What all learners share, and LDA, SVM and GMM beside scikit-learn."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.datasets import make_blobs, make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.mixture import GaussianMixture
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from edgeshm.common.errors import InputError
from edgeshm.models.learners import svm
from edgeshm.models.learners.blocks import block_folds
from edgeshm.models.learners.gmm import GMM
from edgeshm.models.learners.lda import LDA
from edgeshm.models.learners.mlp import MLP
from edgeshm.models.learners.split import SplitClassifier
from edgeshm.models.learners.svm import SVM
from edgeshm.models.learners.transfer import TransferMLP
from edgeshm.models.stages.classifiers import Layer, Network

LEARNERS = [
    LDA(),
    SVM(),
    SVM("exponential"),
    GMM(),
    GMM(covariance="full"),
    MLP(),
    MLP(4, restarts=2, solver="scg", outputs="logistic", max_iter=20),
    SplitClassifier(LDA()),
]


class AnyWidthTransfer(TransferMLP):
    """scikit-learn's checks vary the number of features, which a source network fixes."""

    def _train(self, x, target, specimens):
        self._inputs = x.shape[1]
        return super()._train(x, target, specimens)

    def _frozen(self):
        return (Layer(np.random.default_rng(0).normal(size=(12, self._inputs)), np.zeros(12), "tanh"),)


def problem(classes=4, records=240):
    return make_classification(records, 6, n_informative=5, n_redundant=0, n_classes=classes, random_state=0)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("learner", [*LEARNERS, AnyWidthTransfer(Network(()))], ids=repr)
def test_scikit_learn_accepts_the_estimator(learner):
    results = check_estimator(learner)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
@pytest.mark.parametrize("records", [2, 3])
def test_few_records_with_dead_and_repeated_features_are_learnt(learner, records):
    random = np.random.default_rng(1)
    centres = random.normal(size=(4, 30))

    def draw(count):
        y = np.arange(4).repeat(count)
        x = centres[y] + 0.2 * random.normal(size=(len(y), 30))
        return np.c_[x, x[:, 0], np.full(len(y), 0.1), y == 2], y

    assert clone(learner).fit(*draw(records)).score(*draw(25)) > 0.95


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_identical_records_and_a_lone_record_give_finite_scores(learner):
    x = np.repeat([[0.0, 1], [1, 0], [-1, -1]], [20, 20, 1], axis=0)
    y = np.repeat(["a", "b", "c"], [20, 20, 1])
    model = clone(learner).fit(x, y)
    assert model.score(x, y) == 1
    assert np.isfinite(model.stage_(x + 3)).all()


@pytest.mark.parametrize("learner", [LDA(), SVM(), GMM(), MLP()], ids=repr)
def test_a_large_healthy_class_does_not_swallow_a_small_one(learner):
    random = np.random.default_rng(2)
    y = np.repeat([0, 1], [950, 50])
    model = clone(learner).fit(random.normal(size=(1000, 1)) + 2 * y[:, None], y)
    # The best rule for equal priors finds 84%; for the observed priors, 32%.
    assert model.predict(random.normal(2, size=(1000, 1))).mean() > 0.72


@pytest.mark.parametrize(
    ("learner", "cause"),
    [
        (LDA(shrinkage=2), "shrinkage must be a number from 0 to 1, not 2"),
        (SVM("RBF"), "kernel must be one of"),
        (SVM(gamma=1, sigma=1), "only one"),
        (SVM(C=-1), "C must be"),
        (SVM("linear", C=np.inf), "No hard margin"),
        (GMM(components=1.5), "whole number"),
        (MLP(hidden=()), "hidden must be"),
        (MLP(solver="adam"), "lbfgs, scg"),
        (MLP(codes=[[0], [1]]), "only to"),
        (MLP(outputs="logistic", codes=[[0, 1]]), "each of the 2 classes"),
        (MLP(outputs="logistic", codes=[[1], [1]]), "same row"),
        (SplitClassifier(SVC()), "must be a learner"),
        (SplitClassifier(LDA(), [[0, 7]]), "7 is not among"),
        (SplitClassifier(LDA(), [[0], [0]]), "twice"),
        (SplitClassifier(LDA(), [[0, 1]]), "not all"),
    ],
)
def test_a_bad_setting_is_named(learner, cause):
    with pytest.raises(InputError, match=cause):
        learner.fit(np.arange(8.0)[:, None], [0, 1] * 4)


def test_folds_are_contiguous_blocks_of_each_class():
    target = np.array([0, 1] * 3 + [0] * 5 + [2])
    folds = block_folds(target, None, 4)
    assert [folds[target == c].tolist() for c in range(3)] == [[3, 3, 2, 2, 1, 1, 0, 0], [2, 1, 0], [-1]]


@pytest.mark.parametrize("seed", range(5))
def test_folds_take_whole_specimens_and_leave_every_class_to_train_on(seed):
    random = np.random.default_rng(seed)
    faults = random.permutation(np.arange(12) % 4 + 1)
    specimens = np.tile(np.arange(12).repeat(3), 2)
    target = np.r_[np.zeros(36, int), faults.repeat(3)]
    folds = block_folds(target, specimens.astype(str), 4)
    assert all(np.ptp(folds[specimens == s]) == 0 for s in range(12))
    assert all(set(target[folds != fold]) == set(range(5)) for fold in range(4))
    assert set(target[folds == 0]) == set(range(5))


def test_a_class_of_one_specimen_is_cut_into_blocks():
    target = np.arange(3).repeat(8)
    np.testing.assert_array_equal(block_folds(target, target, 4), block_folds(target, None, 4))


def test_lda_without_shrinkage_matches_scikit_learn():
    x, y = problem()
    reference = LinearDiscriminantAnalysis().fit(x, y)
    scores = LDA(0, priors="observed").fit(x, y).decision_function(x)
    expected = reference.decision_function(x)
    # Versions of scikit-learn differ in dividing the scatter by the records or by the degrees of freedom.
    np.testing.assert_allclose(scores - scores[:, :1], expected - expected[:, :1], rtol=0.02, atol=0.002)


@pytest.mark.parametrize("features", [10, 100])
def test_lda_is_the_gaussian_rule_under_ledoit_wolf_shrinkage(features):
    random = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [10, 12, 20])
    x = random.normal(size=(42, 6)) @ random.normal(size=(6, features)) + random.normal(size=(42, features))
    x += 0.3 * random.normal(size=(3, features))[y] + 5
    means = np.array([x[y == c].mean(axis=0) for c in range(3)])
    residuals = x - means[y]
    shrinkage = ledoit_wolf_shrinkage(residuals / residuals.std(axis=0))
    covariance = residuals.T @ residuals / 39
    covariance = (1 - shrinkage) * covariance + shrinkage * np.diag(covariance.diagonal())
    expected = np.array([multivariate_normal(mean, covariance).logpdf(x) for mean in means]).T
    model = LDA().fit(x, y)
    scores = model.decision_function(x)
    assert model.shrinkage_ == pytest.approx(shrinkage)
    np.testing.assert_allclose(scores - scores[:, :1], expected - expected[:, :1], atol=1e-8)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "exponential"])
def test_svm_scores_are_the_worst_of_libsvms_margins(kernel, classes):
    x, y = problem(classes)
    function = (lambda a, b: np.exp(-cdist(a, b) / (2 * 1.5**2))) if kernel == "exponential" else kernel
    reference = SVC(
        kernel=function, C=2, gamma=1 / 4.5, coef0=1, class_weight="balanced", decision_function_shape="ovo"
    )
    margins = reference.fit(x[:160], y[:160]).decision_function(x[160:])
    margins = -margins[:, None] if classes == 2 else margins
    table = np.full((80, classes, classes), np.inf)
    for pair, (a, b) in enumerate(combinations(range(classes), 2)):
        table[:, a, b], table[:, b, a] = margins[:, pair], -margins[:, pair]
    model = SVM(kernel, C=2, sigma=1.5).fit(x[:160], y[:160])
    np.testing.assert_allclose(model.stage_(x[160:]), table.min(axis=2), atol=5e-3)


def test_a_hard_margin_has_no_record_inside_it():
    x, y = problem()
    own = SVM("exponential", C=np.inf).fit(x, y).stage_(x)[np.arange(len(y)), y]
    assert own.min() == pytest.approx(1, abs=2e-3)


def test_too_many_records_for_the_exponential_kernel_are_refused():
    records = np.arange(svm.MAX_EXPONENTIAL_RECORDS + 1)
    with pytest.raises(InputError, match="past the limit"):
        SVM("exponential").fit(records[:, None], records % 2)


@pytest.mark.parametrize("covariance", ["diag", "full"])
def test_gmm_scores_are_scikit_learns_log_likelihoods(covariance):
    x, blob = make_blobs([60, 140, 90, 110], 3, random_state=3)
    x, y = x @ [[1, 0.3, 0], [0, 2, 0.4], [0, 0, 0.5]], blob // 2
    model = GMM(2, covariance, smoothing=0).fit(x, y)
    for c in (0, 1):
        reference = GaussianMixture(2, covariance_type=covariance, random_state=0).fit(x[y == c])
        np.testing.assert_allclose(
            model.stage_(x[y == c])[:, c], reference.score_samples(x[y == c]), rtol=0.05
        )


def test_gmm_gives_small_classes_fewer_gaussians():
    y = np.repeat([0, 1, 2], [3, 12, 21])
    x = np.random.default_rng(0).normal(size=(36, 10))
    assert GMM().fit(x, y).components_.tolist() == [1, 2, 3]
    assert GMM(covariance="full").fit(x, y).components_.tolist() == [1, 1, 1]
