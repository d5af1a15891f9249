"""Validation folds inside a learner. Neighbouring records are alike, so a shuffle would flatter."""

import numpy as np

from ..stages.classifiers import Array


def block_folds(target: Array, specimens: Array | None, count: int) -> Array:
    """Each record's fold, below `count`: contiguous blocks of each class, with the latest in fold 0.

    With `specimens`, a fold takes whole specimens. Leaving a fold out never leaves a class without records:
    a class that would fall in one fold is cut into blocks after all, and a class's only record is in fold -1.
    """
    folds = np.zeros(len(target), np.intp) if specimens is None else _specimen_folds(target, specimens, count)
    for label in np.unique(target):
        rows = np.flatnonzero(target == label)
        if np.ptp(folds[rows]) == 0:
            folds[rows] = _blocks(len(rows), count) if len(rows) > 1 else -1
    return folds


def _blocks(size: int, count: int) -> Array:
    return np.arange(size)[::-1] * min(count, size) // size


def _specimen_folds(target: Array, specimens: Array, count: int) -> Array:
    """Deal out the specimens class by class, the class with the fewest first, as it has the least choice."""
    specimen = np.unique(specimens, return_inverse=True)[1]
    folds = np.full(specimen.max() + 1, -1)
    members = [np.array(list(dict.fromkeys(specimen[target == label]))) for label in np.unique(target)]
    for member in sorted(members, key=len):
        free = folds[member] < 0
        if free.all():
            folds[member] = _blocks(len(member), count)
        else:
            for one in member[free]:
                folds[one] = np.bincount(folds[member] + 1, minlength=count + 1)[1:].argmin()
    return folds[specimen]
