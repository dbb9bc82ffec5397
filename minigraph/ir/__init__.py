"""Programs of primitives: what the compiler works on once the graph is lowered."""

from minigraph.ir import prim, primitives
from minigraph.ir.builder import Builder
from minigraph.ir.core import Block, InvalidProgramError, Node, Port, Primitive, Program, Type, Value
from minigraph.ir.evaluator import evaluate
from minigraph.ir.parser import parse
from minigraph.ir.rewriting import rewrite
from minigraph.ir.verifier import verify
from minigraph_kernels import sizes
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Shape, Size

__all__ = [
    "Block",
    "Builder",
    "Element",
    "InvalidProgramError",
    "Node",
    "Port",
    "Primitive",
    "Program",
    "Shape",
    "Size",
    "Type",
    "Value",
    "evaluate",
    "parse",
    "prim",
    "primitives",
    "rewrite",
    "sizes",
    "verify",
]
