"""What a module does in eager beyond computing values: it follows changes, aliases, and draws random numbers."""

import random
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from pytorch_routes import Function, calls, compilations, fresh, routes, same
from torch import nn
from torch.nn import functional

import glow

__all__ = ["calls", "compilations", "fresh"]
pytestmark = pytest.mark.filterwarnings("error:a graph runs in PyTorch")
GAIN = 1.0


@routes
@pytest.mark.parametrize("is_shared", [False, True])
def test_sign_flips_do_not_cancel(compile, is_shared):
    layer, x = nn.Linear(64, 64), torch.randn(2, 64)
    weight = layer.weight.detach().numpy() if is_shared else layer.weight
    compiled = compile(layer, x)
    compiled(x)
    weight[:, 1] *= -1
    same(compiled(x), layer(x))


@routes
def test_hooks_come_and_go(compile):
    module, x, seen = nn.Sequential(nn.Linear(4, 4), nn.Tanh()), torch.randn(2, 4), []
    compiled = compile(module, x)
    compiled(x)
    for register in (
        lambda: module[0].register_forward_hook(lambda part, inputs, y: y * 2),
        lambda: module[1].register_forward_pre_hook(lambda part, inputs: (inputs[0] + 1,)),
        lambda: module.register_forward_hook(lambda part, inputs, y: -y),
        lambda: nn.modules.module.register_module_forward_hook(lambda part, _, y: y + 1 if part is module[0] else y),
    ):
        with register():
            same(compiled(x), module(x))
        same(compiled(x), module(x))
    module[0].register_forward_hook(lambda part, inputs, y: seen.append(y))
    compiled(x), compiled(-x)
    same(seen, [functional.linear(y, module[0].weight, module[0].bias) for y in (x, -x)])


class Settable(nn.Module):
    shift = 0.0

    def __init__(self):
        super().__init__()
        self.activation, self.config = nn.LeakyReLU(0.1), SimpleNamespace(scales=[1.0])
        self.loose, self.table = torch.ones(4), np.ones(4, np.float32)

    def forward(self, x):
        y = self.activation(x) * self.config.scales[0] * GAIN + self.shift + self.loose + torch.from_numpy(self.table)
        return y + 1 if self.training else y


@routes
@torch._dynamo.config.patch(recompile_limit=20)
def test_attributes_are_never_stale(compile, monkeypatch):
    module, x = Settable().eval(), torch.randn(4)
    compiled = compile(module, x)
    for change in (
        lambda: None,
        lambda: setattr(module.activation, "negative_slope", 0.5),
        lambda: module.config.scales.insert(0, 3.0),
        lambda: setattr(module, "activation", nn.Tanh()),
        lambda: setattr(module, "loose", torch.randn(4)),
        lambda: module.table.fill(2),
        lambda: monkeypatch.setattr(Settable, "shift", 2.0),
        lambda: monkeypatch.setitem(globals(), "GAIN", 5.0),
        module.train,
    ):
        change()
        same(compiled(x), module(x))


def test_a_state_that_returns_is_not_compiled_again(compilations):
    module, x = Settable(), torch.randn(4)
    compiled = glow.compile(module, example_inputs=x)
    for mode in (False, True, False, True):
        same(compiled(x), module(x))
        module.train(mode)
    assert len(compilations) == 2


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self.steps, self.last = 0, None

    def forward(self, x):
        self.steps += 1
        self.last = x * self.steps
        return self.last + 1


@routes
def test_a_module_that_changes_itself(compile):
    module, twin, x = Counting(), Counting(), torch.randn(3)
    compiled = compile(module, x)
    for _ in range(4):
        same(compiled(x), twin(x))
        same((module.steps, module.last), (twin.steps, twin.last))


def test_a_recurrent_layer_is_compiled(calls):
    module, x = nn.LSTM(4, 5).eval(), torch.randn(6, 2, 4)
    same(glow.compile(module, example_inputs=x)(x), module(x))
    assert len(calls) == 1


