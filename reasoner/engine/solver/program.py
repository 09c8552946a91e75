"""Ground encodings on facts, and solve them.

Facts carry indices, never users' times or names: clingo's integers wrap at 32 bits, and it never
frees a symbol. Only an extension, which has to read names, gets them.

>>> program = Program(["histories"], "point(0,0). value(0,0..1). clause(0). literal(0,0,0,1).")
>>> program.solve(lambda answer: answer.is_true(program.literal("holds", 0, 0, 1))).found
[True]
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import clingo

from reasoner.engine.rules import Rules
from reasoner.engine.solver.cnf import Cnf, aspif
from reasoner.errors import LimitError
from reasoner.run import checkpoint

AnswerSet = clingo.Model
Found = TypeVar("Found")


class Solutions(Generic[Found]):
    """What one search found."""

    def __init__(self) -> None:
        self.found: list[Found] = []
        self.exhausted = False
        """There is nothing else to find, or nothing cheaper."""
        self.core: Sequence[int] = ()
        """Assumptions that cannot hold together, if nothing was found."""


class Mode(NamedTuple):
    """How to search, in the words of clingo's options."""

    heuristic: str = "Vsids,92"
    enum_mode: str = "auto"
    project: str = "no"
    opt_mode: str = "ignore"
    restarts: str = "L,60"
    del_max: str = "2000000"
    sign_def: str = "asp"
    save_progress: str = "160"


# What a new `Control` has. Setting an option costs as much as solving a small part.
_INITIAL = Mode(opt_mode="opt")._asdict()
_OF_SOLVE = ("enum_mode", "project", "opt_mode", "models", "solve_limit")
_QUICK = 2000  # Atoms, and answer sets, within which solving takes milliseconds.


def encodings_folder() -> str:
    """Return where the shipped encodings are."""
    return str(next(iter(import_module("reasoner_data.encodings").__path__)))


@cache
def encoding(name: str) -> str:
    """Return just the rules of a shipped encoding, which thousands of parts may each parse."""
    text = Path(encodings_folder(), f"{name}.lp").read_text("utf-8")
    return re.sub("(%|#show|#defined).*", "", text)


def facts(predicate: str, rows: Iterable[tuple[Any, ...]] | Iterable[int]) -> str:
    """Write a fact for each row of terms. Text must have been through `quote`."""
    listed = list(rows)
    arity = len(listed[0]) if listed and isinstance(listed[0], tuple) else 1
    return "".join(map(f"{predicate}({','.join(['%s'] * arity)}).\n".__mod__, listed))


def numbered(predicate: str, count: int) -> str:
    """Write a fact for each number below `count`."""
    return f"{predicate}(0..{count - 1}).\n"


