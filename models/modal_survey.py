"""The modes of a data set: one fit for each label and specimen, paired to those of the first."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..acquisition.dataset import DataSet, open_data
from ..acquisition.frf_estimate import FrfEstimate, estimate_frfs_with_coherence
from ..acquisition.record import Layout, Record
from ..common import units
from ..common.errors import InputError
from ..common.files import StrPath
from ..dsp.modal.fit import FrfKind, Modes, fit_modes
from ..dsp.modal.pairing import MISSING, mac, pair_modes

log = logging.getLogger(__name__)

_KINDS: dict[str, FrfKind] = {"m": "receptance", "m/s": "mobility"}


@dataclass(frozen=True, eq=False)
class ModalFit:
    """`partners` holds, for each mode of the survey's first fit, its position in `modes` or `MISSING`.

    It is None when the two were not measured at the same points.
    """

    record: Record
    modes: Modes
    partners: NDArray[np.int64] | None


def survey_modes(
    data: DataSet | StrPath,
    *,
    label: str | None = None,
    band: tuple[float, float] | None = None,
    segment: int | None = None,
) -> list[ModalFit]:
    """Fit the averaged FRFs of each label (or only of `label`) and specimen."""
    data = open_data(data)
    if label is not None:
        if label not in data.labels:
            known = ", ".join(map(repr, dict.fromkeys(data.labels)))
            raise InputError(f"{data.path}: no record has the label {label!r}. The labels are {known}.")
        data = data.select(index for index, name in enumerate(data.labels) if name == label)
    fits: list[ModalFit] = []
    for estimate in estimate_frfs_with_coherence(data, segment=segment):
        record, layout = estimate.record, estimate.record.layout
        log.info("Fitting the modes of %s", title(record))
        try:
            modes = modes_of(estimate, band)
        except InputError as error:
            raise InputError(f"{data.path}, {title(record)}: {error}") from error
        first = fits[0] if fits else ModalFit(record, modes, None)
        partners = None
        if sorted(layout.names) == sorted(first.record.layout.names):
            shapes = _shapes_in_order(record, modes, first.record)
            partners = pair_modes(first.modes.frequency, first.modes.shapes, modes.frequency, shapes)
        fits.append(ModalFit(record, modes, partners))
    return fits


def modes_of(estimate: FrfEstimate, band: tuple[float, float] | None = None) -> Modes:
    """By default only where there was force: without it, an FRF has peaks that are not modes."""
    layout, values = estimate.record.layout, estimate.record.values
    return fit_modes(
        layout.frequency, values, kind=frf_kind(layout), band=band or estimate.band, decay=layout.window.decay
    )


def frf_kind(layout: Layout) -> FrfKind:
    """From the unit, such as (mm/s)/N. An FRF of no known unit is fitted as it is, like an accelerance."""
    response = layout.channels[0].unit.rpartition("/")[0].strip("()")
    return _KINDS.get(units.to_si(response)[0], "accelerance")


def title(record: Record) -> str:
    return " ".join(filter(None, (record.tags.label, record.tags.specimen))) or "the data set"


def summarise(fits: list[ModalFit]) -> dict[str, Any]:
    """Plain values for JSON: every mode of every fit, and a line about each fit."""
    first, modes, groups = fits[0], [], []
    for index, fit in enumerate(fits):
        record, found = fit.record, fit.modes
        origin = {"fit": index, "label": record.tags.label, "specimen": record.tags.specimen}
        rows = [
            origin
            | {"frequency": f, "damping": d, "share": share, "baseline_frequency": None, "mac": None}
            | {"shape": shape.real.tolist(), "shape_imag": shape.imag.tolist()}
            for f, d, share, shape in zip(
                found.frequency.tolist(), found.damping.tolist(), found.share.tolist(), found.shapes.T,
                strict=True,
            )
        ]  # fmt: skip
        missing = None
        if fit.partners is not None:
            likeness = mac(first.modes.shapes, _shapes_in_order(record, found, first.record))
            for base in np.flatnonzero(fit.partners != MISSING):
                rows[fit.partners[base]]["baseline_frequency"] = float(first.modes.frequency[base])
                rows[fit.partners[base]]["mac"] = float(likeness[base, fit.partners[base]])
            missing = first.modes.frequency[fit.partners == MISSING].tolist()
        modes += rows
        groups.append(
            origin
            | {"kind": found.kind, "band": found.lines[[0, -1]].tolist(), "window_decay": found.decay}
            | {"rows": record.layout.names, "correlation": found.correlation.tolist(), "missing": missing}
        )
    return {"modes": modes, "fits": groups}


def _shapes_in_order(record: Record, modes: Modes, baseline: Record) -> NDArray[np.complexfloating]:
    return modes.shapes[[record.layout.names.index(name) for name in baseline.layout.names]]
