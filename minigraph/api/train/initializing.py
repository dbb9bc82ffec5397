"""Makes variables start from the values in a checkpoint, by replacing their initializers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from minigraph.api.train.loading import load_checkpoint
from minigraph.api.train.restore_step import restore_eagerly
from minigraph.api.train.saveables import VariableSaveable
from minigraph.formats.checkpoint import Reader, restoring
from minigraph.formats.files import Path
from minigraph.formats.ops import checkpoint_ops
from minigraph.framework import Tensor, colocate_with, device, errors, init_scope, modes, name_scope, replicas
from minigraph.framework.ancestry import ancestors
from minigraph.framework.location import warn_at_user_line
from minigraph.ops import state
from minigraph.ops.state.store import default_store


def init_from_checkpoint(ckpt_dir_or_file: Path, assignment_map: Mapping[str, Any] | Sequence[Any]) -> None:
    """Has variables read their initial values from a checkpoint. Call it before making the op that initializes them.

    The map takes a key of the checkpoint to a variable, its name, or a list of the parts of a partitioned one; or a
    scope of the checkpoint, such as `"old/"`, to a variable scope. `"/"` is the root. It may be a list of pairs.
    """
    if (replica := replicas.current_replica()) is not None:
        replica.merge_call(lambda _: init_from_checkpoint(ckpt_dir_or_file, assignment_map))
        return
    reader = load_checkpoint(ckpt_dir_or_file).stored
    pairs = sorted(assignment_map.items()) if isinstance(assignment_map, Mapping) else assignment_map
    initialize_from(reader, [each for key, target in pairs for each in _sources(key, target)])


def _sources(key: str, target: Any) -> Iterator[tuple[str, state.Variable]]:
    """Each variable that one entry of the map means, with its key."""
    if not isinstance(target, str):
        yield from ((key, part) for part in parts_of(target))
        return
    store = default_store()
    if (found := store.variables.get(target, store.partitioned.get(target))) is not None:
        yield from _sources(key, found)
    elif key.endswith("/"):
        scope = (target.rpartition("/")[0] if "/" in target else target) + "/"
        scope, stored_scope = ("" if each == "/" else each for each in (scope, key))
        names = [name for name in store.variables if name.startswith(scope)]
        if not names:
            warn_at_user_line(
                f"Nothing is loaded from {key!r}, as get_variable has made no variable in the scope {target!r}."
            )
        for name in names:
            variable = store.variables[name]
            whole = re.sub(r"/part_\d+$", "", name) if variable._save_slice_info else name
            yield stored_scope + whole.removeprefix(scope), variable
    elif named := [each for each in state.global_variables() if target in (each.name, each.op.name)]:
        yield key, named[0]
    else:
        raise ValueError(
            f"Assignment map with scope only name {target} should map to scope only {key}: there is no variable "
            f"{target!r}, and scopes are mapped as 'scope/': 'other_scope/'."
        )


def parts_of(target: Any) -> list[state.Variable]:
    """The variable, or the parts of a partitioned one."""
    parts = list(target) if isinstance(target, list | tuple | state.PartitionedVariable) else [target]
    if not parts or not all(isinstance(part, state.Variable) for part in parts):
        raise TypeError(f"Expected a variable, its name, or a list of the parts of one, but got {target!r}.")
    if len(parts) > 1 and len({getattr(part._save_slice_info, "full_name", part.name) for part in parts}) > 1:
        raise ValueError(f"Slices must all be from the same partitioned variable: {[part.name for part in parts]}")
    return parts


def initialize_from(reader: Reader, sources: Sequence[tuple[str, state.Variable]]) -> None:
    """Replaces the initializer of each variable by a read of its key, or raises `ValueError` and replaces none."""
    specs = [variable._save_slice_info.spec if variable._save_slice_info else "" for _, variable in sources]
    wanted = [restoring.Wanted(key, spec, each.dtype, each.shape) for (key, each), spec in zip(sources, specs)]
    try:
        restoring.check_fit(reader, wanted)
    except errors.OpError as error:
        raise ValueError(error.message) from None
    if modes.executing_eagerly():
        restore_eagerly(reader, [VariableSaveable(each, spec, key) for (key, each), spec in zip(sources, specs)])
        return
    warn_of_earlier_uses([variable for _, variable in sources])
    for (key, variable), spec in zip(sources, specs):
        with variable.graph.as_default(), init_scope():
            replace_initializer(variable, stored_value(reader, key, spec, variable))


def stored_value(reader: Reader, key: str, spec: str, variable: state.Variable) -> Tensor:
    """An op that reads a tensor, or the slice `spec` of it, for this variable."""
    with device(variable.device), device("/cpu:0"):
        types = [variable.dtype.base_dtype]
        value: Tensor = checkpoint_ops.restore_v2(reader.prefix, [key], [spec], types, name="checkpoint_initializer")[0]
    if not spec:
        value.set_shape(reader.shape(key))
    return value


def replace_initializer(variable: state.Variable, value: Tensor) -> None:
    """Makes `value` the variable's initial value. An eager variable, which has no initializer, gets it at once."""
    if modes.executing_eagerly():
        variable.assign(value)
        return
    if hasattr(variable, "shares"):
        for copy, share in zip(variable.values, variable.shares(value)):  # type: ignore[attr-defined]
            replace_initializer(copy, share)
        return
    with name_scope(None), colocate_with(variable, ignore_existing=True):
        assignment = VariableSaveable(variable, "", variable.name).restore([value], None)
    variable.set_initializer(getattr(assignment, "op", assignment), value)


def warn_of_earlier_uses(variables: Sequence[state.Variable]) -> None:
    """Warns of ops that have taken the initializers which are about to be replaced, or their values."""
    if not variables or modes.executing_eagerly():
        return
    graph = variables[0].graph
    awaited = {control for op in graph.get_operations() if op.type == "NoOp" for control in op.control_inputs}
    if grouped := [each.op.name for each in variables if each.initializer in awaited]:
        warn_at_user_line(
            f"An op that initializes {_some(grouped)} exists already, and will not load the checkpoint. "
            "Call global_variables_initializer() after this."
        )
    copied = [each for each in variables if any(op.type == "InitializedValue" for op in each.storage.consumers())]
    # The variables that were made from these, such as their averages, may be getting their own values too.
    loaded = set(variables)
    sources = {each.storage for each in copied}
    others = [each for each in graph.get_collection("variables") if each not in loaded] if copied else []
    if derived := [each.op.name for each in others if _starts_from(each, sources)]:
        warn_at_user_line(
            f"{_some(derived)} will start from the old initial values of variables that now load a checkpoint. "
            "Load the checkpoint before making averages or other copies of them."
        )


def _starts_from(variable: state.Variable, sources: set[Tensor]) -> bool:
    needed = ancestors([variable.initializer], with_control=False)
    return any(op.type == "InitializedValue" and op.inputs[0] in sources for op in needed)


def _some(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:3])) + (f" and {len(names) - 3} more" if names[3:] else "")
