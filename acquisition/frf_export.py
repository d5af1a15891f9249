"""Writing FRFs for other programs: CSV for spreadsheets, UFF 58 for modal analysis packages."""

import csv
import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..common import units
from ..common.errors import InputError
from ..common.files import StrPath, replacing
from .importers import uff
from .importers.headings import as_spreadsheet_text
from .record import Channel, Record

log = logging.getLogger(__name__)

_QUANTITIES = {"m": 8, "m/s": 11, "m/s^2": 12, "N": 13}  # UFF's specific data types
_ID_WIDTH, _NAME_WIDTH, _UNIT_WIDTH = 80, 10, 20


def check_frf_path(path: StrPath) -> None:
    if Path(path).suffix.lower() not in (".csv", ".uff", ".unv"):
        raise InputError(f"{path}: the name decides the format. End it in .csv, .uff or .unv.")


def write_frfs(
    path: StrPath, records: Sequence[Record], coherence: Sequence[NDArray[Any]] | None = None
) -> list[Path]:
    """Write FRF records as the suffix of `path` says, and return the files.

    A CSV file has one header, so records with other channels go to further files: frf-2.csv and so on.
    `coherence`, one array for each record, goes into CSV only.
    """
    path = Path(path)
    check_frf_path(path)
    if not records or any(record.layout.kind != "frf" for record in records):
        raise InputError(f"{path}: only FRFs can be written. Make them with estimate_frfs.")
    if path.suffix.lower() != ".csv":
        _write_uff(path, records)
        return [path]
    tables: defaultdict[tuple[Channel, ...], list[int]] = defaultdict(list)
    for index, record in enumerate(records):
        tables[record.layout.channels].append(index)
    files = [path, *(path.with_stem(f"{path.stem}-{number}") for number in range(2, len(tables) + 1))]
    for file, indices in zip(files, tables.values(), strict=True):
        _write_csv(file, [records[i] for i in indices], [coherence[i] for i in indices] if coherence else [])
    return files


def _write_csv(path: Path, records: list[Record], coherence: list[NDArray[Any]]) -> None:
    with_coherence = any(np.isfinite(each).any() for each in coherence)
    header = ["frequency [Hz]"]
    for channel in records[0].layout.channels:
        unit = f" [{channel.unit}]" if channel.unit else ""
        parts = [f"real{unit}", f"imaginary{unit}", f"magnitude{unit}", "phase [deg]"]
        header += [f"{channel.name} {part}" for part in parts + ["coherence"] * with_coherence]
    described = {
        "label": [as_spreadsheet_text(record.tags.label) for record in records],
        "specimen": [as_spreadsheet_text(record.tags.specimen) for record in records],
        "window decay [1/s]": [record.layout.window.decay for record in records],
        "record": list(range(1, len(records) + 1)) if len(records) > 1 else [],
    }
    described = {name: cells for name, cells in described.items() if any(cells)}
    header = [*map(as_spreadsheet_text, header), *described]
    # Excel takes text as UTF-8 only after a byte-order mark.
    encoding = "utf-8" if f"{header}{described}".isascii() else "utf-8-sig"
    with replacing(path) as temporary, temporary.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(header)
        for index, record in enumerate(records):
            values = record.values
            parts = [np.real(values), np.imag(values), np.abs(values), np.angle(values, deg=True)]
            parts += [coherence[index]] if with_coherence else []
            numbers = np.stack(parts, axis=1).reshape(-1, values.shape[1]).T
            tail = [cells[index] for cells in described.values()]
            for frequency, row in zip(record.layout.frequency, numbers, strict=True):
                writer.writerow([frequency, *row.tolist(), *tail])


def _write_uff(path: Path, records: Sequence[Record]) -> None:
    import pyuff

    channels = [channel for record in records for channel in record.layout.channels]
    nodes = _nodes([point for channel in channels for point in (channel.point, channel.reference_point)])
    with replacing(path) as temporary:
        file = pyuff.UFF(str(temporary))
        for number, record in enumerate(records, 1):
            for row, channel in enumerate(record.layout.channels):
                fields = _record_fields(record, number) | _channel_fields(channel, nodes)
                file.write_sets(fields | {"data": record.values[row].astype(complex)}, mode="add")


def _nodes(points: list[str]) -> dict[str, tuple[str, int]]:
    """UFF numbers its points. A named one gets a free number, and keeps its name if that fits."""
    nodes = {"": ("NONE", 0)} | {p: ("NONE", int(p)) for p in points if re.fullmatch(r"[1-9][0-9]{0,8}", p)}
    named = [point for point in dict.fromkeys(points) if point not in nodes]
    for number, point in enumerate(named, 1 + max(node for _, node in nodes.values())):
        fits = len(point) <= _NAME_WIDTH and point.isascii() and point.isprintable()
        nodes[point] = point if fits else "NONE", number
        if not fits:
            log.warning("The point %r has no room in UFF and is written as node %d.", point, number)
    return nodes


def _record_fields(record: Record, number: int) -> dict[str, Any]:
    frequency, window, time = np.array(record.layout.frequency), record.layout.window, record.tags.time
    steps = np.diff(frequency)
    return {
        "type": 58,
        "func_type": uff.FRF,
        "id2": _line(record.tags.label, _ID_WIDTH),
        "id3": "NONE" if time is None else datetime.fromtimestamp(time, UTC).strftime(uff.DATE),
        "id4": _line(record.tags.specimen, _ID_WIDTH),
        "id5": uff.OWN_MARK.format(number, window.decay, window.force_seconds),
        "x": frequency,
        "abscissa_spacing": int(np.allclose(steps, steps[0], rtol=1e-6, atol=0)),
        "abscissa_spec_data_type": uff.FREQUENCY,
        "abscissa_axis_units_lab": "Hz",
    }


def _channel_fields(channel: Channel, nodes: dict[str, tuple[str, int]]) -> dict[str, Any]:
    above, _, below = channel.unit.rpartition("/")
    if not units.is_known(below) or not above:
        above, below = channel.unit, ""
    above = re.sub(r"^\(([^()]*)\)$", r"\1", above)
    return {
        "id1": _line(channel.name, _ID_WIDTH),
        **dict(zip(("rsp_ent_name", "rsp_node"), nodes[channel.point], strict=True)),
        **dict(zip(("ref_ent_name", "ref_node"), nodes[channel.reference_point], strict=True)),
        "rsp_dir": _direction(channel.direction),
        "ref_dir": _direction(channel.reference_direction),
        "ordinate_spec_data_type": _QUANTITIES.get(units.to_si(above)[0], 0),
        "orddenom_spec_data_type": _QUANTITIES.get(units.to_si(below)[0], 0),
        "ordinate_axis_units_lab": _line(above, _UNIT_WIDTH),
        "orddenom_axis_units_lab": _line(below, _UNIT_WIDTH),
    }


def _direction(text: str) -> int:
    name = ("-" if "-" in text else "+") + text.strip(" +-").upper()
    return next((code for code, known in uff.DIRECTIONS.items() if known == name), 0)


def _line(text: str, width: int) -> str:
    """One line with single blanks, which cannot pass for the mark that ends a data set."""
    line = " ".join(text.split())
    if len(line) > width:
        raise InputError(f"{text!r} is longer than the {width} characters that UFF has for it. Write CSV.")
    return line or "NONE"
