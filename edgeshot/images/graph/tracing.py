"""Writing an ONNX graph by running numpy code on `Tensor`s, which record each operation."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from edgeshot.common.version import __version__
from edgeshot.images.descriptors import warp

OPERATORS = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.power: "Pow",
    np.matmul: "MatMul",
    np.maximum: "Max",
    np.minimum: "Min",
    np.sqrt: "Sqrt",
    np.exp: "Exp",
    np.log: "Log",
    np.absolute: "Abs",
    np.cos: "Cos",
    np.sin: "Sin",
    np.tanh: "Tanh",
    np.rint: "Round",
    np.floor: "Floor",
}
END = np.iinfo(np.int64).max  # how ONNX's Slice says "to the end of the axis"
IR_VERSION, OPSET = 8, 16  # onnxruntime reads these from 1.16 on; GridSample needs opset 16
INT8_MAX = 127
MIN_SCALE = 1e-12  # added to a quantization scale, so that all zeros do not divide by zero


def quantized(
    values: np.ndarray, shared_axes: tuple[int, ...] = (-2,)
) -> tuple[np.ndarray, np.ndarray]:
    """Round to int8, with one scale for all values along `shared_axes`: by default, a column."""
    scales = np.abs(values).max(axis=shared_axes, keepdims=True) / INT8_MAX + MIN_SCALE
    return np.rint(values / scales).astype(np.int8), scales


class Graph:
    """The nodes and constants that have been recorded so far."""

    def __init__(self, *, quantize: bool = False) -> None:
        self.quantize = quantize
        self.nodes: list[NodeProto] = []
        self.constants: dict[tuple[Any, ...], TensorProto] = {}

    def constant(self, value: Any) -> Tensor:
        """Return `value` as a tensor, storing equal constants once.

        Python's numbers and float64 arrays become float32.
        """
        if isinstance(value, Tensor):
            return value
        if not isinstance(value, np.ndarray) or value.dtype == float:
            value = np.asarray(value, np.float32)
        key = value.dtype, value.shape, value.tobytes()
        if key not in self.constants:
            self.constants[key] = numpy_helper.from_array(value, f"c{len(self.constants)}")
        return Tensor(self, self.constants[key].name, value)

    def weights(self, values: np.ndarray, shared_axes: tuple[int, ...] = (-2,)) -> Any:
        """Return a float32 constant. If the graph is quantized, it is stored in int8.

        The runtime then turns it back into floats once, as it loads. See `quantized`.
        """
        if not self.quantize:
            return self.constant(values)
        integers, scales = quantized(values, shared_axes)
        return self.constant(integers).astype(np.float32) * scales

    def model(self, source: Tensor, shape: list[Any], results: dict[str, Tensor]) -> ModelProto:
        """Return the graph from `source`, of that shape, to some rows of floats, by their names."""
        element = helper.np_dtype_to_tensor_dtype(source.value.dtype)
        named = [
            helper.make_node("Identity", [each.name], [name]) for name, each in results.items()
        ]
        graph = helper.make_graph(
            self.nodes + named,
            "edgeshot",
            [helper.make_tensor_value_info(source.name, element, shape)],
            [
                helper.make_tensor_value_info(name, TensorProto.FLOAT, [shape[0], each.shape[1]])
                for name, each in results.items()
            ],
            list(self.constants.values()),
        )
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(
            graph,
            producer_name="edgeshot",
            producer_version=__version__,
            ir_version=IR_VERSION,
            opset_imports=opsets,
        )

    def node(self, operator: str, value: np.ndarray, *inputs: Any, **attributes: Any) -> Tensor:
        """Append a node, and return its output. `value` is that output for the sample input."""
        names, name = [self.constant(each).name for each in inputs], str(len(self.nodes))
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return Tensor(self, name, value)


class Tensor(NDArrayOperatorsMixin):
    """A value in the graph, which behaves like a numpy array and adds a node for each operation.

    It carries its value for a sample input of one picture, and so knows its shape. Traced code must
    reshape with -1 for the number of pictures, so that the graph takes a batch of any size.
    """

    def __init__(self, graph: Graph, name: str, value: np.ndarray) -> None:
        self.graph, self.name, self.value, self.shape = graph, name, value, value.shape

    def __array_ufunc__(self, function: Any, method: str, *inputs: Any) -> Tensor:
        if function is np.square:
            return self * self
        value = function(*(self.graph.constant(each).value for each in inputs))
        return self.graph.node(OPERATORS[function], value, *inputs)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Tensor:
        if function is not np.concatenate:
            return NotImplemented
        parts, axis = arguments
        value = np.concatenate([part.value for part in parts], axis)
        return self.graph.node("Concat", value, *parts, axis=axis)

    def __getitem__(self, slices: tuple[slice, ...]) -> Tensor:
        starts, ends = [s.start or 0 for s in slices], [s.stop or END for s in slices]
        axes, steps = list(range(len(slices))), [s.step or 1 for s in slices]
        inputs = map(_int64, (starts, ends, axes, steps))
        return self.graph.node("Slice", self.value[slices], self, *inputs)

    def reshape(self, *shape: int) -> Tensor:
        return self.graph.node("Reshape", self.value.reshape(shape), self, _int64(shape))

    def transpose(self, *axes: int) -> Tensor:
        return self.graph.node("Transpose", self.value.transpose(axes), self, perm=axes)

    def sum(self, axis: int | tuple[int, ...], keepdims: bool) -> Tensor:
        value = self.value.sum(axis, keepdims=keepdims)  # type: ignore[call-overload]
        return self.graph.node("ReduceSum", value, self, _int64(axis), keepdims=int(keepdims))

    def max(self, axes: tuple[int, ...], keepdims: bool) -> Tensor:
        value = self.value.max(axes, keepdims=keepdims)  # type: ignore[call-overload]
        return self.graph.node("ReduceMax", value, self, axes=axes, keepdims=int(keepdims))

    def one_hot(self) -> Tensor:
        """Return 1 for the first largest value of each row, and 0 for the rest."""
        value = np.arange(self.shape[-1]) == self.value.argmax(axis=-1)[..., None]
        return self.graph.node("Hardmax", value.astype(np.float32), self)

    def correlated(self, filters: np.ndarray) -> Tensor:
        """Slide int8 (outputs, channels, rows, columns) over each place where it fits whole."""
        windows = np.lib.stride_tricks.sliding_window_view(self.value, filters.shape[2:], (2, 3))
        value = np.einsum("ncyxij,ocij->noyx", windows, filters.astype(np.float32))
        return self.graph.node("Conv", value, self, self.graph.constant(filters).astype(np.float32))

    def length(self, axis: int) -> Tensor:
        """Return the length that an axis has when the graph runs, as one float."""
        shape = self.graph.node("Shape", np.array(self.shape), self)
        length = self.graph.node(
            "Gather", np.array(self.shape[axis]), shape, np.array(axis, np.int64)
        )
        return length.astype(np.float32)

    def counted(self) -> Tensor:
        """Return 0, 1, 2 and so on, up to this one float."""
        return self.graph.node("Range", np.arange(self.value.item(), dtype=np.float32), 0, self, 1)

    def astype(self, dtype: type) -> Tensor:
        to = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.graph.node("Cast", self.value.astype(dtype), self, to=to)

    def integer_product(self, weights: np.ndarray) -> Tensor:
        """Multiply this uint8 tensor by int8 `weights`, exactly, giving int32."""
        value = (self.value.astype(np.float32) @ weights).astype(np.int32)
        return self.graph.node("MatMulInteger", value, self, weights)


@warp.sample.register
def _grid_sample(planes: Tensor, x: Any, y: Any) -> Any:
    """Trace `warp.sample` as a GridSample node."""
    rows, columns = x.shape[1:]
    # Adding 0 * x broadcasts y to x's shape.
    grid: Any = np.concatenate([axis.reshape(-1, rows, columns, 1) for axis in (x, y + 0 * x)], 3)
    channel = planes.reshape(-1, 1, *planes.shape[1:])
    value = warp.sample(planes.value, x.value, y.value)[:, None]
    return planes.graph.node("GridSample", value, channel, grid).reshape(-1, rows, columns)


def _int64(numbers: Any) -> np.ndarray:
    return np.array(numbers, np.int64, ndmin=1)
