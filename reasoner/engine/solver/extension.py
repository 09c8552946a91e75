"""Ground a user's rules by themselves, on the vocabulary alone.

They never meet the shipped encodings as text, so no name of theirs can collide with one of ours.
What comes out is a ground program, which `reasoner.engine.rules` divides among the parts.

>>> extension = Extension(["fewest"], {}, Vocabulary({("surprise", 4): (), ("discarded", 2): ()}))
>>> ground = extension.ground(lambda supply: supply.give("discarded", ("-", 1), [supply.atom()]))
>>> len(ground.rules.costs)
1
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import clingo
from clingo import ast
from clingo.ast import ASTType

from grammar.errors import InputError, Place
from reasoner.engine.rules import Rules
from reasoner.engine.solver import trees
from reasoner.engine.solver.files import Files
from reasoner.engine.solver.integers import OVERFLOW, Integers
from reasoner.engine.solver.recorder import Recorder, Supply, Term, term_of
from reasoner.engine.solver.trees import Signature

# These would change what the search returns, and none of them has any bearing on the answers.
_IGNORED = (ASTType.Heuristic, ASTType.ProjectAtom, ASTType.ProjectSignature, ASTType.Comment)
_REFUSED = {
    ASTType.Script: ("an extension cannot run scripts", "use rules"),
    ASTType.TheoryDefinition: ("an extension cannot define a theory", "use rules"),
}
_USE = "use?"  # A predicate that no user can write.


class Vocabulary(NamedTuple):
    """The predicates that mean something to the product, each with the sorts of its arguments."""

    given: Mapping[Signature, tuple[str, ...]]
    """Rules may read these."""
    taken: Mapping[Signature, tuple[str, ...]] = {}
    """Rules may derive these."""
    yielding: Collection[Signature] = ()
    """Given ones that a file may define for itself instead, as those of format 1 were free to."""


class Use(NamedTuple):
    """An atom of the vocabulary in some rule, and the arguments that it is looked at with."""

    signature: Signature
    sorts: tuple[str, ...]
    instances: list[tuple[Term | None, ...]]
    """`None` stands for an argument that only the vocabulary itself binds."""
    places: list[Place]
    """Those of its arguments."""
    spelled: list[bool]
    """For each argument, that it has no variable."""
    derived: bool
    guarded: bool
    """The same rule asks whether these arguments are a `point`."""


class Atom(NamedTuple):
    """A ground atom that rules may derive."""

    arguments: tuple[Term, ...]
    literal: int
    fact: bool
    text: str
    """Its first argument, as clingo prints it."""


class Ground(NamedTuple):
    """A ground program, not yet bound to a model."""

    rules: Rules
    shown: list[str]
    """The text of each of its shown atoms."""
    taken: dict[Signature, list[Atom]]
    uses: list[Use]


class Extension:
    """Some `.lp` files, or names of ready extensions."""

    def __init__(
        self,
        sources: Sequence[str | os.PathLike[str]],
        constants: Mapping[str, object],
        vocabulary: Vocabulary,
    ) -> None:
        self.sources, self._vocabulary = sources, vocabulary
        self._files = files = Files(sources, constants)
        self._integers = Integers(files)
        self.notices = self._integers.notices
        self.optimising: Place | None = None
        """Where the first `#minimize` stands."""
        self.defined: dict[Signature, Place] = {}
        """Those of the vocabulary that the rules derive."""
        self._reads: set[tuple[Signature, str | None]] = set()
        self._uses: list[Use] = []
        self._statements: list[ast.AST] = []
        names = "|".join(name for name, _ in {**vocabulary.given, **vocabulary.taken})
        notable, plain = re.compile(rf"\b(?:{names})\b|[-+*#]|:~").search, []
        for statement in (own for own in files.statements if own.ast_type not in _IGNORED):
            # Walking a tree from Python is slow, and a file may hold a great many facts.
            if notable(str(statement)):
                plain += statement.unpool()
            else:
                self._statements.append(statement)
        for statement in plain:
            self._check(statement)
        self._sorts = {s: own for s, own in vocabulary.given.items() if s not in self.defined}
        self._sorts |= vocabulary.taken
        for statement in plain:
            for own in self._integers.guarded(statement):
                self._statements += [own, *self._markers(own)]

    def _check(self, statement: ast.AST) -> None:
        kind, place = statement.ast_type, self._files.place
        if kind in _REFUSED:
            raise InputError(_REFUSED[kind][0], place(statement), _REFUSED[kind][1])
        if kind == ASTType.Program and (statement.name != "base" or statement.parameters):
            message = "only `#program base` is grounded, and with no parameters"
            raise InputError(message, place(statement), "remove it")
        if kind == ASTType.Minimize:
            self.optimising = self.optimising or place(statement)
        if kind == ASTType.ShowSignature:
            self._reads.add(((statement.name, statement.arity), None))
        given, taken, yielding = self._vocabulary
        for atom in trees.derived(statement):
            signature = trees.signature(atom)
            if signature in taken or signature in yielding:
                self.defined.setdefault(signature, place(atom))
            elif signature in given:
                hint = "rule out what you do not want with a constraint, `:- ...`"
                raise InputError(f"`{atom.name}` may be read, not defined", place(atom), hint)

    def _markers(self, statement: ast.AST) -> Iterator[ast.AST]:
        """Have clingo say what the vocabulary's arguments are, through constants and facts."""
        positive = trees.positive(getattr(statement, "body", ()))
        guards = [str(own.atom).partition("(")[2][:-1] for own in positive if _is_point(own)]
        binders = [
            (own, trees.variables(own) - {"_"})
            for own in positive
            if not any(trees.signature(atom) in self._sorts for atom in trees.atoms(own))
        ]
        derived = {atom.location for atom in trees.derived(statement)}
        for atom in trees.atoms(statement):
            if (signature := trees.signature(atom)) not in self._sorts:
                continue
            terms, location = list(atom.arguments), atom.location
            first = terms[0].symbol if terms[0].ast_type == ASTType.SymbolicTerm else None
            named = first is not None and first.type == clingo.SymbolType.String
            self._reads.add((signature, first.string if first is not None and named else None))
            free = [trees.variables(term) for term in terms]
            body = {
                v: next((b for b, own in binders if v in own), None) for v in set().union(*free)
            }
            known = [
                ast.Function(location, "", [term] if all(map(body.get, own)) else [], False)
                for term, own in zip(terms, free)
            ]
            site = trees.number(location, len(self._uses))
            yield trees.marker(location, _USE, [site, *known], list(filter(None, body.values())))
            places, spelled = list(map(self._files.place, terms)), [not own for own in free]
            guarded = ",".join(map(str, terms[:2])) in guards
            sorts, is_derived = self._sorts[signature], location in derived
            self._uses.append(Use(signature, sorts, [], places, spelled, is_derived, guarded))

    def reads(self, signature: Signature, name: str | None = None) -> bool:
        """Tell whether some rule may read a given predicate, with this first argument or any."""
        if signature not in self._sorts:
            return False
        if name is None:
            return any(own == signature for own, _ in self._reads)
        return not self._reads.isdisjoint([(signature, name), (signature, None)])

    def ground(self, give: Callable[[Supply], None]) -> Ground:
        """Ground the rules on the atoms that `give` supplies."""
        messages: list[str] = []
        control, recorder = clingo.Control(logger=lambda _, m: messages.append(m)), Recorder()
        control.register_observer(recorder, replace=True)  # type: ignore[arg-type]
        control.add("#show." + "".join(f"#defined {name}/{arity}." for name, arity in self._sorts))
        with control.backend() as backend:
            give(Supply(backend))
        try:
            with ast.ProgramBuilder(control) as builder:
                for statement in self._statements:
                    builder.add(statement)
            control.ground([("base", [])], self._integers)
        except RuntimeError as failure:
            raise self._files.error([*messages, str(failure)]) from None
        except InputError as wrapped:  # clingo raises a callback's error inside one of its type.
            raise wrapped.args[0] from None
        for message in messages:
            self._heed(message)
        atoms = control.symbolic_atoms.by_signature
        for atom in atoms(OVERFLOW, 1):
            raise self._integers.overflow(atom.symbol.arguments[0].number)
        instances = defaultdict(list)
        for arity in {1 + len(use.sorts) for use in self._uses}:
            for site, *known in (atom.symbol.arguments for atom in atoms(_USE, arity)):
                terms = (term_of(own.arguments[0]) if own.arguments else None for own in known)
                instances[site.number].append(tuple(terms))
        uses = [use._replace(instances=instances[i]) for i, use in enumerate(self._uses)]
        taken = {
            own: list(map(_atom, atoms(*own)))
            for own in self._vocabulary.taken
            if own in self.defined
        }
        rules, shown = recorder.program()
        self._integers.require_small(rules)
        return Ground(rules, shown, defaultdict(list, taken), uses)

    def _heed(self, message: str) -> None:
        error = self._files.error([message])
        if error.place and "does not occur in any rule head" in message:
            known = ", ".join(f"{name}/{arity}" for name, arity in self._vocabulary.given)
            raise InputError(error.message, error.place, f"define it, or use one of {known}")
        if error.place:
            self.notices[f"{error.place}: {error.message}"] = None


def _is_point(literal: ast.AST) -> bool:
    return [trees.signature(atom) for atom in trees.atoms(literal)] == [("point", 2)]


def _atom(atom: clingo.SymbolicAtom) -> Atom:
    arguments = atom.symbol.arguments
    return Atom(tuple(map(term_of, arguments)), atom.literal, atom.is_fact, str(arguments[0]))
