"""Working out how a text file is laid out: separator, decimal mark, title, names and units."""

import csv
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from ...common.errors import InputError
from ..record import Channel
from .headings import bare_unit, is_unit, parse_heading
from .options import ImportOptions
from .table import NoSignalError, check_width

HEAD_LINES = 1000
_SAMPLE_LINES = 40
_SHEET_ERROR = r"#(N/A|[A-Z/0]+[!?]|#+(?![ #A-Za-z]))"
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*|,\d+)?|[.,]\d+)([eE][-+]?\d+)?")
_MISSING = re.compile(rf"[-+]?(nan|inf|infinity)|n/?a|null|none|{_SHEET_ERROR}", re.IGNORECASE)
_COMMENT = re.compile(rf"\s*(?!{_SHEET_ERROR})[#%]")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_COMMA_NUMBER = re.compile(r"\s*[-+]?\d+(,\d+([eE][-+]?\d+)?)?\s*")
_INTEGER = re.compile(r"[-+]?\d+")


@dataclass(frozen=True)
class Dialect:
    separator: str
    decimal: str
    preamble: str  # everything above the first row of data
    columns: tuple[Channel, ...]


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if '"' in line:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.split(None if separator == " " else separator)


def sniff(text: str, where: object, options: ImportOptions) -> Dialect:
    lines = text.split("\n", HEAD_LINES)[:HEAD_LINES]
    filled = [number for number, line in enumerate(lines) if line.strip(" \t,;|")]
    # A title and a header come first, so the layout is judged from the last lines.
    sample = [lines[n] for n in filled if re.search(r"\d", lines[n])]
    sample = sample[len(sample) // 2 :][-_SAMPLE_LINES:]
    if not sample:
        raise _no_numbers(where)
    check_width(where, max(map(sample[-1].count, ",;\t")) // 2)
    separator = max("\t;|, ", key=lambda separator: _numeric_share(sample, separator))
    rows = [_cells(line, separator) for line in sample]
    width = statistics.mode(len(_trimmed(row)) for row in rows)
    check_width(where, width)
    numeric = [c for c in range(width) if 2 * sum(_is_value(row, c) for row in rows) > len(rows)]
    if not numeric or (separator == " " and 2 * len(numeric) < width and len(filled) < 10):
        raise _no_numbers(where)

    first = _first_data_row([lines[n] for n in filled], separator, numeric)
    above = [(n + 1, lines[n]) for n in filled[:first]]
    paired = separator == "," and width == 2 and all(map(_COMMA_NUMBER.fullmatch, sample))
    if paired and _is_one_column(sample, above, f"{where}, line {filled[first] + 1}", options):
        separator, width, rows = ";", 1, [[line.strip()] for line in sample]
    columns = _columns(above, separator, width, max(map(len, rows)), where, options)
    preamble = "".join(line + "\n" for line in lines[: filled[first]])
    return Dialect(separator, options.decimal or _decimal(rows, separator, where), preamble, columns)


def _no_numbers(where: object) -> NoSignalError:
    return NoSignalError(f"{where}: holds no usable signal: no rows of numbers were found in it.")


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in split(line, separator)]


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((position + 1 for position, cell in enumerate(cells) if cell), default=0)]


def _is_value(cells: Sequence[str], column: int) -> bool:
    return column < len(cells) and bool(_NUMBER.fullmatch(cells[column]) or _MISSING.fullmatch(cells[column]))


def _numeric_share(lines: list[str], separator: str) -> float:
    if separator != " " and 2 * sum(separator in line for line in lines) <= len(lines):
        return -1.0
    cells = [cell for line in lines for cell in _cells(line, separator) if cell]
    share = sum(_is_value([cell], 0) for cell in cells) / max(1, len(cells))
    # Commas and blanks also occur inside cells; the other separators do not.
    return share + (share > 0 and separator in "\t;|")


