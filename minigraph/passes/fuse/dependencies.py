"""What each task must wait for, and what it had better wait for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from minigraph.ir import Value
from minigraph.ir import primitives as p
from minigraph.passes.fuse.tasks import Task, link, may_lead_to


def by_buffer(tasks: Iterable[Task]) -> tuple[dict[Value, list[Task]], dict[Value, list[Task]]]:
    """The writers and the readers of each buffer."""
    writers, readers = defaultdict(list), defaultdict(list)
    for task in tasks:
        for value in task.written:
            writers[value].append(task)
        for value in task.reads:
            readers[value].append(task)
    return writers, readers


def link_needs(tasks: Sequence[Task]) -> None:
    """Data, sizes and effects. The tasks are in program order."""
    writers, _ = by_buffer(tasks)
    definers: dict[str, Task] = {}
    last_effect = last_requirement = None
    for serial, task in enumerate(tasks):
        task.serial = serial
        needed = [writer for value in task.reads for writer in writers.get(value, ())]
        needed += [definers[name] for name in task.symbols() if name in definers] if definers else []
        # What follows a requirement may rely on it to stay in bounds.
        needed += [last_requirement] if last_requirement else []
        if node := task.node:
            # A size taken from bad data could exhaust memory before the check that rejects that data has run.
            needed += (
                [last_effect] if last_effect and (node.has_effect or node.regions or node.primitive.defines) else []
            )
            last_effect = task if node.has_effect else last_effect
            last_requirement = task if isinstance(node.primitive, p.Require) else last_requirement
            definers.update(dict.fromkeys(node.primitive.defines, task))
        for other in needed:
            link(other, task)


def link_overwrites(tasks: Sequence[Task], overwrites: Mapping[Value, Value], after_effects: Collection[Value]) -> None:
    """Delays the writer of each new value, where the data allows, until it can take the place of the old one.

    Those in `after_effects` also wait until nothing can fail any more.
    """
    writers, readers = by_buffer(tasks)
    effects = [task for task in tasks if task.node and task.node.has_effect]
    for new, old in overwrites.items():
        for writer in writers.get(new, ()):
            for task in (*readers.get(old, ()), *(effects[-1:] if new in after_effects else ())):
                if task is not writer and task not in writer.before and not may_lead_to(writer, [task]):
                    link(task, writer)
