"""The strategies that tests take as the argument `distribution`. Those that need an accelerator skip the test."""

from __future__ import annotations

import minigraph as tf
from minigraph.runtime.config import logical_cpus
from minigraph.tools.alias.inner.combinations import NamedDistribution, NamedObject, combine

default_strategy = NamedDistribution("Default", tf.distribute.get_strategy)
one_device_strategy = NamedDistribution("OneDeviceCPU", lambda: tf.distribute.OneDeviceStrategy("/cpu:0"))
one_device_strategy_gpu = NamedDistribution("OneDeviceGPU", lambda: tf.distribute.OneDeviceStrategy("/gpu:0"), 1)


def _mirrored(name: str, *devices: str) -> NamedDistribution:
    gpus = sum("gpu" in device for device in devices)
    return NamedDistribution(name, lambda: tf.distribute.MirroredStrategy(devices), gpus)


mirrored_strategy_with_one_cpu = _mirrored("Mirrored1CPU", "/cpu:0")
mirrored_strategy_with_cpu_1_and_2 = _mirrored("Mirrored2CPU", "/cpu:1", "/cpu:2")
mirrored_strategy_with_one_gpu = _mirrored("Mirrored1GPU", "/gpu:0")
mirrored_strategy_with_gpu_and_cpu = _mirrored("MirroredCPUAndGPU", "/gpu:0", "/cpu:0")
mirrored_strategy_with_two_gpus = _mirrored("Mirrored2GPUs", "/gpu:0", "/gpu:1")

_central = tf.distribute.experimental.CentralStorageStrategy
central_storage_strategy_with_two_gpus = NamedDistribution(
    "CentralStorage2GPUs", lambda: _central(["/gpu:0", "/gpu:1"]), 2
)
central_storage_strategy_with_gpu_and_cpu = NamedDistribution(
    "CentralStorageCPUAndGPU", lambda: _central(["/gpu:0", "/cpu:0"]), 1
)
tpu_strategy = NamedDistribution("TPU", None, required_tpu=True)
tpu_strategy_one_step = NamedDistribution("TPUOneStep", None, required_tpu=True)

strategies_minus_tpu = [
    default_strategy,
    one_device_strategy,
    one_device_strategy_gpu,
    mirrored_strategy_with_gpu_and_cpu,
    mirrored_strategy_with_two_gpus,
]
tpu_strategies = [tpu_strategy, tpu_strategy_one_step]
graph_and_eager_modes = ["graph", "eager"]

gradient_descent_optimizer_v1_fn = NamedObject("GradientDescentV1", lambda: tf.train.GradientDescentOptimizer(0.2))
adagrad_optimizer_v1_fn = NamedObject("AdagradV1", lambda: tf.train.AdagradOptimizer(0.001))
adam_optimizer_v1_fn = NamedObject("AdamV1", lambda: tf.train.AdamOptimizer(0.001, epsilon=1))
rmsprop_optimizer_v1_fn = NamedObject("RmsPropV1", lambda: tf.train.RMSPropOptimizer(0.001))


def all_strategy_minus_default_and_tpu_combinations() -> list[dict[str, object]]:
    return combine(distribution=strategies_minus_tpu[1:], mode=graph_and_eager_modes)


def all_strategy_combinations() -> list[dict[str, object]]:
    on_tpus = combine(distribution=tpu_strategies, mode="graph")
    return combine(distribution=strategies_minus_tpu, mode=graph_and_eager_modes) + on_tpus


def set_virtual_cpus_to_at_least(num_virtual_cpus: int) -> None:
    if num_virtual_cpus < 1:
        raise ValueError(f"`num_virtual_cpus` must be at least 1 not {num_virtual_cpus!r}")
    if (logical_cpus.count or 1) < num_virtual_cpus:
        devices = [tf.config.LogicalDeviceConfiguration()] * num_virtual_cpus
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], devices)
