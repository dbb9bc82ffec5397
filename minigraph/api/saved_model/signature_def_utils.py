"""Builds the signatures that name a SavedModel's inputs and outputs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from minigraph.api.saved_model import signature_constants as keys
from minigraph.api.saved_model.utils import build_tensor_info
from minigraph.formats import protos
from minigraph.framework import DType, Tensor, dtypes

__all__ = [
    "build_signature_def",
    "classification_signature_def",
    "is_valid_signature",
    "predict_signature_def",
    "regression_signature_def",
]

_OUTPUT_TYPES = {
    keys.CLASSIFY_METHOD_NAME: {
        keys.CLASSIFY_OUTPUT_CLASSES: dtypes.string,
        keys.CLASSIFY_OUTPUT_SCORES: dtypes.float32,
    },
    keys.REGRESS_METHOD_NAME: {keys.REGRESS_OUTPUTS: dtypes.float32},
}


def build_signature_def(
    inputs: Mapping[str, Any] | None = None, outputs: Mapping[str, Any] | None = None, method_name: str | None = None
) -> Any:
    """A `SignatureDef` of these `TensorInfo`s."""
    return protos.SignatureDef(inputs=dict(inputs or {}), outputs=dict(outputs or {}), method_name=method_name)


def _of_tensors(inputs: Mapping[str, Any], outputs: Mapping[str, Any], method_name: str) -> Any:
    ins, outs = ({key: build_tensor_info(x) for key, x in part.items() if x is not None} for part in (inputs, outputs))
    return build_signature_def(ins, outs, method_name)


def _require(tensor: Any, dtype: DType, what: str) -> None:
    if not isinstance(tensor, Tensor) or tensor.dtype.base_dtype is not dtype:
        raise ValueError(f"{what} must be a {'float' if dtype.is_floating else dtype.name} Tensor.")


def predict_signature_def(inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> Any:
    """The signature of a model with these tensors, by their keys."""
    if not inputs or not outputs:
        raise ValueError(f"Prediction {'outputs' if inputs else 'inputs'} cannot be None or empty.")
    return _of_tensors(inputs, outputs, keys.PREDICT_METHOD_NAME)


def regression_signature_def(examples: Tensor, predictions: Tensor) -> Any:
    """The signature of a model that takes serialized examples and gives numbers."""
    _require(examples, dtypes.string, "Regression examples")
    _require(predictions, dtypes.float32, "Regression output")
    return _of_tensors({keys.REGRESS_INPUTS: examples}, {keys.REGRESS_OUTPUTS: predictions}, keys.REGRESS_METHOD_NAME)


def classification_signature_def(examples: Tensor, classes: Tensor | None, scores: Tensor | None) -> Any:
    """The signature of a model that takes serialized examples and gives the names of classes, scores, or both."""
    _require(examples, dtypes.string, "Classification examples")
    if classes is None and scores is None:
        raise ValueError("Classification classes and scores cannot both be None.")
    outputs = {keys.CLASSIFY_OUTPUT_CLASSES: classes, keys.CLASSIFY_OUTPUT_SCORES: scores}
    for key, dtype in _OUTPUT_TYPES[keys.CLASSIFY_METHOD_NAME].items():
        if outputs[key] is not None:
            _require(outputs[key], dtype, f"Classification {key}")
    return _of_tensors({keys.CLASSIFY_INPUTS: examples}, outputs, keys.CLASSIFY_METHOD_NAME)


def is_valid_signature(signature_def: Any) -> bool:
    """Whether it is one of the three standard kinds, with the keys and types that the kind needs."""
    if signature_def is None or not signature_def.inputs or not signature_def.outputs:
        return False
    if signature_def.method_name not in _OUTPUT_TYPES:
        return bool(signature_def.method_name == keys.PREDICT_METHOD_NAME)
    allowed = {(key, dtype.as_datatype_enum) for key, dtype in _OUTPUT_TYPES[signature_def.method_name].items()}
    inputs, outputs = (
        {(key, x.dtype) for key, x in part.items()} for part in (signature_def.inputs, signature_def.outputs)
    )
    return inputs == {(keys.CLASSIFY_INPUTS, dtypes.string.as_datatype_enum)} and outputs <= allowed
