"""`minigraph.extend`: what declaring an op from outside the package takes. Passes are in `minigraph.passes`."""

from minigraph.ir import Value, prim
from minigraph.ops.core import (
    ALL,
    BOOL,
    FLOATING,
    INTEGER,
    NUMERIC,
    TypeAttr,
    broadcasting,
    host_op,
    op,
    scalar,
    unchanged,
    unknown,
)

__all__ = [
    "ALL",
    "BOOL",
    "FLOATING",
    "INTEGER",
    "NUMERIC",
    "TypeAttr",
    "Value",
    "broadcasting",
    "host_op",
    "op",
    "prim",
    "scalar",
    "unchanged",
    "unknown",
]