def asp_text(text: str) -> str:
    """Spell out what clingo's strings cannot hold. Arguments and paths may be any bytes."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\0")


def quote(text: str) -> str:
    """Write text as an ASP string."""
    return '"' + asp_text(text).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


class Program:
    """A ground program, which can be solved many times."""

    def __init__(self, encodings: Sequence[str], instance: str, cnf: Cnf = Cnf()) -> None:  # noqa: B008
        checkpoint()
        self._control = clingo.Control(
            ["--opt-strategy=usc,oll,stratify", "--warn=none"], logger=lambda *_: None
        )
        self._control.enable_cleanup = False
        if cnf.nodes or cnf.lengths:
            self._control.add(aspif(cnf))
        self._control.add("".join(map(encoding, encodings)) + instance)
        self._control.ground([("base", [])])
        self._atoms = len(self._control.symbolic_atoms) + len(cnf.nodes)
        self._settings: dict[str, str] = _INITIAL
        self._literals: dict[str, dict[int, int]] = {}

    def literals(self, predicate: str) -> dict[int, int]:
        """Map each number N for which `predicate(N)` may hold to the solver's literal for it."""
        if predicate not in self._literals:
            atoms = self._control.symbolic_atoms.by_signature(predicate, 1)
            pairs = ((atom.symbol.arguments[0].number, atom.literal) for atom in atoms)
            self._literals[predicate] = {number: literal for number, literal in pairs if literal}
        return self._literals[predicate]

    def literal(self, predicate: str, *numbers: int) -> int:
        """Return the solver's literal for an atom, or 0 if it cannot hold."""
        atom = self._control.symbolic_atoms[
            clingo.Function(predicate, list(map(clingo.Number, numbers)))
        ]
        return 0 if atom is None else atom.literal

    def add(
        self, rules: Rules, inputs: Mapping[int, int], projected: Sequence[int] | None = None
    ) -> Mapping[int, int]:
        """Add ground rules, given the solver's atoms for their inputs, and return all of those."""
        with self._control.backend() as backend:
            known = {atom: own for atom, own in inputs.items() if own}
            atoms: dict[int, int] = defaultdict(backend.add_atom, known)

            def each(literals: Iterable[int]) -> list[int]:
                return [atoms[own] if own > 0 else -atoms[-own] for own in literals]

            each([*rules.shown, *(own.atom for own in rules.outputs)])
            for head, body, choice, weights, bound in rules.rules:
                if bound is None:
                    backend.add_rule(each(head), each(body), choice)
                else:
                    backend.add_weight_rule(each(head), bound, [*zip(each(body), weights)], choice)
            for literal, weight, priority in rules.costs:
                backend.add_minimize(priority, [(each([literal])[0], weight)])
            for (one, other), condition in rules.edges:
                backend.add_acyc_edge(one, other, each(condition))
            if projected is not None:
                backend.add_project(each(projected))
        return dict(atoms)

    def at_most_one_each(self, groups: Iterable[Sequence[int]]) -> int:
        """Return a new literal under which at most one of each group holds."""
        with self._control.backend() as backend:
            guard: int = backend.add_atom()
            backend.add_external(guard, clingo.TruthValue.Free)
            for group in (group for group in groups if len(group) > 1):
                backend.add_weight_rule(
                    [], len(group) + 2, [(guard, len(group)), *((own, 1) for own in group)]
                )
        return guard

    def forbid(self, literals: Sequence[int], groups: Iterable[Sequence[int]] = ()) -> None:
        """Add the constraint that these literals do not all hold, along with one of each group."""
        with self._control.backend() as backend:
            body = list(literals)
            for group in groups:
                body.append(backend.add_atom())
                backend.add_weight_rule(body[-1:], 1, [(literal, 1) for literal in group])
            backend.add_rule([], body)

    def solve(
        self,
        read: Callable[[AnswerSet], Found],
        mode: Mode = Mode(),  # noqa: B008
        models: int = 1,
        assumptions: Sequence[int] = (),
        conflicts: int | None = None,
    ) -> Solutions[Found]:
        """Read up to so many `models`, 0 for all, within so many `conflicts`."""
        checkpoint()
        limit = "umax" if conflicts is None or conflicts >= 2**32 else str(conflicts)
        self._configure(**mode._asdict(), models=str(min(models, 2**62)), solve_limit=limit)
        outcome: Solutions[Found] = Solutions()
        keep, reader = outcome.found.append, [read]

        def keep_core(core: Sequence[int]) -> None:
            outcome.core = core

        def on_model(answer: AnswerSet) -> None:
            keep(reader[0](answer))

        try:
            # A blocking solve ignores Ctrl-C and the deadline, but spares starting a thread.
            if self._atoms < _QUICK and 0 < models < _QUICK:
                result = self._control.solve(assumptions, on_model, on_core=keep_core)
            else:
                with self._control.solve(assumptions, on_model, async_=True) as handle:
                    while not handle.wait(0.05):
                        checkpoint()
                    result = handle.get()
                    if result.unsatisfiable and assumptions:
                        keep_core(handle.core())
        except RuntimeError as failure:  # Only a user's weights can make it fail.
            message = f"clingo cannot solve these rules: {' '.join(str(failure).split())}"
            raise LimitError(message, None, "use smaller weights") from None
        finally:
            # clingo keeps the callback, and `read` leads back here. Only a collection would free
            # such a cycle, and the command line runs none.
            reader.clear()
        outcome.exhausted = result.exhausted
        return outcome

    def costs(self) -> list[int]:
        """Return the last answer set's costs, which `clingo.Model.cost` wraps at 32 bits."""
        return [round(cost) for cost in self._control.statistics["summary"]["costs"]]

    def _configure(self, **settings: str) -> None:
        changed = dict(settings.items() - self._settings.items())
        if changed:
            configuration = self._control.configuration
            solve, solver = configuration.solve, configuration.solver
            for key, value in changed.items():
                setattr(solve if key in _OF_SOLVE else solver, key, value)
            self._settings = settings
