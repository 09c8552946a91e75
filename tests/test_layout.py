"""The shape of the project, as docs/architecture.md states it."""

import ast
from pathlib import Path

ROOT = Path(__file__).parent.parent
LAYERS = [
    "grammar",
    "errors",
    "run",
    "arrays",
    "clock",
    "series",
    "results",
    "logs",
    "model",
    "engine",
    "temporal",
    "hierarchy",
    "export",
    "inputs",
    "arguments",
    "live",
    "reports",
    "api",
    "public",
    "__init__",
    "cli",
    "__main__",
]


def imports():
    for path in [*ROOT.glob("grammar/*.py"), *ROOT.glob("reasoner/**/*.py")]:
        own = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield from ((own, f"{node.module}.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((own, alias.name) for alias in node.names)


def layer(module):
    package, name, *_ = *module.split("."), "__init__"
    return LAYERS.index("grammar" if package == "grammar" else name.replace("version", "init"))


def test_imports_run_one_way():
    ours = [pair for pair in imports() if pair[1].startswith(("grammar", "reasoner"))]
    assert ours
    assert [(own, other) for own, other in ours if layer(own) < layer(other)] == []


def test_only_the_solver_imports_clingo():
    users = {own.rpartition(".")[0] for own, other in imports() if other.startswith("clingo")}
    assert users == {"reasoner.engine.solver"}
