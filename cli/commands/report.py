from pathlib import Path
from typing import Annotated

import typer


def command(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="A data set, a model file or an export folder.")
    ],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.html", help="The report to write.")],
    data: Annotated[
        Path | None,
        typer.Argument(metavar="DATA", help="A data set to score the model on, or to verify the export on."),
    ] = None,
    title: Annotated[
        str, typer.Option(metavar="TEXT", help="The heading; by default the name of PATH.")
    ] = "",
    note: Annotated[str, typer.Option(metavar="TEXT", help="A line that stands out at the top.")] = "",
) -> None:
    """Write one self-contained HTML report on a data set, a model or an export."""
    from ...report.page import write_report

    print(write_report(path, output, data, title=title, note=note))
