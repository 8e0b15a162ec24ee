"""Writing an ONNX graph from numpy code, and opening one. It knows nothing of models."""
