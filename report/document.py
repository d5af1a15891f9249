"""The parts that a report is made of, and their HTML. Whatever text they hold is escaped."""

import base64
import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.style
from matplotlib.figure import Figure

from .style import LEGEND_ROWS, showable, state_name

GENERATOR = '<meta name="generator" content="edgeshm'

_WIDTH = 8.4  # inches
_DRAWING = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.edgecolor": "#555555",
    "axes.formatter.useoffset": False,
    "svg.fonttype": "none",  # the reader's browser has fonts for any script
    "svg.hashsalt": "edgeshm",
    "savefig.dpi": 160,
}


@dataclass(frozen=True)
class Caution:
    text: str


@dataclass(frozen=True)
class Headline:
    value: str
    meaning: str


@dataclass(frozen=True)
class Facts:
    """Those without a value are left out."""

    facts: Mapping[str, object]


@dataclass(frozen=True)
class Table:
    """`align` has an `l` or an `r` for each column."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    align: str
    most: int = 40


@dataclass(frozen=True)
class Picture:
    figure: Figure
    caption: str

    @property
    def address(self) -> str:
        """An SVG that is shown as an image can neither run nor fetch anything."""
        drawing = io.BytesIO()
        self.figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
        return "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()


Block = str | Caution | Facts | Table | Picture


@dataclass(frozen=True)
class Section:
    """Its `headlines` and `cautions` go into the summary at the top of the page."""

    title: str
    blocks: Sequence[Block]
    headlines: Sequence[Headline] = field(default=(), kw_only=True)

    @property
    def cautions(self) -> list[Caution]:
        return [block for block in self.blocks if isinstance(block, Caution)]


def figure(height: float, *, legend: int = 0, slanted: Sequence[str] = ()) -> Figure:
    """As wide as the page. `height`, in inches, grows for the rows of a `legend` and for `slanted` names."""
    height = max(height, 0.9 + 0.145 * min(legend, LEGEND_ROWS))
    height += 0.05 * max((len(state_name(name)) for name in slanted), default=0)
    return Figure((_WIDTH, height), layout="constrained")


@contextmanager
def page_style() -> Iterator[None]:
    """Figures made and rendered within look the same whatever the user's matplotlib settings."""
    with matplotlib.style.context(["default", _DRAWING]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        yield


def render(sections: Sequence[Section], **heading: str) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.tests["a"] = lambda block, kind: type(block).__name__ == kind
    return templates.get_template("page.html.j2").render(
        sections=sections, version=version("edgeshm"), **heading
    )


def _shown(value: Any) -> Any:
    return showable(value) if type(value) is str else value
