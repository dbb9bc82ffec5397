"""The Inception networks, OverFeat and the deeper ResNets, and the numbers that each kind of network gives."""

import importlib
import runpy
from pathlib import Path

import numpy as np

SLIM = runpy.run_path(str(Path(__file__).with_name("slim.py")))
layout, checksum = SLIM["layout"], SLIM["checksum"]

FILES = ("inception", "overfeat", "resnet_utils", "resnet_v1", "resnet_v2")
LOOKED_UP = tuple(f"tf.contrib.slim.nets.{name}" for name in FILES)
SLOW = ("deep", "numbers", "v1", "v2")
TOLERANCES = {"numbers": 5e-4}


def net(b, file, name):
    return getattr(importlib.import_module(f"{b.tf.__name__}.contrib.slim.python.slim.nets.{file}"), name)


def initialized(b, file, name, defaults=None, size=224, **options):
    """The layout, with the poolings, and the spread and collections that the variables start with."""
    network = net(b, file, name)
    facts = layout(b, network, net(b, file, defaults)() if defaults else {}, size, **options)
    ops, constant = b.tf.get_default_graph().get_operations(), b.tf.get_static_value
    pools = [(op.name, *map(op.get_attr, ("ksize", "strides", "padding"))) for op in ops if op.type.endswith("Pool")]
    spreads = [f"{op.name} {constant(op.outputs[0]):.4f}" for op in ops if op.name.endswith("truncated_normal/stddev")]
    return {
        **facts,
        "pools": checksum(map(str, pools)),
        "spreads": checksum(spreads),
        "moving": len(b.tf.get_collection("moving_vars")),
        "size": getattr(network, "default_image_size", None),
    }


def start(b, name, final_endpoint, **options):
    features, end_points = net(b, "inception", name)(b.x(1, 27, 28, 3), final_endpoint, **options)
    return {**b.observe(b.renamed(features)), "end points": list(end_points)}


def numbers(b, name, size, file="inception", defaults=None, **options):
    """Every end point, from weights that keep the activations' scale."""
    with b.slim.arg_scope(net(b, file, defaults or f"{name}_arg_scope")()):
        _, end_points = net(b, file, name)(b.x(1, size, size, 3), 5, False, **options)
    return moments(b, end_points, b.tf.global_variables())


def trunk(b, file, name, size):
    """The layers before the dense ones, which have too many weights. Unknown sizes allow a small image."""
    with b.slim.arg_scope(net(b, file, f"{file}_arg_scope")()):
        _, end_points = net(b, file, name)(b.x(1, size, size + 1, 3, unknown=3), 5, False)
    variables = [variable for variable in b.tf.global_variables() if "/fc" not in variable.name]
    return moments(b, {key: value for key, value in end_points.items() if "/fc" not in key}, variables)


def moments(b, end_points, variables):
    random, feeds = np.random.RandomState(0), dict(b.feeds)
    for variable in variables:
        shape = variable.shape.as_list()
        spread = (6 / np.prod(shape[:-1])) ** 0.5 if shape[1:] else 0.1
        feeds[variable.value()] = random.uniform(-spread, spread, shape) + variable.op.name.endswith("variance")
    with b.bare_session() as session:
        found = session.run(end_points, feeds)
    return {key: [float(value.mean()), float(value.std()), float(value.flat[-1])] for key, value in found.items()}


def units(b, file, block):
    blocks = [net(b, file, block)("a", 1, 1, 2)]
    blocks.append(net(b, "resnet_utils", "Block")("b", net(b, file, "bottleneck"), blocks[0].args))
    features = net(b, "resnet_utils", "conv2d_same")(b.x(1, 9, 8, 2), 2, 3, 2)
    features = net(b, "resnet_utils", "stack_blocks_dense")(features, blocks, 2)
    return b.renamed(net(b, "resnet_utils", "subsample")(features, 2))


CASES = {
    "units of v1": lambda b: units(b, "resnet_v1", "resnet_v1_block"),
    "deep units of v2": lambda b: units(b, "resnet_v2", "resnet_v2_block"),
    "numbers of resnet v1": lambda b: numbers(b, "resnet_v1_50", 33, "resnet_v1", "resnet_arg_scope"),
    "numbers of resnet v2": lambda b: numbers(b, "resnet_v2_50", 33, "resnet_v2", "resnet_arg_scope"),
    "v1": lambda b: initialized(b, "inception_v1", "inception_v1", "inception_v1_arg_scope"),
    "v2": lambda b: initialized(b, "inception_v2", "inception_v2", "inception_v2_arg_scope"),
    "v3": lambda b: initialized(b, "inception_v3", "inception_v3", "inception_v3_arg_scope", 299),
    "overfeat": lambda b: initialized(b, "overfeat", "overfeat", "overfeat_arg_scope", 231, num_classes=7),
    "deep v2, thin": lambda b: initialized(
        b, "inception", "inception_v2", size=100, depth_multiplier=0.1, min_depth=9, spatial_squeeze=False
    ),
    "deep v3, thin": lambda b: initialized(
        b, "inception", "inception_v3", size=150, depth_multiplier=0.3, scope="thin"
    ),
    "start of v1": lambda b: start(b, "inception_v1_base", "MaxPool_2a_3x3"),
    "start of v2": lambda b: start(b, "inception_v2_base", "Mixed_3b", min_depth=3, depth_multiplier=0.02),
    "start of v3": lambda b: start(b, "inception_v3_base", "Mixed_5b", min_depth=2, depth_multiplier=0.02),
    "numbers of v1": lambda b: numbers(b, "inception_v1", 200),
    "numbers of v2": lambda b: numbers(b, "inception_v2", 64, depth_multiplier=0.05, min_depth=6),
    "numbers of v3": lambda b: numbers(b, "inception_v3", 112, depth_multiplier=0.05, min_depth=6),
    "numbers of alexnet": lambda b: numbers(b, "alexnet_v2", 195, "alexnet"),
    "numbers of overfeat": lambda b: trunk(b, "overfeat", "overfeat", 71),
    "numbers of vgg 16": lambda b: trunk(b, "vgg", "vgg_16", 32),
    "bad end point": lambda b: start(b, "inception_v1_base", "Mixed_9z"),
    "bad multiplier": lambda b: start(b, "inception_v3_base", "Mixed_5b", depth_multiplier=0),
}
for deep in ["resnet_v1_101", "resnet_v1_152", "resnet_v1_200", "resnet_v2_101", "resnet_v2_152", "resnet_v2_200"]:
    CASES[f"deep {deep}"] = lambda b, name=deep: layout(b, net(b, name[:9], name), {}, num_classes=10)
