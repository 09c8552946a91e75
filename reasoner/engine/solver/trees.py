"""Walks over clingo's syntax trees."""

from collections.abc import Iterator, Sequence

import clingo
from clingo import ast
from clingo.ast import ASTType

Signature = tuple[str, int]


def walk(node: ast.AST) -> Iterator[ast.AST]:
    """Yield a node and all under it, as they are written."""
    stack = [node]
    while stack:
        yield (node := stack.pop())
        for key in reversed(node.child_keys):
            if (child := getattr(node, key)) is not None:
                stack += [child] if isinstance(child, ast.AST) else list(child)[::-1]


def atoms(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the function term of each atom under a node."""
    for own in walk(node):
        if own.ast_type == ASTType.SymbolicAtom and own.symbol.ast_type == ASTType.Function:
            yield own.symbol


def signature(atom: ast.AST) -> Signature:
    """Return an atom's name and arity."""
    return atom.name, len(atom.arguments)


def variables(node: ast.AST) -> set[str]:
    """Return the names of the variables under a node."""
    return {own.name for own in walk(node) if own.ast_type == ASTType.Variable}


def derived(statement: ast.AST) -> Iterator[ast.AST]:
    """Yield the atoms that a statement may derive."""
    if statement.ast_type == ASTType.External:
        yield from atoms(statement.atom)
    elif statement.ast_type == ASTType.Rule:
        for element in getattr(statement.head, "elements", [statement.head]):
            if element.ast_type == ASTType.HeadAggregateElement:
                element = element.condition
            if element.ast_type == ASTType.ConditionalLiteral:
                element = element.literal
            if element.ast_type == ASTType.Literal and element.sign == ast.Sign.NoSign:
                yield from atoms(element)


def positive(literals: Sequence[ast.AST]) -> list[ast.AST]:
    """Return the positive atoms, as literals, that bind all their variables by themselves."""
    solved = (ASTType.BinaryOperation, ASTType.UnaryOperation, ASTType.Interval)
    return [
        own
        for own in literals
        if own.ast_type == ASTType.Literal
        and own.sign == ast.Sign.NoSign
        and own.atom.ast_type == ASTType.SymbolicAtom
        and not any(node.ast_type in solved and variables(node) for node in walk(own))
    ]


def number(location: ast.Location, value: int) -> ast.AST:
    """Return an integer as a term."""
    return ast.SymbolicTerm(location, clingo.Number(value))


def marker(
    location: ast.Location, name: str, terms: Sequence[ast.AST], body: Sequence[ast.AST]
) -> ast.AST:
    """Return a statement whose atoms show where a body may hold, and that changes no answer."""
    atom = ast.SymbolicAtom(ast.Function(location, name, terms, False))
    return ast.External(location, atom, body, ast.SymbolicTerm(location, clingo.Function("false")))
