from pathlib import Path
from typing import Annotated

import typer
from typer import Option


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, or folders of them.")],
    output: Annotated[Path, Option("-o", "--output", metavar="DATA", help="The data set to make or add to.")],
    rate: Annotated[
        float | None, Option(metavar="HZ", help="Samples a second, if the files do not say.")
    ] = None,
    label: Annotated[str | None, Option(metavar="NAME", help="In place of the folders' names.")] = None,
    record_length: Annotated[int | None, Option(metavar="N", help="Cut into records of N samples.")] = None,
    force: Annotated[
        str | None, Option(metavar="CHANNEL", help="The force: its name, or number from 1.")
    ] = None,
    unit: Annotated[
        str | None, Option("--unit", metavar="UNIT", help="Of responses that state none, such as g.")
    ] = None,
    specimen: Annotated[str | None, Option(metavar="NAME", help="Which structure was measured.")] = None,
    condition: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUE|COLUMN",
            help="A slow condition: temperature=21.5, or a column that holds one.",
        ),
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="A,B,...", help='Name every column: "time (ms),x (g)".')
    ] = None,
    ignore: Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave a column out.")] = None,
    features: Annotated[
        bool, Option("--features", help="Each row is one record of ready-made features.")
    ] = False,
    labels_from: Annotated[
        str | None, Option(metavar="FILE[::PART]", help="Class numbers for rows of features.")
    ] = None,
    rows: Annotated[
        str,
        Option(metavar="START:STOP", help="Data rows to take: 0:100 is the first 100.", show_default=False),
    ] = ":",
    part: Annotated[
        list[str] | None, Option(metavar="NAME", help="A MAT variable, sheet or TDMS group to take.")
    ] = None,
    encoding: Annotated[
        str, Option(metavar="NAME", help="Of text files, if not UTF-8.", show_default=False)
    ] = "utf-8-sig",
    decimal: Annotated[
        str | None, Option(metavar=".|,", help="The decimal mark, where it is in doubt.")
    ] = None,
) -> None:
    """Bring recordings, FRFs or tables of features into a data set.

    Reads delimited text, XLSX, UFF 58, TDMS, LVM, MAT, WAV and NPY. A folder's name is the label of the files
    in it. If any file is refused, nothing is added.
    """
    from ...acquisition.importers.run import import_files

    constants = [text for text in condition or [] if "=" in text]
    imported = import_files(
        paths,
        output,
        rate=rate,
        label=label,
        record_length=record_length,
        force=force,
        unit=unit,
        specimen=specimen,
        conditions=dict(map(_constant, constants)),
        condition_columns=[text for text in condition or [] if text not in constants],
        columns=columns.split(",") if columns else (),
        ignore=ignore or (),
        features=features,
        labels_from=labels_from,
        rows=_row_range(rows),
        parts=part or (),
        encoding=encoding,
        decimal=decimal,
    )
    print(f"Added {counted(imported.records, 'record')} from {counted(imported.files, 'file')} to {output}")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _constant(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not like temperature=21.5", param_hint="--condition") from None


def _row_range(text: str) -> tuple[int, int | None]:
    try:
        start, stop = text.split(":")
        return int(start or 0), int(stop) if stop else None
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not like 0:2500 or 2500:", param_hint="--rows") from None
