"""A part of a data set that is quick to read however large the whole is."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ...acquisition.dataset import BATCH_BYTES, Batch, DataSet, Entry

Item = TypeVar("Item")

MOST_STATES = 20
LONGEST = 2**17  # samples
_MOST_VALUES = 2**24


class Sample(DataSet):
    """Up to `each` records of each state and layout, evenly spread, and only the start of long ones."""

    def __init__(self, data: DataSet, each: int = 32, longest: int = LONGEST) -> None:
        groups: defaultdict[tuple[str, int], list[Entry]] = defaultdict(list)
        states = set(list(dict.fromkeys(data.labels))[:MOST_STATES])
        for entry in data.entries:
            if entry.tags.label in states:
                long = entry.layout.kind == "time" and entry.length > longest
                groups[entry.tags.label, id(entry.layout)].append(
                    replace(entry, length=longest) if long else entry
                )
        self.path, self.entries = data.path, []
        for group in groups.values():
            size = max(entry.length for entry in group) * len(group[0].layout.channels)
            self.entries += spread(group, min(each, max(1, _MOST_VALUES // (size * len(groups)))))
        self._longest = longest

    def batches(self, max_bytes: int = BATCH_BYTES) -> Iterator[Batch]:
        if all(entry.length < self._longest for entry in self.entries):
            yield from super().batches(max_bytes)
            return
        for index, entry in enumerate(self.entries):
            yield Batch(next(self.blocks(index, entry.length))[None], entry.layout, [entry.tags])


def comparable(data: DataSet) -> DataSet:
    """The largest set of records that share their kind, lines or rate, channels and units."""
    layouts = {id(entry.layout): entry.layout for entry in data.entries}
    numbers: dict[object, int] = {}
    family = {
        key: numbers.setdefault(
            (each.kind, each.rate, each.frequency, tuple((c.name, c.unit, c.role) for c in each.channels)),
            len(numbers),
        )
        for key, each in layouts.items()
    }
    families = [family[id(entry.layout)] for entry in data.entries]
    commonest = Counter(families).most_common(1)[0][0]
    return data.select(index for index, each in enumerate(families) if each == commonest)


def first_specimens(data: DataSet) -> DataSet:
    """The records of each state's first specimen."""
    first: dict[str, str] = {}
    return data.select(
        index
        for index, entry in enumerate(data.entries)
        if first.setdefault(entry.tags.label, entry.tags.specimen) == entry.tags.specimen
    )


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """Evenly, from the first to the last."""
    return [items[index] for index in np.linspace(0, len(items) - 1, min(most, len(items))).astype(int)]
