"""How plots look. A state is told by its marker as well as its colour, so grey prints read too."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from numpy.typing import NDArray

Array = NDArray[Any]

# Okabe and Ito's palette for colour-blind readers, without the yellow that white paper swallows.
BLACK, BLUE, RED, GREEN = "#000000", "#0072b2", "#d55e00", "#009e73"
PINK, ORANGE, SKY, GREY = "#cc79a7", "#e69f00", "#56b4e9", "#777777"
SHADE = "#f9f0cb"
NO_LABEL = "(no label)"
LEGEND_ROWS = 22

# Colours past the seventh are harder to tell apart, so they are also dashed or hollow.
# Ten and eleven share no factor, so 110 states pass before a colour meets the same marker again.
_COLOURS = (BLACK, BLUE, RED, GREEN, PINK, ORANGE, SKY, "#882255", "#999933", "#6a51c8")
_SOLID = 7
_MARKERS = "os^Dv<P>X*p"
_DASHES = ("-", "--", ":", "-.")
_LONGEST_NAME = 30
# Control characters, direction overrides and lone surrogates: none can be shown, and some break a file.
_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Look(NamedTuple):
    color: str
    marker: str
    linestyle: str


def looks(states: Iterable[str], order: Sequence[str] = ()) -> dict[str, Look]:
    """Plots that are given the same `order` draw a state alike, whichever states each of them holds."""
    present = dict.fromkeys(states)
    return {
        state: Look(
            _COLOURS[index % len(_COLOURS)],
            _MARKERS[index % len(_MARKERS)],
            _DASHES[index // _SOLID % len(_DASHES)],
        )
        for index, state in enumerate(dict.fromkeys([*order, *present]))
        if state in present
    }


def showable(text: str) -> str:
    return _UNSHOWABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def plain(text: str, longest: int = _LONGEST_NAME) -> str:
    """Users' text for matplotlib, which reads `$` as mathematics and hides what starts with `_`."""
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"
    return re.sub("^_", "\u200b_", showable(text)).replace("$", r"\$")


def state_name(label: str) -> str:
    return plain(label or NO_LABEL)


def unit_name(unit: str) -> str:
    return unit.replace("^2", "²")


def axes(ax: Axes | None) -> Axes:
    """The given axes, or those of a new pyplot figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(figsize=(8, 4), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend(ax: Axes, handles: Sequence[Artist] = (), **options: Any) -> None:
    """Beside the plot, where it hides nothing."""
    shown = list(handles or ax.get_legend_handles_labels()[0])
    if len(shown) > LEGEND_ROWS:
        shown[LEGEND_ROWS - 1 :] = [Patch(visible=False, label=f"and {len(shown) - LEGEND_ROWS + 1} more")]
    if shown:
        place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
        ax.legend(handles=shown, frameon=False, fontsize="small", labelspacing=0.3, **place, **options)


def thinned(x: Array, y: Array, stretches: int = 600) -> tuple[Array, Array]:
    """The least and greatest point of each stretch, so that a long curve is light and keeps its peaks."""
    size = len(y) // stretches
    if size < 3:
        return x, y
    blocks = np.pad(y, (0, -len(y) % size), mode="edge").reshape(-1, size)
    picks = np.sort([blocks.argmin(axis=1), blocks.argmax(axis=1)], axis=0) + np.arange(0, len(y), size)
    kept = np.minimum(picks.T.ravel(), len(y) - 1)
    return x[kept], y[kept]


def decibels(values: Array) -> Array:
    """NaN where the magnitude is zero, which leaves a gap in a line."""
    magnitude = np.abs(values)
    return 20 * np.log10(np.where(magnitude > 0, magnitude, np.nan))


def logarithmic(ax: Axes, which: Literal["x", "y"]) -> None:
    """A log scale with plain numbers. Call it after plotting: the ticks depend on the range."""
    ax.set(**{f"{which}scale": "log"})
    axis = ax.xaxis if which == "x" else ax.yaxis
    low, high = axis.get_view_interval()
    if high < 4 * low:
        axis.set_major_locator(MaxNLocator(5))
    else:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def slant(names: Sequence[str]) -> dict[str, Any]:
    """Text properties for names along the bottom: slanted if they would not fit side by side."""
    crowded = len(names) * max(map(len, names)) > 50
    return {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
