"""Makes the tasks of a contraction: a matrix product, a reduction, or one of the forms for a narrow factor."""

from __future__ import annotations

import dataclasses

from minigraph.ir import Node, Value
from minigraph.ir import primitives as p
from minigraph.ir.prim import replaced
from minigraph.passes.fuse import expressions as e
from minigraph.passes.fuse.contraction import Factor, as_gemm, as_reduction
from minigraph.passes.fuse.draft import Draft
from minigraph.passes.fuse.expressions import Expression, Reindexer
from minigraph.passes.fuse.narrow import Narrow
from minigraph.passes.fuse.tasks import Task
from minigraph_kernels.descriptions import Gemm


class Products:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._gemms: dict[Value, Task] = {}

    def contract(self, node: Node, contract: p.Contract) -> Expression | None:
        """The result as an expression, or None if it has become a buffer."""
        left, right = (Factor(*self._draft.strided(x), term, x.shape) for x, term in zip(node.operands, contract.terms))
        result, letters = node.result, contract.terms[2]
        narrow = Narrow.of((left, right), letters)
        if narrow is None:
            self._multiply(result, left, right, letters)
        elif narrow.is_summed_along:
            self._dot_products(result, narrow)
        else:
            order = narrow.turned_result
            turned = Value(result.type.with_shape([result.shape[letters.index(each)] for each in order]))
            self._multiply(turned, left, right, order)
            return Reindexer.permuting([order.index(each) for each in letters])(e.whole(turned, turned.shape))
        return None

    def _multiply(self, result: Value, left: Factor, right: Factor, letters: str) -> None:
        if found := as_gemm(left, right, letters):
            self._gemms[result] = self._draft.kernel(*found, [result])
        else:
            self._draft.reduce(result, "add", *as_reduction(left, right, letters))

    def _dot_products(self, result: Value, narrow: Narrow) -> None:
        draft, factor = self._draft, narrow.narrow_in_order
        copy = draft.filled(result.type.with_shape(factor.shape), e.load(factor.buffer, factor.at))
        nest = narrow.dot_products(copy, result.type)
        draft.loop(nest)
        for index, (total, *_) in enumerate(nest.writes):
            start = replaced((0,) * result.rank, narrow.result.index(narrow.letter), index)
            draft.place(result, e.whole(total, total.shape), total.shape, start)

    def accumulate(self, addition: Node, total: Value, product: Value) -> bool:
        """Lets the kernel of `product`, which nothing else uses, add it to `total` itself. False if it cannot."""
        draft, task = self._draft, self._gemms.get(product)
        if not (task and isinstance(task.kernel, Gemm) and task.kernel.parts == 1):
            return False
        if not e.is_whole(draft.expressions[total], total.shape):
            return False
        task.kernel, task.results = dataclasses.replace(task.kernel, accumulates=True), addition.results
        task.origin = tuple(dict.fromkeys((*task.origin, *addition.origin)))
        draft.bases[addition.result] = base = draft.buffer(total)
        task.reads[base] = None
        return True
