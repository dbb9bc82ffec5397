"""Reads the small parts of a program's text: words, numbers, sizes, types, lists and arrays."""

from __future__ import annotations

import json
import re
import typing
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import numpy as np

from minigraph.ir.core import InvalidProgramError, Type
from minigraph.ir.printer import WORD
from minigraph.ir.sharding import MeshAxis, Sharding, are_independent, axes_of
from minigraph_kernels import sizes
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Size

T = TypeVar("T")

_NUMBER = r"\d+(?:\.\d*)?(?:e[+-]?\d+)?"
_TOKEN = re.compile(rf'//[^\n]*|("(?:[^"\\\n]|\\.)*"|%\w+|{_NUMBER}|{WORD}|->|\n|\S)')


class Tokens:
    """Line ends are tokens, since they end a statement."""

    def __init__(self, text: str) -> None:
        self._tokens = [match[1] for match in _TOKEN.finditer(text) if match[1]]
        self._position = 0
        self.line = 1
        self.mesh: dict[str, MeshAxis] = {}

    def fail(self, problem: str) -> NoReturn:
        raise InvalidProgramError(f"line {self.line}: {problem}")

    def peek(self) -> str:
        return self._tokens[self._position] if self._position < len(self._tokens) else ""

    def accept(self, token: str) -> bool:
        if self.peek() != token:
            return False
        self._position += 1
        self.line += token == "\n"
        return True

    def match(self, pattern: str, what: str) -> str:
        token = self.peek()
        if not re.fullmatch(pattern, token):
            self.fail(f"expected {what}, but found {token!r}" if token else f"expected {what}, but the text ends")
        self.accept(token)
        return token

    def expect(self, token: str) -> None:
        self.match(re.escape(token), repr(token))

    def skip_line_ends(self) -> None:
        while self.accept("\n"):
            pass

    def word(self) -> str:
        return self.match(WORD, "a word")

    def text(self) -> str:
        if not self.peek().startswith('"'):
            return self.word()
        try:
            return str(json.loads(self.match('".*"', "a string")))
        except ValueError as error:
            self.fail(f"bad string: {error}")

    def integer(self) -> int:
        return -self.integer() if self.accept("-") else int(self.match(r"\d+", "an integer"))

    def element(self) -> Element:
        return Element(self.match("|".join(Element), "an element type"))

    def separated(self, item: Callable[[], T]) -> tuple[T, ...]:
        items = [item()]
        while self.accept(","):
            self.skip_line_ends()
            items.append(item())
        return tuple(items)

    def bracketed(self, item: Callable[[], T], brackets: str = "[]") -> tuple[T, ...]:
        self.expect(brackets[0])
        self.skip_line_ends()
        items = () if self.peek() == brackets[1] else self.separated(item)
        self.skip_line_ends()
        self.expect(brackets[1])
        return items

    def factor(self) -> Size:
        """A size that can stand among other fields: a number, a symbol, or anything in parentheses."""
        if self.accept("-"):
            return -self.factor()
        if self.accept("("):
            size = self.size()
            self.expect(")")
            return size
        if self.peek().isdigit():
            return self.integer()
        name = self.match("[A-Za-z][A-Za-z0-9_]*", "a size")
        if name not in sizes.FUNCTIONS:
            return sizes.symbol(name)
        arguments = self.bracketed(self.size, "()")
        if len(arguments) != 2:
            self.fail(f"{name} takes two sizes")
        return sizes.FUNCTIONS[name](*arguments)

    def _term(self) -> Size:
        size = self.factor()
        while self.accept("*"):
            size = size * self.factor()
        return size

    def size(self) -> Size:
        size = self._term()
        while self.peek() in ("+", "-"):
            self.accept("+")
            size = size + self._term()
        return size

    def shape(self) -> tuple[Size, ...]:
        return self.bracketed(self.size)

    def type(self) -> Type:
        return Type(self.element(), self.shape())

    def mesh_axis(self) -> MeshAxis:
        name = self.word()
        if name not in self.mesh:
            self.fail(f"the mesh has no axis {name}")
        return self.mesh[name]

    def sharded_type(self) -> tuple[Type, Sharding | None]:
        element = self.element()
        entries = self.bracketed(lambda: (self.size(), self.mesh_axis() if self.accept("@") else None))
        sharding = tuple(axis for _, axis in entries)
        if not are_independent(axes_of(sharding)):
            self.fail("the mesh axes of one value must be independent")
        return Type(element, tuple(size for size, _ in entries)), sharding if any(sharding) else None

    def _number(self, element: Element) -> Any:
        if element is Element.OBJECT:
            return self.text().encode("latin-1")
        if element is Element.BOOL:
            return self.match("true|false", "true or false") == "true"
        if element.is_integer:
            return self.integer()
        if not element.is_float:
            return complex(self.text())
        sign = "-" if self.accept("-") else ""
        return float(sign + self.match(f"{_NUMBER}|inf|nan", "a number"))

    def array(self) -> np.ndarray[Any, Any]:
        type = self.type()
        try:
            return np.array(self.bracketed(lambda: self._number(type.element)), type.element.numpy).reshape(
                typing.cast(Any, type.shape)
            )
        except InvalidProgramError:
            raise
        except (OverflowError, TypeError, ValueError) as error:
            self.fail(f"the elements do not make a {type}: {error}")

    def field(self, annotation: Any, nested: bool = False) -> Any:
        """A field of a primitive, read as its annotation says."""
        if typing.get_origin(annotation) is tuple:
            return self.bracketed(lambda: self.field(typing.get_args(annotation)[0], nested=True))
        readers: dict[Any, Callable[[], Any]] = {
            int: self.integer,
            str: self.text,
            Element: self.element,
            Type: self.type,
            MeshAxis: self.mesh_axis,
            MeshAxis | None: lambda: None if self.accept("_") else self.mesh_axis(),
            Size: self.size if nested else self.factor,
        }
        return readers[annotation]() if annotation in readers else self.array()
