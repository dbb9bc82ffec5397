"""`tf.nn.rnn_cell`: the cells of recurrent networks."""

from minigraph.api.nn.rnn_cell.base import LSTMStateTuple, RNNCell
from minigraph.api.nn.rnn_cell.cells import BasicLSTMCell, BasicRNNCell, GRUCell, LSTMCell
from minigraph.api.nn.rnn_cell.wrappers import DeviceWrapper, DropoutWrapper, MultiRNNCell, ResidualWrapper

__all__ = [
    "BasicLSTMCell",
    "BasicRNNCell",
    "DeviceWrapper",
    "DropoutWrapper",
    "GRUCell",
    "LSTMCell",
    "LSTMStateTuple",
    "MultiRNNCell",
    "RNNCell",
    "ResidualWrapper",
]
