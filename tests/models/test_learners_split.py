import numpy as np
import pytest
from sklearn.datasets import make_blobs

from edgeshm.models.learners.gmm import GMM
from edgeshm.models.learners.lda import LDA
from edgeshm.models.learners.mlp import MLP
from edgeshm.models.learners.split import SplitClassifier, confused_groups
from edgeshm.models.learners.svm import SVM
from edgeshm.models.stages.classifiers import Network, Split


def panels(seed):
    """b and d lie close, and scatter across the direction in which the rest do: one covariance blurs them."""
    random = np.random.default_rng(seed)
    y = np.repeat(list("abcde"), 90)
    centres = np.repeat([[8, 8], [0.4, 0], [-8, 8], [0, 0.4], [0, -12]], 90, axis=0)
    along = np.where(np.isin(y, ["b", "d"])[:, None], [0.3, 0.3], [1.5, -0.5])
    return centres + along * random.normal(size=(450, 1)) + random.normal(0, 0.05, (450, 2)), y


def test_a_split_that_helps_is_found_and_kept():
    model = SplitClassifier(LDA()).fit(*panels(0))
    assert model.class_groups_ == [["b", "d"]]
    assert model.kept_ and isinstance(model.stage_, Split)
    assert model.split_score_ > model.plain_score_
    assert model.score(*panels(1)) > max(0.99, LDA().fit(*panels(0)).score(*panels(1)) + 0.02)


def test_a_split_that_does_not_help_is_dropped():
    x, y = make_blobs(400, centers=[[0, 0], [1.5, 0], [9, 9], [-9, 9]], random_state=0)
    model = SplitClassifier(LDA()).fit(x, y)
    assert model.class_groups_ == [[0, 1]]
    assert not model.kept_ and isinstance(model.stage_, Network)
    np.testing.assert_array_equal(model.decision_function(x), LDA().fit(x, y).decision_function(x))


def test_nothing_is_split_when_nothing_is_confused():
    x, y = make_blobs(90, centers=[[0, 0], [9, 9], [-9, 9]], random_state=0)
    model = SplitClassifier(LDA()).fit(x, y)
    assert (model.class_groups_, model.plain_score_, model.split_score_) == ([], 1, None)
    np.testing.assert_array_equal(model.predict_known_route(x, y), y)


@pytest.mark.parametrize(
    "learner", [LDA(), SVM(), GMM(), MLP(4, restarts=1, outputs="logistic", codes=np.eye(4))], ids=repr
)
def test_the_routers_mistakes_count_unless_the_route_is_given(learner):
    # 0 and 1 are one cloud, as are 2 and 3, so no router can part the forced groups.
    x, y = make_blobs(800, centers=[[-1, 0], [-1, 0], [1, 0], [1, 0]], cluster_std=0.1, random_state=0)
    model = SplitClassifier(learner, class_groups=[[2, 0], [1, 3]]).fit(x[:200], y[:200])
    assert isinstance(model.stage_, Split)
    assert model.split_score_ == pytest.approx(0.5, abs=0.12)
    assert model.score(x[200:], y[200:]) == pytest.approx(0.5, abs=0.08)
    np.testing.assert_array_equal(model.predict_known_route(x[200:], y[200:]), y[200:])


def test_validation_by_specimen_does_not_reward_remembering_specimens():
    random = np.random.default_rng(0)
    specimens = np.tile(np.arange(36), 6)
    x = random.normal(size=(36, 8))[specimens] + random.normal(0, 0.01, (216, 8))
    model = SplitClassifier(SVM())
    assert model.fit(x, specimens % 3).plain_score_ > 0.95
    assert model.fit(x, specimens % 3, groups=specimens).plain_score_ < 0.55


def test_groups_come_from_the_strong_confusions_and_never_take_every_class():
    confusion = 60 * np.eye(6, dtype=int)
    confusion[0, 3], confusion[5, 3], confusion[1, 2], confusion[4, 0] = 12, 8, 9, 2
    assert sorted(group.tolist() for group in confused_groups(confusion)) == [[0, 3, 5], [1, 2]]
    assert [group.tolist() for group in confused_groups(np.array([[9, 5, 4], [5, 9, 4], [4, 4, 9]]))] == [
        [0, 1]
    ]
