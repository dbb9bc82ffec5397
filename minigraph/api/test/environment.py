"""What tests ask about the machine, and their helpers outside `TestCase`. Steps run on CPUs only."""

from __future__ import annotations

import functools
import os
import re
import tempfile
from typing import Any

from minigraph.formats import protos


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: Any = None) -> bool:
    """False: no session has a GPU."""
    return False


def is_built_with_gpu_support() -> bool:
    """False: the compiler has no GPU target."""
    return False


is_built_with_cuda = is_built_with_rocm = is_built_with_gpu_support


def gpu_device_name() -> str:
    """Empty, which means that there is no GPU."""
    return ""


def benchmark_config() -> Any:
    """The `ConfigProto` for timing steps, which is the default one."""
    return protos.ConfigProto()


@functools.cache
def _temporary_directory() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(ignore_cleanup_errors=True)


def get_temp_dir() -> str:
    """A directory that is deleted when Python exits."""
    return _temporary_directory().name


def main(argv: list[str] | None = None) -> None:
    """Runs the tests of the script."""
    from absl.testing import absltest

    absltest.main(argv=argv)


def assert_equal_graph_def(
    actual: Any, expected: Any, checkpoint_v2: bool = False, hash_table_shared_name: bool = False
) -> None:
    """Compares the nodes of two `GraphDef`s, in any order. The flags overlook the random names of shards and tables."""

    def nodes(graph_def: Any) -> dict[str, str]:
        if not isinstance(graph_def, protos.GraphDef):
            raise TypeError(f"Expected tf.GraphDef, got {type(graph_def).__name__}")
        texts = {}
        for node in protos.GraphDef.FromString(graph_def.SerializeToString()).node:
            node.input.sort(key=lambda source: source if source.startswith("^") else "")
            if hash_table_shared_name and node.op == "HashTableV2":
                node.attr.pop("shared_name", None)
            attrs = sorted((name, str(value)) for name, value in node.attr.items())
            text = f"{node.op}({', '.join(node.input)}) on {node.device!r} with {attrs}"
            texts[node.name] = re.sub(r"_temp_[0-9a-f]{32}", "_temp", text) if checkpoint_v2 else text
        return texts

    found, wanted = nodes(actual), nodes(expected)
    for name in {**wanted, **found}:
        if found.get(name) != wanted.get(name):
            raise AssertionError(f"Node '{name}' is {found.get(name, 'missing')}, expected: {wanted.get(name, 'none')}")


def test_src_dir_path(relative_path: str) -> str:
    """Where Bazel puts a file of TensorFlow's tree, under `$TEST_SRCDIR`."""
    return os.path.join(os.environ["TEST_SRCDIR"], "org_tensorflow/tensorflow", relative_path)
