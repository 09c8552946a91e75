"""Which names an input has, and in what roles, before any of them is numbered."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from grammar import InputError, Place, show_name
from grammar.syntax import (
    Caused,
    Ignore,
    Law,
    Observations,
    Rate,
    Read,
    Transient,
    Variable,
    name_of,
)
from grammar.words import locate
from reasoner.model.definitions import Definitions
from reasoner.model.symbols import suggest

ByType = Mapping[type, Sequence[Any]]
"""An input's statements, by their class."""


class Names:
    """`used` are those that have relevant times. A query may make more of them `asked`."""

    def __init__(
        self,
        by_type: ByType,
        definitions: Definitions,
        used: set[str],
        claimed: set[str],
        queries: Sequence[Observations],
    ) -> None:
        self._by_type = by_type
        self.used, self.asked = used, names_in(queries)
        self.transients = _transients(by_type[Transient], definitions)
        self.rated = {rate.subject for rate in by_type[Rate] if isinstance(rate.subject, str)}
        self.known = used | claimed | self.transients | definitions.reach(definitions)
        """All that a statement other than a rate's subject mentions."""
        self.known.update(name for own in by_type[Variable] for name in own.names)
        causal = _in_causes(by_type)
        elsewhere = self.known - used | self.rated
        elsewhere |= names_in(by_type[Observations] if causal else ())
        self._lone = {
            name: own[0] for name, own in causal.items() if len(own) == 1 and name not in elsewhere
        }
        self.known.update(causal)
        self.all = self.known | self.asked | self.rated
        for law in by_type[Law]:
            if law.action in self.all:
                raise _action_as_name(law, [*by_type[Observations], *queries])

    def choose(self, wanted: Iterable[str]) -> list[str]:
        """Ask about these names too, or about all that a pattern with `*` matches."""
        chosen = []
        for text in wanted:
            pattern = re.compile(".*".join(map(re.escape, text.split("*"))), re.DOTALL)
            offered = self.known | self.rated
            found = [text] if text in offered else sorted(filter(pattern.fullmatch, self.known))
            if not found:
                hint = suggest(text, offered, "ask about a name that it has")
                raise InputError(f"the input never mentions `{show_name(text)}`", None, hint)
            chosen += found
        self.asked.update(chosen)
        return list(dict.fromkeys(chosen))

    def notices(self, logged: set[str]) -> Iterator[str]:
        """Point out each statement about rows that has none, and each name that one law, rule or
        condition alone has, if it is like another."""
        yield from self._without_rows(logged)
        for name in islice(sorted(self._lone.keys() - logged), 20):
            # `lamp1` is no misspelling of `lamp2`.
            stem = re.sub(r"\d+", "", name)
            others = [own for own in self.all if re.sub(r"\d+", "", own) != stem]
            if hint := suggest(name, others, "", 0.8):
                place = locate(self._lone[name], name)
                yield f"{place}: only this statement mentions `{show_name(name)}`; {hint}"

    def _without_rows(self, logged: set[str]) -> Iterator[str]:
        by_type = self._by_type
        for rate in by_type[Rate]:
            if rate.parameter != "reliability" or rate.subject in logged:
                continue
            named = isinstance(rate.subject, str)
            if named or not any(map(rate.subject.matches, logged)):
                shown = show_name(rate.subject) if named else rate.subject.text
                figure = rate.number if 0.5 <= (rate.number or 0) < 1 else 0.9
                yield (
                    f"{rate.place}: `reliability` is for a log's rows, and none is on `{shown}`; "
                    f"to doubt a statement, end it with `@ {figure}`"
                )
        if not logged and not by_type[Law]:  # An action's rows are not among the logged.
            for own in [*by_type[Read], *by_type[Ignore]][:1]:
                yield f"{own.place}: `read` and `ignore` are for logs, and the input has none"


def names_in(blocks: Iterable[Observations]) -> set[str]:
    """Return the names in some observations."""
    columns = [column for block in blocks for own in block.stamped for column in own.atoms]
    return set(map(name_of, set().union(*columns)))


def names_of(law: Law) -> set[str]:
    """Return the names that a law sets or reads."""
    names = {name for outcome in law.outcomes for name, _ in outcome.effects}
    return names.union(law.condition.names if law.condition else ())


def _in_causes(by_type: ByType) -> dict[str, list[Place]]:
    """Return the laws, the rules and the conditions of rates that each name is in."""
    mentions = [(law.place, names_of(law)) for law in by_type[Law]]
    mentions += [(own.place, {*dict(own.effects), *own.condition.names}) for own in by_type[Caused]]
    mentions += [(own.place, {*own.condition.names}) for own in by_type[Rate] if own.condition]
    places = defaultdict(list)
    for place, names in mentions:
        for name in names:
            places[name].append(place)
    return places


def _transients(statements: Sequence[Transient], definitions: Definitions) -> set[str]:
    for names, place in statements:
        for name in filter(definitions.__contains__, names):
            message = f"`{show_name(name)}` is defined, so it cannot be transient"
            raise InputError(message, locate(place, name), "list the variables that it uses")
    return {name for names, _ in statements for name in names}


def _action_as_name(law: Law, blocks: Iterable[Observations]) -> InputError:
    name, shown = law.action, show_name(law.action)
    places = (place for own in blocks if name in names_in([own]) for place in own.places)
    return InputError(
        f"`{shown}` is an action, so it cannot be a variable too",
        locate(next((own for own in places if locate(own, name) != own), law.place), name),
        f"do it with `[3] do {shown}`, or rename one of the two",
    )
