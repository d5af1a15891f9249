from pathlib import Path
from typing import Annotated

import typer

from ..options import ModelFile


def command(
    model: ModelFile,
    target: Annotated[str, typer.Option(help="cortex-m0, cortex-m4f, rv32imc or host.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to write.")],
    name: Annotated[
        str | None, typer.Option(help="The prefix of every C name; by default the model file's name.")
    ] = None,
    count_bits: Annotated[int, typer.Option(help="16 for int16 counts, or 24 for int32 counts.")] = 16,
    max_block: Annotated[
        int | None, typer.Option(metavar="FRAMES", help="The most pushed between two calls of process.")
    ] = None,
    weight_bits: Annotated[
        int | None, typer.Option(help="8 or 16; by default 8 unless that changes verdicts.")
    ] = None,
) -> None:
    """Write a model as a C library for a microcontroller."""
    from ...firmware_export.export import export_model

    options = {"count_bits": count_bits, "max_block": max_block, "weight_bits": weight_bits}
    export = export_model(model, target, output, name=name, **options)
    weights = f", with int{export.weight_bits} weights" if export.weight_bits else ""
    print(f"Wrote {export.source} for {export.target.title}{weights}.")
