from pathlib import Path
from typing import Annotated, Any

import typer

from ...common.errors import EdgeshmError
from ..options import Data, Json
from ..output import print_json, print_table
from ..quantities import fraction

_ROWS_SHOWN = 10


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
    (print_json if as_json else _print_summary)(result.as_dict())
    if failure := result.failure(least_agreement):
        raise EdgeshmError(f"{folder}: {failure}")


def _print_summary(result: dict[str, Any]) -> None:
    records = result["records"]
    facts = {
        "target": result["target"],
        "self-test": "passed" if result["self_test"] else "FAILED",
        "agreement": f"{result['agreement']:.2%} of {len(records)} records",
        "healthy on the node only": len(result["falsely_healthy"]),
        "accuracy": result["accuracy"] and f"{result['accuracy']:.2%} (host {result['host_accuracy']:.2%})",
        "sensor scale": result["scales"] and ", ".join(f"{scale:g}" for scale in result["scales"]),
        "clipped, saturated": f"{result['clipped']}, {result['saturated']} records",
        "instructions": result.get("instructions") and f"{result['instructions']:,} a record",
        "flash": result.get("flash_bytes") and f"{result['flash_bytes']:,} bytes",
        "RAM": result.get("ram_bytes")
        and f"{result['ram_bytes']:,} bytes, with the stack and the input buffer",
    }
    for name, value in facts.items():
        if value is not None:
            print(f"{name:<26}{value}")
    if result["disagreements"]:
        print()
        worst_first = dict.fromkeys(result["falsely_healthy"] + result["disagreements"])
        rows = [
            (
                i,
                *(records[i][key] for key in ("source", "verdict", "host_verdict")),
                f"{records[i]['novelty']:.3g}",
            )
            for i in list(worst_first)[:_ROWS_SHOWN]
        ]
        print_table(["record", "source", "node", "host", "novelty"], rows)
