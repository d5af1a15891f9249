"""What a model says about a record."""

from dataclasses import dataclass
from enum import IntEnum

UNKNOWN = "unknown"
SENSOR_FAULT = "sensor-fault"


class Reason(IntEnum):
    """Why a verdict is not a class. The node uses the same numbers."""

    NONE = 0
    NOVEL = 1
    AMBIGUOUS = 2
    LASTING = 3
    CONDITION = 4
    WEAK = 5
    DEAD = 6
    CLIPPED = 7
    STUCK = 8
    GAP = 9
    OVERRUN = 10
    RATE = 11

    @property
    def is_fault(self) -> bool:
        return self >= Reason.DEAD

    @property
    def is_evidence(self) -> bool:
        """Whether the record says anything of the structure, and so counts for or against an alarm."""
        return self < Reason.CONDITION

    @classmethod
    def from_text(cls, text: str) -> "Reason":
        return _REASONS[text]

    @property
    def text(self) -> str:
        return _TEXT[self]


_TEXT = {
    Reason.NONE: "",
    Reason.NOVEL: "unlike the trained states",
    Reason.AMBIGUOUS: "too close to a damaged state to call healthy",
    Reason.LASTING: "a small change that has lasted",
    Reason.CONDITION: "conditions outside the trained range",
    Reason.WEAK: "too little excitation",
    Reason.DEAD: "dead or unplugged",
    Reason.CLIPPED: "clipped",
    Reason.STUCK: "stuck",
    Reason.GAP: "gap in the samples",
    Reason.OVERRUN: "samples came faster than they were processed",
    Reason.RATE: "sample rate outside the model's tolerance",
}

_REASONS = {text: reason for reason, text in _TEXT.items()}


@dataclass(frozen=True)
class Verdict:
    verdict: str  # a class label, UNKNOWN or SENSOR_FAULT
    healthy: bool
    nearest: str  # the likeliest class, whatever the gate says
    confidence: float  # the probability of `nearest`, given that the state is a trained one
    novelty: float  # distance from `nearest`; above 1 is outside the gate
    alarm: bool
    reason: str = ""
    channel: str = ""  # the one at fault
    drivers: tuple[str, ...] = ()  # the sensors and bands that are furthest from healthy, worst first

    @property
    def explanation(self) -> str:
        detail = self.channel or ", ".join(self.drivers)
        return ": ".join(filter(None, [self.reason, detail]))
