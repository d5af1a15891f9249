import math
import sys
from pathlib import Path
from typing import Annotated

import typer

from ...common.errors import InputError
from ..options import Json
from ..output import print_json


def command(
    rig_file: Annotated[Path, typer.Argument(metavar="RIG.toml", help="The rig; see `edgeshm devices -o`.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DATA", help="The data set to add to.")],
    label: Annotated[str, typer.Option(help="The state that the structure is in.")],
    repeats: Annotated[
        int | None, typer.Option(min=1, help="Records (10), or hits at each point (as in the rig file).")
    ] = None,
    specimen: Annotated[str, typer.Option(help="Which of several like structures this is.")] = "",
    condition: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A slow condition, such as temperature=21.5."),
    ] = None,
    redo: Annotated[
        list[str] | None, typer.Option(metavar="POINT", help="Replace this label's latest hits at a point.")
    ] = None,
    plot: Annotated[bool, typer.Option("--plot", help="Show time, spectrum and coherence live.")] = False,
    seed: Annotated[int | None, typer.Option(min=0, help="Makes simulation and drive repeatable.")] = None,
    json: Json = False,
) -> None:
    """Record one label with a shaker, a hammer or neither. Run it again to finish an interrupted run."""
    from ...acquisition.rig.campaign import acquire
    from ...acquisition.rig.file import load_rig
    from ..terminal import Terminal

    rig = load_rig(rig_file)
    if seed is not None:
        rig = rig.model_copy(update={"simulated": rig.simulated.model_copy(update={"seed": seed})})
    conditions = dict(map(_condition, condition or []))
    window = None
    if plot:
        from ...report.live import LivePlot

        window = LivePlot.on_screen()
    try:
        with Terminal(window, keyboard=rig.hammer is not None) as terminal:
            count = acquire(
                rig,
                output,
                label,
                repeats=repeats,
                specimen=specimen,
                conditions=conditions,
                redo=redo or (),
                observer=terminal,
            )
    except KeyboardInterrupt:
        print("Stopped. What was saved is kept; the same command takes the rest.", file=sys.stderr)
        raise typer.Exit(130) from None
    if json:
        print_json({"data": str(output), "label": label, "records": count})
    else:
        print(f"{output}: {count} {'record' if count == 1 else 'records'} of {label}")


def _condition(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        if name.strip() and math.isfinite(float(value)):
            return name.strip(), float(value)
    except ValueError:
        pass
    raise InputError(f"--condition {text}: give a name and a number, such as temperature=21.5")
