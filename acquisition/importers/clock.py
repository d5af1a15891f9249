"""Time and counter columns: the rate that they give, and the gaps that they show."""

import itertools
import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError
from .headings import SECONDS
from .notes import Notes
from .table import Block, Table

_YEAR_1990 = 631152000.0
_MAX_STEP_ERROR = 0.6  # of a step: more than rounding and jitter, less than a lost sample
_MAX_DRIFT = 1e-3  # also how far --rate may be from a rate that a file has rounded
_SLOWEST_UNNAMED_RATE = 20.0  # below this, an unnamed ramp may as well be a frequency axis


@dataclass(frozen=True)
class Times:
    seconds: NDArray[np.float64]
    dated: bool  # since 1970 UTC, not since some start
    unit_known: bool = True
    doubt: str = ""  # why the date cannot be trusted, though the steps can


def read_times(table: Table, block: Block, special: Mapping[str, int]) -> Times:
    column = next(special[role] for role in ("time", "date", "ramp", "counter") if role in special)
    if np.isnan(block.values[0, column]) and block.cells is not None:
        stamps = block.text(column)
        if special.get("date", column) != column:
            stamps = [f"{day} {time}" for day, time in zip(block.text(special["date"]), stamps, strict=True)]
        return _parse_stamps(table, block, stamps)
    values = table.numbers(block, [column])[:, 0]
    heading = table.columns[column]
    scale = SECONDS.get(heading.unit.lower()) or SECONDS.get(heading.name.lower())
    for candidate in [scale] if scale else [1.0, 1e-3, 1e-6, 1e-9]:
        if _YEAR_1990 < values[0] * candidate < 7 * _YEAR_1990:
            return Times(values * candidate, True)
    return Times(values * (scale or 1.0), False, scale is not None)


