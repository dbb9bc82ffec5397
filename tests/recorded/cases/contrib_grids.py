"""Uses of the LSTMs that recur along frequency, of `LSTMBlockWrapper`, and of the cells that match cuDNN."""

COMPILED = SLOW = ("grid, peepholes",)
WINDOWS = {"feature_size": 2, "frequency_skip": 2}
BLOCKS = {"num_frequency_blocks": [2, 1], "start_freqindex_list": [0, 3], "end_freqindex_list": [4, 6], **WINDOWS}


def stepped(b, cell, state_width=None):
    state = b.tf.nest.map_structure(lambda size: b.x(2, size, unknown=0), state_width or cell.state_size)
    facts = b.observe(b.renamed(cell(b.x(2, 6, unknown=0), state)))
    return {**facts, "sizes": f"{cell.state_size} {cell.output_size}"}


def looped(b, cell):
    return b.renamed(b.nn.dynamic_rnn(cell, b.x(2, 2, 6), dtype="float32"))


def wrapped(b, as_list=False, **options):
    tf = b.tf

    class Summing(b.rnn.LSTMBlockWrapper):
        num_units = 2

        def _call_cell(self, inputs, initial_cell_state, initial_output, dtype, sequence_length):
            return tf.cumsum(inputs) + initial_cell_state, tf.tanh(inputs) - initial_output

    inputs = b.x(3, 3, 2, unknown=0)
    return b.renamed(Summing()(tf.unstack(inputs) if as_list else inputs, **options))


def described(b, layer):
    """What TensorFlow tells of a cuDNN layer without a GPU."""
    outputs = layer(b.x(4, 2, 5, unknown=0))
    return {
        "shapes": [each.shape.as_list() for each in b.tf.nest.flatten(outputs)],
        "variables": [each.name for each in b.tf.global_variables()],
        "stored": [[each.name, [spec.name for spec in each.specs]] for each in b.tf.get_collection("saveable_objects")],
        "canonical": [layer.canonical_weight_shapes, layer.canonical_bias_shapes, layer.state_shape(7)],
        "settings": [layer.rnn_mode, layer.num_dirs, layer.input_size, layer.input_mode],
    }


CASES = {
    "time and frequency": lambda b: stepped(b, b.rnn.TimeFreqLSTMCell(2, feature_size=4), 12),
    "time and frequency, full": lambda b: stepped(b, b.rnn.TimeFreqLSTMCell(2, True, 0.3, None, 2, 0.5, 3, 2), 8),
    "grid": lambda b: looped(b, b.rnn.GridLSTMCell(2, num_frequency_blocks=[3], **WINDOWS)),
    "grid, peepholes": lambda b: stepped(b, b.rnn.GridLSTMCell(2, True, False, 0.4, None, 2, 0.5, 3, 3, [2])),
    "grid, shared": lambda b: stepped(b, b.rnn.GridLSTMCell(2, True, True, **BLOCKS)),
    "grid, coupled": lambda b: stepped(b, b.rnn.GridLSTMCell(2, True, couple_input_forget_gates=True, **BLOCKS)),
    "grid, one matrix": lambda b: stepped(b, b.rnn.GridLSTMCell(2, state_is_tuple=False, **BLOCKS)),
    "both ways": lambda b: stepped(b, b.rnn.BidirectionalGridLSTMCell(2, backward_slice_offset=1, **BLOCKS)),
    "both ways, moved down": lambda b: stepped(
        b, b.rnn.BidirectionalGridLSTMCell(1, True, True, num_frequency_blocks=[3], backward_slice_offset=-1, **WINDOWS)
    ),
    "bad count of windows": lambda b: stepped(b, b.rnn.GridLSTMCell(2, num_frequency_blocks=[2], **WINDOWS)),
    "bad lack of blocks": lambda b: b.rnn.GridLSTMCell(2),
    "wrapper": lambda b: wrapped(b, True, dtype=b.tf.float32),
    "wrapper, lengths": lambda b: wrapped(b, initial_state=(b.x(3, 2), b.x(3, 2)), sequence_length=[3, 0, 2]),
    "bad wrapper": wrapped,
    "compatible lstm": lambda b: looped(b, b.contrib.cudnn_rnn.CudnnCompatibleLSTMCell(3)),
    "compatible gru": lambda b: looped(b, b.contrib.cudnn_rnn.CudnnCompatibleGRUCell(3)),
    "cudnn lstm": lambda b: described(b, b.contrib.cudnn_rnn.CudnnLSTM(2, 3, direction="bidirectional")),
    "cudnn gru": lambda b: described(b, b.contrib.cudnn_rnn.CudnnGRU(2, 3, name="encoder")),
    "cudnn tanh": lambda b: described(b, b.contrib.cudnn_rnn.CudnnRNNTanh(1, 3, direction="bidirectional")),
    "cudnn relu": lambda b: described(b, b.contrib.cudnn_rnn.CudnnRNNRelu(1, 3)),
    "bad direction": lambda b: b.contrib.cudnn_rnn.CudnnGRU(1, 3, direction="up"),
}
