"""A sheet to draw on, in pixels from the top left, which is written as inline SVG.

A mark has a *kind*, which becomes its CSS class, and no colour of its own: the style sheet paints
it, in light or dark. The SVG has no ids, so any number of pictures can share a notebook.

>>> shorten("north_east_link", 9)
'nort…link'
"""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal
from xml.etree import ElementTree

Point = tuple[float, float]
Align = Literal["left", "center", "right"]

CELL = 7.3
"""The width of a character of a name, which is set in a fixed-width face."""

_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


class Canvas:
    """Collects marks, and draws all those of a kind as one path."""

    def __init__(self, width: float, layers: Sequence[str]) -> None:
        """Start a sheet whose kinds of mark are `layers`, from the back to the front."""
        self.width = round(width)
        self._paths: dict[str, list[str]] = {kind: [] for kind in layers}
        self._labels: list[ElementTree.Element] = []

    def line(self, kind: str, *points: Point) -> None:
        """Join some points."""
        self._paths[kind] += (f"{'L' if i else 'M'}{_pair(p)}" for i, p in enumerate(points))

    def curve(self, kind: str, start: Point, leaving: Point, arriving: Point, end: Point) -> None:
        """Draw a cubic Bézier curve."""
        self._paths[kind].append(f"M{_pair(start)}C{_pair(leaving)} {_pair(arriving)} {_pair(end)}")

    def stroke(self, kind: str, left: float, right: float, y: float) -> None:
        """Draw a level line. With round caps, one of no length is a dot."""
        self.line(kind, (left, y), (max(right, left + 0.1), y))

    def box(self, kind: str, left: float, top: float, right: float, bottom: float) -> None:
        """Draw a rectangle."""
        self.line(kind, (left, top), (right, top), (right, bottom), (left, bottom), (left, top))

    def skyline(self, kind: str, floor: float, bars: Iterable[tuple[float, float, float]]) -> None:
        """Draw bars, each a left, a right and a height, with one outline for those that touch."""
        outlines: list[list[Point]] = []
        for left, right, height in bars:
            if not height:
                continue
            if not outlines or left > outlines[-1][-1][0]:
                outlines.append([(left, floor)])
            outline, y = outlines[-1], floor - height
            if outline[-1][1] == y:
                outline[-1] = right, y
            else:
                outline += (outline[-1][0], y), (right, y)
        for outline in outlines:
            self.line(kind, *outline, (outline[-1][0], floor))

    def label(
        self, kind: str, x: float, y: float, text: str, align: Align = "left", whole: str = ""
    ) -> None:
        """Write printable text centred on `y`. If it is cut from a `whole`, hovering shows that."""
        place = {"x": _number(x), "y": _number(y + 4)}
        label = ElementTree.Element("text", {"class": f"{kind} {_ANCHORS[align]}", **place})
        label.text = text
        if whole and whole != text:
            ElementTree.SubElement(label, "title").text = whole
        if text:
            self._labels.append(label)

    def uses(self, kinds: Iterable[str]) -> list[str]:
        """Return those of the `kinds` that have been drawn."""
        return [kind for kind in kinds if self._paths[kind]]

    def svg(self, height: float, description: str) -> str:
        """Return the drawing as an element of an HTML page."""
        box = f"0 0 {self.width} {round(height)}"
        root = ElementTree.Element("svg", {"viewBox": box, "role": "img"})
        root.set("aria-label", description)
        root.set("width", str(self.width))
        for kind in self.uses(self._paths):
            ElementTree.SubElement(root, "path", {"class": kind, "d": "".join(self._paths[kind])})
        root.extend(self._labels)
        return ElementTree.tostring(root, encoding="unicode")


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


def _number(coordinate: float) -> str:
    """Round to a tenth of a pixel, which more than halves a picture.

    Rounding error goes first, so that it does not decide which way a tie falls.
    """
    return f"{round(coordinate, 6):.1f}".removesuffix(".0")


def _pair(point: Point) -> str:
    return " ".join(map(_number, point))
