"""A sensor hook that plays a data set, so that a node in QEMU has something to judge."""

import math
from itertools import islice
from pathlib import Path

import numpy as np

from ...acquisition.dataset import DataSet, open_data
from ...common.errors import InputError
from ...common.files import StrPath
from .. import c_text
from ..export import Export
from ..plan import scale_unit
from ..replay import replay_sensor, stimuli
from .image import render

_MOST_BYTES = 128 * 1024
_FASTEST_TICK = 200  # Hz; more would only keep QEMU busy


def write_playback(export: Export, data: DataSet | StrPath, hook: Path) -> Path:
    """It loops over the first records, up to 128 kB."""
    sensor, inputs = replay_sensor(export), export.model.inputs
    if sensor is None:
        raise InputError(f"{export.folder}: takes features, not samples, so no records can be played to it.")
    record_bytes = inputs.length * len(inputs.channels) * (2 if export.count_bits == 16 else 4)
    records = list(islice(stimuli(export, open_data(data), sensor), max(1, _MOST_BYTES // record_bytes)))
    counts = np.concatenate([record.values for record in records])
    units = inputs.units if scale_unit(export.model) == 1 else ["g"] * len(inputs.units)
    samples_per_tick = math.ceil(inputs.rate / _FASTEST_TICK)
    text = render(
        "playback.c",
        channels=list(zip(inputs.channels, units, sensor.scales, strict=True)),
        full_scale=2 ** (export.count_bits - 1) - 1,
        rate=float(inputs.rate),
        tick_hz=inputs.rate / samples_per_tick,
        samples_per_tick=samples_per_tick,
        length=inputs.length,
        counts=c_text.table("counts", "", counts.ravel(), counts.dtype.str),
        conditions=np.nan_to_num([record.condition for record in records]).tolist(),
    )
    hook.write_text(text, encoding="utf-8")
    return hook
