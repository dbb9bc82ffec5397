"""Finds what is public in minigraph, and describes each name in one line."""

import dataclasses
import enum
import inspect
from pathlib import Path
from types import ModuleType, SimpleNamespace

from google.protobuf.message import Message

import minigraph
from minigraph.tools.alias import tables

INTERNAL = {
    f"{owner.removesuffix(':')}.{name}"
    for line in Path(__file__).with_name("internal.txt").read_text().splitlines()
    if not line.startswith("#")
    for owner, *names in [line.split()]
    for name in names
}
_NOT_PROTOCOLS = {"__init__", "__new__", "__repr__", "__str__", "__post_init__", "__init_subclass__", "__replace__"}
_NOT_PROTOCOLS |= {"__getattr__", "__setattr__", "__delattr__", "__getnewargs__", "__getstate__", "__setstate__"}
_NOT_PROTOCOLS |= {"__eq__", "__ne__", "__hash__", "__reduce__"}


def _is_ours(module_name):
    return str(module_name).startswith("minigraph")


def _is_namespace(value):
    return isinstance(value, SimpleNamespace) or (isinstance(value, ModuleType) and _is_ours(value.__name__))


def _exports(path, namespace):
    if path in ("tf.raw_ops", "tf.flags"):  # These also hold our own op types, and whatever absl's version adds.
        return {*namespace.__all__} & {*tables.public_names()[path]}
    if path == "tf" or isinstance(namespace, SimpleNamespace):
        return [name for name in dir(namespace) if not name.startswith("_")]
    return namespace.__all__


def _own_members(kind):
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    for name, value in {**dict.fromkeys(set(fields) & set(inspect.get_annotations(kind))), **vars(kind)}.items():
        is_protocol = name.startswith("__") and name not in _NOT_PROTOCOLS and inspect.isfunction(value)
        if is_protocol or not name.startswith("_"):
            yield name


@dataclasses.dataclass(frozen=True)
class _Text:
    text: str

    def __repr__(self):
        return self.text


def arguments_of(value):
    """The signature without annotations. A default other than a plain literal shows as `...`."""
    if isinstance(value, enum.EnumType) or not callable(value) or not _is_ours(getattr(value, "__module__", "")):
        return ""
    try:
        parameters = [each for each in inspect.signature(value).parameters.values() if each.name != "self"]
    except ValueError:  # A class with a built-in constructor, such as an exception.
        return ""
    plain = []
    for each in parameters:
        is_literal = each.default is each.empty or type(each.default) in (type(None), bool, int, float, str)
        plain.append(each.replace(annotation=each.empty, default=each.default if is_literal else _Text("...")))
    return str(inspect.Signature(plain))


class Surface:
    """`lines` maps each public path to the rest of its line: `(arguments)`, ` < base`, ` = other path`, or nothing."""

    def __init__(self):
        self.lines = {}
        self._homes = {id(minigraph): "tf"}
        classes, waiting = {}, [("tf", minigraph)]
        while waiting:
            prefix, namespace = waiting.pop(0)
            for name in sorted(_exports(prefix, namespace)):
                if (path := f"{prefix}.{name}") in INTERNAL:
                    continue
                value = getattr(namespace, name)
                is_class = inspect.isclass(value) and _is_ours(value.__module__) and not issubclass(value, Message)
                if not is_class and not _is_namespace(value):
                    self.lines[path] = arguments_of(value)
                elif self._homes.setdefault(id(value), path) != path:
                    self.lines[path] = f" = {self._homes[id(value)]}"
                elif is_class:
                    classes[path] = value
                else:
                    self.lines[path] = ""
                    waiting.append((path, value))
            # A class has its home in `contrib` only if it has no other.
            waiting.sort(key=lambda entry: entry[0].startswith("tf.contrib"))
        for path, kind in classes.items():
            self._add_class(path, kind)

    def _add_class(self, path, kind):
        bases = [base for base in kind.__mro__[1:] if id(base) in self._homes]
        arguments = "" if f"{path}.__init__" in INTERNAL else arguments_of(kind)
        self.lines[path] = arguments + (f" < {self._homes[id(bases[0])]}" if bases else "")
        inherited = bases[0].__mro__ if bases else ()
        owners = [each for each in kind.__mro__ if each not in inherited and _is_ours(each.__module__)]
        homes = [path, *(self._homes[id(base)] for base in bases)]
        for name in {name for owner in owners for name in _own_members(owner)}:
            if not any(f"{home}.{name}" in INTERNAL for home in homes):
                self.lines[f"{path}.{name}"] = arguments_of(getattr(kind, name, None))


def find(path):
    """The object at a path, through aliases and base classes. Raises AttributeError if there is none."""
    found = minigraph
    for name in path.split(".")[1:]:
        is_field = name in getattr(found, "__dataclass_fields__", ())
        found = getattr(found, name, None) if is_field else getattr(found, name)
    return found