SIZE_DEPENDENT = {
    "average": nn.AdaptiveAvgPool2d(2),
    "maximum": nn.AdaptiveMaxPool2d(2),
    "average 1-D": lambda x: functional.adaptive_avg_pool1d(x[0], 2),
    "maximum 1-D": lambda x: functional.adaptive_max_pool1d(x[0], 2),
    "area": lambda x: functional.interpolate(x, size=4, mode="area"),
    "window": lambda x: functional.avg_pool2d(x, x.shape[-1] // 2),
    "nearest": lambda x: functional.interpolate(x, scale_factor=1.7),
    "bilinear": lambda x: functional.interpolate(x, scale_factor=0.7, mode="bilinear"),
    "antialiased": lambda x: functional.interpolate(x, size=10, mode="bicubic", align_corners=True, antialias=True),
    "fraction": lambda x: x[..., : int(x.shape[-1] * 0.3)] / x.shape[-1] ** 0.5,
    "chunks": lambda x: x.chunk(5, -1),
}


@pytest.mark.parametrize("function", SIZE_DEPENDENT.values(), ids=SIZE_DEPENDENT)
def test_no_size_is_assumed_without_a_guard(function):
    compiled = torch.compile(function, backend="glow")
    for size in (8, 12, 16, 7, 10):
        x = torch.randn(1, 2, size, size)
        same(compiled(x), function(x))


@pytest.mark.parametrize(
    "function",
    [lambda x, n: x * n + n // 2 + n % 3, lambda x, n: x[:n].sum() + torch.arange(n), lambda x, n: x.repeat(n) / n],
)
@routes
def test_an_int_argument_is_not_compiled_for_each_value(compile, function, compilations):
    x = torch.randn(20)
    compiled = compile(Function(function), (x, 2))
    for n in range(2, 14):
        same(compiled(x, n), function(x, n))
    assert len(compilations) <= 3


def test_numbers_keep_their_meaning():
    def function(x, n, scale):
        return x * (n // 2) + n % 3, x.double() * scale, (x * 0 + 1e-9).log()

    compiled, x = torch.compile(function, backend="glow"), torch.randn(3)
    for n, scale in ((2, 0.1), (5, 0.2), (-7, 0.3), (-3, 1e-60)):
        torch.testing.assert_close(compiled(x, n, scale), function(x, n, scale), rtol=1e-6, atol=0)


def through_a_view(x):
    y = x * 2
    row, column = y[0], x[:, 1]
    torch._dynamo.graph_break()
    row.add_(1)
    column.mul_(3)
    return y + x


def view_of_what_is_written(x):
    x.add_(1)
    return x[1:].t(), x.view(-1)


def views_of_one_result(x):
    y = x.sin()
    return y, y[1], y.t(), y[:1].expand(3, -1), x.t() + 1


@routes
@pytest.mark.parametrize("function", [through_a_view, view_of_what_is_written, views_of_one_result])
def test_results_alias_as_in_eager(compile, function):
    compiled = compile(Function(function), torch.randn(3, 3))
    for size in (3, 4, 5):
        memory = torch.randn(size + 2, size)
        outcomes = []
        for call, buffer in ((compiled, memory.clone()), (function, memory.clone())):
            results = list(call(buffer[2:]))
            results[0].add_(5)
            outcomes.append((buffer, results, [x.stride() for x in results]))
        same(*outcomes)


@routes
def test_inputs_that_overlap(compile):
    def function(a, b):
        a.mul_(2)
        b.add_(1)
        return a + b

    compiled = compile(Function(function), (torch.ones(4), torch.ones(4)))
    for first, second, size in ((0, 8, 4), (0, 2, 4), (1, 2, 4), (3, 3, 4), (5, 1, 6), (0, 8, 5), (2, 4, 4)):
        actual, expected = torch.arange(16.0), torch.arange(16.0)
        results = [f(x[first:][:size], x[second:][:size]) for f, x in ((compiled, actual), (function, expected))]
        same((results[0], actual), (results[1], expected))
    x = torch.ones(4)
    same((compiled(x, x), x), (torch.full((4,), 6.0), torch.full((4,), 3.0)))


@routes
def test_channels_last_is_kept(compile):
    module, x = (
        nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2)).eval(),
        torch.randn(2, 3, 8, 8),
    )
    compiled = compile(module, x)
    for y in (x, x.to(memory_format=torch.channels_last)):
        torch.testing.assert_close(compiled(y), module(y), check_stride=True)


@routes
def test_unpooling_keeps_the_channels_last(compile):
    def function(x):
        y = functional.max_unpool2d(*functional.max_pool2d(x, 2, return_indices=True), 2)
        rows = x.flatten(2)
        spread = functional.max_unpool1d(rows, torch.arange(0, 48, 2).expand(rows.shape), 2)
        return y, y + 1, y[0], y.flatten(1), y.contiguous().view(-1), spread

    x = torch.randn(2, 3, 4, 6).to(memory_format=torch.channels_last)
    torch.testing.assert_close(compile(Function(function), x)(x), function(x), check_stride=True)


@routes
def test_a_seed_repeats_the_numbers(compile):
    x = torch.ones(8)
    compiled = compile(Function(lambda x: x + torch.randn(8)), x)
    outcomes = []
    for _ in range(2):
        torch.manual_seed(1)
        outcomes.append(compiled(x))
    same(*outcomes)


def drawing(x):
    torch.rand(2)
    y = functional.dropout(x + torch.randn_like(x), 0.3) + torch.rand(x.shape[1]) + torch.randint(9, (1,))
    z = torch.empty_like(x).uniform_(-1, 1) + torch.normal(y, 2.0) + torch.bernoulli(y.sigmoid())
    return (
        z,
        torch.multinomial(z.softmax(-1), 2),
        torch.randperm(5),
        functional.dropout1d(z, 0.5),
        functional.rrelu(z, training=True),
    )


@routes
def test_random_numbers_are_those_of_eager(compile):
    compiled = compile(Function(drawing), torch.ones(3, 20))
    for seed, rows in ((1, 3), (1, 3), (2, 4)):
        outcomes = []
        for call in (compiled, drawing):
            torch.manual_seed(seed)
            outcomes.append((call(torch.ones(rows, 20)), torch.get_rng_state()))
        same(*outcomes)


@routes
def test_a_query_that_attends_to_nothing(compile):
    operands = (*torch.randn(3, 1, 2, 4, 8), torch.ones(4, 4, dtype=torch.bool).tril(-1))
    module = Function(functional.scaled_dot_product_attention)
    same(compile(module, operands)(*operands), module(*operands))


@routes
def test_autocast(compile):
    module, x = nn.Linear(4, 4), torch.randn(2, 4)
    compiled = compile(module, x)
    compiled(x)
    with torch.autocast("cpu"):
        torch.testing.assert_close(compiled(x), module(x), rtol=0.02, atol=0.02)


@routes
def test_inference_mode(compile):
    with torch.inference_mode():
        module, x = nn.Linear(4, 4), torch.randn(2, 4)
        function = Function(lambda x: module(x.add_(1))[0])
        twin = x.clone()
        same((compile(function, x)(x), x), (function(twin), twin))


@routes
@torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True)
def test_control_flow_and_sizes_that_depend_on_values(compile):
    def function(x):
        return torch.cond(x.sum() > 0, lambda x: x.sin(), lambda x: x * 2, (x,)), x[x > 0] * 2

    x = torch.tensor([3.0, -1, 2])
    compiled = compile(Function(function), x)
    for y in (x, -x):
        same(compiled(y), function(y))


