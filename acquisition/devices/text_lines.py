"""Samples from a sketch that prints a line for each. Only whole lines of the usual shape are believed."""

import re
from collections.abc import Iterator

import numpy as np

from .base import Array, GapError

PROBE_LINES = 32
_LONGEST_LINE = 2**16

_NUMBER = rb"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,2})?"
# A digit inside a name, as in "a1:0.52", is not a number.
_FIELD = re.compile(rb"(?<![\w.])(" + _NUMBER + rb")")


class TextLines:
    """Learns the shape of a line from the stream, then parses in bulk into columns x samples."""

    def __init__(self, probe: list[bytes], counter: bool | None, expected_columns: int) -> None:
        """`probe` is `PROBE_LINES` lines of one shape. `counter=None` takes a spare, rising first column."""
        self._decimal_comma = _has_decimal_comma(probe[0])
        fields = [_FIELD.findall(self._with_points(line)) for line in probe]
        between = _between(probe[0])
        numbers = [_number_pattern(column) for column in zip(*fields, strict=True)]
        shape = b"".join(_loose(text) + number for text, number in zip(between, [*numbers, b""], strict=True))
        self._line = re.compile(rb"^(?:" + shape + rb"|.*)$", re.MULTILINE)

        steps = np.diff([float(row[0]) for row in fields])
        usual = float(np.median(steps))
        steady = (
            usual > 0 and np.mean(np.abs(steps - usual) <= max(0.25 * usual, 1 if usual >= 1 else 0)) > 0.9
        )
        self.has_counter = (
            (steady and len(numbers) > max(expected_columns, 1)) if counter is None else counter
        )
        self.columns = len(numbers) - self.has_counter
        # A clock in whole milliseconds steps unevenly; a count of samples does not.
        regular = steps[np.abs(steps - usual) <= max(0.25 * usual, 1)]
        self._step = float(regular.mean()) if len(regular) else usual
        uneven = usual >= 1 and np.mean(regular != usual) > 0.1
        self._slack = max(0.5 * self._step, 1.0 if uneven else 0.0)
        self._rest = b""
        self._held = np.empty((0, len(numbers)))

    def feed(self, received: bytes) -> Iterator[Array | GapError]:
        text, newline, rest = (self._rest + received).rpartition(b"\n")
        self._rest = rest[-_LONGEST_LINE:]
        if not newline:
            return
        found = self._line.findall(self._with_points(text))
        if self._held.shape[1] == 1:
            found = [(field,) for field in found]
        lines = text.split(b"\n")
        bad = [index for index, fields in enumerate(found) if not fields[0]]
        start = 0
        for end in [*bad, len(found)]:
            if end > start:
                yield from self._samples(np.array(found[start:end], float))
            # With a counter, the next good line tells whether this one held a sample.
            if end < len(found) and not self.has_counter and lines[end].strip():
                self._held = self._held[:0]
                yield GapError(f"a damaged line came from the sensor: {lines[end][:60].strip()!r}")
            start = end + 1

    def _samples(self, rows: Array) -> Iterator[Array | GapError]:
        """A line counts only once the next follows: a loss across lines can leave a well-formed one."""
        rows = np.vstack([self._held, rows])
        self._held, start = rows[-1:], 0
        if self.has_counter:
            steps = np.diff(rows[:, 0])
            for bits in (8, 16, 32):
                wrapped = (steps < 0) & (np.abs(steps + 2**bits - self._step) <= self._slack)
                steps[wrapped] += 2**bits
            for jump in np.flatnonzero(np.abs(steps - self._step) > self._slack):
                yield rows[start:jump, 1:].T
                before, after = rows[jump : jump + 2, 0]
                yield GapError(
                    f"samples were lost: the sensor's counter went from {before:.12g} to {after:.12g}"
                )
                start = jump + 1
        yield rows[start:-1, int(self.has_counter) :].T

    def _with_points(self, text: bytes) -> bytes:
        return text.replace(b",", b".") if self._decimal_comma else text


def find_probe(received: bytes) -> tuple[list[bytes], bytes] | None:
    """The first run of lines of one shape, and all bytes from there on. The very first line may be cut."""
    lines = received.split(b"\n")
    run: list[int] = []
    shape = None
    for index in range(1, len(lines) - 1):
        if not lines[index].strip():
            continue
        this = [text.strip() for text in _between(lines[index])]
        run, shape = [*run, index] if this == shape else [index], this
        if len(run) == PROBE_LINES and len(shape) > 1:
            return [lines[each] for each in run], b"\n".join(lines[run[0] :])
    return None


def _has_decimal_comma(line: bytes) -> bool:
    return bool(re.search(rb"\d[;\t]\s*[-+]?\d|\d +[-+]?\d", line)) and b"." not in line and b", " not in line


def _between(line: bytes) -> list[bytes]:
    """The text around the numbers of a line."""
    return _FIELD.split(line.replace(b",", b".") if _has_decimal_comma(line) else line)[::2]


def _loose(text: bytes) -> bytes:
    blank = rb"[ \t\r]*+"
    return blank + b"".join(re.escape(word) + blank for word in text.split())


def _number_pattern(examples: tuple[bytes, ...]) -> bytes:
    """Trailing zeros show a fixed number of decimals, and then a number that lost one can be told."""
    decimals = {len(match[1]) if (match := re.fullmatch(rb"-?\d+\.(\d+)", each)) else 0 for each in examples}
    fixed = len(decimals) == 1 and min(decimals) > 1 and any(each.endswith(b"0") for each in examples)
    number = rb"-?\d+\.\d{%d}" % min(decimals) if fixed else _NUMBER
    return rb"((?>" + number + rb"))(?![\d.+-])"
