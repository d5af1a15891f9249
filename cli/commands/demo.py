from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..options import Seed


class Demo(StrEnum):
    wing = "wing"
    cylinders = "cylinders"


def command(
    name: Annotated[Demo, typer.Argument(metavar="[wing|cylinders]", help="Which structure.")] = Demo.wing,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="Where the data, model and C are left.")
    ] = Path("edgeshm-demo"),
    compare: Annotated[
        bool, typer.Option("--compare", help="On the wing, also compare selection, splitting and transfer.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Go from records to a verified model on a simulated structure."""
    from ..demos import cylinders, steps, wing, wing_study

    steps.claim(output)
    (wing if name is Demo.wing else cylinders).run(output, seed)
    if compare and name is Demo.wing:
        wing_study.compare(output, seed)
