"""Every way in which a question goes unanswered."""

from collections.abc import Sequence

from grammar.errors import InputError, Place, printable

__all__ = ["Contradiction", "InputError", "LimitError", "RuledOut", "Timeout"]


class LimitError(InputError):
    """The input is past a stated limit."""


class Timeout(Exception):
    """The time allowed has run out."""


class Contradiction(Exception):
    """The input has no possible history. `statements` clash, and no fewer of them do."""

    def __init__(self, statements: Sequence[Place], hint: str | None = None) -> None:
        super().__init__(statements, hint)
        self.hint = hint
        self.statements = tuple(statements)

    def __str__(self) -> str:
        single = len(self.statements) == 1
        head = "this statement cannot hold" if single else "these statements cannot all hold"
        quotes = (
            f"  {printable(place.file)}:{place.line}: {place.quoted()}" for place in self.statements
        )
        hints = [f"  = help: {printable(self.hint)}"] if self.hint else []
        return "\n".join([f"the input contradicts itself: {head}", *quotes, *hints])


class RuledOut(Contradiction):
    """The input has answers, but these extensions allow none of them."""

    def __init__(self, sources: Sequence[object]) -> None:
        super().__init__(())
        self.args = (sources,)

    def __str__(self) -> str:
        names = ", ".join(f"`{printable(str(source))}`" for source in self.args[0])
        return f"the input is consistent, but the rules in {names} allow no answer"
