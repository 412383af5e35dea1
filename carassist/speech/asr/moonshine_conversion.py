"""Converts Moonshine's published weights to optimized encoder and decoder graphs. Run by `convert_model`.

The published decoder takes one token per call. The converted one has int8 weights and scores any token tree in one
pass, so beam search costs little more than greedy decoding, and an earlier partial result is rescored in one call.
"""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from carassist.speech.asr.token_tree import HEAD_COUNT, HEAD_SIZE, LAYER_COUNT

HIDDEN_SIZE, ROTARY_SIZE, MAX_POSITIONS = 416, 32, 2048
FLOAT, INT = TensorProto.FLOAT, TensorProto.INT64
CONTRIB_DOMAIN = "com.microsoft"


class Weights:
    """The initializers of a published graph, indexed by name and by consuming node."""

    def __init__(self, path: Path) -> None:
        graph = onnx.load(path).graph
        tensors = list(graph.initializer)
        if graph.node[-1].op_type == "If":
            graph = next(branch.g for branch in graph.node[-1].attribute if branch.name == "else_branch")
        self._arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in [*tensors, *graph.initializer]}
        self._inputs = {node.name.removeprefix("/model/decoder"): node.input for node in graph.node}

    def get_by_node(self, node: str) -> np.ndarray:
        name = next(name for name in self._inputs[node] if name in self._arrays)
        return self.get_by_name(name)

    def get_by_name(self, name: str) -> np.ndarray:
        return self._arrays[name]

    def get_bias(self, layer: str) -> np.ndarray:
        return self.get_by_node(f"{layer}/Add")


