"""Shrinks a kernel that fails, for as long as it has one result and fails in the same way."""

from collections.abc import Callable, Iterator
from typing import Any

from cooperation import InStep
from expressions import Constant, Expression, Operation
from kernel import Kernel, source_of
from reference import interpret
from statements import Case, Statement, nodes_of
from target import Failure, Target
from values import Float, Integer, Undefined

Holder = list[Any] | dict[str, Any]  # A list of nodes, or a node's fields.


def _holders(kernel: Kernel) -> Iterator[Holder]:
    """Outer ones come first. It leaves alone what has a result only in the form that was generated."""
    nodes = kernel.nodes
    fixed = nodes_of([n for n in nodes if isinstance(n, InStep) or (isinstance(n, Operation) and n.opaque)])
    yield kernel.body
    for node in nodes:
        if node in kernel.nodes and node not in fixed:
            yield vars(node)
            yield from (field for field in vars(node).values() if isinstance(field, list))


def _shrink_statements(body: Holder, still_fails: Callable[[], bool]) -> None:
    if not isinstance(body, list) or not body or not isinstance(body[0], Statement):
        return
    for index in reversed(range(len(body))):  # Uses go before their declarations.
        whole, statement = body[:], body[index]
        arms = (
            []
            if isinstance(statement, Case)
            else [getattr(statement, n, None) for n in ("body", "otherwise")]
        )
        for replacement in [[], *filter(None, arms)]:
            body[index : index + 1] = replacement
            if still_fails():
                break
            body[:] = whole


def _shrink_expressions(holder: Holder, still_fails: Callable[[], bool]) -> None:
    for key, old in list(holder.items() if isinstance(holder, dict) else enumerate(holder)):
        if not isinstance(old, Expression) or key in ("target", "mask", "type") or len(nodes_of(old)) == 1:
            continue
        if not isinstance(old.type, Integer | Float):
            continue
        inner = [node for node in nodes_of(old)[1:] if isinstance(node, Expression) and node.type is old.type]
        for replacement in [Constant(old.type, 1.0 if isinstance(old.type, Float) else 1), *inner[:2]]:
            holder[key] = replacement
            if still_fails():
                break
            holder[key] = old


def reduce(kernel: Kernel, target: Target, failure: Failure) -> Failure:
    """Changes the kernel in place, and returns how it fails in the end."""

    def still_fails() -> bool:
        nonlocal failure
        kernel.refresh()
        try:
            expected = interpret(kernel)
        except Undefined:
            return False
        found = target.check(source_of([kernel]), kernel.launch(), expected)
        if not found or found.kind != failure.kind:
            return False
        failure = found
        return True

    for shrink in (_shrink_statements, _shrink_statements, _shrink_expressions, _shrink_statements):
        for holder in _holders(kernel):
            shrink(holder, still_fails)
            kernel.refresh()
    return failure
