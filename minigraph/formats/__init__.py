"""TensorFlow's file formats. Import the module you need: most of them load protobuf."""
