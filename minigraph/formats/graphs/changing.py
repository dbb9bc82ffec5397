"""Sets an attribute of an existing op from an `AttrValue`."""

from __future__ import annotations

from typing import Any

from minigraph.formats import protos
from minigraph.formats.graphs.attributes import read_attribute
from minigraph.formats.graphs.message_files import as_own
from minigraph.framework import Operation
from minigraph.ops.core import OPS, constant_value


def set_attr(op: Operation, name: str, proto: Any) -> None:
    """Later ops were built on the types, shapes and known values of the outputs, so those must not change."""
    value = read_attribute(as_own(proto, protos.AttrValue, "attr_value must be an AttrValue."))
    if name == "_gradient_op_type":
        op.gradient_type = str(value)
    elif name == "_class":
        op.colocated_with = tuple(sorted(each.removeprefix("loc:@") for each in value))
    elif name.startswith("_") or op.type not in OPS or op.regions:
        if op.regions and not name.startswith("_"):
            raise ValueError(f"Cannot set '{name}' of a conditional or a loop: {op.describe()}")
        op.attrs = {**op.attrs, name: value}
    else:
        _set_declared(op, name, value)


def _set_declared(op: Operation, name: str, value: Any) -> None:
    definition, old = OPS[op.type], op.attrs
    if name not in definition.signature.attributes:
        raise ValueError(f"There is no attribute '{name}' that could be set in {op.describe()}")
    if any(constant_value(output) is not None for output in op.outputs):
        raise ValueError(f"Cannot set '{name}', since other ops may rely on the known value of {op.describe()}")

    def outputs() -> Any:
        return [*definition.output_dtypes(op.attrs)], [shape.sizes for shape in definition.infer_shapes(op)]

    before, op.attrs = outputs(), {**old, name: definition.signature.read_attributes({**old, name: value})[name]}
    try:
        if outputs() != before:
            raise ValueError(f"Setting '{name}' would change the types or shapes of the outputs of {op.describe()}")
    except Exception:
        op.attrs = old
        raise
