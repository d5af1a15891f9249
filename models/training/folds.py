"""Which records validate which. Neighbours in time are alike, so they are never shuffled apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError
from .corpus import Corpus
from .options import Validation

Array = NDArray[Any]

FOLDS = 5
_LEAST_SPECIMENS = 4
# A long series is cut into more blocks than folds, so that a season is never missing from training whole.
_LONGEST_BLOCK = 100


def contiguous_blocks(records: int, longest: int = _LONGEST_BLOCK) -> Array:
    """Each record's block. The number of blocks is a multiple of FOLDS."""
    return np.arange(records) * FOLDS * -(-records // (FOLDS * longest)) // records


@dataclass(frozen=True, eq=False)
class Folds:
    corpus: Corpus
    by_specimen: bool

    @classmethod
    def of(cls, corpus: Corpus, validation: Validation | None, origin: object) -> "Folds":
        fewest = min(len(set(corpus.specimen[corpus.classes == c])) for c in np.unique(corpus.classes))
        if validation == "specimen" and fewest < _LEAST_SPECIMENS:
            raise InputError(
                f"{origin}: validating by specimen needs every state on at least {_LEAST_SPECIMENS} "
                f"specimens, but one is on {fewest}. Import with --specimen, or validate in blocks."
            )
        return cls(corpus, validation != "blocks" and fewest >= _LEAST_SPECIMENS)

    @property
    def name(self) -> Validation:
        return "specimen" if self.by_specimen else "blocks"

    def hold_out(self, rows: Array) -> tuple[Array, Array]:
        """Rows to develop on, and rows kept for one last test: the last fifth of each state."""
        blocks = self._specimen_folds(rows) if self.by_specimen else self._blocks(rows, longest=len(rows))
        return rows[blocks != blocks.max()], rows[blocks == blocks.max()]

    def split(self, rows: Array) -> list[tuple[Array, Array]]:
        folds = self.blocks(rows) % FOLDS
        return [(rows[folds != fold], rows[folds == fold]) for fold in np.unique(folds)]

    def blocks(self, rows: Array) -> Array:
        return self._specimen_folds(rows) if self.by_specimen else self._blocks(rows, _LONGEST_BLOCK)

    def _blocks(self, rows: Array, longest: int) -> Array:
        blocks, classes = np.empty(len(rows), int), self.corpus.classes[rows]
        for label in np.unique(classes):
            records, position = np.unique(self.corpus.record[rows[classes == label]], return_inverse=True)
            blocks[classes == label] = contiguous_blocks(len(records), longest)[position]
        return blocks

    def _specimen_folds(self, rows: Array) -> Array:
        """Whole specimens, dealt out so that each state is spread as evenly as they allow."""
        specimen = np.unique(self.corpus.specimen[rows], return_inverse=True)[1]
        holds = np.zeros((specimen.max() + 1, self.corpus.classes.max() + 1))
        np.add.at(holds, (specimen, self.corpus.classes[rows]), 1)
        holds /= holds.sum(axis=0)
        loads, fold = np.zeros((FOLDS, holds.shape[1])), np.empty(len(holds), int)
        for each in np.argsort(-holds.max(axis=1), kind="stable"):
            fold[each] = np.argmin(loads @ holds[each] + 1e-9 * loads.sum(axis=1))
            loads[fold[each]] += holds[each]
        return fold[specimen]