def test_a_write_to_a_tensor_with_a_gradient_is_not_differentiated():
    with torch.enable_grad():
        y = torch.randn(3, requires_grad=True) * 2
        expected = y.detach().relu()
        torch.compile(lambda x: x.relu_(), backend="glow")(y)
        same(y, expected)
        with pytest.raises(glow.GlowError, match="for inference only"):
            y.sum().backward()


def test_a_saved_module_is_the_module_as_it_is(tmp_path):
    module, x = nn.Sequential(Settable(), Function(lambda x: (x[1:], x + torch.rand(4)))), torch.randn(4)
    compiled = glow.compile(module, example_inputs=x)
    module[0].activation = nn.Tanh()
    compiled.save(tmp_path / "bundle")
    loaded = glow.load(tmp_path / "bundle")
    assert (loaded.inputs, loaded.outputs) == (compiled.inputs, compiled.outputs)
    view, noisy = map(torch.from_numpy, loaded.run({"input": x.numpy()}))
    same(view, module(x)[0])
    torch.testing.assert_close(noisy, module[0](x) + 0.5, rtol=0, atol=0.5)


@routes
def test_other_generators_and_tensors_of_a_closure(compile):
    generator, loose, x = torch.Generator(), torch.ones(3), torch.ones(3)
    for function in (
        lambda x: x * random.random(),
        lambda x: x + torch.randn(3, generator=generator),
        lambda x: x + loose * 2,
    ):
        compiled = compile(Function(function), x)
        for seed in range(3):
            loose.add_(1)
            outcomes = []
            for call in (compiled, function):
                random.seed(seed), generator.manual_seed(seed)
                outcomes.append(call(x))
            same(*outcomes)


def test_writes_after_a_break_while_gradients_are_on():
    layer, x = nn.Linear(4, 4), torch.randn(2, 4)

    def function(x):
        y = layer(x)
        with torch.no_grad():
            doubled = y * 2
        row = y[0]
        torch._dynamo.graph_break()
        row.relu_()
        return y.view(-1), doubled

    with torch.enable_grad():
        actual, expected = torch.compile(function, backend="glow")(x), function(x)
        same([y.mul_(2) for y in actual], [y.mul_(2) for y in expected])
        assert [y.requires_grad for y in actual] == [True, False] and torch.is_grad_enabled()
