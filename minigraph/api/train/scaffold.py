"""`Scaffold`: the ops that get a model ready to train."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from minigraph.api.train.saver import Saver
from minigraph.framework import GraphKeys, Operation, add_to_collection, get_collection, get_default_graph
from minigraph.ops import basic, state

_PARTS = ("init_op", "init_feed_dict", "ready_op", "ready_for_local_init_op", "local_init_op", "summary_op", "saver")


def merge_all_summaries() -> Any:
    from minigraph.api.summary import merge_all

    return merge_all()


class Scaffold:
    """The parts that are not given come from `copy_from_scaffold`, or else from the graph in `finalize`.

    `init_fn(scaffold, session)` runs after `init_op`, and so only when there is no checkpoint to resume from.
    """

    def __init__(
        self,
        init_op: Any = None,
        init_feed_dict: Any = None,
        init_fn: Callable[[Scaffold, Any], Any] | None = None,
        ready_op: Any = None,
        ready_for_local_init_op: Any = None,
        local_init_op: Any = None,
        summary_op: Any = None,
        saver: Any = None,
        copy_from_scaffold: Scaffold | None = None,
    ) -> None:
        self.init_op, self.init_feed_dict, self._user_init_fn = init_op, init_feed_dict, init_fn
        self.ready_op, self.ready_for_local_init_op = ready_op, ready_for_local_init_op
        self.local_init_op, self.summary_op, self.saver = local_init_op, summary_op, saver
        if copy_from_scaffold is not None:
            if not isinstance(copy_from_scaffold, Scaffold):
                raise TypeError("copy_from_scaffold is not a Scaffold instance.")
            for part in (*_PARTS, "_user_init_fn"):
                if getattr(self, part) is None:
                    setattr(self, part, getattr(copy_from_scaffold, part))

    @property
    def init_fn(self) -> Callable[[Any], Any] | None:
        """The given function, which now takes only the session."""
        given = self._user_init_fn
        return None if given is None else lambda session: given(self, session)

    def finalize(self) -> Self:
        """Makes the missing parts, and finalizes the default graph."""
        defaults: list[tuple[str, str, Callable[[], Any]]] = [
            ("init_op", GraphKeys.INIT_OP, state.global_variables_initializer),
            ("ready_op", GraphKeys.READY_OP, state.report_uninitialized_variables),
            ("ready_for_local_init_op", GraphKeys.READY_FOR_LOCAL_INIT_OP, _report_uninitialized_globals),
            ("local_init_op", GraphKeys.LOCAL_INIT_OP, self.default_local_init_op),
            ("summary_op", GraphKeys.SUMMARY_OP, merge_all_summaries),
            ("saver", GraphKeys.SAVERS, lambda: Saver(sharded=True, allow_empty=True)),
        ]
        for part, key, make in defaults:
            if getattr(self, part) is None:
                setattr(self, part, self.get_or_default(part, key, make))
        self.saver.build()
        get_default_graph().finalize()
        return self

    @staticmethod
    def get_or_default(arg_name: str, collection_key: str, default_constructor: Callable[[], Any]) -> Any:
        """The one item of a collection, which is made and added if there is none."""
        found = get_collection(collection_key)
        if len(found) > 1:
            raise RuntimeError(
                f'More than one item in the collection "{collection_key}". Say which one to use: '
                f"tf.train.Scaffold({arg_name}=...)"
            )
        if found:
            return found[0]
        if (made := default_constructor()) is not None:
            add_to_collection(collection_key, made)
        return made

    @staticmethod
    def default_local_init_op() -> Operation:
        """An op that initializes the local variables and the tables."""
        return basic.group(state.local_variables_initializer(), *get_collection(GraphKeys.TABLE_INITIALIZERS))


def _report_uninitialized_globals() -> Any:
    return state.report_uninitialized_variables(state.global_variables())
