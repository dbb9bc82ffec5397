"""Turns the shipped schemas into message classes."""

import copyreg
import functools
import re
import threading
from importlib import resources
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor import Descriptor
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

from minigraph.formats.protos.parser import parse_schema

_PACKAGE = "minigraph.formats.protos"
_pool = descriptor_pool.DescriptorPool()
_lock = threading.Lock()


def load(name: str) -> Any:
    """Returns the top-level message class or enum called `name`, or None if no schema has it."""
    with _lock:
        for file_name, text in _schemas().items():
            if re.search(rf"^(message|enum) {re.escape(name)}\b", text, re.MULTILINE):
                _add_to_pool(file_name)
                file = _pool.FindFileByName(file_name)
                if name in file.enum_types_by_name:
                    return EnumTypeWrapper(file.enum_types_by_name[name])
                return message_factory.GetMessageClass(file.message_types_by_name[name])
    return None


@functools.cache
def _schemas() -> dict[str, str]:
    files = resources.files(_PACKAGE).iterdir()
    return {file.name: file.read_text(encoding="utf-8") for file in files if file.name.endswith(".proto")}


@functools.cache
def _add_to_pool(file_name: str) -> None:
    schema = parse_schema(file_name, _schemas()[file_name])
    for dependency in schema.dependency:
        _add_to_pool(dependency)
    _pool.AddSerializedFile(schema.SerializeToString())
    for message in _pool.FindFileByName(file_name).message_types_by_name.values():
        _make_class(message)


def _make_class(message: Descriptor) -> type:
    """Gives the class its nested classes and an importable name, which `pickle` needs."""
    made = message_factory.GetMessageClass(message)
    made.__module__ = _PACKAGE
    made.__qualname__ = message.full_name.removeprefix(message.file.package + ".")
    # protobuf's own pickling looks a nested message up in the default pool.
    copyreg.pickle(made, lambda instance: (made, (), instance.__getstate__()))
    for nested in message.nested_types:
        setattr(made, nested.name, _make_class(nested))
    return made
