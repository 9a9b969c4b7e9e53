"""The Python package's public names and signatures. It is parsed, since importing all of it needs PyTorch."""

import ast
from collections.abc import Iterator
from pathlib import Path

from .common import Tree
from .lock import Promise

# These are public beside `libcp.__all__`. libcp.c is generated from the spec, whose lock covers it.
SUBMODULES = ("torch", "triton")


def statements(path: Path) -> list[ast.stmt]:
    return ast.parse(path.read_text(encoding="utf-8")).body


def is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")


def parameter(function: str, key: str | int, name: str, default: ast.expr | None) -> Promise:
    """Old calls survive a new parameter only if it has a default."""
    if default is None:
        return Promise(f"{function}({key})", name, function)
    return Promise(f"{function}({key})", f"{name}={ast.unparse(default)}")


def function_promises(name: str, node: ast.FunctionDef) -> Iterator[Promise]:
    is_property = any(ast.unparse(decorator).endswith("property") for decorator in node.decorator_list)
    yield Promise(name, "attribute" if is_property else "function")
    if is_property:
        return
    arguments = node.args
    names = [f"{a.arg}/" for a in arguments.posonlyargs] + [a.arg for a in arguments.args]
    defaults = [None] * (len(names) - len(arguments.defaults)) + [*arguments.defaults]
    for position, (one, default) in enumerate(zip(names, defaults, strict=True)):
        if one != "self":
            yield parameter(name, position, one, default)
    if arguments.vararg:
        yield Promise(f"{name}(*)", f"the arguments from {len(names)} on")
    for keyword, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        yield parameter(name, keyword.arg, keyword.arg, default)
    if arguments.kwarg:
        yield Promise(f"{name}(**)", "other keywords")


def class_promises(name: str, node: ast.ClassDef) -> Iterator[Promise]:
    yield Promise(name, "class")
    yield from (Promise(f"{name}:{ast.unparse(base)}", "base") for base in node.bases)
    fields = [item for item in node.body if isinstance(item, ast.AnnAssign)]
    for position, field in enumerate(fields):
        yield parameter(name, position, ast.unparse(field.target), field.value)
    attributes = {
        item.attr
        for item in ast.walk(node)
        if isinstance(item, ast.Attribute) and isinstance(item.ctx, ast.Store)
        if ast.unparse(item.value) == "self"
    }
    attributes |= {ast.unparse(item.targets[0]) for item in node.body if isinstance(item, ast.Assign)}
    yield from (Promise(f"{name}.{one}", "attribute") for one in sorted(attributes) if is_public(one))
    for item in node.body:
        if isinstance(item, ast.FunctionDef) and is_public(item.name):
            yield from function_promises(f"{name}.{item.name}", item)


def definitions(path: Path) -> dict[str, ast.FunctionDef | ast.ClassDef]:
    return {node.name: node for node in statements(path) if isinstance(node, ast.FunctionDef | ast.ClassDef)}


def definition_promises(module: str, node: ast.FunctionDef | ast.ClassDef) -> Iterator[Promise]:
    name = f"{module}.{node.name}"
    return class_promises(name, node) if isinstance(node, ast.ClassDef) else function_promises(name, node)


def module_promises(module: str, path: Path) -> Iterator[Promise]:
    """Of the names in its `__all__`, which it defines or imports from beside it."""
    top = statements(path)
    assigned = {ast.unparse(node.targets[0]): node.value for node in top if isinstance(node, ast.Assign)}
    homes = {alias.name: n.module for n in top if isinstance(n, ast.ImportFrom) for alias in n.names}
    for name in sorted(ast.literal_eval(assigned["__all__"])):
        home = homes.get(name, path.stem)
        if name in assigned:
            yield Promise(f"{module}.{name}", ast.unparse(assigned[name]))
        elif home is None:
            yield Promise(f"{module}.{name}", "module")
        elif node := definitions(path.with_stem(home)).get(name):
            yield from definition_promises(module, node)


def promises(tree: Tree) -> Iterator[Promise]:
    package = tree.source / "python/libcp"
    yield from module_promises("libcp", package / "__init__.py")
    for module in SUBMODULES:
        yield from module_promises(f"libcp.{module}", package / f"{module}.py")
