"""Keeping a data set comparable: one kind of record, one rate, the same channels."""

import dataclasses

import numpy as np

from ...common import units
from ...common.errors import InputError
from ..record import Layout

_KINDS = {"time": "time records", "frf": "FRFs", "features": "features"}
_SAME_RATE = 1e-4


class Agreement:
    """Holds each new layout against the data set's or, in a new data set, against the first file's."""

    def __init__(self, stored: list[Layout], data_set: str) -> None:
        self._references, self._owner = stored, f"the data set {data_set}"
        self._last: Layout | None = None

    def settle(
        self, layout: Layout, where: object, tolerance: float = 0.0
    ) -> tuple[Layout, list[int] | None]:
        """The layout to store and, if the channels must be put in another order for it, that order.

        `tolerance` is how uncertain the rate is, as a fraction.
        """
        if not self._references:
            self._references, self._owner = [layout], str(where)
        if self._last is not None and layout == self._last:
            return self._last, None
        differences = [_difference(layout, reference, tolerance) for reference in self._references]
        if all(differences):
            ours, theirs, way_out = differences[0] or ("", "", "")
            way_out = way_out or "Import it into a data set of its own."
            raise InputError(f"{where}: {ours}, but {self._owner} {theirs}. {way_out}")
        reference = self._references[differences.index(None)]
        layout = dataclasses.replace(layout, rate=reference.rate, frequency=reference.frequency)
        if layout.names != reference.names and sorted(layout.names) == sorted(reference.names):
            order = [layout.names.index(name) for name in reference.names]
            return dataclasses.replace(layout, channels=tuple(layout.channels[row] for row in order)), order
        self._last = layout
        return layout, None


def _difference(new: Layout, old: Layout, tolerance: float) -> tuple[str, str, str] | None:
    if new.kind != old.kind:
        return f"holds {_KINDS[new.kind]}", f"holds {_KINDS[old.kind]}", ""
    if len(new.channels) != len(old.channels):
        return f"has {_listed(new)}", f"has {_listed(old)}", ""
    if abs(new.rate - old.rate) > (_SAME_RATE + tolerance) * old.rate:
        return f"has a sample rate of {new.rate:g} S/s", f"has {old.rate:g} S/s", ""
    if len(new.frequency) != len(old.frequency) or not np.allclose(new.frequency, old.frequency, 1e-5, 0):
        return f"has {_lines(new)}", f"has {_lines(old)}", ""
    by_name = {channel.name: channel for channel in new.channels}
    if by_name.keys() == set(old.names):
        pairs = [(by_name[channel.name], channel) for channel in old.channels]
    elif all(channel.point for channel in new.channels + old.channels):  # a roving test
        pairs = list(zip(new.channels, old.channels, strict=True))
    else:
        return f"has {_listed(new)}", f"has {_listed(old)}", "If they are the same, name them with --columns."
    for ours, theirs in pairs:
        if units.to_si(ours.unit)[0] != units.to_si(theirs.unit)[0]:
            ours_in, theirs_in = units.describe(ours.unit), units.describe(theirs.unit)
            return (
                f"has {ours.name!r} in {ours_in}",
                f"has it in {theirs_in}",
                "Give a missing unit with --unit.",
            )
        if ours.role != theirs.role:
            return (
                f"has {ours.name!r} as a {ours.role}",
                f"has it as a {theirs.role}",
                "Give the same --force.",
            )
    return None


def _listed(layout: Layout) -> str:
    names = layout.names
    return (
        f"{len(names)} channel{'s' * (len(names) > 1)} ({', '.join(names[:12])}{', ...' * (len(names) > 12)})"
    )


def _lines(layout: Layout) -> str:
    return (
        f"{len(layout.frequency)} frequency lines from {layout.frequency[0]:g} to {layout.frequency[-1]:g} Hz"
    )
