"""Assemble ONNX graphs from BERT weights, so that neither PyTorch nor a hub's ONNX file is needed.

The graphs take sequences of equal length and so have no attention mask: a text's result never
depends on what it was batched with. For the same reason, in int8 each token has a scale of its own.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Weights = Mapping[str, NDArray[np.float32]]
_RUNTIME = "com.microsoft"


class _Builder:
    """Collects a graph. Each method adds nodes or constants, and returns its output's name."""

    def __init__(self, weights: Weights, heads: int, epsilon: float) -> None:
        self.weights = weights
        self.heads = heads
        self.epsilon = epsilon
        self.width = len(weights["embeddings.LayerNorm.weight"])
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: NDArray[Any]) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, list(inputs), [name], **attributes))
        return name

    def dense(self, x: str, name: str, scale: float = 1.0) -> str:
        product = self.op("MatMul", x, self.constant(self.weights[f"{name}.weight"].T * scale))
        return self.op("Add", product, self.constant(self.weights[f"{name}.bias"] * scale))

    def norm(self, x: str, name: str) -> str:
        gain, bias = (self.constant(self.weights[f"{name}.{p}"]) for p in ("weight", "bias"))
        return self.op("LayerNormalization", x, gain, bias, epsilon=self.epsilon)

    def split_heads(self, x: str, order: list[int]) -> str:
        shape = self.constant(np.array([0, 0, self.heads, -1], dtype=np.int64))
        return self.op("Transpose", self.op("Reshape", x, shape), perm=order)

    def layer(self, x: str, number: int) -> str:
        at = f"encoder.layer.{number}"
        scale = float((self.width / self.heads) ** -0.5)
        query = self.split_heads(self.dense(x, f"{at}.attention.self.query", scale), [0, 2, 1, 3])
        key = self.split_heads(self.dense(x, f"{at}.attention.self.key"), [0, 2, 3, 1])
        value = self.split_heads(self.dense(x, f"{at}.attention.self.value"), [0, 2, 1, 3])
        seen = self.op("MatMul", self.op("Softmax", self.op("MatMul", query, key)), value)
        flat = self.constant(np.array([0, 0, -1], dtype=np.int64))
        seen = self.op("Reshape", self.op("Transpose", seen, perm=[0, 2, 1, 3]), flat)
        x = self.op("Add", x, self.dense(seen, f"{at}.attention.output.dense"))
        x = self.norm(x, f"{at}.attention.output.LayerNorm")
        inner = self.op("Gelu", self.dense(x, f"{at}.intermediate.dense"))
        x = self.op("Add", x, self.dense(inner, f"{at}.output.dense"))
        return self.norm(x, f"{at}.output.LayerNorm")


class _Int8Builder(_Builder):
    """Multiplies in 8 bits, with a scale for each token and for each column of a matrix."""

    def __init__(self, weights: Weights, heads: int, epsilon: float) -> None:
        super().__init__(weights, heads, epsilon)
        self._one = self.constant(np.ones(1, np.float32))
        self._zero = self.constant(np.full(1, 128, np.uint8))
        self._quantized: dict[str, tuple[str, str]] = {}

    def _quantize(self, x: str) -> tuple[str, str]:
        """Round `x` to 8 bits, once. Return the integers and each token's scale."""
        if x not in self._quantized:
            last_axis = self.constant(np.array([-1], np.int64))
            largest = self.op("ReduceMax", self.op("Abs", x), last_axis)
            steps = self.op("Mul", largest, self.constant(np.full(1, 1 / 127, np.float32)))
            whole = self.op("QuantizeLinear", self.op("Div", x, steps), self._one, self._zero)
            self._quantized[x] = whole, steps
        return self._quantized[x]

    def dense(self, x: str, name: str, scale: float = 1.0) -> str:
        matrix = self.weights[f"{name}.weight"].T * scale
        whole, steps = self._quantize(x)
        own_steps = np.abs(matrix).max(axis=0) / 127
        product = self.op(
            "MatMulIntegerToFloat",
            whole,
            self.constant(np.round(matrix / own_steps).astype(np.int8)),
            self._one,
            self.constant(own_steps),
            self._zero,
            # Without the weights' zero point, onnxruntime before 1.30 aborts if there is no VNNI.
            self.constant(np.zeros(len(own_steps), np.int8)),
            domain=_RUNTIME,
        )
        bias = self.constant(self.weights[f"{name}.bias"] * scale)
        return self.op("Add", self.op("Mul", product, steps), bias)


def write_graph(
    path: Path, weights: Weights, layers: range, heads: int, epsilon: float, *, int8: bool
) -> None:
    """Write a graph that runs `layers` on hidden states, with its weights in a file beside it."""
    builder = (_Int8Builder if int8 else _Builder)(weights, heads, epsilon)
    x = builder.norm("x", "embeddings.LayerNorm") if layers.start == 0 else "x"
    for number in layers:
        x = builder.layer(x, number)
    _save(path, builder, x)


def write_probe(path: Path, width: int) -> None:
    """Write a graph that sums the largest products of 8 bits. It turns ones into ones."""
    weights = {"embeddings.LayerNorm.weight": np.ones(width, np.float32)}
    weights["mean.weight"] = np.full((width, width), 1 / width, np.float32)
    weights["mean.bias"] = np.zeros(width, np.float32)
    builder = _Int8Builder(weights, 1, 0)
    _save(path, builder, builder.dense("x", "mean"))


def _save(path: Path, builder: _Builder, x: str) -> None:
    shape: list[str | int] = ["batch", "tokens", builder.width]
    graph = helper.make_graph(
        builder.nodes,
        path.stem,
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(x, TensorProto.FLOAT, shape)],
        builder.constants,
    )
    sets = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
    model = helper.make_model(graph, opset_imports=sets, ir_version=9)
    onnx.save(model, path, "protobuf", save_as_external_data=True, location="weights.bin")
