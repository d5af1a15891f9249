"""The monitor's states, as people see them."""

from collections.abc import Sequence
from typing import Any

from rich.table import Table
from rich.text import Text

from ..models.monitoring import State
from .output import print_table

_HEADER = ("source", "state", "alarm", "records", "last verdict", "why")


def live_table(states: Sequence[State]) -> Table:
    table = Table(*_HEADER, box=None)
    for state in states:
        healthy = state.verdict is not None and state.verdict.healthy
        style = "bold red" if state.alarm else "green" if healthy else "yellow"
        table.add_row(*map(Text, _row(state)), style=style)
    return table


def print_states(states: Sequence[State]) -> None:
    print_table(_HEADER, map(_row, states))


class ChangePrinter:
    """Prints a line whenever a source's state, its reason or its alarm changes."""

    def __init__(self) -> None:
        self._last: dict[str, str] = {}

    def __call__(self, entry: dict[str, Any]) -> None:
        parts = (entry["verdict"], "ALARM" if entry["alarm"] else "", entry["reason"], entry.get("channel"))
        text = _printable("  ".join(filter(None, parts)))
        if self._last.get(entry["source"]) != text:
            self._last[entry["source"]] = text
            print(f"{entry['time']}  {entry['source']}  {text}", flush=True)


def _row(state: State) -> list[str]:
    ago = "never" if state.age is None else f"{state.age:.0f} s ago"
    cells = (
        state.source,
        state.word,
        "ALARM" if state.alarm else "no",
        str(state.records),
        ago,
        state.explanation,
    )
    return [_printable(cell) for cell in cells]


def _printable(text: str) -> str:
    """A node's words must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
