"""Sends sums that do not depend on each other, such as a model's gradients, to the other ranks in one message."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from minigraph.ir import Block, Node, Program, Size, Value, prim, sizes
from minigraph.ir import primitives as p
from minigraph.ir.builder import emit
from minigraph.ir.rewriting import Rewriter


def bucket_sums(program: Program, bucket_bytes: int) -> Program:
    has_several = sum(map(_is_sum, program.body.walk())) > 1
    return _Bucketer(program, bucket_bytes).run() if has_several else program


def _is_sum(node: Node) -> bool:
    return isinstance(node.primitive, p.Exchange) and node.primitive.kind in ("sum", "sum_scatter")


def _rounds(block: Block) -> list[list[Node]]:
    """The nodes, by how many sums must come one after another before each can run."""
    ready: dict[Value | str, int] = {}
    rounds: defaultdict[int, list[Node]] = defaultdict(list)
    last_effect = last_requirement = last_sum = 0
    for node in block.nodes:
        needs: list[Value | str] = [*node.inputs, *node.symbols()]
        number = max([last_requirement, *(ready.get(each, 0) for each in needs)])
        if node.has_effect or node.regions or node.primitive.defines:
            number = max(number, last_effect)
            if _is_sum(node):
                last_sum = max(last_sum, number + 1)
            else:
                # Python may rely on a sum that the graph put first, if only to know that all ranks have got there.
                is_inside = isinstance(node.primitive, p.Check | p.Require | p.DefineSize | p.Exchange)
                last_effect = number = number if is_inside else max(number, last_sum)
                last_requirement = number if isinstance(node.primitive, p.Require) else last_requirement
        ready.update(dict.fromkeys([*node.results, *node.primitive.defines], number + _is_sum(node)))
        rounds[number].append(node)
    return [rounds[number] for number in sorted(rounds)]


class _Bucketer(Rewriter):
    def __init__(self, program: Program, bucket_bytes: int) -> None:
        super().__init__(program)
        self.bucket_bytes = bucket_bytes

    def inline(self, block: Block, arguments: Sequence[Value]) -> tuple[Value, ...]:
        self.replaced.update(zip(block.parameters, arguments))
        for nodes in _rounds(block):
            for node in (each for each in nodes if not _is_sum(each)):
                self.replaced.update(zip(node.results, self.node(node)))
            for bucket in self._buckets([*filter(_is_sum, nodes)]):
                sums = self._exchange(bucket) if len(bucket) > 1 else self.node(bucket[0])
                self.replaced.update(zip((node.result for node in bucket), sums))
        return tuple(self.replaced[result] for result in block.results)

    def _buckets(self, sums: Sequence[Node]) -> Iterator[list[Node]]:
        filling: dict[Hashable, tuple[list[Node], int]] = {}
        for node in sums:
            assert isinstance(node.primitive, p.Exchange)
            key = node.primitive.kind, node.primitive.groups, node.result.element
            nodes, byte_count = filling.get(key, ([], 0))
            added = sizes.estimate(node.operands[0].type.bytes)
            if nodes and byte_count + added > self.bucket_bytes:
                yield nodes
                nodes, byte_count = [], 0
            filling[key] = [*nodes, node], byte_count + added
        yield from (nodes for nodes, _ in filling.values())

    def _exchange(self, bucket: Sequence[Node]) -> list[Value]:
        exchanges = [node.primitive for node in bucket if isinstance(node.primitive, p.Exchange)]
        first, labels = exchanges[0], " ".join(each.label for each in exchanges)
        label = f"{first.label} and {len(bucket) - 1} more ({zlib.crc32(labels.encode()):08x})"
        rows = (len(first.groups[0]),) if first.kind == "sum_scatter" else ()
        self.builder.origin = tuple(dict.fromkeys(name for node in bucket for name in node.origin[:1]))
        pieces = [prim.reshape(self.replaced[node.operands[0]], (*rows, node.result.size)) for node in bucket]
        total = emit(p.Exchange(first.kind, first.groups, label), prim.concat(pieces, len(rows)))
        start: Size = 0
        sums = []
        for node in bucket:
            self.builder.origin = node.origin
            sums.append(prim.reshape(prim.slice_axis(total, 0, start, node.result.size), node.result.shape))
            start += node.result.size
        return sums
