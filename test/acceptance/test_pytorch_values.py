"""Operands on which the translations of PyTorch's exporter differ from eager."""

import math
from functools import partial

import pytest
import torch
from pytorch_routes import Function, fresh
from torch import nn
from torch.nn import functional

import glow

__all__ = ["fresh"]
SIZES = (0.0, 1e-20, 3e-8, 1e-3, 0.1, 0.5, 1.0, 2.5, 5.0, 8.0, 30.0, 100.0, 1000.0, 1e10, math.inf)
FLOATS = torch.tensor([*SIZES, *(-x for x in SIZES), math.nan])
INTEGERS = torch.tensor([1, 2, 3, 7, 2**24 + 1, 2**40 + 5, -1, -2, -7, -(2**40) - 3])
UNARY = """abs acos acosh angle asin asinh atan atanh ceil cosh erf erfc exp exp2 expm1 floor frac isfinite isinf isnan
    log log10 log1p log2 logit nan_to_num reciprocal round rsqrt sigmoid sign sinh sqrt tanh trunc"""
ACTIVATIONS = "celu hardshrink hardsigmoid hardswish leaky_relu logsigmoid mish relu relu6 silu softplus softshrink"
BINARY = "atan2 copysign floor_divide fmax fmod heaviside logaddexp maximum minimum pow remainder xlogy"


def named(scope, names):
    return {name: getattr(scope, name) for name in names.split()}


def check(functions, *operands, rtol=2e-5, atol=1e-37):
    module = Function(lambda *given: {name: function(*given) for name, function in functions.items()})
    actual, expected, differences = glow.compile(module, example_inputs=operands)(*operands), module(*operands), []
    for name in functions:
        try:
            torch.testing.assert_close(actual[name], expected[name], rtol=rtol, atol=atol, equal_nan=True)
        except AssertionError as error:
            differences.append(f"{name}: {' '.join(str(error).split())}")
    assert not differences, "\n".join(differences)


def test_tiny_and_huge_floats():
    check(named(torch, UNARY) | named(functional, ACTIVATIONS) | named(torch.special, "erfcx"), FLOATS)


def test_pairs_of_floats():
    check(named(torch, BINARY), FLOATS[:, None], FLOATS.clone())


def test_large_integers():
    functions = {mode: lambda x, y, mode=mode: x.div(y, rounding_mode=mode) for mode in ("floor", "trunc")}
    functions |= {
        "remainder": torch.remainder,
        "fmod": torch.fmod,
        "ceil": lambda x, y: x.ceil(),
        "half": lambda x, y: x // 2,
    }
    check(functions, INTEGERS[:, None], INTEGERS.clone(), rtol=0, atol=0)


def test_whole_logarithms():
    functions = {"two": lambda n: (2**n).float().log2(), "ten": lambda n: (10.0 ** (n % 10)).round().log10()}
    check(
        functions | {"power": torch.exp2, "64 bits": lambda n: (2**n).double().log2()}, torch.arange(60), rtol=0, atol=0
    )


def test_constants_of_64_bits():
    functions = {
        "product": lambda x: x * 0.1 + 1e-60,
        "full": lambda x: torch.full_like(x, 0.1) + torch.full((2,), 0.3, dtype=x.dtype),
        "clamp": lambda x: x.clamp(0.7, 1.1),
        "mask": lambda x: x.masked_fill(x > 1, 0.1),
        "range": lambda x: torch.arange(0.1, 1.1, 0.1, dtype=x.dtype),
        "infinite": lambda x: (x * 1e100).isinf(),
    }
    check(functions, torch.tensor([0.3, 2.0], dtype=torch.float64), rtol=1e-14)


def test_a_nan_among_numbers():
    x = torch.randn(4, 4)
    x[1, 2] = math.nan
    functions = {
        "diagonal": lambda x: x.diagonal() + 1,
        "addmm": lambda x: torch.addmm(x, torch.eye(4), torch.eye(4), beta=0),
        "maximum": lambda x: (*x.max(1), *x.min(0), x.argmax(), x.amax(0)),
        "sort": lambda x: (*x.sort(), *x.sort(descending=True), *x.topk(2), *x.topk(2, largest=False)),
        "pool": lambda x: (functional.max_pool2d(x[None], 2), functional.adaptive_max_pool2d(x[None], 3)),
        "average": lambda x: functional.adaptive_avg_pool2d(x[None], 3),
        "scan": lambda x: (x * 200).logcumsumexp(1),
        "triangle": torch.tril,
    }
    check(functions, x, atol=1e-6)


