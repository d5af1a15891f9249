"""The queue between the interrupt that pushes samples and the loop that processes them."""

from dataclasses import dataclass

from ...common.errors import InputError
from ...models.model import Model
from ...models.stages.spectra import Spectra

COUNT_BITS = (16, 24)
_USUAL_FIFO = 32  # frames: what many MEMS sensors hand over at once


@dataclass(frozen=True)
class Intake:
    """A record is queued in `parts` of half a segment, each in one of `slots` buffers."""

    bits: int
    hop: int
    segments: int
    parts: int
    last_kept: int  # frames of the last part that anything reads
    last_span: int  # frames from the start of the last part to the end of the record
    slots: int
    max_block: int

    @property
    def count_bytes(self) -> int:
        return 2 if self.bits == 16 else 4


def plan_intake(model: Model, spectra: Spectra, bits: int, max_block: int | None) -> Intake:
    if bits not in COUNT_BITS:
        raise InputError(f"counts have 16 bits (int16_t) or 24 (int32_t), not {bits}")
    hop, length = spectra.segment // 2, model.inputs.length
    max_block = max(hop, _USUAL_FIFO) if max_block is None else max_block
    if not 1 <= max_block <= 200 * hop:
        raise InputError(f"a block must have from 1 to {200 * hop} frames for this model, not {max_block}")
    segments = length // hop - 1
    kept = max((segments + 1) * hop, model.checks.block * model.checks.blocks if model.checks else 0)
    parts = -(-kept // hop)
    before_last = (parts - 1) * hop
    # Two slots hold the segment being transformed. A record's short last part uses up a slot early.
    filling = -(-max_block // hop)
    short = -(-max_block // length) if length - before_last < hop else 0
    return Intake(
        bits, hop, segments, parts, kept - before_last, length - before_last, 2 + filling + short, max_block
    )