def _first_data_row(lines: list[str], separator: str, numeric: list[int]) -> int:
    def mostly_numbers(line: str) -> bool:
        cells = [cell for cell in _cells(line, separator) if cell]
        if _COMMENT.match(line) or (not _is_value(cells, 0) and _counts_columns(cells[1:])):  # time,1,2
            return False
        return 2 * sum(_is_value([cell], 0) for cell in cells) > len(cells)

    def complete(line: str) -> bool:
        cells = _cells(line, separator)
        return not _COMMENT.match(line) and all(_is_value(cells, c) for c in numeric)

    first = next((n for n, line in enumerate(lines) if complete(line)), len(lines) - 1)
    # A damaged first row is data to report, not a title to skip.
    while first and mostly_numbers(lines[first - 1]):
        first -= 1
    if first == 0 and len(lines) > 1 and _counts_columns(_cells(lines[0], separator)):
        following = [cell for line in lines[1:5] for cell in _cells(line, separator)]
        return int(any(_NUMBER.fullmatch(cell) and not _INTEGER.fullmatch(cell) for cell in following))
    return first


def _counts_columns(cells: list[str]) -> bool:
    """0,1,2 is the header that pandas gives to an array."""
    names = [cell for cell in cells if cell]
    return len(names) > 1 and names in ([str(n + base) for n in range(len(names))] for base in (0, 1))


def _is_one_column(
    sample: list[str], above: list[tuple[int, str]], where: str, options: ImportOptions
) -> bool:
    """Whether 12,5 is one number or two."""
    if options.decimal:
        return options.decimal == ","
    if options.columns:
        return len(options.columns) == 1
    if above:
        return "," not in above[-1][1]
    if any(re.search(r"-0,|,0\d", line) for line in sample):
        return True
    raise InputError(
        f"{where}: {sample[0].strip()!r} could be one number or two. Give --decimal , or --decimal ."
    )


def _decimal(rows: list[list[str]], separator: str, where: object) -> str:
    numbers = [cell for row in rows for cell in row if _NUMBER.fullmatch(cell)]
    commas, points = ([cell for cell in numbers if mark in cell] for mark in ",.")
    marked = commas if len(commas) > len(points) else points
    could_group = marked is commas or separator == ";"
    if marked and could_group and len(marked) < len(numbers) and all(map(_GROUPED.fullmatch, marked)):
        raise InputError(
            f"{where}: {marked[0]!r} could have a decimal mark or a thousands separator. "
            "Give the decimal mark with --decimal, or save the file without thousands separators."
        )
    return "," if marked is commas else "."


def _columns(
    above: list[tuple[int, str]], separator: str, width: int, room: int, where: object, options: ImportOptions
) -> tuple[Channel, ...]:
    """From the lines above the data. Rows have `width` cells, or `room` with the empty ones at the end."""
    unnamed = (Channel(""),) * width
    if not above:
        return unnamed
    *earlier, names = [_headings(line, separator, width) for _, line in above[-2:]]
    number, line = above[-1]
    units: list[str] = []
    if earlier and width <= len(earlier[0]) <= room and len(names) <= room and _are_units(names, earlier[0]):
        names, units = earlier[0], [bare_unit(cell) for cell in names]
    commented = _COMMENT.match(line)
    is_row = any(_NUMBER.fullmatch(name) and not _INTEGER.fullmatch(name) for name in names)
    if not width <= len(names) <= room or is_row:
        if len(names) < 2 or commented or (options.columns and not is_row):
            return unnamed
        raise InputError(
            f"{where}, line {number}: {line.strip()[:60]!r} is neither a header for the {width} columns "
            "below it nor a row of numbers. Correct it or, if it is a title, start it with #."
        )
    if _counts_columns(names):
        return (Channel(""),) * len(names)
    units += [""] * len(names)
    return tuple(parse_heading(name, unit) for name, unit in zip(names, units, strict=False))


def _headings(line: str, separator: str, width: int) -> list[str]:
    line = line.lstrip("#% ")
    if separator == " " and width == 1:
        return [line.strip().strip('"')]
    cells = _trimmed(_cells(line, separator))
    if separator == " " and len(cells) > width:
        return re.findall(r"\S+(?:\s+[(\[][^)\]]*[)\]])?", line)
    return cells


def _are_units(cells: list[str], names: list[str]) -> bool:
    known = sum(is_unit(cell) or cell[:1] in tuple("([") for cell in cells)
    return 2 * known >= sum(map(bool, cells)) and cells != names
