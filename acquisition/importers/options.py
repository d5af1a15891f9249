"""What the user can say about files that the files do not say themselves."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...common.errors import InputError
from ...common.limits import MAX_RECORD_SAMPLES, check_limit


# Compared by identity, so that what is worked out for one file can be cached for the next.
@dataclass(frozen=True, eq=False, kw_only=True)
class ImportOptions:
    """A column is given by its name or by its number, from 1."""

    rate: float | None = None  # samples a second
    label: str | None = None  # in place of folder names and label columns
    record_length: int | None = None  # cut recordings into records of this many samples
    force: str | int | None = None  # a channel's name, or its number among the channels
    unit: str | None = None  # of the responses that state none
    specimen: str | None = None
    conditions: Mapping[str, float] = field(default_factory=dict)  # the same for every record
    condition_columns: Sequence[str | int] = ()
    columns: Sequence[str] = ()  # names, such as "acc (g)", in place of the file's
    ignore: Sequence[str | int] = ()
    features: bool = False  # each row is one record of ready-made features
    labels_from: str | None = None  # FILE or FILE::PART, with one label for each row of features
    rows: tuple[int, int | None] = (0, None)  # data rows to take, as in a Python slice
    parts: Sequence[str] = ()  # MAT variables, sheets or TDMS groups to take
    encoding: str = "utf-8-sig"
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.rate is not None and not 0 < self.rate < math.inf:
            raise InputError(f"--rate must be a positive number of samples a second, not {self.rate:g}.")
        if self.record_length is not None:
            if self.record_length < 2:
                raise InputError(f"--record-length must be 2 samples or more, not {self.record_length}.")
            check_limit("--record-length", "samples", self.record_length, MAX_RECORD_SAMPLES, "Give fewer.")
        if self.features and self.rate is not None:
            raise InputError("a table of features has no sample rate. Drop --features or --rate.")
        for name, value in self.conditions.items():
            if not name or not math.isfinite(value):
                raise InputError(f"--condition {name}={value} needs a name and a finite number.")
        start, stop = self.rows
        if start < 0 or (stop is not None and stop <= start):
            raise InputError(f"--rows {start}:{stop} takes no rows. The first 100 are 0:100.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal is '.' or ',', not {self.decimal!r}.")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise InputError(f"--encoding {self.encoding} is unknown. Try cp1252 or utf-16.") from None
