"""Inside a function, an input names the output that it takes: `node:output:0`."""

from __future__ import annotations

from typing import Any

from minigraph.ops.core import OPS

_BATCH_NORM = "y batch_mean batch_variance reserve_space_1 reserve_space_2 reserve_space_3"
_BACKPROP = "x_backprop scale_backprop offset_backprop"
_NAMES = {
    "BroadcastGradientArgs": "r0 r1",
    **dict.fromkeys(["FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"], _BATCH_NORM),
    **dict.fromkeys(["FusedBatchNormGrad", "FusedBatchNormGradV2"], f"{_BACKPROP} reserve_space_3 reserve_space_4"),
    "FusedBatchNormGradV3": f"{_BACKPROP} reserve_space_4 reserve_space_5",
    "ListDiff": "out idx",
    "LogMatrixDeterminant": "sign log_abs_determinant",
    "MaxPoolWithArgmax": "output argmax",
    "Merge": "output value_index",
    "Qr": "q r",
    "SelfAdjointEigV2": "e v",
    **dict.fromkeys(["SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits"], "loss backprop"),
    "StatelessRandomGetKeyCounter": "key counter",
    "Svd": "s u v",
    "Switch": "output_false output_true",
    "TensorArrayConcatV3": "value lengths",
    "TensorArrayGradV3": "grad_handle flow_out",
    "TensorArrayV3": "handle flow",
    "TensorListPopBack": "output_handle tensor",
    **dict.fromkeys(["TopK", "TopKV2"], "values indices"),
    **dict.fromkeys(["Unique", "UniqueWithCounts"], "y idx count"),
}


def position_of(op_type: str, output: str, op_def: Any) -> int:
    """The position of the first tensor of that output. `op_def` is the file's description of the type, if any."""
    names = _NAMES[op_type].split() if op_type in _NAMES else [x.name for x in op_def.output_arg] if op_def else []
    if output in names:
        return names.index(output)
    if names or (op_type in OPS and OPS[op_type].has_several_outputs):
        raise ValueError(f"Cannot tell which output of {op_type} is named '{output}'.")
    return 0
