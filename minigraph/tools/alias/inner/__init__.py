"""What programs import from TensorFlow's inner modules, and no public name offers. private_names.txt places it."""
