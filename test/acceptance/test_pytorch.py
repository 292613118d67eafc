"""PyTorch's modules in Glow. benchmarks/torch_compile.py has the large models."""

import pickle

import numpy as np
import pytest
import torch
from pytorch_routes import calls, compilations, fresh, routes, same
from torch import nn

import glow
from glow.pytorch.watching import Watch, changed

__all__ = ["calls", "compilations", "fresh"]
pytestmark = pytest.mark.filterwarnings("error:a graph runs in PyTorch")


def network():
    layers = [nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.Flatten(), nn.Linear(16 * 36, 5)]
    return nn.Sequential(*layers).eval()


@routes
def test_no_tensor_is_copied(compile, calls):
    module, x = network(), torch.randn(2, 3, 8, 8)
    y = compile(module, x)(x)
    same(y, module(x))
    ((feed, (output,)),) = calls
    assert [array.ctypes.data for array in feed.values()] == [x.data_ptr()] and output.ctypes.data == y.data_ptr()


@routes
def test_parameters_are_never_stale(compile):
    module, x = network(), torch.randn(1, 3, 8, 8)
    shared = module[4].weight.detach().numpy()
    lent = np.from_dlpack(module[1].bias.detach())
    compiled, twin = compile(module, x), glow.compile(module, example_inputs=x)
    changes = [
        lambda: None,
        lambda: module[0].weight.mul_(2),
        lambda: module[0].bias.data.add_(1),
        lambda: np.copyto(shared, shared[::-1].copy()),
        lambda: np.copyto(lent, 1),
        lambda: module[1].running_mean.data.add_(1),
        lambda: setattr(module[4].bias, "data", torch.randn(5)),
        lambda: setattr(module[0], "weight", nn.Parameter(torch.randn(16, 3, 3, 3))),
        lambda: module.load_state_dict(network().state_dict()),
    ]
    for change in changes:
        change()
        for result in (compiled(x), twin(x)):
            same(result, module(x))


@routes
def test_a_parameter_that_keeps_changing_stops_causing_compilation(compile, compilations):
    module, x = nn.Linear(4, 4), torch.randn(2, 4)
    compiled = compile(module, x)
    for _ in range(8):
        same(compiled(x), module(x))
        module.weight.data.mul_(-1.1)
    assert len(compilations) == 3


@routes
def test_buffers_are_updated_in_training_mode(compile):
    module, twin = (nn.Sequential(nn.BatchNorm1d(3), nn.BatchNorm1d(3, track_running_stats=False)) for _ in range(2))
    x = torch.randn(6, 3)
    compiled = compile(module, x)
    for mode in (True, True, False):
        module.train(mode), twin.train(mode)
        same(compiled(x), twin(x))
        same(module.state_dict(), twin.state_dict())


def test_large_weights_that_numpy_shares_are_read_by_several_threads():
    arrays = [np.zeros(2**20, np.float32) for _ in range(3)]
    tensors = list(map(torch.from_numpy, arrays))
    watches = dict(enumerate(map(Watch, tensors)))
    assert changed(watches, tensors, threads=2) == []
    arrays[0][12345] = arrays[1][-1] = 1
    assert changed(watches, tensors, threads=2) == [0, 1]


class Breaking(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(8, 8), nn.Linear(8, 2)

    def forward(self, x):
        x = self.first(x).tanh()
        if x.sum() > 0:
            return self.second(x)
        return -x


def test_a_graph_break(calls):
    module = Breaking()
    compiled = torch.compile(module, backend="glow")
    inputs = torch.randn(8, 3, 8)
    for x in inputs:
        same(compiled(x), module(x))
    assert len(calls) == 2 * len(inputs) and {module(x).shape for x in inputs} == {(3, 2), (3, 8)}


def test_varying_sizes_are_compiled_for_once(compilations):
    module = nn.Sequential(nn.Embedding(50, 8), nn.Linear(8, 4))
    compiled = torch.compile(lambda ids: (module(ids).reshape(ids.shape[1], -1), ids.shape[1] + 1), backend="glow")
    for length in (3, 4, 5, 9):
        ids = torch.randint(50, (2, length))
        same(compiled(ids), (module(ids).reshape(length, -1), length + 1))
    assert len(compilations) == 2


def test_an_input_that_is_written_to():
    x, y = torch.ones(4), torch.ones(4)
    same(torch.compile(lambda a, b: a.add_(b) * 2, backend="glow")(x, y), torch.full((4,), 4.0))
    same((x, y), (torch.full((4,), 2.0), torch.ones(4)))


def test_training_is_refused():
    module, x = nn.Linear(4, 4), torch.randn(2, 4)
    with torch.enable_grad():
        y = torch.compile(module, backend="glow")(x)
        same(y, module(x))
        with pytest.raises(glow.GlowError, match="for inference only"):
            y.sum().backward()


def test_what_cannot_be_exported():
    def function(x):
        return torch.linalg.eigvalsh(x @ x.T)

    x = torch.randn(3, 3)
    with pytest.warns(UserWarning, match="a graph runs in PyTorch.*eigh"):
        same(torch.compile(function, backend="glow")(x), function(x))
    torch.compiler.reset()
    with pytest.raises(glow.GlowError, match="eigh"):
        torch.compile(function, backend="glow", options={"strict": True})(x)


class Structured(nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.loose = nn.Embedding(9, 4), torch.ones(4)

    def forward(self, ids, pair, scale=1.0):
        return {"sum": self.table(ids) * scale + self.loose, "rest": (pair[0] - pair[1], None)}


def test_the_interface_of_a_module(tmp_path):
    module, x = Structured(), torch.randn(3).bfloat16()
    arguments = {"ids": torch.tensor([1, 5]), "pair": (x, x), "scale": 2.0}
    compiled = glow.compile(module, example_inputs=arguments)
    assert [info.name for info in compiled.inputs] == ["ids", "pair.0", "pair.1"]
    arguments["pair"] = (x, -x)
    module.loose.add_(1)
    same(compiled(**arguments), module(**arguments))
    same(compiled(torch.tensor([[2]]), (x, x)), module(torch.tensor([[2]]), (x, x)))
    compiled.save(tmp_path / "bundle")
    feed = {info.name: np.ones(info.shape, info.dtype) for info in compiled.inputs}
    for executable in (compiled, glow.load(tmp_path / "bundle"), pickle.loads(pickle.dumps(compiled))):
        same(torch.from_numpy(executable.run(feed)[0]), module(torch.tensor([1, 1]), (x, x), 2.0)["sum"])


@pytest.mark.parametrize(
    ("module", "example", "message"),
    [
        (nn.Linear(2, 2), None, "needs example_inputs"),
        (nn.Linear(2, 2), (torch.ones(2), torch.ones(2)), "do not fit Linear.forward"),
        (nn.Linear(2, 2), torch.ones(3), "PyTorch cannot export the module"),
        (nn.Linear(2, 2), torch.ones(2, device="meta"), "on the CPU"),
        (Breaking(), torch.ones(8), "data-dependent"),
        ("model.onnx", torch.ones(2), "is for a torch.nn.Module"),
    ],
)
def test_mistakes(module, example, message):
    with pytest.raises(glow.GlowError, match=message):
        glow.compile(module, example_inputs=example)
