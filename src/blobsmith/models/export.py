"""From PyTorch's layers to a `Graph`. It needs the extra `export`."""

import sys
from collections import defaultdict
from collections.abc import Mapping
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir
import torch
from onnxscript.optimizer import optimize_ir
from torch import Tensor, nn
from torch.export import Dim

from blobsmith.arrays import digest
from blobsmith.errors import BlobsmithError
from blobsmith.models.layers import Layers
from blobsmith.models.networks import Session
from blobsmith.models.plans import Graph, Plan

_TOLERANCE = 1e-3  # Of an output's largest value.


def exported(plan: Plan) -> Graph:
    """An exporter can write a graph that runs without complaint, and computes something else."""
    layers, tensors = plan.build(), plan.tensors()
    probes = layers.probes()
    expected = layers.run(*probes)
    model = _traced(layers)
    shapes = _take_out_weights(model, tensors)
    graph = Graph(ir.to_proto(model).SerializeToString(), plan.architecture(), shapes)
    if not all(map(agree, Session(graph, tensors)(*probes), expected)):
        raise BlobsmithError(f"the graph of {plan.name} disagrees with PyTorch; upgrade onnxscript")
    return graph


def agree(ours: np.ndarray, theirs: np.ndarray) -> bool:
    return np.allclose(ours, theirs, rtol=0, atol=_TOLERANCE * np.abs(theirs).max())


def _traced(layers: Layers) -> ir.Model:
    for layer in layers.modules():
        if type(layer) is nn.Linear:
            layer.forward = partial(_on_rows, layer)  # type: ignore[method-assign]
    examples = layers.examples()
    shapes = [
        {axis: _size(f"size_{index}_{axis}", layers.step) for axis in layers.varying.get(index, ())}
        for index in range(len(examples))
    ]
    program = torch.onnx.export(
        layers,
        examples,
        dynamic_shapes=shapes,
        opset_version=20,
        optimize=False,
        verbose=False,
    )
    assert program
    return program.model


def _size(name: str, step: int) -> Any:
    return Dim.DYNAMIC if step == 1 else step * Dim(name, min=8, max=128)


def _on_rows(layer: nn.Linear, values: Tensor) -> Tensor:
    """This becomes a Gemm, which reads the weight as it lies. MatMul needs a transposed copy."""
    rows = nn.functional.linear(values.reshape(-1, layer.in_features), layer.weight, layer.bias)
    return rows.reshape(*values.shape[:-1], layer.out_features)


def _take_out_weights(model: ir.Model, tensors: Mapping[str, np.ndarray]) -> dict[str, list[int]]:
    """They are known by their values, since transformers renames them as it loads them."""
    names = defaultdict[str, list[str]](list)
    for name, tensor in tensors.items():
        names[digest(tensor)].append(name)
    graph, weights = model.graph, {}
    for own_name, value in list(graph.initializers.items()):
        assert value.const_value is not None
        if equals := names.get(digest(value.const_value.numpy())):
            [weights[value]] = get_close_matches(own_name, equals, 1, cutoff=0)
            del graph.initializers[own_name]
            value.const_value = None
            graph.inputs.append(value)  # So that the optimiser folds nothing of it into the graph.
    optimize_ir(model)
    for value, name in weights.items():
        graph.inputs.remove(value)
        if value.uses():
            size, shape = tensors[name].nbytes, ir.Shape(tensors[name].shape)
            value.const_value = ir.ExternalTensor(
                name, 0, size, ir.DataType.FLOAT, shape=shape, name=str(value.name)
            )
            graph.register_initializer(value)
    for node in graph.all_nodes():  # These hold stack traces, with this machine's paths.
        node.metadata_props.clear()
        for value in (*filter(None, node.inputs), *node.outputs):
            value.metadata_props.clear()
    graph.metadata_props.clear()
    return {name: list(tensors[name].shape) for value, name in weights.items() if value.uses()}


if __name__ == "__main__":
    file, maker, *places = sys.argv[1:]
    try:
        exported(Plan("", maker, tuple(map(Path, places)))).write(Path(file))
    except BlobsmithError as error:
        sys.exit(str(error))