class GraphBuilder:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        angles = np.outer(np.arange(MAX_POSITIONS), 10000.0 ** -(np.arange(0, ROTARY_SIZE, 2) / ROTARY_SIZE))
        self._rotary_tables = [self.add_constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    def add_constant(self, value: Any) -> str:
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        self._constants.append(numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return self._constants[-1].name

    def add_node(self, kind: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.add_constant(value) for value in inputs]
        name = name or f"t{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def add_quantized_matmul(self, x: str, matrix: np.ndarray, bias: np.ndarray | None = None) -> str:
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-8) / 127
        quantized = np.round(matrix / scale).astype(np.int8)
        bias_inputs = [] if bias is None else ["", bias]
        return self.add_node(
            "DynamicQuantizeMatMul", x, quantized, scale.astype(np.float32), *bias_inputs, domain=CONTRIB_DOMAIN
        )

    def add_linear(self, x: str, layer: str, has_bias: bool = False) -> str:
        return self.add_quantized_matmul(
            x, self.weights.get_by_node(f"{layer}/MatMul"), self.weights.get_bias(layer) if has_bias else None
        )

    def add_layer_norm(self, x: str, layer: str) -> str:
        return self.add_node("LayerNormalization", x, self.weights.get_by_node(f"{layer}/Mul"), axis=-1, epsilon=1e-5)

    def project_heads(self, x: str, layer: str, positions: str = "", keys: bool = False) -> str:
        """[1, time, width] -> [heads, time, size], or [heads, size, time] for keys."""
        x = self.add_linear(x, layer)
        if positions:
            shape = {"interleaved": 1, "num_heads": HEAD_COUNT, "rotary_embedding_dim": ROTARY_SIZE}
            x = self.add_node("RotaryEmbedding", x, positions, *self._rotary_tables, domain=CONTRIB_DOMAIN, **shape)  # type: ignore[arg-type]
        return self.add_node(
            "Transpose", self.add_node("Reshape", x, [-1, HEAD_COUNT, HEAD_SIZE]), perm=[1, 2, 0] if keys else [1, 0, 2]
        )

    def add_attention(self, queries: str, keys: str, values: str, layer: str, mask: str = "") -> str:
        scores = self.add_node("FusedMatMul", queries, keys, alpha=HEAD_SIZE**-0.5, domain=CONTRIB_DOMAIN)
        attention = self.add_node("Softmax", self.add_node("Add", scores, mask) if mask else scores, axis=-1)
        context = self.add_node("Transpose", self.add_node("MatMul", attention, values), perm=[1, 0, 2])
        return self.add_linear(self.add_node("Reshape", context, [1, -1, HIDDEN_SIZE]), f"{layer}/dense")

    def add_convolution(self, x: str, name: str, stride: int) -> str:
        """[time, channels] -> [time / stride, channels], in float32: int8 would lose low-amplitude input here."""
        kernel = self.weights.get_by_name(f"{name}.weight")
        size = kernel.shape[2]
        starts = self.add_node("Range", 0, self.add_node("Sub", self.get_dimension(x, 0), size - 1), stride)
        windows = self.add_node(
            "Gather", x, self.add_node("Add", self.add_node("Unsqueeze", starts, [1]), np.arange(size))
        )
        matrix = kernel.transpose(2, 1, 0).reshape(-1, len(kernel))
        x = self.add_node("Gemm", self.add_node("Flatten", windows), matrix, self.weights.get_by_name(f"{name}.bias"))
        return self.add_node("Gelu", x, domain=CONTRIB_DOMAIN)

    def get_dimension(self, x: str, axis: int) -> str:
        return self.add_node("Gather", self.add_node("Shape", x), axis)

    def save(self, path: Path, inputs: Mapping[str, int], outputs: list[str]) -> None:
        value_infos = [[helper.make_tensor_value_info(name, kind, None) for name, kind in types.items()]
                for types in (inputs, dict.fromkeys(outputs, FLOAT))]  # fmt: skip
        graph = helper.make_graph(self._nodes, path.stem, value_infos[0], value_infos[1], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        onnx.save(model, path, save_as_external_data=True, location=f"{path.stem}.weights")


def write_encoder(path: Path, encoder: Weights, decoder: Weights) -> None:
    """samples [1, 1, n] -> the keys and values that each decoder layer attends to."""
    graph = GraphBuilder(encoder)
    x = graph.add_node("Tanh", graph.add_node("Conv", "samples", encoder.get_by_name("conv1.weight"), strides=[64]))
    x = graph.add_node("Squeeze", graph.add_node("Transpose", x, perm=[0, 2, 1]), [0])
    one, zero = np.ones(1, np.float32), np.zeros(1, np.float32)
    x = graph.add_node(
        "Reshape",
        graph.add_node("InstanceNormalization", graph.add_node("Reshape", x, [1, 1, -1]), one, zero),
        [-1, HIDDEN_SIZE],
    )
    x = graph.add_node(
        "Add",
        graph.add_node("Mul", x, encoder.get_by_node("/groupnorm/Mul").ravel()),
        encoder.get_by_node("/groupnorm/Add").ravel(),
    )
    x = graph.add_node(
        "Unsqueeze", graph.add_convolution(graph.add_convolution(x, "conv2", 3), "conv3", 2), [0]
    )  # [1, time, width]
    positions = graph.add_node("Unsqueeze", graph.add_node("Range", 0, graph.get_dimension(x, 1), 1), [0])
    for index in range(LAYER_COUNT):
        self_attention = f"/layers.{index}/self_attn"
        hidden = graph.add_layer_norm(x, f"/layers.{index}/input_layernorm")
        queries, keys = (
            graph.project_heads(hidden, f"{self_attention}/q_proj", positions),
            graph.project_heads(hidden, f"{self_attention}/k_proj", positions, keys=True),
        )
        x = graph.add_node(
            "Add",
            x,
            graph.add_attention(queries, keys, graph.project_heads(hidden, f"{self_attention}/v_proj"), self_attention),
        )
        hidden = graph.add_linear(
            graph.add_layer_norm(x, f"/layers.{index}/post_attention_layernorm"),
            f"/layers.{index}/mlp/fc1",
            has_bias=True,
        )
        x = graph.add_node(
            "Add",
            x,
            graph.add_linear(
                graph.add_node("Gelu", hidden, domain=CONTRIB_DOMAIN), f"/layers.{index}/mlp/fc2", has_bias=True
            ),
        )
    x = graph.add_layer_norm(x, "/layer_norm")
    graph.weights = decoder
    outputs = [
        graph.add_node(
            "Identity",
            graph.project_heads(x, f"/layers.{index}/encoder_attn/{kind}_proj", keys=kind == "k"),
            name=f"heard_{kind}{index}",
        )
        for index in range(LAYER_COUNT)
        for kind in "kv"
    ]
    graph.save(path, {"samples": FLOAT}, outputs)


def write_decoder(path: Path, decoder: Weights) -> None:
    """tokens, positions [1, new]; mask [new, old + new] -> log-probabilities [new, vocabulary], keys and values."""
    graph = GraphBuilder(decoder)
    table = decoder.get_by_node("/embed_tokens/Gather")
    scale = np.abs(table).max(axis=1, keepdims=True) / 127
    rows = graph.add_node("Cast", graph.add_node("Gather", np.round(table / scale).astype(np.int8), "tokens"), to=FLOAT)
    x = graph.add_node("Mul", rows, graph.add_node("Gather", scale, "tokens"))
    inputs, outputs = {"tokens": INT, "positions": INT, "mask": FLOAT}, ["scores"]
    for index in range(LAYER_COUNT):
        self_attention, cross_attention, mlp = (
            f"/layers.{index}/{part}" for part in ("self_attn", "encoder_attn", "mlp")
        )
        hidden = graph.add_layer_norm(x, f"/layers.{index}/input_layernorm")
        keys = graph.add_node(
            "Concat",
            f"old_k{index}",
            graph.project_heads(hidden, f"{self_attention}/k_proj", "positions", keys=True),
            axis=2,
            name=f"k{index}",
        )
        values = graph.add_node(
            "Concat", f"old_v{index}", graph.project_heads(hidden, f"{self_attention}/v_proj"), axis=1, name=f"v{index}"
        )
        x = graph.add_node(
            "Add",
            x,
            graph.add_attention(
                graph.project_heads(hidden, f"{self_attention}/q_proj", "positions"),
                keys,
                values,
                self_attention,
                "mask",
            ),
        )
        queries = graph.project_heads(
            graph.add_layer_norm(x, f"/layers.{index}/post_attention_layernorm"), f"{cross_attention}/q_proj"
        )
        x = graph.add_node(
            "Add", x, graph.add_attention(queries, f"heard_k{index}", f"heard_v{index}", cross_attention)
        )
        hidden = graph.add_linear(
            graph.add_layer_norm(x, f"/layers.{index}/final_layernorm"), f"{mlp}/up_proj", has_bias=True
        )
        value, gate = (
            graph.add_node("Slice", hidden, [start], [start + 4 * HIDDEN_SIZE], [2]) for start in (0, 4 * HIDDEN_SIZE)
        )
        hidden = graph.add_node(
            "Mul", value, graph.add_node("QuickGelu", gate, alpha=1.0, domain=CONTRIB_DOMAIN)
        )  # SiLU
        x = graph.add_node("Add", x, graph.add_linear(hidden, f"{mlp}/down_proj", has_bias=True))
        inputs |= {f"{source}_{kind}{index}": FLOAT for source in ("old", "heard") for kind in "kv"}
        outputs += [keys, values]
    graph.add_node(
        "LogSoftmax",
        graph.add_node("Squeeze", graph.add_quantized_matmul(graph.add_layer_norm(x, "/norm"), table.T), [0]),
        axis=-1,
        name="scores",
    )
    graph.save(path, inputs, outputs)


def main(output_directory: Path, encoder_file: Path, decoder_file: Path) -> None:
    decoder = Weights(decoder_file)
    write_encoder(output_directory / "encoder.onnx", Weights(encoder_file), decoder)
    write_decoder(output_directory / "decoder.onnx", decoder)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
