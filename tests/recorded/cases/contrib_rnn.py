"""Uses of `contrib.rnn`."""

LENGTHS = [3, 0, 2]


def run(b, cell, *shape, inputs=None):
    inputs = b.x(3, 3, *(shape or [2])) if inputs is None else inputs
    return b.renamed(b.nn.dynamic_rnn(cell, inputs, dtype="float32"))


def fused(b, cell, as_list=False, **options):
    inputs = b.x(4, 3, 2, unknown=0)
    return b.renamed(cell(b.tf.unstack(inputs) if as_list else inputs, dtype=b.tf.float32, **options))


def stacked(b, function, inputs):
    cells = [[b.rnn.GRUCell(2), b.rnn.BasicLSTMCell(1)] for _ in range(2)]
    return b.renamed(function(*cells, inputs, dtype="float32", sequence_length=b.fed(LENGTHS, unknown=0)))


CASES = {
    "block": lambda b: run(b, b.rnn.LSTMBlockCell(3)),
    "block full": lambda b: run(b, b.rnn.LSTMBlockCell(3, 0.5, 0.1, True)),
    "block gru": lambda b: run(b, b.rnn.MultiRNNCell([b.rnn.GRUBlockCell(2), b.rnn.GRUBlockCellV2(3)])),
    "fused": lambda b: fused(b, b.rnn.LSTMBlockFusedCell(3)),
    "fused lengths": lambda b: fused(
        b, b.rnn.LSTMBlockFusedCell(3, use_peephole=True), sequence_length=b.fed(LENGTHS, unknown=0)
    ),
    "fused reversed": lambda b: fused(
        b, b.rnn.TimeReversedFusedRNN(b.rnn.LSTMBlockFusedCell(3)), sequence_length=LENGTHS
    ),
    "adaptor": lambda b: fused(b, b.rnn.FusedRNNCellAdaptor(b.rnn.GRUCell(2))),
    "adaptor dynamic": lambda b: fused(
        b, b.rnn.TimeReversedFusedRNN(b.rnn.FusedRNNCellAdaptor(b.rnn.GRUCell(2), True)), True
    ),
    "layer norm": lambda b: run(b, b.rnn.LayerNormBasicLSTMCell(5)),
    "layer norm off": lambda b: run(b, b.rnn.LayerNormBasicLSTMCell(3, 0.5, layer_norm=False)),
    "coupled": lambda b: run(b, b.rnn.CoupledInputForgetGateLSTMCell(3, True, None, 2, 0.1, 2, state_is_tuple=False)),
    "coupled norm": lambda b: run(b, b.rnn.CoupledInputForgetGateLSTMCell(5, layer_norm=True)),
    "nas": lambda b: run(b, b.rnn.NASCell(3, 2, True)),
    "ugrnn": lambda b: run(b, b.rnn.UGRNNCell(3)),
    "sru": lambda b: run(b, b.rnn.SRUCell(3)),
    "independent": lambda b: run(b, b.rnn.IndRNNCell(3)),
    "convolutional": lambda b: run(
        b, b.rnn.Conv2DLSTMCell(input_shape=[3, 2, 2], output_channels=2, kernel_shape=[2, 2]), 3, 2, 2
    ),
    "convolutional 1d": lambda b: run(
        b, b.rnn.Conv1DLSTMCell(input_shape=[3, 2], output_channels=2, kernel_shape=[2]), 3, 2
    ),
    "convolutional 3d": lambda b: run(
        b, b.rnn.Conv3DLSTMCell(input_shape=[2, 2, 2, 1], output_channels=1, kernel_shape=[2, 1, 2]), 2, 2, 2, 1
    ),
    "wrapped for XLA": lambda b: b.renamed(b.rnn.CompiledWrapper(b.rnn.GRUCell(2))(b.x(3, 2), b.x(3, 2))),
    "transposed": lambda b: b.renamed(b.rnn.transpose_batch_time(b.x(2, 3, 4))),
    "convolutional skipping": lambda b: b.renamed(
        b.rnn.ConvLSTMCell(1, [4, 2], 1, [3], skip_connection=True)(b.x(2, 4, 2), (b.x(2, 4, 1), b.x(2, 4, 3)))
    ),
    "projections": lambda b: run(
        b, b.rnn.OutputProjectionWrapper(b.rnn.InputProjectionWrapper(b.rnn.GRUCell(2), 3), 4, b.tf.tanh)
    ),
    "embedding": lambda b: run(
        b, b.rnn.EmbeddingWrapper(b.rnn.GRUCell(2), 4, 3), inputs=b.fed([[[1], [3]], [[0], [1]]])
    ),
    "highway": lambda b: run(b, b.rnn.MultiRNNCell([b.rnn.HighwayWrapper(b.rnn.GRUCell(2), x) for x in (True, False)])),
    "attention": lambda b: run(b, b.rnn.AttentionCellWrapper(b.rnn.BasicLSTMCell(3), 2, 4, 2)),
    "attention flat": lambda b: run(
        b, b.rnn.AttentionCellWrapper(b.rnn.GRUCell(3), 2, input_size=4, state_is_tuple=False)
    ),
    "stack": lambda b: stacked(b, b.rnn.stack_bidirectional_rnn, [b.x(3, 2, unknown=0) for _ in range(3)]),
    "stack dynamic": lambda b: stacked(b, b.rnn.stack_bidirectional_dynamic_rnn, b.x(3, 4, 2, unknown=0)),
    "bad stack": lambda b: b.rnn.stack_bidirectional_dynamic_rnn([b.rnn.GRUCell(2)], [], b.x(3, 4, 2)),
    "bad projection": lambda b: b.rnn.OutputProjectionWrapper(b.rnn.GRUCell(2), 0),
    "bad attention": lambda b: b.rnn.AttentionCellWrapper(b.rnn.LSTMCell(2), 2, state_is_tuple=False),
}
