from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ...common.errors import InputError
from ..options import Json
from ..output import print_json, print_table


def command(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="The device to write a rig file for.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="RIG.toml", help="Write a starter rig file.")
    ] = None,
    json: Json = False,
) -> None:
    """List the connected devices, or write a starter rig file for one."""
    from ...acquisition.devices.discovery import find_devices, starter_rig

    found = find_devices()
    if output:
        if output.exists():
            raise InputError(f"{output}: already there, and left as it is. Choose another name.")
        output.write_text(starter_rig(found, name), encoding="utf-8")
        print(f"Wrote {output}. Check it, then: edgeshm acquire {output} -o data --label healthy")
    elif name:
        print(starter_rig(found, name), end="")
    elif json:
        print_json({"devices": [asdict(each) for each in found]})
    else:
        print_table(
            ["device", "name", "inputs", "outputs", "product"],
            [
                [each.device, each.name, len(each.inputs) or "-", len(each.outputs) or "-", each.product]
                for each in found
            ],
        )
