"""Running an ONNX graph."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read as the library loads
import onnxruntime

CPU = "CPUExecutionProvider"


def open_session(graph: bytes, provider: str, threads: int) -> onnxruntime.InferenceSession:
    """Load a graph quietly, with threads that sleep while they wait."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, [provider])
