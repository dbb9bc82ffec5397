"""What declaring an op takes."""

from minigraph.ops.core.declaration import OpDef, State, host_op, op
from minigraph.ops.core.gradient_registry import GRADIENTS, NoGradient, NotDifferentiable, RegisterGradient
from minigraph.ops.core.lowering import Boxed, Deferred, Lowered, Slot, element_of, lowering, read
from minigraph.ops.core.registry import OPS
from minigraph.ops.core.shape_rules import broadcasting, scalar, unchanged, unknown
from minigraph.ops.core.signature import (
    ALL,
    BOOL,
    FLOATING,
    INDEX,
    INTEGER,
    NUMERIC,
    SIGNED,
    TypeAttr,
    TypeList,
    index_type,
)
from minigraph.ops.core.static import constant_shape, constant_value, derived_shapes, partial_value

__all__ = [
    "ALL",
    "BOOL",
    "FLOATING",
    "GRADIENTS",
    "INDEX",
    "INTEGER",
    "NUMERIC",
    "OPS",
    "SIGNED",
    "Boxed",
    "Deferred",
    "Lowered",
    "NoGradient",
    "NotDifferentiable",
    "OpDef",
    "RegisterGradient",
    "Slot",
    "State",
    "TypeAttr",
    "TypeList",
    "broadcasting",
    "constant_shape",
    "constant_value",
    "derived_shapes",
    "element_of",
    "host_op",
    "index_type",
    "lowering",
    "op",
    "partial_value",
    "read",
    "scalar",
    "unchanged",
    "unknown",
]
