"""Telling a faulty sensor from a changed structure, from the raw samples alone."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from ..verdict import Reason

Array = NDArray[Any]

# Beside a single quiet channel, the others count as normal down to their usual variance over this.
LONE_FAULT_SLACK = 4


class SignalStatistics(NamedTuple):
    """Each is records x channels, and can be had in one pass over the samples."""

    variance: Array  # the mean of the blocks' variances
    quietest: Array  # the least variance of any block
    run: Array  # the most equal samples in a row
    ties: Array  # the samples equal to the maximum, or those equal to the minimum, whichever are more
    spread: Array  # (maximum - minimum)^2 / variance, which clipping lowers

    @property
    def balance(self) -> Array:
        """ln of `quietest`, and of `variance`, over the geometric mean of all the channels' `quietest`.

        A loose sensor lowers the first, which no stray spike can lift. A rattle raises the second.
        """
        levels = np.log(np.maximum([self.quietest, self.variance], 1e-300))
        return levels - levels[0].mean(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class SensorChecks:
    """Limits for each channel, applied to the first `blocks` blocks of `block` samples of a record."""

    block: int
    blocks: int
    usual_variance: Array
    least_quietest: Array
    longest_run: Array
    most_ties: Array
    least_spread: Array

    # Limits that hold every state are wide. A record must also meet these to be called healthy.
    healthy_ties: Array
    least_balance: Array
    most_balance: Array

    def measure(self, samples: Array) -> SignalStatistics:
        return signal_statistics(samples, self.block, self.blocks)

    def doubt(self, found: SignalStatistics) -> tuple[Array, Array]:
        """As `judge`, for records that pass everything else as healthy."""
        clipped = found.ties > self.healthy_ties
        low, high = found.balance
        balanced = (low >= self.least_balance) & (high <= self.most_balance)
        reason = np.select(
            [clipped.any(axis=1), ~balanced.all(axis=1)], [Reason.CLIPPED, Reason.NOVEL], Reason.NONE
        )
        return reason, np.where(reason == Reason.CLIPPED, clipped.argmax(axis=1), -1)

    def judge(self, found: SignalStatistics) -> tuple[Array, Array]:
        """Each record's reason, and the channel it concerns or -1.

        The highest reason wins, then the first channel.
        """
        quiet = found.quietest < self.least_quietest
        # One quiet channel beside a normal one has failed; if all are low, nothing excites the structure.
        alone = quiet.sum(axis=1, keepdims=True) == 1
        normal = found.variance >= self.usual_variance / np.where(alone, LONE_FAULT_SLACK, 1)
        excited = (~quiet & normal).any(axis=1, keepdims=True)
        clipped = (found.ties > self.most_ties) | (found.spread < self.least_spread)
        reasons = np.select(
            [~np.isfinite(found.variance), found.run > self.longest_run, quiet & excited, quiet, clipped],
            [Reason.GAP, Reason.STUCK, Reason.DEAD, Reason.WEAK, Reason.CLIPPED],
            Reason.NONE,
        )
        reason = reasons.max(axis=1)
        return reason, np.where(reason >= Reason.DEAD, reasons.argmax(axis=1), -1)


def signal_statistics(samples: Array, block: int, blocks: int) -> SignalStatistics:
    """Of records x channels x samples."""
    rows = np.ascontiguousarray(samples).reshape(-1, samples.shape[-1])
    return SignalStatistics(*_statistics(rows, block, blocks).reshape(5, *samples.shape[:2]))


@numba.njit(cache=True, nogil=True, fastmath={"reassoc"}, error_model="numpy")
def _statistics(rows: Array, block: int, blocks: int) -> Array:
    out = np.empty((5, len(rows)))
    for row in range(len(rows)):
        x = rows[row, : block * blocks]
        variance, quietest = 0.0, np.inf
        for start in range(0, len(x), block):
            part, total, squares = x[start : start + block], 0.0, 0.0
            for i in range(block):
                offset = np.float64(part[i] - part[0])
                total += offset
                squares += offset * offset
            within = squares / block - (total / block) ** 2
            variance += within / blocks
            quietest = min(quietest, within)
        high, low, run, longest = x[0], x[0], 1, 1
        for i in range(1, len(x)):
            high, low = max(high, x[i]), min(low, x[i])
            run = run + 1 if x[i] == x[i - 1] else 1
            longest = max(longest, run)
        at_high, at_low = 0, 0
        for i in range(len(x)):
            at_high += x[i] == high
            at_low += x[i] == low
        out[0, row], out[1, row], out[2, row] = variance, quietest, longest
        out[3, row], out[4, row] = max(at_high, at_low), np.float64(high - low) ** 2 / variance
    return out
