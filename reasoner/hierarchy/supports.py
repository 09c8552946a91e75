"""The supports in a table's cells, which may be lists as Python, NumPy or JSON write them.

A support that is itself a tuple or a list has one name, however it is spelled.

>>> cells = ["d1 d2", "d1;d3", "[(0, 1), 'a b']", "array([[ 0,  1], [10, 2]])"]
>>> read(cells, [Place("tracks.csv", 2)] * 4)
[('d1', 'd2'), ('d1', 'd3'), ('(0, 1)', 'a b'), ('(0, 1)', '(10, 2)')]
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from grammar.errors import InputError, Place, WordError
from reasoner.logs.cells import clean, quoted

_MARK = re.compile(r"""[][(){},;|'"]""")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*["]""")
_TOKEN = re.compile(rf"([\s,;|]+)|({_QUOTED.pattern}|[^][(){{}}\s,;|]+|.)")
_DEPTHS = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
_DEEPEST = 20  # Each level of brackets is a recursive call.
_CONSTRUCTOR = re.compile(r"(?:np\.\w+|array|tensor|list|set|frozenset)\((.*)\)")
_NUMBERS = re.compile(r"\d+(?:,\d+)+")
_HINT = "split supports by spaces, or write a list such as `['a b', 'c']` or `[(0, 1), (1, 2)]`"


def read(cells: Sequence[str | list[str]], places: Sequence[Place]) -> list[tuple[str, ...]]:
    """Return the supports in each cell of a column. A list from Python is taken as it is."""
    texts = {i: clean(" ".join(own.split())) for i, own in enumerate(cells) if isinstance(own, str)}
    filled = {i: text for i, text in texts.items() if text}
    row = next(iter(filled), 0)
    found = [own if isinstance(own, list) else [] for own in cells]
    try:
        _refuse_tuples_of_numbers(list(filled.values()))
        for row, text in filled.items():
            found[row] = _items(text)
        # Beside a cell such as `(0, 1) (1, 2)`, a lone `(0, 1)` is one support and not two.
        bare = any(found[i][1:] and all(own[0] in "([" for own in found[i]) for i in filled)
        for row, text in filled.items():
            if not _MARK.search(text):
                continue
            items = found[row]
            if len(items) == 1 and not bare and _is_list(whole := _unwrapped(items[0])):
                items = _items(whole[1:-1])
            found[row] = list(map(_name, items))
    except WordError as error:
        place = places[row].at(max(0, places[row].text.rfind(filled[row])))
        raise InputError(f"{quoted(filled[row])} {error.message}", place, error.hint) from None
    return [tuple(dict.fromkeys(own)) for own in found]


def compound(members: Iterable[str]) -> str:
    """Return the name of a support that is a tuple or a list."""
    return f"({', '.join(members)})"


def _refuse_tuples_of_numbers(texts: Sequence[str]) -> None:
    """Refuse a column of `0,1` and `1,2`, which may each name a scan and a detection in it."""
    if all(map(_NUMBERS.fullmatch, texts)) and len({text.count(",") for text in texts}) == 1:
        raise WordError("may be one support or several", _HINT)


def _items(text: str, mixed: bool = False) -> list[str]:
    """Split outside brackets and quotes. Unless `mixed`, at only one kind of separator."""
    if not _MARK.search(text):
        return text.split()
    items, separators, depth = [""], set(), 0
    for gap, token in _TOKEN.findall(text.strip(" ,;|")):
        depth += _DEPTHS.get(token, 0)
        if not 0 <= depth <= _DEEPEST:
            break
        if gap and not depth:
            separators.add(gap.strip()[:1])
            items.append("")
        else:
            items[-1] += gap + token
    if depth:
        raise WordError("has brackets that do not match, or nest too deeply", _HINT)
    if len(separators) > 1 and not mixed:
        raise WordError("can be split into supports in more than one way", _HINT)
    return list(filter(None, items))


def _is_list(item: str) -> bool:
    return _DEPTHS.get(item[0]) == 1 and _DEPTHS.get(item[-1]) == -1


def _unwrapped(item: str) -> str:
    """Return the `3` of `np.int64(3)`, or the list in `array([1, 2], dtype=int32)`."""
    call = _CONSTRUCTOR.fullmatch(item)
    return [*_items(call[1], mixed=True), "[]"][0] if call else item


@lru_cache(maxsize=2**16)  # Many hypotheses rest on each support.
def _name(item: str) -> str:
    item = _unwrapped(item)
    if _QUOTED.fullmatch(item):
        return item[1:-1]
    if _is_list(item) and item[0] != "{":
        return compound(map(_name, _items(item[1:-1], mixed=True)))
    return item
