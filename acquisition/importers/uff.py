"""Universal File Format, data sets 58 and 58b: time responses and FRFs.

Read here, not by pyuff, which takes padding for samples and passes over a last function that is cut short.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError
from ..record import Channel, Window
from .clock import simplest_rate
from .headings import repair_square
from .options import ImportOptions
from .table import NoSignalError, Table, array_blocks, check_fits_memory, chosen_parts, reading

log = logging.getLogger(__name__)

DIRECTIONS = {
    sign * code: f"{mark}{axis}"
    for code, axis in enumerate(["X", "Y", "Z", "RX", "RY", "RZ"], 1)
    for sign, mark in ((1, "+"), (-1, "-"))
}
GENERAL, TIME_RESPONSE, FRF = 0, 1, 4  # function types
FORCES, TIME, FREQUENCY = (9, 13), 17, 18  # specific data types
DATE = "%d-%b-%y %H:%M:%S"
# ID line 5 of the files that we write. Lines 2 and 4 then hold the label and the specimen.
OWN_MARK = "edgeshm record {}, window decay {:.12g} force {:.12g}"
_OWN_MARK = re.compile(r"edgeshm record (\d+), window decay (\S+) force (\S+)")
_OTHER_TYPES = {
    2: "auto spectra",
    3: "cross spectra",
    6: "coherence",
    9: "power spectral densities",
    12: "spectra",
}


@dataclass(frozen=True)
class _Function:
    kind: int
    ids: list[str]
    channel: Channel
    axis: NDArray[np.float64] | tuple[float, float]  # every value, or the first and the step
    values: NDArray[Any]

    @property
    def group(self) -> tuple[object, ...]:
        axis = self.axis if isinstance(self.axis, tuple) else self.axis.tobytes()
        return self.kind, len(self.values), axis, self.ids[4] if _OWN_MARK.fullmatch(self.ids[4]) else ""


def read(file: Path, options: ImportOptions) -> Iterator[Table]:
    check_fits_memory(file, 2 * file.stat().st_size)
    with reading(file, "a UFF file"), file.open("rb") as stream:
        functions = list(_functions(file, stream, options.encoding))
    kinds = {"time": TIME_RESPONSE, "frf": FRF}
    present = [name for name, kind in kinds.items() if any(f.kind == kind for f in functions)]
    others = ", ".join(
        sorted(
            {
                _OTHER_TYPES.get(f.kind, f"functions of type {f.kind}")
                for f in functions
                if f.kind not in kinds.values()
            }
        )
    )
    if not present:
        held = f"only {others}" if others else "no functions (data set 58)"
        raise NoSignalError(f"{file}: holds no usable signal: it has {held}, and no time response or FRF.")
    wanted = chosen_parts(file, present, options.parts)
    if len(wanted) > 1:
        raise InputError(
            f"{file}: holds both time responses and FRFs. Choose with --part time or --part frf."
        )
    if others:
        log.warning("%s: left out its %s.", file, others)

    # Functions on one axis are the channels of one record, until a channel comes round again.
    records: dict[tuple[object, ...], list[_Function]] = {}
    repeats: Counter[tuple[object, ...]] = Counter()
    for function in functions:
        if function.kind == kinds[wanted[0]]:
            repeats[function.group, function.channel] += 1
            records.setdefault((function.group, repeats[function.group, function.channel]), []).append(
                function
            )
    for number, record in enumerate(records.values(), 1):
        yield _table(file, record, f"record {number}" if len(records) > 1 else "")


def _table(file: Path, functions: list[_Function], part: str) -> Table:
    first, channels = functions[0], [function.channel for function in functions]
    if len({channel.name for channel in channels} - {""}) < len(channels):
        channels = [replace(channel, name=_place_name(channel)) for channel in channels]
    columns, rate, frequency = [function.values for function in functions], 0.0, None
    if first.kind == FRF:
        even = isinstance(first.axis, tuple)
        frequency = (
            first.axis[0] + first.axis[1] * np.arange(len(first.values)) if even else np.asarray(first.axis)
        )
    elif not isinstance(first.axis, tuple):
        channels, columns = [Channel("time", "s"), *channels], [first.axis, *columns]
    elif first.axis[1] > 0:
        rate = simplest_rate(first.axis[1])
    blocks = array_blocks(
        lambda rows: np.stack([c[rows] for c in columns], 1), len(first.values), len(columns)
    )
    table = Table(file, tuple(channels), blocks, part, "sample", rate, _date(first.ids[2]), frequency)
    if own := _OWN_MARK.fullmatch(first.ids[4]):
        table.label, table.specimen = first.ids[1], first.ids[3]
        table.window = Window(float(own[2]), float(own[3]))
    return table


def _place_name(channel: Channel) -> str:
    reference = channel.reference_point + channel.reference_direction
    return channel.point + channel.direction + (f"/{reference}" if channel.reference_point else "")


def _date(text: str) -> float | None:
    with suppress(ValueError):
        return datetime.strptime(text, DATE).replace(tzinfo=UTC).timestamp()


def _functions(file: Path, stream: BinaryIO, encoding: str) -> Iterator[_Function]:
    for line in stream:
        if line.strip() != b"-1":
            continue
        opening = stream.readline()
        if opening[:6].strip() != b"58":
            _until_end(stream)
            continue
        header = [repair_square(stream.readline().decode(encoding, "replace")) for _ in range(11)]
        yield _function(file, opening, header, stream)


def _until_end(stream: BinaryIO) -> list[bytes]:
    lines = []
    for line in stream:
        if line.rstrip() == b"    -1":
            return lines
        lines.append(line.rstrip(b"\r\n"))
    raise ValueError("it ends in the middle of a data set")


def _function(file: Path, opening: bytes, header: list[str], stream: BinaryIO) -> _Function:
    place, form, abscissa, ordinate, denominator = header[5:10]
    ordinate_type, count, even = int(form[:10]), int(form[10:20]), int(form[20:30]) == 1
    if ordinate_type not in (2, 4, 5, 6):
        raise ValueError(f"{ordinate_type} is not an ordinate data type")
    is_complex, double = ordinate_type in (5, 6), ordinate_type in (4, 6)
    per_point = 1 + is_complex + (not even)
    if opening[6:7].lower() == b"b":
        numbers = _binary(file, opening, stream, count * per_point, double)
    else:
        widths = ([13] * (not even) + [20] * (1 + is_complex)) * (4 // per_point) if double else [13] * 6
        numbers = _ascii(_until_end(stream), widths, count * per_point)
    if len(numbers) < count * per_point:
        raise ValueError(f"a function declares {count} values and holds {len(numbers) // per_point}")
    points = numbers.reshape(count, per_point)

    kind, own = int(place[:5]), bool(_OWN_MARK.match(header[4]))
    if kind == GENERAL and int(abscissa[:10]) == TIME:
        kind = TIME_RESPONSE
    unit, per = _text(ordinate[47:67]), _text(denominator[47:67]) if kind == FRF else ""
    channel = Channel(
        name=_text(header[0]),
        unit=f"({unit})/{per}" if per and "/" in unit else f"{unit}/{per}" if per and unit else unit,
        role="force" if kind == TIME_RESPONSE and int(ordinate[:10]) in FORCES else "response",
        point=_point(place[31:41], place[41:51], own),
        direction=DIRECTIONS.get(int(place[51:55]), ""),
        reference_point=_point(place[56:66], place[66:76], own) if kind == FRF else "",
        reference_direction=DIRECTIONS.get(int(place[76:80]), "") if kind == FRF else "",
    )
    return _Function(
        kind,
        [_text(line) for line in header[:5]],
        channel,
        (float(form[30:43]), float(form[43:56])) if even else points[:, 0],
        points[:, -2] + 1j * points[:, -1] if is_complex and kind == FRF else points[:, int(not even)],
    )


def _ascii(lines: list[bytes], widths: list[int], count: int) -> NDArray[np.float64]:
    """The first `count` of the fixed-width fields. What follows them is padding."""
    rows = np.array([line.replace(b"D", b"E") for line in lines if line], f"S{sum(widths)}")
    fields = rows.view([(str(number), f"S{width}") for number, width in enumerate(widths)])
    cells = np.stack([fields[str(number)] for number in range(len(widths))], axis=1).ravel()[:count]
    return cells[np.strings.strip(cells) != b""].astype(np.float64)


def _binary(file: Path, opening: bytes, stream: BinaryIO, count: int, double: bool) -> NDArray[Any]:
    if int(opening[13:19]) != 2:
        raise ValueError("its numbers are not IEEE 754")
    kind = np.dtype(f"{'<' if int(opening[7:13]) == 1 else '>'}f{8 if double else 4}")
    data = stream.read(min(count * kind.itemsize, file.stat().st_size))
    # The closing mark may follow the bytes, and their padding, on the same line.
    if not any(line.rstrip().endswith(b"    -1") for line in stream):
        raise ValueError("it ends in the middle of a data set")
    return np.frombuffer(data, kind, len(data) // kind.itemsize)


def _text(field: str) -> str:
    return "" if field.strip().upper() == "NONE" else field.strip()


def _point(entity: str, node: str, own: bool) -> str:
    """In our own files, a point that has a name has a number only because the format needs one."""
    parts = [part for part in (_text(entity), str(int(node) or "")) if part]
    if len(parts) == 2 and re.match(rf"{parts[1]}(?![0-9])", parts[0]):  # the name only repeats it, as 12+Z
        return parts[1]
    return ":".join(parts[:1] if own else parts)
