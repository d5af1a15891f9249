"""NI TDMS: each group of channels is one recording, read a block at a time."""

import logging
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from nptdms import TdmsFile
from numpy.typing import NDArray

from ...common.errors import InputError
from ..record import Channel
from .clock import simplest_rate
from .options import ImportOptions
from .table import NoSignalError, Table, array_blocks, chosen_parts, reading

log = logging.getLogger(__name__)

_FORMAT = "a TDMS file"
_LEAD_IN_BYTES = 28
_BIG_ENDIAN_FLAG = 1 << 6
_PREVIEW = "Decimated Data_Level"  # SignalExpress stores thinned copies beside the recording


def read(file: Path, options: ImportOptions) -> Iterator[Table]:
    # Given a stream, npTDMS does not trust an index file that may be out of date.
    with file.open("rb") as stream:
        with reading(file, _FORMAT):
            stored = TdmsFile.open(stream)
            cut = _is_cut_short(stream, file.stat().st_size)
        groups = {
            group.name: channels
            for group in stored.groups()
            if (channels := [c for c in group.channels() if len(c) and c.dtype.kind in "iufM"])
        }
        if not groups:
            cause = "it is cut short before its first sample" if cut else "no channel has samples"
            raise NoSignalError(f"{file}: holds no usable signal: {cause}.")
        if cut:
            log.warning("%s: is cut short. The samples that are there are imported.", file)
        wanted = chosen_parts(file, list(groups), options.parts)
        for name in options.parts or [name for name in wanted if _PREVIEW not in name] or wanted:
            if empty := [channel.name for channel in stored[name].channels() if not len(channel)]:
                log.warning("%s: left out %s, with no samples.", file, ", ".join(empty))
            yield _table(file, name if len(groups) > 1 else "", groups[name], options)


def _is_cut_short(stream: BinaryIO, size: int) -> bool:
    """Whether the chain of segments misses the end of the file. npTDMS notices only a cut in the samples."""
    position = 0
    while position + _LEAD_IN_BYTES <= size:
        stream.seek(position)
        lead_in = stream.read(_LEAD_IN_BYTES)
        order = ">" if lead_in[4] & _BIG_ENDIAN_FLAG else "<"
        position += _LEAD_IN_BYTES + struct.unpack_from(f"{order}Q", lead_in, 12)[0]
    return position != size


def _table(file: Path, part: str, channels: list[Any], options: ImportOptions) -> Table:
    ignored = {str(choice).casefold() for choice in options.ignore}
    used = [c for n, c in enumerate(channels, 1) if not ignored & {c.name.casefold(), str(n)}] or channels
    steps = {c.properties["wf_increment"] for c in used if c.properties.get("wf_increment", 0) > 0}
    if len(steps) > 1:
        rates = ", ".join(
            f"{c.name} {1 / c.properties['wf_increment']:g}" for c in used if c.properties.get("wf_increment")
        )
        raise InputError(
            f"{file}: its channels have mixed rates ({rates} S/s). Leave some out with --ignore."
        )
    length = min(map(len, used))
    if length < max(map(len, used)):
        log.warning("%s: channels differ in length. All are taken to the shortest, %d samples.", file, length)

    def rows(span: slice) -> NDArray[np.float64]:
        values = np.zeros((len(channels), span.stop - span.start))
        with reading(file, _FORMAT):
            for channel in used:
                values[channels.index(channel)] = _numbers(
                    channel.read_data(span.start, span.stop - span.start)
                )
        return values.T

    columns = tuple(
        Channel("time", "s")
        if c.dtype.kind == "M"
        else Channel(c.name, str(c.properties.get("unit_string", "")))
        for c in channels
    )
    properties = used[0].properties
    start = None
    if isinstance(stamp := properties.get("wf_start_time"), np.datetime64) and _numbers(stamp) > 0:
        start = float(_numbers(stamp)) + properties.get("wf_start_offset", 0.0)  # unset, it is 1904
    # LabVIEW writes a step of 1 for an array that has no timing.
    rate = simplest_rate(float(steps.pop())) if steps - {1.0} else 0.0
    return Table(
        file, columns, array_blocks(rows, length, len(columns)), part, "sample", rate, start, length=length
    )


def _numbers(values: Any) -> Any:
    return (values - np.datetime64(0, "s")) / np.timedelta64(1, "s") if values.dtype.kind == "M" else values
