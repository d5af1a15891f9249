"""Scoring a model on records that took no part in making it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import scores
from ..model import Model
from ..verdict import Reason
from .corpus import Corpus

Array = NDArray[Any]


def held_out_scores(model: Model, features: Array, corpus: Corpus, rows: Array) -> dict[str, Any]:
    """`accuracy` is that of the nearest class; the shares below it count the gate's verdicts too."""
    # One copy of each record: more would narrow the interval for nothing.
    _, first, copies = np.unique(corpus.record[rows], return_index=True, return_counts=True)
    rows = rows[first + np.arange(len(first)) % copies]
    judged, classes = model.judge(features[rows]), corpus.classes[rows]
    confusion = scores.confusion_matrix(classes, judged.nearest, range(len(model.labels)))
    stands, healthy = judged.reason == Reason.NONE, model.healthy[classes]
    called_healthy = stands & model.healthy[judged.nearest]
    return {
        "records": len(classes),
        "confusion": confusion.tolist(),
        "accuracy": scores.accuracy(confusion),
        "interval": list(scores.accuracy_interval(confusion)),
        "recalls": [None if np.isnan(recall) else float(recall) for recall in scores.recalls(confusion)],
        "geometric_accuracy": scores.geometric_accuracy(confusion),
        "square_root_accuracy": scores.square_root_accuracy(confusion),
        "right_verdicts": int((stands & (judged.nearest == classes)).sum()),
        "unknown": int((~stands).sum()),
        "healthy_records": int(healthy.sum()),
        "false_alarms": int((healthy & ~called_healthy).sum()),
        "damage_called_healthy": int((~healthy & called_healthy).sum()),
    }


def loss_history(learner: object) -> dict[str, Any] | None:
    """A network's losses at each iteration, or None for a classifier that keeps none."""
    history = getattr(learner, "history_", None)
    if history is None:
        return None
    return {
        "training": history.training.tolist(),
        "validation": history.validation.tolist(),
        "stopped": int(history.stopped),
    }
