"""PyTorch's own samples of each operator, against eager: as they are, and one of them at two other sizes.

An operator that Glow refuses is skipped with the reason, since PyTorch then runs it. So is one that Dynamo cannot
trace for any backend. A wrong result fails.
"""

import warnings
from contextlib import suppress

import pytest
import torch
from torch.testing._internal import common_methods_invocations as catalogue
from torch.utils import _pytree as pytree

from glow.support.errors import InputError, IRError, ModelError, UnsupportedError

SAMPLES = {torch.float32: 4, torch.int64: 2}
"""For each operator and type, spread evenly over those that PyTorch has."""
GROWTHS = (0, 3, 8)
"""What is added to each size above 1."""
LARGEST_SCALE = 1e4
OPTIONS = {"strict": True, "threads": 1, "opt_level": 0, "cache": False}
"""This is about the way from PyTorch to ONNX. Glow's optimisations have sweeps of their own."""
REFUSALS = (
    InputError,
    IRError,
    ModelError,
    UnsupportedError,
    torch._dynamo.exc.Unsupported,
    torch._dynamo.exc.UserError,
)
DYNAMO_FAULTS = (torch._dynamo.exc.InternalTorchDynamoError, torch._dynamo.exc.TorchRuntimeError)
LEFT_OUT = ("empty", "new_empty", "resize_", "unsafe_", "jiterator", "as_strided.partial_views")
"""Their results are not defined, or alias without saying so, or they need a GPU, or memory outside their operand."""


def resized(value, growth):
    """Repeated elements stay in the operator's domain. Floats are then moved a little, so that they do not tie."""
    if not growth:
        return value.clone()
    for axis, size in enumerate(value.shape):
        if size > 1:
            value = value.index_select(axis, torch.arange(size + growth) % size)
    return value * (1 - torch.rand(value.shape) / 100).to(value.dtype) if value.is_floating_point() else value.clone()


def copied(call, growth=0):
    return pytree.tree_map_only(torch.Tensor, lambda x: resized(x, growth), call)


def calls_of(info, dtype):
    """The arguments and keywords of some samples."""
    if dtype not in info.supported_dtypes("cpu"):
        return []
    samples = [
        x for x in info.sample_inputs("cpu", dtype) if getattr(x.input, "layout", torch.strided) == torch.strided
    ]
    places = torch.linspace(len(samples) - 1, 0, min(SAMPLES[dtype], len(samples))).round().long()
    return [((samples[i].input, *samples[i].args), samples[i].kwargs) for i in places]


def accepts(operator, call):
    args, kwargs = copied(call)
    try:
        operator(*args, **kwargs)
    except (RuntimeError, IndexError, ValueError, AssertionError):
        return False
    return True


def turns_of(operator, calls):
    """The calls, once for each growth. The largest that can grow comes first, and the others stay as they are."""
    for call in sorted(calls, key=lambda call: -sum(x.numel() for x in tensors_in(call))):
        grown = [copied(call, growth) for growth in GROWTHS]
        if all(accepts(operator, x) for x in grown):
            return [[x, *(other for other in calls if other is not call)] for x in grown]
    return [calls]


def differences(operator, turns, **backend):
    """All the samples are in one graph. The sizes of the first are symbolic from the first call on."""

    def function(calls):
        return [operator(*args, **kwargs) for args, kwargs in calls]

    torch.compiler.reset()
    compiled = torch.compile(function, fullgraph=True, **backend)
    for turn, given in enumerate(turns):
        outcomes = []
        for route in (function, compiled):
            calls = copied(given)
            for tensor in tensors_in(calls[0]):
                torch._dynamo.maybe_mark_dynamic(tensor, list(range(tensor.ndim)))
            torch.manual_seed(turn)
            outcomes.append(list(zip(route(calls), map(tensors_in, calls))))
        for call, expected, actual in zip(given, *outcomes):
            try:
                torch.testing.assert_close(
                    actual, expected, rtol=1e-3, atol=1e-5 * scale_of(expected[0]), equal_nan=True
                )
                assert strides_of(actual) == strides_of(expected), "the strides differ"
            except AssertionError as error:
                shapes = pytree.tree_map_only(torch.Tensor, lambda x: f"{x.dtype}{list(x.shape)}", call)
                yield f"{shapes}: {' '.join(str(error).split())}"


def tensors_in(tree):
    return [x for x in pytree.tree_leaves(tree) if torch.is_tensor(x)]


def scale_of(results):
    """A sum of large terms that cancel is only as exact as its terms."""
    floats = [
        x.nan_to_num(0, 0, 0).abs().max().item() for x in tensors_in(results) if x.is_floating_point() and x.numel()
    ]
    return min(max([1.0, *floats]), LARGEST_SCALE)


def strides_of(results):
    """Those that say where an element lies."""
    tensors = [x for x in tensors_in(results) if x.numel()]
    return [[stride for size, stride in zip(x.shape, x.stride()) if size > 1] for x in tensors]


@pytest.mark.parametrize(
    "info", [x for x in catalogue.op_db if not x.full_name.startswith(LEFT_OUT)], ids=lambda x: x.full_name
)
def test_operator(info, monkeypatch):
    # PyTorch's wrapper seeds the generator, which Dynamo cannot trace.
    monkeypatch.setattr(catalogue, "wrapper_set_seed", lambda operator, *args, **kwargs: operator(*args, **kwargs))
    torch.manual_seed(0)
    floats = calls_of(info, torch.float32)
    integers = [] if floats and info.name.startswith("nn.") else calls_of(info, torch.int64)
    try:
        found = checked(info.op, floats + integers)
    except REFUSALS as error:
        found = []
        if floats and integers:
            with suppress(*REFUSALS):
                found = checked(info.op, floats)
        if not found:
            pytest.skip(f"{type(error).__name__}: {str(error).splitlines()[0]}")
    assert not found, "\n".join(found)


def checked(operator, calls):
    if not calls:
        pytest.skip("it has no dense samples of these types")
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        turns, found = turns_of(operator, calls), []
        try:
            for difference in differences(operator, turns, backend="glow", options=OPTIONS):
                found.append(difference)
        except (*REFUSALS, *DYNAMO_FAULTS) as error:
            # A refusal at one size does not excuse a wrong result at an earlier one.
            if found:
                return found
            if isinstance(error, DYNAMO_FAULTS) and fails_without_glow(operator, turns, type(error)):
                pytest.skip(f"Dynamo cannot trace it, with its own backend 'eager' either: {type(error).__name__}")
            raise
        return found


def fails_without_glow(operator, turns, kind):
    try:
        list(differences(operator, turns, backend="eager"))
    except kind:
        return True
    return False
