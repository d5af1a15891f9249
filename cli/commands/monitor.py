import math
import re
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from ...common.errors import EdgeshmError, InputError
from ..output import print_json


def command(
    model: Annotated[
        Path | None, typer.Argument(metavar="MODEL", help="A model file, to run on a rig.")
    ] = None,
    rig: Annotated[Path | None, typer.Argument(metavar="RIG.toml", help="The rig that it runs on.")] = None,
    ports: Annotated[
        list[str] | None, typer.Option("--port", metavar="[NAME=]PORT", help="A node. May be repeated.")
    ] = None,
    baud: Annotated[int, typer.Option(min=1, help="Of the nodes' serial ports.")] = 115200,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="LOG", help="Append JSON lines to this file.")
    ] = None,
    silent_after: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="By default three records' time, and at least 5 s."),
    ] = None,
    records: Annotated[int | None, typer.Option(min=1, help="Stop after this many from each source.")] = None,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    label: Annotated[str, typer.Option(help="The state that the simulated wing is in.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print the JSON lines, not a table.")] = False,
) -> None:
    """Run a model live on a rig, or collect verdicts from nodes, until Ctrl-C."""
    from rich.live import Live

    from ...acquisition.devices.interrupts import exit_on_termination
    from ...firmware_export.node.monitor_sources import node_source, rig_source
    from ...models.monitoring import Monitor
    from ..state_table import ChangePrinter, live_table, print_states

    if bool(model) != bool(rig) or not (model or ports):
        raise InputError("give a model and a rig file, or nodes with --port, or both")
    sources = [node_source(port, name=name, baud=baud) for name, port in map(_named, ports or [])]
    if model and rig:
        sources.append(rig_source(model, rig, label=label, paced=records is None))
    redrawn = sys.stdout.isatty() and not as_json
    on_entry = _print_line if as_json else None if redrawn else ChangePrinter()
    monitor = Monitor(sources, output, records=records, silent_after=silent_after, on_entry=on_entry)
    with exit_on_termination(), monitor, ExitStack() as exits:
        if redrawn:
            exits.enter_context(Live(get_renderable=lambda: live_table(monitor.states()), transient=True))
        end = time.monotonic() + (math.inf if seconds is None else seconds)
        with suppress(KeyboardInterrupt):
            while monitor.wait() and time.monotonic() < end:
                pass
        states = monitor.states()
    if not as_json:
        print_states(states)
    if unheard := [state for state in states if not state.records]:
        raise EdgeshmError(f"{unheard[0].source} gave no verdict: {unheard[0].silence}")


def _named(text: str) -> tuple[str | None, str]:
    named = re.fullmatch(r"([^=:/]+)=(.+)", text)
    return (named[1], named[2]) if named else (None, text)


def _print_line(entry: dict[str, Any]) -> None:
    print_json(entry)
    sys.stdout.flush()
