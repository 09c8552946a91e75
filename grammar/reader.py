"""Turn text into statements.

The grammar parses only the first statement of each form (see `grammar.forms`). Every other one is
split into its words, and looked up by what is left. Statements that differ only in their digits
have their words in the same places, so most of those are not even split.

The observations of one form make one block, which stands where the first of them does.

>>> rate, block = parse("eps(*) = 0.001; [0] a; [15] b")
>>> block.stamped[0].starts, block.stamped[0].atoms
([0, 15], [['a', 'b']])
"""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import accumulate
from operator import itemgetter

from grammar import paper, source
from grammar.columns import Batch
from grammar.declarations import BUILDERS
from grammar.errors import InputError, Place
from grammar.forms import Filled, Form, Times, form_of, form_of_statement, with_signs
from grammar.precedence import Token
from grammar.syntax import NOT, Formula, Observations, Statement, Window, name_of
from grammar.words import KEYWORDS, SPACES, WORD, is_numeral, is_pattern

_PROGRESS_EVERY = 4096  # Statements, which take about a hundredth of a second.
_COMMON = 4  # Statements with one mask. Noting where its words lie costs about as many splits.
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_SIGNS = ("~", "!", "¬")

_Cutter = Callable[[str], Sequence[str]]
"""Takes the words out of a statement."""
_Key = tuple[str, ...]
"""A statement's pieces, with each word's class in place of the word."""


def parse(
    text: str, file: str = "<text>", progress: Callable[[int], None] | None = None
) -> list[Statement]:
    """Return the statements of a text, or raise `InputError` at the first mistake.

    `progress` is told the number of statements read, every few thousand. It may raise.
    """
    reader = _Reader(file)
    try:
        reader.read(source.statements(text, file), progress)
    except InputError:
        reader.finish()  # The rows gathered so far are unchecked, and may hold an earlier mistake.
        raise
    return reader.finish()


def parse_query(text: str, file: str = "<query>") -> Observations:
    """Read one timed formula, whose times may be negative, as a block of one row."""
    place, tokens = _question(text, file)
    block = Batch(form_of("observation", tokens, place), file, Times(signed=True))
    block.words += WORD.findall(place.text)
    block.written += place.line, place.column, place.text
    return block.finish()


def parse_formula(text: str, file: str = "<query>") -> tuple[Formula, Place]:
    """Read one formula with no stamp."""
    place, tokens = _question(text, file)
    if bracket := re.match(r'(?:"[^"]*"|[^"[])*\[', place.text):
        hint = "leave it out: the formula is about the time of each row"
        raise InputError("this formula takes no stamp", place.at(bracket.end() - 1), hint)
    form = form_of("define", tokens, place)
    return Filled(form, WORD.findall(place.text), place, Times()).formula(), place


def parse_surprises(text: str, file: str = "<surprises>") -> tuple[list[Window], Place]:
    """Read a set of surprises such as `<a, 0, 15>, <~c, 7>, <mode = idle, 0, 5>`."""
    place, tokens = _question(text, file, surprises=True)
    for i, token in enumerate(tokens):
        if token.role in ("!=", "in") or (token.role == "=" and tokens[i - 2].role == "not"):
            raise InputError(
                "a surprise in an explanation names the one value that stopped holding",
                place.at(tokens[i - 2].offset if token.role == "=" else token.offset),
                "write it as in `<a, 0, 5>`, `<~a, 0, 5>` or `<mode = idle, 0, 5>`",
            )
    form = form_of("observation", tokens, place)
    timed = Filled(form, WORD.findall(place.text), place, Times()).timed()
    # Each surprise is two stamped formulas, of which the second has both its times.
    windows = [
        Window(
            name_of(atom),
            NOT not in shape if isinstance(atom, str) else atom.values[0],
            None if words.start == words.end else start,
            end,
        )
        for (start, end, (shape, (atom,))), words in zip(timed.atoms[1::2], form.stamps[1::2])
    ]
    return windows, place


def _question(text: str, file: str, surprises: bool = False) -> tuple[Place, list[Token]]:
    from grammar import notation  # As in `form_of_statement`.

    place = Place(file, 1, 1, paper.without_latex(text).strip(SPACES))
    return place, notation.tokenize(notation.surprises() if surprises else notation.query(), place)


class _WordClasses(dict[str, str]):
    """Maps a word to all that the grammar sees of it."""

    def __missing__(self, word: str) -> str:
        if word.casefold() in KEYWORDS or word[0] == "\\":
            seen = word
        elif is_pattern(word):
            seen = "pattern"
        else:
            seen = "quoted" if word[0] == '"' else "numeral" if is_numeral(word) else "name"
        self[word] = seen
        return seen


