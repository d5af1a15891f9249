"""How a test tells whoever is watching what goes on."""

from dataclasses import dataclass

from ..devices.base import Array
from ..record import Layout, Record


@dataclass(frozen=True, eq=False)
class Coherence:
    """Inside the band that the test excites. NaN after a single average."""

    frequency: Array
    values: Array  # responses x lines
    names: list[str]


class Observer:
    """Override what you need. Messages for the operator go to the log as well."""

    def samples(self, block: Array, layout: Layout) -> None:
        """Fresh channels x samples, about ten times a second."""

    def prompt(self, point: str) -> None:
        """The hammer is awaited at `point`."""

    def rejected(self, reason: str) -> None:
        """A record was dropped, and is taken again."""

    def progress(self, done: int, total: int) -> None:
        """The count of records that are safely on the disk."""

    def saved(self, record: Record, coherence: Coherence | None) -> None:
        """With a force channel, `coherence` is that of the averages so far at this point."""

    def wants_redo(self) -> bool:
        """Asked while the hammer is awaited. True withdraws the last hit."""
        return False
