"""Copies blocks of a matrix product's operands into the order in which its register tiles read them."""

from __future__ import annotations

from collections.abc import Sequence

from minigraph_kernels import sizes
from minigraph_kernels.cpu import scalars
from minigraph_kernels.cpu.context import CYCLE, WHOLE, Context, Effort, Share
from minigraph_kernels.cpu.gemm_plan import plan_gemm
from minigraph_kernels.cpu.llvm import Index, Reg, i64
from minigraph_kernels.cpu.loops import emit_whole_loop
from minigraph_kernels.descriptions import Affine, Gemm, Load, Loop, Pack, Store
from minigraph_kernels.sizes import Shape, Size


def pack_panels(
    context: Context, gemm: Gemm, source: Reg, packed: Reg, depth: Shape, columns: Index, panel: int, spacing: Size
) -> None:
    """Copies columns of the right operand, over its last few depth axes, into panels that are `spacing` apart."""
    f, scalar = context.f, scalars.memory_type(gemm.element)
    *depth_strides, stride = gemm.right.at.strides[-len(depth) - 1 :]
    axes = list(zip(depth, depth_strides, sizes.row_major_strides((*depth, panel))))
    whole, rest = f.divmod(columns, panel)

    def copy(first: Index, *axes: tuple[Size, Size, Size]) -> None:
        """Each axis is a length, a stride in the source and a stride in the panels."""
        shape, source_strides, packed_strides = zip(*axes)
        loop = Loop(
            shape, (Load(gemm.element, 0, Affine(0, source_strides)),), (Store(1, Affine(0, packed_strides), 0),)
        )
        starts = [
            f.offset(pointer, scalar, context.dot([first], [step]))
            for pointer, step in ((source, stride * panel), (packed, spacing))
        ]
        emit_whole_loop(context.within(starts, _panels=whole, _tail=rest), loop)

    if whole != 0:
        panels = (whole if isinstance(whole, int) else sizes.symbol("_panels"), stride * panel, spacing)
        copy(0, *([*axes, panels] if stride == 1 else [panels, *axes]), (panel, stride, 1))
    tail = gemm.columns % panel if isinstance(gemm.columns, int) else sizes.symbol("_tail")
    if tail != 0 and rest != 0:
        with f.when(f.compare("ne", i64(rest), 0)):
            copy(whole, *axes, (tail, stride, 1))


def pack_tiles(
    context: Context, gemm: Gemm, sources: Sequence[Reg], packed: Reg, depth: Shape, height: int, spacing: int
) -> None:
    """Copies `height` adjacent rows of the left operand from each source. Together they use up whole cache lines."""
    f, scalar = context.f, scalars.memory_type(gemm.element)
    steps = list(zip(gemm.left.at.strides[-len(depth) :], sizes.row_major_strides((*depth, height))))

    def sweep(coordinates: list[Index]) -> None:
        if len(coordinates) < len(depth):
            with f.loop(0, context.size(depth[len(coordinates)])) as loop:
                sweep([*coordinates, loop.index])
            return
        read, written = (context.dot(coordinates, strides) for strides in zip(*steps))
        for number, source in enumerate(sources):
            f.store(f.load(source, scalar, read, height), packed, f.add(written, number * spacing))

    sweep([])


def emit_pack(context: Context, kernel: Pack, task: Share) -> Effort:
    f, gemm, scalar = context.f, kernel.gemm, scalars.memory_type(kernel.gemm.element)
    context.return_if_empty((*gemm.depth, gemm.columns))
    panel, depth = plan_gemm(gemm, context.target).panel, sizes.product(gemm.depth)
    effort = Effort(depth * gemm.columns * (CYCLE // 2), sizes.ceildiv(gemm.columns, panel))
    first, last = (
        f.mul(edge, panel) for edge in (task if effort.may_fork else WHOLE).of(f, context.size(effort.units))
    )
    columns = f.max(f.sub(f.min(last, context.size(gemm.columns)), first), 0)
    source = f.offset(
        context.buffers[0], scalar, context.dot([1, first], [gemm.right.at.offset, gemm.right.at.strides[-1]])
    )
    packed = f.offset(context.buffers[1], scalar, context.dot([first], [depth]))
    pack_panels(context, gemm, source, packed, gemm.depth, columns, panel, depth * panel)
    return effort
