"""Parses the part of proto3 that our schemas use: messages, enums, maps, oneofs and imports, but no options."""

import re
from collections import deque

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
)

_TOKEN = re.compile(r'"[^"]*"|-?[\w.]+|\S')
_SCALARS = {name.removeprefix("TYPE_").lower(): number for name, number in FieldDescriptorProto.Type.items()}


def parse_schema(name: str, text: str) -> FileDescriptorProto:
    """Returns the descriptor of one `.proto` file. Type names are left for the pool to resolve."""
    return _Parser(name, text).file()


class _Parser:
    def __init__(self, name: str, text: str) -> None:
        self._name = name
        self._tokens = deque(_TOKEN.findall(re.sub(r"//.*", "", text)))

    def file(self) -> FileDescriptorProto:
        file = FileDescriptorProto(name=self._name, syntax="proto3")
        self._expect("syntax", "=", '"proto3"', ";", "package")
        file.package = self._next(";")
        while self._tokens:
            if self._accept("import"):
                file.dependency.append(self._next(";").strip('"'))
            elif self._accept("enum"):
                self._enum(file.enum_type.add())
            else:
                self._expect("message")
                self._message(file.message_type.add())
        return file

    def _enum(self, enum: EnumDescriptorProto) -> None:
        enum.name = self._next("{")
        while not self._accept("}"):
            enum.value.add(name=self._next("="), number=int(self._next(";")))

    def _message(self, message: DescriptorProto) -> None:
        message.name = self._next("{")
        while not self._accept("}"):
            if self._accept("message"):
                self._message(message.nested_type.add())
            elif self._accept("enum"):
                self._enum(message.enum_type.add())
            elif self._accept("oneof"):
                message.oneof_decl.add(name=self._next("{"))
                while not self._accept("}"):
                    self._field(message).oneof_index = len(message.oneof_decl) - 1
            elif self._accept("map"):
                self._map(message)
            else:
                self._field(message)

    def _field(self, message: DescriptorProto) -> FieldDescriptorProto:
        repeated = self._accept("repeated")
        return _add_field(message, self._next(), self._next("="), int(self._next(";")), repeated=repeated)

    def _map(self, message: DescriptorProto) -> None:
        self._expect("<")
        key, value, name, number = self._next(","), self._next(">"), self._next("="), int(self._next(";"))
        entry = message.nested_type.add(name="".join(word.capitalize() for word in name.split("_")) + "Entry")
        entry.options.map_entry = True
        _add_field(entry, key, "key", 1)
        _add_field(entry, value, "value", 2)
        _add_field(message, entry.name, name, number, repeated=True)

    def _next(self, *followed_by: str) -> str:
        token: str = self._tokens.popleft()
        self._expect(*followed_by)
        return token

    def _accept(self, token: str) -> bool:
        found = bool(self._tokens) and self._tokens[0] == token
        if found:
            self._tokens.popleft()
        return found

    def _expect(self, *tokens: str) -> None:
        for token in tokens:
            if not self._accept(token):
                raise ValueError(f"{self._name}: expected {token!r} before {' '.join(list(self._tokens)[:8])!r}")


def _add_field(
    message: DescriptorProto, type_name: str, name: str, number: int, *, repeated: bool = False
) -> FieldDescriptorProto:
    label = FieldDescriptorProto.LABEL_REPEATED if repeated else FieldDescriptorProto.LABEL_OPTIONAL
    field = message.field.add(name=name, number=number, label=label)
    if type_name in _SCALARS:
        field.type = _SCALARS[type_name]
    else:
        field.type_name = type_name
    return field
