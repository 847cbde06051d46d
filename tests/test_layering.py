"""Imports point down the list of layers in docs/architecture.md, never up."""

import ast
from pathlib import Path

import assocmem

SOURCE = Path(assocmem.__file__).parent
LAYERS = [
    *("__main__", "__init__", "cli", "experiments", "report", "tables", "related", "estimator"),
    *("learning", "memory", "memory_file", "equations", "recall", "graph", "containers"),
    *("atomic", "vectors", "compiled", "arrays"),
]
NOTEBOOK_DISPLAY = "assocmem.report.notebook"


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_down():
    upward = [
        (str(path.relative_to(SOURCE)), module)
        for path in SOURCE.rglob("*.py")
        for module in imported_modules(path)
        if module.startswith("assocmem.") and module != NOTEBOOK_DISPLAY
        if LAYERS.index(module.split(".")[1])
        < LAYERS.index(path.relative_to(SOURCE).parts[0].removesuffix(".py"))
    ]
    assert upward == []
