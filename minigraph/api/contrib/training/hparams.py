"""`HParams`: named settings that keep their types."""

from __future__ import annotations

import json
import numbers
import re
from collections.abc import Mapping
from typing import Any, Self

from minigraph.formats import protos

_ASSIGNMENT = re.compile(
    r"(?P<name>[a-zA-Z][\w.]*)(?:\[\s*(?P<index>\d+)\s*\])?\s*=\s*"
    r"(?:(?P<single>[^,\[]*)|\[(?P<several>[^\]]*)\])(?:$|,\s*)"
)
_TRUTHS = {"true": True, "True": True, "false": False, "False": False}
_PROTO_KINDS = {bool: "bool", numbers.Integral: "int64", numbers.Real: "float", str: "bytes", bytes: "bytes"}


def _parsed(name: str, kind: Any, text: str) -> Any:
    try:
        return kind(text) if kind is not bool else _TRUTHS[text] if text in _TRUTHS else bool(int(text))
    except ValueError:
        raise ValueError(f"Could not parse hparam {name!r} of type {kind.__name__!r} with value {text!r}.") from None


def parse_values(values: str, type_map: Mapping[str, Any], ignore_unknown: bool = False) -> dict[str, Any]:
    """Reads text such as `a=1,b=[2,3],c[4]=5`. A name with indices gives a dictionary by index."""
    found: dict[Any, Any] = {}
    position = 0
    while position < len(values):
        if not (match := _ASSIGNMENT.match(values, position)):
            raise ValueError(f"Malformed hyperparameter value: {values[position:]}")
        position, (name, index, single, several) = match.end(), match.groups()
        if name not in type_map:
            if ignore_unknown:
                continue
            raise ValueError(f"Unknown hyperparameter type for {name}")
        place, key = (found, name) if index is None else (found.setdefault(name, {}), int(index))
        if not isinstance(place, dict) or key in place:
            raise ValueError(f"Multiple assignments to variable {name!r} in {values}")
        if several is None:
            place[key] = _parsed(name, type_map[name], single)
        elif index is None:
            place[key] = [_parsed(name, type_map[name], text) for text in re.findall("[^ ,]+", several)]
        else:
            raise ValueError(f"Assignment of a list to a list index: {match[0]}")
    return found


def _as_type(name: str, kind: Any, value: Any) -> Any:
    """Only conversions that lose nothing are made, such as that of an integer to a float."""
    if kind is type(None):
        return value
    families = ((str | bytes, str | bytes), (numbers.Integral, numbers.Integral), (numbers.Number, numbers.Number))
    is_foreign = any(issubclass(kind, family) and not isinstance(value, needed) for family, needed in families)
    if is_foreign or issubclass(kind, bool) != isinstance(value, bool):
        raise ValueError(f"Could not cast hparam {name!r} of type {kind.__name__!r} from value {value!r}")
    return value if isinstance(value, kind) else kind(value)


class HParams:
    """Settings as attributes. Each keeps the type of its first value, which may be a list of one type."""

    _HAS_DYNAMIC_ATTRIBUTES = True

    def __init__(self, hparam_def: Any = None, model_structure: Any = None, **kwargs: Any) -> None:
        self._hparam_types: dict[str, tuple[Any, bool]] = {}
        self._model_structure = model_structure
        if hparam_def:
            if kwargs:
                raise ValueError("hparam_def and initialization values are mutually exclusive")
            kwargs = {name: _from_message(message) for name, message in hparam_def.hparam.items()}
        for name, value in kwargs.items():
            self.add_hparam(name, value)

    def add_hparam(self, name: str, value: Any) -> None:
        """Adds a setting."""
        if getattr(self, name, None) is not None:
            raise ValueError(f"Hyperparameter name is reserved: {name}")
        is_list = isinstance(value, list | tuple)
        if is_list and not value:
            raise ValueError(f"Multi-valued hyperparameters cannot be empty: {name}")
        self._hparam_types[name] = type(value[0] if is_list else value), is_list
        setattr(self, name, value)

    def set_hparam(self, name: str, value: Any) -> None:
        """Changes a setting, to a value that fits its type."""
        kind, is_list = self._hparam_types[name]
        if isinstance(value, list) != is_list:
            raise ValueError(
                f"Must {'' if is_list else 'not '}pass a list for the parameter {name}, but got {value!r}."
            )
        setattr(self, name, [_as_type(name, kind, x) for x in value] if is_list else _as_type(name, kind, value))

    def del_hparam(self, name: str) -> None:
        """Removes a setting, if there is one of that name."""
        if self._hparam_types.pop(name, None):
            delattr(self, name)

    def override_from_dict(self, values_dict: Mapping[str, Any]) -> Self:
        """`set_hparam` for each item."""
        for name, value in values_dict.items():
            self.set_hparam(name, value)
        return self

    def set_from_map(self, values_map: Mapping[str, Any]) -> Self:
        """The old name of `override_from_dict`."""
        return self.override_from_dict(values_map)

    def parse(self, values: str) -> Self:
        """Changes settings from text such as `rate=0.1,sizes=[2,3]`."""
        kinds = {name: kind for name, (kind, _) in self._hparam_types.items()}
        return self.override_from_dict(parse_values(values, kinds))

    def parse_json(self, values_json: str) -> Self:
        """Changes settings from a JSON object."""
        return self.override_from_dict(json.loads(values_json))

    def to_json(self, indent: Any = None, separators: Any = None, sort_keys: bool = False) -> str:
        """The settings as a JSON object."""
        return json.dumps(self.values(), indent=indent, separators=separators, sort_keys=sort_keys)

    def set_model_structure(self, model_structure: Any) -> None:
        self._model_structure = model_structure

    def get_model_structure(self) -> Any:
        return self._model_structure

    def values(self) -> dict[str, Any]:
        """The settings by name."""
        return {name: getattr(self, name) for name in self._hparam_types}

    def get(self, key: str, default: Any = None) -> Any:
        """A setting, or else the default, which must fit the setting's type if there is one."""
        if key not in self._hparam_types:
            return default
        kind, is_list = self._hparam_types[key]
        if default is not None:
            if isinstance(default, list) != is_list:
                raise ValueError(f"The hparam {key!r} is incompatible with the default {default!r}.")
            for each in default if is_list else [default]:
                _as_type(key, kind, each)
        return getattr(self, key)

    def __contains__(self, key: str) -> bool:
        return key in self._hparam_types

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.values().items())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({sorted(self.values().items())})"

    def to_proto(self, export_scope: Any = None) -> Any:
        """An `HParamDef`."""
        message = protos.HParamDef()
        for name, (kind, is_list) in self._hparam_types.items():
            field = next((field for family, field in _PROTO_KINDS.items() if issubclass(kind, family)), None)
            if field is None:
                raise ValueError(f"An HParamDef cannot hold {name!r}, whose type is {kind.__name__}.")
            value = getattr(self, name)
            items = [x.encode() if isinstance(x, str) else x for x in (value if is_list else [value])]
            if is_list:
                getattr(message.hparam[name], f"{field}_list").value.extend(items)
            else:
                setattr(message.hparam[name], f"{field}_value", items[0])
        return message

    @staticmethod
    def from_proto(hparam_def: Any, import_scope: Any = None) -> HParams:
        """The settings in an `HParamDef`."""
        return HParams(hparam_def)


def _from_message(message: Any) -> Any:
    field = message.WhichOneof("kind")
    is_list, held = field.endswith("_list"), getattr(message, field)
    items = [x.decode() if isinstance(x, bytes) else x for x in (held.value if is_list else [held])]
    return items if is_list else items[0]