def _without_signs(key: _Key) -> tuple[_Key, set[int]]:
    """Drop each sign of negation that stands right before a word, and return those words too."""
    signs = {word for word, gap in enumerate(key[:-1:2]) if gap.endswith(_SIGNS)}
    pieces = list(key)
    for word in signs:
        pieces[2 * word] = pieces[2 * word][:-1]
    return tuple(pieces), signs


class _Reader:
    """The statements of one text, and their forms, as read so far."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.times, self.classes = Times(), _WordClasses()
        self.statements: list[Statement | Batch] = []
        self.words: dict[str, str] = {}
        """One copy of each word. Later passes over the columns then stay in the cache."""
        self.masks: dict[bytes, tuple[Form | Batch, _Cutter]] = {}
        """By a statement's text with every digit as 0."""
        self.splits: dict[bytes, int] = {}
        self.known: dict[_Key, Form | Batch] = {}
        self.unsigned: dict[_Key, tuple[Form, set[int]]] = {}
        """By a key without its signs of negation: a form, and the words that had a sign there."""
        self.bounds: dict[_Key, list[int]] = {}
        self.blocks: dict[Hashable, Batch] = {}

    def read(
        self, statements: Iterable[tuple[int, int, str]], progress: Callable[[int], None] | None
    ) -> None:
        """Build each declaration, and add each observation to its block."""
        file, times, masks, append = self.file, self.times, self.masks, self.statements.append
        shared = self.words.setdefault
        found: Form | Batch | None
        for count, (line, column, written) in enumerate(statements, 1):
            mask = written.encode("utf-8", "surrogatepass").translate(_ZEROS)
            if alike := masks.get(mask):
                found, cut = alike
                words = cut(written)
            else:
                found, words = self._split(mask, line, column, written)
            if isinstance(found, Batch):
                found.words += map(shared, words, words)
                found.written += line, column, written
            elif found:
                place = Place(file, line, column, written)
                append(BUILDERS[found.kind](Filled(found, words, place, times)))
            if progress and count % _PROGRESS_EVERY == 0:
                progress(count)

    def finish(self) -> list[Statement]:
        """Return the statements, or raise the first mistake in any block."""
        finished: dict[Batch, Observations] = {}
        mistakes: list[InputError] = []
        for block in self.blocks.values():
            try:
                finished[block] = block.finish()
            except InputError as mistake:
                mistakes.append(mistake)
        if mistakes:
            raise min(mistakes, key=lambda e: e.place.position() if e.place else (0, 0)) from None
        return [finished[s] if isinstance(s, Batch) else s for s in self.statements]

    def _split(
        self, mask: bytes, line: int, column: int, written: str
    ) -> tuple[Form | Batch | None, Sequence[str]]:
        """Return a statement's form and its words, and note both if its mask is a common one."""
        pieces = WORD.split(written)
        words = pieces[1::2]
        pieces[1::2] = map(self.classes.__getitem__, words)
        key = tuple(pieces)
        if not (found := self.known.get(key)):
            return self._look_further(key, words, Place(self.file, line, column, written)), words
        self.splits[mask] = splits = self.splits.get(mask, 0) + 1
        if splits == _COMMON and len(words) > 1:  # Of one slice, `itemgetter` makes no tuple.
            pieces[1::2] = words
            ends = list(accumulate(map(len, pieces)))
            self.masks[mask] = found, itemgetter(*map(slice, ends[::2], ends[1::2]))
        return found, words

    def _look_further(self, key: _Key, words: list[str], place: Place) -> Form | Batch | None:
        """Find a form that is new, or that is known by its key together with its bounds.

        What is written as in the paper has none: its pieces are read instead.
        """
        if found := self.known.get((*key, *(words[i] for i in self.bounds.get(key, ())))):
            return found
        unsigned, signs = _without_signs(key)
        model = self.unsigned.get(unsigned)
        if not (form := model and with_signs(model[0], signs - model[1], model[1] - signs)):
            if (pieces := list(paper.pieces(place))) != [place]:
                self.read([piece[1:4] for piece in pieces], None)
                return None
            form = form_of_statement(place)
            if form.bounds:
                self.bounds[key] = form.bounds
            else:
                self.unsigned[unsigned] = form, signs
        found = self._block(form, len(words)) if form.kind == "observation" else form
        self.known[(*key, *(words[i] for i in form.bounds))] = found
        return found

    def _block(self, form: Form, width: int) -> Batch:
        """Return a form's block. Spacing, quotes and the choice among signs make no new one."""
        layout = (form.shape, tuple(form.stamps), "number" in form.fields, width)
        if layout not in self.blocks:
            self.blocks[layout] = Batch(form, self.file, self.times)
            self.statements.append(self.blocks[layout])
        return self.blocks[layout]
