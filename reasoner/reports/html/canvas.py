"""A sheet to draw on, in pixels from the top left, which Matplotlib turns into inline SVG.

A mark has a *kind*, which becomes its CSS class, and no colour of its own: the style sheet paints
it, in light or dark. The SVG has no ids, so any number of pictures can share a notebook.

>>> shorten("north_east_link", 9)
'nort…link'
"""

import io
import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple
from xml.etree import ElementTree

Point = tuple[float, float]
Align = Literal["left", "center", "right"]

CELL = 7.3
"""The width of a character of a name, which is set in a fixed-width face."""

_SVG = "{http://www.w3.org/2000/svg}"
_MOVE, _LINE, _CURVE = 1, 2, 4  # Matplotlib's path codes.
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


class _Label(NamedTuple):
    kind: str
    x: float
    y: float
    text: str
    align: Align
    tip: str


class Canvas:
    """Collects marks, and draws all those of a kind as one path."""

    def __init__(self, width: float, layers: Sequence[str]) -> None:
        """Start a sheet whose kinds of mark are `layers`, from the back to the front."""
        self.width = round(width)
        self._paths: dict[str, tuple[list[Point], list[int]]] = {kind: ([], []) for kind in layers}
        self._labels: list[_Label] = []

    def line(self, kind: str, *points: Point) -> None:
        """Join some points."""
        self._add(kind, points, _LINE)

    def curve(self, kind: str, start: Point, leaving: Point, arriving: Point, end: Point) -> None:
        """Draw a cubic Bézier curve."""
        self._add(kind, (start, leaving, arriving, end), _CURVE)

    def stroke(self, kind: str, left: float, right: float, y: float) -> None:
        """Draw a level line. With round caps, one of no length is a dot."""
        self.line(kind, (left, y), (max(right, left + 0.1), y))

    def box(self, kind: str, left: float, top: float, right: float, bottom: float) -> None:
        """Draw a rectangle."""
        self.line(kind, (left, top), (right, top), (right, bottom), (left, bottom), (left, top))

    def label(
        self, kind: str, x: float, y: float, text: str, align: Align = "left", whole: str = ""
    ) -> None:
        """Write printable text centred on `y`. If it is cut from a `whole`, hovering shows that."""
        self._labels.append(_Label(kind, x, y + 4, text, align, "" if whole == text else whole))

    def uses(self, kinds: Iterable[str]) -> list[str]:
        """Return those of the `kinds` that have been drawn."""
        return [kind for kind in kinds if self._paths[kind][0]]

    def svg(self, height: float, description: str) -> str:
        """Return the drawing as an element of an HTML page."""
        height = round(height)
        box = f"0 0 {self.width} {height}"
        root = ElementTree.Element("svg", {"viewBox": box, "role": "img"})
        root.set("aria-label", description)
        root.set("width", str(self.width))
        for group in ElementTree.fromstring(self._plot(height)).iter(f"{_SVG}g"):
            role, _, name = group.get("id", "").partition(":")
            if role == "path":
                outline = " ".join(path.get("d", "") for path in group.iter(f"{_SVG}path"))
                ElementTree.SubElement(root, "path", {"class": name, "d": _brief(outline)})
            elif role == "label":
                root.extend(_text(t, self._labels[int(name)]) for t in group.iter(f"{_SVG}text"))
        return ElementTree.tostring(root, encoding="unicode")

    def _add(self, kind: str, points: Sequence[Point], code: int) -> None:
        vertices, codes = self._paths[kind]
        vertices += points
        codes += [_MOVE, *[code] * (len(points) - 1)]

    def _plot(self, height: float) -> str:
        from matplotlib import style
        from matplotlib.backends.backend_svg import FigureCanvasSVG
        from matplotlib.figure import Figure
        from matplotlib.patches import PathPatch
        from matplotlib.path import Path
        from matplotlib.transforms import Affine2D

        settings = {"svg.fonttype": "none", "text.parse_math": False, "path.simplify": False}
        with style.context(["default", settings]), warnings.catch_warnings():
            # The browser sets the text, so it does not matter what Matplotlib's own font lacks.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            figure = Figure((self.width / 72, height / 72), dpi=72, frameon=False)
            pixels = Affine2D().scale(1, -1).translate(0, height)
            for kind in self.uses(self._paths):
                path = Path(*self._paths[kind])
                figure.add_artist(PathPatch(path, transform=pixels, gid=f"path:{kind}"))
            for i, (_, x, y, text, align, _) in enumerate(self._labels):
                figure.text(x, y, text, ha=align, transform=pixels, gid=f"label:{i}")
            out = io.StringIO()
            FigureCanvasSVG(figure).print_svg(out)  # type: ignore[no-untyped-call]
        return out.getvalue()


def cells(text: str) -> int:
    """Return how many fixed-width cells the text fills."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def shorten(text: str, most: int) -> str:
    """Cut the middle out of a text of over `most` cells, since names often differ at the end."""
    short, keep = text, most
    while cells(short) > most:
        keep -= 1
        short = f"{text[: (keep + 1) // 2]}…{text[len(text) - keep // 2 :]}"
    return short


def shortened(names: Iterable[str], most: int) -> list[str]:
    """Return a note, if any of the names has to be shortened."""
    cut = any(cells(name) > most for name in names)
    return ["Long names are shortened; point at one to see it whole."] * cut


def _brief(outline: str) -> str:
    """Round coordinates to a tenth of a pixel, which more than halves a picture."""
    rounded = re.sub(r"\d+\.\d+", lambda number: f"{round(float(number[0]), 1):g}", outline)
    return re.sub(r"\s*([MLC])\s*", r"\1", rounded).strip()


def _text(drawn: ElementTree.Element, label: _Label) -> ElementTree.Element:
    place = {axis: _brief(drawn.get(axis, "0")) for axis in "xy"}
    text = ElementTree.Element("text", {"class": f"{label.kind} {_ANCHORS[label.align]}", **place})
    text.text = drawn.text
    if label.tip:
        ElementTree.SubElement(text, "title").text = label.tip
    return text
