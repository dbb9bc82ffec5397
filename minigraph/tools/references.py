"""Finds the TensorFlow names that source code uses, through its imports and assignments, without running it."""

from __future__ import annotations

import ast
from typing import NamedTuple

_PACKAGES = ("tensorflow", "minigraph")
_FORGIVING = {"AttributeError", "ImportError", "ModuleNotFoundError", "Exception", "BaseException"}
_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Reference(NamedTuple):
    name: str
    """In full, such as `tensorflow.contrib.slim.conv2d`."""
    line: int
    is_guarded: bool
    """Whether the program provides for the name's absence."""


class ReferenceFinder(ast.NodeVisitor):
    """Remembers what it has seen bound, so one finder serves the cells of a notebook in turn."""

    def __init__(self) -> None:
        self._bound: dict[str, str] = {}
        self._provided: set[str] = set()
        self._is_guarded = False
        self._found: list[Reference] = []
        self._functions: list[tuple[_Function, dict[str, str]]] = []

    def references(self, tree: ast.AST) -> list[Reference]:
        self._found, outermost = [], self._bound
        self.visit(tree)
        # A body comes last, because it may use what is imported below it.
        while self._functions:
            function, enclosing = self._functions.pop(0)
            local = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
            self._bound = {name: path for name, path in enclosing.items() if name not in local}
            for statement in function.body if isinstance(function.body, list) else [function.body]:
                self.visit(statement)
        self._bound = outermost
        return self._found

    def _note(self, name: str, node: ast.stmt | ast.expr | ast.alias) -> None:
        is_provided = any(f"{name}.".startswith(f"{each}.") for each in self._provided)
        self._found.append(Reference(name, node.lineno, self._is_guarded or is_provided))

    def _path(self, node: ast.expr) -> str | None:
        match node:
            case ast.Name(name):
                return self._bound.get(name)
            case ast.Attribute(value, attribute) if base := self._path(value):
                return f"{base}.{attribute}"
        return None

    def _bind(self, name: str, path: str | None) -> None:
        if path and path.partition(".")[0] in _PACKAGES:
            self._bound[name] = ".".join(["tensorflow", *path.split(".")[1:]])
        else:
            self._bound.pop(name, None)

    def _import(self, name: str, path: str, bound_path: str, node: ast.alias) -> None:
        if path.partition(".")[0] == "tensorflow":
            self._note(path, node)
        # The other import of a `try` must not hide TensorFlow's.
        if path.partition(".")[0] in _PACKAGES or not self._is_guarded:
            self._bind(name, bound_path)

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            package = alias.name.partition(".")[0]
            self._import(alias.asname or package, alias.name, alias.name if alias.asname else package, alias)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for alias in node.names:
            path = f"{'.' * node.level}{node.module}.{alias.name}".removesuffix(".*")
            self._import(alias.asname or alias.name, path, path, alias)

    def visit_Assign(self, node: ast.Assign) -> None:
        path = self._path(node.value)
        self.generic_visit(node)
        for target in node.targets:
            if isinstance(target, ast.Name):
                self._bind(target.id, path)

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Store):
            self._bind(node.id, None)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if (path := self._path(node)) is None:
            self.generic_visit(node)
        elif isinstance(node.ctx, ast.Store):
            self._provided.add(path)
            self.visit(node.value)
        else:
            self._note(path, node)

    def visit_Call(self, node: ast.Call) -> None:
        match node:
            case ast.Call(ast.Name("hasattr"), [owner, ast.Constant(str(name))]) if base := self._path(owner):
                self._provided.add(f"{base}.{name}")
        self.generic_visit(node)

    def visit_Try(self, node: ast.Try) -> None:
        was_guarded = self._is_guarded
        self._is_guarded = was_guarded or any(map(_forgives_absence, node.handlers))
        # A handler runs only where the body fails, and then the body's name is the one to report.
        for part in (*node.body, *node.handlers):
            self.visit(part)
        self._is_guarded = was_guarded
        for part in (*node.orelse, *node.finalbody):
            self.visit(part)

    def _visit_function(self, node: _Function) -> None:
        for part in (node.args, *getattr(node, "decorator_list", ())):
            self.visit(part)
        self._functions.append((node, self._bound))

    visit_FunctionDef = visit_AsyncFunctionDef = visit_Lambda = _visit_function


def _forgives_absence(handler: ast.ExceptHandler) -> bool:
    caught = {"Exception"} if handler.type is None else {getattr(each, "id", "") for each in ast.walk(handler.type)}
    return bool(caught & _FORGIVING) and not isinstance(handler.body[-1], ast.Raise)
