"""Graphs, meta graphs and SavedModels as TensorFlow's protocol buffers. Importing this package alone loads nothing."""
