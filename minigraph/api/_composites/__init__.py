"""The types of op that TensorFlow's files hold, and that the API here builds out of other ops.

Each entry takes a node's inputs by position and its attributes by name, and gives its outputs in order. A sparse tensor
stands for three. An attribute that only holds dtypes is passed if the function names it, and any other always is.
"""

from minigraph.api._composites import dense, images, sequences, sparse

TABLE = dense.TABLE | images.TABLE | sequences.TABLE | sparse.TABLE
