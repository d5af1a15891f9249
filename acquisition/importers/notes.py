"""What an import assumed or left out, said once however many files it applies to."""

import logging

log = logging.getLogger(__name__)


class Notes:
    def __init__(self) -> None:
        self._notes: dict[str, tuple[str, int]] = {}

    def add(self, topic: str, message: str) -> None:
        first, count = self._notes.get(topic, (message, 0))
        self._notes[topic] = first, count + 1

    def log(self) -> None:
        for message, count in self._notes.values():
            log.warning("%s", message if count == 1 else f"{message} ({count - 1:,} more like this.)")
