"""Damaged and unsupported TFLite files."""

import struct
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from tflite_cases import CASES
from tflite_mutations import assert_read_or_refused, mutations

import glow
from glow.dialects.context import new_context
from glow.frontends.tflite.flatbuffer import read_root, write_root
from glow.frontends.tflite.model import Operator, Subgraph
from glow.sources import read_source
from litert import constant, model_of, tensor
from oracle import command

MODEL = CASES["CONV_2D int8"].model


def refuses(data, message):
    with pytest.raises(glow.GlowError, match=message):
        read_source(new_context(), bytes(data))


def edited(edit):
    root = read_root(np.frombuffer(MODEL, np.uint8), "Model")
    edit(root, root["subgraphs"][0])
    return write_root(root, "Model")


@pytest.mark.parametrize("name", ["CONV_2D int8", "STRIDED_SLICE masks", "SPLIT_V", "RNN", "GATHER batched"])
def test_mutations(name):
    for data in mutations(CASES[name].model, 150):
        assert_read_or_refused(data)


def test_every_truncation_is_refused():
    for size in range(8, len(MODEL), 7):
        refuses(MODEL[:size], "truncated or damaged")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda root, graph: graph.update(outputs=[9]), "refers to tensor 9, and has 4"),
        (lambda root, graph: graph["operators"][0].update(inputs=[0, -2]), "refers to tensor -2"),
        (lambda root, graph: graph["operators"][0].update(inputs=[0]), "CONV_2D lacks its input 'w'"),
        (lambda root, graph: graph["operators"][0].update(opcode_index=1), "operator code 1"),
        (lambda root, graph: graph["tensors"][1].update(buffer=7), "buffer 7"),
        (lambda root, graph: graph["tensors"][1].update(buffer=0), "has no data"),
        (lambda root, graph: graph["tensors"][1].update(shape=[4, 3, 3, 4]), "needs 144 bytes, and its buffer has 108"),
        (lambda root, graph: graph["tensors"][0].update(shape=[2**30] * 4), "the limit is"),
        (lambda root, graph: graph["tensors"][0].update(type="STRING"), "element type STRING"),
        (lambda root, graph: graph["tensors"][0]["quantization"].update(scale=[np.nan]), "out of range"),
        (lambda root, graph: graph["tensors"][1]["quantization"].update(quantized_dimension=1), "4 scales"),
        (lambda root, graph: root["buffers"][1].update(offset=2**40, size=108), "a buffer lies at bytes"),
        (lambda root, graph: root.update(version=4), "schema version 4"),
        (lambda root, graph: root.update(subgraphs=[]), "no subgraph"),
    ],
)
def test_damage_is_named(edit, message):
    refuses(edited(edit), message)


def test_offsets_that_multiply_the_work_are_refused():
    """Each of many subgraphs is the same one, which has a long name."""
    data = edited(lambda root, graph: root.update(subgraphs=[*[{}] * 4999, {"name": "x" * 50_000}]))
    start = data.index(struct.pack("<I", 5000)) + 4
    *_, last = (position + struct.unpack_from("<I", data, position)[0] for position in range(start, start + 20_000, 4))
    for position in range(start, start + 20_000, 4):
        struct.pack_into("<I", data, position, last - position)
    tracemalloc.start()
    try:
        refuses(data, "over and over")
        assert tracemalloc.get_traced_memory()[1] < 100 * len(data)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["FILL", "RESHAPE", "TILE", "BROADCAST_TO", "BROADCAST_ARGS", "MEAN"])
def test_a_shape_of_endless_length_is_refused(name):
    inputs = [tensor("int32", 1), tensor("int32", 2**30)]
    refuses(model_of(Operator(name, inputs[::-1] if name == "FILL" else inputs, [tensor("int32")])), "1,073,741,824")


def calls(*callees):
    x = tensor("float32", 1)
    operators = [
        Operator("STABLEHLO_COMPOSITE", [x], [replace(x)], {"decomposition_subgraph_index": n}) for n in callees
    ]
    return Subgraph([x], [x], operators)


def test_endless_and_exponential_calls_are_refused():
    refuses(model_of(*calls(1).operators, others=[calls(1)]), "call themselves")
    refuses(model_of(*calls(5).operators), "refers to subgraph 5")
    refuses(model_of(*calls(1).operators, others=[*(calls(n, n) for n in range(2, 22)), calls()]), "too many")


def test_all_unsupported_operators_are_listed(tmp_path):
    x, raw = tensor("float32", 1), np.zeros(0, np.uint8)
    kinds = (("HASHTABLE_SIZE", None), ("FlexErf", raw), ("Mine", raw), ("ADD", raw))
    operators = [
        Operator(name, [x, constant(1)], [tensor("float32", name=name.lower())], {}, custom) for name, custom in kinds
    ]
    inner = Subgraph([x], operators[0].outputs, operators[:1])
    (path := tmp_path / "model.tflite").write_bytes(model_of(*calls(1).operators, *operators[1:], others=[inner]))
    result = command("model-runner", path)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    for line in (
        "HASHTABLE_SIZE: node 'hashtable_size'",
        "FlexErf (a TensorFlow operator)",
        "Mine (custom)",
        "ADD (custom)",
    ):
        assert line in result.stderr


@pytest.mark.parametrize(
    ("contents", "message"),
    [(b"", "empty"), (b"hello, world", "not a TFLite"), (b"version https://git-lfs", "git lfs pull")],
)
def test_other_files(tmp_path, contents, message):
    (path := tmp_path / "model.tflite").write_bytes(contents)
    with pytest.raises(glow.GlowError, match=message):
        glow.compile(path)
