"""Finding the files to import, in natural order, with the labels that their folders give them."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...common.errors import InputError
from .notes import Notes

_DIGITS = re.compile(r"(\d+)")


@dataclass(frozen=True, slots=True)
class Source:
    file: Path
    name: str  # the path from the folder that was given, that folder included
    label: str
    in_folder: bool


def find_sources(paths: Sequence[Path], suffixes: Collection[str], notes: Notes) -> list[Source]:
    sources: dict[str, Source] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder.")
        real = path.resolve()
        if path.is_dir():
            found = list(_walk(path, real, path.name if path.name.strip(".") else real.name, suffixes, notes))
        else:
            found = [(str(real), Source(path, path.name, "", False))]
        if not found:
            raise InputError(f"{path}: no files to import here. Those read end in {', '.join(suffixes)}.")
        for key, source in found:
            sources.setdefault(key, source)
    return list(sources.values())


def _walk(
    folder: Path, real: Path, name: str, suffixes: Collection[str], notes: Notes
) -> Iterator[tuple[str, Source]]:
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: _natural(entry.name))
    label = unicodedata.normalize(
        "NFC", name.rpartition("/")[2]
    )  # macOS stores accents apart, keyboards do not
    for entry in entries:
        if entry.name.startswith((".", "~$", "__MACOSX")):
            continue
        path = folder / entry.name
        if entry.is_dir():
            if not real.is_relative_to(target := path.resolve()):  # a link to a folder above would never end
                yield from _walk(path, target, f"{name}/{entry.name}", suffixes, notes)
        elif path.suffix.lower() in suffixes:
            yield f"{real}{os.sep}{entry.name}", Source(path, f"{name}/{entry.name}", label, True)
        else:
            notes.add("stray", f"{path}: skipped, as it is not a kind of file that holds recordings.")


def _natural(name: str) -> tuple[list[str | int], str]:
    parts = _DIGITS.split(name.casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)], name
