"""One self-contained HTML file for a data set, a model or an export."""

import logging
from datetime import date
from pathlib import Path

from ..acquisition.dataset import DataSet, open_data, record_files
from ..common.errors import InputError
from ..common.files import StrPath, replacing
from ..firmware_export.export import Export, open_export
from ..firmware_export.generate import MODEL_FILE
from ..firmware_export.verification import Verification, verify
from ..models.model import Model
from ..models.model_file import load_model, model_hash
from ..models.prediction import predict
from . import model_sections, node_section
from .data_sections import data_sections
from .document import GENERATOR, Section, page_style, render
from .result_sections import result_sections

log = logging.getLogger(__name__)


def write_report(
    path: DataSet | Model | Export | StrPath,
    output: StrPath,
    data: DataSet | StrPath | None = None,
    *,
    title: str = "",
    note: str = "",
    verification: Verification | None = None,
) -> Path:
    """Report on a data set, a model or an export folder. `note` stands out at the top.

    A model is scored on `data`, and an export is also verified on it, on an emulated core. To save doing
    that twice, pass the `verification` of this model on that data.
    """
    output, subject = Path(output), _open(path)
    _check_output(output)
    with page_style():
        if isinstance(subject, DataSet):
            if data is not None or verification is not None:
                raise InputError(
                    f"{subject.path}: is a data set, so it cannot score another. Name the model first."
                )
            kind, sections = "Measurement report", data_sections(subject)
            lead = "What was recorded, and how the recorded states of the structure differ."
        else:
            model, export = (subject.model, subject) if isinstance(subject, Export) else (subject, None)
            sections = _model_sections(model, export, None if data is None else open_data(data), verification)
            kind, lead = "Monitoring model report", model_sections.purpose(model)
        name = title or ("Model" if isinstance(path, Model) else _place(path).resolve().name)
        page = render(sections, title=name, kind=kind, date=date.today().isoformat(), note=note, lead=lead)
    with replacing(output) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return output


def _model_sections(
    model: Model, export: Export | None, data: DataSet | None, verification: Verification | None
) -> list[Section]:
    if verification is not None and model_hash(verification.export.model) != model_hash(model):
        raise InputError(
            f"{verification.export.folder}: its verification is of another model. Verify this one."
        )
    if verification is None and export is not None and data is not None:
        verification = verify(export, data)
    if verification is not None:
        predictions, node = verification.host, node_section.verified(verification)
        if failure := verification.failure():
            log.warning("The report says that the export fails verification: %s", failure)
    else:
        predictions, node = (
            [] if data is None else predict(model, data),
            node_section.estimated(model, export),
        )
    return [
        model_sections.measured(model, data),
        model_sections.reading(model, data),
        *result_sections(model, predictions, data),
        node,
        model_sections.training(model),
    ]


def _open(subject: DataSet | Model | Export | StrPath) -> DataSet | Model | Export:
    if isinstance(subject, DataSet | Model | Export):
        return subject
    path = Path(subject)
    if path.is_file():
        return load_model(path)
    if record_files(path):
        return DataSet(path)
    if (path / MODEL_FILE).is_file():
        return open_export(path)
    raise InputError(f"{path}: no data set, model or export here. Make one with import, train or export.")


def _place(subject: DataSet | Export | StrPath) -> Path:
    if isinstance(subject, DataSet):
        return subject.path
    return subject.folder if isinstance(subject, Export) else Path(subject)


def _check_output(output: Path) -> None:
    """Only an earlier report is replaced."""
    if output.is_file():
        with output.open("rb") as file:
            start = file.read(256)
        if not start or GENERATOR.encode() in start:
            return
    if output.exists():
        raise InputError(f"{output}: exists and is not a report. Choose another name, such as report.html.")
