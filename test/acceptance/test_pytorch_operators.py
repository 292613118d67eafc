"""PyTorch's own samples of each operator, against eager: as they are, and at two other sizes with the same code.

An operator that Glow refuses is skipped with the reason, since PyTorch then runs it. A wrong result fails.
"""

import warnings

import pytest
import torch
from torch.testing._internal import common_methods_invocations as catalogue
from torch.utils import _pytree as pytree

from glow.support.errors import InputError, IRError, ModelError, UnsupportedError

SAMPLES = {torch.float32: 4, torch.int64: 2}
"""For each operator and type, spread evenly over those that PyTorch has."""
GROWTHS = (0, 3, 8)
"""What is added to each size above 1."""
LEFT_OUT = ("empty", "new_empty", "resize_", "unsafe_", "jiterator")
"""Their results are not defined, or alias without saying so, or need a GPU."""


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
    """For each growth, the arguments and keywords of each sample. One that cannot grow stays as it is."""
    samples = [
        x for x in info.sample_inputs("cpu", dtype) if getattr(x.input, "layout", torch.strided) == torch.strided
    ]
    places = torch.linspace(0, len(samples) - 1, min(SAMPLES[dtype], len(samples))).round().long()
    given = [((samples[i].input, *samples[i].args), samples[i].kwargs) for i in places]

    def grown(call, growth):
        larger = copied(call, growth)
        try:
            args, kwargs = copied(larger)
            info.op(*args, **kwargs)
        except (RuntimeError, IndexError, ValueError, AssertionError):
            return call
        return larger

    return [[grown(call, growth) for call in given] for growth in GROWTHS]


def differences(operator, turns):
    """All the samples are in one graph, whose sizes are symbolic from the first call."""

    def function(calls):
        return [operator(*args, **kwargs) for args, kwargs in calls]

    torch.compiler.reset()
    compiled = torch.compile(function, backend="glow", fullgraph=True, options={"strict": True, "threads": 1})
    for turn, given in enumerate(turns):
        outcomes = []
        for route in (function, compiled):
            calls = copied(given)
            for tensor in tensors_in(calls):
                torch._dynamo.maybe_mark_dynamic(tensor, list(range(tensor.ndim)))
            torch.manual_seed(turn)
            outcomes.append(list(zip(route(calls), map(tensors_in, calls))))
        for call, expected, actual in zip(given, *outcomes):
            try:
                torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-4, equal_nan=True)
                assert strides_of(actual) == strides_of(expected), "the strides differ"
            except AssertionError as error:
                shapes = pytree.tree_map_only(torch.Tensor, lambda x: f"{x.dtype}{list(x.shape)}", call)
                yield f"{shapes}: {' '.join(str(error).split())}"


def tensors_in(tree):
    return [x for x in pytree.tree_leaves(tree) if torch.is_tensor(x)]


def strides_of(results):
    """Those that say where an element lies."""
    tensors = [x for x in tensors_in(results) if x.numel()]
    return [[stride for size, stride in zip(x.shape, x.stride()) if size > 1] for x in tensors]


@pytest.mark.parametrize(
    "info", [x for x in catalogue.op_db if not x.name.startswith(LEFT_OUT)], ids=lambda x: x.full_name
)
def test_operator(info, monkeypatch):
    # PyTorch's wrapper seeds the generator, which Dynamo cannot trace.
    monkeypatch.setattr(catalogue, "wrapper_set_seed", lambda operator, *args, **kwargs: operator(*args, **kwargs))
    torch.manual_seed(0)
    supported = info.supported_dtypes("cpu")
    groups = [calls_of(info, dtype) for dtype in SAMPLES if dtype in supported]
    found, refusals = [], []
    for turns in groups:
        try:
            with torch.no_grad(), warnings.catch_warnings(action="ignore"):
                found += differences(info.op, turns)
        except (
            UnsupportedError,
            InputError,
            ModelError,
            IRError,
            torch._dynamo.exc.Unsupported,
            torch._dynamo.exc.UserError,
        ) as error:
            refusals.append(f"{type(error).__name__}: {str(error).splitlines()[0]}")
    assert not found, "\n".join(found)
    if refusals:
        pytest.skip(f"{len(refusals)} of {len(groups)} types: {refusals[0]}")