def test_narrow_types():
    functions = {
        "sums": lambda x: (x.sum(), x.sum(0), x.cumsum(0), x.prod(), x.mean(0, dtype=torch.float32), (x > 9).sum(0)),
        "truth": lambda x: (x.any(), x.all(0), (x > 9).cumsum(0), (x > 9) + (x > 200), (x > 9).max()),
        "shifts": lambda x: (x >> x % 4, (x << 1).float(), (x << x % 4).float(), x.char() >> x.char() % 4),
        "arithmetic": lambda x: (
            x + 200,
            x * 0.5,
            x // 3,
            x / 3,
            x >> 1,
            ~x,
            x.to(torch.int8) % 7,
            x.to(torch.int8) >> 1,
        ),
    }
    check(functions, torch.tensor([200, 3, 250], dtype=torch.uint8))


def test_options_that_the_exporter_disregards():
    index = torch.tensor([[0, 0, 1]])
    functions = {
        "divisor": lambda x: functional.avg_pool2d(x[None], 3, 2, 1, ceil_mode=True, divisor_override=2),
        "mean": lambda x: x.scatter_reduce(1, index, x, "mean"),
        "maximum": lambda x: x.scatter_reduce(1, index, x - math.inf, "amax", include_self=False),
        "window": lambda x: x[0] * torch.hamming_window(6),
        "copy": lambda x: torch.empty_like(x).copy_(x[0]).sum(),
        "norm": lambda x: torch.linalg.vector_norm(x, keepdim=True),
    }
    check(functions, torch.randn(6, 6), atol=1e-6)


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact", "bilinear", "bicubic"])
def test_interpolation(mode):
    options = [{"scale_factor": x} for x in (0.3, 0.7, 1.1, 1.7, 2, 2.05, 3, 7.0)] + [{"size": x} for x in (1, 13, 82)]
    functions = {str(x): lambda image, x=x: functional.interpolate(image, mode=mode, **x) for x in options}
    check(functions, torch.randn(1, 2, 6, 20), atol=2e-5)


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
@pytest.mark.parametrize("align_corners", [False, True])
def test_antialiasing(mode, align_corners):
    options = [{"scale_factor": x} for x in (0.3, 0.5, 1.1, 2)] + [{"size": x} for x in (1, (3, 20), (13, 7))]
    resize = partial(functional.interpolate, mode=mode, align_corners=align_corners, antialias=True)
    functions = {str(x): partial(resize, **x) for x in options}
    operator = getattr(torch.ops.aten, f"_upsample_{mode}2d_aa")
    functions["factors that the sizes contradict"] = lambda x: operator(x, (4, 9), align_corners, 2.0, 3.0)
    image = torch.randn(1, 2, 6, 20)
    check(functions, image, atol=2e-5)
    image[0, 0, 0, 11] = math.nan
    check({"NaN": partial(resize, scale_factor=0.7)}, image, atol=2e-5)


def test_interpolation_of_bytes(tmp_path):
    resize, image = partial(functional.interpolate, size=(5, 7)), torch.randint(256, (1, 3, 9, 20), dtype=torch.uint8)
    options = [{"mode": mode, "antialias": flag} for mode in ("bilinear", "bicubic") for flag in (False, True)]
    check({str(x): partial(resize, **x) for x in options}, image, rtol=0, atol=0)
    compiled = glow.compile(Function(partial(resize, mode="bilinear")), example_inputs=image)
    with pytest.raises(glow.GlowError, match="convert the image to floats"):
        compiled.save(tmp_path / "bundle")


def test_statistics_of_instance_norm():
    module, twin = (nn.InstanceNorm1d(3, track_running_stats=True) for _ in range(2))
    x = torch.randn(2, 3, 5)
    torch.testing.assert_close(
        (glow.compile(module, example_inputs=x)(x), module.state_dict()), (twin(x), twin.state_dict())
    )


def test_a_negative_index_into_a_table_is_refused():
    compiled = glow.compile(nn.Embedding(5, 2), example_inputs=torch.tensor([1]))
    with pytest.raises(glow.GlowError, match="out of"):
        compiled(torch.tensor([-1]))
