"""The package's own structure."""

import ast
import graphlib
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "python/libcp"


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            yield from [node.module] if node.module else [alias.name for alias in node.names]


def test_no_module_imports_itself_through_others():
    imports = {path.stem: set(imports_of(path)) for path in PACKAGE.glob("*.py")}
    order = list(graphlib.TopologicalSorter(imports).static_order())
    assert order.index("kernel") < order.index("program")
