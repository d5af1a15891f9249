"""Column headings: the unit in "acc (g)", and the names that mean something other than a channel."""

import re

from ...common import units
from ..record import Channel

SECONDS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 1e-3),
    **dict.fromkeys(["us", "µs", "μs", "usec", "micros", "microseconds"], 1e-6),
    "ns": 1e-9,
    "min": 60.0,
    **dict.fromkeys(["h", "hours"], 3600.0),
    "days": 86400.0,
}
HERTZ = {"hz": 1.0, "khz": 1e3, "rad/s": 0.15915494309189535, "rpm": 1 / 60, "cpm": 1 / 60}
_OTHER_UNITS = {"db", "deg", "degrees", "°", "rad", "pa", "°c", "degc", "%", "counts", "strain", "µε", "-"}

_WIDE_BRACKETS = str.maketrans("\uff08\uff09\uff3b\uff3d", "()[]")  # as East Asian keyboards type them
_FORMULA = re.compile(r"'*[-+=@]")

_MEANINGS = {
    "time": r"t|(elapsed|rel(ative)?|sample|unix|epoch)?time(stamp)?s?|elapsed|epoch|datetime|ts|zeit|temps"
    r"|tiempo|tempo|xvalue|s|secs?|(milli|micro)?seconds|ms|millis|micros",
    "date": r"date|datum",
    "counter": r"#|n|no|nr|i|id|idx|index|row|count(er)?|seq(uence)?|unnamed0"
    r"|sample(s|no|nr|number|index|id)?",
    "frequency": r"f|freq(uency|uencies|uenz)?|hz",
    "label": r"labels?|class|state",
    "record": r"record",
    "decay": r"windowdecay",
    "specimen": r"specimen(id)?",
    "temperature": r"(air|ambient)?temp(erature?)?(c|degc)?",
    "humidity": r"(relative)?humidity",
    "comment": r"comments?|notes?|remarks?",
}


def is_unit(text: str) -> bool:
    word = text.lower()
    return units.is_known(text) or word in SECONDS or word in HERTZ or word in _OTHER_UNITS


def bare_unit(text: str) -> str:
    unit = text[1:-1].strip() if re.fullmatch(r"\([^()]*\)|\[.*\]", text) else text
    return "" if unit == "-" else unit


def repair_square(text: str) -> str:
    """Instruments write m/s² in any encoding, in files that are otherwise ASCII."""
    return text.replace("/s\ufffd", "/s²")


def as_spreadsheet_text(text: str) -> str:
    """On one line, and marked as text if a spreadsheet would take it for a formula."""
    line = " ".join(text.splitlines()).strip()
    return f"'{line}" if _FORMULA.match(line) else line


def from_spreadsheet_text(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def parse_heading(text: str, unit: str = "") -> Channel:
    text = from_spreadsheet_text(text.strip()).translate(_WIDE_BRACKETS)
    if bracketed := re.fullmatch(r"(.+?)\s*(?:\[([^\[\]]*)\]|\((.*)\))", text):
        inside = (bracketed[2] or bracketed[3] or "").strip()
        # "acc (left)" names a place, not a unit.
        if bracketed[2] or is_unit(inside) or is_unit(re.split(r"[/*]", inside.strip("("))[0]):
            return Channel(bracketed[1], unit or bare_unit(inside))
    suffixed = re.fullmatch(r"(.+?)(?:[_ ]|\s*/\s*| in )([^\W_]+)", text)
    if suffixed and suffixed[2].lower() in {"time": SECONDS, "frequency": HERTZ}.get(
        meaning(suffixed[1]), ()
    ):
        return Channel(suffixed[1], unit or suffixed[2])
    return Channel(text, unit)


def meaning(name: str) -> str:
    """What a column of this name holds, or "" for a channel."""
    word = re.sub(r"[\s_.:-]", "", name.lower())
    return next((key for key, pattern in _MEANINGS.items() if re.fullmatch(pattern, word)), "")
