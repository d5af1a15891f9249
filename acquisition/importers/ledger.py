"""Which files a data set holds, and under which names."""

from ..dataset import Entry
from .sources import Source


class Ledger:
    def __init__(self, entries: list[Entry]) -> None:
        self._held: dict[str, dict[str, set[str]]] = {}
        for entry in entries:
            self._held.setdefault(entry.tags.digest, {}).setdefault(entry.tags.source, set()).add(
                entry.tags.label
            )
        self._uses = {_file_name(entry.tags.source): 1 for entry in entries}

    def holds(self, digest: str, label: str, source: Source) -> bool:
        """The same content under another name and another label is another measurement."""
        return digest in self._held and any(
            not label or label in labels or len(labels) > 1 or _base_name(name) == source.file.name
            for name, labels in self._held[digest].items()
        )

    def new_name(self, name: str) -> str:
        """Pieces that share a source are taken for one recording, so two files never share one."""
        unique = name
        while unique in self._uses:
            self._uses[name] += 1
            unique = f"{name} #{self._uses[name]}"
        self._uses[unique] = 1
        return unique


def _file_name(source: str) -> str:
    return source.partition("::")[0]


def _base_name(source: str) -> str:
    return _file_name(source).rpartition("/")[2].partition(" #")[0]
