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
    # Those that are built of other ops.
    **dict.fromkeys(
        ["AllCandidateSampler", "FixedUnigramCandidateSampler"],
        "sampled_candidates true_expected_count sampled_expected_count",
    ),
    **dict.fromkeys(["BlockLSTM", "LSTMBlockCell"], "i cs f o ci co h"),
    "CTCGreedyDecoder": "decoded_indices decoded_values decoded_shape log_probability",
    "CTCLoss": "loss gradient",
    "CombinedNonMaxSuppression": "nmsed_boxes nmsed_scores nmsed_classes valid_detections",
    "ComputeAccidentalHits": "indices ids weights",
    **dict.fromkeys(
        ["DenseToDenseSetOperation", "DenseToSparseSetOperation", "SparseToSparseSetOperation"],
        "result_indices result_values result_shape",
    ),
    **dict.fromkeys(
        ["FakeQuantWithMinMaxVarsGradient", "FakeQuantWithMinMaxVarsPerChannelGradient"],
        "backprops_wrt_input backprop_wrt_min backprop_wrt_max",
    ),
    "GRUBlockCell": "r u c h",
    "NonMaxSuppressionV4": "selected_indices valid_outputs",
    **dict.fromkeys(["SampleDistortedBoundingBox", "SampleDistortedBoundingBoxV2"], "begin size bboxes"),
    "SparseAdd": "sum_indices sum_values sum_shape",
    "SparseAddGrad": "a_val_grad b_val_grad",
    **dict.fromkeys(
        ["SparseConcat", "SparseCross", "SparseReduceMaxSparse", "SparseReduceSumSparse", "SparseSlice"],
        "output_indices output_values output_shape",
    ),
    "SparseFillEmptyRows": "output_indices output_values empty_row_indicator reverse_index_map",
    "SparseFillEmptyRowsGrad": "d_values d_default_value",
    **dict.fromkeys(["SparseSparseMaximum", "SparseSparseMinimum"], "output_indices output_values"),
}
_WITH_SEVERAL_LISTS = ("CTCBeamSearchDecoder", "SparseSplit")


def position_of(op_type: str, output: str, op_def: Any) -> int:
    """The position of the first tensor of that output. `op_def` is the file's description of the type, if any."""
    names = _NAMES[op_type].split() if op_type in _NAMES else [x.name for x in op_def.output_arg] if op_def else []
    if output in names and op_type not in _WITH_SEVERAL_LISTS:
        return names.index(output)
    if names or op_type in _WITH_SEVERAL_LISTS or (op_type in OPS and OPS[op_type].has_several_outputs):
        raise ValueError(f"Cannot tell which output of {op_type} is named '{output}'.")
    return 0
