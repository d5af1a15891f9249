"""The model file: a zip of one JSON description and plain .npy arrays. Opening it runs no code."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..common.errors import InputError
from ..common.files import StrPath, replacing
from ..common.limits import MAX_MODEL_BYTES, check_limit
from ..dsp.mahalanobis import BandBaseline
from .model import Model
from .stages.classifiers import KernelMachine, Layer, Mixture, Network, Split
from .stages.compensation import Compensation
from .stages.features import BandLevels, Bands, NoveltyBands
from .stages.gate import Gate
from .stages.inputs import Inputs
from .stages.projection import Projection
from .stages.sensor_checks import SensorChecks
from .stages.spectra import Spectra

FORMAT = "edgeshm-model"
FORMAT_VERSION = 1
_DESCRIPTION = "model.json"

# With ModalFeatures, the only things that a file can ask to have built.
_STAGES = {
    stage.__name__: stage
    for stage in (
        *(Model, Inputs, SensorChecks, Spectra, Bands, BandLevels, NoveltyBands, BandBaseline),
        *(Compensation, Projection, Layer, Network, Mixture, KernelMachine, Split, Gate),
    )
}


def check_model_path(path: StrPath) -> None:
    """Refuse to write a model over a folder, or over a file that is no model."""
    target = Path(path)
    if target.is_dir() or (target.exists() and target.stat().st_size and not _starts_as_model(target)):
        raise InputError(f"{path}: exists and is not a model file. Choose another name for the model.")


def _starts_as_model(path: Path) -> bool:
    with path.open("rb") as file:
        return _DESCRIPTION.encode() in file.read(64)


def save_model(model: Model, path: StrPath) -> None:
    check_model_path(path)
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in _members(model).items():
            # A bare ZipInfo has a fixed date, so that equal models give equal files.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def load_model(path: StrPath) -> Model:
    if not Path(path).is_file():
        raise InputError(f"{path}: no model file here. Make one with `edgeshm train`.")
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            check_limit(path, "bytes unpacked", size, MAX_MODEL_BYTES, "It is not an edgeshm model.")
            description = json.loads(archive.read(_DESCRIPTION))
            if description["format"] != FORMAT or description["model"]["stage"] != Model.__name__:
                raise KeyError("format")
            if description["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path}: written by a newer edgeshm. Upgrade edgeshm to open it.")
            return _decode(description["model"], archive)
    except InputError:
        raise
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
        *(LookupError, ValueError, TypeError, MemoryError),
    ) as error:
        raise InputError(
            f"{path}: damaged, or not an edgeshm model. Restore it from a copy or train again."
        ) from error


def open_model(model: Model | StrPath) -> Model:
    return model if isinstance(model, Model) else load_model(model)


def model_hash(model: Model) -> str:
    """16 hexadecimal digits that change if anything in the model does."""
    return hashlib.sha256(b"".join(_members(model).values())).hexdigest()[:16]


def _members(model: Model) -> dict[str, bytes]:
    arrays: dict[str, bytes] = {}
    description = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "model": _encode(model, "model", arrays),
    }
    return {_DESCRIPTION: json.dumps(description, indent=1).encode(), **arrays}


def _encode(value: Any, name: str, arrays: dict[str, bytes]) -> Any:
    if is_dataclass(value):
        parts = {f.name: _encode(getattr(value, f.name), f"{name}/{f.name}", arrays) for f in fields(value)}
        return {"stage": type(value).__name__, "fields": parts}
    if isinstance(value, np.ndarray):
        content = io.BytesIO()
        np.save(content, np.asarray(value, order="C"), allow_pickle=False)
        arrays[f"{name}.npy"] = content.getvalue()
        return {"array": f"{name}.npy"}
    if isinstance(value, tuple):
        return [_encode(item, f"{name}/{index}", arrays) for index, item in enumerate(value)]
    if isinstance(value, dict):
        return {"data": value}
    return value.item() if isinstance(value, np.generic) else value


def _stage(name: str) -> type:
    if name != "ModalFeatures":
        return _STAGES[name]
    # Modal analysis is slow to import, and few models need it.
    from .modal_features import ModalFeatures

    return ModalFeatures


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, archive) for item in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return np.load(io.BytesIO(archive.read(value["array"])), allow_pickle=False)
    if "data" in value:
        return value["data"]
    return _stage(value["stage"])(**{name: _decode(part, archive) for name, part in value["fields"].items()})
