"""What a data set holds, as plain values that print as JSON."""

from collections import Counter, defaultdict
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from ..common.files import StrPath
from .dataset import DataSet, Entry, open_data


def summarise(data: DataSet | StrPath) -> dict[str, Any]:
    data = open_data(data)
    tags = [entry.tags for entry in data.entries]
    by_layout: defaultdict[int, list[Entry]] = defaultdict(list)
    for entry in data.entries:
        by_layout[id(entry.layout)].append(entry)  # a data set shares equal layouts
    conditions: defaultdict[str, list[float]] = defaultdict(list)
    for tag in tags:
        for name, value in tag.conditions.items():
            conditions[name].append(value)
    times = [tag.time for tag in tags if tag.time is not None]
    return {
        "type": "data set",
        "records": len(data),
        "recordings": len({tag.source or index for index, tag in enumerate(tags)}),
        "labels": dict(Counter(data.labels)),
        "specimens": dict(Counter(tag.specimen for tag in tags if tag.specimen)),
        "conditions": {name: [min(values), max(values)] for name, values in conditions.items()},
        "time": [_stamp(min(times)), _stamp(max(times))] if times else None,
        "layouts": [_layout(entries) for entries in by_layout.values()],
    }


def _layout(entries: list[Entry]) -> dict[str, Any]:
    layout, lengths = entries[0].layout, [entry.length for entry in entries]
    return {
        "kind": layout.kind,
        "records": len(entries),
        "rate": layout.rate or None,
        "band": [layout.frequency[0], layout.frequency[-1]] if layout.frequency else None,
        "length": [min(lengths), max(lengths)],
        "excitation": layout.excitation,
        "channels": [asdict(channel) for channel in layout.channels],
    }


def _stamp(seconds: float) -> str:
    try:
        return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
    except (OverflowError, OSError, ValueError):
        return f"{seconds:g} s"
