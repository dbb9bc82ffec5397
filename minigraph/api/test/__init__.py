"""Unit tests of graphs."""

from unittest import mock

from minigraph.api.test.benchmark import Benchmark
from minigraph.api.test.case import TestCase
from minigraph.api.test.environment import (
    assert_equal_graph_def,
    benchmark_config,
    get_temp_dir,
    gpu_device_name,
    is_built_with_cuda,
    is_built_with_gpu_support,
    is_built_with_rocm,
    is_gpu_available,
    main,
    test_src_dir_path,
)
from minigraph.api.test.jacobians import compute_gradient, compute_gradient_error
from minigraph.api.test.stubs import StubOutForTesting
from minigraph.api.train.server import create_local_cluster

__all__ = [
    "Benchmark",
    "StubOutForTesting",
    "TestCase",
    "assert_equal_graph_def",
    "benchmark_config",
    "compute_gradient",
    "compute_gradient_error",
    "create_local_cluster",
    "get_temp_dir",
    "gpu_device_name",
    "is_built_with_cuda",
    "is_built_with_gpu_support",
    "is_built_with_rocm",
    "is_gpu_available",
    "main",
    "mock",
    "test_src_dir_path",
]
