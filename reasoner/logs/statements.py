"""What the scenarios say about the names in logs: `read`, `ignore`, `variable` and so on.

>>> from grammar import parse
>>> said = Statements(parse("read t_* > 5; read t_out < 0; ignore debug_*", "home.scn"))
>>> [read.test for read in said.reads_of("t_out")], said.ignores("debug_1")
(['<'], True)
"""

from collections import defaultdict
from collections.abc import Iterable

from grammar.errors import InputError, Place, printable
from grammar.hints import QUOTING, closest
from grammar.syntax import (
    EVERY,
    Definition,
    Ignore,
    Law,
    Observations,
    Pattern,
    Read,
    Statement,
    Subject,
    Variable,
    name_of,
)
from reasoner.logs.cells import quoted


class Statements:
    """The statements that bear on logs, by name."""

    def __init__(self, statements: Iterable[Statement] = ()) -> None:
        self.reads: dict[Subject, list[Read]] = defaultdict(list)
        self.used: set[Subject] = set()
        """The subjects of `reads` that some log has."""
        self.offered: list[str] = []
        """The names and headings in the logs, before any `read` or `ignore`."""
        self.ignored: dict[Subject, Place] = {}
        self.dropped: set[Subject] = set()
        """The subjects of `ignored` that some log has."""
        self.declared: dict[str, tuple[str, ...]] = {}
        self.defined: set[str] = set()
        self.actions: set[str] = set()
        self.seen: dict[str, tuple[str, ...]] = {}
        """The values of many-valued names in all the logs, once those are known."""
        self._blocks: list[Observations] = []
        for statement in statements:
            if isinstance(statement, Read):
                if not any(_says(r) == _says(statement) for r in self.reads[statement.subject]):
                    self.reads[statement.subject].append(statement)
            elif isinstance(statement, Ignore):
                self.ignored |= dict.fromkeys(statement.subjects, statement.place)
            elif isinstance(statement, Variable):
                self.declared.update(dict.fromkeys(statement.names, statement.values))
            elif isinstance(statement, Definition):
                self.defined.add(statement.name)
            elif isinstance(statement, Law):
                self.actions.add(statement.action)
            elif isinstance(statement, Observations):
                self._blocks.append(statement)
        self._read_patterns = [s for s in self.reads if isinstance(s, Pattern) and s != EVERY]
        self._ignored_patterns = [s for s in self.ignored if isinstance(s, Pattern)]

    def ignores(self, name: str, patterns: bool = True) -> bool:
        """Tell whether a name's rows are dropped."""
        if not self.ignored:
            return False
        self.offered.append(name)
        fitting: list[Subject] = [p for p in self._ignored_patterns if patterns and p.matches(name)]
        fitting += self.ignored.keys() & {name}
        self.dropped.update(fitting)
        return bool(fitting)

    def observed(self) -> set[str]:
        """Return the names in the scenarios' own observations."""
        columns = (atoms for block in self._blocks for own in block.stamped for atoms in own.atoms)
        return set(map(name_of, set().union(*columns)))

    def asks_for(self, name: str) -> bool:
        """Tell whether a `read` names this, other than by `*`."""
        return name in self.reads or any(p.matches(name) for p in self._read_patterns)

    def is_variable(self, name: str) -> bool:
        """Tell whether a `read` or a `variable` statement names this."""
        return self.asks_for(name) or name in self.declared

    def reads_of(self, name: str) -> list[Read]:
        """Return a name's own statements, or else a pattern's, or else those of `*`."""
        if not self.reads:
            return []
        self.offered.append(name)
        fitting: list[Subject] = [p for p in self._read_patterns if p.matches(name)]
        self.used.update(fitting, [EVERY], self.reads.keys() & {name})
        if name in self.reads:
            return self.reads[name]
        first, *others = [self.reads[subject] for subject in fitting] or [self.reads.get(EVERY, [])]
        for other in others:
            if set(map(_says, other)) != set(map(_says, first)):
                raise InputError(
                    f"this pattern and the one at {first[0].place} read {quoted(name)} differently",
                    other[0].place,
                    "give that name a `read` of its own",
                )
        return first

    def unused(self, slips: bool = False) -> list[str]:
        """Point out each subject of a `read` or an `ignore` that fits nothing in the logs so far.

        With `slips`, only those for which there is a correction.
        """
        offered = list(dict.fromkeys(self.offered))
        idle = [(own, place) for own, place in self.ignored.items() if own not in self.dropped]
        idle += [
            (own, reads[0].place)
            for own, reads in self.reads.items()
            if own not in self.used and not self.ignores(_text(own))
        ]
        return [
            printable(f"{place}: no log has rows on {quoted(_text(own))}{hint}")
            for own, place in idle
            if (hint := _correction(own, offered)) or not slips
        ]


def _text(subject: Subject) -> str:
    return subject.text if isinstance(subject, Pattern) else subject


def _correction(subject: Subject, offered: list[str]) -> str:
    if isinstance(subject, str) and "*" in subject:
        return f"; {QUOTING}"
    close = closest(_text(subject), offered)
    return f"; did you mean {quoted(close)}?" if close and close != subject else ""


def _says(read: Read) -> tuple[object, ...]:
    return read.test, read.operands, read.alias
