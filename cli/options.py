"""Arguments that several commands share, so that one meaning has one name."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A data set, made by import or acquire.")]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file, made by train.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Read the records on the Dask cluster with this scheduler."),
]
