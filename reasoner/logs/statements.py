"""What the scenarios say about the names in logs: `read`, `ignore`, `variable` and so on.

>>> from grammar import parse
>>> said = Statements(parse("read t_* > 5; read t_out < 0; ignore debug_*", "home.scn"))
>>> [read.test for read in said.reads_of("t_out")], said.ignores("debug_1")
(['<'], True)
"""

from collections import defaultdict
from collections.abc import Iterable

from grammar.errors import InputError
from grammar.syntax import (
    EVERY,
    Definition,
    Ignore,
    Law,
    Pattern,
    Read,
    Statement,
    Subject,
    Variable,
)
from reasoner.logs.cells import quoted


class Statements:
    """The statements that bear on logs, by name."""

    def __init__(self, statements: Iterable[Statement] = ()) -> None:
        self.reads: dict[Subject, list[Read]] = defaultdict(list)
        self.used: set[Subject] = set()
        """The subjects of `reads` that some log has."""
        self.offered: list[str] = []
        """The names in the logs, before any `read`."""
        self.ignored: set[Subject] = set()
        self.declared: dict[str, tuple[str, ...]] = {}
        self.defined: set[str] = set()
        self.actions: set[str] = set()
        self.seen: dict[str, tuple[str, ...]] = {}
        """The values of many-valued names in all the logs, once those are known."""
        for statement in statements:
            if isinstance(statement, Read):
                if not any(_says(r) == _says(statement) for r in self.reads[statement.subject]):
                    self.reads[statement.subject].append(statement)
            elif isinstance(statement, Ignore):
                self.ignored.update(statement.subjects)
            elif isinstance(statement, Variable):
                self.declared.update(dict.fromkeys(statement.names, statement.values))
            elif isinstance(statement, Definition):
                self.defined.add(statement.name)
            elif isinstance(statement, Law):
                self.actions.add(statement.action)
        self._read_patterns = [s for s in self.reads if isinstance(s, Pattern) and s != EVERY]
        self._ignored_patterns = [s for s in self.ignored if isinstance(s, Pattern)]

    def ignores(self, name: str) -> bool:
        """Tell whether a name's rows are dropped."""
        return name in self.ignored or any(p.matches(name) for p in self._ignored_patterns)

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


def _says(read: Read) -> tuple[object, ...]:
    return read.test, read.operands, read.alias
