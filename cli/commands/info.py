from pathlib import Path
from typing import Annotated, Any

import typer

from ..options import Json
from ..output import print_json, print_table

_MAX_LAYOUTS = 3


def command(
    path: Annotated[Path, typer.Argument(metavar="DATA|MODEL", help="A data set or a model file.")],
    as_json: Json = False,
) -> None:
    """Show what a data set holds, or what a model reads and how it validated."""
    if path.is_file() and path.suffix != ".h5":
        from ...models.model_file import load_model
        from ..model_text import describe, print_training

        model = load_model(path)
        print_json(describe(model)) if as_json else print_training(model)
    else:
        from ...acquisition.summary import summarise

        (print_json if as_json else _print_data_set)(summarise(path))


def _print_data_set(summary: dict[str, Any]) -> None:
    print(f"records: {summary['records']}\nrecordings: {summary['recordings']}")
    if summary["time"]:
        print(f"time: {_span(summary['time'])}")
    if summary["specimens"]:
        print(f"specimens: {', '.join(summary['specimens'])}")
    for name, span in summary["conditions"].items():
        print(f"{name}: {_span([f'{value:g}' for value in span])}")
    print()
    print_table(
        ["label", "records"], [(name or "(none)", count) for name, count in summary["labels"].items()]
    )
    for layout in summary["layouts"][:_MAX_LAYOUTS]:
        print(f"\n{layout['records']} x {_shape(layout)}")
        fields = [
            field
            for field in ("name", "unit", "role", "point", "direction", "reference_point")
            if any(channel[field] for channel in layout["channels"])
        ]
        header = [field.replace("name", "channel").replace("_", " ") for field in fields]
        print_table(header, [[channel[field] for field in fields] for channel in layout["channels"]])
    if len(summary["layouts"]) > _MAX_LAYOUTS:
        print(f"\nand {len(summary['layouts']) - _MAX_LAYOUTS} more layouts, which --json lists")


def _shape(layout: dict[str, Any]) -> str:
    if layout["kind"] == "time":
        return f"time record, {_span(layout['length'])} samples at {layout['rate']:g} S/s"
    if layout["kind"] == "frf":
        return f"FRF, {_span(layout['length'])} lines from {layout['band'][0]:g} to {layout['band'][1]:g} Hz"
    return f"row of {len(layout['channels'])} features"


def _span(ends: list[Any]) -> str:
    return str(ends[0]) if ends[0] == ends[1] else f"{ends[0]} to {ends[1]}"
