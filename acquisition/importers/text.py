"""Delimited text, a block at a time."""

import functools
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from ...common.errors import InputError
from .dialect import Dialect, sniff, split
from .options import ImportOptions
from .scan import scan
from .table import Block, Table

_BLOCK_CHARACTERS = 2**21
_BLOCKS_AHEAD = 8


class TextReader:
    """Files imported together are mostly alike, so each is first tried as the one before it."""

    def __init__(self, options: ImportOptions) -> None:
        self._options = options
        self._dialect: Dialect | None = None

    def read(self, file: Path, content: bytes | None = None) -> Iterator[Table]:
        """`content` is the whole file, if it has been read already."""
        yield self.table(file, self._chunks(file, content))

    def table(self, file: Path, chunks: Iterator[str], part: str = "") -> Table:
        """From pieces of text that each end with a newline."""
        where = f"{file}, {part}" if part else file
        head = next(chunks, "")
        parsed = self._as_before(head, where)
        if self._dialect is None or parsed is None:
            self._dialect = sniff(head, where, self._options)
            parsed = _parse_head(head, self._dialect, where)
        blocks = _blocks(*parsed, chunks, self._dialect, where)
        if len(head) >= _BLOCK_CHARACTERS:
            blocks = _read_ahead(blocks)
        return Table(file, self._dialect.columns, blocks, part, "line")

    def _as_before(self, head: str, where: object) -> tuple[Block, int] | None:
        if self._dialect is None or not head.startswith(self._dialect.preamble):
            return None
        try:
            block, line = _parse_head(head, self._dialect, where)
        except InputError:
            return None
        # A first row of 0,1,2 may be a header, which only a closer look tells.
        alike = len(block) and not np.isnan(block.values).any()
        return (block, line) if alike and (self._dialect.preamble or not _may_count(block)) else None

    def _chunks(self, file: Path, content: bytes | None) -> Iterator[str]:
        encoding = self._options.encoding
        try:
            for chunk in _whole_lines(file, encoding) if content is None else [content.decode(encoding)]:
                if "\0" in chunk:
                    raise UnicodeError
                if "\r" in chunk:
                    chunk = chunk.replace("\r\n", "\n").replace("\r", "\n")
                chunk = chunk.replace("\N{MINUS SIGN}", "-")
                yield chunk if chunk.endswith("\n") else chunk + "\n"
        except UnicodeError:
            raise InputError(
                f"{file}: is not {self._options.encoding.removesuffix('-sig')} text. Give its encoding, "
                "such as --encoding cp1252 or --encoding utf-16, or save it as UTF-8."
            ) from None


def _whole_lines(file: Path, encoding: str) -> Iterator[str]:
    with file.open(encoding=encoding) as stream:
        while chunk := stream.read(_BLOCK_CHARACTERS):
            rest = stream.readline(_BLOCK_CHARACTERS)
            if len(rest) == _BLOCK_CHARACTERS:
                raise InputError(
                    f"{file}: has a line past the limit of {_BLOCK_CHARACTERS:,} characters. "
                    "Save one column a channel and one row a sample."
                )
            yield chunk + rest


def _may_count(block: Block) -> bool:
    first = block.values[0, :2].tolist()
    return first in ([0, 1], [1, 2])


def _blocks(
    block: Block, line: int, chunks: Iterator[str], dialect: Dialect, where: object
) -> Iterator[Block]:
    if len(block):
        yield block
    for chunk in chunks:
        block, line = parse(chunk, line, dialect, where)
        if len(block):
            yield block


def _read_ahead(blocks: Iterator[Block]) -> Iterator[Block]:
    """Parse on a second thread while the caller stores what came before."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, blocks, None) for _ in range(_BLOCKS_AHEAD))
        while (block := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, blocks, None))
            yield block


def _parse_head(head: str, dialect: Dialect, where: object) -> tuple[Block, int]:
    return parse(head[len(dialect.preamble) :], dialect.preamble.count("\n") + 1, dialect, where)


def parse(text: str, first_line: int, dialect: Dialect, where: object) -> tuple[Block, int]:
    """The rows in text that ends with a newline, and the number of the line after it."""
    data, width = text.encode(), len(dialect.columns)
    room = len(data) // max(2, width) + 1
    values, lines = np.empty((room, width)), np.empty(room, np.int64)
    rows, line, ragged = scan(data, ord(dialect.separator), ord(dialect.decimal), first_line, values, lines)
    cells = _Cells(text, first_line, dialect.separator)
    if ragged:
        raise InputError(
            f"{where}, line {line}: has {ragged} column{'s' * (ragged > 1)} where the other rows have "
            f"{width}: {cells.lines[line - first_line][:60]!r}. Correct or delete the line."
        )
    return Block(values[:rows], lines[:rows], cells), line


class _Cells:
    """Text is split only if it is asked for."""

    def __init__(self, text: str, first_line: int, separator: str) -> None:
        self._text, self._first_line, self._separator = text, first_line, separator

    @functools.cached_property
    def lines(self) -> list[str]:
        return self._text.split("\n")

    def __call__(self, line: int) -> list[str]:
        return [*split(self.lines[line - self._first_line], self._separator), ""]
