"""Names for formulas.

>>> from grammar import parse
>>> definitions = Definitions(parse("define path = hop & l3; define hop = l1 & l2"))
>>> sorted(definitions.reach(["path"]))
['hop', 'l1', 'l2', 'l3', 'path']
"""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from grammar import InputError, show_name
from grammar.syntax import Definition
from grammar.words import locate


class Definitions(dict[str, Definition]):
    """The definitions of an input, which has none twice and none in a circle."""

    def __init__(self, statements: Iterable[Definition]) -> None:
        for definition in statements:
            earlier = self.setdefault(definition.name, definition)
            if earlier.formula != definition.formula:
                raise InputError(
                    f"`{show_name(definition.name)}` is already defined at {earlier.place}",
                    locate(definition.place, definition.name),
                    "keep one definition",
                )
        try:
            self._uses = {name: definition.formula.names for name, definition in self.items()}
            graph = {name: [n for n in used if n in self] for name, used in self._uses.items()}
            order = list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            raise InputError(
                f"`{show_name(cycle[0])}` is defined in terms of itself: {show_cycle(cycle)}",
                locate(self[cycle[0]].place, cycle[1]),
                "a definition may use other definitions, but not itself",
            ) from None
        self.depths = dict.fromkeys(order, 0)
        """For each, the longest chain of definitions that use it."""
        for name in reversed(order):
            for used in graph[name]:
                self.depths[used] = max(self.depths[used], self.depths[name] + 1)

    def reach(self, names: Iterable[str]) -> set[str]:
        """Return these names, and all that their definitions use."""
        reached = set(names)
        queue = list(filter(self.__contains__, reached))
        for name in queue:
            fresh = set(self._uses[name]) - reached
            reached |= fresh
            queue += filter(self.__contains__, fresh)
        return reached


def show_cycle(names: list[str]) -> str:
    """Write a cycle of names, or the ends of a long one."""
    shown = list(map(show_name, names))
    return " -> ".join(shown if len(shown) <= 8 else [*shown[:4], "...", *shown[-2:]])
