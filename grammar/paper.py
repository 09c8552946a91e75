r"""Spell in the notation what a reader pastes from the paper, in LaTeX or as it is printed.

>>> [piece.text for piece in pieces(Place("-", 1, 1, r"$\Sigma = \{[0]a, [5]\neg a\}$"))]
['[0]a', '[5]\\neg a']
>>> [piece.text for piece in pieces(Place("-", 1, 1, r"\varepsilon_{\neg a} = 0.01 \\ p_a = 1"))]
['ε(\\neg a) = 0.01', 'p(a) = 1']
"""

import re
from collections.abc import Iterator

from grammar.errors import Place
from grammar.words import BARE, QUOTED, SPACES

_SIGNS = {
    "langle": "⟨",
    "rangle": "⟩",
    "varepsilon": "ε",
    "epsilon": "ε",
    "emptyset": "∅",
    "varnothing": "∅",
    "Sigma": "Σ",
    "in": "∈",
    "neq": "≠",
    "ne": "≠",
    "top": " true",
    "bot": " false",
    "{": "{",
    "}": "}",
}
_LAYOUT = r"\$+(?:\.(?!\d))?|\\(?:begin|end)\{\w+\*?\}(?:\{[lcr]+\})?|\\right\.|\\[,;:! ()\[\]]"
_LATEX = re.compile(
    rf"{QUOTED}|\\\\|(?P<layout>{_LAYOUT}|\\(?:left|right|q?quad)(?![A-Za-z]))"
    r"|\\frac\{(?P<top>[\d.]+)\}\{(?P<bottom>[\d.]+)\}"
    r"|\\(?:text|mathrm|mathit)\{(?P<text>[\w. ]+)\}"
    r"|(?<![\w.])(?:(?P<factor>[\d.]+) *(?:\\times|\\cdot|×) *)?10\^\{(?P<power>-?\d+)\}"
    r"|_\{(?P<index>\w+)\}|\\(?P<sign>[A-Za-z]+|[{}])"
)
_LABEL = re.compile(r"\s*(?:Σ|E|PE)(?:_\w+|_\{\w+\}|[\d₀-₉]*)'*\s*[:=](?=\s*(?:[\[{<⟨~¬∅\\]|\Z))")
_SUBSCRIPT = re.compile(rf"(p|ε|ϵ|eps) *_(?:\{{([^{{}}]*)\}}|({BARE}))")
# A comma separates statements only before something that starts one.
_STARTS = r"\s*(?:\Z|[\[(<⟨〈~!¬]|\\neg|\\lnot|at(?:least|most) *\(|(?:p|ε|ϵ|eps) *[_(])"
_OF_THE_PAPER = re.compile(rf"{_STARTS}|[{{}}∅]")
_MARK = re.compile(rf"{QUOTED}|\\\\|[()]|(?:\bin|∈)\s*\{{[^{{}}]*\}}|_\{{[^{{}}]*\}}|[,{{}}∅]")


def without_latex(text: str) -> str:
    """Drop LaTeX's layout and spell its commands as signs, with all else where it was."""

    def plain(match: re.Match[str]) -> str:
        if match["index"]:
            return f"_{match['index']}  "  # It has to touch the name before it.
        if match["top"]:
            spelled = f"{match['top']}/{match['bottom']}"
        elif match["power"]:
            spelled = f"{match['factor'] or 1}e{match['power']}"
        elif match["text"]:
            spelled = match["text"]
        else:
            spelled = "" if match["layout"] else _SIGNS.get(match["sign"], match[0])
        return spelled.rjust(len(match[0]))

    text = _LATEX.sub(plain, text) if "\\" in text or "$" in text or "{" in text else text
    label = _LABEL.match(text)
    return text if label is None else " " * label.end() + text[label.end() :]


def pieces(place: Place) -> Iterator[Place]:
    """Yield the statements in what was written as one: a set, a list, or rows of an array."""
    text = without_latex(place.text)
    start, depth = 0, 0
    listable = bool(_OF_THE_PAPER.match(text.lstrip(SPACES)))
    is_set = text.lstrip(SPACES).startswith(("{", "∅")) or place.text.count(r"\}") > 0
    for mark in _MARK.finditer(text):
        depth += (mark[0] == "(") - (mark[0] == ")")
        separates = mark[0] == "\\\\" or (
            listable
            and not depth
            and (
                (mark[0] == "," and re.compile(_STARTS).match(text, mark.end()))
                or (mark[0] in "{}∅" and is_set)
            )
        )
        if separates:
            yield from _piece(place, text, start, mark.start())
            start = mark.end()
    yield from _piece(place, text, start, len(text))


def _piece(place: Place, text: str, start: int, end: int) -> Iterator[Place]:
    own = text[start:end].strip(SPACES)
    if own and (own != "." or not start):
        line, column = place.at(text.index(own, start)).position()
        if subscript := _SUBSCRIPT.match(own):
            parameter, name = subscript[1].replace("ϵ", "ε"), subscript[2] or subscript[3]
            own = f"{parameter}({name}){own[subscript.end() :]}"
        yield Place(place.file, line, column, own)
