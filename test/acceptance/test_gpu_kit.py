"""The whole test kit, on CUDA and on WebGPU."""

import onnx
import pytest
from gpus import CUDA, WEBGPU, require_target

from glow.testing import BackendTests
from oracle import ROOT


class _GpuTests(BackendTests):
    random_graphs, cases_folder = 200, ROOT / "build"

    @pytest.fixture(autouse=True)
    def _adapter(self):
        require_target(self.target)


class TestCuda(_GpuTests):
    target = CUDA


class TestWebGpu(_GpuTests):
    target = WEBGPU


def with_symbolic_shapes(model):
    """Equal sizes get one name. Sizes of 1 stay, and so do lists of integers, whose lengths may decide a rank."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    for value in copy.graph.input:
        type = value.type.tensor_type
        if len(type.shape.dim) > 1 or type.elem_type != onnx.TensorProto.INT64:
            for dim in [dim for dim in type.shape.dim if dim.dim_value > 1]:
                dim.dim_param = f"size{dim.dim_value}"
    for dim in [dim for value in copy.graph.output for dim in value.type.tensor_type.shape.dim]:
        dim.Clear()
    return copy


class _SymbolicTests(_GpuTests):
    """The operator cases alone, since the random graphs have symbolic shapes anyway."""

    test_random_graph = test_saved_bundle = None

    def _compile(self, model, target, **options):
        return super()._compile(with_symbolic_shapes(model), target, **options)


class TestCudaWithSymbolicShapes(_SymbolicTests):
    target = CUDA


class TestWebGpuWithSymbolicShapes(_SymbolicTests):
    target = WEBGPU
