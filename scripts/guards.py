"""Finds the guards in a source file: the conditions under which a rewrite declines or refuses.

A guard is the test of
- an `if` that gives up: it raises, skips an iteration, or returns nothing, a constant, a message or its own argument;
- an `if` without `else`, after which its function or loop ends or gives up;
- a conditional expression of which one side gives up, or a `case`;
- a call of `require`.

Each operand of `and` and `or` is a guard of its own, also behind a named condition, inside `all` and `any`, and in what
a function of type `bool` returns. The filters of comprehensions and the tests of `while` loops are not guards.
"""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Guard:
    function: str
    condition: ast.expr
    off: bool
    """The value of the condition that turns the guard off."""

    @property
    def name(self) -> str:
        return f"{self.function}: {ast.unparse(self.condition)}"


def guards_in(tree: ast.Module) -> list[Guard]:
    found: dict[ast.expr, Guard] = {}
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef):
            for guard in _Function(function).guards():
                found.setdefault(guard.condition, guard)
    return sorted(found.values(), key=lambda guard: (guard.condition.lineno, guard.condition.col_offset))


class _Function:
    def __init__(self, function: ast.FunctionDef) -> None:
        self.function = function
        self.nodes = list(_own_nodes(function))
        self.parameters = {argument.arg for argument in function.args.args}
        self.named_conditions = {
            ast.unparse(node.targets[0]): node.value
            for node in self.nodes
            if isinstance(node, ast.Assign) and isinstance(node.value, ast.BoolOp)
        }

    def guards(self) -> Iterator[Guard]:
        for test, off in self._tests():
            yield from self._operands(test, off, frozenset())

    def _tests(self) -> Iterator[tuple[ast.expr, bool]]:
        is_predicate = self.function.returns is not None and ast.unparse(self.function.returns) == "bool"
        yield from self._final_tests(self.function.body)
        for node in self.nodes:
            match node:
                case ast.If() if self._gives_up(node.body[-1]):
                    yield node.test, False
                case ast.If() if node.orelse and self._gives_up(node.orelse[-1]):
                    yield node.test, True
                case ast.For() | ast.While():
                    yield from self._final_tests(node.body)
                case ast.IfExp() if _is_nothing(node.body):
                    yield node.test, False
                case ast.IfExp() if _is_nothing(node.orelse):
                    yield node.test, True
                case ast.Call(func=ast.Name(id="require"), args=[test, *_]):
                    yield test, True
                case ast.match_case(guard=ast.expr() as test):
                    yield test, True
                case ast.Return(value=ast.BoolOp() as test) if is_predicate:
                    yield test, isinstance(test.op, ast.And)

    def _final_tests(self, body: Sequence[ast.stmt]) -> Iterator[tuple[ast.expr, bool]]:
        """The tests of the `if`s that end this body, so that nothing is done if they fail."""
        last = body[-2] if len(body) > 1 and self._gives_up(body[-1]) else body[-1]
        if not isinstance(last, ast.If) or self._gives_up(last.body[-1]):
            return
        yield from self._final_tests(last.body)
        if last.orelse:
            yield from self._final_tests(last.orelse)
        else:
            yield last.test, True

    def _gives_up(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Raise() | ast.Continue() | ast.Break():
                return True
            case ast.Return(value=None | ast.Constant() | ast.JoinedStr() | ast.Call(func=ast.Name(id="remark"))):
                return True
            case ast.Return(value=ast.Name(id=name)):
                return name in self.parameters
            case ast.Return(value=ast.expr() as value):
                return _is_nothing(value)
        return False

    def _operands(self, test: ast.expr, off: bool, followed: frozenset[str]) -> Iterator[Guard]:
        match test:
            case ast.BoolOp():
                for operand in test.values:
                    yield from self._operands(operand, off, followed)
            case ast.UnaryOp(op=ast.Not()):
                yield from self._operands(test.operand, not off, followed)
            case ast.Name(id=name) if name in self.named_conditions and name not in followed:
                yield from self._operands(self.named_conditions[name], off, followed | {name})
            case ast.Call(func=ast.Name(id="all" | "any"), args=[ast.GeneratorExp(elt=ast.BoolOp() as element)]):
                yield from self._operands(element, off, followed)
            case _:
                yield Guard(self.function.name, test, off)


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """What lies inside a node, but for nested functions."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef):
            yield child
            yield from _own_nodes(child)


def _is_nothing(value: ast.expr) -> bool:
    return ast.unparse(value) in ("None", "[]", "()", "{}")
