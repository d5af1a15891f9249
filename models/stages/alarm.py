"""Persistence: one odd record is no alarm."""

from dataclasses import dataclass


@dataclass
class Alarm:
    """Evidence rises by one with each record that is not healthy and falls by one with each that is.

    The alarm is raised when evidence reaches `delay`, and cleared when it is back at zero. A record that
    says nothing of the structure (a sensor fault, too little excitation, untrained conditions) changes
    neither.
    """

    delay: int
    evidence: int = 0
    raised: bool = False

    def update(self, healthy: bool) -> None:
        self.evidence = min(max(self.evidence + (-1 if healthy else 1), 0), self.delay)
        self.raised = self.evidence == self.delay or (self.raised and self.evidence > 0)
