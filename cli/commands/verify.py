from pathlib import Path
from typing import Annotated

import typer

from ...common.errors import EdgeshmError
from ..options import Data, Json
from ..output import print_json
from ..quantities import fraction
from ..verification_text import print_verification


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of C, made by export.")],
    data: Data,
    compiler: Annotated[str, typer.Option(help="zig, or gcc for the target's GCC on the path.")] = "zig",
    scale: Annotated[
        list[float] | None,
        typer.Option(
            "--counts-per-g",
            "--counts-per-unit",
            metavar="COUNTS",
            help="The real sensor's scale: once, or once for each channel.",
        ),
    ] = None,
    least_agreement: Annotated[
        float | None,
        typer.Option(parser=fraction, metavar="SHARE", help="Fail below this; by default 99.5%."),
    ] = None,
    port: Annotated[
        str | None, typer.Option(help="Replay to the flashed node on this serial port, not to an emulator.")
    ] = None,
    baud: Annotated[int, typer.Option(min=1, help="Of the node's serial port.")] = 115200,
    as_json: Json = False,
) -> None:
    """Run exported C on an emulated core, or on a node, and compare its verdicts with the host's."""
    from ...firmware_export.node.serial_node import verify_node
    from ...firmware_export.verification import verify

    if port:
        result = verify_node(folder, data, port, baud=baud, scales=scale or None)
    else:
        result = verify(folder, data, compiler=compiler, scales=scale or None)
    (print_json if as_json else print_verification)(result.as_dict())
    if failure := result.failure(least_agreement):
        raise EdgeshmError(f"{folder}: {failure}")
