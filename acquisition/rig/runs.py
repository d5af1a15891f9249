"""Which records belong to one run of `acquire`, so that an interrupted run is taken up where it stopped.

The records themselves say how far a run got. Beside them, an empty file marks a run as unfinished.
"""

import hashlib
import json
import secrets
from dataclasses import dataclass, replace
from pathlib import Path

from ..dataset import DataSet, Entry, record_files
from ..record import Layout, Tags

_PREFIX = "acquire-"


@dataclass(frozen=True)
class Run:
    name: str  # the source of each of its records begins with this
    marker: Path | None
    kept: list[Entry]


class Runs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.entries = DataSet(folder).entries if record_files(folder) else []

    def resume_or_start(self, tags: Tags, layout: Layout, length: int, plan: object) -> Run:
        """A run goes on only if it asks for the same records as the one that stopped."""
        asked = [tags.label, tags.specimen, layout.names, layout.rate, length, plan]
        key = hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:12]
        marker = next(self._folder.glob(f".unfinished.{key}.*"), None)
        if marker is None:
            marker = self._folder / f".unfinished.{key}.{_PREFIX}{secrets.token_hex(4)}"
            self._folder.mkdir(parents=True, exist_ok=True)
            marker.touch()
        return replace(self._named(marker.suffix[1:]), marker=marker)

    def latest(self, tags: Tags) -> Run | None:
        for entry in reversed(self.entries):
            same = (entry.tags.label, entry.tags.specimen) == (tags.label, tags.specimen)
            if same and entry.tags.source.startswith(_PREFIX) and entry.layout.excitation == "hammer":
                return self._named(entry.tags.source.split("/")[0])
        return None

    def hammer_decay(self, rate: float, length: int) -> float | None:
        """The exponential window of earlier hits. One that changed between labels would pass for damage."""
        for entry in self.entries:
            if (entry.layout.excitation, entry.layout.rate, entry.length) == ("hammer", rate, length):
                return entry.layout.window.decay
        return None

    def _named(self, name: str) -> Run:
        return Run(name, None, [entry for entry in self.entries if entry.tags.source.startswith(f"{name}/")])
