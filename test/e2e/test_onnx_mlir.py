"""IR in onnx-mlir's spelling computes what the model that it stands for does."""

import numpy as np

from oracle import assert_close, build, model, normal, reference

IR = """
!any = tensor<*xf32>
!channels = tensor<2xf32>
module attributes {llvm.data_layout = "e-m:e", "onnx-mlir.symbol-postfix" = "model"} {
  func.func @main_graph(%x: tensor<?x2x4x4xf32> {onnx.dim_params = "0:N", onnx.name = "x"})
      -> (!any {onnx.name = "y"}, tensor<*xi32> {onnx.name = "z"}) {
    %p = onnx.Constant {value_floats = [0.5 : f32, 2.0 : f32]} : !channels
    %0 = "onnx.BatchNormalizationInferenceMode"(%x, %p, %p, %p, %p) {epsilon = 0.25 : f32}
        : (tensor<?x2x4x4xf32>, !channels, !channels, !channels, !channels) -> !any
    %1 = "onnx.PadV2"(%0) {mode = "constant", pads = [0, 0, 1, 0, 0, 0, 0, 1], value = 1.5 : f32} : (!any) -> !any
    %2 = "onnx.MaxPoolSingleOut"(%1) {kernel_shape = [2, 2], onnx_node_name = "pool"} : (!any) -> !any
    %3 = "onnx.ClipV6"(%2) {max = 2.0 : f32} : (!any) -> !any
    %4 = "onnx.SoftmaxV11"(%3) {axis = 2 : si64} : (!any) -> !any
    %5, %6 = "onnx.SplitV11"(%4) {axis = 3 : si64} : (!any) -> (!any, !any)
    %7 = "onnx.ReduceMeanV13"(%6) {axes = [1], keepdims = 0 : si64} : (!any) -> !any
    %8 = "onnx.Cast"(%3) {saturate = 1 : si64, to = i32} : (!any) -> tensor<*xi32>
    onnx.Return %7, %8 : !any, tensor<*xi32>
  }
  "onnx.EntryPoint"() {func = @main_graph} : () -> ()
}
"""
GRAPH = """(float[N, 2, 4, 4] x) => (float[] y, int32[] z) {
    a = BatchNormalization <epsilon = 0.25> (x, p, p, p, p)
    b = Pad <pads = [0, 0, 1, 0, 0, 0, 0, 1], value = 1.5> (a)
    c = MaxPool <kernel_shape = [2, 2]> (b)
    d = Clip <max = 2.0> (c)
    e = Softmax <axis = 2> (d)
    f, g = Split <axis = 3> (e)
    y = ReduceMean <axes = [1], keepdims = 0> (g)
    z = Cast <to = 6> (d)
}"""


def test_old_versions_and_own_operators(tmp_path):
    (tmp_path / "model.mlir").write_text(IR)
    executable, inputs = build(tmp_path / "model.mlir"), {"x": normal(3, 2, 4, 4)}
    assert executable.inputs[0].shape == ("N", 2, 4, 4)
    assert [info.name for info in executable.outputs] == ["y", "z"]
    assert_close(executable.run(inputs), reference(model(GRAPH, 9, p=np.float32([0.5, 2])), inputs))


FUSED = """
!row = tensor<6xf32>
func.func @f(%a: tensor<2x3xf32>, %w: !row) -> (tensor<1xi64>, tensor<*xf32>) {
  %shape, %t = "onnx.ConcatShapeTranspose"(%a, %a, %a) {axis = 0 : si64, start = 1 : si64, perm = [1, 0]}
      : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>) -> (tensor<1xi64>, tensor<3x6xf32>)
  %y, %unused = "onnx.RMSLayerNormalization"(%t, %w, %w) {axis = -1 : si64, epsilon = 0.5 : f32}
      : (tensor<3x6xf32>, !row, !row) -> (tensor<3x6xf32>, none)
  onnx.Return %shape, %y : tensor<1xi64>, tensor<3x6xf32>
}
"""


def test_fused_operators(tmp_path):
    (tmp_path / "model.mlir").write_text(FUSED)
    a, w = normal(2, 3), normal(6)
    t = np.concatenate([a, a, a]).T
    expected = [np.array([3]), t / np.sqrt((t * t).mean(-1, keepdims=True) + 0.5) * w + w]
    assert_close(build(tmp_path / "model.mlir", opt_level=0).run({"arg0": a, "arg1": w}), expected)
