"""An op's inputs and attributes, read off the parameters of its declaration, and the checks that a call must pass."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from minigraph.framework import dtypes, errors
from minigraph.framework.conversion import convert
from minigraph.framework.dtypes import DType, as_dtype
from minigraph.framework.modes import executing_eagerly
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Operand, Tensor

FLOATING = (dtypes.float16, dtypes.bfloat16, dtypes.float32, dtypes.float64)
INDEX = (dtypes.int32, dtypes.int64)
_SIGNED_INTEGER = (dtypes.int8, dtypes.int16, *INDEX)
INTEGER = (*_SIGNED_INTEGER, dtypes.uint8, dtypes.uint16, dtypes.uint32, dtypes.uint64)
SIGNED = FLOATING + _SIGNED_INTEGER
NUMERIC = FLOATING + INTEGER
BOOL = (dtypes.bool,)
ALL = (*NUMERIC, *BOOL, dtypes.string, dtypes.complex64, dtypes.complex128, dtypes.resource, dtypes.variant)


class TypeAttr(NamedTuple):
    """The inputs that share one of these have one dtype, which the op records as the attribute `name`."""

    name: str
    allowed: Collection[DType] = ALL
    preferred: DType | None = None


class TypeList(NamedTuple):
    """For a list input whose tensors each have their own dtype."""

    name: str
    implied: Callable[[Mapping[str, Any]], Iterable[DType]] | None = None
    """Gives the dtypes from the other attributes, for an op whose graph files do not list them."""


def index_type(name: str) -> TypeAttr:
    return TypeAttr(name, INDEX, dtypes.int32)


InputType: TypeAlias = DType | TypeAttr | TypeList


class Input(NamedTuple):
    name: str
    type: InputType
    is_list: bool
    takes: str
    """The annotation of one item: `Value` or `Array` for its contents, `Slot` for a variable, `Lowered` for either."""


def _integer(value: Any) -> int:
    if isinstance(value, bool):
        raise TypeError
    return operator.index(value)


def _flag(value: Any) -> bool:
    if not isinstance(value, bool | np.bool_ | int):
        raise TypeError
    return bool(value)


def _text(value: Any) -> str:
    if not isinstance(value, str | bytes):
        raise TypeError
    return value.decode() if isinstance(value, bytes) else value


def _real(value: Any) -> float:
    if isinstance(value, str | bytes | Operand):
        raise TypeError
    return float(np.float32(value))  # As a graph file would store it.


_ATTRIBUTE_TYPES: dict[str, Callable[[Any], Any]] = {
    "int": _integer,
    "float": _real,
    "bool": _flag,
    "str": _text,
    "DType": lambda value: as_dtype(value).base_dtype,
    "TensorShape": TensorShape,
}


def _normalizer(annotation: str) -> Callable[[Any], Any]:
    if annotation.startswith("tuple[") and annotation.endswith(", ...]"):
        item = _normalizer(annotation.removeprefix("tuple[").removesuffix(", ...]"))
        return lambda values: tuple(map(item, values))
    return _ATTRIBUTE_TYPES.get(annotation, lambda value: value)


def _annotation_text(annotation: Any) -> str:
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    # A module without postponed annotations gives dotted paths; only the last names matter here.
    head, bracket, tail = text.partition("[")
    first, comma, rest = tail.partition(",")
    return head.rpartition(".")[2] + bracket + first.rpartition(".")[2] + comma + rest


def _is_beyond_int32(value: Any) -> bool:
    """Converting such numbers to int32 would wrap them around without complaint."""
    if isinstance(value, list | tuple):
        return any(map(_is_beyond_int32, value))
    if isinstance(value, np.ndarray):
        return value.dtype == np.int64 and bool((value != value.astype(np.int32)).any())
    return isinstance(value, int | np.int64) and not -(2**31) <= value < 2**31


class Signature:
    """Positional parameters are the inputs, and keyword-only ones the attributes."""

    def __init__(
        self, op_type: str, body: Callable[..., Any], default: TypeAttr, types: Mapping[str, InputType]
    ) -> None:
        self.op_type = op_type
        self.inputs: list[Input] = []
        self.attributes: dict[str, tuple[str, Callable[[Any], Any]]] = {}
        self.defaults: dict[str, Any] = {}
        for name, parameter in inspect.signature(body).parameters.items():
            annotation = _annotation_text(parameter.annotation)
            if parameter.kind is parameter.KEYWORD_ONLY:
                self.attributes[name] = annotation, _normalizer(annotation)
                if parameter.default is not parameter.empty:
                    self.defaults[name] = parameter.default
            else:
                takes = annotation.removeprefix("list[").removesuffix("]")
                self.inputs.append(Input(name, types.get(name, default), takes != annotation, takes))
        self.names = [*(each.name for each in self.inputs), *self.attributes, "name"]

    def public(self) -> inspect.Signature:
        defaults = {**self.defaults, "name": None}
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        empty = inspect.Parameter.empty
        parameters = [inspect.Parameter(name, kind, default=defaults.get(name, empty)) for name in self.names]
        return inspect.Signature(parameters, __validate_parameters__=False)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        if len(args) > len(self.names):
            raise TypeError(f"{self.op_type} takes at most {len(self.names)} arguments, but got {len(args)}.")
        bound = dict(zip(self.names, args))
        for name, value in kwargs.items():
            if name in bound or name not in self.names:
                raise TypeError(
                    f"{self.op_type} got {'a repeated' if name in bound else 'an unexpected'} argument {name!r}."
                )
            bound[name] = value
        for name in self.names[:-1]:
            if name not in bound and name not in self.defaults:
                raise TypeError(f"{self.op_type} is missing the argument {name!r}.")
        for each in self.inputs:
            if each.is_list:
                if not isinstance(bound[each.name], list | tuple):
                    raise TypeError(
                        f"Expected list for '{each.name}' argument to '{self.op_type}' Op, not {bound[each.name]!r}."
                    )
                bound[each.name] = list(bound[each.name])
        return bound

    def operands(self, bound: Mapping[str, Any]) -> list[tuple[Input, str, Any]]:
        """Each tensor argument, with its input and the name for the constant it may become."""
        found = []
        for each in self.inputs:
            if each.is_list:
                found += [(each, f"{each.name}_{i}", item) for i, item in enumerate(bound[each.name])]
            else:
                found.append((each, each.name, bound[each.name]))
        return found

    def read_attributes(self, bound: Mapping[str, Any]) -> dict[str, Any]:
        attrs = {}
        for name, (annotation, normalize) in self.attributes.items():
            value = bound.get(name)
            if value is None and name in self.defaults:
                attrs[name] = self.defaults[name]
                continue
            try:
                attrs[name] = normalize(value)
            except TypeError:
                raise TypeError(
                    f"Expected {annotation} for argument '{name}' of '{self.op_type}' Op, not {value!r}."
                ) from None
        return attrs

    def convert_inputs(self, operands: list[tuple[Input, str, Any]], attrs: dict[str, Any]) -> list[Tensor]:
        """Makes tensors of the arguments, and adds their types and the length of a list to `attrs`."""
        for each, _, value in operands:
            if isinstance(each.type, TypeAttr) and isinstance(value, Operand):
                attrs.setdefault(each.type.name, value.dtype.base_dtype)  # type: ignore[attr-defined]
        for each, _, value in operands:
            if isinstance(each.type, TypeAttr) and each.type.preferred is dtypes.int32 and _is_beyond_int32(value):
                attrs.setdefault(each.type.name, dtypes.int64)
        tensors = [self._convert(each, name, value, attrs) for each, name, value in operands]
        for each in self.inputs:
            if each.is_list:
                members = [tensor for tensor, operand in zip(tensors, operands) if operand[0] is each]
                if isinstance(each.type, TypeList):
                    attrs[each.type.name] = tuple(tensor.dtype.base_dtype for tensor in members)
                elif not members:
                    raise ValueError(f"List argument '{each.name}' to '{self.op_type}' Op must not be empty.")
                else:
                    attrs["N"] = len(members)
        return tensors

    def _convert(self, spec: Input, name: str, value: Any, attrs: dict[str, Any]) -> Tensor:
        attr = spec.type if isinstance(spec.type, TypeAttr) else None
        wanted = spec.type if isinstance(spec.type, DType) else attrs.get(attr.name) if attr else None
        where = f"Input '{spec.name}' of '{self.op_type}' Op"
        if wanted is not None and isinstance(value, Operand) and wanted is not dtypes.resource:
            actual = value.dtype.base_dtype  # type: ignore[attr-defined]
            if actual is not wanted:
                message = f"{where} has type {actual.name} that does not match type {wanted.name}."
                raise errors.InvalidArgumentError(None, None, message) if executing_eagerly() else TypeError(message)
        try:
            tensor = convert(value, wanted, name, attr and attr.preferred, as_ref=spec.takes == "Slot")
        except (TypeError, ValueError) as error:
            raise (TypeError if isinstance(error, TypeError) else ValueError)(f"{where}: {error}") from None
        if spec.takes == "Slot" and not (tensor.dtype.is_ref or tensor.dtype is dtypes.resource):
            raise TypeError(f"'{self.op_type}' Op requires that input '{spec.name}' be a mutable tensor (a Variable).")
        if attr:
            dtype = attrs.setdefault(attr.name, tensor.dtype.base_dtype)
            if dtype not in attr.allowed:
                raise TypeError(
                    f"Value passed to parameter '{spec.name}' of '{self.op_type}' Op has DataType {dtype.name} "
                    f"not in list of allowed values: {', '.join(each.name for each in attr.allowed)}"
                )
        return tensor

    def group(self, flat: Iterable[Any], attrs: Mapping[str, Any]) -> list[Any]:
        """An op's flat inputs as one argument for each parameter."""
        items = iter(flat)

        def count(each: Input) -> int:
            return len(attrs[each.type.name]) if isinstance(each.type, TypeList) else int(attrs["N"])

        return [[next(items) for _ in range(count(each))] if each.is_list else next(items) for each in self.inputs]
