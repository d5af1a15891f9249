"""Persistence: one odd record is no alarm."""

from dataclasses import dataclass


@dataclass
class Alarm:
    """Evidence rises by `weight` with each record that is not healthy, and falls by 1 with each that is.

    The alarm is raised when evidence reaches `weight` x `delay`, and cleared when it is back at zero. A
    record that says nothing of the structure (a sensor fault, too little excitation, untrained conditions)
    changes neither.
    """

    delay: int
    weight: int
    evidence: int = 0
    raised: bool = False

    def update(self, healthy: bool) -> None:
        full = self.weight * self.delay
        self.evidence = min(max(self.evidence + (-1 if healthy else self.weight), 0), full)
        self.raised = self.evidence == full or (self.raised and self.evidence > 0)
