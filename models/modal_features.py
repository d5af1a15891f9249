"""The modal feature family: natural frequencies and mode shapes, paired to those of the healthy state."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..common.errors import InputError
from ..dsp.modal.fit import FrfKind, fit_modes
from ..dsp.modal.pairing import MAX_SHIFT, MISSING, pair_modes

Found = tuple[NDArray[np.float64], NDArray[np.float64]]  # frequencies, and real shapes as rows x modes

_MISSING_FREQUENCY = 1 - 2 * MAX_SHIFT  # of the baseline's
_REMEMBERED = 10_000
_fitted: dict[bytes, Found] = {}  # cross-validation asks for the same records in every fold


@dataclass(frozen=True, eq=False)
class ModalFeatures:
    """Takes FRFs to each baseline mode's frequency in Hz, then each one's shape, of unit length.

    A mode that is not found gets a shape of zeros and a frequency 30% low. No mode that is found can have
    either, and no healthy training record lacks a baseline mode, so such a record is far from all of them.
    """

    frequency: NDArray[np.float64]  # of the lines
    kind: FrfKind
    decay: float
    mode_frequency: NDArray[np.float64]
    mode_shapes: NDArray[np.float64]  # rows x modes

    @property
    def size(self) -> int:
        return self.mode_frequency.size + self.mode_shapes.size

    @property
    def names(self) -> list[str]:
        rows, modes = (range(1, count + 1) for count in self.mode_shapes.shape)
        return [f"mode {m} frequency" for m in modes] + [f"mode {m} at row {r}" for m in modes for r in rows]

    def __call__(self, frfs: ArrayLike) -> NDArray[np.float64]:
        """Records x rows x lines to records x features."""
        records, expected = np.asarray(frfs), (len(self.mode_shapes), len(self.frequency))
        if records.shape[1:] != expected:
            raise InputError(f"modal features need records x {expected} FRFs, not shape {records.shape}")
        baseline = self.mode_frequency, self.mode_shapes
        features = np.empty((len(records), self.size))
        for row, record in zip(features, records, strict=True):
            frequency, shapes = _paired(baseline, _modes_of(self.frequency, record, self.kind, self.decay))
            row[:] = np.concatenate([frequency, shapes.T.ravel()])
        return features

    def missing(self, features: ArrayLike) -> NDArray[np.bool_]:
        """Records x modes: which modes were not found in the records that gave `features`."""
        rows, modes = self.mode_shapes.shape
        return np.all(np.asarray(features)[:, modes:].reshape(-1, modes, rows) == 0, axis=2)


def fit_modal_features(
    frequency: ArrayLike,
    frfs: ArrayLike,
    healthy: ArrayLike,
    *,
    count: int | None = None,
    decay: float = 0.0,
    kind: FrfKind = "accelerance",
) -> ModalFeatures:
    """The baseline is the lowest `count` modes (or all) that every record marked `healthy` shows."""
    lines, records, mask = np.asarray(frequency, float), np.asarray(frfs), np.asarray(healthy, bool)
    if records.ndim != 3 or mask.shape != records.shape[:1] or not mask.any():
        raise InputError("modal features need records x rows x lines of FRFs, some of them marked healthy")
    if count is not None and count < 1:
        raise InputError(f"count={count} must be at least one mode")
    found = [_modes_of(lines, records[index], kind, decay) for index in np.flatnonzero(mask)]
    baseline = found[0]
    for _ in range(2):  # the first record may be an odd one, so pair again with the mean
        frequencies, shapes = _paired_all(baseline, found)
        seen = shapes.any(axis=1)
        total = shapes.sum(axis=0)
        mean = (frequencies * seen).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
        usual = seen.mean(axis=0) > 0.5
        baseline = mean[usual], total[:, usual] / np.linalg.norm(total[:, usual], axis=0)
    always = np.flatnonzero(_paired_all(baseline, found)[1].any(axis=1).all(axis=0))
    if len(always) < (count or 1):
        raise InputError(
            f"modal features need {count or 1} modes that all {len(found)} healthy records show, but there "
            f"are {len(always)}. Look at the records with `edgeshm modes`, or use another feature family."
        )
    chosen = always[np.argsort(baseline[0][always])][:count]
    return ModalFeatures(lines, kind, float(decay), baseline[0][chosen], baseline[1][:, chosen])


def _paired_all(baseline: Found, found: list[Found]) -> Found:
    pairs = [_paired(baseline, modes) for modes in found]
    return np.array([frequency for frequency, _ in pairs]), np.array([shapes for _, shapes in pairs])


def _paired(baseline: Found, modes: Found) -> Found:
    """`modes` in the baseline's order and with its signs."""
    partners = pair_modes(*baseline, *modes)
    present = partners != MISSING
    frequency, shapes = _MISSING_FREQUENCY * baseline[0], np.zeros_like(baseline[1])
    frequency[present], shapes[:, present] = modes[0][partners[present]], modes[1][:, partners[present]]
    return frequency, shapes * np.sign((shapes * baseline[1]).sum(axis=0))


def _modes_of(lines: NDArray, record: NDArray, kind: FrfKind, decay: float) -> Found:
    key = hashlib.sha256(f"{kind} {decay} {record.dtype}".encode() + lines.tobytes() + record.tobytes())
    if key.digest() in _fitted:
        return _fitted[key.digest()]
    if np.any(np.nan_to_num(record)):
        modes = fit_modes(lines, record, kind=kind, decay=decay)
        found = modes.frequency, modes.shapes.real / np.linalg.norm(modes.shapes.real, axis=0)
    else:  # a dead sensor shows no modes
        found = np.zeros(0), np.zeros((len(record), 0))
    if len(_fitted) >= _REMEMBERED:
        _fitted.clear()
    _fitted[key.digest()] = found
    return found