def _parse_stamps(table: Table, block: Block, stamps: list[str]) -> Times:
    import pandas as pd

    text = pd.Series(stamps).str.replace(r"(?<=:\d\d),(?=\d)", ".", regex=True)
    if text.str.fullmatch(r"\d+:\d\d(:\d\d)?(\.\d+)?").all():
        parts = text.str.split(":", expand=True).astype(float).fillna(0.0).to_numpy()
        return Times(np.unwrap(parts @ 60.0 ** np.arange(parts.shape[1])[::-1], period=86400), False)
    if stamps[0][:4].isdecimal():
        readings = [pd.to_datetime(text.str.replace("/", "-"), format="ISO8601", utc=True, errors="coerce")]
    else:
        # Exports drop a fraction of zero, and pandas wants one format for the column.
        text = text.str.replace(r"(\d:\d\d:\d\d)(?![.\d])", r"\1.0", regex=True)
        orders = [True] if stamps[0][:3].count(".") else [True, False]
        with warnings.catch_warnings(action="ignore"):
            readings = [pd.to_datetime(text, dayfirst=order, utc=True, errors="coerce") for order in orders]
    seconds = [((r - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(seconds=1)).to_numpy(float) for r in readings]
    seconds.sort(key=lambda reading: np.isnan(reading).sum())
    if np.isnan(seconds[0]).any():
        row = int(np.isnan(seconds[0]).argmax())
        raise InputError(
            f"{table.place(block, row)}: {stamps[row][:40]!r} is not a time. Write times as seconds or as "
            "2024-03-01 14:30:00.250, or leave the column out with --ignore."
        )
    if np.isnan(seconds[-1]).any() or np.array_equal(seconds[0], seconds[-1]):
        return Times(seconds[0], True)
    row = int((seconds[0] != seconds[1]).argmax())
    doubt = f"{table.place(block, row)}: {stamps[row]!r} could be day/month or month/day"
    return Times(min(seconds, key=np.ptp), False, doubt=doubt)


def simplest_rate(step: float, tolerance: float = 1e-12) -> float:
    """The rate within a relative `tolerance` that has the fewest digits, or whose step has."""
    for digits in itertools.count():
        for rate in (float(f"{1 / step:.{digits}e}"), 1 / float(f"{step:.{digits}e}")):
            if abs(rate * step - 1) <= tolerance:
                return rate
    raise AssertionError


class Clock:
    """A recording's rate and start, from its first block. `check` then sees every block."""

    def __init__(self, table: Table, special: Mapping[str, int], given: float | None, notes: Notes) -> None:
        self._table, self._special, self._notes = table, special, notes
        self.rate, self.start, self.tolerance = table.rate, table.start, 0.0
        self._step = 0.0
        self._last = np.empty(0)
        if not special.keys().isdisjoint(("time", "date", "ramp", "counter")):
            self._read_column(table.peek(), given)
        if given and self.rate and abs(given / self.rate - 1) > _MAX_DRIFT + self.tolerance:
            raise InputError(
                f"{table}: is sampled at {self.rate:g} S/s, but --rate says {given:g}. "
                "Drop --rate or, if a time column is wrong, leave it out with --ignore."
            )
        self.rate = given or self.rate
        if not self.rate:
            raise InputError(
                f"{table}: states no sample rate and has no time column. Give the rate with --rate, "
                "or --features if each row is one record of ready-made features."
            )

    def _read_column(self, block: Block, given: float | None) -> None:
        times = read_times(self._table, block, self._special)
        seconds = times.seconds
        if len(seconds) < 2:
            raise InputError(f"{self._table}: one sample is not a recording.")
        self._step = float(seconds[-1] - seconds[0]) / (len(seconds) - 1)
        wander = self._check_even(block, seconds)
        if times.dated:
            self.start = float(seconds[0])
        if times.doubt:
            self._notes.add("start", f"{times.doubt}, so the start time is not kept.")
        named = "time" in self._special or "date" in self._special
        if "ramp" in self._special:
            self._notes.add(
                "ramp", f"{self._table}: column 1 climbs evenly, so it is not taken as a channel."
            )
        if not named and ("counter" in self._special or (self._step == 1 and not times.unit_known)):
            return
        self.tolerance = (wander + 2 * float(np.spacing(np.abs(seconds).max()))) / float(
            np.ptp(seconds)
        ) + 1e-12
        rate = simplest_rate(self._step, self.tolerance)
        if not times.unit_known and rate < (1.001 if named else _SLOWEST_UNNAMED_RATE):
            stated = given or self.rate
            if not stated:
                raise InputError(
                    f"{self._table}: the time or first column rises by {self._step:g} a row and has no "
                    'unit. Give --rate, or name the columns: --columns "time (ms),x,y" or '
                    '"frequency,real,imag".'
                )
            if self._step == 1:
                return
            rate *= min((1.0, 1e3, 1e6, 1e9), key=lambda scale: abs(np.log(rate * scale / stated)))
        self.rate = self.rate or rate

    def check(self, block: Block) -> None:
        if self._step:
            seconds = np.concatenate([self._last, read_times(self._table, block, self._special).seconds])
            self._check_even(block, seconds)
            self._last = seconds[-1:]

    def _check_even(self, block: Block, seconds: NDArray[np.float64]) -> float:
        """Returns how far the times wander about a straight line."""
        steps = np.diff(seconds)
        if not len(steps):
            return 0.0
        errors = np.abs(steps - self._step)
        off_line = seconds - seconds[0] - self._step * np.arange(len(seconds))
        wander = float(np.ptp(off_line))
        if not errors.max() < _MAX_STEP_ERROR * self._step:
            usual = float(np.median(steps))
            at = int(np.abs(steps - usual).argmax())
            cause = f"steps by {steps[at]:.6g} here but usually by {usual:.6g}: a gap or uneven sampling"
            cause += ", which leaves no usable signal"
        elif wander > self._step * (1 + _MAX_DRIFT * len(seconds)):
            at = int(np.abs(off_line).argmax()) - 1
            cause = f"is uneven: by here it is {wander / self._step:.1f} samples from a steady rate"
        else:
            if errors.max() > 0.1 * self._step:
                self._notes.add(
                    "jitter",
                    f"{self._table}: time steps are uneven by up to {errors.max() / self._step:.0%}, with no "
                    "sample missing. That is taken as jitter or rounding in the time stamps.",
                )
            return wander
        what = "the time" if self._special.keys() & {"time", "date", "ramp"} else "the sample counter"
        raise InputError(
            f"{self._table.place(block, at + len(block) - len(steps))}: {what} {cause}. Import each "
            "even stretch with --rows or, if only the stamps are wrong, --ignore them and give --rate."
        )
