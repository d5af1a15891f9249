"""Writing a model as a folder of C, and opening such a folder."""

import json
import logging
import re
from dataclasses import dataclass
from pathlib import Path

from ..common.errors import InputError
from ..common.files import StrPath, replacing
from ..models.model import Model
from ..models.model_file import load_model, open_model, save_model
from .c_text import identifier
from .generate import MODEL_FILE, generate, summary
from .plan import make_plan, takes_samples
from .targets import Target, find_target

log = logging.getLogger(__name__)

_MANIFEST = "export.json"


@dataclass(frozen=True, eq=False)
class Export:
    """A folder of C. `name` prefixes its files and every name in its header."""

    folder: Path
    name: str
    target: Target
    model: Model
    count_bits: int
    weight_bits: int | None  # of its networks, if it has any

    @property
    def source(self) -> Path:
        return self.folder / f"{self.name}.c"

    @property
    def takes_samples(self) -> bool:
        return takes_samples(self.model)


def export_model(
    model: Model | StrPath,
    target: Target | str,
    folder: StrPath,
    *,
    name: str | None = None,
    count_bits: int = 16,
    max_block: int | None = None,
    weight_bits: int | None = None,
) -> Export:
    """Write C for `target` into `folder`, replacing an earlier export there.

    `name` is by default the model file's, or else the folder's. `count_bits` is 16, or 24 for int32 counts.
    `max_block` is the most frames pushed between two calls of process. `weight_bits` is 8 or 16; by
    default it is 8 unless that changes verdicts.
    """
    folder, target = Path(folder), find_target(target)
    if name is None:
        name = identifier(folder.resolve().name if isinstance(model, Model) else Path(model).stem)
    _check_name(name)
    if weight_bits not in (None, 8, 16):
        raise InputError(f"weights have 8 or 16 bits, not {weight_bits}")
    model = open_model(model)
    plan = make_plan(model, target, count_bits=count_bits, max_block=max_block, weight_bits=weight_bits)
    files = generate(plan, name)
    weight_bits = plan.networks[0].reference.weight_bits if plan.networks else None
    manifest = {"name": name, "target": target.name, "count_bits": count_bits, "weight_bits": weight_bits}

    stale = _earlier_files(folder, [*files, MODEL_FILE]) - set(files)
    # The manifest goes first, so that a folder left half written is still known as an export.
    for file, text in {
        _MANIFEST: json.dumps({**manifest, "files": list(files)}, indent=1) + "\n",
        **files,
    }.items():
        with replacing(folder / file) as temporary:
            temporary.write_text(text, encoding="utf-8", newline="\n")
    save_model(model, folder / MODEL_FILE)
    for file in stale:
        (folder / file).unlink(missing_ok=True)

    log.info("%s", summary(plan, name))
    if plan.front is None:
        log.info(
            "This model exports from its features onward: the node takes them through %s_classify.", name
        )
    return Export(folder, name, target, model, count_bits, weight_bits)


def open_export(folder: Export | StrPath) -> Export:
    if isinstance(folder, Export):
        return folder
    folder = Path(folder)
    if not (folder / _MANIFEST).is_file():
        raise InputError(f"{folder}: no export here. Make one with `edgeshm export`.")
    manifest = _read_manifest(folder)
    model, target = load_model(folder / MODEL_FILE), find_target(manifest["target"])
    return Export(folder, manifest["name"], target, model, manifest["count_bits"], manifest["weight_bits"])


def _read_manifest(folder: Path) -> dict:
    try:
        stored = json.loads((folder / _MANIFEST).read_text(encoding="utf-8"))
        _check_name(stored["name"])
        files = [Path(file).name for file in stored["files"]]
        fields = {"target": str(stored["target"]), "count_bits": int(stored["count_bits"]), "files": files}
        return {"name": stored["name"], "weight_bits": stored["weight_bits"], **fields}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder / _MANIFEST}: damaged. Export the model again, into a new folder."
        ) from error


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name):
        raise InputError(f"the name {name!r} cannot prefix C names; try {identifier(name)!r}")


def _earlier_files(folder: Path, wanted: list[str]) -> set[str]:
    """What an earlier export wrote here. Any other file is the user's, and is never replaced."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file. Name a folder for the export.")
    earlier = set(_read_manifest(folder)["files"]) if (folder / _MANIFEST).exists() else set()
    for file in wanted:
        ours = file in earlier or (file == MODEL_FILE and earlier)
        if not ours and (folder / file).exists():
            raise InputError(
                f"{folder / file}: is not from an export, and would be replaced. Choose another folder."
            )
    return earlier
