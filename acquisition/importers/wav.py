"""WAV. Integer samples are scaled so that full scale is 1, whatever their width."""

import logging
import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import wavfile

from ..record import Channel
from .options import ImportOptions
from .table import Table, array_blocks, check_fits_memory, reading

log = logging.getLogger(__name__)


def read(file: Path, options: ImportOptions) -> Iterator[Table]:
    with reading(file, "a WAV file"), warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            rate, stored = wavfile.read(file, mmap=True)
        except ValueError:  # 24-bit samples cannot be mapped, nor can a file that is cut short
            check_fits_memory(file, 3 * file.stat().st_size)
            rate, stored = wavfile.read(file)
    if any("EOF" in str(warning.message) for warning in warned):
        log.warning("%s: is cut short. The samples that are there are imported.", file)
    width = math.prod(stored.shape[1:])
    integer = stored.dtype.kind in "iu"
    scale = 2.0 ** (8 * stored.itemsize - 1) if integer else 1.0

    def rows(span: slice) -> NDArray[Any]:
        if isinstance(stored, np.memmap):  # pages read through the map would stay in memory
            first, count = stored.offset + span.start * width * stored.itemsize, span.stop - span.start
            values = np.fromfile(file, stored.dtype, count * width, offset=first)
        else:
            values = stored[span]
        return values.reshape(-1, width) / scale - (stored.dtype.kind == "u")

    columns = (Channel("", full_scale=1.0 if integer else None),) * width
    yield Table(
        file,
        columns,
        array_blocks(rows, len(stored), width),
        row_word="sample",
        rate=float(rate),
        length=len(stored),
    )
