import logging
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from ...common.errors import EdgeshmError, InputError
from ..options import Json
from ..output import print_json

log = logging.getLogger(__name__)


def command(
    board: Annotated[str, typer.Option(help="microbit, netduinoplus2, or the C file of your own.")],
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="A folder of C, made by export.")
    ] = None,
    sensor: Annotated[Path | None, typer.Option(metavar="FILE.c", help="The sensor hook.")] = None,
    stream: Annotated[
        bool, typer.Option("--stream", help="No model: send the sensor's raw samples.")
    ] = False,
    port: Annotated[
        str | None, typer.Option(help="The node's serial port, if it is not the probe's.")
    ] = None,
    baud: Annotated[int, typer.Option(help="Of the node's serial port.")] = 115200,
    probe: Annotated[str | None, typer.Option(metavar="ID", help="Which of several USB probes.")] = None,
    gdb: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Use this gdb server instead.")] = None,
    qemu: Annotated[bool, typer.Option("--qemu", help="Start the board in QEMU, and flash that.")] = False,
    play: Annotated[
        Path | None,
        typer.Option(metavar="DATA", help="With --qemu: its sensor plays these records in a loop."),
    ] = None,
    stay: Annotated[bool, typer.Option("--stay", help="With --qemu: leave it running until Ctrl-C.")] = False,
    verify: Annotated[
        Path | None, typer.Option(metavar="DATA", help="Then replay these records, as verify --port does.")
    ] = None,
    compiler: Annotated[str, typer.Option(help="zig, or gcc for the target's GCC on the path.")] = "zig",
    as_json: Json = False,
) -> None:
    """Build a node's firmware, write it to a board, and ask the node for its hash and self-test."""
    from ...acquisition.dataset import open_data
    from ...acquisition.devices.interrupts import exit_on_termination
    from ...firmware_export.export import open_export
    from ...firmware_export.node.flashing import flash
    from ...firmware_export.node.playback import write_playback
    from ...firmware_export.node.qemu import qemu_board
    from ...firmware_export.node.serial_node import verify_node

    for wrong, way_out in (
        (stream == bool(folder), "name a folder made by export, or --stream for raw samples, but not both"),
        (stream and (verify or play), "--verify and --play need a model, so they do not go with --stream"),
        (
            qemu and (gdb or probe or port),
            "--qemu has its own server and port; leave --gdb, --probe and --port out",
        ),
        (not qemu and (play or stay), "--play and --stay go with --qemu"),
        (play and sensor, "give --sensor or --play, not both"),
    ):
        if wrong:
            raise InputError(way_out)
    export, data = open_export(folder) if folder else None, open_data(verify) if verify else None
    with exit_on_termination(), ExitStack() as exits:
        if export and play:
            sensor = write_playback(
                export, play, Path(exits.enter_context(TemporaryDirectory())) / "playback.c"
            )
        if emulated := exits.enter_context(qemu_board(board)) if qemu else None:
            gdb, port = emulated.gdb, emulated.port
        node = flash(
            export, board, port=port, gdb=gdb, probe=probe, sensor=sensor, compiler=compiler, baud=baud
        )
        result, failure = node.as_dict(), ""
        if export and data is not None:
            proof = verify_node(export, data, node.port, baud=baud)
            result |= {"agreement": proof.agreement, "replayed": len(proof.node)}
            failure = proof.failure()
        (print_json if as_json else _print_summary)(result)
        sys.stdout.flush()
        if failure:
            raise EdgeshmError(f"{folder}: {failure}")
        if emulated and stay:
            log.info("The node runs on %s until you press Ctrl-C.", node.port)
            with suppress(KeyboardInterrupt):
                while emulated.running():
                    time.sleep(0.2)


def _print_summary(result: dict[str, Any]) -> None:
    facts = {
        "board": result["board"],
        "port": result["port"],
        "model": result["hash"] or "none: it streams raw samples",
        "self-test": result["self_test"] and "passed",
        "sensor": f"keeps to {result['sensor_rate']:g} S/s" if result["sensor_rate"] else "none",
        "flash": f"{result['flash_bytes']:,} bytes, read back",
        "RAM": f"{result['ram_bytes']:,} bytes, with the stack",
        "agreement": result.get("replayed") and f"{result['agreement']:.2%} of {result['replayed']} records",
    }
    for name, value in facts.items():
        if value is not None:
            print(f"{name:<12}{value}")
