"""Delimited text to numbers, in one pass that also finds empty and ragged rows and keeps line numbers."""

from fractions import Fraction

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ...common.compile_notice import announce_compiling

announce_compiling()

_NEWLINE, _TAB, _SPACE, _QUOTE, _PLUS, _MINUS, _ZERO, _NINE, _E = b'\n\t "+-09e'
_LOWER_CASE = 0x20
_MAX_POWER = 280
_EXACT_POWER = 22  # the largest power of ten that a double holds exactly


def _powers_of_ten() -> NDArray[np.float64]:
    """Each as the sum of two doubles."""
    exact = [Fraction(10) ** power for power in range(-_MAX_POWER, _MAX_POWER + 1)]
    return np.array([(float(power), float(power - Fraction(float(power)))) for power in exact])


_POWERS = _powers_of_ten()


@njit(cache=True)
def _halves(value: float) -> tuple[float, float]:
    scaled = value * (2.0**27 + 1)
    high = scaled - (scaled - value)
    return high, value - high


@njit(cache=True)
def _scaled(digits: np.uint64, power: int) -> float:
    """digits * 10**power, in twice the precision (Dekker's product), to round as float() does."""
    if abs(power) > _MAX_POWER:
        return float(digits) * 10.0 ** float(power)
    high = float(digits)
    low = float(np.int64(digits - np.uint64(high)))
    ten_high, ten_low = _POWERS[_MAX_POWER + power, 0], _POWERS[_MAX_POWER + power, 1]
    product = high * ten_high
    (a, b), (c, d) = _halves(high), _halves(ten_high)
    error = ((a * c - product) + a * d + b * c) + b * d
    return product + (error + (high * ten_low + low * ten_high))


@njit(cache=True, nogil=True)
def scan(
    text: bytes,
    separator: int,
    decimal: int,
    first_line: int,
    values: NDArray[np.float64],
    lines: NDArray[np.int64],
) -> tuple[int, int, int]:
    """Fill `values` and `lines` from text that ends in a newline. A space stands for any run of blanks.

    Returns the rows filled, the line reached and, if that line is ragged and ended the scan, its cell count.
    """
    width = values.shape[1]
    tab = _SPACE if separator == _TAB else _TAB
    one = np.uint64(1)  # unsigned positions spare each look-up the check for a negative index
    at, row, line = np.uint64(0), 0, first_line
    while at < len(text):
        cells = filled = 0
        while True:
            while text[at] == _SPACE or text[at] == tab:
                at += one
            start = at
            quoted = text[at] == _QUOTE
            if quoted:
                at += one
            negative = text[at] == _MINUS
            if negative or text[at] == _PLUS:
                at += one

            digits, power, seen, fraction = np.uint64(0), 0, False, 0
            while True:
                byte = text[at]
                if _ZERO <= byte <= _NINE:
                    seen = True
                    if digits < np.uint64(10**18):
                        digits = digits * np.uint64(10) + np.uint64(byte - _ZERO)
                        power -= fraction
                    else:
                        power += 1 - fraction
                elif byte == decimal and not fraction and (quoted or decimal != separator):
                    fraction = 1
                else:
                    break
                at += one
            if seen and text[at] | _LOWER_CASE == _E:
                at += one
                sign = -1 if text[at] == _MINUS else 1
                if text[at] == _MINUS or text[at] == _PLUS:
                    at += one
                exponent, seen = 0, False
                while _ZERO <= text[at] <= _NINE:
                    exponent, seen = min(9999, exponent * 10 + text[at] - _ZERO), True
                    at += one
                power += sign * exponent

            # Anything but blanks and the closing quote from here on makes the cell text.
            while text[at] != _NEWLINE:
                byte = text[at]
                if not quoted and (byte == separator or (separator == _SPACE and byte == _TAB)):
                    break
                if byte == _QUOTE and text[start] == _QUOTE:
                    quoted = not quoted
                elif byte != _SPACE and byte != _TAB:
                    seen = False
                at += one

            if cells < width:
                if not seen:
                    value = np.nan
                elif digits < np.uint64(2**53) and -_EXACT_POWER <= power <= 0:
                    value = float(digits) / _POWERS[_MAX_POWER - power, 0]
                else:
                    value = _scaled(digits, power)
                values[row, cells] = -value if negative else value
            cells += 1
            if at > start:
                filled = cells
            at += one
            if text[at - one] == _NEWLINE:
                break
        if filled:
            if cells < width or filled > width:
                return row, line, filled
            lines[row] = line
            row += 1
        line += 1
    return row, line, 0
