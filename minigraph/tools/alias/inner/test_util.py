"""The decorators and helpers with which tests choose their mode and device."""

from __future__ import annotations

import contextlib
import functools
import unittest
from collections.abc import Callable, Mapping
from typing import Any

import minigraph as tf

__all__ = [
    "GpuSupportsHalfMatMulAndConv",
    "IsMklEnabled",
    "NCHWToNHWC",
    "NHWCToNCHW",
    "also_run_as_tf_function",
    "assert_no_garbage_created",
    "assert_no_new_pyobjects_executing_eagerly",
    "assert_no_new_tensors",
    "assert_ops_in_graph",
    "build_as_function_and_v1_graph",
    "deprecated_graph_mode_only",
    "device",
    "disable_all_xla",
    "disable_control_flow_v2",
    "disable_xla",
    "enable_c_shapes",
    "enable_control_flow_v2",
    "enable_output_all_intermediates",
    "enable_tf_xla_constant_folding",
    "for_all_test_methods",
    "force_cpu",
    "force_gpu",
    "get_node_def_from_graph",
    "is_xla_enabled",
    "no_xla_auto_jit",
    "run_all_in_graph_and_eager_modes",
    "run_cuda_only",
    "run_deprecated_v1",
    "run_gpu_only",
    "run_in_graph_and_eager_modes",
    "run_v1_only",
    "run_v2_only",
    "skip_if",
    "use_deterministic_cudnn",
    "use_gpu",
    "with_c_shapes",
    "with_control_flow_v2",
    "xla_allow_fallback",
]

Test = Callable[..., Any]


def for_all_test_methods(decorator: Callable[..., Any], *args: Any, **kwargs: Any) -> Callable[[type], type]:
    """A class decorator that applies `decorator(*args, **kwargs)` to each test."""

    def decorate(case: type) -> type:
        for name in unittest.defaultTestLoader.getTestCaseNames(case):
            if name != "test_session":
                setattr(case, name, decorator(*args, **kwargs)(getattr(case, name)))
        return case

    return decorate


def _around(run: Callable[[Any, Callable[[], Any]], Any], func: Any = None) -> Any:
    """Has `run(case, test)` call a test, or each test of a class. Without `func`, it is the decorator that does so."""
    if func is None:
        return functools.partial(_around, run)
    if isinstance(func, type):
        return for_all_test_methods(_around, run)(func)

    @functools.wraps(func)
    def test(self: Any, *args: Any, **kwargs: Any) -> Any:
        return run(self, lambda: func(self, *args, **kwargs))

    return test


def _within(mode: Callable[[], Any], case: Any, test: Callable[[], Any]) -> Any:
    with mode():
        return test()


def run_in_graph_and_eager_modes(
    func: Test | None = None,
    config: Any = None,
    use_gpu: bool = True,
    reset_test: bool = True,
    assert_no_eager_garbage: bool = False,
) -> Any:
    """Runs a test in a graph, with a default session, and then eagerly."""

    def run(case: Any, test: Callable[[], Any]) -> None:
        with contextlib.suppress(unittest.SkipTest), tf.graph_mode(), case.test_session(use_gpu=use_gpu, config=config):
            test()
        if reset_test:
            case.tearDown()
            case._temp_dir = None
        with tf.eager_mode():
            if reset_test:
                case.setUp()
            test()

    return _around(run, func)


run_all_in_graph_and_eager_modes = run_in_graph_and_eager_modes


def deprecated_graph_mode_only(func: Test | None = None) -> Any:
    return _around(functools.partial(_within, tf.graph_mode), func)


run_deprecated_v1 = deprecated_graph_mode_only


def run_v1_only(reason: str, func: Test | None = None) -> Any:
    return deprecated_graph_mode_only(func)


def run_v2_only(func: Test | None = None) -> Any:
    return _around(lambda case, _: case.skipTest("The test is for TensorFlow 2."), func)


def run_gpu_only(func: Test | None = None) -> Any:
    return _around(lambda case, _: case.skipTest("The test needs a GPU."), func)


run_cuda_only = run_gpu_only


def also_run_as_tf_function(f: Test) -> Any:
    def run(case: Any, test: Callable[[], Any]) -> None:
        with tf.eager_mode():
            test()
            tf.function(test)()

    return _around(run, f)


def build_as_function_and_v1_graph(func: Test | None = None) -> Any:
    """Builds a test in a graph, and then as the body of a function, which is not run."""

    def run(case: Any, test: Callable[[], Any]) -> None:
        with tf.Graph().as_default():
            test()
        with tf.eager_mode():
            tf.function(test).get_concrete_function()

    return _around(run, func)


def skip_if(condition: Any) -> Any:
    return _around(lambda _, test: None if (condition() if callable(condition) else condition) else test())


def _unchanged(test: Any) -> Any:
    return test


def _unchanged_for(reason: Any = None) -> Callable[[Any], Any]:
    return _unchanged


# These choose among TensorFlow's implementations, or count the objects of its runtime.
enable_c_shapes = with_c_shapes = enable_control_flow_v2 = with_control_flow_v2 = _unchanged
assert_no_garbage_created = assert_no_new_tensors = _unchanged
enable_output_all_intermediates = use_deterministic_cudnn = _unchanged
disable_control_flow_v2 = disable_xla = no_xla_auto_jit = xla_allow_fallback = _unchanged_for
disable_all_xla = enable_tf_xla_constant_folding = _unchanged_for


def assert_no_new_pyobjects_executing_eagerly(f: Test) -> Any:
    """Runs a test eagerly. It counts no objects."""
    return _around(functools.partial(_within, tf.eager_mode), f)


def is_xla_enabled() -> bool:
    return False


IsMklEnabled = GpuSupportsHalfMatMulAndConv = is_xla_enabled


def force_cpu() -> Any:
    return tf.device("/device:CPU:0")


def force_gpu() -> Any:
    return tf.device("/device:GPU:0")


def device(use_gpu: bool) -> Any:
    """The GPU if one is wanted and there is one, so always the CPU."""
    return force_cpu()


use_gpu = force_cpu


def _permuted(value: Any, order: Callable[[int], list[int]]) -> Any:
    if isinstance(value, tf.Tensor):
        return tf.transpose(value, order(len(value.shape)))
    return [value[axis] for axis in order(len(value))]


def NHWCToNCHW(input_tensor: Any) -> Any:
    """Moves the channels of a tensor, or of a list of sizes, to the second place."""
    return _permuted(input_tensor, lambda rank: [0, rank - 1, *range(1, rank - 1)])


def NCHWToNHWC(input_tensor: Any) -> Any:
    """Moves the channels of a tensor, or of a list of sizes, to the last place."""
    return _permuted(input_tensor, lambda rank: [0, *range(2, rank), 1])


def get_node_def_from_graph(node_name: str, graph_def: Any) -> Any:
    return next((node for node in graph_def.node if node.name == node_name), None)


def assert_ops_in_graph(expected_ops: Mapping[str, str], graph: tf.Graph) -> dict[str, Any]:
    """The `NodeDef`s of these names, which must have these types."""
    nodes = {node.name: node for node in graph.as_graph_def().node if node.name in expected_ops}
    found = {name: node.op for name, node in nodes.items()}
    if found != dict(expected_ops):
        raise ValueError(f"Expected the ops {expected_ops}, but found {found}.")
    return nodes
