"""Persistence: one odd record is no alarm."""

from dataclasses import dataclass

# A healthy structure rarely gives an odd record, while slight damage often gives a normal one.
WEIGHT = 4


@dataclass
class Alarm:
    """Evidence rises by WEIGHT with each record that is not healthy, and falls by 1 with each that is.

    The alarm is raised when evidence reaches WEIGHT x `delay`, and cleared when it is back at zero. A record
    that says nothing of the structure (a sensor fault, too little excitation, untrained conditions) changes
    neither.
    """

    delay: int
    evidence: int = 0
    raised: bool = False

    def update(self, healthy: bool) -> None:
        full = WEIGHT * self.delay
        self.evidence = min(max(self.evidence + (-1 if healthy else WEIGHT), 0), full)
        self.raised = self.evidence == full or (self.raised and self.evidence > 0)
