"""`tensorflow.python.tools.inspect_checkpoint`."""

from __future__ import annotations

import math
import re

import minigraph as tf

__all__ = ["print_tensors_in_checkpoint_file"]


def print_tensors_in_checkpoint_file(
    file_name: str,
    tensor_name: str | None,
    all_tensors: bool,
    all_tensor_names: bool = False,
    count_exclude_pattern: str = "",
) -> None:
    """Prints all tensors, their names, one tensor, or else a list of types and shapes. It prints errors too."""
    try:
        reader = tf.train.NewCheckpointReader(file_name)
        shapes = reader.get_variable_to_shape_map()
        if not (all_tensors or all_tensor_names or tensor_name):
            print(reader.debug_string().decode())
        for name in sorted(shapes) if all_tensors or all_tensor_names else filter(None, [tensor_name]):
            print("tensor_name: ", name)
            if all_tensors or not all_tensor_names:
                print(reader.get_tensor(name))
    except tf.errors.OpError as error:
        print(error)
        return
    counted = [name for name in shapes if not (count_exclude_pattern and re.search(count_exclude_pattern, name))]
    print(f"# Total number of params: {sum(math.prod(shapes[name]) for name in counted)}")
