"""Exporting a model of pictures as one ONNX graph, and recognising with that graph."""
